/* A trace in the shape that Chrome gives it. tests/browser/test_requests.c reads a real one. */
#include "browser/wire.h"
#include "check.h"

#include <math.h>

/* A source on a track of its own, and one that is filed under a thread, whose events then come first. */
#define ON(track, type) \
    "\"id2\":{\"local\":\"" track "\"},\"args\":{\"source_type\":\"" type "\",\"params\":{\"source_start_time\":\"1\""
#define THREAD(type) "\"tid\":131,\"args\":{\"source_type\":\"" type "\",\"params\":{\"source_start_time\":\"1\""
#define EVENT(ts, phase, name, source, params) \
    "{\"ts\":" #ts ",\"ph\":\"" phase "\",\"name\":\"" name "\"," source params "}}},"
#define SOCKET THREAD("SOCKET")
#define SESSION ON("0x2", "HTTP2_SESSION")
#define REQUEST ON("0x3", "URL_REQUEST")
#define HEADERS ",\"headers\":[\":method: GET\",\":path: /a.js\",\"cookie: secret\"]"

/* clang-format off */
static const char trace[] = "["
    EVENT(3000, "X", "TCP_CONNECT", SOCKET, "")
    EVENT(3000, "X", "TCP_CONNECT_ATTEMPT", "\"dur\":80000," SOCKET, "")
    EVENT(83000, "X", "SSL_CONNECT", "\"dur\":90000," SOCKET, ",\"version\":\"TLS 1.2\"")
    EVENT(83100, "I", "SOCKET_BYTES_SENT", SOCKET, ",\"byte_count\":1900")
    EVENT(170000, "I", "SOCKET_BYTES_RECEIVED", SOCKET, ",\"byte_count\":3000")
    EVENT(260000, "I", "SOCKET_BYTES_RECEIVED", SOCKET, ",\"byte_count\":700")
    EVENT(260010, "I", "SSL_SOCKET_BYTES_RECEIVED", SOCKET, ",\"byte_count\":678")
    EVENT(500, "b", "CONNECT_JOB", ON("0x1", "SSL_CONNECT_JOB"), "")
    EVENT(600, "b", "URL_REQUEST_START_JOB", REQUEST, ",\"method\":\"GET\",\"url\":\"https://a.test/a.js#top\"")
    EVENT(174000, "n", "HTTP2_SESSION_SEND_SETTINGS", SESSION, "")
    EVENT(174100, "n", "HTTP_TRANSACTION_HTTP2_SEND_REQUEST_HEADERS", REQUEST, HEADERS)
    EVENT(174200, "n", "HTTP2_SESSION_SEND_HEADERS", SESSION, HEADERS ",\"stream_id\":1,\"weight\":147")
    EVENT(174300, "n", "HTTP2_SESSION_SEND_DATA", SESSION, ",\"stream_id\":1,\"size\":900")
    EVENT(180000, "n", "HTTP2_STREAM_SEND_PRIORITY", SESSION, ",\"stream_id\":1,\"weight\":220")
    EVENT(260020, "n", "HTTP2_SESSION_RECV_SETTING", SESSION, ",\"id\":\"3 (SETTINGS_MAX_CONCURRENT_STREAMS)\",\"value\":128")
    EVENT(260030, "n", "HTTP2_SESSION_RECV_SETTINGS_ACK", SESSION, "")
    EVENT(260040, "n", "HTTP2_SESSION_RECV_HEADERS", SESSION, ",\"stream_id\":1")
    EVENT(260050, "n", "HTTP2_STREAM_UPDATE_RECV_WINDOW", REQUEST, ",\"delta\":-500")
    EVENT(260060, "n", "HTTP_TRANSACTION_READ_RESPONSE_HEADERS", REQUEST, ",\"headers\":[\"HTTP/1.1 200\"]")
    EVENT(261000, "n", "HTTP2_STREAM_UPDATE_RECV_WINDOW", REQUEST, ",\"delta\":500")
    EVENT(261010, "n", "URL_REQUEST_JOB_BYTES_READ", REQUEST, ",\"byte_count\":500")
    EVENT(261020, "n", "URL_REQUEST_JOB_FILTERED_BYTES_READ", REQUEST, ",\"byte_count\":2000")
    "{\"name\":\"process_name\",\"ph\":\"M\"}]";

#define QUIC ON("0x4", "QUIC_SESSION")
#define OTHER ON("0x5", "URL_REQUEST")
#define STATUS(code) ",\"headers\":[\"HTTP/1.1 " #code "\"]"

