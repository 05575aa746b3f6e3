#include "archives/request.h"
#include "base/json.h"
#include "scene.h"

#define TOKEN "9f8eK7d6Zc5b4a3x"
#define OTHER "Qw3rT7y1U9i0P2zz"
#define USER "3b241101-e2bb-4255-8caf-4136c566a962"
#define CLIENT "Xy7Kq2Lm9Np4Rs6Tv8Wz1Ab3"

static Cookie *add_cookie(SiteState *state, const char *name, const char *value)
{
    return site_state_add_cookie(state, &(Cookie){(char *)name, (char *)value, "shop.test", "/", .secure = true});
}

static void add_item(SiteState *state, const char *key, const char *value)
{
    site_state_add_item(state, &(StoredItem){SHOP, (char *)key, (char *)value});
}

static const Cookie *cookie_at(const Archive *archive, guint index)
{
    assert_true(index < archive->stand_ins->cookies->len);
    return archive->stand_ins->cookies->pdata[index];
}

static const StoredItem *item_at(const Archive *archive, guint index)
{
    assert_true(index < archive->stand_ins->items->len);
    return archive->stand_ins->items->pdata[index];
}

static char *encode(const char *json)
{
    char *text = g_base64_encode((const guchar *)json, strlen(json));
    text[strcspn(text, "=")] = '\0';
    return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

static json_t *decode(const char *text)
{
    g_autofree char *padded = g_strdup_printf("%.*s===", (int)strcspn(text, "."), text);
    size_t size;
    g_autofree guchar *bytes = g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), &size);
    return json_loadb((const char *)bytes, size, 0, NULL);
}

static char *make_jwt(void)
{
    g_autofree char *head = encode("{\"alg\":\"HS256\"}"),
                    *claims = encode("{\"sub\":\"" USER "\",\"exp\":1900000000}");
    return g_strjoin(".", head, claims, TOKEN TOKEN, NULL);
}

static void assert_absent(const char *secret)
{
    g_autofree char *text = scratch_read("out/archive.json");
    assert_null(strstr(text, secret));
}

static void a_replay_starts_with_the_old_cookies_and_the_servers(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    Load *load = scene->loads[SCENE_BODIES];
    add_cookie(load->state_before, "theme", "dark");
    add_cookie(load->state_before, "visits", "1");
    add_cookie(load->state_after, "theme", "light");
    add_cookie(load->state_after, "visits", "2");
    add_cookie(load->state_after, "by_script", "1");
    Cookie *late = site_state_add_cookie(load->state_after,
                                         &(Cookie){"late", "en-US", ".cdn.test", "/v1", "None", .secure = true});
    scene_add_header(scene, load->requests->pdata[0], "set-cookie", "visits=2");
    scene_add_header(scene, scene_add_to_all(scene, "Fetch", "https://a.cdn.test/", ""), "set-cookie", "late=en-US");
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_int_equal(archive->stand_ins->cookies->len, 3);
    assert_string_equal(cookie_at(archive, 0)->value, "2");
    assert_string_equal(cookie_at(archive, 1)->value, "dark");
    const Cookie *kept = cookie_at(archive, 2);
    assert_new_string(g_strjoin(" ", kept->value, kept->domain, kept->path, kept->same_site, NULL),
                      "en-US .cdn.test /v1 None");
    assert_true(kept->secure == late->secure && !kept->http_only);
}

static void a_cookie_keeps_its_shape_and_is_its_own_echo(G_GNUC_UNUSED void **state)
{
    g_autofree char *jwt = make_jwt(), *packed = encode("{\"refresh_token\":\"" TOKEN "\",\"expires_at\":1900000000}");
    g_autofree char *prefixed = g_strconcat("base64-", packed, NULL);
    const char *const rows[][3] = {
        /* name, value, what stays */
        {"id", TOKEN, ""},
        {"id", "s%3A" TOKEN ".a%2Fb", "%2F"},
        {"user", "%7B%22plan%22%3A%22yes%22%2C%22id%22%3A%22" TOKEN "%22%7D",
         "%7B%22plan%22%3A%22yes%22%2C%22id%22%3A%22"},
        {"user", "{\"name\":\"Zo\\u00eb\",\"id\":\"" TOKEN "\",\"n\":7}", "\",\"n\":7}"},
        {"consent", "groups=C0001:1,C0002:0&consentId=" TOKEN, "groups=C0001:1,C0002:0&consentId="},
        {"id", jwt, "eyJhbGciOiJIUzI1NiJ9.eyJzdWIi"},
        {"sb-auth-token", prefixed, "base64-eyJyZWZyZXNoX3Rva2VuIjoi"},
        {"connect.sid", "open-sesame", "-"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Scene) scene = scene_new(SHOP "/", rows[i][1]);
        add_cookie(scene->loads[SCENE_BODIES]->state_before, rows[i][0], rows[i][1]);
        g_autoptr(Archive) archive = scene_record(scene, NULL);
        const char *value = cookie_at(archive, 0)->value;
        assert_int_equal(strlen(value), strlen(rows[i][1]));
        assert_string_not_equal(value, rows[i][1]);
        assert_contains(value, rows[i][2]);
        assert_absent(TOKEN);
        assert_new_string(scene_read_body(archive, archive_page(archive)->body), value);
    }
}

