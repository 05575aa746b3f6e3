#include "archives/socket.h"
#include "recorder/workload/passwords.h"
#include "scene.h"

static Scene *shop_new(void)
{
    Scene *scene = scene_new(SHOP "/", "page");
    scene_add_to_all(scene, "Script", SHOP "/main.js", "main code");
    scene_add_to_all(scene, "Fetch", SHOP "/cart", "empty");
    return scene;
}

static Scene *add_workload(Scene *scene)
{
    Scene *plays = scene_play(scene);
    scene_add(plays, 0, "Fetch", SHOP "/cart", NULL);
    scene_add_to_all(plays, "Fetch", SHOP "/cart", "one item");
    scene_last_times(plays, 0)->server_ms = 70;
    scene_add_to_all(plays, "Script", SHOP "/lazy.js", "lazy code");
    *scene_last_times(plays, 0) = (ServerTimes){.server_ms = 900, .idle = true, .encoded_bytes = -1};
    scene_add(plays, 0, "Fetch", SHOP "/find?q=cat&t=1", NULL);
    scene_last_times(plays, 0)->server_ms = 300;
    scene_add(plays, SCENE_BODIES, "Fetch", SHOP "/find?q=cat&t=2", "cats");
    scene_add(plays, 0, "Fetch", SHOP "/sometimes", NULL);
    return plays;
}

static void assert_has_workload(const Archive *archive)
{
    const Entry *before = scene_entry(archive, SHOP "/cart", 0), *after = scene_entry(archive, SHOP "/cart", 1);
    assert_true(!before->appended && before->server_ms == 10 && after->appended && after->server_ms == 70);
    assert_new_string(scene_read_body(archive, after->body), "one item");
    assert_null(scene_entry(archive, SHOP "/cart", 2));
    assert_true(scene_entry(archive, SHOP "/find?q=cat&t=2", 0)->server_ms == 300);
    assert_true(archive_param_is_volatile(archive, SHOP "/find", "t"));
    assert_false(archive_param_is_volatile(archive, SHOP "/find", "q"));
    assert_non_null(scene_entry(archive, SHOP "/lazy.js", 0));
    assert_new_string(scene_gaps(archive), "");
}

static void a_workload_adds_entries_and_leaves_the_load_alone(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/main.js", "main code");
    scratch_write("dist/lazy.js", "lazy code");
    g_autoptr(Scene) plain = shop_new(), scene = shop_new();
    g_autoptr(Archive) without = scene_record(plain, "dist");
    Scene *plays = add_workload(scene);
    site_state_add_cookie(plays->loads[SCENE_BODIES]->state_after,
                          &(Cookie){"session", "9f8eK7d6Zc5b4a3x", "shop.test", .path = "/"});
    scene_add_to_all(plays, "Fetch", SHOP "/login", "hello 9f8eK7d6Zc5b4a3x");
    g_autoptr(Archive) archive = scene_record(scene, "dist");
    assert_has_workload(archive);
    assert_string_equal(scene_entry(archive, SHOP "/lazy.js", 0)->build_path, "lazy.js");
    g_autofree char *greeting = scene_read_body(archive, scene_entry(archive, SHOP "/login", 0)->body);
    assert_null(strstr(greeting, "9f8eK7d6Zc5b4a3x"));

    assert_memory_equal(archive->field_ms, without->field_ms, sizeof archive->field_ms);
    assert_int_equal(archive->runs->len, without->runs->len);
    assert_int_equal(archive->stand_ins->cookies->len, 0);
    assert_int_equal(archive->static_server_ms->len, without->static_server_ms->len);
}

static void a_workload_is_appended_once(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) plain = shop_new(), scene = shop_new();
    g_autoptr(Archive) old = scene_record(plain, NULL);
    add_workload(scene);
    g_autoptr(Additions) added = scene_append(scene), again = scene_append(scene);
    assert_int_equal(added->calls->len, 3);
    assert_int_equal(again->calls->len, 0);
    g_autoptr(Archive) archive = archive_open("out", NULL);
    assert_has_workload(archive);
}

static Archive *talking_new(guint messages)
{
    Archive *archive = archive_new();
    archive->url = g_strdup(SHOP "/");
    Socket *socket = archive_add_socket(archive);
    socket->url = g_strdup(SHOP "/live");
    socket->status = SOCKET_OPENED;
    while (messages--)
        socket_add_client_message(socket);
    return archive;
}

static void only_a_workload_extends_a_socket(G_GNUC_UNUSED void **state)
{
    static const guint rows[][3] = {{false, 3, 2}, {true, 1, 2}, {true, 3, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Archive) archive = talking_new(2), extra = talking_new(rows[i][1]);
        additions_free((rows[i][0] ? top_up_with_workload : top_up)(archive, extra));
        assert_int_equal(archive->sockets->len, 1);
        assert_int_equal(((Socket *)archive->sockets->pdata[0])->client_messages->len, rows[i][2]);
    }
}

static void assert_masked(GBytes *bytes, const char *pattern)
{
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    if (!g_regex_match_simple(pattern, text, 0, 0))
        fail_msg("%s is not %s", text, pattern);
}

static void a_password_goes_however_it_is_written(G_GNUC_UNUSED void **state)
{
    /* What was typed, a text that is sent and echoed, and what that becomes in each. */
    static const char *const rows[][4] = {
        {"AB&C D\"EF", "x=AB%26C+D%22EF&y=1", "^x=[a-z%0-9A-F]{13}&y=1$(?<!EF&y=1)", "(?<!EF)&y=1$"},
        {"AB&C D\"EF", "[\"AB&C D\\\"EF\"]", "^\\[\"[^A-Z]+\"]$", "^\\[\"[^A-Z]+\"]$"},
        {"AB&CDEFGH", "<b>AB&amp;CDEFGH</b>", "^[^A-Z]+$", "^[^A-Z]+$"},
        {"ÄÖÜSECRET", "{\"a\":\"ÄÖÜSE\"}", "^{\"a\":\"[^ÄÖÜA-Z]{5}\"}$", "ÄÖÜSE"},
        {"0000", "{\"a\":0000,\"b\":100001}", "^{\"a\":[1-9]{4},\"b\":100001}$", ":[1-9]{4},"},
        {"PASSWORD", "{\"PASSWORD\":\"PASSWORD\"}", "^{\"PASSWORD\":\"[a-z]{8}\"}$", ":\"PASSWORD\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Scene) scene = scene_new(SHOP "/", "<input type=PASSWORD>");
        Scene *plays = scene_play(scene);
        LoadRequest *request = scene_add(plays, SCENE_BODIES, "Fetch", SHOP "/login", rows[i][1]);
        request->request_body = g_bytes_ref(request->body);
        g_autoptr(GPtrArray) passwords = g_ptr_array_new();
        g_ptr_array_add(passwords, (char *)rows[i][0]);
        passwords_mask(passwords, scene->loads[SCENE_BODIES], plays->loads[SCENE_BODIES]);
        assert_masked(request->request_body, rows[i][2]);
        assert_masked(request->body, rows[i][3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_workload_adds_entries_and_leaves_the_load_alone),
        scratch_test(a_workload_is_appended_once),
        cmocka_unit_test(only_a_workload_extends_a_socket),
        cmocka_unit_test(a_password_goes_however_it_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
