/* `measure`, and `scan`, which goes on from there. */
#include "base/interrupt.h"
#include "harness/cli/aim.h"
#include "harness/cli/judging.h"
#include "harness/cli/outlet.h"
#include "harness/cli/output.h"
#include "harness/cli/settings.h"
#include "harness/coverage/coverage.h"
#include "harness/html/html.h"
#include "harness/lab/check.h"
#include "harness/lab/checklist.h"
#include "harness/lab/guard.h"
#include "harness/lab/original.h"
#include "harness/parity/state_text.h"
#include "harness/profile/profile.h"
#include "harness/report/lab.h"
#include "harness/report/next.h"

#define MEASURE_FLAGS                                                                                               \
    AIM_FLAGS, FLAG_FEATURES, FLAG_PIN, FLAG_QUICK, FLAG_NO_EARLY_STOP, FLAG_AGAINST, FLAG_LAB_RUNS, FLAG_MAX_TIME, \
        FLAG_THRESHOLD, FLAG_BUDGET, FLAG_EXIT_CODE, FLAG_SEED, FLAG_ALLOW_BUSY, AIM_LOAD_FLAGS, FLAG_REPORT,       \
        FLAG_LABEL, FLAG_JSON

/* What a command adds to a measurement, in its result and as text. It may set `step`, the one that it would take. */
typedef bool Sequel(const Measurement *measurement, Text *text, const char **step, GError **error);

static bool read_options(const Arguments *arguments, MeasurementOptions *options, GError **error)
{
    static const FlagId contradictions[][2] = {{FLAG_QUICK, FLAG_PIN},
                                               {FLAG_QUICK, FLAG_LAB_RUNS},
                                               {FLAG_QUICK, FLAG_NO_EARLY_STOP},
                                               {FLAG_NO_EARLY_STOP, FLAG_MAX_TIME}};
    for (size_t i = 0; i < G_N_ELEMENTS(contradictions); i++)
        if (!arguments_exclude(arguments, contradictions[i][0], contradictions[i][1], error))
            return false;
    options->is_quick = arguments_has(arguments, FLAG_QUICK);
    options->never_stops_early = arguments_has(arguments, FLAG_NO_EARLY_STOP);
    options->films = arguments_has(arguments, FLAG_REPORT);
    options->label = arguments_text(arguments, FLAG_LABEL);
    if (arguments_has(arguments, FLAG_PIN))
        options->pin = PIN_ASKED;
    /* One command line is to serve with a baseline and without. */
    return judging_read(arguments, FLAG_LAB_RUNS, 2, 0, &options->rule, error);
}

static Status judge(const Measurement *measurement)
{
    Status status = command_judge(measurement->replay);
    const json_t *result = measurement->result, *report = json_object_get(result, "parity");
    if (json_is_object(report))
        status = MAX(status, aim_judge_parity(report));
    return guard_failure(json_object_get(result, "guard")) || keep_differs(result) ? MAX(status, STATUS_FAILED)
                                                                                   : status;
}

/* The numbers outlast a check that fails. */
static bool take(Measurement *measurement, const Arguments *arguments, bool is_scan, GError **error)
{
    g_autoptr(ParityStanding) standing = standing_read(measurement->target, error);
    Inspection inspection = {
        .scope = aim_scope(arguments), .label = measurement->options.label, .against = measurement->options.against};
    if (!standing)
        return false;
    bool compares = arguments_has(arguments, FLAG_PARITY) ||
                    (is_scan && standing->is_recovering && standing->logbook.checks_each_tweak && !inspection.against);
    if (!inspection_check(standing, &inspection, compares, error) || !measurement_take(measurement, error))
        return false;
    if (original_relate(measurement, standing, inspection, compares, error))
        return measurement_keep(measurement, error);
    measurement->options.pin = PIN_NEVER;
    measurement_keep(measurement, NULL);
    return false;
}

static Status run(const Arguments *arguments, PinWish pin, Sequel *sequel, GError **error)
{
    MeasurementOptions options = {.pin = pin};
    g_autoptr(Outlet) outlet = read_options(arguments, &options, error) ? outlet_new(arguments, error) : NULL;
    g_autoptr(GArray) against = outlet ? settings_dists(arguments_texts(arguments, FLAG_AGAINST), error) : NULL;
    g_autoptr(Target) target = against ? aim_target_alone(arguments, error) : NULL;
    if (!target)
        return STATUS_ERROR;
    options.against = against->len ? g_array_index(against, NamedDist, 0).folder : NULL;
    g_autoptr(Measurement) measurement = measurement_new(target, &options, error);
    if (!measurement)
        return STATUS_ERROR;
    g_autoptr(Provenance) provenance = provenance_take(options.label, archive_recording(target->archive));
    if (measurement->beside == BESIDE_PAIRED)
        g_ptr_array_add(provenance->dist_digests, g_strdup(measurement->base_digest));
    g_ptr_array_add(provenance->dist_digests, g_strdup(target->digest));
    if (!take(measurement, arguments, pin == PIN_IF_FIRST, error))
        return STATUS_ERROR;

    g_autoptr(Text) text = output_new_text();
    lab_measurement_text(text, measurement);
    original_print(text, measurement->result);
    const char *step = NULL;
    if (!sequel(measurement, text, &step, error))
        return STATUS_ERROR;
    g_autofree char *own_step = measurement_next(measurement);
    json_t *next = json_pack("{ss*}", "step", own_step ? own_step : step);
    json_object_set_new(measurement->result, "next", next);
    next_to_text(text, next);
    g_autoptr(json_t) pictures = outlet->report ? html_pictures_of_replay(measurement->replay) : NULL;
    return outlet_send(outlet, provenance, measurement->result, text, pictures, judge(measurement), error);
}

