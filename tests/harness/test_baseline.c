/* Which change is a keeper, and what is pinned, on made-up loads. */
#include "harness/ledger/provenance.h"
#include "lab.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

int main(void)
{
    g_unsetenv("REPRISE_STATE");
    const struct CMUnitTest tests[] = {
        scratch_test(only_a_sound_gain_is_a_keeper),
        scratch_test(the_baseline_delta_is_of_pairs_and_the_delta_of_stored_numbers),
        scratch_test(nothing_doubtful_is_pinned_unasked),
        scratch_test(a_pin_is_a_whole_copy_or_none),
        scratch_test(a_killed_pin_loses_nothing_and_leaves_nothing_for_good),
        scratch_test(other_conditions_make_the_baseline_incomparable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
