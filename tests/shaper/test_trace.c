#include "check.h"
#include "shaper/trace.h"
#include "shaper/units.h"

static void a_trace_reads_the_same_however_it_was_saved(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = {"0\n2\n2\n4\n",
                                        "0\n2\n2\n4",
                                        "0\r\n2\r\n2\r\n4\r\n",
                                        "0\r2\r2\r4\r",
                                        "\357\273\2770\n2\n2\n4\n",
                                        "# a train ride\n\n 0\n2 \n\t2\n4\n\n\n"};
    static const int times_ms[] = {0, 2, 2, 4, 4, 6, 6, 8};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(LinkTrace) trace = link_trace_parse(texts[i], strlen(texts[i]), NULL);
        assert_non_null(trace);
        assert_near(link_trace_mean_mbps(trace), 12, 1e-9);
        for (size_t chance = 0; chance < G_N_ELEMENTS(times_ms); chance++)
            assert_int_equal(link_trace_time_ns(trace, chance), times_ms[chance] * NS_PER_MS);
        assert_int_equal(link_trace_index(trace, 4 * NS_PER_MS), 3);
        assert_int_equal(link_trace_index(trace, 4 * NS_PER_MS + 1), 5);
    }
}

static void a_bad_trace_is_refused_with_its_line(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"", "no time above 0"},
        {"0\n0\n", "no time above 0"},
        {"1\r\n2.5\r\n", "line 2, \"2.5\""},
        {"5\n\n4\n", "line 3 goes back"},
        {"-1\n", "line 1"},
        {"1,2,3\n", "one delivery time on each line"},
        {"99999999999999999999\n", "line 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(link_trace_parse(rows[i][0], strlen(rows[i][0]), &error));
        assert_contains(error->message, rows[i][1]);
    }
}

static void a_file_that_is_no_trace_is_named(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {TESTS_DIR "/absent", "No such file"}, {TESTS_DIR, "directory"}, {"/dev/zero", "over 64 MB"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(link_trace_read(rows[i][0], &error));
        assert_contains(error->message, rows[i][0]);
        assert_contains(error->message, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_bad_trace_is_refused_with_its_line),
        cmocka_unit_test(a_file_that_is_no_trace_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
