/* What `record --append` added. The caller owns the JSON. */
#pragma once

#include "base/json.h"
#include "harness/report/text.h"
#include "recorder/top_up.h"

json_t *report_additions_json(const Additions *additions);
void report_additions_text(Text *text, const Archive *archive, const Additions *additions);
