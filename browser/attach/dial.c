#include "browser/attach/dial.h"

#include "base/interrupt.h"
#include "base/json.h"
#include "base/log.h"
#include "browser/attach/endpoint.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* A Chrome that asks its user serves no /json/version, and takes this path without the id that follows it. */
#define BROWSER_PATH "/devtools/browser"

enum { ANSWER_S = 10, DIALOG_AFTER_S = 1, DIALOG_S = 300, REPLY_MAX = 64 * 1024 };

/* One connection, with the reply so far. */
typedef struct {
    int fd;
    char peer[NI_MAXHOST]; /* in numbers: Chrome refuses a Host header with a name in it */
    GString *reply;
} Call;

static void call_clear(Call *call)
{
    if (call->fd >= 0)
        close(call->fd);
    g_string_free(call->reply, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_clear)

static gint64 after_s(gint64 seconds)
{
    return g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
}

static int connect_to(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), problem = -1;
    if (fd < 0)
        return -1;
    if ((connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS) &&
        transport_await(fd, POLLOUT, after_s(ANSWER_S), true) == TRANSPORT_OK)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem});
    if (!problem && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0)
        return fd;
    close(fd);
    return -1;
}

/* Connects and sends a GET with `headers`, each of which ends its line. */
static bool call_start(Call *call, const Endpoint *endpoint, const char *path, const char *headers)
{
    g_autofree char *port = g_strdup_printf("%d", endpoint->port);
    struct addrinfo *addresses = NULL;
    if (getaddrinfo(endpoint->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0)
        return false;
    for (const struct addrinfo *address = addresses; address && call->fd < 0; address = address->ai_next) {
        getnameinfo(address->ai_addr, address->ai_addrlen, call->peer, sizeof call->peer, NULL, 0, NI_NUMERICHOST);
        call->fd = connect_to(address);
    }
    freeaddrinfo(addresses);
    g_autofree char *host = g_strdup_printf(strchr(call->peer, ':') ? "[%s]:%s" : "%s:%s", call->peer, port);
    g_autofree char *request = g_strdup_printf("GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", path, host, headers);
    return call->fd >= 0 && transport_write(call->fd, request, strlen(request), after_s(ANSWER_S)) == TRANSPORT_OK;
}

/* A byte at a time, so as to take nothing of what follows `end`. */
static TransportStatus call_read_through(Call *call, const char *end, gint64 deadline_us)
{
    do {
        TransportStatus status = transport_await(call->fd, POLLIN, deadline_us, true);
        char byte = 0;
        if (status != TRANSPORT_OK)
            return status;
        if (call->reply->len == REPLY_MAX || recv(call->fd, &byte, 1, 0) != 1 || !byte)
            return TRANSPORT_CLOSED;
        g_string_append_c(call->reply, byte);
    } while (!g_str_has_suffix(call->reply->str, end));
    return TRANSPORT_OK;
}

static long call_status(const Call *call)
{
    return g_str_has_prefix(call->reply->str, "HTTP/1.1 ") ? strtol(strchr(call->reply->str, ' '), NULL, 10) : 0;
}

static bool fail(const Endpoint *endpoint, const Call *call, GError **error)
{
    if (!interrupt_check(error))
        return false;
    if (endpoint->file)
        return error_set(error, "%s is left from a Chrome that no longer listens on port %d; " ENDPOINT_CURE,
                         endpoint->file, endpoint->port);
    if (call->fd < 0)
        return error_set(error, "nothing answers on port %d of %s; check the address, or " ENDPOINT_CURE,
                         endpoint->port, endpoint->host);
    return error_set(error,
                     "what answers on port %d of %s is not Chrome's DevTools, or not at that path; give "
                     "--attach the port that chrome://inspect/#remote-debugging shows",
                     endpoint->port, endpoint->host);
}

static char *ask_path(const Endpoint *endpoint, GError **error)
{
    g_auto(Call) call = {.fd = -1, .reply = g_string_new(NULL)};
    gint64 deadline_us = after_s(ANSWER_S);
    bool answered = call_start(&call, endpoint, "/json/version", "") &&
                    call_read_through(&call, "\r\n\r\n", deadline_us) == TRANSPORT_OK;
    if (answered && call_status(&call) == 404)
        return g_strdup(BROWSER_PATH);
    size_t head_bytes = call.reply->len;
    g_autoptr(json_t) about = NULL;
    while (answered && !about && call_read_through(&call, "}", deadline_us) == TRANSPORT_OK)
        about = json_loads(call.reply->str + head_bytes, 0, NULL);
    const char *url = json_text_at(about, "webSocketDebuggerUrl");
    if (url && g_regex_match_simple("^ws://[^/]*/[!-~]*\\z", url, 0, 0))
        return g_strdup(strchr(url + strlen("ws://"), '/'));
    fail(endpoint, &call, error);
    return NULL;
}

/* With no Origin, for which Chrome would refuse it. */
static char *upgrade_headers(void)
{
    guchar nonce[16] = {0};
    if (getentropy(nonce, sizeof nonce) != 0)
        g_error("the system has no random numbers");
    g_autofree char *key = g_base64_encode(nonce, sizeof nonce);
    return g_strdup_printf(
        "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n", key);
}

/* `*is_final` if a Chrome was there, so that no other is to be tried in its place. */
static bool upgrade(Call *call, const Endpoint *endpoint, const char *path, bool *is_final, GError **error)
{
    g_autofree char *headers = upgrade_headers();
    if (!call_start(call, endpoint, path, headers))
        return fail(endpoint, call, error);
    TransportStatus status = call_read_through(call, "\r\n\r\n", after_s(DIALOG_AFTER_S));
    if (status == TRANSPORT_TIMEOUT) {
        log_line("waiting for Chrome on port %d: click Allow in its \"Allow remote debugging?\" dialog",
                 endpoint->port);
        status = call_read_through(call, "\r\n\r\n", after_s(DIALOG_S));
    }
    if (status == TRANSPORT_OK && call_status(call) == 101)
        return true;
    *is_final = status == TRANSPORT_TIMEOUT || call_status(call) == 403;
    if (*is_final)
        return error_set(error, "Chrome %s; run again, and click Allow in its dialog",
                         status == TRANSPORT_TIMEOUT ? "did not allow the connection in time"
                                                     : "denied the connection");
    return fail(endpoint, call, error);
}

static Transport *dial(const Endpoint *endpoint, bool *is_local, bool *is_final, GError **error)
{
    g_autofree char *path = endpoint->path ? g_strdup(endpoint->path) : ask_path(endpoint, error);
    g_auto(Call) call = {.fd = -1, .reply = g_string_new(NULL)};
    if (!path || !upgrade(&call, endpoint, path, is_final, error))
        return NULL;
    *is_local = g_str_has_prefix(call.peer, "127.") || g_str_equal(call.peer, "::1");
    return transport_websocket_new(g_steal_fd(&call.fd));
}

Transport *dial_chrome(const char *address, bool *is_local, GError **error)
{
    g_autoptr(GPtrArray) endpoints = endpoints_find(address, error);
    for (guint i = 0; endpoints && i < endpoints->len; i++) {
        const Endpoint *endpoint = endpoints->pdata[i];
        g_clear_error(error);
        bool is_final = false;
        Transport *transport = dial(endpoint, is_local, &is_final, error);
        if (transport && !*address)
            log_line("attached to the Chrome of %s", endpoint->file);
        if (transport || is_final || interrupt_signal())
            return transport;
    }
    return NULL;
}
