#include "recorder/build.h"
#include "scene.h"

#include <sys/stat.h>

static void mounts_are_learned_by_content(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/index.html", "<html>");
    scratch_write("dist/assets/a b.js", "one");
    scratch_write("dist/assets/copy.js", "two");
    scratch_write("dist/assets/main.js", "two");
    scratch_write("dist/logo.svg", "svg");
    scratch_write("dist/empty.css", "");
    scratch_write("dist/list.json", "[]");
    g_autoptr(Scene) scene = scene_new(SHOP "/users/1", "<html><script nonce>");
    scene_add_to_all(scene, "Image", SHOP "/logo.svg", "svg");
    scene_add_to_all(scene, "Script", "https://cdn.test/v%207/assets/a%20b.js?v=/1", "one");
    scene_add_to_all(scene, "Script", "https://cdn.test/v%207/assets/main.js", "two");
    scene_last_times(scene, 0)->idle = true;
    scene_add_to_all(scene, "Stylesheet", "https://other.test/empty.css", "");
    scene_add_to_all(scene, "Fetch", SHOP "/api/cart", "[]");
    scene_last_times(scene, 0)->idle = true;
    g_autoptr(Archive) archive = scene_record(scene, "dist/");

    assert_int_equal(archive->mounts->len, 2);
    assert_string_equal(archive->mounts->pdata[0], "https://cdn.test/v%207/");
    assert_string_equal(archive->mounts->pdata[1], SHOP "/");
    assert_string_equal(scene_entry(archive, "https://cdn.test/v%207/assets/main.js", 0)->build_path, "assets/main.js");
    assert_null(scene_entry(archive, "https://other.test/empty.css", 0)->build_path);
    assert_null(scene_entry(archive, SHOP "/api/cart", 0)->build_path);
    assert_int_equal(archive->static_server_ms->len, 1);
    assert_true(g_path_is_absolute(archive->build_folder));
    assert_new_string(scene_read_body(archive, archive->build_document), "<html>");
    assert_new_string(scene_notes(archive), "");
}

static void the_document_follows_the_path_of_the_page(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {SHOP "/app/", "index.html"},           {SHOP "/app/about?x=1", "about.html"},
        {SHOP "/app/about.html", "about.html"}, {SHOP "/app/docs/#a", "docs/index.html"},
        {SHOP "/app/docs", "docs/index.html"},  {SHOP "/app/main.js", "index.html"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *path = g_build_filename("dist", rows[i][1], NULL);
        scratch_write(path, rows[i][1]);
    }
    scratch_write("dist/main.js", "main");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Scene) scene = scene_new(rows[i][0], "deployed");
        scene_add_to_all(scene, "Script", SHOP "/app/main.js", "main");
        g_autoptr(Archive) archive = scene_record(scene, "dist");
        assert_new_string(scene_read_body(archive, archive->build_document), rows[i][1]);
        assert_int_equal(archive->mounts->len, 1);
    }
}

static void assert_noted(Scene *scene, const char *sign)
{
    g_autoptr(Archive) archive = scene_record(scene, "dist");
    g_autofree char *notes = scene_notes(archive);
    assert_contains(notes, "is not the deployed build");
    assert_contains(notes, sign);
    assert_string_equal(archive->mounts->pdata[0], SHOP "/");
    assert_null(archive->build_document);
}

static void another_build_is_noted(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/main-new.js", "new");
    scratch_write("dist/style.css", "new");
    scratch_write("dist/logo.svg", "svg");
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    scene_add_to_all(scene, "Script", SHOP "/main-old.js", "old");
    assert_noted(scene, "nothing that the site served");
    scene_add_to_all(scene, "Image", SHOP "/logo.svg", "svg");
    assert_noted(scene, "no script");
    scene_add_to_all(scene, "Stylesheet", SHOP "/style.css", "old");
    assert_noted(scene, "such as style.css");
}

static void an_empty_build_is_refused(G_GNUC_UNUSED void **state)
{
    GError *error = NULL;
    assert_int_equal(mkdir("dist", 0700), 0);
    assert_null(build_open("dist", &error));
    assert_error_says(error, "has no files; build first");
}

static void the_root_of_the_page_is_mounted_after_a_cdn(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/main.js", "main");
    g_autoptr(Scene) scene = scene_new(SHOP "/users/1", "page");
    scene_add_to_all(scene, "Script", "https://cdn.test/v7/main.js", "main");
    g_autoptr(Archive) archive = scene_record(scene, "dist");
    assert_int_equal(archive->mounts->len, 2);
    assert_string_equal(archive->mounts->pdata[0], "https://cdn.test/v7/");
    assert_string_equal(archive->mounts->pdata[1], SHOP "/");
}

static void an_address_that_the_page_pushed_does_not_choose_the_document(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/index.html", "home");
    scratch_write("dist/about.html", "about");
    g_autoptr(Scene) scene = scene_new(SHOP "/", "deployed");
    char pushed[] = SHOP "/about";
    scene->loads[SCENE_BODIES]->final_url = pushed;
    g_autoptr(Archive) archive = scene_record(scene, "dist");
    assert_new_string(scene_read_body(archive, archive->build_document), "home");
}

static void a_sub_folder_on_a_cdn_is_a_mount(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/assets/js/main.js", "main");
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    scene_add_to_all(scene, "Script", "https://cdn.test/v7/js/main.js", "main");
    g_autoptr(Archive) archive = scene_record(scene, "dist");
    assert_int_equal(archive->mounts->len, 2);
    assert_string_equal(archive->mounts->pdata[0], "https://cdn.test/v7/");

    scratch_write("dist/app.js", "app");
    scene_add_to_all(scene, "Script", SHOP "/app.js", "app");
    g_autoptr(Archive) with_library = scene_record(scene, "dist");
    assert_int_equal(with_library->mounts->len, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(mounts_are_learned_by_content),
        scratch_test(the_document_follows_the_path_of_the_page),
        scratch_test(another_build_is_noted),
        scratch_test(a_sub_folder_on_a_cdn_is_a_mount),
        scratch_test(an_empty_build_is_refused),
        scratch_test(the_root_of_the_page_is_mounted_after_a_cdn),
        scratch_test(an_address_that_the_page_pushed_does_not_choose_the_document),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
