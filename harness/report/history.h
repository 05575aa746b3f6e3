/* Lines of the ledger, from history_read, as a table. Nothing in them is trusted. */
#pragma once

#include "base/json.h"
#include "harness/report/text.h"

void report_history_text(Text *text, const json_t *lines);
