/* Each result in two forms: JSON for programs, which the caller owns, and text for people. `next` is from next.h and
 * is borrowed. */
#pragma once

#include "base/json.h"
#include "harness/replay/replay.h"
#include "harness/replay/serving.h"
#include "harness/report/text.h"

json_t *report_archive_json(const Archive *archive, int64_t now_s, json_t *next);
void report_archive_text(Text *text, const Archive *archive, int64_t now_s, json_t *next);

json_t *report_replay_json(const Replay *replay, json_t *next);
void report_replay_text(Text *text, const Replay *replay, json_t *next);

json_t *report_serving_json(const Serving *serving, const ServingOptions *options);
void report_serving_text(Text *text, const Serving *serving, const ServingOptions *options);

/* The `conditions` of that JSON. */
json_t *replay_conditions_to_json(const ReplayOptions *options);
