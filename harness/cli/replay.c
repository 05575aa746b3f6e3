#include "base/log.h"
#include "harness/cli/judging.h"
#include "harness/cli/likeness.h"
#include "harness/cli/outlet.h"
#include "harness/cli/output.h"
#include "harness/cli/scaling.h"
#include "harness/cli/venue.h"
#include "harness/pairing/budget.h"
#include "harness/shard/shard.h"

Status command_judge(const Replay *replay)
{
    const Calibration *calibration = replay->calibration;
    if (calibration && calibration->verdict == CALIBRATION_RECORD_AGAIN)
        return STATUS_RECORD_AGAIN;
    if (!trial_is_valid(replay->trial))
        return STATUS_ERROR;
    if (trial_found_regression(replay->trial) || trial_withheld_regression(replay->trial) ||
        budget_is_broken(replay->trial))
        return STATUS_FAILED;
    return calibration && calibration->verdict == CALIBRATION_MODEL_ERROR ? STATUS_FAILED : STATUS_DONE;
}

static bool read_tolerance(const Arguments *arguments, Tolerance *tolerance, GError **error)
{
    const char *text = arguments_text(arguments, FLAG_TOLERANCE);
    if (text && !arguments_has(arguments, FLAG_CALIBRATE))
        return error_set(error, "--tolerance is for calibration; add --calibrate, or drop it");
    return !text || settings_tolerance(text, tolerance, error);
}

/* The command line, for the steps that the result suggests. */
static char *repeat(const Arguments *arguments, const Venue *venue)
{
    FlagId skipped[FLAG_COUNT] = {FLAG_PAIRS, FLAG_MAX_TIME, FLAG_SHARD, FLAG_SWEEP}, *more = skipped + 4;
    /* A sweep's steps are for one cell each. */
    if (arguments_has(arguments, FLAG_SWEEP)) {
        *more++ = FLAG_CALIBRATE;
        *more++ = FLAG_TOLERANCE;
        *more++ = FLAG_REPORT;
    }
    /* A shard is handed on, and a flag for Chrome may hold a credential. */
    if (arguments_has(arguments, FLAG_SHARD))
        *more = FLAG_CHROME_ARG;
    return venue_repeat(venue, arguments, skipped);
}

/* The folder that a pack's build was in is gone by the time the report is read. */
static void name_packs(const Sweep *sweep, const GArray *dists)
{
    for (guint i = 0; i < dists->len; i++) {
        const char *pack_file = g_array_index(dists, NamedDist, i).pack_file;
        for (guint cell = 0; pack_file && cell < sweep->cell_count; cell++) {
            Variant *variant = sweep->cells[cell].replay->trial->variants->pdata[i];
            g_free(variant->dist);
            variant->dist = g_strdup(pack_file);
        }
    }
}

/* Takes `axes`, which may be NULL. `share` has a count of 0 for the whole. */
static Status play(const Outlet *outlet, const Venue *venue, Axes *axes, Share share, GError **error)
{
    const Arguments *arguments = outlet->arguments;
    const ReplayOptions *options = &venue->options;
    const GArray *dists = venue->dists;
    g_autoptr(Sweep) sweep = sweep_new(options, axes);
    if (share.count && !share_narrow(share, sweep, error))
        return STATUS_ERROR;
    g_autoptr(Provenance) provenance = provenance_take(arguments_text(arguments, FLAG_LABEL), options->archive);
    for (guint i = 0; i < dists->len; i++) {
        const NamedDist *dist = &g_array_index(dists, NamedDist, i);
        sweep_add_variant(sweep, dist->name, dist->folder);
        /* The ledger can do without a hash, but merge cannot. */
        if (!provenance_add_dist(provenance, dist->folder, share.count ? error : NULL) && share.count)
            return STATUS_ERROR;
    }
    if (!likeness_check(arguments, sweep, error) || !sweep_measure(sweep, replay_measure, error))
        return STATUS_ERROR;
    g_autofree char *again = repeat(arguments, venue);
    if (!share.count) {
        sweep_conclude(sweep);
        if (!likeness_add(arguments, sweep, error))
            return STATUS_ERROR;
        name_packs(sweep, dists);
        return outlet_send_sweep(outlet, provenance, sweep, again, error);
    }
    name_packs(sweep, dists);
    g_autoptr(Shard) shard = shard_new(share, g_steal_pointer(&sweep), g_steal_pointer(&provenance), again);
    g_autoptr(json_t) json = shard_to_json(shard);
    log_line("Shard %u/%u is measured. For the result, give what every shard printed to: reprise merge", share.index,
             share.count);
    return output_json(json, error) ? STATUS_DONE : STATUS_ERROR;
}

