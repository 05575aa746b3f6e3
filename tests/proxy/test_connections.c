/* Real connections over socket pairs, on a virtual clock: what the proxy costs, and what the limits close. */
#include "check.h"
#include "proxy/connections.h"
#include "proxy/limits.h"
#include "proxy/reply.h"

#include <openssl/ssl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)
#define GET(target, host) "GET " target " HTTP/1.1\r\nHost: " host "\r\n\r\n"
#define CONNECT(authority) "CONNECT " authority " HTTP/1.1\r\nHost: " authority "\r\n\r\n"

enum { NEAR_MS = 100, FAR_MS = 300, DNS_MS = 30, MARGIN_MS = 2 };

typedef struct {
    Network *network;
    Conditions conditions;
    Connections all;
    int64_t now_ns;
    char asked[100];
} Bench;

static void answer(void *data, const SiteRequest *request, G_GNUC_UNUSED const Approach *approach,
                   SiteResponse *response)
{
    Bench *bench = data;
    g_snprintf(bench->asked, sizeof bench->asked, "%s://%s%s", request->scheme, request->authority, request->path);
    reply_bare(response, SOURCE_RECORDED, 202);
}

static int64_t begin_turn(void *data)
{
    Bench *bench = data;
    if (routes_link(bench->all.routes))
        link_advance(routes_link(bench->all.routes), bench->now_ns);
    return bench->now_ns;
}

static void end_turn(void *data)
{
    Bench *bench = data;
    connections_flush(&bench->all, bench->now_ns);
}

static void add_host(Network *network, const char *host, double rtt_ms)
{
    HostGroup *group = network_add_group(network);
    g_ptr_array_add(group->hosts, g_strdup(host));
    g_free(group->protocol);
    group->protocol = g_strdup("http/1.1");
    group->rtt_ms.value = rtt_ms;
    group->dns_ms.value = DNS_MS;
    group->handshake_ms.value = 0;
}

static Bench *bench_new(void)
{
    Bench *bench = g_new(Bench, 1);
    *bench = (Bench){.network = network_new(), .conditions = conditions_recorded()};
    add_host(bench->network, "near.test", NEAR_MS);
    add_host(bench->network, "far.test", FAR_MS);
    add_host(bench->network, "2001:db8::7", FAR_MS);
    bench->conditions.bandwidth_mbps = bench->conditions.uplink_mbps = 1000;
    bench->conditions = conditions_resolve(&bench->conditions, bench->network);
    bench->all = (Connections){.events = event_base_new(),
                               .tls = tls_server_new(bench->network, NULL),
                               .routes = routes_new(bench->network, &bench->conditions, 1),
                               .most_open = 10,
                               .answer = answer,
                               .begin_turn = begin_turn,
                               .end_turn = end_turn,
                               .server = bench};
    return bench;
}

static void bench_free(Bench *bench)
{
    connections_close_all(&bench->all);
    assert_int_equal(bench->all.held_bytes, 0);
    routes_free(bench->all.routes);
    tls_server_free(bench->all.tls);
    event_base_free(bench->all.events);
    network_free(bench->network);
    g_free(bench);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

static int dial(Bench *bench)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    connections_accept(&bench->all, ends[0], bench->now_ns);
    return ends[1];
}

static void say(Bench *bench, int client, const char *text)
{
    assert_int_equal(write(client, text, strlen(text)), strlen(text));
    event_base_loop(bench->all.events, EVLOOP_NONBLOCK);
}

static bool is_closed(int client)
{
    return recv(client, (char[1]){0}, 1, MSG_PEEK) == 0;
}

/* Lets time pass until the client has something to read. */
static void await(Bench *bench, int client)
{
    event_base_loop(bench->all.events, EVLOOP_NONBLOCK);
    while (recv(client, (char[1]){0}, 1, MSG_PEEK) < 0) {
        assert_non_null(routes_link(bench->all.routes));
        bench->now_ns = link_deadline_ns(routes_link(bench->all.routes));
        assert_true(bench->now_ns != TIME_NEVER);
        begin_turn(bench);
        end_turn(bench);
    }
}

