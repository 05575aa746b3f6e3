/* The lab's state and decisions, on made-up loads. */
#include "browser/requests.h"
#include "harness/lab/project.h"
#include "harness/lab/resources.h"
#include "harness/ledger/provenance.h"
#include "lab.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_pinned(const char *text)
{
    g_auto(Aim) aim = aim_at("");
    g_auto(Baseline) baseline = {0};
    assert_true(baseline_read(aim.target, &baseline, NULL));
    assert_true(baseline_check_copy(&baseline, NULL));
    g_autofree char *path = g_build_filename(baseline.build, "index.html", NULL);
    assert_new_string(scratch_read(path), text);
}

/* Pins "old", and then builds "new". */
static void start_loop(void)
{
    build("old");
    g_autoptr(json_t) first = scan("--dist dist", script_quiet);
    assert_true(says(first, "pinned"));
    assert_true(json_is_null(json_object_get(first, "keep")));
    assert_true(json_is_null(json_object_get(first, "delta")));
    build("new");
}

SCRIPT(faster)
{
    load->lcp_ms -= 400 * variant;
}

SCRIPT(noisy)
{
    load->lcp_ms += variant ? (count / 2 % 2 ? 300.0 : -400.0) : 0;
}

SCRIPT(faster_but_later_fcp)
{
    faster(load, log, variant, count);
    load->fcp_ms += 80 * variant;
}

SCRIPT(faster_and_busy)
{
    faster(load, log, variant, count);
    load->spare_cores = 0.5;
}

SCRIPT(faster_and_shifting)
{
    faster(load, log, variant, count);
    load->cls = 0.03 * variant;
}

SCRIPT(faster_and_throwing)
{
    faster(load, log, variant, count);
    if (variant)
        g_ptr_array_add(load->errors, g_strdup("TypeError: chart is not a function"));
}

SCRIPT(faster_with_the_same_error)
{
    faster(load, log, variant, count);
    g_ptr_array_add(load->errors, g_strdup_printf("TypeError: %c is null at " PAGE "main-%u.js", 'a' + variant, count));
}

SCRIPT(faster_with_another_hero)
{
    faster(load, log, variant, count);
    load->lcp_element[1] = variant ? '2' : '1';
}

SCRIPT(faster_without_a_chunk)
{
    faster(load, log, variant, count);
    if (variant) {
        fixture_request(load, PAGE "chart.js", "Script", 900)->status = 404;
        fixture_miss(log, PAGE "chart.js");
    }
}

SCRIPT(faster_on_another_page)
{
    faster(load, log, variant, count);
    if (variant)
        fixture_end_at(load, PAGE "error");
}

static void only_a_sound_gain_is_a_keeper(G_GNUC_UNUSED void **state)
{
    static const struct {
        Script script;
        guint rounds;
        bool keep;
        const char *reason, *step;
    } cases[] = {
        {faster, 0, true, "sooner beyond noise", "reprise baseline"},
        {faster_with_the_same_error, 0, true, "sooner beyond noise", "reprise baseline"},
        {faster, 1, false, "one pair", "reprise scan"},
        {script_quiet, 0, false, "neither paint moved", "Revert"},
        {script_b_slower, 0, false, "later beyond noise", "Revert"},
        {faster_but_later_fcp, 0, false, "the other is later", "Revert"},
        {noisy, 4, false, "from noise", "reprise scan"},
        {faster_and_busy, 0, false, "not valid", "Stop other programs"},
        {faster_and_shifting, 0, false, "CLS grew", "Mend"},
        {faster_and_throwing, 0, false, "new error: TypeError", "Mend"},
        {faster_with_another_hero, 0, false, "LCP element is h2", "Mend"},
        {faster_without_a_chunk, 0, false, "chart.js got a 404", "Mend"},
        {faster_on_another_page, 0, false, "seems broken", "Mend"},
    };
    start_loop();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        MeasurementOptions options = {.pin = PIN_IF_FIRST, .rule.rounds = cases[i].rounds};
        g_autoptr(json_t) result = measure_with("", options, cases[i].script);
        assert_contains(json_text_at(result, "keepReason"), cases[i].reason);
        assert_contains(json_text_at(result, "step"), cases[i].step);
        assert_true(json_equal(json_object_get(result, "keep"), json_boolean(cases[i].keep)));
        assert_false(says(result, "pinned"));
    }
    assert_pinned("old");
}

