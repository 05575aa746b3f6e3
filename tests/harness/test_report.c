#include "check.h"
#include "fixtures.h"
#include "harness/report/next.h"
#include "harness/report/parity.h"
#include "harness/report/remedies.h"
#include "harness/report/report.h"

#include <math.h>

/* The member at a path such as "a/b". */
static json_t *at(json_t *json, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, "/", -1);
    for (char **key = keys; *key; key++)
        json = json_is_array(json) ? json_array_get(json, (size_t)(**key - '0')) : json_object_get(json, *key);
    if (!json)
        fail_msg("there is no %s", path);
    return json;
}

static void tables_align_by_what_is_seen(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new("lr");
    table_cell(table, TONE_GOOD, "日本");
    table_number(table, TONE_PLAIN, -0.2, 0, true, " ms");
    table_cell(table, TONE_PLAIN, "é\033b");
    table_number(table, TONE_PLAIN, 120, 0, true, " ms");
    g_autoptr(Text) plain = text_new(false);
    g_autoptr(Text) coloured = text_new(true);
    text_table(plain, table);
    text_table(coloured, table);
    assert_string_equal(plain->out->str, "  日本     0 ms\n  é b   +120 ms\n");
    assert_string_equal(coloured->out->str, "  \033[32m日本\033[0m     0 ms\n  é b   +120 ms\n");
}

static void a_replay_keeps_the_contract(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(2);
    play->replay->options.calibrate = true;
    assert_true(play_run(play, script_b_slower));
    g_autoptr(json_t) next = next_for_replay(play->replay, "again");
    g_autoptr(json_t) json = report_replay_json(play->replay, next);
    assert_true(json_is_true(at(json, "valid")));
    assert_near(json_number_value(at(json, "variants/B/metrics/runtime.lcp_ms")), 1400, 0);
    assert_near(json_number_value(at(json, "variants/B/samples/4/runtime.transfer_bytes")), 1000, 0);
    assert_true(json_is_array(at(json, "variants/B/unrecorded")));
    assert_true(json_is_null(at(json, "variants/B/criticalPath/gateStart")));
    assert_string_equal(json_string_value(at(json, "comparisons/B/verdict")), "slower");
    assert_near(json_number_value(at(json, "comparisons/B/metrics/runtime.lcp_ms/delta")), 400, 0);
    assert_near(json_number_value(at(json, "comparisons/B/metrics/runtime.lcp_ms/low")), 392, 0.5);
    assert_near(json_number_value(at(json, "comparisons/B/metrics/runtime.lcp_ms/high")), 408, 0.5);
    assert_int_equal(json_object_size(at(json, "comparisons")), 1);
    assert_string_equal(json_string_value(at(json, "calibration/verdict")), "pass");
    assert_near(json_number_value(at(json, "calibration/rows/1/fieldMs")), 500, 0);
    assert_near(json_number_value(at(json, "conditions/bandwidthMbps")), 9, 0);
    assert_int_equal(json_integer_value(at(json, "machine/timers")), 100);

    g_autoptr(Text) text = text_new(false);
    report_replay_text(text, play->replay, next);
    assert_contains(text->out->str, "Verdict on B against A: slower (LCP +400 ms, +40.0%; FCP +0 ms)");
    assert_contains(text->out->str, "+392 to +408");
    assert_null(strstr(text->out->str, "nan"));
}

static void a_gain_is_not_green_unless_the_page_is_the_same(G_GNUC_UNUSED void **state)
{
    static const char *const words[] = {"faster, but a page differs", "faster, but a page is UNKNOWN"};
    for (int i = 0; i < 2; i++) {
        g_autoptr(Play) play = play_new(2);
        assert_true(play_run(play, script_b_slower));
        Variant *candidate = play->replay->trial->variants->pdata[1];
        candidate->comparison.verdict = VERDICT_FASTER;
        assert_int_equal(parity_verdict_tone(candidate), TONE_GOOD);
        trial_add_concern(play->replay->trial, candidate, i ? CONCERN_PARITY_UNKNOWN : CONCERN_PARITY, "a doubt");
        assert_int_equal(parity_verdict_tone(candidate), i ? TONE_DOUBTFUL : TONE_BAD);
        g_autoptr(Text) text = text_new(false);
        report_replay_text(text, play->replay, NULL);
        assert_contains(text->out->str, words[i]);
    }
}

