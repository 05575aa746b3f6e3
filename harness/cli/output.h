/* The way to stdout. Each call flushes, and fails if the result could not be written. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "harness/report/text.h"

/* An empty text, coloured if stdout allows it. */
Text *output_new_text(void);

bool output_text(const Text *text, GError **error);

/* `text` must be safe for a terminal already. */
bool output_plain(const char *text, GError **error);

/* One line. */
bool output_json(const json_t *json, GError **error);
