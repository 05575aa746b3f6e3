#include "check.h"
#include "fixtures.h"
#include "harness/replay/calibration.h"
#include "recorder/waterfall.h"

#include <math.h>

/* What is added to a page that loads a document, then a script, then calls one API twice, then paints. */
typedef struct {
    double connect, download, think, wait, paint;
    bool no_api, extra;
} Delays;

static Run *run_with(const Archive *archive, Delays delays)
{
    g_autoptr(Load) load = fixture_load();
    LoadRequest *script = fixture_request(load, PAGE "app.js", "Script", 160);
    script->sent_ms += delays.connect;
    script->first_byte_ms += delays.connect;
    script->end_ms += delays.connect + delays.download;
    double now_ms = script->end_ms + 50 + delays.think;
    if (delays.extra)
        fixture_request(load, PAGE "extra.js", "Script", now_ms - 10);
    if (!delays.no_api) {
        fixture_request(load, PAGE "api?a=1&b=2", "Fetch", now_ms);
        LoadRequest *second = fixture_request(load, PAGE "api?b=2&a=1", "Fetch", now_ms + 160);
        second->first_byte_ms += delays.wait;
        second->end_ms += delays.wait;
    }
    load->lcp_ms = now_ms + 400 + delays.wait + delays.paint;
    fixture_request(load, PAGE "after-paint", "Ping", load->lcp_ms + 5);
    return waterfall_from_load(archive, load);
}

typedef struct {
    Archive *archive;
    GPtrArray *runs;
    Calibration *calibration;
} Bench;

static int set_up(void **state)
{
    Bench *bench = *state = g_new0(Bench, 1);
    Archive *archive = bench->archive = archive_new();
    for (int i = 0; i < 3; i++) {
        Run *run = run_with(archive, (Delays){0});
        for (guint r = 0; r < run->requests->len; r++)
            g_array_index(run->requests, RunRequest, r).server_ms = 40;
        g_ptr_array_add(archive->runs, run);
    }
    waterfall_medians(archive->runs, archive->field_ms);
    for (int i = 0; i < 2; i++) {
        Entry *entry = archive_add_entry(archive);
        entry->method = g_strdup("GET");
        entry->url = g_strdup(PAGE "api?a=1&b=2");
        entry->server_ms = 40;
    }
    bench->runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    return 0;
}

static int tear_down(void **state)
{
    Bench *bench = *state;
    calibration_free(bench->calibration);
    g_ptr_array_unref(bench->runs);
    archive_free(bench->archive);
    g_free(bench);
    return 0;
}

/* The first of the three runs is an outlier, which medians must not see. */
static const Calibration *calibrate(Bench *bench, Delays delays, Tolerance tolerance)
{
    calibration_free(bench->calibration);
    g_ptr_array_set_size(bench->runs, 0);
    for (int i = 0; i < 3; i++) {
        Delays of_run = delays;
        of_run.connect += i == 0 ? 3000 : 0;
        g_ptr_array_add(bench->runs, run_with(bench->archive, of_run));
    }
    return bench->calibration = calibration_new(bench->archive, bench->runs, tolerance, true);
}

static const Tolerance usual = {TOLERANCE_PERCENT, TOLERANCE_MS};

static void rows_carry_their_real_error(void **state)
{
    const Calibration *calibration = calibrate(*state, (Delays){.paint = 76}, usual);
    assert_int_equal(calibration->verdict, CALIBRATION_PASS);
    assert_null(calibration->divergence);
    assert_int_equal(calibration->row_count, 7);
    assert_int_equal(calibration->rows[0].row, ROW_LCP);
    assert_near(calibration->rows[0].error_ms, 76, 1e-9);
    assert_near(calibration->rows[0].error_percent, 10, 1e-9);
    assert_int_equal(calibrate(*state, (Delays){.paint = 76}, (Tolerance){5, 50})->verdict, CALIBRATION_MODEL_ERROR);
    assert_int_equal(calibrate(*state, (Delays){.paint = 150}, usual)->verdict, CALIBRATION_PASS);
    assert_int_equal(calibrate(*state, (Delays){.paint = 151}, usual)->verdict, CALIBRATION_MODEL_ERROR);
}

static void gaps_ask_for_a_new_recording(void **state)
{
    fixture_gap(((Bench *)*state)->archive);
    assert_int_equal(calibrate(*state, (Delays){0}, usual)->verdict, CALIBRATION_RECORD_AGAIN);
}

static void divergence_names_request_and_cause(void **state)
{
    const struct {
        Delays delays;
        const char *cause, *phase, *url;
    } rows[] = {
        {{.connect = 400}, "network", "connect", "app.js"},
        {{.download = 400}, "network", "download", "app.js"},
        {{.think = 400}, "cpu", "start", "api?a=1"},
        {{.wait = 400}, "network", "wait", "api?b=2"},
        {{.paint = 400}, "cpu", "paint", "api?b=2"},
        {{.download = 200, .wait = 900}, "network", "download", "app.js"},
        /* The API call is the first to be over the margin, but most of that it inherits. */
        {{.download = 70, .think = 20, .paint = 100}, "network", "download", "app.js"},
        {{.no_api = true}, "only-in-field", "start", "api?a=1"},
        {{.extra = true, .think = 50, .wait = 400}, "only-in-replay", "start", "extra.js"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Calibration *calibration = calibrate(*state, rows[i].delays, usual);
        assert_int_equal(calibration->verdict, CALIBRATION_MODEL_ERROR);
        assert_string_equal(cause_name(calibration->divergence->cause), rows[i].cause);
        assert_string_equal(calibration->divergence->phase, rows[i].phase);
        assert_contains(calibration->divergence->request->url, rows[i].url);
        assert_contains(calibration->divergence->summary, rows[i].url);
    }
}

static void a_wait_is_the_servers_if_another_time_was_applied(void **state)
{
    Archive *archive = ((Bench *)*state)->archive;
    Entry *second = archive->entries->pdata[1];
    second->server_ms = 400;
    assert_int_equal(calibrate(*state, (Delays){.wait = 400}, usual)->divergence->cause, CAUSE_SERVER);

    /* A file of the build waits for the static median instead. */
    second->build_path = g_strdup("api");
    g_array_append_vals(archive->static_server_ms, (double[]){45}, 1);
    assert_int_equal(calibrate(*state, (Delays){.wait = 400}, usual)->divergence->cause, CAUSE_NETWORK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(rows_carry_their_real_error, set_up, tear_down),
        cmocka_unit_test_setup_teardown(gaps_ask_for_a_new_recording, set_up, tear_down),
        cmocka_unit_test_setup_teardown(divergence_names_request_and_cause, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_wait_is_the_servers_if_another_time_was_applied, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
