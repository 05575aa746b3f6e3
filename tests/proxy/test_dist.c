#include "base/files.h"
#include "check.h"
#include "proxy/dist.h"
#include "scene.h"

#include <unistd.h>

static int status_of(Scene *scene, const char *url, const char *fetch_dest)
{
    scene_ask(scene, url, (SiteRequest){.fetch_dest = fetch_dest});
    return scene->response.status;
}

static void alone_it_serves_every_host(void **state)
{
    Scene *scene = *state;
    scene_write(scene, "index.html", "home");
    scene_write(scene, "docs/index.html", "docs");
    scene_write(scene, "a b/100%.CSS", "style");
    scene_write(scene, "empty.js", "");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, "http://any.test:81/a%20b/100%.CSS?v=1"), "style");
    assert_string_equal(scene_header(scene, "content-type"), "text/css");
    assert_int_equal(scene->response.server_us, 0);
    assert_string_equal(scene_get(scene, PAGE_URL), "home");
    assert_string_equal(scene_get(scene, PAGE_URL "docs/"), "docs");
    assert_string_equal(scene_get(scene, PAGE_URL "users/1"), "home");
    assert_int_equal(status_of(scene, PAGE_URL "users/a.b", "document"), 200);
    assert_int_equal(status_of(scene, PAGE_URL "empty.js", "script"), 200);
    assert_int_equal(status_of(scene, PAGE_URL "chunk.js", "script"), 404);
    assert_int_equal(status_of(scene, PAGE_URL "chunk.js", NULL), 404);
    assert_int_equal(status_of(scene, PAGE_URL "api/items", "empty"), 404);
    scene_ask(scene, "http://any.test/api/items", (SiteRequest){.accept = "*/*"});
    assert_int_equal(scene->response.status, 404);
    assert_string_equal(
        scene_ask(scene, "http://any.test/users/a.b", (SiteRequest){.accept = "text/html,application/xhtml+xml"}),
        "home");
    scene_ask(scene, PAGE_URL "index.html", (SiteRequest){.method = "POST"});
    assert_int_equal(scene->response.status, 404);
}

static void nothing_outside_is_reachable(void **state)
{
    Scene *scene = *state;
    scene_write(scene, "a.txt", "inside");
    scene_write(scene, "../outside.txt", "outside");
    g_autofree char *link = g_build_filename(scene->dist, "link.txt", NULL);
    assert_int_equal(symlink("../outside.txt", link), 0);
    g_autoptr(GError) error = NULL;
    assert_false(scene_try_open(scene, DOCUMENT_MERGED, &error));
    assert_contains(error->message, "link.txt leads out of the folder");
    assert_int_equal(unlink(link), 0);
    scene_open(scene, DOCUMENT_MERGED);
    assert_int_equal(symlink("../outside.txt", link), 0);
    g_autofree char *endless = g_strnfill(10000, 'a');
    const char *paths[] = {"../outside.txt", "%2e%2e%2foutside.txt", "link.txt", "a.txt%00.js", endless};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *url = g_strconcat(PAGE_URL, paths[i], NULL);
        assert_int_equal(status_of(scene, url, "script"), 404);
    }
}

static void an_empty_dist_is_an_error(void **state)
{
    Scene *scene = *state;
    g_mkdir_with_parents(scene->dist, 0700);
    g_autoptr(GError) error = NULL;
    assert_false(scene_try_open(scene, DOCUMENT_MERGED, &error));
    assert_contains(error->message, "is empty; build it");
}

