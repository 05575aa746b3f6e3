#include "base/scratch.h"
#include "harness/replay/blank.h"

static void assert_served(const char *html, const char *page, const char *url, const char *mounts)
{
    scratch_write("dist/index.html", html);
    scratch_write("dist/admin/index.html", html);
    scratch_write("dist/assets/main-Bx3k9_aZ.js", "");
    scratch_write("dist/my app.js", "");
    g_autoptr(Archive) archive = blank_archive("dist", page, NULL);
    assert_non_null(archive);
    assert_null(archive_recording(archive));
    assert_string_equal(archive->url, url);
    g_ptr_array_add(archive->mounts, NULL);
    assert_new_string(g_strjoinv(" ", (char **)archive->mounts->pdata), mounts);
}

static void the_html_gives_the_base_path(G_GNUC_UNUSED void **state)
{
    const char *top = BLANK_ORIGIN "/", *below = BLANK_ORIGIN "/a/b/ " BLANK_ORIGIN "/";
    assert_served("<h1>No code</h1>", NULL, top, top);
    assert_served("<script src='./my%20app.js?v=1'></script>", NULL, top, top);
    assert_served("<base href=/a/b/><script src='my app.js'></script>", NULL, BLANK_ORIGIN "/a/b/", below);
    const char *html = "<script type=module src=/a/b/assets/main-Bx3k9_aZ.js></script>";
    assert_served(html, NULL, BLANK_ORIGIN "/a/b/", below);
    assert_served(html, "/cart?step=2#top", BLANK_ORIGIN "/a/b/cart?step=2#top", below);
    assert_served(html, "/a/b/cart", BLANK_ORIGIN "/a/b/cart", below);
    assert_served(html, "./admin/index.html", BLANK_ORIGIN "/a/b/admin/", below);
}

static void a_cdn_is_mounted_unless_its_file_is_a_namesake(G_GNUC_UNUSED void **state)
{
    assert_served("<script src=https://cdn.test/v1/assets/main-Bx3k9_aZ.js></script>", NULL, BLANK_ORIGIN "/",
                  BLANK_ORIGIN "/ https://cdn.test/v1/");
    assert_served("<script src='https://cdn.test/lib/my app.js'></script><script src='my app.js'></script>", NULL,
                  BLANK_ORIGIN "/", BLANK_ORIGIN "/");
}

static void a_missing_page_is_refused(G_GNUC_UNUSED void **state)
{
    GError *error = NULL;
    scratch_write("dist/main.js", "");
    assert_null(blank_archive("dist", NULL, &error));
    assert_error_says(error, "has no HTML file");
    scratch_write("dist/shop.html", "");
    assert_null(blank_archive("dist", NULL, &error));
    assert_error_says(error, "--page shop.html");
    scratch_write("dist/index.html", "");
    assert_null(blank_archive("dist", "shpo.html", &error));
    assert_error_says(error, "has no shpo.html");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_html_gives_the_base_path),
        scratch_test(a_cdn_is_mounted_unless_its_file_is_a_namesake),
        scratch_test(a_missing_page_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
