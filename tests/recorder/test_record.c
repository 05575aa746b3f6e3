#include "base/scratch.h"
#include "recorder/record.h"

#include <sys/stat.h>

/* There is no Chrome at this path, so an error about anything else came before the launch. */
#define NO_CHROME "./no-chrome"

static void bad_input_is_refused_before_a_browser_starts(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *url, *build, *out;
        int runs;
        const char *message;
    } rows[] = {
        {"https://shop.test/a\nb", NULL, "out", 5, "has a control character"},
        {"https://shop.test/", NULL, "out", 0, "--runs from 1 to 100"},
        {"https://shop.test/", "empty", "out", 5, "has no files"},
        {"https://shop.test/", "absent", "out", 5, "check the path"},
        {"https://shop.test/", NULL, "photos", 5, "is not an archive"},
        {"https://shop.test/\r\n", NULL, "out", 5, "no-chrome"},
    };
    scratch_write("photos/1.jpg", "x");
    assert_int_equal(mkdir("empty", 0700), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        RecordOptions options = {.browser.path = NO_CHROME,
                                 .load.url = rows[i].url,
                                 .build = rows[i].build,
                                 .out = rows[i].out,
                                 .runs = rows[i].runs};
        GError *error = NULL;
        assert_null(record_site(&options, &error));
        assert_error_says(error, rows[i].message);
        assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(bad_input_is_refused_before_a_browser_starts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
