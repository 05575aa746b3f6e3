/* jansson, with the accessors that every reader needs. A missing object or member is never a crash. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Parses JSON whose strings came from JavaScript, some of which jansson refuses. It may change `text`: half a surrogate
 * pair becomes U+FFFD, as does each NUL of a text that has one in a key. `problem` may be NULL. */
json_t *json_parse_from_script(char *text, size_t flags, json_error_t *problem);

/* The member's text, owned by `object`; NULL if it is absent or not a string. */
const char *json_text_at(const json_t *object, const char *key);

/* The member's number; `otherwise` if it is absent or not a number. */
double json_number_at(const json_t *object, const char *key, double otherwise);

/* A new string, with invalid UTF-8 replaced; null for NULL. */
json_t *json_from_text(const char *text);

/* A new number, rounded to three decimals and an integer if whole; null for NAN and the infinities. */
json_t *json_from_number(double value);

/* A new array of the strings in `texts`, which may be NULL. */
json_t *json_from_texts(const GPtrArray *texts);

/* Dump flags that print json_from_number's values without binary noise. */
#define JSON_PLAIN_NUMBERS JSON_REAL_PRECISION(15)
