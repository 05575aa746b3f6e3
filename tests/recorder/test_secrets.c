#include "archives/request.h"
#include "recorder/secrets.h"
#include "scene.h"

#define SESSION "9f8eK7d6Zc5b4a3x"

/* What becomes of `text` when a load saw `value`. */
static char *redacted(const char *value, const char *text)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/products/4711-blue-running-shoe", "page");
    scene_add_to_all(scene, "Script", "https://d1x9k2m7q.cdn.test/a.js", "x");
    g_ptr_array_add(scene->loads[SCENE_BODIES]->secrets, (char *)value);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    Capture capture = scene_capture(scene, runs);
    g_autoptr(Secrets) secrets = secrets_new(&capture, NULL, NULL);
    char *copy = g_strdup(text);
    secrets_redact_text(secrets, copy);
    return copy;
}

static void plain_values_are_left_alone(G_GNUC_UNUSED void **state)
{
    static const char *const values[] = {"1",
                                         "en-US",
                                         "canary",
                                         "production",
                                         "2024-01-01",
                                         "Fri, 25 Dec 2026 17:07:11 GMT",
                                         "1280x900",
                                         "v12.4.1",
                                         "1700000000123",
                                         "image/png",
                                         "d1x9k2m7q.cdn.test",
                                         "America/Argentina/Buenos_Aires",
                                         "Europe%2FLondon",
                                         "2026-01-02T03:04:05Z",
                                         "/products/4711-blue-running-shoe",
                                         "{\"theme\":\"dark\",\"analytics\":true}"};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        assert_new_string(redacted(values[i], values[i]), values[i]);
}

static void credentials_go_however_they_are_written(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][3] = {
        /* the value, its echo, what must be gone */
        {SESSION, "<p>" SESSION SESSION, SESSION},
        {"3b241101-e2bb-4255-8caf-4136c566a962", "3b241101-e2bb-4255-8caf-4136c566a962", "4136c566a962"},
        {"csrf-secret-123", "<meta content=csrf-secret-123>", "secret"},
        {"Token my-secret-token", "is my-secret-token.", "secret"},
        {"abc123", "key abc123, or %20abc123", "abc123"},
        {"swordfish", "\"x=swordfish; y\" <b>swordfish</b>", "swordfish"},
        {"correcthorsebattery", "correcthorsebattery", "horse"},
        {"Bearer " SESSION, "{\"t\":\"" SESSION "\"}", SESSION},
        {"\"" SESSION "\"", SESSION, SESSION},
        {"Zm9v/YmFy+cXV4Zw==", "?s=Zm9v%2FYmFy%2BcXV4Zw%3D%3D", "YmFy"},
        {"Zm9v/YmFy+cXV4Zw==", "\"Zm9v\\/YmFy+cXV4Zw==\"", "YmFy"},
        {"s%3a" SESSION, "s:" SESSION " s%3a" SESSION " s%3A" SESSION, SESSION},
        {"%7B%22id%22%3A%22" SESSION "%22%7D", "{\"id\":\"" SESSION "\"}", SESSION},
        {"eyJhbGc.eyJzdWI." SESSION, "eyJhbGc.eyJzdWI." SESSION, SESSION},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = redacted(rows[i][0], rows[i][1]);
        assert_int_equal(strlen(text), strlen(rows[i][1]));
        if (strstr(text, rows[i][2]))
            fail_msg("row %zu: %s", i, text);
        for (size_t k = 0; text[k]; k++)
            assert_true(g_ascii_isalnum(rows[i][1][k]) || text[k] == rows[i][1][k]);
    }
}

static void assert_nowhere(const Archive *archive, const char *secret)
{
    const char *files[] = {"out/archive.json", "out/timing.json", "out/HANDOFF.txt"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = scratch_read(files[i]);
        assert_null(strstr(text, secret));
    }
    for (guint i = 0; i < archive->entries->len; i++) {
        g_autofree char *body = scene_read_body(archive, ((const Entry *)archive->entries->pdata[i])->body);
        assert_null(strstr(body, secret));
    }
}

