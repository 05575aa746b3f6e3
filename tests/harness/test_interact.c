/* The rounds and verdicts of `interact`, on made-up loads with seeded noise. */
#include "check.h"
#include "fixtures.h"
#include "harness/interact/outcome.h"
#include "harness/interact/result.h"
#include "harness/replay/answers.h"
#include "harness/report/markdown.h"

#include <math.h>

enum { SCROLL, CLICK, SEARCH, PHASES, LOAD_S = 3 };

typedef struct {
    guint build, round; /* both from 0 */
    PhaseReading *phases;
    Sample *sample;
    guint loads; /* before this one */
    GError **error;
} Turn;

typedef void (*Twist)(Turn turn);

typedef struct {
    Play *fixture; /* for its archive */
    Workload *workload;
    Interaction *interaction;
    GRand *dice;
    double noise_ms;
    Twist twist;
    GString *order;
    json_t *result;
} Game;

static void game_free(Game *game)
{
    interaction_free(game->interaction);
    workload_free(game->workload);
    play_free(game->fixture);
    g_rand_free(game->dice);
    g_string_free(game->order, TRUE);
    json_decref(game->result);
    g_free(game);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Game, game_free)

static gint64 clock_us;

static gint64 read_clock(void)
{
    return clock_us;
}

/* Skewed, as times are, with a deviation of `noise_ms`. */
static double delay(const Game *game)
{
    return -log((1 - g_rand_double(game->dice)) * (1 - g_rand_double(game->dice))) * game->noise_ms / G_SQRT2;
}

static PhaseReading usual_phase(const Game *game, guint phase)
{
    double task_ms = 40 + delay(game);
    bool is_long = task_ms > 50, drops = g_rand_double(game->dice) < game->noise_ms / 200;
    return (PhaseReading){.duration_ms = 1000 + delay(game),
                          .frames = 60,
                          .frame_gap_p95_ms = drops ? 33.3 : 16.7,
                          .frame_gap_worst_ms = 50,
                          .long_tasks = is_long,
                          .long_tasks_ms = is_long ? task_ms : 0,
                          .inp_ms = phase == SCROLL ? NAN : 8 * round(task_ms / 8),
                          .script_ms = 150,
                          .layout_ms = 50,
                          .task_ms = 260 + task_ms + delay(game) / 2,
                          .measures = g_array_new(FALSE, FALSE, sizeof(PageMeasure)),
                          .scrolled_px = phase == SCROLL ? 3000 : 0,
                          .height_px = 9000,
                          .filled_percent = phase == SCROLL ? 70 : NAN};
}

static void clear_phase(void *reading)
{
    g_array_unref(((PhaseReading *)reading)->measures);
}

static Sample *load_made_up(void *data, guint build, uint64_t seed, bool warm_up, GError **error)
{
    Game *game = data;
    g_autoptr(Load) load = fixture_load();
    g_autoptr(ServerLog) log = fixture_log();
    Sample *sample = answers_sample(game->fixture->archive, load, log);
    sample->renderer = g_strdup("software");
    sample->playing = g_new0(Playing, 1);
    GArray *phases = sample->playing->phases = g_array_new(FALSE, FALSE, sizeof(PhaseReading));
    g_array_set_clear_func(phases, clear_phase);
    for (guint phase = 0; phase < PHASES; phase++) {
        PhaseReading reading = usual_phase(game, phase);
        g_array_append_val(phases, reading);
    }
    if (game->twist)
        game->twist(
            (Turn){build, (guint)(seed >> 32), (PhaseReading *)phases->data, sample, (guint)game->order->len, error});
    g_string_append_c(game->order, (char)((warm_up ? 'a' : 'A') + build));
    clock_us += (gint64)LOAD_S * G_USEC_PER_SEC;
    if (*error)
        g_clear_pointer(&sample, sample_free);
    return sample;
}

