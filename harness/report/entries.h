/* An archive's entries and bodies, for programs and for people. The caller owns each JSON result. */
#pragma once

#include "archives/selection.h"
#include "harness/report/text.h"

/* `list` holds Listed. */
json_t *report_entries_json(const GArray *list);
void report_entries_text(Text *text, const GArray *list);

/* The entry with its headers and `body`, which may be NULL. */
json_t *report_body_json(const Listed *listed, GBytes *body);

/* The lines of `body` with nothing that could drive a terminal. False, with nothing added, if it is not text. */
bool report_body_text(Text *text, GBytes *body);
