#include "base/draft.h"
#include "scratch.h"

#include <sys/stat.h>

static Draft *draft_of(const char *path, const char *text)
{
    Draft *draft = draft_new(path, 0600, NULL);
    assert_non_null(draft);
    assert_true(draft_write(draft, text, strlen(text), NULL));
    return draft;
}

static void replaces_only_when_committed(G_GNUC_UNUSED void **state)
{
    scratch_write("file", "old");
    draft_free(draft_of("file", "discarded"));
    g_autoptr(Draft) draft = draft_of("file", "new");
    assert_new_string(scratch_read("file"), "old");
    assert_true(draft_commit(draft, NULL));
    assert_new_string(scratch_read("file"), "new");
    g_autoptr(GPtrArray) files = files_list(".", NULL);
    assert_int_equal(files->len, 1);
    struct stat status;
    assert_int_equal(stat("file", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void writes_through_a_link(G_GNUC_UNUSED void **state)
{
    scratch_write("far/file", "old");
    assert_int_equal(symlink("far/file", "link"), 0);
    g_autoptr(Draft) draft = draft_of("link", "new");
    assert_true(draft_commit(draft, NULL));
    assert_new_string(scratch_read("far/file"), "new");
}

static void replaces_nothing_but_a_file(G_GNUC_UNUSED void **state)
{
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const char *const paths[] = {"pipe", ".", "new/"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        GError *error = NULL;
        assert_null(draft_new(paths[i], 0600, &error));
        assert_error_says(error, "not a regular file");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(replaces_only_when_committed),
        scratch_test(writes_through_a_link),
        scratch_test(replaces_nothing_but_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