static Game *game_new(guint builds, guint32 seed, double noise_ms)
{
    Game *game = g_new(Game, 1);
    *game = (Game){.fixture = play_new(0),
                   .workload = workload_new("made up"),
                   .dice = g_rand_new_with_seed(seed),
                   .noise_ms = noise_ms,
                   .order = g_string_new(NULL)};
    workload_add_phase(game->workload, "scroll");
    workload_add_phase(game->workload, "click");
    g_array_append_val(workload_add_phase(game->workload, "se|arch")->steps, (Step){.kind = STEP_WAIT});
    ReplayOptions options = replay_options_recorded(game->fixture->archive);
    options.rule.rounds = builds == 1 ? INTERACTION_RUNS : 0;
    game->interaction = interaction_new(&options, game->workload);
    game->interaction->trial->cores = 4;
    for (guint i = 0; i < builds; i++)
        trial_add_variant(game->interaction->trial, (char[]){(char)('A' + i), '\0'}, NULL);
    return game;
}

static Game *play_out(Game *game, Twist twist)
{
    game->twist = twist;
    assert_true(interaction_play(game->interaction, load_made_up, game, read_clock, NULL));
    interaction_conclude(game->interaction);
    return game;
}

static Game *described(Game *game)
{
    game->result = interaction_to_json(game->interaction);
    return game;
}

static Game *played(guint builds, Twist twist)
{
    return described(play_out(game_new(builds, 1, 3), twist));
}

static const json_t *member(const Game *game, const char *group, const char *name)
{
    return json_object_get(json_object_get(game->result, group), name);
}

static const char *said(const Game *game, const char *name, const char *key)
{
    return json_text_at(member(game, "comparisons", name), key);
}

static size_t phases_of(const Game *game, const char *name)
{
    return json_array_size(json_object_get(member(game, "variants", name), "phases"));
}

static char *text_of(const Game *game)
{
    g_autoptr(Text) text = text_new(false);
    interaction_to_text(text, game->interaction, game->result);
    return g_strdup(text->out->str);
}

static void assert_verdict(Twist twist, const char *verdict, const char *part)
{
    g_autoptr(Game) game = played(2, twist);
    g_autofree char *text = text_of(game), *markdown = report_markdown(game->result);
    assert_string_equal(said(game, "B", "verdict"), verdict);
    assert_contains(text, part);
    assert_contains(markdown, verdict);
    assert_null(strstr(markdown, "`?`"));
    assert_int_equal(interaction_failed(game->interaction), strstr("slower mixed rejected", verdict) != NULL);
}

/* Of `trials` with at most `most_pairs` pairs. */
static guint count_verdicts(Twist twist, double noise_ms, guint runs, guint trials, guint most_pairs, guint mask)
{
    guint count = 0;
    for (guint32 seed = 0; seed < trials; seed++) {
        g_autoptr(Game) game = game_new(2, seed, noise_ms);
        game->interaction->trial->rule.rounds = runs;
        game->interaction->trial->rule.time_s = 2 * LOAD_S * (most_pairs + 1);
        const Outcome *outcome = play_out(game, twist)->interaction->outcomes->pdata[1];
        assert_true(outcome->pairs <= most_pairs);
        count += mask >> outcome->verdict & 1;
    }
    return count;
}

static void equal_builds_show_no_change(G_GNUC_UNUSED void **state)
{
    const guint changes = 1 << VERDICT_FASTER | 1 << VERDICT_SLOWER | 1 << VERDICT_MIXED;
    assert_in_range(count_verdicts(NULL, 80, 0, 120, 12, changes), 0, 2);
    assert_in_range(count_verdicts(NULL, 80, 3, 200, 3, changes), 0, 8);
    assert_in_range(count_verdicts(NULL, 5, 0, 30, 10, 1 << VERDICT_SAME), 27, 30);
}

static void more_work(Turn turn)
{
    turn.phases[SCROLL].task_ms += 60 * turn.build;
}

static void a_small_regression_is_found_in_ten_pairs(G_GNUC_UNUSED void **state)
{
    assert_in_range(count_verdicts(more_work, 10, 0, 60, 10, 1 << VERDICT_SLOWER), 57, 60);
}

static void less_work(Turn turn)
{
    turn.phases[SCROLL].task_ms -= 100 * turn.build;
}

static void hides_a_loss(Turn turn)
{
    less_work(turn);
    g_autoptr(GRand) dice = g_rand_new_with_seed((guint32)(turn.phases[CLICK].task_ms * 1e6));
    turn.phases[CLICK].task_ms += 70 * turn.build + g_rand_double_range(dice, 0, 400);
}

