/* The members of DevTools messages. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

/* The member's text, owned by `object`; "" if it is absent or not a string. */
const char *message_text(const json_t *object, const char *key);

bool message_says(const json_t *object, const char *key, const char *text);
bool message_flag(const json_t *object, const char *key);

/* The value of the header `name`, in any case, in a DevTools headers object, which owns it; or NULL. */
const char *message_header(const json_t *headers, const char *name);
