/* Boot CPU by source module: profile.json, with its `checks`, as docs/profile.md describes it. The caller owns each
 * result. */
#pragma once

#include "harness/lab/study.h"
#include "harness/report/text.h"

#define PROFILE_FILE "profile.json"

/* A source with this much is a lead, and so much unattributed work may hide one. */
enum { PROFILE_LEAD_MS = 15 };

/* One profiled load of the stage's first dist. It writes profile.cpuprofile in the target's folder; to save the result
 * is left to the caller. With CUT_AUTO the cut is the FCP, or the LCP if the app rendered after a shell had painted. */
json_t *profile_run(const Target *target, Stage *stage, Cut cut, GError **error);

/* One load, with no second try. It fails with ERROR_INVALID_LOAD if that did not reach the cut. Unless `raw` is NULL,
 * the caller also gets Chrome's own profile, in which nothing is redacted. */
json_t *profile_study(const Study *study, json_t **raw, GError **error);

/* Each table has at most `top` rows. The checks are left to check_print. */
void profile_print(Text *text, const json_t *profile, size_t top);

/* The totals, the warnings and the heaviest rows, for a part of a longer report. */
void profile_print_brief(Text *text, const json_t *profile);
