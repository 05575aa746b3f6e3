/* Patterns run on a text and on each decoded layer of it. Their matches are carried down to the plainest layer, which
 * is changed there and written back up. */
#include "archives/edit/censor.h"

#include "archives/edit/disguise.h"
#include "archives/edit/marks.h"
#include "archives/edit/needles.h"
#include "archives/edit/pattern.h"

#include <string.h>

enum { MAX_VALUE_BYTES = 8192, MAX_NUMBER_BYTES = 64, MAX_PLAIN_WORD_BYTES = 20 };

struct Censor {
    GPtrArray *patterns;
    GArray *yields;
    Needles *needles;
    Disguise *disguise;
    GHashTable *changes;
};

/* The first is a copy of the text. A search that was left behind may hold one for ever. */
typedef struct {
    GBytes *texts[1 + SPELLING_MAX_LAYERS];
    char *data[1 + SPELLING_MAX_LAYERS];
    size_t sizes[1 + SPELLING_MAX_LAYERS];
    int last;
} Layers;

static void layers_set_last(Layers *layers, int index, GString *layer)
{
    layers->last = index;
    layers->data[index] = layer->str;
    layers->sizes[index] = layer->len;
    layers->texts[index] = g_string_free_to_bytes(layer);
}

static void layers_init(Layers *layers, const char *text, size_t size)
{
    layers_set_last(layers, 0, g_string_new_len(text, (gssize)size));
    GString *layer;
    for (int i = 0; i < SPELLING_MAX_LAYERS && (layer = spelling_decode(layers->data[i], layers->sizes[i])); i++)
        layers_set_last(layers, i + 1, layer);
}

