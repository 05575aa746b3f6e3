#include "harness/parity/judge/phrases.h"

#include "base/budget.h"

enum { PHRASES_MAX = 200 };

static const CaptureLine *line_at(const Capture *capture, guint index)
{
    return &g_array_index(capture->lines, CaptureLine, index);
}

/* Each run of digits is a '#'. */
static const char *shape_of(Findings *findings, const char *word)
{
    g_autoptr(GString) shape = g_string_new(NULL);
    for (const char *at = word; *at; at++)
        if (!g_ascii_isdigit(*at) || !g_ascii_isdigit(at[1]))
            g_string_append_c(shape, g_ascii_isdigit(*at) ? '#' : *at);
    return findings_format(findings, "%s", shape->str);
}

/* What some renders say in the place of one line. */
typedef struct {
    GHashTable *words; /* and their shapes: a bit for each render that has it */
    guint renders;     /* a bit for each */
    const char *text;  /* of the first render's line there */
} Place;

static void place_clear(Place *place)
{
    if (place->words)
        g_hash_table_unref(place->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

static guint renders_with(const Place *place, const char *word)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(place->words, word));
}

static bool is_always_in(const Place *place, const char *word)
{
    return renders_with(place, word) == place->renders;
}

static void add_words(Findings *findings, Place *place, const char *text, guint render)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        const char *forms[] = {*word, shape_of(findings, *word)};
        for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
            g_hash_table_insert(place->words, g_strdup(forms[i]),
                                GUINT_TO_POINTER(renders_with(place, forms[i]) | 1U << render));
    }
}

/* False unless each render has a line there that is at rest. */
static bool place_read(Place *place, Findings *findings, const Renders *renders, const CaptureLine *line)
{
    *place = (Place){g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL), (1U << renders->count) - 1, NULL};
    for (guint r = 0; r < renders->count; r++) {
        const Capture *capture = renders->at[r].capture;
        bool is_there = false;
        for (guint i = 0; i < capture->lines->len; i++) {
            const CaptureLine *other = line_at(capture, i);
            if (!box_same_spot(line->box, other->box))
                continue;
            add_words(findings, place, other->text, r);
            if (other->moving || ABS(other->box.y - line->box.y) > 1 ||
                !selector_same_tag(line->selector, other->selector))
                continue;
            is_there = true;
            place->text = place->text ? place->text : other->text;
        }
        if (!is_there)
            return false;
    }
    return true;
}

/* The first word that the original always has, or has the like of, and the current build never. NULL if there is none,
 * or if most words vary: two random sentences may share a few. */
static const char *lost_word(Findings *findings, const char *text, const Place *before, const Place *after)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    const char *lost = NULL;
    guint steady = 0;
    for (char **word = words; *word; word++) {
        const char *shape = shape_of(findings, *word);
        steady += is_always_in(before, shape);
        if (!lost && is_always_in(before, *word) && !renders_with(after, *word))
            lost = findings_quote(findings, *word);
        else if (!lost && is_always_in(before, shape) && !renders_with(after, shape))
            lost = findings_format(findings, "the like of %s", findings_quote(findings, *word));
    }
    return 2 * steady >= g_strv_length(words) ? lost : NULL;
}

static void sign(Findings *findings, const Place *after)
{
    g_auto(GStrv) words = g_strsplit(after->text, " ", -1);
    for (char **word = words; *word; word++)
        findings_sign(findings, "phrase", is_always_in(after, *word) ? *word : "");
}

/* The texts of the first render's lines that another render lacks. */
static GHashTable *varying_texts(const Renders *renders)
{
    GHashTable *varying = g_hash_table_new(text_hash, g_str_equal);
    const Capture *first = renders->at[0].capture;
    for (guint r = 1; r < renders->count; r++) {
        g_autoptr(GHashTable) texts = g_hash_table_new(text_hash, g_str_equal);
        for (guint i = 0; i < renders->at[r].capture->lines->len; i++)
            g_hash_table_add(texts, line_at(renders->at[r].capture, i)->text);
        for (guint i = 0; i < first->lines->len; i++)
            if (!g_hash_table_contains(texts, line_at(first, i)->text))
                g_hash_table_add(varying, line_at(first, i)->text);
    }
    return varying;
}

/* The lines of the block that starts at `*index`, which it moves past them. NULL if none of them varies. */
static char *varying_block(const Capture *capture, GHashTable *varying, guint *index)
{
    const CaptureLine *first = line_at(capture, *index);
    g_autoptr(GString) text = g_string_new(NULL);
    bool varies = false;
    for (; *index < capture->lines->len && box_equal(first->box, line_at(capture, *index)->box); ++*index) {
        varies |= g_hash_table_contains(varying, line_at(capture, *index)->text);
        g_string_append_printf(text, "%s%s", text->len ? " " : "", line_at(capture, *index)->text);
    }
    return varies ? g_strdup(text->str) : NULL;
}

void phrases_judge(Findings *findings, const Renders *originals, const Renders *currents)
{
    const Capture *capture = originals->at[0].capture;
    g_autoptr(GHashTable) varying = varying_texts(originals);
    bool is_told = false;
    for (guint i = 0, count = 0; i < capture->lines->len && count < PHRASES_MAX;) {
        const CaptureLine *line = line_at(capture, i);
        g_autofree char *text = varying_block(capture, varying, &i);
        g_auto(Place) before = {0}, after = {0};
        count += text != NULL;
        if (!text || !place_read(&before, findings, originals, line) || !place_read(&after, findings, currents, line))
            continue;
        const char *lost = lost_word(findings, text, &before, &after);
        if (!lost)
            continue;
        if (!is_told)
            findings_add(findings, FINDING_TEXT,
                         "the text in %s varies, but always had %s, which is gone: it is now %s", line->selector, lost,
                         findings_quote(findings, after.text));
        is_told = true;
        sign(findings, &after);
    }
}
