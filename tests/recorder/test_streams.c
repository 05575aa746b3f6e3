/* Entries of calls that share a URL, and of responses that are more than a status and a whole body. */
#include "recorder/pauses.h"
#include "scene.h"

#include <math.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

static LoadRequest *add_post(Scene *scene, int load, const char *sent, const char *answer, double server_ms)
{
    LoadRequest *request = scene_add(scene, load, "Fetch", SHOP "/graphql", answer);
    request->method = "POST";
    request->has_request_body = true;
    request->request_content_type = "application/json";
    request->request_body = g_bytes_new(sent, strlen(sent));
    *scene_last_times(scene, load) = (ServerTimes){.server_ms = server_ms, .upload_bytes = strlen(sent)};
    return request;
}

static const char *const operations[] = {"{\"operationName\":\"A\",\"query\":\"query A{a}\"}",
                                         "{\"operationName\":\"Be\",\"query\":\"query Be{b}\"}",
                                         "{\"operationName\":\"C\",\"query\":\"query C{c}\"}"};

TEST(an_operation_keeps_its_time_in_any_order)
{
    for (int seen = 0; seen < 2; seen++) {
        g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
        for (int load = 0; load < SCENE_LOADS; load++) {
            for (int i = 0; i < 2; i++) {
                int which = load == SCENE_BODIES || load == 1 ? i : 1 - i;
                LoadRequest *request = add_post(scene, load, operations[which], "{}", which ? 700 : 40);
                if (!seen && load != SCENE_BODIES)
                    g_clear_pointer(&request->request_body, g_bytes_unref);
            }
        }
        g_autoptr(Archive) archive = scene_record(scene, NULL);
        assert_near(scene_entry(archive, SHOP "/graphql", 0)->server_ms, 40, 0);
        assert_near(scene_entry(archive, SHOP "/graphql", 1)->server_ms, 700, 0);
        assert_true(scene_entry(archive, SHOP "/graphql", 0)->request_fields->len > 0);
        assert_new_string(scene_gaps(archive), "");
    }
}

TEST(an_operation_that_the_body_run_lacks_is_a_gap)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        add_post(scene, load, operations[0], "{}", 10);
        add_post(scene, load, operations[load == SCENE_BODIES ? 2 : 1], "{}", 900);
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_new_string(scene_gaps(archive), SHOP "/graphql");
    assert_true(scene_entry(archive, SHOP "/graphql", 1)->server_ms < 900);
}

TEST(bodies_that_never_repeat_go_by_order_and_echoes_are_found)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        g_autofree char *opaque = g_strdup_printf("\x01%d", load);
        add_post(scene, load, opaque, "{}", 300);
        add_post(scene, load, "{\"jsonrpc\":\"2.0\",\"method\":\"m\",\"id\":\"k81xq7\"}",
                 "{\"jsonrpc\":\"2.0\",\"id\":\"k81xq7\"}", 20);
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_near(scene_entry(archive, SHOP "/graphql", 0)->server_ms, 300, 0);
    assert_int_equal(scene_entry(archive, SHOP "/graphql", 1)->echoes->len, 1);
    assert_new_string(scene_gaps(archive), "");
}

/* Each '|' is a pause: in `seen` where a timing run had one, and in `kept` where it belongs. */
static const struct {
    const char *type, *seen, *kept;
    bool stays_open;
} streams[] = {
    {"text/event-stream", "data: 9\n\n|data: a\n\n|data: b\n\n", "data: 1000\n\n|data: a\n\n|data: b\n\n", true},
    {"text/event-stream", "|data: 1000\r\n\r\n|data: a\r\n\r\n", "|data: 9\r\n\r\n|data: a\r\n\r\n", true},
    {"text/event-stream", "data: a\n\n|data: b\n\n|data: c\n\n", "data: a\n\n|data: b\n\n", true},
    {"text/event-stream", "data: a\n\n", "data: a\n\n|data: only the body run heard this\n\n", true},
    {"application/x-ndjson", "{\"a\":1}\n|{\"b\":2}\n", "{\"a\":10}\n|{\"b\":2}\n", false},
    {"application/x-ndjson", "{\"a\":\"a long first line\"}\n|{}\n", "{\"a\":1}\n|{}\n", false},
    {"text/html", "<p>9<script>a()</script>|<p>b", "<p>1000<script>a()</script>|<p>b", false},
    {"multipart/mixed; boundary=\"X\"", "--X\r\n1\r\n--X\r\n|2\r\n--X--", "--X\r\n1000\r\n--X\r\n|2\r\n--X--", false},
    {"application/octet-stream", "abc|def", "abc|defgh", false},
};