static void noise_in_one_phase_lets_no_loss_pass_for_a_gain(G_GNUC_UNUSED void **state)
{
    const guint good = 1 << VERDICT_FASTER | 1 << VERDICT_SAME;
    assert_in_range(count_verdicts(hides_a_loss, 3, 0, 100, 6, good), 0, 2);
    assert_in_range(count_verdicts(hides_a_loss, 3, 3, 100, 3, good), 0, 3);
    assert_in_range(count_verdicts(less_work, 10, 0, 30, 10, 1 << VERDICT_FASTER), 28, 30);
    assert_in_range(count_verdicts(less_work, 3, 3, 50, 3, 1 << VERDICT_FASTER), 40, 50);
}

static void helps_and_hurts(Turn turn)
{
    less_work(turn);
    turn.phases[CLICK].inp_ms += 80 * turn.build;
}

static void drops_a_frame(Turn turn)
{
    turn.phases[SCROLL].frame_gap_p95_ms = turn.build ? 33.3 : 16.7;
}

static void moves_work(Turn turn)
{
    turn.phases[CLICK].script_ms -= 120 * turn.build;
    turn.phases[CLICK].layout_ms += 120 * turn.build;
    PageMeasure measure = {"draw <b>", 1, 10 + 500 * turn.build};
    g_array_append_val(turn.phases[CLICK].measures, measure);
}

static void crosses_the_long_task_line(Turn turn)
{
    turn.phases[CLICK].long_tasks = 4 * turn.build;
    turn.phases[CLICK].long_tasks_ms = 4 * 52 * turn.build;
}

static void draws_more_frames(Turn turn)
{
    PhaseReading *phase = &turn.phases[SCROLL];
    phase->frames = turn.build ? 60 : 20;
    phase->frame_gap_p95_ms = turn.build ? 16.7 : 66.7;
    phase->task_ms = 5 * phase->frames;
}

static void yields_and_works_longer(Turn turn)
{
    PhaseReading *phase = &turn.phases[CLICK];
    phase->frames = turn.build ? 60 : 20;
    phase->long_tasks = !turn.build;
    phase->long_tasks_ms = turn.build ? 0 : 300;
    phase->task_ms = turn.build ? 900 : 320;
}

static void dilutes_a_long_gap(Turn turn)
{
    PhaseReading *phase = &turn.phases[SEARCH];
    phase->frames = turn.build ? 22 : 18;
    phase->duration_ms = turn.build ? 767 : 700;
    phase->frame_gap_p95_ms = turn.build ? 16.7 : 76.7;
}

static void answers_late(Turn turn)
{
    turn.phases[SEARCH].duration_ms += 400 * turn.build;
}

static void is_driven_slowly(Turn turn)
{
    turn.phases[CLICK].duration_ms += 400 * turn.build;
}

static void loses_a_figure(Turn turn)
{
    less_work(turn);
    turn.phases[CLICK].frame_gap_p95_ms = turn.build ? NAN : 16.7;
}

static void each_phase_counts_by_the_figures_that_decide(G_GNUC_UNUSED void **state)
{
    assert_verdict(NULL, "same", "not what a display showed");
    assert_verdict(less_work, "faster", "Better: main thread in scroll (-");
    assert_verdict(helps_and_hurts, "mixed", "Worse: INP in click (+");
    assert_verdict(drops_a_frame, "slower", "p95 frame gap in scroll (+17 ms)");
    assert_verdict(moves_work, "same", "measure draw <b>");
    assert_verdict(crosses_the_long_task_line, "same", "208 ms");
    assert_verdict(draws_more_frames, "faster", "Better: p95 frame gap in scroll");
    assert_verdict(yields_and_works_longer, "mixed", "Worse: main thread in click (+580 ms)");
    assert_verdict(dilutes_a_long_gap, "same", "-60.0 ms");
    assert_verdict(answers_late, "slower", "duration in se|arch");
    assert_verdict(is_driven_slowly, "same", "Phase click: same");
    assert_verdict(loses_a_figure, "inconclusive", "Not settled: p95 frame gap in click (one build lacks it)");

    g_autoptr(Game) game = played(2, helps_and_hurts), lenient = game_new(2, 1, 3);
    guint build, phase;
    assert_true(interaction_worst(game->interaction, &build, &phase));
    assert_int_equal(phase, CLICK);
    assert_string_equal(game->order->str, "abABBABAABABBA");
    lenient->interaction->has_threshold = true;
    lenient->interaction->trial->rule.threshold = (Threshold){200, 0};
    assert_string_equal(said(described(play_out(lenient, helps_and_hurts)), "B", "verdict"), "same");

    g_autoptr(Game) relative = game_new(2, 1, 3);
    relative->interaction->has_threshold = true;
    relative->interaction->trial->rule.threshold = (Threshold){0, 50};
    assert_string_equal(said(described(play_out(relative, less_work)), "B", "verdict"), "same");
}