SCRIPT(faster_on_a_slower_day)
{
    faster(load, log, variant, count);
    load->lcp_ms += 1000;
}

static void the_baseline_delta_is_of_pairs_and_the_delta_of_stored_numbers(G_GNUC_UNUSED void **state)
{
    start_loop();
    g_autoptr(json_t) result =
        measure_with("", (MeasurementOptions){.never_stops_early = true}, faster_on_a_slower_day);
    const char *lcp = metric_id(METRIC_LCP);
    assert_true(json_number_at(json_object_get(json_object_get(result, "baselineDelta"), lcp), "delta", 0) == -400);
    assert_true(json_number_at(json_object_get(json_object_get(result, "delta"), lcp), "delta", 0) == 600);
    assert_true(json_number_at(json_object_get(result, "paintComparison"), "pairs", 0) == MEASUREMENT_FULL_PAIRS);

    run(&baseline_command, "", NULL);
    assert_pinned("new");
    g_autoptr(json_t) same = scan("", script_quiet);
    assert_string_equal(inner_text(same, "baseline", "state"), "identical");
    assert_int_equal(json_object_size(json_object_get(same, "variants")), 1);
    assert_true(json_is_false(json_object_get(same, "keep")));
}

SCRIPT(half_ready)
{
    load->ready = g_strsplit(count == 3 ? "menu" : "menu,chart", ",", -1);
}

static void nothing_doubtful_is_pinned_unasked(G_GNUC_UNUSED void **state)
{
    build("old");
    run(&baseline_command, "--dist dist", "no measurement");
    json_decref(measure_with("--dist dist", (MeasurementOptions){.pin = PIN_IF_FIRST, .is_quick = true}, script_quiet));
    run(&baseline_command, "", "--quick probe");
    g_autoptr(json_t) busy = scan("", script_busy);
    assert_contains(json_text_at(busy, "pinNote"), "Not pinned, as the measurement is not valid");
    g_autoptr(json_t) unready =
        measure_with("--features 'menu, chart'", (MeasurementOptions){.pin = PIN_ASKED}, half_ready);
    assert_contains(json_text_at(unready, "pinNote"), "lacked chart when");
    run(&baseline_command, "", "--force");
    g_auto(Aim) aim = aim_at("");
    g_autoptr(json_t) status = status_gather(aim.target, NULL);
    assert_true(json_is_null(json_object_get(status, "baseline")));

    run(&baseline_command, "--force", NULL);
    build("new");
    run(&baseline_command, "--force", "the build has changed since");
    assert_pinned("old");
    run(&target_command, "--reset", NULL);
    g_autoptr(json_t) slower = measure_with("", (MeasurementOptions){.pin = PIN_ASKED}, script_b_slower);
    assert_contains(json_text_at(slower, "pinNote"), "though it is not a keeper");
    assert_pinned("new");
}

static void a_pin_is_a_whole_copy_or_none(G_GNUC_UNUSED void **state)
{
    g_setenv("REPRISE_STATE", "dist/state", TRUE);
    start_loop();
    g_autoptr(json_t) result = scan("", faster);
    g_auto(Aim) aim = aim_at("");
    g_auto(Baseline) old = {0};
    assert_true(baseline_read(aim.target, &old, NULL));
    g_autoptr(GPtrArray) files = files_list(old.build, NULL);
    assert_int_equal(files->len, 1);

    build("built meanwhile");
    assert_false(baseline_pin(aim.target, result, &aim.error));
    assert_error_says(aim.error, "changed since it was measured");
    assert_pinned("old");

    assert_true(files_remove_tree(old.build));
    assert_null(measurement_new(aim.target, &(MeasurementOptions){0}, &aim.error));
    assert_error_says(aim.error, "reprise scan --pin");
    json_decref(measure_with("", (MeasurementOptions){.pin = PIN_ASKED}, script_quiet));
    assert_pinned("built meanwhile");
    assert_false(g_file_test(old.folder, G_FILE_TEST_EXISTS));
    g_unsetenv("REPRISE_STATE");
}