static void layers_clear(Layers *layers)
{
    for (int i = 0; i <= layers->last; i++)
        g_bytes_unref(layers->texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layers, layers_clear)

Censor *censor_new(const char *const *patterns, GError **error)
{
    g_autoptr(Censor) censor = g_new(Censor, 1);
    *censor =
        (Censor){g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free), g_array_new(FALSE, FALSE, sizeof(Yield)),
                 needles_new(), disguise_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (guint i = 0; patterns[i]; i++) {
        Pattern *pattern = pattern_new(patterns[i], i + 1, error);
        if (!pattern)
            return NULL;
        g_ptr_array_add(censor->patterns, pattern);
        g_array_append_val(censor->yields, ((Yield){.has_group = g_regex_get_capture_count(pattern->regex) > 0}));
    }
    return g_steal_pointer(&censor);
}

void censor_free(Censor *censor)
{
    if (!censor)
        return;
    g_ptr_array_unref(censor->patterns);
    g_array_unref(censor->yields);
    needles_free(censor->needles);
    disguise_free(censor->disguise);
    g_hash_table_unref(censor->changes);
    g_free(censor);
}

const GArray *censor_yields(const Censor *censor)
{
    return censor->yields;
}

GHashTable *censor_changes(const Censor *censor)
{
    return censor->changes;
}

/* A regex on bytes may end inside a character. */
static void widen_to_characters(const char *text, size_t size, Extent *extent)
{
    Extent wide = *extent;
    while (wide.start && extent->start - wide.start < 3 && (text[wide.start] & 0xc0) == 0x80)
        wide.start--;
    while (wide.end < size && wide.end - extent->end < 3 && (text[wide.end] & 0xc0) == 0x80)
        wide.end++;
    if (g_utf8_validate_len(text + wide.start, wide.end - wide.start, NULL))
        *extent = wide;
}

/* Sorts them, joins those that overlap, and leaves out white space at their ends and the archive's own hashes. */
static void tidy(const char *text, size_t size, GArray *extents)
{
    for (guint i = 0; i < extents->len; i++)
        widen_to_characters(text, size, &g_array_index(extents, Extent, i));
    g_array_sort(extents, extent_by_start);
    guint kept = 0;
    for (guint i = 0; i < extents->len; i++) {
        Extent extent = g_array_index(extents, Extent, i);
        while (extent.end - extent.start > 1 && g_ascii_isspace(text[extent.start]))
            extent.start++;
        while (extent.end - extent.start > 1 && g_ascii_isspace(text[extent.end - 1]))
            extent.end--;
        Extent *last = kept ? &g_array_index(extents, Extent, kept - 1) : NULL;
        if (last && extent.start < last->end)
            last->end = MAX(last->end, extent.end);
        else if (!marks_cover(text, size, extent))
            g_array_index(extents, Extent, kept++) = extent;
    }
    g_array_set_size(extents, kept);
}

/* Where `count` patterns and any `needles` are, as extents of the last layer. */
static GArray *find(const Layers *layers, Pattern *const *patterns, guint count, const Needles *needles, GError **error)
{
    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(Extent));
    for (int layer = 0; layer <= layers->last; layer++) {
        if (layer)
            spelling_map(layers->data[layer - 1], layers->sizes[layer - 1], extents);
        for (guint i = 0; i < count; i++)
            if (!pattern_find(patterns[i], layers->texts[layer], extents, error))
                return NULL;
        if (needles)
            needles_find(needles, layers->data[layer], layers->sizes[layer], extents);
    }
    tidy(layers->data[layers->last], layers->sizes[layers->last], extents);
    return g_steal_pointer(&extents);
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* It errs towards yes, as digits do no harm in a string. */
static bool is_bare_number(const char *text, size_t size, Extent extent)
{
    const char *inside = G_CSET_DIGITS ".+-eE \t\r\n";
    size_t start = extent.start, end = extent.start;
    while (start && extent.start - start < MAX_NUMBER_BYTES && is_one_of(text[start - 1], inside))
        start--;
    while (end < size && end - extent.start < MAX_NUMBER_BYTES && is_one_of(text[end], inside))
        end++;
    bool opens = !start || is_one_of(text[start - 1], ":,[(=") || extent.start - start == MAX_NUMBER_BYTES;
    bool closes = end == size || is_one_of(text[end], ",]});") || end - extent.start == MAX_NUMBER_BYTES;
    return opens && closes && end >= extent.end && is_one_of(text[extent.start], G_CSET_DIGITS "-.") &&
           is_one_of(text[extent.end - 1], G_CSET_DIGITS ".");
}

static bool would_match_other_digits(const Pattern *pattern, const char *text, size_t size)
{
    g_autofree char *other = g_strndup(text, MIN(size, MAX_NUMBER_BYTES));
    for (char *at = other; *at; at++) {
        if (g_ascii_isalpha(*at))
            return false;
        if (g_ascii_isdigit(*at))
            *at = *at == '5' ? '3' : '5';
    }
    return g_regex_match(pattern->regex, other, 0, NULL);
}

static void learn_match(Censor *censor, guint index, const char *text, size_t size, bool is_number)
{
    Yield *yield = &g_array_index(censor->yields, Yield, index);
    bool has_word = false, is_letters = true;
    for (size_t i = 0; i < size; i++) {
        has_word |= disguise_is_word_byte(text[i]);
        is_letters &= g_ascii_isalpha(text[i]);
    }
    yield->matches++;
    yield->has_plain_word |= is_letters && size >= NEEDLES_LEAST_BYTES && size <= MAX_PLAIN_WORD_BYTES;
    yield->has_punctuation |= !has_word;
    yield->has_short |= has_word && size < NEEDLES_LEAST_BYTES;
    if (is_number || would_match_other_digits(censor->patterns->pdata[index], text, size))
        disguise_settle(censor->disguise, text, size, is_number ? DIGITS_OF_NUMBER : DIGITS_TO_LETTERS);
    needles_add(censor->needles, text, size);
    if (memchr(text, ' ', size) && !memchr(text, '\0', size)) { /* as a form spells it */
        g_autofree char *in_form = g_strndup(text, size);
        needles_add(censor->needles, g_strdelimit(in_form, " ", '+'), size);
    }
}

bool censor_learn(Censor *censor, const char *text, size_t size, bool may_be_code, GError **error)
{
    g_auto(Layers) layers = {0};
    layers_init(&layers, text, size);
    const char *plain = layers.data[layers.last];
    for (guint i = 0; i < censor->patterns->len; i++) {
        g_autoptr(GArray) extents = find(&layers, (Pattern **)censor->patterns->pdata + i, 1, NULL, error);
        if (!extents)
            return false;
        for (guint j = 0; j < extents->len; j++) {
            Extent extent = g_array_index(extents, Extent, j);
            learn_match(censor, i, plain + extent.start, extent.end - extent.start,
                        may_be_code && is_bare_number(plain, layers.sizes[layers.last], extent));
            if (needles_count(censor->needles) > CENSOR_MAX_TEXTS)
                return error_set(error,
                                 "--redact matches over %d different texts; narrow the pattern, or drop those entries",
                                 CENSOR_MAX_TEXTS);
        }
    }
    return true;
}

static void note_change(Censor *censor, const char *old, const char *new, Extent extent)
{
    size_t length = extent.end - extent.start;
    if (length <= MAX_VALUE_BYTES && g_hash_table_size(censor->changes) < CENSOR_MAX_TEXTS)
        g_hash_table_insert(censor->changes, g_strndup(old + extent.start, length),
                            g_strndup(new + extent.start, length));
}

/* A match may be only a part of what the page sends as a query value. */
static void note_changes(Censor *censor, const char *old, const char *new, size_t size, const GArray *extents)
{
    Extent value = {0};
    for (guint i = 0; i < extents->len; i++) {
        Extent extent = g_array_index(extents, Extent, i);
        note_change(censor, old, new, extent);
        if (extent.end <= value.end)
            continue;
        size_t least = value.end;
        for (value = extent; value.start > least && !is_one_of(old[value.start - 1], "\"'`=<> \n");)
            value.start--;
        while (value.end < size && !is_one_of(old[value.end], "\"'`&#<> \r\n"))
            value.end++;
        note_change(censor, old, new, value);
    }
}

bool censor_apply(Censor *censor, char *text, size_t size, uint64_t *places, GError **error)
{
    g_auto(Layers) layers = {0};
    layers_init(&layers, text, size);
    g_autoptr(GArray) extents =
        find(&layers, (Pattern **)censor->patterns->pdata, censor->patterns->len, censor->needles, error);
    if (!extents || !extents->len)
        return extents;
    char *plain = layers.data[layers.last];
    g_autofree char *old = g_memdup2(plain, layers.sizes[layers.last]);
    for (guint i = 0; i < extents->len; i++) {
        Extent extent = g_array_index(extents, Extent, i);
        *places += disguise_write(censor->disguise, plain + extent.start, extent.end - extent.start);
    }
    note_changes(censor, old, plain, layers.sizes[layers.last], extents);
    for (int layer = layers.last; layer > 0; layer--)
        spelling_write_back(layers.data[layer - 1], layers.sizes[layer - 1], layers.data[layer]);
    memcpy(text, layers.data[0], size);
    return true;
}
