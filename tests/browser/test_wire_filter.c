/* Telling our tab's requests from the rest of a browser's. */
#include "browser/wire_filter.h"
#include "check.h"

#include <math.h>

static WireRequest *log_request(WireLog *log, WireConnection *connection, const char *url, double sent_ms)
{
    WireRequest *request = wire_log_add_request(log, "GET", url);
    request->connection = connection;
    request->sent_us = 5e6 + 1000 * sent_ms;
    g_array_append_val(request->data, ((WireChunk){request->sent_us, 100}));
    return request;
}

static void load_request(Load *load, const char *url, double sent_ms)
{
    LoadRequest request = {.method = g_strdup("GET"), .url = g_strdup(url), .on_network = true, .sent_ms = sent_ms};
    g_ptr_array_add(load->requests, g_memdup2(&request, sizeof request));
}

static void keeps_ours_even_among_namesakes(G_GNUC_UNUSED void **state)
{
    g_autoptr(WireLog) log = wire_log_new();
    WireConnection *other = wire_log_add_connection(log), *shared = wire_log_add_connection(log);
    log_request(log, other, "https://other.test/feed", 1);
    log_request(log, shared, "https://site.test/poll", 2);
    const WireRequest *ours[] = {
        log_request(log, shared, "https://site.test/twice", 10),
        log_request(log, shared, "https://site.test/twice", 11),
        log_request(log, shared, "https://site.test/poll", 50),
    };
    log_request(log, shared, "https://site.test/poll", 90);
    g_autoptr(Load) load = load_new();
    load->origin_us = 5e6;
    load_request(load, "https://site.test/twice", 11);
    load_request(load, "https://site.test/twice", 11);
    load_request(load, "https://site.test/poll", 49);
    load_request(load, "https://site.test/never-sent", NAN);

    assert_int_equal(wire_filter_by_load(log, load), 300);
    assert_int_equal(log->requests->len, G_N_ELEMENTS(ours));
    assert_memory_equal(log->requests->pdata, ours, sizeof ours);
    assert_int_equal(log->connections->len, 1);
    assert_ptr_equal(log->connections->pdata[0], shared);

    wire_filter_by_origin(log, "https://site.test/file");
    assert_int_equal(log->requests->len, G_N_ELEMENTS(ours));
    wire_filter_by_origin(log, "https://site.test:8443/file");
    assert_int_equal(log->requests->len + log->connections->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_ours_even_among_namesakes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
