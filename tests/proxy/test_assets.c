/* Where the deployed page finds a dist: mounts, and dists that have no HTML. */
#include "archives/mounts.h"
#include "check.h"
#include "scene.h"

#include <utime.h>

#define CDN "https://cdn.test/v7/"
#define SCRIPT(url) "<script src=" url "></script>"

static void mount(Scene *scene, const char *text)
{
    assert_true(archive_add_mounts(scene->archive, (const char *const[]){text, NULL}, NULL));
}

static void record_file(Scene *scene, const char *url, const char *build_path)
{
    Entry *entry = scene_record(scene, "GET", url, "old");
    entry->build_path = g_strdup(build_path);
    entry_add_header(entry, "access-control-allow-origin", "*");
}

static int status_of(Scene *scene, const char *url)
{
    scene_get(scene, url);
    return scene->response.status;
}

static void assert_refused(Scene *scene, DocumentMode mode, const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_false(scene_try_open(scene, mode, &error));
    assert_contains(error->message, part);
}

static void a_given_mount_keeps_the_old_build_out(void **state)
{
    Scene *scene = *state;
    scene_record_page(scene, PAGE_URL, SCRIPT(CDN "app-AAAAAAA1.js"));
    record_file(scene, CDN "app-AAAAAAA1.js", NULL);
    record_file(scene, CDN "lazy.js", NULL);
    record_file(scene, PAGE_URL "config.js", NULL);
    scene_write(scene, "index.html", SCRIPT(CDN "app-BBBBBBB2.js"));
    scene_write(scene, "app-BBBBBBB2.js", "new");
    assert_refused(scene, DOCUMENT_MERGED, "--mount " CDN);
    mount(scene, "/");
    mount(scene, "https://cdn.test/v7");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, PAGE_URL), SCRIPT(CDN "app-BBBBBBB2.js"));
    assert_string_equal(scene_get(scene, CDN "app-BBBBBBB2.js"), "new");
    assert_true(scene->response.is_code);
    assert_int_equal(status_of(scene, CDN "app-AAAAAAA1.js"), 404);
    assert_int_equal(status_of(scene, CDN "lazy.js"), 404);
    assert_int_equal(status_of(scene, PAGE_URL "config.js"), 200);
}

static void a_mount_may_have_only_a_sub_folder(G_GNUC_UNUSED void **state)
{
    for (int names_build = 0; names_build < 2; names_build++) {
        void *made;
        assert_int_equal(scene_set_up(&made), 0);
        Scene *scene = made;
        mount(scene, CDN);
        scene_record_page(scene, PAGE_URL, SCRIPT(CDN "app-AAAAAAA1.js"));
        record_file(scene, CDN "app-AAAAAAA1.js", names_build ? "assets/app-AAAAAAA1.js" : NULL);
        scene_write(scene, "index.html", SCRIPT("/assets/app-BBBBBBB2.js"));
        scene_write(scene, "assets/app-BBBBBBB2.js", "new");
        scene_open(scene, DOCUMENT_MERGED);
        assert_string_equal(scene_get(scene, PAGE_URL), SCRIPT("\"" CDN "app-BBBBBBB2.js\""));
        assert_string_equal(scene_get(scene, CDN "app-BBBBBBB2.js"), "new");
        assert_string_equal(scene_header(scene, "access-control-allow-origin"), "*");
        scene_tear_down(&made);
    }
}

