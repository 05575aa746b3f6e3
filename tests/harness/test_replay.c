#include "../base/scratch.h"
#include "check.h"
#include "fixtures.h"
#include "harness/cli/command.h"
#include "harness/pairing/rounds.h"
#include "harness/replay/stage.h"
#include "harness/replay/usage.h"
#include "harness/report/next.h"

#include <math.h>

static void rounds_alternate_and_share_a_seed(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(3);
    play->replay->trial->rule.rounds = 3;
    assert_true(play_run(play, script_b_slower));
    assert_string_equal(play->order->str, "abcABCCBABCA");
    for (guint i = 1; i < play->seeds->len; i++)
        assert_int_equal(g_array_index(play->seeds, uint64_t, i) == g_array_index(play->seeds, uint64_t, i - 1),
                         i % 3 != 0);
    assert_near(play_variant(play, 0)->metrics[METRIC_LCP_P75], 1000, 0);
    assert_int_equal(play_variant(play, 1)->comparison.verdict, VERDICT_SLOWER);
    assert_int_equal(play_variant(play, 2)->comparison.verdict, VERDICT_SAME);
    assert_int_equal(play->replay->trial->warnings->len, 0);
    assert_int_equal(command_judge(play->replay), STATUS_FAILED);
}

static void script_void_thrice(Load *load, ServerLog *log, G_GNUC_UNUSED guint variant, guint count)
{
    if (count < 3)
        load->lcp_ms = count == 0 ? NAN : 5000;
    log->compressed = count == 1;
    log->worst_late_us = count == 2 ? 40000 : 2000;
}

static void void_loads_are_retried_and_left_out(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(1);
    play->replay->trial->rule.rounds = 1;
    assert_true(play_run(play, script_void_thrice));
    assert_true(trial_is_valid(play->replay->trial));
    assert_near(play_variant(play, 0)->metrics[METRIC_LCP], 1000, 0);
    assert_int_equal(play->replay->trial->disturbance.worst_late_us, 2000);
    const char *const reasons[] = {"never painted", "compression", "40 ms late"};
    assert_int_equal(play->replay->trial->void_loads->len, 3);
    for (guint i = 0; i < 3; i++)
        assert_contains(((VoidLoad *)play->replay->trial->void_loads->pdata[i])->reason, reasons[i]);
}

static void script_b_blank(Load *load, G_GNUC_UNUSED ServerLog *log, guint variant, G_GNUC_UNUSED guint count)
{
    load->lcp_ms = variant ? NAN : 1000;
}

static void a_build_that_never_paints_is_an_error(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(2);
    assert_false(play_run(play, script_b_blank));
    assert_string_equal(play->order->str, "abABBB");
    assert_string_equal(play->error->message, "3 loads of B could not be measured: the page never painted");
}

static void a_busy_machine_gives_no_verdict(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(2);
    play->replay->options.calibrate = true;
    assert_true(play_run(play, script_busy));
    assert_int_equal(play->count, 10 + ROUNDS_DISTURBED_ATTEMPTS - 1);
    assert_false(trial_is_valid(play->replay->trial));
    assert_int_equal(play_variant(play, 1)->comparison.verdict, VERDICT_INCONCLUSIVE);
    assert_int_equal(play->replay->calibration->verdict, CALIBRATION_INVALID);
    assert_int_equal(command_judge(play->replay), STATUS_ERROR);
}

static void allow_busy_keeps_loads_and_warns(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(2);
    play->replay->options.allow_busy = true;
    assert_true(play_run(play, script_busy));
    assert_int_equal(play->count, 10);
    assert_int_equal(play_variant(play, 1)->comparison.verdict, VERDICT_SLOWER);
    g_autofree char *warnings = play_warnings(play);
    assert_contains(warnings, "kept 10 disturbed loads");
}

static void disturbance_scales_with_the_machine(G_GNUC_UNUSED void **state)
{
    assert_null(disturbance_reason(&(Disturbance){.spare_cores = 0.9}, 1));
    assert_null(disturbance_reason(&(Disturbance){.spare_cores = 2}, 64));
    assert_null(disturbance_reason(&(Disturbance){.spare_cores = NAN}, 2));
    g_autofree char *reason = disturbance_reason(&(Disturbance){.spare_cores = 0.9}, 2);
    assert_contains(reason, "0.90 of 2 cores");
}

