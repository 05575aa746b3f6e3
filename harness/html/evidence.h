/* The pictures of the parity results in a report, read from their folders and cut down to a limit. */
#pragma once

#include "base/json.h"

/* Of PNG files: in a report, and for one shot of one page. A picture that is shown twice counts once. */
enum { EVIDENCE_MOST_BYTES = 24000000, EVIDENCE_MOST_SHOT_BYTES = 8000000, EVIDENCE_BAND_HEIGHT = 1200 };

/* A new Evidence, as page/types.js describes it. */
json_t *evidence_gather(const json_t *result);
