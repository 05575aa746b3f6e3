/* A trial under a rule: when it stops, and what it says of its noise and its budgets. */
#include "check.h"
#include "fixtures.h"
#include "harness/cli/command.h"
#include "harness/cli/judging.h"
#include "harness/report/next.h"
#include "harness/report/report.h"
#include "recorder/waterfall.h"

#include <math.h>

static bool read_rule(const char *line, guint builds, Rule *rule, GError **error)
{
    g_auto(GStrv) words = g_strsplit(line, "|", -1);
    g_autoptr(Arguments) arguments = arguments_parse("replay", replay_command.flags, (const char *const *)words, error);
    return arguments && judging_read(arguments, FLAG_PAIRS, builds, REPLAY_RUNS, rule, error);
}

/* `line` has the flags, with '|' between words. */
static Play *play_with(guint builds, const char *line, Script script)
{
    Play *play = play_new(builds);
    assert_true(read_rule(line, builds, &play->replay->trial->rule, NULL));
    assert_true(play_run(play, script));
    return play;
}

static char *text_of(const Play *play)
{
    g_autoptr(Text) text = text_new(false);
    g_autoptr(json_t) next = next_for_replay(play->replay, "again");
    report_replay_text(text, play->replay, next);
    return g_strdup(text->out->str);
}

static char *json_of(const Play *play)
{
    g_autoptr(json_t) next = json_object();
    g_autoptr(json_t) json = report_replay_json(play->replay, next);
    return json_dumps(json, JSON_COMPACT | JSON_PLAIN_NUMBERS);
}

static void a_clear_answer_stops_at_the_first_look(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_with(3, "", script_b_slower);
    assert_string_equal(play->order->str, "abcABCCBABCAACBCABBAC");
    assert_int_equal(play->replay->trial->stop, STOP_KNOWN);
    assert_int_equal(play_variant(play, 1)->comparison.verdict, VERDICT_SLOWER);
    assert_int_equal(play_variant(play, 2)->comparison.verdict, VERDICT_SAME);
    g_autoptr(Play) alone = play_with(1, "", script_quiet);
    assert_string_equal(alone->order->str, "aAAAAA");
}

/* The last of `builds` is by turns slower and quicker. */
static void wobble(Load *load, guint variant, guint count, guint builds, double ms)
{
    load->lcp_ms += variant + 1 < builds ? 0 : count / builds % 2 ? ms : -ms;
}

static void script_c_wobbles(Load *load, G_GNUC_UNUSED ServerLog *log, guint variant, guint count)
{
    wobble(load, variant, count, 3, 25);
}

static void sampling_goes_on_for_the_noisiest_build(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_with(3, "", script_c_wobbles);
    assert_int_equal(trial_rounds(play->replay->trial), 10);
    assert_int_equal(play_variant(play, 2)->comparison.verdict, VERDICT_SAME);
}

static void script_b_wobbles(Load *load, G_GNUC_UNUSED ServerLog *log, guint variant, guint count)
{
    wobble(load, variant, count, 2, 100);
}

static void time_ends_what_noise_does_not(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *line;
        guint rounds;
        Stop stop;
    } rows[] = {{"", 28, STOP_TIME},
                {"--max-time|44", 10, STOP_TIME},
                {"--max-time|43", 8, STOP_TIME},
                {"--max-time|1", 2, STOP_TIME},
                {"--max-time|9999|--threshold|5", 100, STOP_MOST},
                {"--runs|7", 7, STOP_RUNS}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Play) play = play_with(2, rows[i].line, script_b_wobbles);
        assert_int_equal(trial_rounds(play->replay->trial), rows[i].rounds);
        assert_int_equal(play->replay->trial->stop, rows[i].stop);
        assert_int_equal(play_variant(play, 1)->comparison.verdict, VERDICT_INCONCLUSIVE);
    }
}

static void the_pairs_that_it_asks_for_do_settle_it(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_with(2, "--runs|20", script_b_wobbles);
    g_autofree char *text = text_of(play), *json = json_of(play);
    assert_contains(text, "it would take about 28 more pairs");
    assert_contains(text, "again --runs 72");
    assert_contains(text, "two humps: the LCP of B was about 900 ms in 10 loads, and about 1100 ms in 10");
    assert_contains(json, "\"morePairs\":28,");
    g_autoptr(Play) longer = play_with(2, "--runs|48", script_b_wobbles);
    assert_int_equal(play_variant(longer, 1)->comparison.verdict, VERDICT_SAME);
}

static void script_no_fcp(Load *load, G_GNUC_UNUSED ServerLog *log, G_GNUC_UNUSED guint variant,
                          G_GNUC_UNUSED guint count)
{
    load->fcp_ms = NAN;
}

