#include "recorder/replacer.h"

#include "recorder/shape.h"

#include <stdint.h>
#include <string.h>

enum { BUCKET_BITS = 16, START_BITS = 22, HASHED_BYTES = 64 };

static const char *const escapes[][2] = {{"/", "\\/"},   {"/", "\\u002F"}, {"+", "\\u002B"}, {"=", "\\u003d"},
                                         {"&", "&amp;"}, {"&", "\\u0026"}, {"+", "&#x2B;"},  {"+", "%2B"}};

/* Styles below these are indexes into `escapes`. */
enum { STYLE_GIVEN = G_N_ELEMENTS(escapes), STYLE_GIVEN_TWICE, STYLE_BARE, STYLE_PERCENT, STYLE_COUNT };

/* One way to write a value. */
typedef struct Form {
    Replacement *owner;
    char *text, *placeholder, *given;
    size_t length;
    int style;
    const struct Form *twin; /* an earlier one with the same text, or NULL */
} Form;

/* Thousands of tokens may begin alike, so a bucket holds only one form of each start and length, and a table tells them
 * apart. */
struct Replacer {
    GSList *buckets[1 << BUCKET_BITS];    /* Form *, by their first bytes, the longest first */
    uint8_t starts[1 << START_BITS >> 3]; /* a bit for each hash, which spares most bytes the walk of a bucket */
    GHashTable *forms;                    /* a set of Form *: the latest with each text */
    GHashTable *replacements;             /* by value */
};

static size_t hash_start(const char *data)
{
    uint64_t start;
    G_STATIC_ASSERT(sizeof start == REPLACER_LEAST_BYTES);
    memcpy(&start, data, sizeof start);
    return (start * 0x9e3779b97f4a7c15) >> (64 - START_BITS);
}

static size_t bucket_of(const char *data)
{
    return hash_start(data) >> (START_BITS - BUCKET_BITS);
}

static bool may_start(const Replacer *replacer, const char *data)
{
    size_t hash = hash_start(data);
    return replacer->starts[hash / 8] >> (hash % 8) & 1;
}

static int longest_first(const void *left, const void *right)
{
    const Form *a = left, *b = right;
    return (a->length < b->length) - (a->length > b->length);
}

/* 0 for two forms of one length that begin alike. */
static int compare_starts(const void *left, const void *right)
{
    const Form *a = left, *b = right;
    return a->length != b->length || memcmp(a->text, b->text, REPLACER_LEAST_BYTES) != 0;
}

/* Of its end alone: a signature or a random part is there, and a long text costs no more. */
static guint hash_form(const void *data)
{
    const Form *form = data;
    guint hash = (guint)bucket_of(form->text);
    for (size_t i = form->length - MIN(form->length, HASHED_BYTES); i < form->length; i++)
        hash = hash * 31 + (guchar)form->text[i];
    return hash;
}

static gboolean have_one_text(const void *left, const void *right)
{
    const Form *a = left, *b = right;
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

static void free_form(void *data)
{
    Form *form = data;
    g_free(form->text);
    g_free(form->placeholder);
    g_free(form->given);
    g_free(form);
}

static void free_replacement(void *data)
{
    Replacement *replacement = data;
    g_free(replacement->value);
    g_free(replacement->placeholder);
    g_ptr_array_unref(replacement->forms);
    g_free(replacement);
}

Replacer *replacer_new(void)
{
    Replacer *replacer = g_new0(Replacer, 1);
    replacer->forms = g_hash_table_new(hash_form, have_one_text);
    replacer->replacements = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_replacement);
    return replacer;
}

void replacer_free(Replacer *replacer)
{
    for (size_t i = 0; i < G_N_ELEMENTS(replacer->buckets); i++)
        g_slist_free(replacer->buckets[i]);
    g_hash_table_unref(replacer->forms);
    g_hash_table_unref(replacer->replacements);
    g_free(replacer);
}

