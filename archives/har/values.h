/* The members of a HAR's objects, in the forms that writers give them. Private to this folder. */
#pragma once

#include "base/json.h"
#include "base/outline.h"

/* A number, or a string that is one; NAN for anything else, and for the -1 of what was not measured. */
double har_number(const json_t *json);
double har_number_at(const json_t *object, const char *key);

/* The same for a header's value, which may be NULL. */
double har_number_in(const char *text);

/* The member's text, owned by `object`; NULL if it is absent, empty or not a string. */
const char *har_text_at(const json_t *object, const char *key);

/* A string or a number as text, which the caller frees; NULL for anything else. */
char *har_spell(const json_t *json);

/* All of a string, NULs included, borrowed from `json`; its start is NULL if it is no string. */
Span har_span(const json_t *json);

/* The caller owns the bytes; NULL if `text` is not base64 or base64url. White space and missing padding are allowed. */
GBytes *har_decode_base64(Span text);

/* What a body in HTTP/1.1's chunks holds; NULL unless it is in chunks, up to the last. */
GBytes *har_join_chunks(GBytes *body);
