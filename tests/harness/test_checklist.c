/* The lab's verdict and the leads of a timing, on made-up loads. */
#include "browser/requests.h"
#include "harness/lab/resources.h"
#include "lab.h"

static void add_signal(const Target *target, const char *name, CheckState state)
{
    g_autoptr(json_t) result = json_object();
    check_add(result, name, state, "try this", "made up");
    assert_true(target_save(target, name, result, NULL));
}

static void the_verdict_knows_what_is_missing_or_stale(G_GNUC_UNUSED void **state)
{
    start_loop();
    json_decref(scan("", script_b_slower));
    g_auto(Aim) aim = aim_at("");
    add_signal(aim.target, "coverage.json", CHECK_OPEN);
    g_autoptr(json_t) list = checklist_gather(aim.target, NULL, NULL);
    assert_check(list, "regression", CHECK_OPEN, "later than in the baseline");
    assert_check(list, "coverage.json", CHECK_OPEN, "made up");
    assert_check(list, "profile", CHECK_UNKNOWN, "not measured");
    assert_contains(inner_text(list, "next", "step"), "Revert");
    assert_contains(json_text_at(list, "instruction"), "each OPEN lead");

    g_autoptr(json_t) failures = json_pack("{ss}", "coverage", "the page crashed");
    g_autoptr(json_t) failed = checklist_gather(aim.target, failures, NULL);
    assert_check(failed, "coverage", CHECK_UNKNOWN, "the page crashed");
    assert_check(failed, "timing", CHECK_CLEAR, "LCP 1400 ms");

    json_decref(measure_with("", (MeasurementOptions){.is_quick = true}, script_quiet));
    g_autoptr(json_t) probed = checklist_gather(aim.target, NULL, NULL);
    assert_check(probed, "timing", CHECK_UNKNOWN, "a single run");

    g_auto(Aim) other = aim_at("--cpu 1");
    g_autoptr(json_t) moved = checklist_gather(other.target, NULL, NULL);
    assert_check(moved, "coverage", CHECK_UNKNOWN, "stale, as --cpu has changed");
    build("newer");
    g_auto(Aim) rebuilt = aim_at("");
    g_autoptr(json_t) stale = checklist_gather(rebuilt.target, NULL, NULL);
    assert_check(stale, "timing", CHECK_UNKNOWN, "stale, as the build has changed");
    assert_string_equal(inner_text(stale, "next", "step"), "reprise scan");
}

static void only_clear_checks_are_done(G_GNUC_UNUSED void **state)
{
    static const char *const states[] = {"open", "done", "unknown", "pending"};
    for (CheckState last = 0; last < CHECK_STATE_COUNT; last++) {
        g_autoptr(json_t) signal = json_object();
        g_autoptr(json_t) list = json_object();
        check_add(signal, "a", CHECK_CLEAR, NULL, "fine");
        check_add(signal, "b", last, "do this", "the last");
        checklist_add(list, "coverage", signal, NULL, "cure");
        checklist_conclude(list);
        assert_string_equal(json_text_at(list, "state"), states[last]);
        assert_int_equal(says(list, "done"), last == CHECK_CLEAR);
        assert_int_equal(json_array_size(json_object_get(list, "blindSpots")) > 0, last == CHECK_CLEAR);
    }
}

static LoadRequest *add_request(Load *load, const char *url, const char *type, double start_ms, double end_ms)
{
    LoadRequest *request = fixture_request(load, url, type, start_ms);
    request->end_ms = end_ms;
    request->blocking = BLOCKING_NO;
    return request;
}

static void add_task(Load *load, double start_ms, double duration_ms)
{
    g_array_append_val(load->long_tasks, ((LoadSpan){NULL, start_ms, duration_ms}));
}

SCRIPT(late_css)
{
    add_request(load, PAGE "all.css", "Stylesheet", 160, 470)->blocking = BLOCKING_YES;
}

SCRIPT(css_beside_a_heavy_script)
{
    late_css(load, log, variant, count);
    add_request(load, PAGE "app.js", "Script", 160, 460)->transfer_bytes = 90000;
}

SCRIPT(css_of_no_status)
{
    add_request(load, PAGE "all.css", "Stylesheet", 160, 470)->blocking = BLOCKING_UNKNOWN;
}

