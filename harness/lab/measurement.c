#include "harness/lab/measurement.h"

#include "base/interrupt.h"
#include "base/shell.h"
#include "harness/lab/check.h"
#include "harness/lab/guard.h"
#include "harness/lab/holdups.h"
#include "harness/lab/resources.h"
#include "harness/ledger/provenance.h"
#include "harness/report/next.h"
#include "harness/report/report.h"

#define BASE_NAME "baseline"
#define OWN_NAME "current"

void measurement_free(Measurement *measurement)
{
    if (!measurement)
        return;
    stage_close(measurement->stage);
    replay_free(measurement->replay);
    json_decref(measurement->result);
    g_free(measurement->base_digest);
    saved_clear(&measurement->previous);
    baseline_clear(&measurement->baseline);
    g_free(measurement);
}

static bool choose_base(Measurement *measurement, GError **error)
{
    const Baseline *baseline = &measurement->baseline;
    const MeasurementOptions *options = &measurement->options;
    if (options->against) {
        if (!(measurement->base_digest = provenance_digest(options->against, error)))
            return false;
    } else if (baseline->incomparable) {
        measurement->beside = BESIDE_INCOMPARABLE;
    } else if (baseline->json) {
        /* To pin again is the cure for a lost copy. */
        if (baseline_check_copy(baseline, options->pin == PIN_ASKED ? NULL : error))
            measurement->base_digest = g_strdup(baseline->digest);
        else if (options->pin != PIN_ASKED)
            return false;
    }
    if (measurement->base_digest)
        measurement->beside =
            g_str_equal(measurement->base_digest, measurement->target->digest) ? BESIDE_IDENTICAL : BESIDE_PAIRED;
    return true;
}

static Replay *plan_replay(const Measurement *measurement)
{
    const MeasurementOptions *wish = &measurement->options;
    bool is_paired = measurement->beside == BESIDE_PAIRED;
    ReplayOptions options = measurement->target->options;
    options.rule = wish->rule;
    options.films = wish->films;
    options.ready = measurement->target->features[0] != NULL;
    if (wish->is_quick)
        options.rule.rounds = 1;
    else if (!options.rule.rounds)
        options.rule.rounds = !is_paired ? REPLAY_RUNS : wish->never_stops_early ? MEASUREMENT_FULL_PAIRS : 0;
    Replay *replay = replay_new(&options);
    if (is_paired)
        trial_add_variant(replay->trial, BASE_NAME, wish->against ? wish->against : measurement->baseline.build);
    trial_add_variant(replay->trial, OWN_NAME, measurement->target->dist);
    return replay;
}

Measurement *measurement_new(const Target *target, const MeasurementOptions *options, GError **error)
{
    if (target->no_page) {
        error_set(error, "%s", target->no_page);
        return NULL;
    }
    g_autoptr(Measurement) measurement = g_new(Measurement, 1);
    *measurement = (Measurement){.target = target, .options = *options};
    if (!baseline_read(target, &measurement->baseline, error) ||
        !target_read(target, MEASUREMENT_FILE, &measurement->previous, error) || !choose_base(measurement, error))
        return NULL;
    measurement->replay = plan_replay(measurement);
    return g_steal_pointer(&measurement);
}

static const Variant *own_variant(const Measurement *measurement)
{
    const GPtrArray *variants = measurement->replay->trial->variants;
    return variants->pdata[variants->len - 1];
}

static bool check_unchanged(const Measurement *measurement, const char *base, GError **error)
{
    g_autofree char *now = base ? provenance_digest(base, NULL) : NULL;
    if (base && g_strcmp0(now, measurement->base_digest) != 0)
        return error_set(error, "%s changed while it was measured; let the build end, and run again", base);
    return target_check_unchanged(measurement->target, error);
}

bool measurement_take(Measurement *measurement, GError **error)
{
    Replay *replay = measurement->replay;
    const Variant *first = replay->trial->variants->pdata[0];
    bool is_paired = measurement->beside == BESIDE_PAIRED;
    const char *const dists[] = {first->dist, is_paired ? measurement->target->dist : NULL, NULL};
    g_autoptr(GError) failure = NULL;
    measurement->stage = stage_open(&replay->options, dists, &failure);
    bool is_measured = measurement->stage && replay_measure_on(replay, measurement->stage, &failure);
    /* A build under way is the likeliest cause of a load that failed. */
    if (!interrupt_check(error) || !check_unchanged(measurement, is_paired ? first->dist : NULL, error))
        return false;
    if (!is_measured) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    stage_put_first(measurement->stage, is_paired ? 1 : 0);
    replay_conclude(replay);
    measurement_describe(measurement);
    return true;
}

