#include "base/samples.h"
#include "check.h"
#include "harness/stats/shape.h"
#include "harness/stats/student.h"
#include "harness/stats/verdict.h"

#include <math.h>

static const Looks once = {.comparisons = 1}, often = {.repeated = true, .comparisons = 1};

/* Student's own data, on two soporifics; the interval is the one in every textbook. */
static void interval_is_students(G_GNUC_UNUSED void **state)
{
    const double gains[] = {1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4};
    Difference difference = paired_difference(paired_sum_up(gains, 10, 0), 0.05);
    assert_near(difference.delta, 1.58, 1e-9);
    assert_near(difference.low, 0.7001, 1e-3);
    assert_near(difference.high, 2.4599, 1e-3);
    const double table[][3] = {{1, 0.05, 12.706}, {2, 0.05, 4.303},   {3, 0.001, 12.924}, {4, 0.01, 4.604},
                               {11, 0.05, 2.201}, {30, 0.001, 3.646}, {99, 0.05, 1.984}};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        assert_near(student_critical((guint)table[i][0], table[i][1]), table[i][2], 1e-3);
}

static void too_few_pairs_give_no_interval(G_GNUC_UNUSED void **state)
{
    Difference one = paired_difference(paired_sum_up((double[]){-60, NAN, NAN}, 3, 16), 0.05);
    assert_near(one.delta, -60, 0);
    assert_true(isnan(one.low) && isnan(one.high));
    assert_true(isnan(paired_sum_up((double[]){NAN}, 1, 16).mean));
}

static void equal_paints_are_not_exact(G_GNUC_UNUSED void **state)
{
    const double differences[] = {16, 16, 16, 16, 16};
    assert_near(paired_difference(paired_sum_up(differences, 5, 16), 0.05).low, 16 - 8.11, 0.01);
    assert_near(paired_difference(paired_sum_up(differences, 5, 0), 0.05).low, 16, 0);
}

/* Ten pairs whose interval at a single look reaches `half` to each side. */
static FigureChange change(double mean, double half)
{
    return (FigureChange){{10, mean, half * sqrt(10) / student_critical(9, 0.05)}, 30};
}

static const char *verdict_on(FigureChange fcp, FigureChange lcp, Looks looks)
{
    return verdict_name(verdict_reach(&(Evidence){fcp, lcp, looks}));
}