static void another_base_works_or_is_named(void **state)
{
    Scene *scene = *state;
    mount(scene, "/");
    mount(scene, CDN);
    Entry *page = scene_record_page(scene, PAGE_URL, SCRIPT(CDN "app-AAAAAAA1.js"));
    entry_add_header(page, "link", "<" CDN "app-AAAAAAA1.js>; rel=modulepreload");
    scene->archive->build_document = g_strdup(page->body);
    record_file(scene, CDN "app-AAAAAAA1.js", "app-AAAAAAA1.js");
    scene_write(scene, "app-BBBBBBB2.js", "new");

    scene_write(scene, "index.html", SCRIPT("https://cdn.test/v8/app-BBBBBBB2.js"));
    scene_open(scene, DOCUMENT_MERGED);
    assert_int_equal(site_warnings(scene->site)->len, 0);
    assert_string_equal(scene_get(scene, "https://cdn.test/v8/app-BBBBBBB2.js"), "new");
    assert_string_equal(scene_header(scene, "access-control-allow-origin"), "*");
    scene_get(scene, PAGE_URL);
    assert_string_equal(scene_header(scene, "link"), "<https://cdn.test/v8/app-BBBBBBB2.js>; rel=modulepreload");

    scene_write(scene, "index.html", SCRIPT("/app-BBBBBBB2.js"));
    scene_open(scene, DOCUMENT_MERGED);
    assert_int_equal(status_of(scene, PAGE_URL "app-BBBBBBB2.js"), 200);
    assert_true(scene_warns(scene, "the deployed scripts came from https://cdn.test"));

    scene_write(scene, "index.html", SCRIPT("/beta/app-BBBBBBB2.js"));
    assert_refused(scene, DOCUMENT_MERGED, "--mount " PAGE_URL "beta/");
}

#define NEXT_PAGE(id, main, page, image, hint)                                                                    \
    "<head>" hint "<script src=/_next/static/" id "/_buildManifest.js></script>"                                  \
    "<script nonce=n src=\"/_next/static/main-" main ".js?dpl=1\"></script>"                                      \
    "<script src=https://widget.test/_next/static/main-0000aaaa.js></script></head>"                              \
    "<h1 style='background:url(/_next/static/hero." image ".png)'>static/main.js</h1><script>push(\"[\\\"static/" \
    "(shop)/%5Bid%5D/page-" page ".js\\\"]\");import('\\/_next\\/static\\/main-" main ".js')</script>"

static void a_dist_with_no_html_has_its_names_swapped_in(G_GNUC_UNUSED void **state)
{
    static const char *const files[][3] = {
        {"static/oldOLDoldOLDoldOLD_ok/_buildManifest.js", NULL, "static/newNEWnewNEWnewNEW_ok/_buildManifest.js"},
        {"static/main-0000aaaa.js", NULL, "static/main-1111bbbb.js"},
        {"static/(shop)/[id]/page-2222cccc.js", "static/(shop)/%5Bid%5D/page-2222cccc.js",
         "static/(shop)/[id]/page-3333dddd.js"},
        {"static/hero.4444eeee.png", NULL, "static/hero.5555ffff.png"},
        {"static/gone-6666aaaa.js", NULL, "static/main.js"},
    };
    const char *deployed = NEXT_PAGE("oldOLDoldOLDoldOLD_ok", "0000aaaa", "2222cccc", "4444eeee",
                                     "<link rel=modulepreload href=/_next/static/gone-6666aaaa.js>");
    for (int names_build = 0; names_build < 2; names_build++) {
        void *made;
        assert_int_equal(scene_set_up(&made), 0);
        Scene *scene = made;
        Entry *page = scene_record_page(scene, PAGE_URL "users/1", deployed);
        g_array_append_vals(page->pauses, &(Pause){(uint64_t)(strstr(deployed, "<h1") - deployed), 5}, 1);
        for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
            g_autofree char *url = g_strconcat(PAGE_URL "_next/", files[i][files[i][1] != NULL], NULL);
            record_file(scene, url, names_build ? files[i][0] : NULL);
            scene_write(scene, files[i][2], "new");
        }
        assert_refused(scene, DOCUMENT_MERGED, "--mount " PAGE_URL "_next/");
        mount(scene, "/_next");
        assert_refused(scene, DOCUMENT_LOCAL, "no index.html");
        scene_open(scene, DOCUMENT_MERGED);
        const char *html = scene_get(scene, PAGE_URL "users/1");
        assert_string_equal(html, NEXT_PAGE("newNEWnewNEWnewNEW_ok", "1111bbbb", "3333dddd", "5555ffff", ""));
        assert_int_equal(scene->response.pauses[0].offset_bytes, strstr(html, "<h1") - html);
        assert_true(scene_warns(scene, "gone-6666aaaa.js"));
        assert_true(scene_warns(scene, "the dist has no HTML for the page"));
        scene_tear_down(&made);
    }
}