static bool list_checks(const Measurement *measurement, Text *text, const char **step, G_GNUC_UNUSED GError **error)
{
    text_break(text);
    check_print(text, measurement->result);
    check_print(text, json_object_get(measurement->result, "chunkDiscovery"));
    *step = "reprise coverage";
    return true;
}

typedef struct {
    const char *name, *file;
    json_t *(*take)(const Target *target, Stage *stage, Cut cut, GError **error);
    void (*print)(Text *text, const json_t *result);
} Signal;

/* The timing stands whatever becomes of this, so a failure only goes into `failures`. */
static void take_signal(const Signal *signal, const Measurement *measurement, Text *text, json_t *failures)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) result = signal->take(measurement->target, measurement->stage, CUT_AUTO, &failure);
    if (!target_check_unchanged(measurement->target, result ? &failure : NULL) || !result ||
        !target_save(measurement->target, signal->file, result, &failure)) {
        json_object_set_new(failures, signal->name, json_from_text(failure->message));
        return;
    }
    json_object_set(measurement->result, signal->name, result);
    text_break(text);
    signal->print(text, result);
}

static bool analyse(const Measurement *measurement, Text *text, const char **step, GError **error)
{
    g_autoptr(json_t) failures = json_object();
    static const Signal coverage = {"coverage", COVERAGE_FILE, coverage_run, coverage_print_brief};
    static const Signal profile = {"profile", PROFILE_FILE, profile_run, profile_print_brief};
    json_object_update_new(measurement->result, json_pack("{sn sn}", "coverage", "profile"));
    take_signal(&coverage, measurement, text, failures);
    if (!measurement->options.is_quick && !interrupt_signal())
        take_signal(&profile, measurement, text, failures);
    if (!interrupt_check(error))
        return false;
    json_t *list = checklist_gather(measurement->target, failures, error);
    if (!list)
        return false;
    json_object_set_new(measurement->result, "verdict", list);
    text_break(text);
    lab_checklist_text(text, list, true);
    notices_text(text, list);
    *step = json_text_at(json_object_get(list, "next"), "step");
    return true;
}

static Status run_measure(const Arguments *arguments, GError **error)
{
    return run(arguments, PIN_NEVER, list_checks, error);
}

static Status run_scan(const Arguments *arguments, GError **error)
{
    return run(arguments, PIN_IF_FIRST, analyse, error);
}

const Command measure_command = {
    .name = "measure",
    .summary = "time a build, in pairs with its baseline",
    .usage = "[--app DIR | --dist DIST] [FLAG...]",
    .about =
        (const char *const[]){
            "The timed part of a scan. It writes runtime-metrics.json, and flags render-blocking CSS, a render",
            "gap and CPU before the paint. It pins only with --pin.", NULL},
    .examples = (const char *const[]){"reprise measure --dist ./dist --runs 5 --label baseline",
                                      "reprise measure --json", NULL},
    .flags = (const FlagId[]){MEASURE_FLAGS, FLAG_HELP, FLAG_NONE},
    .run = run_measure,
};

const Command scan_command = {
    .name = "scan",
    .summary = "time a build, say whether its change is a keeper, and list the leads",
    .usage = "[--app DIR | --dist DIST] [--archive ARCHIVE] [FLAG...]",
    .about =
        (const char *const[]){
            "One step of the loop: timed loads, coverage, a CPU profile and the verdict. The first full scan",
            "pins a copy of the build as the baseline, and later ones load the two in pairs. The target, its",
            "archive and its conditions are remembered. Without an archive the link is 1.6 Mbit/s with a round",
            "trip of 150 ms, and the CPU is slowed 4x. End with --parity, which compares every page with the",
            "original build's.", NULL},
    .examples = (const char *const[]){"reprise scan --app .", "reprise scan --label 'lazy charts'",
                                      "reprise scan --dist ./dist --against ./old --archive /tmp/example", NULL},
    .flags = (const FlagId[]){MEASURE_FLAGS, FLAG_PARITY, FLAG_PAGES, FLAG_MASK, FLAG_VIEWPORT, FLAG_HELP, FLAG_NONE},
    .run = run_scan,
};
