/* The escapes in which pages write a text: %40 in a URL, \u0040, \x40 and \/ in JSON or a script, &#64; and &amp; in
 * HTML. Decoding takes off one layer of all of them. What is then changed in the decoded text, character for character,
 * can be written back in the same escapes, so that no offset moves. Each call is linear in the text.
 *
 *   raw       to=ann%40shop.test       to=xqz%24kzxw.qxxz
 *   decoded   to=ann@shop.test    ->   to=xqz$kzxw.qxxz
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* As in a URL inside a URL inside JSON. */
enum { SPELLING_MAX_LAYERS = 3 };

typedef struct {
    size_t start, end;
} Extent;

/* For sorting. */
int extent_by_start(const void *left, const void *right);

/* NULL if `raw` has no escape. The caller frees it. */
GString *spelling_decode(const char *raw, size_t size);

/* Moves each of `spans` (Extent) from `raw` to its decoded text. One that has a part of an escape gets all of it. */
void spelling_map(const char *raw, size_t size, GArray *spans);

/* `decoded` is what spelling_decode made of `raw`, with characters replaced by others of as many UTF-8 bytes. */
void spelling_write_back(char *raw, size_t size, const char *decoded);