static void no_run_is_advised_that_cannot_settle_it(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *line;
        Script script;
        const char *text;
    } rows[] = {{"--threshold|5", script_b_wobbles, "a run has at most 100; raise --threshold"},
                {"--threshold|0", script_quiet, "a run has at most 100; raise --threshold"},
                {"--runs|100|--threshold|18", script_b_wobbles, "a run has at most 100"},
                {"--runs|4", script_no_fcp, "no pair has an FCP"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Play) play = play_with(2, rows[i].line, rows[i].script);
        g_autofree char *text = text_of(play);
        assert_contains(text, rows[i].text);
        assert_null(strstr(text, "again --runs"));
    }
}

static void a_busy_machine_is_not_sampled_on(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_with(2, "", script_busy);
    assert_int_equal(play->replay->trial->stop, STOP_INVALID);
    assert_int_equal(trial_rounds(play->replay->trial), LOOKS_FIRST);
    assert_int_equal(play_variant(play, 1)->comparison.more_pairs, 0);
}

static void script_one_stall(Load *load, G_GNUC_UNUSED ServerLog *log, guint variant, guint count)
{
    load->lcp_ms += !variant ? 0 : count / 2 == 3 ? 900 : -100;
}

static void an_outlier_is_named_and_stays_in(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_with(2, "--runs|6", script_one_stall);
    g_autofree char *text = text_of(play), *json = json_of(play);
    assert_contains(text, "against A: inconclusive (LCP +67 ms");
    assert_contains(text, "outlier: the LCP changed by +900 ms in pair 4, and usually by -100 ms");
    assert_contains(json, "\"verdictWithoutOutliers\":\"faster\",\"humps\":[]");
}

static void script_b_paints_other(Load *load, G_GNUC_UNUSED ServerLog *log, guint variant, G_GNUC_UNUSED guint count)
{
    if (!variant)
        return;
    load->lcp_ms -= 100;
    g_free(load->lcp_element);
    load->lcp_element = g_strdup("div.skeleton");
}

static void the_threshold_decides_and_a_gain_on_another_element_is_flagged(G_GNUC_UNUSED void **state)
{
    const char *const rows[][2] = {{"", "faster"}, {"--threshold|15%", "same"}, {"--threshold|0.12s,1%", "same"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Play) play = play_with(2, rows[i][0], script_b_paints_other);
        assert_string_equal(verdict_name(play_variant(play, 1)->comparison.verdict), rows[i][1]);
        g_autofree char *json = json_of(play);
        assert_int_equal(strstr(json, "\"kind\":\"lcp-element\"") != NULL, i == 0);
    }
}

static char *const *renamed;

static void script_renamed(Load *load, G_GNUC_UNUSED ServerLog *log, guint variant, G_GNUC_UNUSED guint count)
{
    load->lcp_ms -= variant ? 100 : 0;
    g_free(load->lcp_element);
    load->lcp_element = g_strdup(variant ? renamed[0] : "h1._title_1x9k2");
    load->lcp_size = variant ? g_ascii_strtod(renamed[1], NULL) : 5000;
}

