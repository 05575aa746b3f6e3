#include "check.h"
#include "harness/stats/verdict.h"

#include <math.h>

/* Student's own data, on two soporifics; the interval is the one in every textbook. */
static void interval_is_students(G_GNUC_UNUSED void **state)
{
    const double first[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
    const double second[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    Difference difference = paired_difference(first, second, 10, 0);
    assert_near(difference.delta, 1.58, 1e-9);
    assert_near(difference.low, 0.7001, 1e-3);
    assert_near(difference.high, 2.4599, 1e-3);
    assert_near(paired_critical_t(11), 2.2010, 1e-3);
    assert_near(paired_critical_t(30), 2.0423, 1e-3);
    assert_near(paired_critical_t(99), 1.9842, 1e-3);
}

static void too_few_pairs_give_no_interval(G_GNUC_UNUSED void **state)
{
    Difference one = paired_difference((double[]){100, NAN, 5}, (double[]){40, 7, NAN}, 3, 16);
    assert_near(one.delta, -60, 0);
    assert_true(isnan(one.low) && isnan(one.high));
    assert_true(isnan(paired_difference((double[]){NAN}, (double[]){1}, 1, 16).delta));
}

static void equal_paints_are_not_exact(G_GNUC_UNUSED void **state)
{
    const double base[] = {800, 800, 800, 800, 800}, candidate[] = {816, 816, 816, 816, 816};
    assert_near(paired_difference(base, candidate, 5, 16).low, 16 - 8.11, 0.01);
    assert_near(paired_difference(base, candidate, 5, 0).low, 16, 0);
}

static void verdicts_follow_both_paints(G_GNUC_UNUSED void **state)
{
    const Difference better = {-100, -150, -50}, worse = {100, 50, 150}, same = {5, -20, 30}, vague = {5, -90, 100},
                     maybe_worse = {60, -10, 130}, maybe_better = {-60, -130, 10}, lone = {-500, NAN, NAN},
                     small = {-25, -35, -15};
    const struct {
        Difference one, other;
        const char *verdict;
    } rows[] = {
        {better, better, "faster"},
        {better, same, "faster"},
        {better, maybe_better, "faster"},
        {better, maybe_worse, "inconclusive"},
        {worse, worse, "slower"},
        {worse, same, "slower"},
        {worse, maybe_worse, "slower"},
        {worse, maybe_better, "inconclusive"},
        {better, worse, "mixed"},
        {same, same, "same"},
        {same, vague, "inconclusive"},
        {same, small, "inconclusive"},
        {same, maybe_better, "inconclusive"},
        {lone, lone, "inconclusive"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        PaintChange one = {rows[i].one, 1000}, other = {rows[i].other, 1000};
        assert_string_equal(verdict_name(verdict_reach(one, other)), rows[i].verdict);
        assert_string_equal(verdict_name(verdict_reach(other, one)), rows[i].verdict);
    }
    PaintChange on_slow_page = {better, 10000};
    assert_int_equal(verdict_reach(on_slow_page, on_slow_page), VERDICT_SAME);
}

static void noise_and_drift_seldom_give_a_change(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int changes = 0;
    for (int trial = 0; trial < 2000; trial++) {
        double base[5], candidate[5];
        for (int i = 0; i < 5; i++) {
            base[i] = 1000 + 200 * i + g_rand_double_range(random, -100, 100);
            candidate[i] = 1000 + 200 * i + g_rand_double_range(random, -100, 100);
        }
        PaintChange change = {paired_difference(base, candidate, 5, 16), 1400};
        Verdict verdict = verdict_reach(change, change);
        changes += verdict == VERDICT_FASTER || verdict == VERDICT_SLOWER;
    }
    assert_in_range(changes, 0, 140); /* 5% is due */
}

static void the_fcp_alone_needs_a_bounded_lcp(G_GNUC_UNUSED void **state)
{
    const PaintChange better = {{-60, -80, -40}, 1000}, worse = {{60, 40, 80}, 1000}, vague = {{25, -500, 550}, 1000},
                      no_loss = {{-20, -200, 30}, 1000}, no_gain = {{20, -30, 200}, 1000};
    assert_int_equal(verdict_reach(better, vague), VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_reach(worse, vague), VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_reach(better, no_loss), VERDICT_FASTER);
    assert_int_equal(verdict_reach(worse, no_gain), VERDICT_SLOWER);
    assert_int_equal(verdict_reach(vague, better), VERDICT_FASTER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interval_is_students),
        cmocka_unit_test(too_few_pairs_give_no_interval),
        cmocka_unit_test(equal_paints_are_not_exact),
        cmocka_unit_test(verdicts_follow_both_paints),
        cmocka_unit_test(noise_and_drift_seldom_give_a_change),
        cmocka_unit_test(the_fcp_alone_needs_a_bounded_lcp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
