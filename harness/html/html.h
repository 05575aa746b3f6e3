/* The HTML report: one file that makes no request, drawn by its own script (page/) from two JSON objects.
 *
 *   result     what --json prints
 *   pictures   what is too large for that: waterfalls, link use and films, as page/types.js describes them
 *
 * A result with `checks` is the lab's: coverage's own, or a scan's, which is a replay's result that may also hold
 * `verdict`, `coverage`, `profile` and `chunkDiscovery`.
 *
 * A result whose `kind` is "view", "trace" or "interact" is that command's. The pictures of the first two are `flames`.
 *
 * A result with `pages` is that of parity/run.h; a scan or a comparison holds one as `parity`. A page of it may have
 * `approved`: {reason}. Its pictures are read from its `folder`, so it must be one that this program has just made.
 *
 * All else may come from another person's file. The caller owns what each function returns. */
#pragma once

#include "base/json.h"
#include "harness/replay/replay.h"

/* The waterfall and link use of each variant's median load. */
json_t *html_pictures_of_trial(const Trial *trial);

/* The same, with the films and, for a calibration, the field's waterfall. */
json_t *html_pictures_of_replay(const Replay *replay);

/* `pictures` may be NULL. */
char *html_report(const json_t *result, const json_t *pictures);