/* Stored numbers can be compared only if all but the build is as it was. */
static json_t *delta_to_json(const Measurement *measurement)
{
    const json_t *previous = measurement->previous.json, *result = measurement->result;
    g_autofree char *other = target_other_conditions(measurement->target, json_object_get(previous, "conditions"));
    const char *chrome = json_text_at(json_object_get(previous, "machine"), "chromeVersion");
    if (other || g_strcmp0(chrome, measurement->replay->chrome_version) != 0 ||
        !json_is_true(json_object_get(previous, "valid")) || !trial_is_valid(measurement->replay->trial))
        return json_null();
    return keep_delta(json_object_get(previous, "metrics"), json_object_get(result, "metrics"));
}

static json_t *baseline_to_json(const Measurement *measurement)
{
    static const char *const states[] = {"none", "incomparable", "identical", "paired"};
    const char *against = measurement->options.against;
    const Baseline none = {0}, *baseline = against ? &none : &measurement->baseline;
    return json_pack("{ss so so sO? sO? so}", "state", states[measurement->beside], "build",
                     json_from_text(against ? against : baseline->build), "digest",
                     json_from_text(against ? measurement->base_digest : baseline->digest), "at",
                     json_object_get(baseline->json, "at"), "label", json_object_get(baseline->json, "label"),
                     "incomparable", json_from_text(baseline->incomparable));
}

static void check_timing(json_t *result, const Trial *trial)
{
    guint rounds = trial_rounds(trial);
    const Variant *variant = trial->variants->pdata[trial->variants->len - 1];
    if (!trial_is_valid(trial))
        check_add(result, "timing", CHECK_UNKNOWN, "reprise scan", "the measurement is not valid");
    else if (rounds < 2)
        check_add(result, "timing", CHECK_UNKNOWN, "reprise scan", "a single run, which is only a probe");
    else
        check_add(result, "timing", CHECK_CLEAR, NULL, "LCP %.0f ms and FCP %.0f ms, as medians of %u runs",
                  variant->metrics[METRIC_LCP], variant->metrics[METRIC_FCP], rounds);
    const char *failure = guard_failure(json_object_get(result, "guard"));
    check_add(result, "guard", failure ? CHECK_OPEN : CHECK_CLEAR,
              failure ? "Mend the page or revert the change, build, and run: reprise scan" : NULL, "%s",
              failure ? failure : "no sign of a broken page");
}

/* A request that got a 404, and without which the page may be another: a call, or anything ahead of the LCP. */
static const Unrecorded *find_telling_miss(const Variant *variant, bool *is_call)
{
    g_autoptr(GHashTable) calls = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint round = 0; round < variant->samples->len; round++) {
        const GArray *requests = variant_sample(variant, round)->run->requests;
        for (guint i = 0; i < requests->len; i++) {
            const RunRequest *request = &g_array_index(requests, RunRequest, i);
            if (g_strcmp0(request->type, "Fetch") == 0 || g_strcmp0(request->type, "XHR") == 0 ||
                g_strcmp0(request->type, "Preflight") == 0)
                g_hash_table_add(calls, request->url);
        }
    }
    const Unrecorded *found = NULL;
    for (guint i = 0; i < variant->unrecorded->len; i++) {
        const Unrecorded *miss = variant->unrecorded->pdata[i];
        bool is_beacon = !miss->before_lcp && !miss->operation && !g_str_equal(miss->method, "GET");
        if (g_hash_table_contains(calls, miss->url) && !is_beacon &&
            (!found || (miss->before_lcp && !found->before_lcp)))
            found = miss;
    }
    *is_call = found != NULL;
    const Unrecorded *worst = unrecorded_worst(variant->unrecorded);
    return found ? found : worst && worst->before_lcp ? worst : NULL;
}

static void check_answers(json_t *result, const Target *target, const Variant *variant)
{
    bool is_call;
    const Unrecorded *miss = find_telling_miss(variant, &is_call);
    json_object_set_new(result, "needsArchive", json_boolean(is_call && !target->is_recorded));
    if (!miss) {
        check_add(result, "answers", CHECK_CLEAR, NULL, "every call, and every request before the LCP, was answered");
        return;
    }
    g_autofree char *name = unrecorded_name(miss), *dist = shell_word(target->dist);
    g_autofree char *next =
        target->is_recorded
            ? next_append_command(target->archive, miss->method, miss->url)
            : g_strdup_printf("reprise record --url PAGE_URL --build %s --out DIR && reprise scan --archive DIR", dist);
    check_add(result, "answers", CHECK_UNKNOWN, next, "%s got a 404, so this may not be the page that users see; %s",
              name,
              target->is_recorded ? "the archive lacks it"
              : is_call           ? "the app needs an archive of its API, or a --stub"
                                  : "add it to the build, or give an archive or a --stub");
}

