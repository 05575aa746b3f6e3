#include "base/json.h"
#include "base/log.h"
#include "base/samples.h"
#include "base/scratch.h"
#include "base/url.h"

#include <math.h>

static void follows_links_but_refuses_those_that_leave_or_loop(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/b/c.js", "c");
    scratch_write("dist/a.js", "a");
    scratch_write("dist/.reprise/ledger.jsonl", "{}");
    scratch_write("dist-private/key", "k");
    assert_int_equal(symlink("a.js", "dist/inside"), 0);
    assert_int_equal(symlink("b", "dist/folder"), 0);
    assert_int_equal(symlink("../nowhere", "dist/dangling"), 0);
    g_autoptr(GPtrArray) paths = files_list("dist/", NULL);
    g_ptr_array_add(paths, NULL);
    assert_new_string(g_strjoinv(" ", (char **)paths->pdata), "a.js b/c.js folder/c.js inside");

    GError *error = NULL;
    static const char *const rows[][2] = {
        {"../dist-private/key", "dist/link leads out of the folder; make a copy with cp -rL"},
        {"../dist-private", "dist/link leads out"},
        {".", "dist/link leads back"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_int_equal(symlink(rows[i][0], "dist/link"), 0);
        assert_null(files_list("dist", &error));
        assert_error_says(error, rows[i][1]);
        assert_int_equal(unlink("dist/link"), 0);
    }
    assert_null(files_list("dist/a.js", &error));
    assert_error_says(error, "is not a folder");
    assert_null(files_list("absent", &error));
    assert_error_says(error, "check the path");
}

static void removing_a_tree_follows_no_link(G_GNUC_UNUSED void **state)
{
    scratch_write("kept/file", "x");
    scratch_write("tree/deep/file", "x");
    assert_int_equal(symlink("../kept", "tree/link"), 0);
    assert_true(files_remove_tree("tree"));
    assert_new_string(scratch_read("kept/file"), "x");
}

static void quantiles_interpolate_and_skip_what_was_not_measured(G_GNUC_UNUSED void **state)
{
    g_autoptr(GArray) samples = samples_new();
    assert_true(isnan(samples_median(samples)));
    const double values[] = {40, NAN, 10, 30, 20};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        samples_add(samples, values[i]);
    assert_near(samples_median(samples), 25, 0);
    assert_near(samples_quantile(samples, 1), 40, 0);
    assert_near(g_array_index(samples, double, 0), 40, 0);
}

static void origins_are_normalised(G_GNUC_UNUSED void **state)
{
    assert_new_string(url_origin("HTTPS://user@Shop.Test:443/a?b"), "https://shop.test");
    assert_new_string(url_origin("http://[::1]:8080/100%"), "http://[::1]:8080");
    assert_new_string(url_for_message("https://me:p@ss@a.test/@ann?token=1#x"), "https://a.test/@ann");
    assert_new_string(url_for_message("https://me:p;w@a.test/cart;jsessionid=1"), "https://a.test/cart");
    assert_new_string(url_for_message("me:pw@a.test"), "a.test");
    assert_new_string(url_for_message("https://a.test?to=a@b"), "https://a.test");
    assert_null(url_origin("data:text/plain,x"));
    assert_null(url_host("/relative"));
}

static void json_numbers_and_text_are_always_valid(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) json = json_pack("[oooo]", json_from_number(0.1 + 0.2), json_from_number(2),
                                       json_from_number(NAN), json_from_text("a\xff"));
    assert_new_string(json_dumps(json, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_PLAIN_NUMBERS),
                      "[0.3,2,null,\"a\\uFFFD\"]");
}

static void printable_text_cannot_drive_a_terminal(G_GNUC_UNUSED void **state)
{
    assert_new_string(log_printable("a\033[2J\n\xc2\x9bé"), "a [2J  é");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(follows_links_but_refuses_those_that_leave_or_loop),
        scratch_test(removing_a_tree_follows_no_link),
        cmocka_unit_test(quantiles_interpolate_and_skip_what_was_not_measured),
        cmocka_unit_test(origins_are_normalised),
        cmocka_unit_test(json_numbers_and_text_are_always_valid),
        cmocka_unit_test(printable_text_cannot_drive_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