static void short_and_http_only_values_are_not_stored(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "wxyz7890 dark");
    SiteState *before = scene->loads[SCENE_BODIES]->state_before;
    g_autofree char *jwt = make_jwt();
    add_cookie(before, "sid", "xyz789");
    add_cookie(before, "auth", "true");
    add_cookie(before, "theme", "dark")->http_only = true;
    add_cookie(before, "id", jwt)->http_only = true;
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_absent("xyz789");
    assert_absent("eyJ");
    assert_string_equal(cookie_at(archive, 1)->value, "true");
    assert_string_equal(cookie_at(archive, 2)->value, "xxxx");
    assert_true(cookie_at(archive, 3)->http_only);
    assert_new_string(scene_read_body(archive, archive_page(archive)->body), "wxyz7890 dark");
}

static void a_cookie_in_parts_still_parses(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", TOKEN);
    g_autofree char *packed = encode("{\"access_token\":\"" TOKEN "\",\"token_type\":\"bearer\"}"),
                    *head = g_strndup(packed, 30);
    add_cookie(scene->loads[SCENE_BODIES]->state_before, "login.0", head);
    add_cookie(scene->loads[SCENE_BODIES]->state_before, "login.1", packed + 30);
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    g_autofree char *joined = g_strconcat(cookie_at(archive, 0)->value, cookie_at(archive, 1)->value, NULL);
    g_autoptr(json_t) json = decode(joined);
    assert_string_equal(json_text_at(json, "token_type"), "bearer");
    assert_string_not_equal(json_text_at(json, "access_token"), TOKEN);
    assert_new_string(scene_read_body(archive, archive_page(archive)->body), json_text_at(json, "access_token"));
}

static void a_session_of_each_load_has_one_placeholder(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int i = 0; i < SCENE_LOADS; i++) {
        g_autofree char *value = g_strdup_printf(TOKEN "%d", i), *url = g_strconcat(SHOP "/me/", value, NULL);
        add_cookie(scene->loads[i]->state_before, "csrftoken", value);
        scene_add(scene, i, "Fetch", url, "me");
        scene_last_times(scene, i)->server_ms = 77;
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    g_autofree char *url = g_strconcat(SHOP "/me/", cookie_at(archive, 0)->value, NULL);
    assert_int_equal(scene_entry(archive, url, 0)->server_ms, 77);
}

