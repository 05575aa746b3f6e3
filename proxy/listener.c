#include "proxy/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"

static bool read_host(const char *text, ListenAddress *address)
{
    struct in6_addr bytes;
    if (!*text || g_ascii_strcasecmp(text, "localhost") == 0)
        text = LOOPBACK;
    if (inet_pton(AF_INET, text, &bytes) == 1)
        return inet_ntop(AF_INET, &bytes, address->host, sizeof address->host);
    if (inet_pton(AF_INET6, text, &bytes) != 1)
        return false;
    return IN6_IS_ADDR_V4MAPPED(&bytes) ? inet_ntop(AF_INET, &bytes.s6_addr[12], address->host, sizeof address->host)
                                        : inet_ntop(AF_INET6, &bytes, address->host, sizeof address->host);
}

bool listener_parse(const char *text, ListenAddress *address, GError **error)
{
    *address = (ListenAddress){0};
    g_autofree char *bare = g_strstrip(g_strdup(text));
    if (*bare && read_host(bare, address))
        return true;
    g_autofree char *url = g_strconcat(strstr(bare, "://") ? "" : "http://", bare, NULL);
    g_autofree char *user = NULL, *host = NULL, *path = NULL;
    int port = -1;
    if (!*bare || !g_uri_split(url, G_URI_FLAGS_NONE, NULL, &user, &host, &port, &path, NULL, NULL, NULL) || user ||
        strlen(path) > 1 || !host || !read_host(host, address))
        return error_set(error,
                         "--listen cannot be '%s'; give localhost or an IP address of this machine, such as 0.0.0.0, "
                         "127.0.0.1:8080 or [::1]:8080; a port alone goes in --port",
                         text);
    address->port = MAX(port, 0);
    return true;
}

static const char *host_of(const ListenAddress *address)
{
    return *address->host ? address->host : LOOPBACK;
}

bool listener_is_private(const ListenAddress *address)
{
    return g_str_has_prefix(host_of(address), "127.") || g_str_equal(address->host, "::1");
}

char *listener_authority(const ListenAddress *address)
{
    return g_strdup_printf(strchr(address->host, ':') ? "[%s]:%d" : "%s:%d", host_of(address), address->port);
}

char *listener_local_authority(const ListenAddress *address)
{
    bool is_wildcard = g_str_equal(address->host, "0.0.0.0") || g_str_equal(address->host, "::");
    return listener_authority(is_wildcard ? &(ListenAddress){.port = address->port} : address);
}

/* Connections inherit these. The real socket must add no delay of its own, as Nagle's rule or the pacing of a system
 * that defaults to BBR would, and a small buffer stays in the processor's cache. */
static void tune(int listener)
{
    const int on = 1, off = 0, buffer_bytes = 128 << 10;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(listener, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
    setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off); /* so that :: is IPv4's wildcard too */
}

static void explain_failure(const ListenAddress *address, GError **error)
{
    if (errno == EADDRINUSE) {
        error_set(error, "port %d is in use; stop what listens there, or choose another --port", address->port);
        return;
    }
    const char *cure = errno == EACCES  ? "choose another --port"
                       : *address->host ? "give --listen an address that this machine has"
                                        : "choose another --port, or bring the loopback interface up";
    error_set(error, "cannot listen on port %d of %s: %s; %s", address->port, host_of(address), g_strerror(errno),
              cure);
}

int listener_open(const ListenAddress *address, int *port, GError **error)
{
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons((uint16_t)address->port)};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = four.sin_port};
    bool is_four = inet_pton(AF_INET, host_of(address), &four.sin_addr) == 1;
    inet_pton(AF_INET6, address->host, &six.sin6_addr);
    struct sockaddr *name = is_four ? (struct sockaddr *)&four : (struct sockaddr *)&six;
    socklen_t size = is_four ? sizeof four : sizeof six;
    int listener = socket(is_four ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0)
        tune(listener);
    if (listener < 0 || bind(listener, name, size) || listen(listener, SOMAXCONN) ||
        getsockname(listener, name, &size)) {
        explain_failure(address, error);
        if (listener >= 0)
            close(listener);
        return -1;
    }
    *port = ntohs(is_four ? four.sin_port : six.sin6_port);
    return listener;
}