static void exit_codes_follow_calibration(G_GNUC_UNUSED void **state)
{
    const Status expected[] = {STATUS_DONE, STATUS_FAILED, STATUS_RECORD_AGAIN};
    for (int i = 0; i < 3; i++) {
        g_autoptr(Play) play = play_new(1);
        play->replay->options.calibrate = true;
        play->archive->field_ms[ROW_LCP] = i ? 2000 : 1000;
        if (i == 2)
            fixture_gap(play->archive);
        assert_true(play_run(play, script_quiet));
        assert_int_equal(command_judge(play->replay), expected[i]);
    }
}

static void script_b_broken(Load *load, ServerLog *log, guint variant, guint count)
{
    g_ptr_array_add(load->errors, g_strdup("old trouble"));
    fixture_miss(log, PAGE "favicon.ico");
    if (variant == 0)
        return;
    g_ptr_array_add(load->errors, g_strdup("x is not a function"));
    fixture_request(load, PAGE "api/new", "Fetch", count == 2 ? 300 : 1200);
    fixture_request(load, PAGE "beacon", "Ping", 2000);
    fixture_miss(log, PAGE "beacon");
    fixture_miss(log, PAGE "api/new");
    fixture_end_at(load, PAGE "login");
    g_free(load->lcp_element);
    load->lcp_element = g_strdup("p.error");
}

static void a_broken_candidate_is_warned_of(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(2);
    assert_true(play_run(play, script_b_broken));
    g_autofree char *warnings = play_warnings(play);
    assert_contains(warnings, "B: 2 unrecorded requests got a 404; GET " PAGE "api/new started before the LCP");
    assert_contains(warnings, "B: 1 page error that A lacks, so the page may be broken: x is not a function");
    assert_contains(warnings, "B: the page ended at " PAGE "login");
    assert_contains(warnings, "B: the LCP element is p.error, but h1 in A");
    assert_int_equal(play->replay->trial->warnings->len, 6);
}

static void another_cpu_is_warned_of(G_GNUC_UNUSED void **state)
{
    const struct {
        double score, slowdown;
        const char *warning;
    } rows[] = {{110, 1, NULL}, {200, 1, "--cpu 2.00"}, {200, 2, NULL}, {60, 1, "40% slower"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Play) play = play_new(1);
        play->archive->cpu_score = 100;
        play->replay->cpu_score = rows[i].score;
        play->replay->options.cpu_slowdown = rows[i].slowdown;
        assert_true(play_run(play, script_quiet));
        g_autofree char *warnings = play_warnings(play);
        if (rows[i].warning)
            assert_contains(warnings, rows[i].warning);
        else
            assert_string_equal(warnings, "");
    }
}

static void a_calibration_of_something_else_is_warned_of(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(1);
    archive_add_entry(play->archive)->build_path = g_strdup("assets/app-1234.js");
    play->replay->options.calibrate = true;
    play->replay->options.conditions.rtt_ms = 10;
    play->replay->options.cpu_slowdown = 4;
    assert_true(play_run(play, script_quiet));
    g_autofree char *warnings = play_warnings(play);
    assert_contains(warnings, "A is not the recorded build (assets/app-1234.js is missing)");
    assert_contains(warnings, "overridden network");
    assert_contains(warnings, "--cpu 4");
}

/* Of the working directory as a dist, with `html` for its page. */
static const char *fault_with(const char *html, DocumentMode mode, const Load *load, const ServerLog *log)
{
    scratch_write("index.html", html);
    g_autoptr(Archive) archive = archive_new();
    Entry *page = archive_add_entry(archive);
    page->url = g_strdup(PAGE "app/");
    page->is_page = true;
    g_autoptr(Usage) usage = usage_new(".", archive, NULL);
    assert_non_null(usage);
    g_autofree char *fault = usage_fault(usage, mode, load, log);
    return g_intern_string(fault);
}

