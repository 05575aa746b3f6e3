#include "base/scratch.h"
#include "grid.h"
#include "harness/report/sweep.h"

static Sweep *swept(const ReplayOptions *options, const char *networks)
{
    Sweep *sweep = grid_new(options, networks);
    assert_true(sweep_measure(sweep, grid_measure, NULL));
    sweep_conclude(sweep);
    return sweep;
}

static json_t *cell_at(const json_t *json, size_t index)
{
    return json_array_get(json_object_get(json_object_get(json, "sweep"), "cells"), index);
}

static void the_verdict_changes_only_between_cells_that_have_one(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    g_autoptr(Sweep) sweep = swept(&options, "slow,cable,far");
    g_autoptr(GArray) changes = sweep_changes(sweep);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        g_string_append_printf(found, "%s > %s; ", change->from->name, change->to->name);
    }
    assert_string_equal(found->str, "slow at 1x > far at 1x; slow at 4x > far at 4x; far at 1x > far at 4x; ");
    assert_int_equal(trial_rounds(sweep->cells[0].replay->trial), LOOKS_FIRST);
    assert_int_equal(trial_rounds(sweep->cells[2].replay->trial), RULE_MAX_ROUNDS);

    g_autoptr(json_t) json = grid_json(sweep);
    assert_true(json_is_true(json_object_get(json, "valid")));
    g_autoptr(Text) text = text_new(false);
    report_sweep_text(text, sweep, json_object_get(json, "next"));
    assert_true(g_regex_match_simple(
        "changes: faster on slow at 1x \\(LCP -\\d{3} ms\\), but same on far at 1x \\(LCP .\\d ms\\)\n", text->out->str,
        0, 0));
    assert_contains(text->out->str, "No verdict in 2 of 6 cells");
    assert_contains(text->out->str, "\nwarning: A: a doubt about the dist\n");
    assert_true(
        g_regex_match_simple("far +\\| +same +\\S+ +0 +6 +\\| +slower +\\+(299|30[01]) ", text->out->str, 0, 0));
}

static void a_cell_that_fails_spoils_only_itself(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    g_autoptr(Sweep) sweep = swept(&options, "fiber,3g,slow");
    g_autoptr(json_t) json = grid_json(sweep);
    assert_true(json_is_false(json_object_get(json, "valid")));
    assert_true(json_is_null(json_object_get(cell_at(json, 0), "result")));
    assert_string_equal(json_text_at(cell_at(json, 0), "error"), "3 loads of A could not be measured: no paint");
    assert_int_equal(cell_verdict(&sweep->cells[2], 1), VERDICT_INCONCLUSIVE);
    assert_int_equal(cell_verdict(&sweep->cells[5], 1), VERDICT_FASTER);
    assert_string_equal(json_text_at(json_object_get(json, "next"), "replay"), "reprise replay --network 3g");
    g_autoptr(Text) text = text_new(false);
    report_sweep_text(text, sweep, json_object_get(json, "next"));
    assert_contains(text->out->str, "not valid: 3g at 1x, 3g at 4x: the machine stayed busy");
    assert_contains(text->out->str, "not valid: fiber at 4x failed: 3 loads of A");
    assert_true(g_regex_match_simple("3g +\\| +not valid ", text->out->str, 0, 0));

    g_autoptr(Sweep) hopeless = grid_new(&options, "fiber");
    GError *error = NULL;
    assert_false(sweep_measure(hopeless, grid_measure, &error));
    assert_error_says(error, "no paint");
}

static bool lack_chrome(Replay *replay, GError **error)
{
    assert_true(replay->options.cpu_slowdown == 1);
    return error_set(error, "no Chrome");
}

static void bad_input_ends_a_sweep_in_its_first_cell(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    g_autoptr(Sweep) sweep = grid_new(&options, "slow");
    GError *error = NULL;
    assert_false(sweep_measure(sweep, lack_chrome, &error));
    assert_error_says(error, "no Chrome");
}

static void only_the_recorded_cell_is_calibrated(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    options.calibrate = true;
    options.rating = "3g";
    g_autoptr(Sweep) sweep = swept(&options, "slow,recorded");
    for (guint i = 0; i < sweep->cell_count; i++)
        assert_int_equal(sweep->cells[i].replay->calibration != NULL, i == 2);
    g_autoptr(GPtrArray) warnings = sweep_warnings(sweep);
    assert_contains(warnings->pdata[warnings->len - 1], "every network is 3g");
}

static void a_gain_that_leaves_the_lcp_is_a_change(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    options.seed = GRID_SEED_EARLY_FCP;
    g_autoptr(Sweep) sweep = swept(&options, "slow,far");
    Trial *trial = sweep->cells[3].replay->trial;
    trial_add_concern(trial, trial->variants->pdata[1], CONCERN_PARITY, "renders differently");
    g_autoptr(Text) text = text_new(false);
    report_sweep_text(text, sweep, NULL);
    assert_contains(text->out->str, "\n  but B: renders differently\n");
    assert_contains(text->out->str, "changes: faster on slow at 1x (LCP -");
    assert_contains(text->out->str, "but faster in FCP only on far at 1x");
    g_autoptr(json_t) json = grid_json(sweep);
    const json_t *change = json_array_get(json_object_get(json_object_get(json, "sweep"), "changes"), 0);
    assert_true(json_is_false(json_object_get(json_object_get(change, "from"), "fcpOnly")));
    assert_true(json_is_true(json_object_get(json_object_get(change, "to"), "fcpOnly")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gain_that_leaves_the_lcp_is_a_change),
        cmocka_unit_test(the_verdict_changes_only_between_cells_that_have_one),
        cmocka_unit_test(a_cell_that_fails_spoils_only_itself),
        cmocka_unit_test(bad_input_ends_a_sweep_in_its_first_cell),
        cmocka_unit_test(only_the_recorded_cell_is_calibrated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