/* The time until the reply, which has `expected` in it. */
static double exchange_ms(Bench *bench, int client, const char *request, const char *expected)
{
    int64_t start_ns = bench->now_ns;
    say(bench, client, request);
    await(bench, client);
    char reply[1000] = "";
    assert_true(read(client, reply, sizeof reply - 1) > 0);
    assert_contains(reply, expected);
    return (double)(bench->now_ns - start_ns) / NS_PER_MS;
}

/* The time until a handshake is done and a request answered. `tunnel` and `name` may be NULL. Closes `client`. */
static double secure_exchange_ms(Bench *bench, int client, const char *tunnel, const char *name)
{
    int64_t start_ns = bench->now_ns;
    if (tunnel)
        exchange_ms(bench, client, tunnel, " 200 ");
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *ssl = SSL_new(context);
    SSL_set_fd(ssl, client);
    static const unsigned char protocols[] = "\2h2\10http/1.1"; /* a client that lacks h2 is taken for a WebSocket */
    SSL_set_alpn_protos(ssl, protocols, sizeof protocols - 1);
    if (name)
        SSL_set_tlsext_host_name(ssl, name);
    while (SSL_connect(ssl) <= 0)
        await(bench, client);
    const char *request = GET("/", "far.test");
    assert_true(SSL_write(ssl, request, (int)strlen(request)) > 0);
    while (SSL_read(ssl, (char[100]){0}, 100) <= 0)
        await(bench, client);
    SSL_free(ssl);
    SSL_CTX_free(context);
    close(client);
    return (double)(bench->now_ns - start_ns) / NS_PER_MS;
}

/* The same on a new server. */
static double secure_ms(const char *tunnel, const char *name)
{
    g_autoptr(Bench) bench = bench_new();
    return secure_exchange_ms(bench, dial(bench), tunnel, name);
}

TEST(tls_costs_the_same_in_a_tunnel)
{
    double direct_ms = secure_ms(NULL, "far.test");
    assert_near(direct_ms, DNS_MS + 3 * FAR_MS, MARGIN_MS);
    assert_near(secure_ms(CONNECT("far.test:443"), "far.test"), direct_ms, 0.01);
    assert_near(secure_ms(CONNECT("[2001:DB8::7]:8443"), NULL), direct_ms, 0.01);
}

TEST(a_plain_request_costs_the_same_however_it_comes)
{
    static const char *const ways[][2] = {
        {NULL, GET("/a?b", "far.test")},
        {NULL, GET("HTTP://user:word@FAR.test/a?b#c", "near.test")},
        {CONNECT("far.test:80"), GET("/a?b", "far.test")},
        {"CONNECT far.test HTTP/1.0\n\n", "GET /a?b HTTP/1.0\r\n\r\n"},
        {CONNECT("far.test:80") "GET /a?b HT", "TP/1.1\r\nHost: far.test\r\n\r\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(Bench) bench = bench_new();
        int client = dial(bench);
        if (ways[i][0])
            assert_near(exchange_ms(bench, client, ways[i][0], " 200 "), 0, 0);
        assert_near(exchange_ms(bench, client, ways[i][1], " 202 "), DNS_MS + 2 * FAR_MS, MARGIN_MS);
        assert_string_equal(bench->asked, "http://far.test/a?b");
        close(client);
    }
}

TEST(one_proxy_connection_pays_for_each_origin_once)
{
    static const struct {
        const char *request, *url;
        int ms;
    } rows[] = {
        {GET("http://near.test", "a"), "http://near.test/", DNS_MS + 2 * NEAR_MS},
        {GET("http://near.test?q", "a"), "http://near.test/?q", NEAR_MS},
        {GET("http://far.test/", "a"), "http://far.test/", DNS_MS + 2 * FAR_MS},
        {GET("http://near.test:80/", "a"), "http://near.test:80/", NEAR_MS},
        {GET("http://near.test:81/", "a"), "http://near.test:81/", 2 * NEAR_MS},
        {GET("https://far.test/", "a"), "https://far.test/", 3 * FAR_MS},
        {GET("https://far.test/", "a"), "https://far.test/", FAR_MS},
    };
    g_autoptr(Bench) bench = bench_new();
    int client = dial(bench);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_near(exchange_ms(bench, client, rows[i].request, " 202 "), rows[i].ms, MARGIN_MS);
        assert_string_equal(bench->asked, rows[i].url);
    }
    assert_near(exchange_ms(bench, client, CONNECT("near.test:80"), " 200 "), 0, 0);
    assert_near(exchange_ms(bench, client, GET("/", "near.test"), " 202 "), 2 * NEAR_MS, MARGIN_MS);
    close(client);
}

