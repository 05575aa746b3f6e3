#include "archives/edit/needles.h"

#include <stdint.h>
#include <string.h>

enum { BUCKET_BITS = 16, LEAST_INSIDE_WORD_BYTES = 8, HASHED_END_BYTES = 128 };

typedef struct {
    const char *text; /* in a stored one, it follows the struct */
    size_t size;
    bool stands_alone;
} Needle;

struct Needles {
    GArray *sizes[1 << BUCKET_BITS]; /* size_t: of those with such a start, the longest first; or NULL */
    GHashTable *all;
};

static size_t bucket_of(const char *text)
{
    uint64_t start = 0;
    memcpy(&start, text, NEEDLES_LEAST_BYTES);
    return (start * 0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS);
}

/* Of a long text only the ends, so that trying a place costs little. */
static guint hash_needle(const void *data)
{
    const Needle *needle = data;
    guint hash = (guint)needle->size;
    for (size_t i = 0; i < needle->size; i++) {
        if (i == HASHED_END_BYTES)
            i = MAX(i, needle->size - HASHED_END_BYTES);
        hash = hash * 131 + (guchar)needle->text[i];
    }
    return hash;
}

static gboolean is_same_needle(const void *left, const void *right)
{
    const Needle *a = left, *b = right;
    return a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
}

Needles *needles_new(void)
{
    Needles *needles = g_new0(Needles, 1);
    needles->all = g_hash_table_new_full(hash_needle, is_same_needle, g_free, NULL);
    return needles;
}

void needles_free(Needles *needles)
{
    for (size_t i = 0; i < G_N_ELEMENTS(needles->sizes); i++)
        if (needles->sizes[i])
            g_array_unref(needles->sizes[i]);
    g_hash_table_unref(needles->all);
    g_free(needles);
}

guint needles_count(const Needles *needles)
{
    return g_hash_table_size(needles->all);
}

void needles_add(Needles *needles, const char *text, size_t size)
{
    if (size < NEEDLES_LEAST_BYTES || g_hash_table_contains(needles->all, &(Needle){text, size, false}))
        return;
    bool has_letter = false;
    for (size_t i = 0; i < size; i++)
        has_letter |= g_ascii_isalpha(text[i]) || (guchar)text[i] >= 0x80;
    Needle *needle = g_malloc(sizeof(Needle) + size);
    *needle = (Needle){memcpy(needle + 1, text, size), size, size < LEAST_INSIDE_WORD_BYTES || !has_letter};
    g_hash_table_add(needles->all, needle);

    GArray **sizes = &needles->sizes[bucket_of(text)];
    if (!*sizes)
        *sizes = g_array_new(FALSE, FALSE, sizeof(size_t));
    guint place = 0;
    while (place < (*sizes)->len && g_array_index(*sizes, size_t, place) > size)
        place++;
    if (place == (*sizes)->len || g_array_index(*sizes, size_t, place) != size)
        g_array_insert_val(*sizes, place, size);
}

/* A number ends at what is no digit; a word, at what is no letter either. */
static bool goes_on(const char *text, size_t size, size_t inner, size_t outer)
{
    return outer < size && g_ascii_isalnum(text[inner]) && g_ascii_isalnum(text[outer]) &&
           (!g_ascii_isdigit(text[inner]) || g_ascii_isdigit(text[outer]));
}

/* 0 if none starts at `at`. */
static size_t size_at(const Needles *needles, const GArray *sizes, const char *text, size_t size, size_t at)
{
    for (guint i = 0; i < sizes->len; i++) {
        size_t length = g_array_index(sizes, size_t, i);
        const Needle *needle =
            length <= size - at ? g_hash_table_lookup(needles->all, &(Needle){text + at, length, false}) : NULL;
        if (needle && (!needle->stands_alone || (!(at && goes_on(text, size, at, at - 1)) &&
                                                 !goes_on(text, size, at + length - 1, at + length))))
            return length;
    }
    return 0;
}

void needles_find(const Needles *needles, const char *text, size_t size, GArray *extents)
{
    if (!needles_count(needles))
        return;
    for (size_t at = 0, length; at + NEEDLES_LEAST_BYTES <= size; at += MAX(length, 1)) {
        const GArray *sizes = needles->sizes[bucket_of(text + at)];
        length = sizes ? size_at(needles, sizes, text, size, at) : 0;
        if (length)
            g_array_append_val(extents, ((Extent){at, at + length}));
    }
}