static void replaces_the_build_at_its_mount(void **state)
{
    Scene *scene = *state;
    g_ptr_array_add(scene->archive->mounts, g_strdup("https://cdn.test/v7/"));
    scene_record_page(scene, PAGE_URL "users/1", "<p>page");
    for (uint32_t i = 1; i <= 3; i++) {
        g_autofree char *path = g_strdup_printf("old%u.js", i);
        Entry *entry = scene_record_built(scene, path, "old");
        entry->header_bytes = i * i * 100;
        entry_add_header(entry, "cache-control", i == 1 ? "no-cache" : "immutable");
        entry_add_header(entry, "etag", "1");
        if (i == 1)
            entry_add_header(entry, "access-control-allow-origin", "*");
    }
    scene_record(scene, "GET", "https://cdn.test/v7/host.js", "host");
    scene_write(scene, "index.html", "<p>new page");
    scene_write(scene, "new.js", "new");
    scene_open(scene, DOCUMENT_MERGED);

    assert_string_equal(scene_get(scene, "https://CDN.test:443/v7/new.js"), "new");
    assert_int_equal(scene->response.source, SOURCE_DIST);
    assert_string_equal(scene_header(scene, "access-control-allow-origin"), "*");
    assert_string_equal(scene_header(scene, "cache-control"), "immutable");
    assert_null(scene_header(scene, "etag"));
    assert_int_equal(scene->response.header_bytes, 400);
    assert_string_equal(scene_get(scene, "https://cdn.test/v7/host.js"), "host");
    assert_string_equal(scene_get(scene, PAGE_URL "users/1"), "<p>new page");
    assert_int_equal(scene->response.source, SOURCE_DOCUMENT);
    assert_int_equal(status_of(scene, "https://cdn.test/v7/old1.js", "script"), 404);
    assert_int_equal(status_of(scene, "https://cdn.test:8443/v7/new.js", "script"), 404);
    assert_int_equal(status_of(scene, PAGE_URL "new.js", "script"), 404);
}

static void strips_content_hashes(G_GNUC_UNUSED void **state)
{
    const char *rows[][2] = {
        {"assets/index--_T6ZRud.js", "assets/index.js"},
        {"assets/my-page-DIQws_ui.js.map", "assets/my-page.js.map"},
        {"js/main.3f9a1c2b.chunk.js", "js/main.chunk.js"},
        {"app-0123456789abcdef0123.css", "app.css"},
        {"chunk-5FRYQ2ZP.js", "chunk.js"},
        {"jquery-validate.js", "jquery-validate.js"},
        {"bootstrap.bundle.min.js", "bootstrap.bundle.min.js"},
        {"caf\xe9-BxCkgIYL.css", "caf\xe9.css"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *stem = dist_unhashed(rows[i][0]);
        assert_string_equal(stem, rows[i][1]);
    }
}

static int64_t server_us(Scene *scene, uint64_t seed, const char *url)
{
    site_begin_load(scene->site, seed);
    assert_int_equal(status_of(scene, url, "script"), 200);
    return scene->response.server_us;
}

static void two_builds_get_the_same_luck(void **state)
{
    enum { SEEDS = 20 };
    Scene *scene = *state;
    scene_record_page(scene, PAGE_URL, "");
    for (int i = 1; i <= 100; i++)
        g_array_append_vals(scene->archive->static_server_ms, &(double){i}, 1);
    scene_write(scene, "index.html", "");
    scene_write(scene, "chunk-AAAAAAA1.js", "larger");
    scene_write(scene, "chunk-BBBBBBB1.js", "small");
    scene_open(scene, DOCUMENT_MERGED);
    int64_t first_us[SEEDS];
    int like_other_file = 0, like_other_seed = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        first_us[seed] = server_us(scene, seed, PAGE_URL "chunk-AAAAAAA1.js");
        assert_in_range(first_us[seed], 1000, 100000);
        like_other_file += first_us[seed] == server_us(scene, seed, PAGE_URL "chunk-BBBBBBB1.js");
        like_other_seed += first_us[seed] == first_us[0];
    }
    assert_in_range(like_other_file, 0, 3);
    assert_in_range(like_other_seed, 1, 4);

    files_remove_tree(scene->dist);
    scene_write(scene, "index.html", "");
    scene_write(scene, "chunk-ZZZZZZZ2.js", "larger still");
    scene_write(scene, "chunk-CCCCCCC2.js", "small");
    scene_open(scene, DOCUMENT_MERGED);
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        assert_int_equal(server_us(scene, seed, PAGE_URL "chunk-ZZZZZZZ2.js"), first_us[seed]);
}