/* Of "new". */
#define SHA256 "sha256-EVB6Di9eadXfpApiob17buV+a82FxnybhDGzb/8hxDc="

static void no_deployed_hash_lands_on_a_file_of_the_dist(void **state)
{
    Scene *scene = *state;
    Entry *page = scene_record_page(scene, PAGE_URL,
                                    "<script type=importmap>{\"imports\":{\"a\":\"/a-0000aaaa.js\"},\"integrity\":{\"/"
                                    "a-0000aaaa.js\":\"sha256-old\"}}</script><script src=/b.js integrity=sha256-old>"
                                    "</script><script src=https://lib.test/b.js integrity=sha256-lib></script>");
    entry_add_header(page, "content-security-policy", "script-src 'sha256-old'");
    record_file(scene, PAGE_URL "b.js", NULL);
    scene_write(scene, "a-1111bbbb.js", "new");
    scene_write(scene, "b.js", "new");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, PAGE_URL),
                        "<script type=importmap>{\"imports\":{\"a\":\"\\/a-1111bbbb.js\"},\"integrity\":{\"\\/"
                        "a-1111bbbb.js\":\"sha256-EVB6Di9eadXfpApiob17buV+a82FxnybhDGzb\\/8hxDc=\"}}</script>"
                        "<script src=/b.js integrity=\"" SHA256 "\"></script>"
                        "<script src=https://lib.test/b.js integrity=sha256-lib></script>");
    assert_contains(scene_header(scene, "content-security-policy"), SHA256);
    scene_open(scene, DOCUMENT_RECORDED);
    assert_contains(scene_get(scene, PAGE_URL), "/b.js integrity=\"" SHA256);
    assert_contains(scene->text, "a-0000aaaa.js");
}

static void a_bundle_may_be_dropped_but_not_lost(void **state)
{
    Scene *scene = *state;
    scene_record_page(scene, PAGE_URL, "<link rel=stylesheet href=/_nuxt/a.css>" SCRIPT("/_nuxt/BxCkgIYL.js"));
    record_file(scene, PAGE_URL "_nuxt/a.css", NULL);
    record_file(scene, PAGE_URL "_nuxt/BxCkgIYL.js", NULL);
    scene_write(scene, "other/readme.txt", "");
    assert_refused(scene, DOCUMENT_MERGED, "loads no file that is named like one of the dist's");
    scene_write(scene, "_nuxt/a.css", "");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, PAGE_URL), "<link rel=stylesheet href=/_nuxt/a.css>");
    assert_true(scene_warns(scene, "the tag is left out"));
    scene_write(scene, "_nuxt/D2LOFJf2.js", "new");
    assert_refused(scene, DOCUMENT_MERGED, "BxCkgIYL.js less its hash");
}

static void an_old_bundle_left_in_the_dist_is_flagged(void **state)
{
    Scene *scene = *state;
    scene_record_page(scene, PAGE_URL, SCRIPT("/app-0000aaaa.js"));
    record_file(scene, PAGE_URL "app-0000aaaa.js", NULL);
    scene_write(scene, "app-0000aaaa.js", "old");
    scene_write(scene, "app-1111bbbb.js", "new");
    g_autofree char *old = g_build_filename(scene->dist, "app-0000aaaa.js", NULL);
    assert_int_equal(utime(old, &(struct utimbuf){1, 1}), 0);
    scene_open(scene, DOCUMENT_MERGED);
    assert_true(scene_warns(scene, "not the newer app-1111bbbb.js"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_given_mount_keeps_the_old_build_out),
        cmocka_unit_test(a_mount_may_have_only_a_sub_folder),
        scene_test(another_base_works_or_is_named),
        cmocka_unit_test(a_dist_with_no_html_has_its_names_swapped_in),
        scene_test(no_deployed_hash_lands_on_a_file_of_the_dist),
        scene_test(a_bundle_may_be_dropped_but_not_lost),
        scene_test(an_old_bundle_left_in_the_dist_is_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
