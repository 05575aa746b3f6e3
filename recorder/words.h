/* Replaces values that are short or one word. They occur inside other text by chance, so the replacer's way would
 * corrupt a page; here one counts only where it stands alone. One pass over a text, however many there are. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Where a word is replaced, beside in stand-ins. */
typedef enum {
    REACH_NONE,
    REACH_WHOLE, /* where it is all of a path segment, a query's or form's value, a quoted string or an element */
    REACH_APART, /* wherever no letter or digit touches it */
} Reach;

typedef struct Words Words;

Words *words_new(void);
void words_free(Words *words);

/* Copies both texts, which have one length. A value that is there keeps its placeholder and the wider reach. */
void words_add(Words *words, const char *value, const char *placeholder, Reach reach);

/* The placeholder, which `words` owns; NULL if `value` was not added, or has been spared. */
const char *words_lookup(const Words *words, const char *value);

/* Forgets those that occur in `data` with no letter or digit touching them. */
void words_spare(Words *words, const char *data, size_t size);

/* Finds them in `data`, and writes their placeholders at the same offsets of `out`, which may be `data` or NULL. True
 * if there were any. Binary data has none. */
bool words_apply(const Words *words, const char *data, size_t size, char *out);