static void an_unused_dist_is_a_fault(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = fixture_load();
    g_autoptr(ServerLog) log = fixture_log();
    scratch_write("assets/my app-BxCkgIYL.js", "");
    assert_contains(fault_with("<p>", DOCUMENT_MERGED, load, log), "no file was served");
    log->answers[SOURCE_DOCUMENT] = 1;
    assert_contains(fault_with("<p>", DOCUMENT_RECORDED, load, log), "--document recorded");

    log->answers[SOURCE_DIST] = 1; /* an icon */
    const char *html = "<script src='assets/my app-BxCkgIYL.js'></script>";
    assert_contains(fault_with(html, DOCUMENT_MERGED, load, log), "none of its scripts");
    fixture_request(load, PAGE "app/my%20app-D2LOFJf2.js?v=2", "Script", 200);
    assert_contains(fault_with("<p>", DOCUMENT_MERGED, load, log), "none of its scripts");
    log->dist_code = 1;
    assert_null(fault_with(html, DOCUMENT_MERGED, load, log));
}

static void a_dist_that_is_deployed_elsewhere_gets_its_mount(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = fixture_load();
    g_autoptr(ServerLog) log = fixture_log();
    scratch_write("assets/app-BxCkgIYL.js", "");
    fixture_request(load, "https://cdn.test/v7/assets/app-D2LOFJf2.js?a=/b", "Script", 200);
    assert_contains(fault_with("<p>", DOCUMENT_MERGED, load, log), "add --mount https://cdn.test/v7/,");
}

static void code_that_the_page_does_not_need_is_no_fault(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = fixture_load();
    g_autoptr(ServerLog) log = fixture_log();
    log->answers[SOURCE_DOCUMENT] = 1;
    fixture_request(load, PAGE "analytics.js", "Script", 200);
    scratch_write("style.css", "p {}");
    scratch_write("admin.js", "");
    scratch_write("admin.html", "<script src=admin.js></script>");
    assert_null(fault_with("<style>p {}</style><script src=analytics.js></script><link rel=prefetch href=admin.js>"
                           "<script nomodule src=admin.js></script>"
                           "<noscript><link rel=stylesheet href=style.css></noscript>",
                           DOCUMENT_MERGED, load, log));
    assert_non_null(fault_with("<link rel=stylesheet href=style.css>", DOCUMENT_MERGED, load, log));
}

static void defaults_come_from_the_archive(G_GNUC_UNUSED void **state)
{
    g_autoptr(Archive) archive = archive_new();
    assert_false(replay_options_recorded(archive).warm_storage);
    archive->storage_was_warm = true;
    assert_true(replay_options_recorded(archive).warm_storage);
}

enum {
    MOVES = 1,
    MISSES = 2,
    MISSES_LATE = 4,
    THROWS = 8,
    PAINTS_OTHER = 16,
    BASE_MISSES = 32,
    FRESH_QUERY = 64,
    ROUTES = 128
};

typedef struct {
    unsigned signs;
    int change_ms;
    Verdict verdict;
    const char *reason;
} Symptoms;

static Symptoms symptoms;

static void script_symptoms(Load *load, ServerLog *log, guint variant, guint count)
{
    unsigned signs = symptoms.signs & (variant ? ~0U : BASE_MISSES | FRESH_QUERY);
    load->lcp_ms += variant ? symptoms.change_ms : 0;
    if (signs & (MISSES | MISSES_LATE | BASE_MISSES)) {
        fixture_request(load, PAGE "api", "Fetch", signs & MISSES_LATE ? 2000 : 300);
        fixture_miss(log, PAGE "api");
    }
    if (signs & THROWS)
        g_ptr_array_add(load->errors, g_strdup("no data"));
    if (signs & PAINTS_OTHER)
        load->lcp_element[1] = '2';
    if (signs & ROUTES)
        fixture_end_at(load, PAGE "#/login");
    if (signs & (MOVES | FRESH_QUERY)) {
        g_free(load->final_url);
        load->final_url = signs & MOVES ? g_strdup(PAGE "login") : g_strdup_printf(PAGE "?visit=%u", count);
    }
}

