#include "harness/cli/amend.h"
#include "harness/cli/command.h"
#include "harness/cli/judging.h"
#include "harness/cli/output.h"
#include "harness/cli/settings.h"
#include "harness/pairing/budget.h"
#include "harness/replay/stage.h"
#include "harness/report/next.h"
#include "harness/report/remedies.h"
#include "harness/report/report.h"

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

static void override_recorded(const Arguments *arguments, ReplayOptions *options)
{
    options->document = (DocumentMode)arguments_number(arguments, FLAG_DOCUMENT, options->document);
    options->seed = (uint32_t)arguments_number(arguments, FLAG_SEED, options->seed);
    options->cpu_slowdown = arguments_number(arguments, FLAG_CPU, options->cpu_slowdown);
    options->cookies = arguments_texts(arguments, FLAG_COOKIE);
    options->allow_busy = arguments_has(arguments, FLAG_ALLOW_BUSY);
    options->calibrate = arguments_has(arguments, FLAG_CALIBRATE);
    if (arguments_has(arguments, FLAG_ECT))
        options->rating = arguments_text(arguments, FLAG_ECT);
    if (arguments_has(arguments, FLAG_STORAGE))
        options->warm_storage = g_str_equal(arguments_text(arguments, FLAG_STORAGE), "warm");
}

static bool print_replay(const Arguments *arguments, const Replay *replay, GError **error)
{
    g_autofree char *again = arguments_repeat(arguments, (const FlagId[]){FLAG_PAIRS, FLAG_MAX_TIME, FLAG_NONE});
    g_autoptr(json_t) next = next_for_replay(replay, again);
    remedies_add(next, replay, again);
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) json = report_replay_json(replay, next);
        return output_json(json, error);
    }
    g_autoptr(Text) text = output_new_text();
    report_replay_text(text, replay, next);
    return output_text(text, error);
}

/* The folder that a pack's build was in is gone by the time the report is read. */
static void name_packs(const Trial *trial, const GArray *dists)
{
    for (guint i = 0; i < dists->len; i++) {
        const char *pack_file = g_array_index(dists, NamedDist, i).pack_file;
        Variant *variant = trial->variants->pdata[i];
        if (pack_file) {
            g_free(variant->dist);
            variant->dist = g_strdup(pack_file);
        }
    }
}

static Status play(const Arguments *arguments, const ReplayOptions *options, const GArray *dists, GError **error)
{
    g_autoptr(Replay) replay = replay_new(options);
    for (guint i = 0; i < dists->len; i++)
        trial_add_variant(replay->trial, g_array_index(dists, NamedDist, i).name,
                          g_array_index(dists, NamedDist, i).folder);
    if (!replay_measure(replay, error))
        return STATUS_ERROR;
    replay_conclude(replay);
    name_packs(replay->trial, dists);
    if (!print_replay(arguments, replay, error))
        return STATUS_ERROR;
    return arguments_has(arguments, FLAG_EXIT_CODE) ? command_judge(replay) : STATUS_DONE;
}

static bool add_recorded_dist(GArray *dists, const Archive *archive, GError **error)
{
    if (archive->carries_build)
        return settings_add_carried_dist(dists, archive, error);
    g_autofree char *command = archive_calibrate_command(archive);
    return error_set(error, "the archive carries no build, so replay needs --dist with the deployed one; run: %s",
                     command);
}

static Status run_replay(const Arguments *arguments, GError **error)
{
    g_autoptr(LinkTrace) trace = NULL;
    Conditions conditions;
    Tolerance tolerance = {TOLERANCE_PERCENT, TOLERANCE_MS};
    if (!settings_conditions(arguments, &conditions, &trace, error) || !read_tolerance(arguments, &tolerance, error) ||
        !settings_check_cookies(arguments, error) || !arguments_require(arguments, FLAG_ARCHIVE, error) ||
        (!arguments_has(arguments, FLAG_CALIBRATE) && !arguments_require(arguments, FLAG_DISTS, error)))
        return STATUS_ERROR;
    g_autoptr(GArray) dists = settings_dists(arguments_texts(arguments, FLAG_DISTS), error);
    g_autoptr(GArray) stubs = dists ? settings_stubs(arguments_texts(arguments, FLAG_STUB), error) : NULL;
    g_autoptr(Archive) archive = stubs ? amend_open_with_runs(arguments, error) : NULL;
    g_autoptr(SiteState) state = NULL;
    if (!archive || (!dists->len && !add_recorded_dist(dists, archive, error)) ||
        !settings_storage_state(arguments, &state, error))
        return STATUS_ERROR;

    ReplayOptions options = replay_options_recorded(archive);
    options.conditions = conditions;
    options.browser = settings_browser(arguments);
    options.tolerance = tolerance;
    options.state = state;
    options.stubs = (const Stub *)stubs->data;
    options.stub_count = stubs->len;
    override_recorded(arguments, &options);
    if (!settings_patience(arguments, &options.settle_ms, &options.timeout_ms, error) ||
        !judging_read(arguments, FLAG_PAIRS, dists->len, REPLAY_RUNS, &options.rule, error))
        return STATUS_ERROR;
    return play(arguments, &options, dists, error);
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
            "--dist, and a DIST may be a pack, for the build in it.", NULL},
    .examples =
        (const char *const[]){"reprise replay --archive /tmp/example --dist recorded=./old --calibrate",
                              "reprise replay --archive /tmp/example --dist base=./old --dist candidate=./dist", NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE,    FLAG_DISTS,         FLAG_PAIRS,       FLAG_MAX_TIME,     FLAG_THRESHOLD,
                              FLAG_BUDGET,     FLAG_CALIBRATE,     FLAG_TOLERANCE,   FLAG_EXIT_CODE,    FLAG_STORAGE,
                              FLAG_COOKIE,     FLAG_STORAGE_STATE, FLAG_MOUNT,       FLAG_IGNORE_PARAM, FLAG_STUB,
                              FLAG_DOCUMENT,   FLAG_CPU,           FLAG_SEED,        FLAG_SETTLE,       FLAG_TIMEOUT,
                              FLAG_ALLOW_BUSY, LINK_FLAGS,         FLAG_NO_THROTTLE, FLAG_ECT,          FLAG_CHROME,
                              FLAG_CHROME_ARG, FLAG_JSON,          FLAG_HELP,        FLAG_NONE},
    .run = run_replay,
};