static void a_stored_login_keeps_its_shape_and_no_secret(G_GNUC_UNUSED void **state)
{
    const char *page = "Terms and conditions apply to this offer";
    g_autoptr(Scene) scene = scene_new(SHOP "/", page);
    g_autofree char *jwt = make_jwt();
    g_autofree char *value = g_strdup_printf(
        "{\n\"access_token\":\"%s\",\"refresh_token\":\"" OTHER
        "\",\"token_type\":\"bearer\",\"expires_at\":1900000000,"
        "\"client\":\"" CLIENT "\",\"user\":{\"id\":\"" USER "\",\"email\":\"ann@home.example\",\"note\":\"%s\","
        "\"city\":\"東京都千代田区\",\"avatar\":\"" SHOP "/faces/x9y8z7w6v5.png\"}}",
        jwt, page);
    add_item(scene->loads[SCENE_BODIES]->state_before, "login::" CLIENT "::" USER, value);
    scene_add_to_all(scene, "Script", SHOP "/app.js", "client='" CLIENT "'");
    scene_add_to_all(scene, "Image", SHOP "/faces/x9y8z7w6v5.png", "png");
    scene_add_to_all(scene, "Fetch", SHOP "/users/" USER, jwt);
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    const char *const secrets[] = {TOKEN, OTHER, USER, "home.example", "conditions", "千代田"};
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        assert_absent(secrets[i]);

    g_autoptr(json_t) json = json_loads(item_at(archive, 0)->value, 0, NULL);
    const json_t *user = json_object_get(json, "user");
    const char *id = json_text_at(user, "id"), *token = json_text_at(json, "access_token");
    assert_int_equal(strlen(item_at(archive, 0)->value), strlen(value));
    assert_string_equal(json_text_at(json, "token_type"), "bearer");
    assert_string_equal(json_text_at(json, "client"), CLIENT);
    assert_non_null(scene_entry(archive, json_text_at(user, "avatar"), 0));
    assert_new_string(g_strconcat("login::" CLIENT "::", id, NULL), item_at(archive, 0)->key);
    g_autoptr(json_t) claims = decode(strchr(token, '.') + 1);
    assert_string_equal(json_text_at(claims, "sub"), id);
    assert_int_equal(json_number_at(claims, "exp", 0), 1900000000);
    g_autofree char *url = g_strconcat(SHOP "/users/", id, NULL);
    assert_new_string(scene_read_body(archive, scene_entry(archive, url, 0)->body), token);
    assert_new_string(scene_read_body(archive, archive_page(archive)->body), page);
    assert_false(archive->storage_was_warm);
}

static void caches_are_left_to_the_warm_up(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", OTHER);
    SiteState *before = scene->loads[SCENE_BODIES]->state_before;
    g_autofree char *filler = g_strnfill(20000, 'z'), *packed = g_strnfill(300, '~');
    g_autofree char *cache = g_strdup_printf("[\"%s\"]", filler),
                    *login = g_strdup_printf("{\"token\":\"" TOKEN "\",\"rows\":%s}", cache);
    add_item(before, "cache", cache);
    add_item(before, "packed", packed);
    add_item(before, "persist:root", login);
    add_item(scene->loads[SCENE_BODIES]->state_after, "refreshToken", OTHER);
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_int_equal(archive->stand_ins->items->len, 1);
    assert_string_equal(item_at(archive, 0)->key, "persist:root");
    assert_absent(TOKEN);
    assert_absent("zzzzzzzz");
    assert_true(archive->storage_was_warm);
    g_autofree char *page = scene_read_body(archive, archive_page(archive)->body);
    assert_string_not_equal(page, OTHER);
}

static void headers_and_body_credentials_are_secrets(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "production application/json certificate|let-me-in swordfish " TOKEN);
    scene->options.headers =
        (const char *const[]){"X-Env: production", "Accept: application/json", "X-Preview: let-me-in", NULL};
    scene->loads[0]->headers_intercepted = true;
    const char *body = "{\"auth\":\"certificate\",\"user\":{\"password\":\"swordfish\"},\"apiKey\":\"" TOKEN "\"}";
    LoadRequest *request = scene_add_to_all(scene, "Fetch", SHOP "/login", "{}");
    request->has_request_body = true;
    request->request_body = g_bytes_new_static(body, strlen(body));
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    g_autofree char *page = scene_read_body(archive, archive_page(archive)->body), *notes = scene_notes(archive);
    assert_contains(page, "production application/json certificate|");
    assert_true(!strstr(page, "let-me-in") && !strstr(page, "swordfish") && !strstr(page, TOKEN));
    assert_contains(notes, "--header held up");
}

static void post(Scene *scene, const char *url, const char *body, const char *answer)
{
    LoadRequest *request = scene_add_to_all(scene, "Fetch", url, answer);
    request->has_request_body = true;
    request->request_body = g_bytes_new(body, strlen(body));
}

/* A page that sends `value` in each way, and gets it back. */
static Archive *record_planted(bool is_item, const char *name, const char *around, const char *value)
{
    g_autoptr(GString) stored = g_string_new(around);
    g_string_replace(stored, "*", value, 0);
    g_autofree char *encoded = g_uri_escape_string(value, NULL, FALSE),
                    *json = g_strdup_printf("{\"v\":\"%s\"}", value),
                    *url = g_strdup_printf(SHOP "/u/%s?t=%s", encoded, encoded);
    g_autoptr(Scene) scene = scene_new(SHOP "/", json);
    if (is_item)
        add_item(scene->loads[SCENE_BODIES]->state_before, name, stored->str);
    else
        add_cookie(scene->loads[SCENE_BODIES]->state_before, name, stored->str);
    post(scene, url, json, "ok");
    return scene_record(scene, NULL);
}