static void miss_operation(Load *load, ServerLog *log, const char *body, double start_ms)
{
    static GBytes *bodies[2];
    GBytes **slot = &bodies[start_ms > load->lcp_ms];
    *slot = *slot ? *slot : g_bytes_new_static(body, strlen(body));
    LoadRequest *request = fixture_request(load, PAGE "graphql", "Fetch", start_ms);
    request->status = 404;
    request->request_body = *slot;
    Miss *miss = fixture_miss(log, PAGE "graphql");
    miss->operation = g_strdup(body);
    miss->nearest_method = g_strdup("GET");
    miss->nearest_url = g_strdup(PAGE "graphql");
    miss->difference = g_strdup("another operation");
}

static void script_new_calls(Load *load, ServerLog *log, guint variant, G_GNUC_UNUSED guint count)
{
    fixture_end_at(load, PAGE "#/welcome");
    if (variant == 0)
        return;
    fixture_request(load, PAGE "quote", "Fetch", 200);
    fixture_miss(log, PAGE "quote");
    g_ptr_array_add(log->stubbed, g_ptr_array_steal_index(log->misses, 0));
    miss_operation(load, log, "Basket", 300);
    miss_operation(load, log, "Coupons", 2000);
}

static void concerns_stand_beside_the_verdict(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(2);
    play->replay->options.calibrate = true;
    assert_true(play_run(play, script_new_calls));
    g_autoptr(json_t) next = json_object();
    remedies_add(next, play->replay, "again");
    g_autoptr(json_t) json = report_replay_json(play->replay, next);
    const char *const rows[][2] = {
        {"comparisons/B/concerns/0/kind", "unrecorded"},
        {"comparisons/B/concerns/1/kind", "stub"},
        {"comparisons/B/concerns/3/variant", "A"},
        {"calibration/concerns/0/kind", "final-url"},
        {"variants/B/unrecorded/1/operation", "Coupons"},
        {"variants/B/unrecorded/1/nearest/difference", "another operation"},
        {"variants/B/stubbed/0/url", PAGE "quote"},
        {"next/stub", "again --runs 5 --stub 'GET " PAGE "graphql=FILE'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(json_string_value(at(json, rows[i][0])), rows[i][1]);
    assert_true(json_is_false(at(json, "variants/B/unrecorded/1/beforeLcp")));
    assert_contains(json_string_value(at(json, "next/append")), "record --append");

    g_autoptr(Text) text = text_new(false);
    report_replay_text(text, play->replay, next);
    assert_contains(text->out->str, "the field)\n  but A: the page ended at " PAGE "#/welcome, not at");
    assert_contains(text->out->str,
                    "FCP +0 ms)\n  but B: 2 unrecorded requests got a 404; GET " PAGE "graphql (Basket)");
    assert_contains(text->out->str, "(Coupons)\n    nearest: GET " PAGE "graphql; another operation\n");
    assert_null(strstr(text->out->str, "warning:"));
}

static void an_invalid_replay_says_so(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(2);
    assert_true(play_run(play, script_busy));
    g_autoptr(json_t) next = next_for_replay(play->replay, "again");
    g_autoptr(json_t) json = report_replay_json(play->replay, next);
    assert_true(json_is_false(at(json, "valid")));
    assert_contains(json_string_value(at(json, "invalidReasons/0")), "--allow-busy");
    assert_contains(json_string_value(at(json, "voidLoads/0/reason")), "0.50 of 4 cores");
    assert_string_equal(json_string_value(at(json, "next/replay")), "again --runs 5");
    g_autoptr(Text) text = text_new(false);
    report_replay_text(text, play->replay, next);
    assert_contains(text->out->str, "not valid: the machine stayed busy");
}

static void an_archive_shows_its_evidence_as_text(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(1);
    Archive *archive = play->archive;
    HostGroup *group = archive->network->groups->pdata[0];
    fitted_set(&group->rtt_ms, 61.5, BASIS_LOWER_BOUND, "three\033[2J handshakes");
    archive->gate = g_strdup("$(it's)");
    fixture_gap(archive);
    int64_t now_s = archive->recorded_at_s + 3 * 3600;

    g_autoptr(json_t) next = next_for_archive(archive, NULL);
    g_autoptr(json_t) json = report_archive_json(archive, now_s, next);
    assert_true(json_is_false(at(json, "complete")));
    assert_near(json_number_value(at(json, "network/rttMs")), 61.5, 0);
    assert_near(json_number_value(at(json, "ageHours")), 3, 0);
    assert_string_equal(json_string_value(at(json, "gaps/0/url")), PAGE "late");
    g_auto(GStrv) words = NULL;
    assert_true(g_shell_parse_argv(json_string_value(at(json, "next/record")), NULL, &words, NULL));
    assert_true(g_strv_contains((const char *const *)words, "$(it's)"));
    assert_true(g_strv_contains((const char *const *)words, "/archives/my site"));

    g_autoptr(Text) text = text_new(false);
    report_archive_text(text, archive, now_s, next);
    assert_true(g_regex_match_simple("round trip +61.5 ms +lower-bound +three .2J handshakes", text->out->str, 0, 0));
    assert_null(strchr(text->out->str, '\033'));
    for (const FittedField *field = host_group_fields; field->key; field++)
        assert_contains(text->out->str, field->label);
}

static void an_archive_without_paints_is_served_not_calibrated(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(1);
    Archive *archive = play->archive;
    archive->field_ms[ROW_LCP] = NAN;
    g_autoptr(json_t) next = next_for_archive(archive, NULL);
    assert_int_equal(json_object_size(next), 1);
    assert_string_equal(json_text_at(next, "serve"), "reprise serve --archive '/archives/my site'");
    g_autoptr(Text) text = text_new(false);
    report_archive_text(text, archive, archive->recorded_at_s, next);
    assert_null(strstr(text->out->str, "Field medians"));

    archive_add_entry(archive)->is_page = true;
    g_autoptr(json_t) with_page = next_for_archive(archive, NULL);
    assert_int_equal(json_object_size(with_page), 2);
    assert_contains(json_text_at(with_page, "compare"), "candidate=");
}

static void recording_again_asks_for_the_cookies(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(1);
    fixture_gap(play->archive);
    g_ptr_array_add(play->archive->cookie_names, g_strdup("$session"));
    for (int i = 1; i < 300; i++)
        g_ptr_array_add(play->archive->cookie_names, g_strdup_printf("c%d", i));
    g_autoptr(json_t) next = next_for_archive(play->archive, NULL);
    const char *command = json_string_value(at(next, "record"));
    assert_contains(command, " --cookie '$session=VALUE' --cookie c1=VALUE ");
    assert_contains(command, " --cookie c199=VALUE --settle ");
}

static void recording_again_records_the_same(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(1);
    Archive *archive = play->archive;
    fixture_gap(archive);
    archive->attached = true;
    archive->variant = g_strdup("new");
    g_ptr_array_add(archive->given_cookies, g_strdup("v"));
    g_ptr_array_add(archive->given_headers, g_strdup("X-Key"));
    g_ptr_array_add(archive->given_mounts, g_strdup("https://cdn.test/"));
    g_autoptr(json_t) later = next_for_archive(archive, NULL), at_once = next_for_archive(archive, "again");
    assert_contains(json_text_at(later, "record"), " --config FILE --variant new ");
    assert_contains(json_text_at(later, "record"),
                    " --attach --cookie v=VALUE --header 'X-Key: VALUE' --mount https://cdn.test/ ");
    assert_string_equal(json_text_at(at_once, "record"), "again --settle 3000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_align_by_what_is_seen),
        cmocka_unit_test(a_replay_keeps_the_contract),
        cmocka_unit_test(a_gain_is_not_green_unless_the_page_is_the_same),
        cmocka_unit_test(concerns_stand_beside_the_verdict),
        cmocka_unit_test(an_invalid_replay_says_so),
        cmocka_unit_test(an_archive_shows_its_evidence_as_text),
        cmocka_unit_test(recording_again_asks_for_the_cookies),
        cmocka_unit_test(an_archive_without_paints_is_served_not_calibrated),
        cmocka_unit_test(recording_again_records_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
