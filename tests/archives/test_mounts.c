#include "archives/mounts.h"
#include "check.h"

static Archive *archive_at(const char *url)
{
    Archive *archive = archive_new();
    archive->url = g_strdup("https://before-the-redirect.test/");
    archive->final_url = g_strdup(url);
    g_ptr_array_add(archive->mounts, g_strdup("https://app.test/"));
    return archive;
}

static void spellings_give_one_mount(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"https://cdn.test/v7/", "https://cdn.test/v7/"},
        {" HTTPS://user:secret@CDN.test:443/v7\r\n", "https://cdn.test/v7/"},
        {"http://cdn.test:81", "http://cdn.test:81/"},
        {"//cdn.test/v1.2", "https://cdn.test/v1.2/"},
        {"/my files/caf\xc3\xa9", "https://app.test:8443/my%20files/caf%C3%A9/"},
        {"/a%20b/c/../", "https://app.test:8443/a%20b/"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Archive) archive = archive_at("https://app.test:8443/users/1?a");
        assert_true(archive_add_mounts(archive, (const char *const[]){rows[i][0], rows[i][1], NULL}, NULL));
        assert_int_equal(archive->mounts->len, 2);
        assert_string_equal(archive->mounts->pdata[0], rows[i][1]);
    }
}

static void a_mistake_is_named_and_changes_nothing(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"", "neither"},
        {"cdn.test/v7", "neither"},
        {"ftp://cdn.test/", "neither"},
        {"/v7/?key=secret", "'/v7/' has a query"},
        {"/v7/*", "wildcard"},
        {"/v7/app.js", "names a file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Archive) archive = archive_at("https://app.test/");
        g_autoptr(GError) error = NULL;
        assert_false(archive_add_mounts(archive, (const char *const[]){"/good", rows[i][0], NULL}, &error));
        assert_contains(error->message, rows[i][1]);
        assert_int_equal(archive->mounts->len, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_give_one_mount),
        cmocka_unit_test(a_mistake_is_named_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
