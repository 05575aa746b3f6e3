/* What goes into the HTML report. tests/e2e/report.test.mjs opens it. */
#include "check.h"
#include "fixtures.h"
#include "harness/html/html.h"
#include "shaper/units.h"

enum { SERVER_START_US = 7000000 };

static const json_t *load_of(const json_t *pictures, size_t variant)
{
    return json_array_get(json_object_get(pictures, "loads"), variant);
}

static const char *text_of(const json_t *pictures, size_t variant, size_t request, const char *key)
{
    return json_text_at(json_array_get(json_object_get(load_of(pictures, variant), "requests"), request), key);
}

static void script_hashed(Load *load, ServerLog *log G_GNUC_UNUSED, guint variant, guint count)
{
    load->lcp_ms += 10 * count;
    fixture_request(load, variant ? PAGE "app-Ck2f9aQx.js" : PAGE "app-B7d0sLmw.js", "Script", 200);
    fixture_request(load, variant ? PAGE "added.css" : PAGE "removed.png", variant ? "Stylesheet" : "Image", 300);
}

static void a_request_shares_a_row_with_its_counterpart(void **state G_GNUC_UNUSED)
{
    g_autoptr(Play) play = play_new(2);
    assert_true(play_run(play, script_hashed));
    g_autoptr(json_t) pictures = html_pictures_of_replay(play->replay);
    assert_string_equal(text_of(pictures, 1, 1, "url"), PAGE "app-Ck2f9aQx.js");
    assert_string_equal(text_of(pictures, 1, 1, "key"), text_of(pictures, 0, 1, "key"));
    assert_string_not_equal(text_of(pictures, 1, 2, "key"), text_of(pictures, 0, 2, "key"));
    assert_near(json_number_at(load_of(pictures, 1), "lcpMs", 0),
                variant_median_sample(play_variant(play, 1))->metrics[METRIC_LCP], 0);
    assert_true(json_is_null(json_object_get(load_of(pictures, 0), "traffic")));
    assert_null(json_object_get(pictures, "field"));
}

static void script_traffic(Load *load, ServerLog *log, guint variant G_GNUC_UNUSED, guint count G_GNUC_UNUSED)
{
    const int64_t bytes_at_ms[][2] = {{1, -5}, {2, 99}, {10, 100}, {20, 119}, {400, 165}, {8, METER_MOST_MS}};
    load->origin_us = SERVER_START_US + 100000;
    log->meter = meter_new(SERVER_START_US * NS_PER_US);
    for (size_t i = 0; i < G_N_ELEMENTS(bytes_at_ms); i++)
        meter_add(log->meter, SERVER_START_US * NS_PER_US + bytes_at_ms[i][1] * NS_PER_MS, (uint64_t)bytes_at_ms[i][0]);
}

static void traffic_counts_from_the_start_of_navigation(void **state G_GNUC_UNUSED)
{
    g_autoptr(Play) play = play_new(1);
    assert_true(play_run(play, script_traffic));
    g_autoptr(json_t) pictures = html_pictures_of_trial(play->replay->trial);
    g_autofree char *traffic = json_dumps(json_object_get(load_of(pictures, 0), "traffic"), JSON_COMPACT);
    assert_string_equal(traffic, "{\"stepMs\":20,\"bytes\":[30,0,0,400]}");
}

static void no_text_can_end_its_element(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = json_pack("{ss}", "</script><!--", "\\<script>");
    g_autofree char *page = html_report(result, NULL);
    assert_contains(page, "id=\"result\">{\"\\u003c/script>\\u003c!--\":\"\\\\\\u003cscript>\"}</script>");
    assert_contains(page, "id=\"pictures\">null</script>");
}

static void a_sweep_keeps_the_films_that_fit(void **state G_GNUC_UNUSED)
{
    g_autofree char *jpeg = g_strnfill(11000000, 'A');
    g_autoptr(json_t) result = json_object();
    g_autoptr(json_t) pictures = json_pack("{s[{s[s]} n {s[s]}]}", "cells", "films", jpeg, "films", jpeg);
    g_autofree char *page = html_report(result, pictures);
    assert_non_null(strstr(page, "AAAA\"]},null,{\"filmsLeftOut\":true}]}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_request_shares_a_row_with_its_counterpart),
                                       cmocka_unit_test(traffic_counts_from_the_start_of_navigation),
                                       cmocka_unit_test(no_text_can_end_its_element),
                                       cmocka_unit_test(a_sweep_keeps_the_films_that_fit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