SCRIPT(call_after_load)
{
    load->load_ms = 300;
    add_request(load, PAGE "route.js", "Script", 310, 480);
    add_request(load, PAGE "api/items", "Fetch", 500, 960);
    add_request(load, PAGE "below.png", "Image", 500, 990);
}

SCRIPT(timer_after_load)
{
    load->load_ms = 300;
    add_request(load, PAGE "api/flags", "XHR", 200, 320);
}

SCRIPT(tasks_after_load)
{
    load->load_ms = 300;
    add_task(load, 400, 550);
}

SCRIPT(tasks_before_fcp)
{
    add_task(load, 200, 200);
}

SCRIPT(tasks_in_one_load)
{
    add_task(load, 200, count ? 0 : 200);
}

SCRIPT(api_missing)
{
    fixture_request(load, PAGE "api/items", "Fetch", 1200)->status = 404;
    fixture_miss(log, PAGE "api/items");
}

static void what_holds_up_a_paint_is_named(G_GNUC_UNUSED void **state)
{
    static const struct {
        Script script;
        const char *id;
        CheckState state;
        const char *summary;
    } cases[] = {
        {script_quiet, "render-blocking-css", CHECK_CLEAR, "no style sheet"},
        {late_css, "render-blocking-css", CHECK_OPEN, "all.css, arrives at 470 ms"},
        {css_beside_a_heavy_script, "render-blocking-css", CHECK_CLEAR, "not what the FCP waits for"},
        {css_of_no_status, "render-blocking-css", CHECK_UNKNOWN, "does not say"},
        {script_quiet, "render-gap", CHECK_CLEAR, "does not wait"},
        {call_after_load, "render-gap", CHECK_OPEN, "700 ms after the load event, 40 ms after the call /api/items"},
        {call_after_load, "render-gap", CHECK_OPEN, "1 script started only after the load event"},
        {timer_after_load, "render-gap", CHECK_OPEN, "neither a request nor a long task"},
        {tasks_after_load, "render-gap", CHECK_OPEN, "behind long tasks"},
        {tasks_after_load, "cpu-before-paint", CHECK_CLEAR, "100 ms"},
        {tasks_before_fcp, "cpu-before-paint", CHECK_OPEN, "200 ms"},
        {tasks_in_one_load, "cpu-before-paint", CHECK_CLEAR, " 0 ms"},
        {script_quiet, "answers", CHECK_CLEAR, "was answered"},
        {api_missing, "answers", CHECK_UNKNOWN, "needs an archive"},
    };
    build("old");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = measure_with("--dist dist", (MeasurementOptions){0}, cases[i].script);
        assert_check(result, cases[i].id, cases[i].state, cases[i].summary);
    }
}

static void a_request_keeps_its_priorities(G_GNUC_UNUSED void **state)
{
    static const char *const events[][2] = {
        {"Network.requestWillBeSent",
         "{\"requestId\": \"1\", \"timestamp\": 2, \"request\": {\"url\": \"" PAGE "a.png\", "
         "\"method\": \"GET\", \"initialPriority\": \"Low\"}}"},
        {"Network.resourceChangedPriority", "{\"requestId\": \"1\", \"timestamp\": 2.25, \"newPriority\": \"High\"}"},
    };
    g_autoptr(Load) load = load_new();
    load->final_url = g_strdup(PAGE);
    g_autoptr(Requests) requests = requests_new(load, "frame", false);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        g_autoptr(json_t) params = json_loads(events[i][1], 0, NULL);
        requests_note_event(requests, &(DevtoolsEvent){.method = events[i][0], .session = "", .params = params});
    }
    g_autoptr(Play) play = play_new(0);
    g_autoptr(Sample) sample = sample_new(play->archive, load);
    g_autoptr(json_t) resources = resources_to_json(sample);
    assert_new_string(json_dumps(json_object_get(json_array_get(resources, 0), "requestPriority"), JSON_COMPACT),
                      "{\"initial\":\"Low\",\"last\":\"High\",\"changes\":[{\"afterMs\":250,\"priority\":\"High\"}]}");
}

int main(void)
{
    g_unsetenv("REPRISE_STATE");
    const struct CMUnitTest tests[] = {
        scratch_test(the_verdict_knows_what_is_missing_or_stale),
        cmocka_unit_test(only_clear_checks_are_done),
        scratch_test(what_holds_up_a_paint_is_named),
        cmocka_unit_test(a_request_keeps_its_priorities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
