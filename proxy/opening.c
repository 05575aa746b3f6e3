#include "proxy/opening.h"

#include "base/url.h"
#include "proxy/http1_reader.h"
#include "proxy/limits.h"

#include <string.h>

struct Opening {
    Http1Reader *reader;
    char *host;
    Opened result;
};

Opening *opening_new(void)
{
    return g_memdup2(&(Opening){.reader = http1_reader_new("http")}, sizeof(Opening));
}

void opening_free(Opening *opening)
{
    http1_reader_free(opening->reader);
    g_free(opening->host);
    g_free(opening->result.origin);
    g_free(opening->result.authority);
    g_free(opening);
}

static void name_host(Opening *opening, const char *scheme, const char *authority)
{
    if (!authority || strlen(authority) > LIMIT_HOST_BYTES + strlen(":65535") || strpbrk(authority, "/?#@"))
        return;
    g_autofree char *url = g_strconcat(scheme, "://", authority, NULL);
    opening->host = url_host(url);
    opening->result.origin = url_origin(url);
}

bool opening_read(Opening *opening, const uint8_t *bytes, size_t length, Call *call)
{
    Opened *result = &opening->result;
    Http1Event event = http1_reader_read(opening->reader, bytes, length, &result->used_bytes);
    if (event == HTTP1_MORE)
        return false;
    const Http1Request *request = http1_reader_request(opening->reader);
    char *const *values = request->values;
    if (event == HTTP1_HEAD && g_str_equal(values[ASKED_METHOD], "CONNECT")) {
        /* The parser stops at a head just short of its last line feed. */
        size_t used = 0;
        event = http1_reader_read(opening->reader, bytes + result->used_bytes, length - result->used_bytes, &used);
        result->used_bytes += used;
        name_host(opening, "http", event == HTTP1_REQUEST ? values[ASKED_PATH] : NULL);
        result->kind = opening->host ? OPENING_TUNNEL : OPENING_DIRECT;
        result->authority = opening->host ? g_strdup(values[ASKED_PATH]) : NULL;
    } else if (request->is_absolute) {
        name_host(opening, values[ASKED_SCHEME], values[ASKED_AUTHORITY]);
        result->kind = opening->host ? OPENING_ABSOLUTE : OPENING_DIRECT;
    } else {
        name_host(opening, "http", values[ASKED_HOST]);
    }
    call->host = opening->host ? opening->host : "";
    call->omits_tls = result->kind == OPENING_ABSOLUTE && g_str_equal(values[ASKED_SCHEME], "https");
    call->is_plain = !call->omits_tls;
    call->is_socket = values[ASKED_SOCKET_KEY];
    return true;
}

const Opened *opening_result(const Opening *opening)
{
    return &opening->result;
}