void measurement_describe(Measurement *measurement)
{
    const Replay *replay = measurement->replay;
    const Target *target = measurement->target;
    const Variant *variant = own_variant(measurement);
    if (measurement->beside != BESIDE_PAIRED && variant->errors->len)
        trial_warn(replay->trial, "the page has %u error%s, so it may be broken: %s", variant->errors->len,
                   variant->errors->len == 1 ? "" : "s", (const char *)variant->errors->pdata[0]);
    g_autoptr(json_t) no_next = json_object();
    json_t *result = measurement->result = report_replay_json(replay, no_next);
    const json_t *own = json_object_get(json_object_get(result, "variants"), variant->name);
    json_object_set_new(result, "label", json_from_text(measurement->options.label));
    json_object_set(result, "metrics", json_object_get(own, "metrics"));
    json_object_set(result, "samples", json_object_get(own, "samples"));
    json_object_set_new(result, "quick", json_boolean(measurement->options.is_quick));
    json_object_set_new(result, "guard", guard_judge(replay->trial, (const char *const *)target->features));
    json_object_set_new(result, "baseline", baseline_to_json(measurement));
    json_object_set_new(result, "delta", delta_to_json(measurement));
    keep_add(result, replay->trial, measurement->beside);
    check_timing(result, replay->trial);
    check_answers(result, target, variant);
    holdups_add(result, variant);
    json_object_set(result, "chunkDiscovery", json_object_get(replay->discoveries, variant->name));
    json_object_set_new(result, "resources", resources_to_json(variant_median_sample(variant)));
    json_object_set_new(result, "pinned", json_false());
    json_object_set_new(result, "pinNote", json_null());
}

/* Sets `note` if there is something to say. */
static bool should_pin(const Measurement *measurement, char **note)
{
    const json_t *result = measurement->result;
    bool is_asked = measurement->options.pin == PIN_ASKED, is_probe = json_is_true(json_object_get(result, "probe"));
    if (!is_asked &&
        (measurement->options.pin == PIN_NEVER || measurement->baseline.json || measurement->options.against))
        return false;
    g_autofree char *fault = keep_differs(result) ? g_strdup("it renders differently") : keep_fault(result);
    if (fault)
        *note = g_strdup_printf("Not pinned, as %s", fault);
    else if (is_probe)
        *note = g_strdup(is_asked ? "Pinned, though it was measured only once" : "Not pinned, as one run is a probe");
    else if (measurement->beside == BESIDE_PAIRED && !json_is_true(json_object_get(result, "keep")))
        *note = g_strdup("Pinned as asked, though it is not a keeper");
    else
        *note = g_strdup("Pinned: later scans are compared with this build");
    return !fault && (is_asked || !is_probe);
}

bool measurement_keep(Measurement *measurement, GError **error)
{
    json_t *result = measurement->result;
    g_autofree char *note = NULL;
    /* First, so that the numbers outlast a pin that fails. */
    if (!target_save(measurement->target, MEASUREMENT_FILE, result, error))
        return false;
    bool pins = should_pin(measurement, &note);
    if (pins && !baseline_pin(measurement->target, result, error)) {
        g_prefix_error(error, "the build was measured, but not pinned: ");
        return false;
    }
    json_object_set_new(result, "pinned", json_boolean(pins));
    json_object_set_new(result, "pinNote", json_from_text(note));
    return !note || target_save(measurement->target, MEASUREMENT_FILE, result, error);
}

char *measurement_next(const Measurement *measurement)
{
    const json_t *result = measurement->result;
    const Trial *trial = measurement->replay->trial;
    g_autoptr(GString) again = g_string_new("reprise scan");
    if (measurement->options.against) {
        command_add(again, "--against");
        command_add(again, measurement->options.against);
    }
    if (json_is_true(json_object_get(result, "pinned")))
        return NULL;
    if (keep_differs(result))
        return g_strdup_printf("Mend or revert the change, build, and run: %s --parity", again->str);
    if (json_is_true(json_object_get(json_object_get(result, "original"), "recovering")))
        return g_strdup("reprise parity");
    if (guard_failure(json_object_get(result, "guard")))
        return g_strdup("Mend the page or revert the change; if it is meant so, run: reprise baseline --force");
    if (!trial_is_valid(trial))
        return g_strdup_printf("Stop other programs, and run: %s", again->str);
    if (measurement->beside == BESIDE_INCOMPARABLE)
        return g_strdup("reprise scan --pin");
    if (json_is_true(json_object_get(result, "probe")))
        return g_strdup(again->str);
    if (measurement->beside == BESIDE_IDENTICAL)
        return NULL;
    if (measurement->beside == BESIDE_NOTHING || json_is_true(json_object_get(result, "keep")))
        return g_strdup("reprise baseline");
    char *other_try = next_other_try(trial, again->str);
    return other_try ? other_try
                     : g_strdup_printf("Revert the change, build, try another lead, and run: %s", again->str);
}