TEST(a_used_proxy_connection_can_tunnel_to_a_host_that_was_found_open)
{
    g_autoptr(Bench) bench = bench_new();
    HostGroup *far = network_find_group(bench->network, "far.test");
    far->already_open.value = far->open_connections.value = 1;
    int client = dial(bench);
    exchange_ms(bench, client, GET("http://near.test/", "near.test"), " 202 ");
    assert_near(secure_exchange_ms(bench, client, CONNECT("far.test:443"), "far.test"), FAR_MS, MARGIN_MS);
}

TEST(a_connect_to_no_host_or_within_a_tunnel_is_refused)
{
    g_autoptr(Bench) bench = bench_new();
    int nameless = dial(bench), nested = dial(bench);
    exchange_ms(bench, nameless, CONNECT("a.test:99999"), " 400 ");
    exchange_ms(bench, nested, CONNECT("a.test:1"), " 200 ");
    exchange_ms(bench, nested, CONNECT("a.test:1"), " 400 ");
    close(nameless);
    close(nested);
}

TEST(only_what_is_left_unfinished_times_out)
{
    g_autoptr(Bench) bench = bench_new();
    int silent = dial(bench), hello = dial(bench), head = dial(bench), idle = dial(bench);
    say(bench, hello, "\x16\x03\x01");
    exchange_ms(bench, head, GET("/", "near.test") "GET /unfini", " 202 ");
    exchange_ms(bench, idle, GET("/", "near.test"), " 202 ");
    connections_close_stalled(&bench->all, (LIMIT_STALL_S - 1) * NS_PER_S);
    assert_int_equal(bench->all.open.length, 4);
    connections_close_stalled(&bench->all, (LIMIT_STALL_S + 1) * NS_PER_S);
    assert_true(is_closed(silent) && is_closed(hello) && is_closed(head) && !is_closed(idle));
    close(silent);
    close(hello);
    close(head);
    close(idle);
}

TEST(the_longest_idle_makes_room)
{
    g_autoptr(Bench) bench = bench_new();
    bench->all.most_open = 2;
    int first = dial(bench), second = dial(bench);
    exchange_ms(bench, first, GET("/", "near.test"), " 202 ");
    int third = dial(bench);
    assert_true(!is_closed(first) && is_closed(second));
    exchange_ms(bench, third, GET("/", "near.test"), " 202 ");
    close(first);
    close(second);
    close(third);
}

TEST(unfinished_uploads_cannot_hold_more_than_the_limit_together)
{
    enum { CLIENTS = 5, PIECE_BYTES = 64 << 10, PIECES = 900 };
    g_autoptr(Bench) bench = bench_new();
    bench->conditions.unthrottled = true;
    g_autofree char *piece = g_strnfill(PIECE_BYTES, 'x');
    int idle = dial(bench), clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = dial(bench);
        say(bench, clients[i], "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 60000000\r\n\r\n");
        for (int sent = 0; sent < PIECES; sent++)
            say(bench, clients[i], piece);
    }
    assert_in_range(bench->all.held_bytes, LIMIT_HELD_BYTES / 2, LIMIT_HELD_BYTES);
    assert_false(is_closed(idle));
    close(idle);
    for (int i = 0; i < CLIENTS; i++) {
        assert_int_equal(is_closed(clients[i]), i == 0);
        close(clients[i]);
    }
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tls_costs_the_same_in_a_tunnel),
        cmocka_unit_test(a_plain_request_costs_the_same_however_it_comes),
        cmocka_unit_test(one_proxy_connection_pays_for_each_origin_once),
        cmocka_unit_test(a_used_proxy_connection_can_tunnel_to_a_host_that_was_found_open),
        cmocka_unit_test(a_connect_to_no_host_or_within_a_tunnel_is_refused),
        cmocka_unit_test(only_what_is_left_unfinished_times_out),
        cmocka_unit_test(the_longest_idle_makes_room),
        cmocka_unit_test(unfinished_uploads_cannot_hold_more_than_the_limit_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