static void verdicts_follow_both_paints(G_GNUC_UNUSED void **state)
{
    const FigureChange better = change(-100, 50), worse = change(100, 50), same = change(5, 24), vague = change(5, 95),
                       maybe_worse = change(60, 70), maybe_better = change(-60, 70), lone = {{1, -500, NAN}, 30},
                       small = change(-25, 10), barely = change(-50, 45);
    const struct {
        FigureChange one, other;
        const char *verdict;
    } rows[] = {
        {better, better, "faster"},
        {better, same, "faster"},
        {better, maybe_better, "faster"},
        {better, maybe_worse, "inconclusive"},
        {worse, worse, "slower"},
        {worse, same, "slower"},
        {worse, maybe_worse, "slower"},
        {worse, maybe_better, "mixed"},
        {worse, small, "slower"},
        {worse, vague, "slower"},
        {worse, {{0, NAN, NAN}, 30}, "slower"},
        {better, worse, "mixed"},
        {same, same, "same"},
        {same, vague, "inconclusive"},
        {same, small, "inconclusive"},
        {same, maybe_better, "inconclusive"},
        {barely, barely, "inconclusive"},
        {lone, lone, "inconclusive"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_string_equal(verdict_on(rows[i].one, rows[i].other, once), rows[i].verdict);
        assert_string_equal(verdict_on(rows[i].other, rows[i].one, once), rows[i].verdict);
    }
}

static void only_a_gain_in_the_fcp_needs_a_bounded_lcp(G_GNUC_UNUSED void **state)
{
    const FigureChange better = change(-60, 20), worse = change(60, 20), vague = change(25, 500);
    assert_string_equal(verdict_on(better, vague, once), "inconclusive");
    assert_string_equal(verdict_on(worse, vague, often), "slower");
    assert_false(verdict_is_known(&(Evidence){worse, vague, often}));
    assert_string_equal(verdict_on(better, change(-80, 109), once), "faster");
    assert_string_equal(verdict_on(worse, change(80, 109), once), "slower");
    assert_string_equal(verdict_on(vague, better, once), "faster");
}

static void more_looks_and_more_builds_need_more_evidence(G_GNUC_UNUSED void **state)
{
    const FigureChange worse = change(45, 24), same = change(0, 25), large = {{2, 200, 10}, 30};
    assert_string_equal(verdict_on(worse, worse, once), "slower");
    assert_string_equal(verdict_on(worse, worse, often), "inconclusive");
    assert_string_equal(verdict_on(worse, worse, (Looks){.comparisons = 8}), "inconclusive");
    assert_string_equal(verdict_on(same, same, often), "inconclusive");
    assert_string_equal(verdict_on(large, large, once), "slower");
    /* A threshold of 0 is no guard, so here only the strict test keeps noise out. */
    const FigureChange lucky = {change(12, 10).paired, 0};
    assert_string_equal(verdict_on(lucky, lucky, once), "inconclusive");
}

static void a_verdict_is_known_once_no_threshold_is_in_doubt(G_GNUC_UNUSED void **state)
{
    const FigureChange better = change(-100, 10), worse = change(100, 10), near = change(-35, 8), same = change(0, 10),
                       vague = change(0, 90);
    assert_true(verdict_is_known(&(Evidence){same, better, often}));
    assert_true(verdict_is_known(&(Evidence){same, same, often}));
    assert_true(verdict_is_known(&(Evidence){vague, worse, often}));
    assert_string_equal(verdict_on(vague, better, often), "faster");
    assert_false(verdict_is_known(&(Evidence){vague, better, often}));
    assert_string_equal(verdict_on(same, near, often), "faster");
    assert_false(verdict_is_known(&(Evidence){same, near, often}));
}

static void counts_the_pairs_that_would_settle_it(G_GNUC_UNUSED void **state)
{
    /* With a deviation of 70, 23 pairs give an interval of 30.3 ms to each side, and 24 one of 29.6. */
    FigureChange vague = {{5, 0, 70}, 30}, borderline = {{5, 29, 70}, 30};
    assert_int_equal(verdict_pairs_needed(&(Evidence){vague, vague, once}), 24);
    assert_in_range(verdict_pairs_needed(&(Evidence){vague, borderline, once}), 24, 100);
    borderline.paired.pairs = vague.paired.pairs = 900;
    assert_int_equal(verdict_pairs_needed(&(Evidence){vague, borderline, once}), 0);
}

static void finds_two_humps_and_seldom_imagines_them(G_GNUC_UNUSED void **state)
{
    Humps humps;
    g_autoptr(GArray) values = samples_new();
    g_array_append_vals(values, ((double[]){872, 956, 964, 876, 960, 952}), 6);
    assert_true(shape_find_humps(values, 30, &humps));
    assert_near(humps.low, 874, 1e-9);
    assert_near(humps.high, 958, 1e-9);
    assert_int_equal(humps.high_count, 4);
    assert_false(shape_find_humps(values, 100, &humps));

    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (guint count = 6; count < 50; count *= 2) {
        int imagined = 0;
        for (int trial = 0; trial < 1000; trial++) {
            g_array_set_size(values, 0);
            while (values->len < count)
                samples_add(values, g_rand_double_range(random, 0, 500) + g_rand_double_range(random, 0, 500));
            imagined += shape_find_humps(values, 30, &humps);
        }
        assert_in_range(imagined, 0, 30);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interval_is_students),
        cmocka_unit_test(too_few_pairs_give_no_interval),
        cmocka_unit_test(equal_paints_are_not_exact),
        cmocka_unit_test(verdicts_follow_both_paints),
        cmocka_unit_test(only_a_gain_in_the_fcp_needs_a_bounded_lcp),
        cmocka_unit_test(more_looks_and_more_builds_need_more_evidence),
        cmocka_unit_test(a_verdict_is_known_once_no_threshold_is_in_doubt),
        cmocka_unit_test(counts_the_pairs_that_would_settle_it),
        cmocka_unit_test(finds_two_humps_and_seldom_imagines_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