static void b_skips_a_jump(Turn turn)
{
    turn.phases[SCROLL].task_ms -= 100 * (turn.build > 0);
    if (turn.build == 1 && turn.round == 1)
        turn.sample->playing->rejection = g_strdup("the jump did not land");
}

static void a_skips_a_jump(Turn turn)
{
    if (turn.build == 0 && turn.round == 2)
        turn.sample->playing->rejection = g_strdup("the jump did not land");
}

static void a_rejected_build_is_loaded_no_more(G_GNUC_UNUSED void **state)
{
    assert_verdict(b_skips_a_jump, "rejected", "the jump did not land");
    g_autoptr(Game) two = played(2, b_skips_a_jump), three = played(3, b_skips_a_jump);
    assert_string_equal(two->order->str, "abABB");
    assert_string_equal(json_text_at(json_object_get(two->result, "sampling"), "stop"), "rejected");
    assert_int_equal(phases_of(two, "B"), 0);
    assert_string_equal(three->order->str, "abcABCCBACAACCAAC");
    assert_string_equal(said(three, "B", "verdict"), "rejected");
    assert_string_equal(said(three, "C", "verdict"), "faster");
}

static void falls_back(Turn turn)
{
    less_work(turn);
    if (turn.round < 3)
        turn.sample->renderer[0] = 'S';
}

static void nothing_is_shown_of_a_rejected_base_or_of_two_renderers(G_GNUC_UNUSED void **state)
{
    const Twist twists[] = {a_skips_a_jump, falls_back};
    const char *const reasons[] = {"A was rejected: the jump", "from 'Software' to 'software'"};
    for (guint i = 0; i < 4; i++) {
        g_autoptr(Game) game = played(1 + i % 2, twists[i / 2]);
        g_autofree char *text = text_of(game), *markdown = report_markdown(game->result);
        assert_true(game->interaction->is_refused && json_is_false(json_object_get(game->result, "valid")));
        assert_contains(text, reasons[i / 2]);
        assert_contains(markdown, "Not valid");
        assert_null(strstr(text, "main thread"));
        assert_int_equal(phases_of(game, "A") + phases_of(game, "B"), 0);
        assert_in_range(trial_rounds(game->interaction->trial), 3, 4);
        assert_true(i % 2 == 0 || g_str_equal(said(game, "B", "verdict"), "inconclusive"));
    }
}

static void scrolls_less(Turn turn)
{
    less_work(turn);
    turn.phases[SCROLL].scrolled_px -= 1000 * turn.build;
}

static void shows_half(Turn turn)
{
    less_work(turn);
    turn.phases[SEARCH].height_px /= 1 + turn.build;
}

static void draws_no_rows(Turn turn)
{
    less_work(turn);
    turn.phases[SCROLL].filled_percent -= 60 * turn.build;
}

static void is_a_little_shorter(Turn turn)
{
    less_work(turn);
    turn.phases[SCROLL].height_px -= 400 * turn.build;
}

static void throws(Turn turn)
{
    less_work(turn);
    if (turn.build)
        g_ptr_array_add(turn.sample->errors, g_strdup("TypeError"));
}

static void miss(Turn turn, const char *url)
{
    less_work(turn);
    Unrecorded request = {.method = g_strdup("GET"), .url = g_strdup(url), .key = g_strdup(url)};
    g_ptr_array_add(turn.sample->unrecorded, g_memdup2(&request, sizeof request));
}

static void misses_a_call(Turn turn)
{
    miss(turn, turn.build ? "/more" : "/log");
}

static void sends_a_beacon(Turn turn)
{
    miss(turn, turn.build ? "/log?at=2" : "/log?at=1");
}

static void is_sometimes_short(Turn turn)
{
    less_work(turn);
    if (turn.build && turn.round == 2)
        turn.phases[CLICK].height_px /= 2;
}

