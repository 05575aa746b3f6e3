/* Seeded trials with early stopping, on measured noise. noise.json has A/A replays of the benchmark's sites: for each
 * pair, the FCP and LCP of one side, then of the other. */
#include "base/json.h"
#include "check.h"
#include "harness/pairing/rule.h"
#include "harness/stats/verdict.h"

#include <math.h>

enum { TRIALS = 2000, PAIRS_IN_TIME = 36 };

typedef struct {
    const json_t *pairs; /* NULL: normal noise */
    double scale;
    double change_ms;
    guint most_pairs;
} World;

typedef struct {
    double share[VERDICT_MIXED + 1], covered, pairs;
} Tally;

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* The sides are swapped at random, so that the true change is just the one that is added. */
static void draw(const World *world, GRand *random, double *fcp_ms, double *lcp_ms)
{
    double noise[2] = {normal(random), normal(random)};
    if (world->pairs) {
        const json_t *pair =
            json_array_get(world->pairs, (size_t)g_rand_int_range(random, 0, (gint32)json_array_size(world->pairs)));
        double sign = g_rand_boolean(random) ? 1 : -1;
        for (size_t i = 0; i < 2; i++)
            noise[i] =
                sign * (json_number_value(json_array_get(pair, i + 2)) - json_number_value(json_array_get(pair, i)));
    }
    *fcp_ms = world->scale * noise[0] + world->change_ms;
    *lcp_ms = world->scale * noise[1] + world->change_ms;
}

static Evidence sample_until_known(const World *world, GRand *random)
{
    double fcp_ms[LOOKS_LAST], lcp_ms[LOOKS_LAST];
    for (guint pairs = 1;; pairs++) {
        draw(world, random, &fcp_ms[pairs - 1], &lcp_ms[pairs - 1]);
        if (!looks_is_due(pairs))
            continue;
        Evidence evidence = {{paired_sum_up(fcp_ms, pairs, VERDICT_PAINT_STEP_MS), RULE_THRESHOLD_MS},
                             {paired_sum_up(lcp_ms, pairs, VERDICT_PAINT_STEP_MS), RULE_THRESHOLD_MS},
                             {.repeated = true, .comparisons = 1}};
        if (pairs == world->most_pairs || verdict_is_known(&evidence))
            return evidence;
    }
}

static Tally simulate(const char *name, World world)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    Tally tally = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        Evidence evidence = sample_until_known(&world, random);
        Paired lcp = evidence.lcp.paired;
        Difference interval = paired_difference(lcp, looks_interval_risk(evidence.looks, lcp.pairs));
        tally.share[verdict_reach(&evidence)] += 100.0 / TRIALS;
        tally.covered += (interval.low <= world.change_ms && world.change_ms <= interval.high) * 100.0 / TRIALS;
        tally.pairs += (double)lcp.pairs / TRIALS;
    }
    print_message("%-10s %+3.0f ms: same %5.1f%%, faster %5.1f%%, slower %5.1f%%, covered %5.1f%%, %4.1f pairs\n", name,
                  world.change_ms, tally.share[VERDICT_SAME], tally.share[VERDICT_FASTER], tally.share[VERDICT_SLOWER],
                  tally.covered, tally.pairs);
    assert_true(tally.covered >= 95);
    return tally;
}

static void assert_seldom_a_change(Tally tally)
{
    assert_true(tally.share[VERDICT_FASTER] + tally.share[VERDICT_SLOWER] + tally.share[VERDICT_MIXED] <= 1);
}

static void measured_noise_hides_no_change_and_makes_none(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) noise = json_load_file(TESTS_DIR "/harness/noise.json", 0, NULL);
    assert_true(json_object_size(noise) > 1);
    const char *name;
    json_t *pairs;
    json_object_foreach(noise, name, pairs)
    {
        assert_seldom_a_change(simulate(name, (World){pairs, 1, 0, PAIRS_IN_TIME}));
        Tally slower = simulate(name, (World){pairs, 1, 80, PAIRS_IN_TIME});
        assert_true(slower.share[VERDICT_SAME] + slower.share[VERDICT_FASTER] <= 1);
        /* A run on such a machine is not valid, and need only not mislead. */
        if (g_str_equal(name, "overloaded"))
            continue;
        assert_true(slower.share[VERDICT_SLOWER] >= 95);
        assert_true(simulate(name, (World){pairs, 1, -80, PAIRS_IN_TIME}).share[VERDICT_FASTER] >= 95);
    }
}

/* Here the threshold is no protection, and every look is taken. */
static void no_amount_of_noise_makes_a_change(G_GNUC_UNUSED void **state)
{
    assert_seldom_a_change(simulate("normal", (World){NULL, 10000, 0, LOOKS_LAST}));
}

static void a_change_at_the_threshold_is_covered(G_GNUC_UNUSED void **state)
{
    assert_true(simulate("normal", (World){NULL, 20, RULE_THRESHOLD_MS, PAIRS_IN_TIME}).share[VERDICT_SAME] <= 2.5);
}

/* So they hold under any rule for stopping, not only ours. */
static void the_intervals_of_all_looks_hold_together(G_GNUC_UNUSED void **state)
{
    const int trials = 40000;
    double critical[LOOKS_LAST + 1];
    for (guint pairs = LOOKS_FIRST; pairs <= LOOKS_LAST; pairs++)
        critical[pairs] = paired_difference((Paired){pairs, 0, 1}, looks_interval_risk((Looks){true, 1}, pairs)).high;
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    int misled = 0;
    for (int trial = 0; trial < trials; trial++) {
        double sum = 0, squares = 0;
        bool missed = false;
        for (guint pairs = 1; pairs <= LOOKS_LAST && !missed; pairs++) {
            double value = normal(random);
            sum += value;
            squares += value * value;
            missed = looks_is_due(pairs) &&
                     fabs(sum / pairs) > critical[pairs] * sqrt((squares - sum * sum / pairs) / (pairs - 1));
        }
        misled += missed;
    }
    print_message("all looks hold in %.2f%% of trials\n", 100 - 100.0 * misled / trials);
    assert_in_range(misled, trials * 4 / 100, trials * 5 / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measured_noise_hides_no_change_and_makes_none),
        cmocka_unit_test(no_amount_of_noise_makes_a_change),
        cmocka_unit_test(a_change_at_the_threshold_is_covered),
        cmocka_unit_test(the_intervals_of_all_looks_hold_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