static void a_broken_candidate_gets_no_good_verdict(G_GNUC_UNUSED void **state)
{
    const Symptoms rows[] = {
        {MOVES, -400, VERDICT_INCONCLUSIVE, "it ended at " PAGE "login"},
        {ROUTES, -400, VERDICT_INCONCLUSIVE, "it ended at " PAGE "#/login"},
        {MOVES | FRESH_QUERY, 0, VERDICT_INCONCLUSIVE, "it ended at " PAGE "login"},
        {MISSES | THROWS, -400, VERDICT_INCONCLUSIVE, "api got a 404 before the LCP, and the page has a new error"},
        {MISSES | PAINTS_OTHER, 0, VERDICT_INCONCLUSIVE, "has another LCP element"},
        {MOVES | MISSES | THROWS, 400, VERDICT_SLOWER, NULL},
        {MISSES, -400, VERDICT_FASTER, NULL},
        {THROWS | PAINTS_OTHER, -400, VERDICT_FASTER, NULL},
        {MISSES_LATE | THROWS, -400, VERDICT_FASTER, NULL},
        {BASE_MISSES | THROWS, -400, VERDICT_FASTER, NULL},
        {FRESH_QUERY, -400, VERDICT_FASTER, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        symptoms = rows[i];
        g_autoptr(Play) play = play_new(2);
        assert_true(play_run(play, script_symptoms));
        assert_int_equal(play_variant(play, 1)->comparison.verdict, rows[i].verdict);
        g_autofree char *warnings = play_warnings(play);
        if (rows[i].reason)
            assert_contains(warnings, rows[i].reason);
        else
            assert_null(strstr(warnings, "inconclusive"));
        g_autoptr(json_t) next = next_for_replay(play->replay, "again");
        assert_null(json_object_get(next, "replay"));
    }
}

static void script_a_strays(Load *load, ServerLog *log, guint variant, guint count)
{
    script_b_slower(load, log, variant, count);
    fixture_end_at(load, variant ? PAGE : PAGE "sorry");
}

static void script_both_log_in(Load *load, ServerLog *log, guint variant, guint count)
{
    script_b_slower(load, log, variant, count);
    fixture_end_at(load, PAGE "login");
}

static void script_a_lacks_the_gate(Load *load, ServerLog *log, guint variant, guint count)
{
    script_b_slower(load, log, variant, count);
    fixture_request(load, variant ? PAGE "items" : PAGE "other", "Fetch", 300);
}

static void a_broken_base_gives_no_verdict_and_no_success(G_GNUC_UNUSED void **state)
{
    const Script scripts[] = {script_a_strays, script_both_log_in, script_a_lacks_the_gate};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        g_autoptr(Play) play = play_new(2);
        play->archive->gate = g_strdup("/items");
        assert_true(play_run(play, scripts[i]));
        assert_int_equal(play_variant(play, 1)->comparison.verdict, VERDICT_INCONCLUSIVE);
        assert_int_equal(trial_rounds_advised(play->replay->trial), 0);
        assert_int_equal(command_judge(play->replay), STATUS_FAILED);
    }
}

static void script_lost_worker(Load *load, ServerLog *log, G_GNUC_UNUSED guint variant, G_GNUC_UNUSED guint count)
{
    g_ptr_array_add(load->service_workers, PAGE "sw.js");
    fixture_request(load, PAGE "sw.js", "Script", 300);
    fixture_miss(log, PAGE "sw.js");
}

static void a_missing_service_worker_is_no_concern(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(1);
    assert_true(play_run(play, script_lost_worker));
    assert_int_equal(play_variant(play, 0)->concerns->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_alternate_and_share_a_seed),
        cmocka_unit_test(void_loads_are_retried_and_left_out),
        cmocka_unit_test(a_build_that_never_paints_is_an_error),
        cmocka_unit_test(a_busy_machine_gives_no_verdict),
        cmocka_unit_test(allow_busy_keeps_loads_and_warns),
        cmocka_unit_test(disturbance_scales_with_the_machine),
        cmocka_unit_test(exit_codes_follow_calibration),
        cmocka_unit_test(a_broken_candidate_is_warned_of),
        cmocka_unit_test(another_cpu_is_warned_of),
        cmocka_unit_test(a_calibration_of_something_else_is_warned_of),
        scratch_test(an_unused_dist_is_a_fault),
        scratch_test(a_dist_that_is_deployed_elsewhere_gets_its_mount),
        scratch_test(code_that_the_page_does_not_need_is_no_fault),
        cmocka_unit_test(defaults_come_from_the_archive),
        cmocka_unit_test(a_broken_candidate_gets_no_good_verdict),
        cmocka_unit_test(a_broken_base_gives_no_verdict_and_no_success),
        cmocka_unit_test(a_missing_service_worker_is_no_concern),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