static void crashes_once(Turn turn)
{
    less_work(turn);
    if (turn.loads == 3)
        g_set_error_literal(turn.error, REPRISE_ERROR, ERROR_INVALID_LOAD, "the page crashed");
}

static void ends_at_a_login(Turn turn)
{
    g_free(turn.sample->final_url);
    turn.sample->final_url = g_strdup("https://example.com/login");
}

static void loses_a_handler(Turn turn)
{
    turn.phases[CLICK].inp_ms += 200 * !turn.build;
}

static void is_disturbed(Turn turn)
{
    less_work(turn);
    turn.sample->disturbance.spare_cores = turn.round ? 4 : 0.5;
}

static void a_gain_by_other_work_does_not_count(G_GNUC_UNUSED void **state)
{
    assert_verdict(scrolls_less, "rejected", "it scrolled 2000 px, against 3000 px in A");
    assert_verdict(shows_half, "rejected", "height was 4500 px");
    assert_verdict(draws_no_rows, "rejected", "filled 10%, against 70% in A");
    assert_verdict(is_a_little_shorter, "inconclusive", "8600 px, against 9000 px in A (if that is meant");
    assert_verdict(is_sometimes_short, "inconclusive", "the work was not the same");
    assert_verdict(crashes_once, "inconclusive", "the figures leave it out: the page crashed");
    assert_verdict(ends_at_a_login, "inconclusive", "seems to be a login");
    assert_verdict(sends_a_beacon, "faster", "got a 404");
    assert_verdict(throws, "inconclusive", "1 page error that A lacks");
    assert_verdict(misses_a_call, "inconclusive", "got a 404, such as GET /more");
    assert_verdict(is_disturbed, "inconclusive", "the machine stayed busy");

    g_autoptr(Game) game = game_new(2, 1, 3);
    g_array_index(game->workload->phases, Phase, SEARCH).height_may_change = true;
    g_autofree char *text = text_of(described(play_out(game, shows_half)));
    assert_string_equal(said(game, "B", "verdict"), "faster");
    assert_contains(text, "the work was not the same");
}

static void a_gain_that_nothing_checks_is_in_doubt(G_GNUC_UNUSED void **state)
{
    for (guint is_checked = 0; is_checked < 2; is_checked++) {
        g_autoptr(Game) game = game_new(2, 1, 3);
        Phase *phases = (Phase *)game->workload->phases->data;
        g_array_append_val(phases[CLICK].steps, (Step){.kind = STEP_CLICK});
        g_array_set_size(phases[SEARCH].steps, is_checked);
        g_autofree char *text = text_of(described(play_out(game, loses_a_handler)));
        assert_string_equal(said(game, "B", "verdict"), "faster");
        assert_int_equal(!strstr(text, "the page answered in the phase \"click\""), is_checked);
    }
}

static void a_lone_build_gets_figures_with_their_meanings(G_GNUC_UNUSED void **state)
{
    g_autoptr(Game) game = played(1, moves_work);
    g_autofree char *text = text_of(game), *markdown = report_markdown(game->result);
    assert_string_equal(game->order->str, "aAAAAA");
    assert_int_equal(phases_of(game, "A"), PHASES);
    for (const FigureKind *kind = figure_kinds; kind < figure_kinds + FIGURE_COUNT; kind++) {
        assert_string_equal(json_string_value(member(game, "meanings", kind->id)), kind->meaning);
        assert_contains(markdown, kind->meaning);
    }
    assert_contains(text, figure_kinds[FIGURE_INP].meaning);
    assert_contains(text, figure_measures_meaning);
    assert_contains(markdown, "| measure `draw <b>` | 10.0 ms |");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_builds_show_no_change),
        cmocka_unit_test(a_small_regression_is_found_in_ten_pairs),
        cmocka_unit_test(noise_in_one_phase_lets_no_loss_pass_for_a_gain),
        cmocka_unit_test(a_gain_that_nothing_checks_is_in_doubt),
        cmocka_unit_test(each_phase_counts_by_the_figures_that_decide),
        cmocka_unit_test(a_rejected_build_is_loaded_no_more),
        cmocka_unit_test(nothing_is_shown_of_a_rejected_base_or_of_two_renderers),
        cmocka_unit_test(a_gain_by_other_work_does_not_count),
        cmocka_unit_test(a_lone_build_gets_figures_with_their_meanings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