static Status run_replay(const Arguments *arguments, GError **error)
{
    Tolerance tolerance = {TOLERANCE_PERCENT, TOLERANCE_MS};
    g_autoptr(Axes) axes = NULL;
    Share share = {0};
    if (!scaling_axes(arguments, &axes, error) || !scaling_share(arguments, &share, error) ||
        !read_tolerance(arguments, &tolerance, error))
        return STATUS_ERROR;
    g_autoptr(Outlet) outlet = outlet_new(arguments, error);
    g_autoptr(Venue) venue = outlet ? venue_read_for_replay(arguments, error) : NULL;
    if (!venue || !judging_read(arguments, FLAG_PAIRS, venue->dists->len, REPLAY_RUNS, &venue->options.rule, error))
        return STATUS_ERROR;

    ReplayOptions *options = &venue->options;
    options->tolerance = tolerance;
    options->calibrate = arguments_has(arguments, FLAG_CALIBRATE);
    if (share.count && !axes && !arguments_has(arguments, FLAG_PAIRS))
        options->rule.rounds = share_usual_rounds(share);
    /* A shard cannot know whether merge will be asked for a report. */
    options->films = outlet->report || share.count;
    return play(outlet, venue, g_steal_pointer(&axes), share, error);
}

const Command replay_command = {
    .name = "replay",
    .summary = "measure local builds against a recording, and compare them",
    .usage = "--archive ARCHIVE --dist [NAME=]DIST... [FLAG...]",
    .about =
        (const char *const[]){
            "Loads each build in turn in place of the deployed files, on the recorded network, and compares",
            "FCP and LCP. The verdict is faster, slower, mixed, same or inconclusive. Calibrate first: the",
            "recorded build must reproduce the field. If the archive carries that build, --calibrate needs no",
            "--dist, and a DIST may be a pack, for the build in it. With --parity, a build whose pages differ",
            "from the first one's does not count.", NULL},
    .examples =
        (const char *const[]){
            "reprise replay --archive /tmp/example --dist recorded=./old --calibrate",
            "reprise replay --archive /tmp/example --dist base=./old --dist candidate=./dist",
            "reprise replay --archive /tmp/example --dist ./old --dist ./dist --sweep --report report.html", NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE,     FLAG_DISTS,        FLAG_PAIRS,     FLAG_MAX_TIME,   FLAG_THRESHOLD,
                              FLAG_BUDGET,      FLAG_CALIBRATE,    FLAG_TOLERANCE, FLAG_SWEEP,      FLAG_SHARD,
                              LIKENESS_FLAGS,   FLAG_EXIT_CODE,    FLAG_STORAGE,   FLAG_COOKIE,     FLAG_STORAGE_STATE,
                              FLAG_MOUNT,       FLAG_IGNORE_PARAM, FLAG_STUB,      FLAG_DOCUMENT,   FLAG_CPU,
                              FLAG_SEED,        FLAG_SETTLE,       FLAG_TIMEOUT,   FLAG_ALLOW_BUSY, LINK_FLAGS,
                              FLAG_NO_THROTTLE, FLAG_ECT,          FLAG_CHROME,    FLAG_CHROME_ARG, OUTLET_FLAGS,
                              FLAG_HELP,        FLAG_NONE},
    .run = run_replay,
};