/* A request that finds its open connection stale, and one over HTTP/3 whose reader is late. */
static const char other_trace[] = "["
    EVENT(100, "b", "URL_REQUEST_START_JOB", REQUEST, ",\"method\":\"GET\",\"url\":\"http://a.test/\"")
    EVENT(200, "n", "HTTP_TRANSACTION_SEND_REQUEST_HEADERS", REQUEST, "")
    EVENT(210, "I", "SOCKET_BYTES_SENT", SOCKET, ",\"byte_count\":500")
    EVENT(300, "n", "HTTP_TRANSACTION_SEND_REQUEST_HEADERS", REQUEST, "")
    EVENT(310, "n", "SOCKET_BYTES_SENT", ON("0x6", "SOCKET"), ",\"byte_count\":500")
    EVENT(400, "n", "HTTP_TRANSACTION_READ_RESPONSE_HEADERS", REQUEST, STATUS(100))
    EVENT(500, "n", "HTTP_TRANSACTION_READ_RESPONSE_HEADERS", REQUEST, STATUS(200))
    EVENT(1000, "b", "QUIC_SESSION", QUIC, "")
    EVENT(1100, "n", "QUIC_SESSION_PACKET_SENT", QUIC, ",\"size\":1250")
    EVENT(41100, "n", "QUIC_SESSION_PACKET_RECEIVED", QUIC, ",\"size\":1200")
    EVENT(900, "b", "URL_REQUEST_START_JOB", OTHER, ",\"method\":\"GET\",\"url\":\"https://b.test/\"")
    EVENT(42000, "n", "HTTP_TRANSACTION_QUIC_SEND_REQUEST_HEADERS", OTHER, "")
    EVENT(42010, "n", "HTTP3_HEADERS_SENT", QUIC, "")
    EVENT(83000, "n", "HTTP_TRANSACTION_READ_EARLY_HINTS_RESPONSE_HEADERS", OTHER, STATUS(103))
    EVENT(99000, "n", "QUIC_SESSION_PACKET_RECEIVED", QUIC, ",\"size\":900")
    EVENT(99010, "n", "HTTP_TRANSACTION_READ_RESPONSE_HEADERS", OTHER, STATUS(200))
    EVENT(250000, "n", "URL_REQUEST_JOB_FILTERED_BYTES_READ", OTHER, ",\"byte_count\":700")
    "{}]";
/* clang-format on */

static WireLog *read_trace(const char *text)
{
    g_autoptr(json_t) events = json_loads(text, 0, NULL);
    WireReader *reader = wire_reader_new();
    wire_reader_add(reader, events);
    return wire_reader_finish(reader);
}

static void retries_interim_responses_and_http3_have_their_times(G_GNUC_UNUSED void **state)
{
    g_autoptr(WireLog) log = read_trace(other_trace);
    assert_int_equal(log->requests->len, 3);
    const WireRequest *stale = log->requests->pdata[0], *again = log->requests->pdata[1],
                      *quic = log->requests->pdata[2];
    assert_true(stale->retried && !again->retried && stale->connection != again->connection);
    assert_true(again->status == 200 && isnan(again->connection->connect_start_us));
    assert_near(again->headers_us, 500, 0);

    assert_true(quic->connection->http3 && quic->connection->reads->len == 2);
    assert_near(quic->connection->connect_end_us - quic->connection->connect_start_us, 40000, 0);
    assert_near(quic->hints_us, 83000, 0);
    assert_near(quic->headers_us, 99010, 0);
    assert_near(g_array_index(quic->data, WireChunk, 0).at_us, 99010, 0);
}

static void sources_are_joined_whatever_track_they_are_on(G_GNUC_UNUSED void **state)
{
    g_autoptr(WireLog) log = read_trace(trace);
    assert_int_equal(log->connections->len, 1);
    assert_int_equal(log->requests->len, 1);

    const WireConnection *connection = log->connections->pdata[0];
    assert_near(connection->dns_us, 2500, 0);
    assert_near(connection->connect_end_us - connection->connect_start_us, 80000, 0);
    assert_near(connection->secure_us, 173000, 0);
    assert_near(connection->tls_version, 1.2, 0);
    assert_near(connection->settings_trip_us, 86030, 0);
    assert_int_equal(connection->hello_bytes, 1900);
    assert_int_equal(connection->max_streams, 128);
    assert_int_equal(connection->reads->len, 2);

    const WireRequest *request = log->requests->pdata[0];
    assert_ptr_equal(request->connection, connection);
    assert_string_equal(request->url, "https://a.test/a.js");
    assert_true(request->status == 200 && request->complete);
    assert_near(request->headers_us - request->sent_us, 85840, 0);
    assert_int_equal(g_array_index(request->priorities, WirePriority, 1).weight, 220);
    assert_int_equal(request->upload_bytes, 900);
    assert_int_equal(request->data->len, 1);
    assert_int_equal(g_array_index(request->data, WireChunk, 0).bytes, 500);
    assert_int_equal(g_array_index(request->decoded, WireChunk, 0).bytes, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sources_are_joined_whatever_track_they_are_on),
        cmocka_unit_test(retries_interim_responses_and_http3_have_their_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