static guint count_copies(const Target *target)
{
    g_autoptr(GDir) dir = g_dir_open(target->folder, 0, NULL);
    guint count = 0;
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *path = target_path(target, name);
        count += g_file_test(path, G_FILE_TEST_IS_DIR) && !g_str_equal(name, "parity");
    }
    return count;
}

static void a_killed_pin_loses_nothing_and_leaves_nothing_for_good(G_GNUC_UNUSED void **state)
{
    build("old");
    g_autoptr(json_t) result = scan("--dist dist", script_quiet);
    g_auto(Aim) aim = aim_at("");
    for (gulong wait_us = 0; wait_us < 20000; wait_us += 1000) {
        pid_t child = fork();
        assert_true(child >= 0);
        g_random_set_seed((guint32)wait_us + (child == 0)); /* or two processes would choose the same names */
        while (child == 0)
            if (!baseline_pin(aim.target, result, NULL))
                _exit(1);
        g_usleep(wait_us);
        kill(child, SIGKILL);
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status));
        assert_pinned("old");
    }
    g_autofree char *left = target_path(aim.target, "baseline-0123abcd/build");
    assert_int_equal(g_mkdir_with_parents(left, 0700), 0);
    assert_true(baseline_pin(aim.target, result, NULL));
    assert_int_equal(count_copies(aim.target), 1);
    assert_pinned("old");
}

static void a_long_command_undoes_nothing_that_was_set_meanwhile(G_GNUC_UNUSED void **state)
{
    start_loop();
    scratch_write("other/index.html", "other");
    g_auto(Aim) slow = aim_at("");
    run(&target_command, "--cpu 2", NULL);
    run(&target_command, "--dist other", NULL);
    assert_true(target_remember(slow.target, NULL));
    g_auto(Aim) current = aim_at("");
    assert_true(g_str_has_suffix(current.target->dist, "/other"));
    g_auto(Aim) again = aim_at("--dist dist");
    assert_true(again.target->options.cpu_slowdown == 2);

    assert_true(target_check_unchanged(slow.target, NULL));
    build("built meanwhile");
    assert_false(target_check_unchanged(slow.target, &slow.error));
    assert_error_says(slow.error, "changed while it was measured");
}

static void a_state_that_cannot_be_written_is_refused_before_chrome_starts(G_GNUC_UNUSED void **state)
{
    build("old");
    scratch_write(".reprise/targets", "a file");
    const Command *const commands[] = {&target_command, &scan_command, &coverage_command, &profile_command};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        run(commands[i], "--dist dist --chrome /bin/false", "set REPRISE_STATE");
}

static void a_moved_project_keeps_its_baseline(G_GNUC_UNUSED void **state)
{
    scratch_write("shop/dist/index.html", "old");
    assert_int_equal(chdir("shop"), 0);
    start_loop();
    run(&target_command, ".", NULL);
    assert_int_equal(rename("../shop", "../moved"), 0);
    g_auto(Aim) aim = aim_at("");
    assert_true(g_str_has_suffix(aim.target->dist, "/moved/dist") && g_str_has_suffix(aim.target->app, "/moved"));
    g_autoptr(json_t) result = scan("", faster);
    assert_true(says(result, "keep"));
}