TEST(a_pause_never_splits_an_event)
{
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        g_autoptr(GArray) pauses = g_array_new(FALSE, FALSE, sizeof(Pause));
        SeenPauses seen = {pauses, 0};
        for (const char *at = streams[i].seen; *at; at++) {
            Pause pause = {seen.decoded_bytes, 100.0 * (pauses->len + 1)};
            if (*at == '|')
                g_array_append_val(pauses, pause);
            else
                seen.decoded_bytes++;
        }
        g_autoptr(GString) text = g_string_new(streams[i].kept);
        g_string_replace(text, "|", "", 0);
        g_autoptr(GBytes) body = g_bytes_new(text->str, text->len);
        g_autoptr(Archive) archive = archive_new();
        Entry *entry = archive_add_entry(archive);
        entry->stays_open = streams[i].stays_open;
        entry_add_header(entry, "content-type", streams[i].type);
        pauses_place(seen, body, entry);
        for (guint k = entry->pauses->len; k-- > 0;) {
            g_string_insert_c(text, (gssize)g_array_index(entry->pauses, Pause, k).offset_bytes, '|');
            assert_true(k >= pauses->len || g_array_index(entry->pauses, Pause, k).at_ms == 100.0 * (k + 1));
        }
        assert_string_equal(text->str, streams[i].kept);
    }
}

static LoadRequest *add_open(Scene *scene, const char *type, const char *url, const char *body, uint64_t run_bytes)
{
    for (int run = 0; run < SCENE_RUNS; run++) {
        scene_add(scene, run, type, url, NULL)->end_ms = NAN;
        scene_last_times(scene, run)->decoded_bytes = run_bytes;
    }
    LoadRequest *request = scene_add(scene, SCENE_BODIES, type, url, body);
    request->still_open = true;
    return request;
}

TEST(an_open_stream_is_kept_and_an_unread_download_is_a_gap)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    add_open(scene, "EventSource", SHOP "/events", "data: a\n\n", 9);
    add_open(scene, "EventSource", SHOP "/silent", "", 0);
    add_open(scene, "Fetch", SHOP "/closed", "line\n", 5)->failure = "net::ERR_ABORTED";
    add_open(scene, "Fetch", SHOP "/unread", "", 500000);
    scene_add_header(scene, add_open(scene, "Fetch", SHOP "/sized", "hal", 3), "content-length", "6");
    scene_add_to_all(scene, "Fetch", SHOP "/slow", "hal")->still_open = true;
    LoadRequest *broken = scene_add_to_all(scene, "EventSource", SHOP "/broken", "data: a\n\n");
    broken->failure = "net::ERR_INCOMPLETE_CHUNKED_ENCODING";
    scene_add_header(scene, broken, "content-type", "text/event-stream; charset=utf-8");
    g_autoptr(Archive) archive = scene_record(scene, NULL);

    const Entry *events = scene_entry(archive, SHOP "/events", 0);
    assert_true(events->stays_open && events->encoded_bytes == 9 && events->pauses->len == 0);
    assert_true(scene_entry(archive, SHOP "/silent", 0)->stays_open);
    assert_new_string(scene_read_body(archive, scene_entry(archive, SHOP "/closed", 0)->body), "line\n");
    assert_int_equal(scene_entry(archive, SHOP "/broken", 0)->status, 200);
    assert_new_string(scene_gaps(archive), SHOP "/unread " SHOP "/sized " SHOP "/slow");
}

static LoadRequest *add_range(Scene *scene, int load, const char *url, const char *range, const char *body)
{
    LoadRequest *request = scene_add(scene, load, "Media", url, body);
    request->status = 206;
    request->failure = "net::ERR_ABORTED";
    request->still_open = request->body != NULL;
    scene_add_header(scene, request, "content-range", range);
    return request;
}

