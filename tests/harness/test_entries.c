#include "check.h"
#include "harness/report/entries.h"

static void a_body_cannot_drive_a_terminal(void **state G_GNUC_UNUSED)
{
    static const char lines[] = "a\033[2Jb\r\n\xc2\x9b"
                                "1m\x9b";
    g_autoptr(GBytes) body = g_bytes_new_static(lines, sizeof lines - 1);
    g_autoptr(GBytes) binary = g_bytes_new_static(lines, sizeof lines);
    g_autoptr(Text) text = text_new(false);
    assert_false(report_body_text(text, binary));
    assert_true(report_body_text(text, body));
    assert_string_equal(text->out->str, "a [2Jb\n 1m\xef\xbf\xbd\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_body_cannot_drive_a_terminal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