static void other_conditions_make_the_baseline_incomparable(G_GNUC_UNUSED void **state)
{
    start_loop();
    scratch_write("answer.json", "{}");
    static const char *const changes[][2] = {
        {"--cpu 2", "--cpu has changed (4 then, 2 now)"},
        {"--rtt 40", "--rtt has changed (150 then, 40 now)"},
        {"--no-throttle", "throttling has changed"},
        {"--page /cart", "the page has changed"},
        {"--stub 'GET /api=answer.json'", "a --stub has changed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(json_t) result = scan(changes[i][0], script_quiet);
        assert_contains(inner_text(result, "baseline", "incomparable"), changes[i][1]);
        assert_true(json_is_null(json_object_get(result, "baselineDelta")));
        assert_true(json_is_null(json_object_get(result, "delta")));
        assert_string_equal(json_text_at(result, "step"), "reprise scan --pin");
        run(&target_command, "--reset", NULL);
    }
    g_autoptr(json_t) back = scan("--network slow --cpu 4", faster);
    assert_true(says(back, "keep"));
}

static void flags_are_remembered_but_no_credential(G_GNUC_UNUSED void **state)
{
    build("old");
    scratch_write("answer.json", "{}");
    scratch_write("login.json", "{\"cookies\": [{\"name\": \"s\", \"value\": \"SECRET1\", \"domain\": \"app.test\"}]}");
    run(&target_command,
        "--dist dist --bandwidth 16 --cpu 2 --storage-state login.json --cookie s=SECRET2 --chrome-arg --x=SECRET3 "
        "--stub 'GET https://app.test/api?access_token=SECRET4=answer.json' --page '/?tab=2&token=SECRET5#/cart'",
        NULL);
    run(&target_command, "--dist missing", "cannot open the folder");
    run(&target_command, "--archive missing", "missing");
    g_auto(Aim) aim = aim_at("--rtt 20");
    const ReplayOptions *options = &aim.target->options;
    assert_true(options->cpu_slowdown == 2 && options->state && options->stub_count == 1 && !options->cookies[0]);
    assert_true(options->conditions.rtt_ms == 20 && options->conditions.bandwidth_mbps == 1.6);
    g_autofree char *path = target_path(aim.target, TARGET_FILE), *text = scratch_read(path);
    assert_null(strstr(text, "SECRET"));
    g_auto(Aim) typed = aim_at("--page '/?tab=2&token=SECRET5#/cart'");
    assert_string_equal(typed.target->archive->url, aim.target->archive->url);
    assert_null(strstr(typed.target->archive->url, "SECRET"));
    assert_true(g_regex_match_simple("/\\?tab=2&token=.*#/cart$", typed.target->archive->url, 0, 0));

    run(&target_command, "--clear", NULL);
    assert_int_equal(rename("dist", "elsewhere"), 0);
    run(&status_command, "", "remembers no target");
}

static void a_project_shows_its_build(void **state)
{
    static const char *const outputs[] = {"dist",         "build",         "out", "dist/shop/browser",
                                          "build/client", ".output/public"};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        g_autofree char *app = g_strdup_printf("%s/[a,b] %zu", (char *)*state, i);
        g_autofree char *dist = g_build_filename(app, outputs[i], NULL), *page = g_strconcat(dist, "/index.html", NULL);
        g_autofree char *source = g_strconcat(app, "/index.html", NULL),
                        *package = g_strconcat(app, "/package.json", NULL);
        scratch_write(source, "source");
        scratch_write(package, "{}");
        assert_null(project_find_build(app, NULL, NULL));
        scratch_write(page, "built");
        assert_new_string(project_find_build(app, NULL, NULL), dist);
    }
    scratch_write("two/dist/index.html", "");
    scratch_write("two/build/index.html", "");
    run(&target_command, "two", "name one with --dist");
}

