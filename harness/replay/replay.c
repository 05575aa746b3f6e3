#include "harness/replay/replay.h"

#include "harness/replay/warnings.h"

#include <math.h>

ReplayOptions replay_options_recorded(const Archive *archive)
{
    return (ReplayOptions){
        .archive = archive,
        .conditions = conditions_recorded(),
        .document = DOCUMENT_MERGED,
        .rating = archive->rating && browser_knows_rating(archive->rating) ? archive->rating : NULL,
        .runs = REPLAY_RUNS,
        .seed = REPLAY_SEED,
        .warm_storage = archive->storage_was_warm,
        .cpu_slowdown = 1,
        .settle_ms = archive->settle_ms > 0 ? archive->settle_ms : LOAD_SETTLE_MS,
        .timeout_ms = LOAD_TIMEOUT_MS,
        .tolerance = {TOLERANCE_PERCENT, TOLERANCE_MS},
    };
}

Replay *replay_new(const ReplayOptions *options)
{
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){.options = *options, .trial = trial_new(), .cpu_score = NAN};
    return replay;
}

void replay_free(Replay *replay)
{
    if (!replay)
        return;
    calibration_free(replay->calibration);
    trial_free(replay->trial);
    g_free(replay);
}

bool replay_overrides_network(const Replay *replay)
{
    const ReplayOptions *options = &replay->options;
    const Conditions *given = &options->conditions;
    const char *recorded = options->archive->rating;
    bool other_rating = options->rating && (!recorded || g_ascii_strcasecmp(options->rating, recorded) != 0);
    return other_rating || given->unthrottled || given->trace || !isnan(given->bandwidth_mbps) ||
           !isnan(given->uplink_mbps) || !isnan(given->rtt_ms) || !isnan(given->queue_ms) || !isnan(given->wire_kb) ||
           !isnan(given->loss_percent);
}

void replay_conclude(Replay *replay)
{
    const ReplayOptions *options = &replay->options;
    const Variant *base = replay->trial->variants->pdata[0];
    trial_conclude(replay->trial);
    if (options->calibrate)
        replay->calibration =
            calibration_new(options->archive, base->runs, options->tolerance, trial_is_valid(replay->trial));
    warnings_add_all(replay);
}
