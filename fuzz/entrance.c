/* A connection's first bytes, up to its route: a CONNECT, a whole URL, a request or a ClientHello. The first byte sets
 * the size of the pieces in which they come. */
#include "proxy/entrance.h"

#include "support/fuzz.h"

#include <string.h>

#define ESTABLISHED "HTTP/1.1 200 Connection established\r\n\r\n"

static Network *network;
static TlsServer *server;

/* What is left for HTTP is the end of what was sent, and all of it unless there was a CONNECT. */
static void check_rest(const Entrance *entrance, struct evbuffer *in, const uint8_t *sent, size_t sent_bytes)
{
    size_t length = evbuffer_get_length(in);
    REQUIRE(length == entrance_hello_bytes(entrance));
    REQUIRE(entrance_tunnel(entrance) ? length < sent_bytes : length == sent_bytes);
    REQUIRE(memcmp(evbuffer_pullup(in, -1), sent + sent_bytes - length, length) == 0);
}

static void take_route(Entrance *entrance)
{
    Conditions conditions = {.unthrottled = true};
    Routes *routes = routes_new(network, &conditions, 1);
    Route route = entrance_route(entrance, routes, 0, NULL, NULL);
    REQUIRE(!entrance_is_shared(entrance) || !(entrance_tunnel(entrance) || entrance_tls(entrance)));
    if (entrance_is_shared(entrance))
        entrance_reopen(entrance, &route);
    routes_free(routes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!server) {
        network = network_new();
        server = tls_server_new(network, NULL);
    }
    FuzzInput input = {data, size};
    size_t piece_bytes = fuzz_take_byte(&input) + 1U, sent_bytes = 0;
    struct evbuffer *in = evbuffer_new(), *out = evbuffer_new(), *direct = evbuffer_new();
    Entrance *entrance = entrance_new(server, in, out, direct, 0);
    TlsStep step = TLS_WAITING;
    while (step == TLS_WAITING && sent_bytes < input.size) {
        size_t length = MIN(piece_bytes, input.size - sent_bytes);
        g_autofree uint8_t *piece = g_memdup2(input.data + sent_bytes, length);
        evbuffer_add(in, piece, length);
        sent_bytes += length;
        step = entrance_read(entrance, piece, length, 0);
    }
    const char *tunnel = entrance_tunnel(entrance);
    REQUIRE(evbuffer_get_length(direct) == (tunnel ? strlen(ESTABLISHED) : 0));
    REQUIRE(!tunnel || !strpbrk(tunnel, "\r\n/@"));
    if (step == TLS_DONE && !entrance_tls(entrance))
        check_rest(entrance, in, input.data, sent_bytes);
    if (step == TLS_DONE)
        take_route(entrance);
    entrance_free(entrance);
    evbuffer_free(in);
    evbuffer_free(out);
    evbuffer_free(direct);
    return 0;
}