static void a_file_that_cannot_be_read_is_left_alone(G_GNUC_UNUSED void **state)
{
    static const char *const names[] = {TARGET_FILE, BASELINE_FILE, MEASUREMENT_FILE};
    static const char *const faults[][2] = {{"{\"schemaVersion\": 2}", "later Reprise"},
                                            {"{\"schemaVer", "damaged"},
                                            {"{\"schemaVersion\": 1}", "damaged"}};
    start_loop();
    json_decref(scan("", faster));
    g_auto(Aim) aim = aim_at("");
    for (size_t name = 0; name < G_N_ELEMENTS(names); name++) {
        g_autofree char *path = target_path(aim.target, names[name]), *sound = scratch_read(path);
        for (size_t fault = 0; fault < G_N_ELEMENTS(faults); fault++) {
            scratch_write(path, faults[fault][0]);
            run(&scan_command, "--pin", faults[fault][1]);
            run(&baseline_command, "", faults[fault][1]);
            assert_new_string(scratch_read(path), faults[fault][0]);
        }
        scratch_write(path, sound);
    }
    assert_pinned("old");

    g_auto(Baseline) old = {0};
    assert_true(baseline_read(aim.target, &old, NULL));
    g_autofree char *path = target_path(aim.target, BASELINE_FILE);
    assert_int_equal(rename(path, "moved-away.json"), 0);
    json_decref(scan("", script_quiet));
    assert_pinned("new");
    assert_true(baseline_check_copy(&old, NULL));
}

/* Never change these files: each later release must open them. */
static void the_state_of_version_1_opens(void **state)
{
    g_autofree char *named = store_folder("/srv/my shop/dist");
    assert_true(g_str_has_suffix(named, "/.reprise/targets/my_shop-dist-5da663551ac5"));

    g_autofree char *dist = g_build_filename(*state, "dist", NULL), *folder = store_folder(dist);
    g_autoptr(BuildFiles) golden = build_files_of_folder(TESTS_DIR "/harness/lab-state-1", NULL);
    assert_true(build_files_copy(golden, folder, NULL));
    build("<h1>Shop</h1>\n");
    g_autofree char *current = g_strdup_printf("{\"dist\": \"%s\", \"schemaVersion\": 1}", dist);
    scratch_write(".reprise/current.json", current);

    g_auto(Aim) aim = aim_at("");
    assert_true(aim.target->options.cpu_slowdown == 2);
    g_autoptr(json_t) status = status_gather(aim.target, NULL);
    assert_true(json_is_null(json_object_get(json_object_get(status, "last"), "stale")));
    assert_string_equal(inner_text(status, "baseline", "label"), "first");
    g_autoptr(json_t) list = checklist_gather(aim.target, NULL, NULL);
    assert_check(list, "timing", CHECK_CLEAR, "medians of 2 runs");
    assert_check(list, "parity", CHECK_PENDING, "no original");
    build("new");
    g_autoptr(json_t) result = scan("", faster);
    assert_true(says(result, "keep"));
    assert_true(says(json_object_get(result, "original"), "frozen"));
}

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
        scratch_test(only_a_sound_gain_is_a_keeper),
        scratch_test(the_baseline_delta_is_of_pairs_and_the_delta_of_stored_numbers),
        scratch_test(nothing_doubtful_is_pinned_unasked),
        scratch_test(a_pin_is_a_whole_copy_or_none),
        scratch_test(a_killed_pin_loses_nothing_and_leaves_nothing_for_good),
        scratch_test(a_long_command_undoes_nothing_that_was_set_meanwhile),
        scratch_test(a_state_that_cannot_be_written_is_refused_before_chrome_starts),
        scratch_test(a_moved_project_keeps_its_baseline),
        scratch_test(other_conditions_make_the_baseline_incomparable),
        scratch_test(flags_are_remembered_but_no_credential),
        scratch_test(a_project_shows_its_build),
        scratch_test(a_file_that_cannot_be_read_is_left_alone),
        scratch_test(the_state_of_version_1_opens),
        scratch_test(the_verdict_knows_what_is_missing_or_stale),
        cmocka_unit_test(only_clear_checks_are_done),
        scratch_test(what_holds_up_a_paint_is_named),
        cmocka_unit_test(a_request_keeps_its_priorities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
