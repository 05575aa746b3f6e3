/* Keys of a US keyboard, as Chrome's input wants them. Each function returns a new list of the parameters of
 * Input.dispatchKeyEvent, to be sent in that order. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Presses and releases a key such as "Enter", "a" or "é", or a chord such as "Control+Shift+ArrowLeft". The names are
 * those of KeyboardEvent.key and KeyboardEvent.code. The error names the unknown key and the nearest known one. */
json_t *keys_press(const char *chord, GError **error);

/* Types one character, whichever it is. A line break is Enter, and a tab is Tab. */
json_t *keys_type(gunichar character);