static void a_value_of_any_name_and_shape_is_gone_and_its_requests_match(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][3] = {
        /* name, what is around the value, the value */
        {"theme", "*", "SECRET_COOKIE_VALUE"},
        {"x-test", "*", "my-secret-value"},
        {"x-test", "*", "s3cr3t-storage-value-123"},
        {"note", "*", "two words"},
        {"note", "*", "my.secret.example"},
        {"user", "*", "hunter2"},
        {"user", "*", "swordfish"},
        {"user", "*", "z@y.io"},
        {"uid", "*", "9870987"},
        {"token", "*", "xyz123"},
        {"token", "{\"value\":\"*\"}", "my-secret-token"},
        {"session", "{\"id\":\"*\",\"expires\":4102444801}", "xyz123"},
        {"prefs", "{\"pw\":\"*\"}", "hunter2"},
        {"prefs", "{\"account\":*}", "98709870987"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(rows); i++) {
        const char *const *row = rows[i / 2];
        g_autoptr(Archive) archive = record_planted(i % 2, row[0], row[1], row[2]);
        assert_absent(row[2]);
        const char *stand_in = i % 2 ? item_at(archive, 0)->value : cookie_at(archive, 0)->value;
        size_t offset = strcspn(row[1], "*");
        assert_string_equal(stand_in + offset + strlen(row[2]), row[1] + offset + 1);
        g_autofree char *value = g_strndup(stand_in + offset, strlen(row[2])),
                        *encoded = g_uri_escape_string(value, NULL, FALSE),
                        *json = g_strdup_printf("{\"v\":\"%s\"}", value),
                        *url = g_strdup_printf(SHOP "/u/%s?t=%s", encoded, encoded);
        const Entry *entry = archive->entries->pdata[1];
        g_autoptr(GBytes) sent = g_bytes_new(json, strlen(json));
        assert_string_equal(entry->url, url);
        assert_new_string(request_hash_body(archive, sent), entry->request_hash);
        assert_new_string(scene_read_body(archive, archive_page(archive)->body), json);
    }
}

static void a_login_object_is_secret_throughout_and_no_further(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "my-secret-token blue-shoe-42");
    add_item(scene->loads[SCENE_BODIES]->state_after, "state",
             "{\"session\":{\"a\":{},\"value\":\"my-secret-token\"},\"last\":\"blue-shoe-42\"}");
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    g_autofree char *page = scene_read_body(archive, archive_page(archive)->body);
    assert_null(strstr(page, "secret"));
    assert_contains(page, " blue-shoe-42");
}

static void what_the_site_itself_says_stays(G_GNUC_UNUSED void **state)
{
    const char *page = "<table>localStorage 2024-01-01 \"compact\" side-bar a table {\"table\":1}</table>";
    g_autoptr(Scene) scene = scene_new(SHOP "/shoes/", page);
    SiteState *before = scene->loads[SCENE_BODIES]->state_before;
    const char *const values[] = {"compact", "side-bar", "shoes", "table"};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        add_cookie(before, values[i], values[i]);
    scene->options.headers = (const char *const[]){"X-Api-Version: 2024-01-01", NULL};
    scene_add_to_all(scene, "Script", SHOP "/app.js", "modes=['compact','side-bar'],stable=1");
    post(scene, SHOP "/start", "{\"session\":{\"storage\":\"localStorage\"}}", "{}");
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_new_string(scene_read_body(archive, archive_page(archive)->body), page);
    for (guint i = 0; i < G_N_ELEMENTS(values); i++)
        assert_int_equal(g_str_equal(cookie_at(archive, i)->value, values[i]), i < 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_replay_starts_with_the_old_cookies_and_the_servers),
        scratch_test(a_cookie_keeps_its_shape_and_is_its_own_echo),
        scratch_test(short_and_http_only_values_are_not_stored),
        scratch_test(a_cookie_in_parts_still_parses),
        scratch_test(a_session_of_each_load_has_one_placeholder),
        scratch_test(a_stored_login_keeps_its_shape_and_no_secret),
        scratch_test(caches_are_left_to_the_warm_up),
        scratch_test(headers_and_body_credentials_are_secrets),
        scratch_test(a_value_of_any_name_and_shape_is_gone_and_its_requests_match),
        scratch_test(a_login_object_is_secret_throughout_and_no_further),
        scratch_test(what_the_site_itself_says_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