TEST(each_range_has_its_bytes_and_its_time)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        if (load == SCENE_BODIES)
            add_range(scene, load, SHOP "/a.mp4", "bytes 0-999/1000", "head");
        add_range(scene, load, SHOP "/a.mp4", "bytes 996-999/1000", "tail");
        scene_last_times(scene, load)->server_ms = 80;
        if (load != SCENE_BODIES)
            add_range(scene, load, SHOP "/a.mp4", "bytes 0-999/1000", NULL);
        add_range(scene, load, SHOP "/lost.mp4", "bytes 0-999/1000", NULL);
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    const Entry *head = scene_entry(archive, SHOP "/a.mp4", 0);
    assert_string_equal(entry_header(head, "content-range"), "bytes 0-999/1000");
    assert_true(head->status == 206 && head->body_bytes == 4 && head->encoded_bytes == 4 && !head->stays_open);
    assert_near(head->server_ms, 10, 0);
    assert_near(scene_entry(archive, SHOP "/a.mp4", 1)->server_ms, 80, 0);
    assert_new_string(scene_gaps(archive), SHOP "/lost.mp4");
    assert_new_string(scene_notes(archive), "");
}

TEST(hints_are_scrubbed_and_timed)
{
    g_autoptr(GArray) hints = g_array_new(FALSE, FALSE, sizeof(LoadHeader));
    const LoadHeader given[] = {{"link", "</a.css?token=private>; rel=preload"}, {"x-private", "1"}};
    g_array_append_vals(hints, given, G_N_ELEMENTS(given));
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        ((LoadRequest *)scene->loads[load]->requests->pdata[0])->hints = hints;
        *scene_last_times(scene, load) = (ServerTimes){.server_ms = 400, .hints_ms = 20 + load};
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    const Entry *page = archive_page(archive);
    assert_int_equal(page->hints->len, 1);
    assert_contains(g_array_index(page->hints, Header, 0).value, "token=redacted-");
    assert_near(page->hints_ms, 21, 0);
    assert_near(page->server_ms, 400, 0);
}

static void add_upgrade(Scene *scene, const char *url, const char *location)
{
    LoadRequest *hop = scene_add(scene, SCENE_BODIES, "Document", url, NULL);
    hop->status = 307;
    hop->on_network = false;
    scene_add_header(scene, hop, "location", location);
    scene_add_header(scene, hop, "non-authoritative-reason", "HSTS");
}

TEST(an_upgrade_by_chrome_is_not_needed_in_a_replay)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    scene->options.url = "http://shop.test#/cart";
    add_upgrade(scene, "http://shop.test/", SHOP "/");
    LoadRequest *moved = scene_add_to_all(scene, "Fetch", SHOP "/dir", NULL);
    moved->status = 301;
    scene_add_header(scene, moved, "location", "http://shop.test/dir/?a=1");
    add_upgrade(scene, "http://shop.test/dir/?a=1", SHOP "/dir/?a=1");
    add_upgrade(scene, "http://old.test/", "https://old.test/");
    scene_add_to_all(scene, "Document", "http://old.test/", "Chrome fell back");
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_string_equal(archive->url, SHOP "/#/cart");
    assert_string_equal(entry_header(scene_entry(archive, SHOP "/dir", 0), "location"), SHOP "/dir/?a=1");
    assert_int_equal(archive->entries->len, 3);
    assert_new_string(scene_notes(archive), "");

    add_upgrade(scene, "http://shop.test:8080/by-script", SHOP ":8080/by-script");
    g_autoptr(Archive) other = scene_record(scene, NULL);
    const Entry *redirect = scene_entry(other, "http://shop.test:8080/by-script", 0);
    assert_string_equal(entry_header(redirect, "location"), SHOP ":8080/by-script");
    assert_contains(other->notes->pdata[0], "http://shop.test:8080/by-script");
}

TEST(a_preflight_that_the_body_run_had_cached_comes_from_a_timing_run)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int run = 0; run < SCENE_RUNS; run++) {
        scene_add(scene, run, "Preflight", "https://api.test/a", NULL)->method = "OPTIONS";
        scene_last_times(scene, run)->server_ms = 55;
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_near(scene_entry(archive, "https://api.test/a", 0)->server_ms, 55, 0);
    assert_null(scene_entry(archive, "https://api.test/a", 1));
    assert_new_string(scene_gaps(archive), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_operation_keeps_its_time_in_any_order),
        scratch_test(an_operation_that_the_body_run_lacks_is_a_gap),
        scratch_test(bodies_that_never_repeat_go_by_order_and_echoes_are_found),
        cmocka_unit_test(a_pause_never_splits_an_event),
        scratch_test(an_open_stream_is_kept_and_an_unread_download_is_a_gap),
        scratch_test(each_range_has_its_bytes_and_its_time),
        scratch_test(hints_are_scrubbed_and_timed),
        scratch_test(an_upgrade_by_chrome_is_not_needed_in_a_replay),
        scratch_test(a_preflight_that_the_body_run_had_cached_comes_from_a_timing_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