static void survives_a_rebuild_while_serving(void **state)
{
    Scene *scene = *state;
    g_autofree char *large = g_strnfill(5 << 20, 'x');
    scene_write(scene, "large.bin", large);
    scene_write(scene, "unread.js", "unread");
    scene_open(scene, DOCUMENT_MERGED);
    scene_get(scene, PAGE_URL "large.bin");
    scene_write(scene, "large.bin", "");
    assert_int_equal(strcmp(scene_get(scene, PAGE_URL "large.bin"), large), 0);
    files_remove_tree(scene->dist);
    assert_int_equal(status_of(scene, PAGE_URL "unread.js", "script"), 500);
    assert_contains(scene->response.problem, "unread.js");
}

static void reads_again_what_left_memory(void **state)
{
    enum { FILES = 14, SIZE = 4000 * 1000 };
    Scene *scene = *state;
    for (int i = 0; i < FILES; i++) {
        g_autofree char *text = g_strnfill(SIZE, (char)('a' + i));
        scene_write(scene, (char[]){(char)('a' + i), 0}, text);
    }
    scene_open(scene, DOCUMENT_MERGED);
    scene_get(scene, PAGE_URL "a");
    g_autoptr(GBytes) first = g_bytes_ref(scene->response.body);
    scene_get(scene, PAGE_URL "a");
    assert_ptr_equal(scene->response.body, first);
    for (int i = 1; i <= FILES; i++) {
        g_autofree char *url = g_strdup_printf(PAGE_URL "%c", 'a' + i % FILES);
        scene_get(scene, url);
    }
    assert_ptr_not_equal(scene->response.body, first);
    assert_true(g_bytes_equal(scene->response.body, first));
    assert_false(scene->response.compressed_now);
}

static void an_image_that_the_host_resized_stays_as_recorded(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *path, *query, *recorded;
        bool names_build, is_built, stays;
    } rows[] = {
        {"hero.jpg", "?w=800", "small", true, false, true}, {"hero.jpg", "?v=3&w=800", "small", false, false, true},
        {"hero.jpg", "?v=3", "small", true, false, true},   {"hero.jpg", "?v=3&1699999", "small", false, false, false},
        {"hero.jpg", "?w=800", "small", true, true, false}, {"hero.jpg", "?w=800", "ORIGINAL", false, false, false},
        {"hero.jpg", "", "small", true, false, false},      {"app.js", "?w=800", "small", true, false, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        void *made;
        assert_int_equal(scene_set_up(&made), 0);
        Scene *scene = made;
        g_autofree char *url = g_strconcat(PAGE_URL, rows[i].path, rows[i].query, NULL);
        scene->archive->build_folder = rows[i].names_build ? g_strdup("/build") : NULL;
        scene_record_page(scene, PAGE_URL, "<p>");
        scene_record(scene, "GET", url, rows[i].recorded)->build_path =
            rows[i].is_built ? g_strdup(rows[i].path) : NULL;
        scene_write(scene, rows[i].path, "original");
        scene_open(scene, DOCUMENT_RECORDED);
        assert_string_equal(scene_get(scene, url), rows[i].stays ? rows[i].recorded : "original");
        assert_int_equal(scene_warns(scene, "resize"), rows[i].stays);
        assert_false(rows[i].stays && scene_warns(scene, "copy replaces"));
        g_autofree char *other = g_strconcat(PAGE_URL, rows[i].path, "?w=1", NULL);
        assert_string_equal(scene_get(scene, other), "original");
        scene_tear_down(&made);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(alone_it_serves_every_host),
        scene_test(nothing_outside_is_reachable),
        scene_test(an_empty_dist_is_an_error),
        scene_test(replaces_the_build_at_its_mount),
        cmocka_unit_test(strips_content_hashes),
        scene_test(two_builds_get_the_same_luck),
        scene_test(survives_a_rebuild_while_serving),
        scene_test(reads_again_what_left_memory),
        cmocka_unit_test(an_image_that_the_host_resized_stays_as_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
