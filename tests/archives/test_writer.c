#include "sample.h"

#include <sys/stat.h>

static guint count_items(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    guint count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static void assert_refused(const char *folder, const char *part)
{
    GError *error = NULL;
    assert_null(archive_writer_new(folder, &error));
    assert_error_says(error, part);
}

static void assert_mode(const char *path, mode_t mode)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, mode);
}

static void writes_owner_only_wherever_it_may(G_GNUC_UNUSED void **state)
{
    umask(0);
    assert_int_equal(mkdir("empty", 0755), 0);
    assert_int_equal(mkdir("target", 0755), 0);
    assert_int_equal(symlink("target", "link"), 0);
    const char *folders[] = {"new/deep/a/", "empty", "link", "link/"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        sample_write(folders[i], folders[i]);
        assert_new_string(sample_read_page(folders[i]), folders[i]);
        assert_mode(folders[i], 0700);
        g_autoptr(GPtrArray) files = files_list(folders[i], NULL);
        assert_int_equal(files->len, 4);
        for (guint k = 0; k < files->len; k++) {
            g_autofree char *path = g_build_filename(folders[i], files->pdata[k], NULL);
            assert_mode(path, 0600);
        }
    }
    assert_true(g_file_test("link", G_FILE_TEST_IS_SYMLINK));
    assert_int_equal(count_items("."), 4);
}

static void an_earlier_archive_stays_whole_until_a_good_commit(G_GNUC_UNUSED void **state)
{
    sample_write("a", "old");
    ArchiveWriter *writer = archive_writer_new("a", NULL);
    g_autoptr(Archive) archive = sample_new(writer, "new");
    assert_new_string(sample_read_page("a"), "old");

    GError *error = NULL;
    archive->url[0] = 'x';
    assert_false(archive_writer_commit(writer, archive, &error));
    assert_error_says(error, "could not be read back");
    archive->url[0] = 'h';
    scratch_write("a/notes.txt", "mine");
    assert_false(archive_writer_commit(writer, archive, &error));
    assert_error_says(error, "notes.txt is not part of the archive");

    archive_writer_free(writer);
    assert_new_string(sample_read_page("a"), "old");
    assert_int_equal(count_items("."), 1);
}

static void a_damaged_archive_can_be_recorded_again(G_GNUC_UNUSED void **state)
{
    sample_write("a", "old");
    assert_int_equal(truncate("a/archive.json", 10), 0);
    sample_write("a", "new");
    assert_new_string(sample_read_page("a"), "new");
}

static void refuses_what_would_lose_or_publish_data(G_GNUC_UNUSED void **state)
{
    scratch_write("photos/1.jpg", "x");
    assert_refused("photos", "is not empty and is not an archive");
    assert_refused("photos/1.jpg", "is not a folder");
    assert_refused("photos/1.jpg/a", "Not a directory");
    assert_refused("", "give another --out");
    scratch_write("other/archive.json", "{\"schemaVersion\":1}");
    assert_refused("other", "is not an archive");
    sample_write("a", "old");
    scratch_write("a/bodies/mine.zst", "x");
    assert_refused("a", "mine.zst is not part of the archive");

    scratch_write("repo/.git", "gitdir: elsewhere");
    assert_int_equal(symlink("repo", "link"), 0);
    assert_refused("link/deep/a", "git work tree");
    assert_int_equal(count_items("repo"), 1);
    assert_int_equal(symlink("nowhere", "dangling"), 0);
    assert_refused("dangling/", "No such file");

    assert_int_equal(mkdir("here", 0700), 0);
    assert_int_equal(chdir("here"), 0);
    assert_refused(".", "is the current folder");
}

static void clears_the_staging_of_dead_writers_only(G_GNUC_UNUSED void **state)
{
    g_autoptr(ArchiveWriter) living = archive_writer_new("a", NULL);
    g_autoptr(Archive) archive = sample_new(living, "slow");
    scratch_write(".reprise-staging-dead00/bodies/x", "x");
    sample_write("b", "quick");
    assert_true(archive_writer_commit(living, archive, NULL));
    assert_new_string(sample_read_page("a"), "slow");
    assert_int_equal(count_items("."), 2);
}

static void the_handoff_runs_two_commands_whatever_the_names(void **state)
{
    g_autoptr(ArchiveWriter) writer = archive_writer_new("it's $(echo a)", NULL);
    g_autoptr(Archive) archive = sample_new(writer, "page");
    g_free(archive->url);
    archive->url = g_strdup("https://shop.test/';echo b;'\necho c");
    g_free(archive->build_folder);
    archive->build_folder = g_build_filename(*state, "my builds/`echo d`", NULL);
    scratch_write("my builds/`echo d`/index.html", "page");
    assert_true(archive_writer_commit(writer, archive, NULL));

    g_autofree char *handoff = scratch_read("it's $(echo a)/HANDOFF.txt");
    g_autofree char *script = g_strconcat("reprise() { printf '%s|' \"$@\"; }\n", handoff, NULL);
    char *output = NULL;
    assert_true(
        g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", script, NULL}, NULL, 0, NULL, NULL, &output, NULL, NULL, NULL));
    g_autofree char *expected =
        g_strdup_printf("replay|--archive|%s/it's $(echo a)|--dist|recorded=%s/my builds/`echo d`|--calibrate|"
                        "replay|--archive|%s/it's $(echo a)|--dist|base=%s/my builds/`echo d`|--dist|candidate=./dist|",
                        (char *)*state, (char *)*state, (char *)*state, (char *)*state);
    assert_new_string(output, expected);
}

static void the_default_folder_is_private(G_GNUC_UNUSED void **state)
{
    g_autofree char *parent = g_strdup_printf("%s/reprise-%u", g_getenv("TMPDIR"), geteuid());
    g_autofree char *expected = g_strconcat(parent, "/shop.test-8443-users-1", NULL);
    assert_new_string(archive_default_folder("https://Shop.test:8443/users/1/?token=x", NULL), expected);
    assert_mode(parent, 0700);

    GError *error = NULL;
    assert_int_equal(chmod(parent, 0777), 0);
    assert_null(archive_default_folder("https://shop.test/", &error));
    assert_error_says(error, "yours alone");
    assert_int_equal(rmdir(parent), 0);
    assert_int_equal(symlink(".", parent), 0);
    assert_null(archive_default_folder("https://shop.test/", &error));
    assert_error_says(error, "yours alone");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_folder_is_private),
        scratch_test(writes_owner_only_wherever_it_may),
        scratch_test(an_earlier_archive_stays_whole_until_a_good_commit),
        scratch_test(a_damaged_archive_can_be_recorded_again),
        scratch_test(refuses_what_would_lose_or_publish_data),
        scratch_test(clears_the_staging_of_dead_writers_only),
        scratch_test(the_handoff_runs_two_commands_whatever_the_names),
    };
    g_autofree char *temporary =
        g_build_filename(g_getenv("TMPDIR") ? g_getenv("TMPDIR") : "/tmp", "reprise-test-XXXXXX", NULL);
    /* The default folder is made in TMPDIR, and must not be the user's real one. */
    if (!g_mkdtemp(temporary) || !g_setenv("TMPDIR", temporary, TRUE))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    files_remove_tree(temporary);
    return failures;
}