static void a_new_class_name_alone_is_no_other_element(G_GNUC_UNUSED void **state)
{
    char *const rows[][3] = {
        {"h1._title_8fq0w", "5000", NULL}, {"h1.loading", "3000", "flagged"}, {"h2._title_1x9k2", "5000", "flagged"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        renamed = rows[i];
        g_autoptr(Play) play = play_with(2, "", script_renamed);
        g_autofree char *json = json_of(play);
        assert_int_equal(strstr(json, "\"kind\":\"lcp-element\"") != NULL, rows[i][2] != NULL);
    }
}

static const char *const *images;

static void script_images(Load *load, G_GNUC_UNUSED ServerLog *log, guint variant, G_GNUC_UNUSED guint count)
{
    load->lcp_ms -= variant ? 100 : 0;
    load->lcp_url = g_strdup(images[variant]);
    fixture_request(load, images[variant], "Image", 200);
}

static void a_gain_on_another_image_is_flagged(G_GNUC_UNUSED void **state)
{
    const char *const rows[][3] = {
        {PAGE "hero.jpg", PAGE "thumb.jpg", "flagged"},
        {PAGE "p/1/main.jpg", PAGE "p/2/main.jpg", "flagged"},
        {PAGE "image?url=hero.jpg&w=640", PAGE "image?url=logo.jpg&w=640", "flagged"},
        {PAGE "image?url=hero.jpg&w=640", PAGE "image?url=hero.jpg&w=320", NULL},
        {PAGE "assets/hero-B7d0sLmw.jpg", "https://cdn.test/assets/hero-Ck2f9aQx.webp", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        images = rows[i];
        g_autoptr(Play) play = play_with(2, "", script_images);
        g_autofree char *json = json_of(play);
        assert_int_equal(strstr(json, "\"kind\":\"lcp-element\"") != NULL, rows[i][2] != NULL);
    }
}

static void script_b_at_times_paints_other(Load *load, ServerLog *log, guint variant, guint count)
{
    if (count / 2 % 3 == 0)
        script_b_paints_other(load, log, variant, count);
    else if (variant)
        load->lcp_ms -= 100;
}

static void a_gain_on_another_element_in_some_pairs_is_flagged(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_with(2, "", script_b_at_times_paints_other);
    g_autofree char *text = text_of(play);
    assert_contains(text, "but B: the LCP element is div.skeleton, but h1 in A (they differ in 2 of 6 pairs)");
}

static void script_lacks_data(Load *load, ServerLog *log, G_GNUC_UNUSED guint variant, G_GNUC_UNUSED guint count)
{
    fixture_request(load, PAGE "api", "Fetch", 300);
    fixture_miss(log, PAGE "api");
    g_ptr_array_add(load->errors, g_strdup("no data"));
}

static void script_b_lacks_data(Load *load, ServerLog *log, guint variant, guint count)
{
    if (variant)
        script_lacks_data(load, log, variant, count);
}

static void a_broken_page_keeps_no_budget(G_GNUC_UNUSED void **state)
{
    for (guint builds = 1; builds <= 2; builds++) {
        g_autoptr(Play) play =
            play_with(builds, "--budget|lcp=2500", builds > 1 ? script_b_lacks_data : script_lacks_data);
        assert_int_equal(command_judge(play->replay), STATUS_FAILED);
        g_autofree char *text = text_of(play);
        assert_contains(text, "it keeps no budget, as another page seems to have been measured");
    }
}

static void script_fails_silently(Load *load, ServerLog *log, guint variant, guint count)
{
    script_lacks_data(load, log, variant, count);
    g_ptr_array_set_size(load->errors, 0);
}

static void a_lone_build_is_held_to_the_recorded_element(G_GNUC_UNUSED void **state)
{
    for (guint is_other = 0; is_other < 2; is_other++) {
        g_autoptr(Play) play = play_new(1);
        g_autoptr(Load) recorded = fixture_load();
        g_free(recorded->lcp_element);
        recorded->lcp_element = g_strdup(is_other ? "img.hero" : "h1");
        g_ptr_array_add(play->archive->runs, waterfall_from_load(play->archive, recorded));
        play->replay->trial->rule.budgets[METRIC_LCP] = 2500;
        assert_true(play_run(play, script_fails_silently));
        assert_int_equal(command_judge(play->replay), is_other ? STATUS_FAILED : STATUS_DONE);
    }
}

static void budgets_bind_all_but_the_base(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) kept = play_with(2, "--budget|LCP = 0.9 s, runtime.fcp_ms=500", script_b_paints_other);
    assert_int_equal(command_judge(kept->replay), STATUS_DONE);
    g_autoptr(Play) broken = play_with(1, "--budget|lcp=999|--budget|transfer=1MB", script_quiet);
    assert_int_equal(command_judge(broken->replay), STATUS_FAILED);
    g_autofree char *text = text_of(broken);
    assert_contains(text, "Budget for the LCP of A: broken (1000 ms against 999 ms; 5 of 5 loads were over)");
    assert_contains(text, " kB against 1000 kB; 0 of 5");
}

static void a_doubtful_rule_is_refused(G_GNUC_UNUSED void **state)
{
    const char *const rows[][2] = {
        {"--threshold|2,5%", "--threshold cannot"}, {"--threshold|-5", "--threshold cannot"},
        {"--threshold|5,10", "--threshold cannot"}, {"--threshold|101%", "--threshold cannot"},
        {"--budget|2500", "METRIC=LIMIT"},          {"--budget|inp=200", "METRIC=LIMIT"},
        {"--budget|lcp=2,500", "lcp to '2,500'"},   {"--budget|lcp=3kB", "lcp to '3kB'"},
        {"--budget|lcp=1,lcp=2", "twice"},          {"--runs|4|--max-time|9", "--max-time"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Rule rule;
        g_autoptr(GError) error = NULL;
        assert_false(read_rule(rows[i][0], 2, &rule, &error));
        assert_contains(error->message, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clear_answer_stops_at_the_first_look),
        cmocka_unit_test(sampling_goes_on_for_the_noisiest_build),
        cmocka_unit_test(time_ends_what_noise_does_not),
        cmocka_unit_test(the_pairs_that_it_asks_for_do_settle_it),
        cmocka_unit_test(no_run_is_advised_that_cannot_settle_it),
        cmocka_unit_test(a_busy_machine_is_not_sampled_on),
        cmocka_unit_test(an_outlier_is_named_and_stays_in),
        cmocka_unit_test(the_threshold_decides_and_a_gain_on_another_element_is_flagged),
        cmocka_unit_test(a_new_class_name_alone_is_no_other_element),
        cmocka_unit_test(a_gain_on_another_image_is_flagged),
        cmocka_unit_test(a_gain_on_another_element_in_some_pairs_is_flagged),
        cmocka_unit_test(a_broken_page_keeps_no_budget),
        cmocka_unit_test(a_lone_build_is_held_to_the_recorded_element),
        cmocka_unit_test(budgets_bind_all_but_the_base),
        cmocka_unit_test(a_doubtful_rule_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
