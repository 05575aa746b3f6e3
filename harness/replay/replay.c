#include "harness/replay/replay.h"

#include "harness/discovery/discovery.h"
#include "harness/replay/warnings.h"

#include <math.h>

ReplayOptions replay_options_recorded(const Archive *archive)
{
    return (ReplayOptions){
        .archive = archive,
        .conditions = conditions_recorded(),
        .document = DOCUMENT_MERGED,
        .rating = archive->rating && browser_knows_rating(archive->rating) ? archive->rating : NULL,
        .rule = rule_default(),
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
    *replay = (Replay){.options = *options, .trial = trial_new(&options->rule), .cpu_score = NAN};
    return replay;
}

void replay_free(Replay *replay)
{
    if (!replay)
        return;
    calibration_free(replay->calibration);
    trial_free(replay->trial);
    g_free(replay->chrome_version);
    g_free(replay->renderer);
    json_decref(replay->films);
    json_decref(replay->discoveries);
    json_decref(replay->parities);
    g_free(replay);
}

bool replay_overrides_network(const ReplayOptions *options)
{
    const Conditions *given = &options->conditions;
    const char *recorded = options->archive->rating;
    bool other_rating = options->rating && (!recorded || g_ascii_strcasecmp(options->rating, recorded) != 0);
    return other_rating || given->unthrottled || given->trace || !isnan(given->bandwidth_mbps) ||
           !isnan(given->uplink_mbps) || !isnan(given->rtt_ms) || !isnan(given->queue_ms) || !isnan(given->wire_kb) ||
           !isnan(given->loss_percent);
}

/* Where a load of `variant` ended, if not on the recorded page; else NULL. */
static const char *other_page(const Archive *archive, const Variant *variant)
{
    PlaceLevel level = MAX(variant_steady_level(variant), PLACE_ROUTE);
    g_autofree char *recorded = place_key(archive, archive->final_url, level);
    for (guint i = 0; i < variant->samples->len; i++)
        if (!g_str_equal(variant_sample(variant, i)->places[level], recorded))
            return variant_sample(variant, i)->final_url;
    return NULL;
}

/* Builds that all move on to one page may have renamed a route, unless it is a login page. */
static char *find_base_breakage(const Archive *archive, const GPtrArray *variants)
{
    const Variant *base = variants->pdata[0];
    const char *url = other_page(archive, base);
    bool is_broken = url && place_is_login(url) && !place_is_login(archive->final_url);
    for (guint i = 1; url && i < variants->len; i++)
        is_broken |= !other_page(archive, variants->pdata[i]);
    return is_broken ? g_strdup_printf("%s ended at %s", base->name, url) : NULL;
}

/* A build that is alone has only the recording to be held to. */
static char *find_lone_breakage(const Archive *archive, const Variant *variant)
{
    const Sample *median = variant_median_sample(variant);
    const Unrecorded *miss = unrecorded_worst(median->unrecorded);
    const char *recorded = runs_lcp_element(archive->runs), *element = median->run->lcp_element;
    if (!miss || !miss->before_lcp || !recorded || !element || g_str_equal(recorded, element))
        return NULL;
    return g_strdup_printf("%s %s got a 404 before the LCP, which is not the recorded element", miss->method,
                           miss->url);
}

static json_t *discover_chunks(const Replay *replay)
{
    const ReplayOptions *options = &replay->options;
    const Conditions *given = &options->conditions;
    double rtt_ms = given->unthrottled ? 0 : conditions_resolve(given, options->archive->network).rtt_ms;
    json_t *all = json_object();
    for (guint i = 0; i < replay->trial->variants->len; i++) {
        const Variant *variant = replay->trial->variants->pdata[i];
        json_object_set_new(all, variant->name, discovery_run(variant->dist, options->archive, variant->runs, rtt_ms));
    }
    return all;
}

void replay_conclude(Replay *replay)
{
    const ReplayOptions *options = &replay->options;
    Variant *base = replay->trial->variants->pdata[0];
    if (!options->archive->is_blank)
        base->breakage = find_base_breakage(options->archive, replay->trial->variants);
    if (!base->breakage && replay->trial->variants->len == 1)
        base->breakage = find_lone_breakage(options->archive, base);
    trial_conclude(replay->trial);
    if (options->calibrate)
        replay->calibration =
            calibration_new(options->archive, base->runs, options->tolerance, trial_is_valid(replay->trial));
    replay->discoveries = discover_chunks(replay);
    warnings_add_all(replay);
}
