#include "harness/replay/replay.h"

#include "harness/replay/breakage.h"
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

static void free_void_load(void *data)
{
    g_free(((VoidLoad *)data)->reason);
    g_free(data);
}

Replay *replay_new(const ReplayOptions *options)
{
    Replay *replay = g_new0(Replay, 1);
    replay->options = *options;
    replay->variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    replay->void_loads = g_ptr_array_new_with_free_func(free_void_load);
    replay->invalid_reasons = g_ptr_array_new_with_free_func(g_free);
    replay->warnings = g_ptr_array_new_with_free_func(g_free);
    replay->cores = g_get_num_processors();
    replay->cpu_score = NAN;
    replay->disturbance.spare_cores = NAN;
    return replay;
}

void replay_free(Replay *replay)
{
    if (!replay)
        return;
    calibration_free(replay->calibration);
    g_ptr_array_unref(replay->variants);
    g_ptr_array_unref(replay->void_loads);
    g_ptr_array_unref(replay->invalid_reasons);
    g_ptr_array_unref(replay->warnings);
    g_free(replay);
}

void replay_add_dist(Replay *replay, const char *name, const char *dist)
{
    g_ptr_array_add(replay->variants, variant_new(name, dist));
}

bool replay_is_valid(const Replay *replay)
{
    return replay->invalid_reasons->len == 0;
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

static void add_disturbance(Disturbance *total, const Variant *variant)
{
    for (guint i = 0; i < variant->samples->len; i++) {
        const Disturbance *one = &((const Sample *)variant->samples->pdata[i])->disturbance;
        total->timers += one->timers;
        total->late_timers += one->late_timers;
        total->worst_late_us = MAX(total->worst_late_us, one->worst_late_us);
        total->spare_cores = fmin(total->spare_cores, one->spare_cores);
    }
}

void replay_conclude(Replay *replay)
{
    const Variant *base = replay->variants->pdata[0];
    for (guint i = 0; i < replay->variants->len; i++) {
        Variant *variant = replay->variants->pdata[i];
        variant_summarise(variant);
        add_disturbance(&replay->disturbance, variant);
        if (variant != base)
            variant->comparison = variant_compare(base, variant);
        Verdict verdict = variant->comparison.verdict;
        if (verdict == VERDICT_FASTER || verdict == VERDICT_SAME)
            variant->breakage = breakage_reason(replay->options.archive, base, variant);
        if (variant->breakage || !replay_is_valid(replay))
            variant->comparison.verdict = VERDICT_INCONCLUSIVE;
    }
    if (replay->options.calibrate)
        replay->calibration =
            calibration_new(replay->options.archive, base->runs, replay->options.tolerance, replay_is_valid(replay));
    warnings_add_all(replay);
}
