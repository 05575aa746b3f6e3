/* What a capture waits for on the network, on a made-up clock; and which images move. */
#include "browser/capture/reels.h"
#include "browser/capture/traffic.h"
#include "check.h"

static void note(Traffic *traffic, double at_ms, const char *method, json_t *params)
{
    traffic_note_event(traffic, &(DevtoolsEvent){"session", method, params}, at_ms);
    json_decref(params);
}

static void ask(Traffic *traffic, double at_ms, const char *type, const char *url)
{
    note(traffic, at_ms, "Network.requestWillBeSent",
         json_pack("{ss ss ss s{ss}}", "requestId", url, "loaderId", "first", "type", type, "request", "url", url));
}

static void end(Traffic *traffic, double at_ms, const char *url)
{
    note(traffic, at_ms, "Network.loadingFinished", json_pack("{ss}", "requestId", url));
}

static void a_file_holds_the_page_until_it_ends_or_its_document_goes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Traffic) traffic = traffic_new("main");
    ask(traffic, 0, "Font", "http://a/font");
    ask(traffic, 0, "Image", "http://a/hero");
    end(traffic, 10, "http://a/hero");
    assert_string_equal(traffic_holder(traffic, 1e6), "http://a/font");
    note(traffic, 20, "Page.frameNavigated", json_pack("{s{ss ss}}", "frame", "id", "main", "loaderId", "second"));
    assert_null(traffic_holder(traffic, 20));
}

static void a_long_poll_holds_it_only_so_long(void **state G_GNUC_UNUSED)
{
    g_autoptr(Traffic) traffic = traffic_new("main");
    ask(traffic, 0, "Fetch", "http://a/wait");
    assert_non_null(traffic_holder(traffic, TRAFFIC_PATIENCE_MS - 1));
    assert_null(traffic_holder(traffic, TRAFFIC_PATIENCE_MS));
}

static void polling_is_given_up_on_but_a_new_call_is_not(void **state G_GNUC_UNUSED)
{
    g_autoptr(Traffic) traffic = traffic_new("main");
    ask(traffic, 0, "XHR", "http://a/news?t=1");
    end(traffic, 10, "http://a/news?t=1");
    ask(traffic, 1000, "XHR", "http://a/news?t=2");
    assert_non_null(traffic_holder(traffic, 1000));
    end(traffic, 1010, "http://a/news?t=2");
    ask(traffic, 11 + TRAFFIC_REPEATS_MS, "XHR", "http://a/news?t=3");
    assert_null(traffic_holder(traffic, 11 + TRAFFIC_REPEATS_MS));
    traffic_note_scroll(traffic, 5000);
    ask(traffic, 5010, "XHR", "http://a/news?t=4");
    assert_non_null(traffic_holder(traffic, 5010));
    end(traffic, 5020, "http://a/news?t=4");
    ask(traffic, 9000, "XHR", "http://a/cart");
    assert_string_equal(traffic_holder(traffic, 9000), "http://a/cart");
}

#define MOVES(bytes) moves(bytes, sizeof(bytes) - 1)

static bool moves(const char *data, size_t size)
{
    g_autoptr(GBytes) image = g_bytes_new_static(data, size);
    return reels_is_animated(image);
}

static void animated_images_are_known_by_their_bytes(void **state G_GNUC_UNUSED)
{
    assert_true(MOVES("GIF89a NETSCAPE2.0\0\x21\xf9\x04 one\0\x21\xf9\x04 two"));
    assert_false(MOVES("GIF89a NETSCAPE2.0\0\x21\xf9\x04 one"));
    assert_true(MOVES("\x89PNG IHDR acTL IDAT"));
    assert_false(MOVES("\x89PNG IHDR IDAT"));
    assert_true(MOVES("RIFF....WEBPVP8X ANIM"));
    assert_true(MOVES("\n<svg><animate repeatCount='indefinite'/></svg>"));
    assert_false(MOVES("<svg><path/></svg>"));
    assert_false(MOVES(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_holds_the_page_until_it_ends_or_its_document_goes),
        cmocka_unit_test(a_long_poll_holds_it_only_so_long),
        cmocka_unit_test(polling_is_given_up_on_but_a_new_call_is_not),
        cmocka_unit_test(animated_images_are_known_by_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