/* `text` is the value or its placeholder. `given` is NULL if it is the value itself. */
static char *write_in_style(const char *text, int style, const char *given)
{
    if (style == STYLE_PERCENT)
        return g_uri_escape_string(text, NULL, FALSE);
    bool is_given = given && (style == STYLE_GIVEN || style == STYLE_GIVEN_TWICE);
    g_autoptr(GString) written = g_string_new(is_given ? given : text);
    if (is_given)
        shape_write_percent(written->str, text);
    if (style < STYLE_GIVEN)
        g_string_replace(written, escapes[style][0], escapes[style][1], 0);
    return style == STYLE_GIVEN_TWICE ? g_uri_escape_string(written->str, NULL, FALSE) : g_strdup(written->str);
}

static void add_form(Replacer *replacer, Replacement *owner, int style, const char *given)
{
    g_autofree char *text = write_in_style(owner->value, style, given);
    for (guint i = 0; i < owner->forms->len; i++)
        if (g_str_equal(((const Form *)owner->forms->pdata[i])->text, text))
            return;
    Form *form = g_new(Form, 1);
    *form = (Form){owner, g_strdup(text), g_strdup(text), g_strdup(given), strlen(text), style, NULL};
    form->twin = g_hash_table_lookup(replacer->forms, form);
    g_hash_table_add(replacer->forms, form);
    g_ptr_array_add(owner->forms, form);
    replacer->starts[hash_start(text) / 8] |= (uint8_t)(1 << hash_start(text) % 8);
    GSList **bucket = &replacer->buckets[bucket_of(text)];
    if (!g_slist_find_custom(*bucket, form, compare_starts))
        *bucket = g_slist_insert_sorted(*bucket, form, longest_first);
}

Replacement *replacer_lookup(const Replacer *replacer, const char *value)
{
    return g_hash_table_lookup(replacer->replacements, value);
}

Replacement *replacer_add(Replacer *replacer, const char *value, const char *given)
{
    Replacement *replacement = replacer_lookup(replacer, value);
    if (!replacement) {
        replacement = g_new(Replacement, 1);
        *replacement =
            (Replacement){g_strdup(value), g_strdup(value), .forms = g_ptr_array_new_with_free_func(free_form)};
        g_hash_table_insert(replacer->replacements, replacement->value, replacement);
    }
    for (int style = STYLE_COUNT - 1; style >= 0; style--)
        add_form(replacer, replacement, style, g_str_equal(given, value) ? NULL : given);
    replacement_set(replacement, replacement->placeholder);
    return replacement;
}

void replacement_set(Replacement *replacement, const char *placeholder)
{
    memmove(replacement->placeholder, placeholder, strlen(replacement->value));
    for (guint i = 0; i < replacement->forms->len; i++) {
        Form *form = replacement->forms->pdata[i];
        g_autofree char *written = write_in_style(replacement->placeholder, form->style, form->given);
        if (strlen(written) == form->length)
            memcpy(form->placeholder, written, form->length);
        else
            shape_draw(memset(form->placeholder, 'a', form->length));
    }
}

static const Form *find_form(const Replacer *replacer, const char *data, size_t size, size_t *at)
{
    if (g_hash_table_size(replacer->replacements) == 0)
        return NULL;
    for (size_t i = *at; i + REPLACER_LEAST_BYTES <= size; i++) {
        if (!may_start(replacer, data + i))
            continue;
        for (const GSList *link = replacer->buckets[bucket_of(data + i)]; link; link = link->next) {
            const Form *like = link->data;
            if (like->length > size - i || memcmp(data + i, like->text, REPLACER_LEAST_BYTES) != 0)
                continue;
            const Form *form =
                g_hash_table_lookup(replacer->forms, &(Form){.text = (char *)data + i, .length = like->length});
            while (form && form->owner->is_kept)
                form = form->twin;
            if (form) {
                *at = i;
                return form;
            }
        }
    }
    return NULL;
}

Replacement *replacer_find(const Replacer *replacer, const char *data, size_t size, size_t *at)
{
    const Form *form = find_form(replacer, data, size, at);
    return form ? form->owner : NULL;
}

bool replacer_apply(const Replacer *replacer, char *data, size_t size)
{
    bool changed = false;
    size_t at = 0;
    for (const Form *form; (form = find_form(replacer, data, size, &at)); at += form->length)
        if (memcmp(data + at, form->placeholder, form->length) != 0) {
            memcpy(data + at, form->placeholder, form->length);
            changed = true;
        }
    return changed;
}
