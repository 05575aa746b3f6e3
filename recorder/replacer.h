/* Replaces many values at once, each by a placeholder of its length, however a page writes them: as they are,
 * percent-encoded, or escaped for JSON or HTML. One pass over a text, however many values there are. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Shorter values occur in pages by chance. */
enum { REPLACER_LEAST_BYTES = 8 };

typedef struct Replacer Replacer;

/* The replacer owns it. */
typedef struct {
    char *value, *placeholder;
    bool is_id;       /* it is not known to be a credential */
    bool is_kept;     /* it is no longer replaced */
    GPtrArray *forms; /* private */
} Replacement;

Replacer *replacer_new(void);
void replacer_free(Replacer *replacer);

/* Adds `value`, of REPLACER_LEAST_BYTES or more, unless it is there; a new one has itself for a placeholder. `given`
 * is `value` percent-encoded in any style, or `value`. */
Replacement *replacer_add(Replacer *replacer, const char *value, const char *given);

/* NULL if `value` was not added. */
Replacement *replacer_lookup(const Replacer *replacer, const char *value);

/* `placeholder` has the value's length. An encoding that would give the two different lengths gets a random text. */
void replacement_set(Replacement *replacement, const char *placeholder);

/* The next value in `data` that is not kept, from `*at` on, to which it moves `*at`; NULL if there is none. */
Replacement *replacer_find(const Replacer *replacer, const char *data, size_t size, size_t *at);

/* True if there was any. */
bool replacer_apply(const Replacer *replacer, char *data, size_t size);
