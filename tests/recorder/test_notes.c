#include "scene.h"

static void assert_only_note(Scene *scene, const char *words)
{
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_int_equal(archive->notes->len, 1);
    assert_contains(archive->notes->pdata[0], words);
}

static void an_ignored_last_paint_is_noted(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    scene->loads[1]->last_paint_ignored = true;
    assert_only_note(scene, "leave --ignore-lcp out");
}

static void a_service_worker_is_noted(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    scene->loads[1]->has_service_worker = true;
    assert_only_note(scene, "service worker, which a replay does not");
}

static void cookies_left_on_another_host_are_noted(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new("https://www.shop.test/app", "page");
    scene->options.url = SHOP "/app";
    assert_only_note(scene, "landed on");
    scene->options.cookies = (const char *const[]){"id=1", NULL};
    assert_only_note(scene, "record the final URL, https://www.shop.test/app");
    scene->options.url = "https://WWW.shop.test/";
    assert_only_note(scene, "landed on");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_ignored_last_paint_is_noted),
        scratch_test(a_service_worker_is_noted),
        scratch_test(cookies_left_on_another_host_are_noted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
