/* DevTools messages as JSON. Chrome passes on a page's strings as they are, and jansson refuses some of them. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

/* Parses `text`, which it may change: half a surrogate pair becomes U+FFFD, as does each NUL of a message that has
 * one in a key. NULL if it is not JSON. The caller owns the result. */
json_t *message_parse(char *text);

/* The member's text, owned by `object`; "" if it is absent or not a string. */
const char *message_text(const json_t *object, const char *key);

bool message_says(const json_t *object, const char *key, const char *text);
bool message_flag(const json_t *object, const char *key);

/* The value of the header `name`, in any case, in a DevTools headers object, which owns it; or NULL. */
const char *message_header(const json_t *headers, const char *name);