static void an_echoed_cookie_is_nowhere_and_the_page_still_finds_its_requests(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/?u=" SESSION, SESSION);
    scene->options.cookies = (const char *const[]){"id=" SESSION, "auth_token=open-sesame", NULL};
    LoadRequest *request = scene_add_to_all(scene, "Fetch", SHOP "/me/" SESSION "?token=" SESSION, "open-sesame");
    scene_add_header(scene, request, "etag", SESSION);
    request->has_request_body = true;
    request->request_body = g_bytes_new_static(SESSION, strlen(SESSION));
    scene_add_header(scene, scene_add(scene, 0, "Fetch", SHOP "/visit/k3J9x0Qw7Lp2", NULL), "set-cookie",
                     "v=k3J9x0Qw7Lp2; Secure");
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_nowhere(archive, SESSION);
    assert_nowhere(archive, "open-sesame");
    assert_nowhere(archive, "k3J9x0Qw7Lp2");
    assert_contains(archive->notes->pdata[0], "placeholder");

    const Entry *entry = archive->entries->pdata[1];
    g_autofree char *placeholder = scene_read_body(archive, archive_page(archive)->body);
    g_autofree char *url = g_strdup_printf(SHOP "/me/%s?token=%s", placeholder, placeholder);
    g_autoptr(GBytes) sent = g_bytes_new(placeholder, strlen(placeholder));
    assert_new_string(request_scrub_url(archive, url), entry->url);
    assert_new_string(request_hash_body(archive, sent), entry->request_hash);
    assert_string_equal(archive->url, archive_page(archive)->url);
    assert_new_string(scene_gaps(archive), "");
}

static void a_value_in_the_build_is_public(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/main.js", "key='" SESSION "'");
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    g_ptr_array_add(scene->loads[SCENE_BODIES]->secrets, "Bearer " SESSION);
    scene_add_to_all(scene, "Script", SHOP "/main.js", "key='" SESSION "'");
    scene_add_to_all(scene, "Fetch", SHOP "/config/" SESSION, "{}");
    g_autoptr(Archive) archive = scene_record(scene, "dist");
    assert_new_string(scene_read_body(archive, scene_entry(archive, SHOP "/main.js", 0)->body), "key='" SESSION "'");
    assert_non_null(scene_entry(archive, SHOP "/config/" SESSION, 0));
    assert_new_string(scene_notes(archive), "");
}

static void what_stands_for_no_credential_is_no_secret(G_GNUC_UNUSED void **state)
{
    const char *page = "undefined anonymous Logged_Out [object Object] Bearer null";
    g_autoptr(Scene) scene = scene_new(SHOP "/", page);
    scene->options.cookies =
        (const char *const[]){"token=undefined", "auth_token=Bearer%20null", "session=%22Logged_Out%22", NULL};
    g_ptr_array_add(scene->loads[0]->secrets, "Bearer undefined");
    g_ptr_array_add(scene->loads[0]->secrets, "Bearer [object Object]");
    scene_add_header(scene, scene->loads[0]->requests->pdata[0], "set-cookie", "session=anonymous; Path=/");
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_new_string(scene_read_body(archive, archive_page(archive)->body), page);
    assert_new_string(scene_notes(archive), "");
    g_autofree char *longer = redacted("Bearer anonymous-" SESSION, "anonymous-" SESSION);
    assert_null(strstr(longer, SESSION));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_values_are_left_alone),
        cmocka_unit_test(credentials_go_however_they_are_written),
        scratch_test(an_echoed_cookie_is_nowhere_and_the_page_still_finds_its_requests),
        scratch_test(a_value_in_the_build_is_public),
        scratch_test(what_stands_for_no_credential_is_no_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
