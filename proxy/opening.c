#include "proxy/opening.h"

#include "base/url.h"
#include "proxy/http1_reader.h"

struct Opening {
    Http1Reader *reader;
    char *host;
};

Opening *opening_new(void)
{
    return g_memdup2(&(Opening){http1_reader_new("http"), NULL}, sizeof(Opening));
}

void opening_free(Opening *opening)
{
    http1_reader_free(opening->reader);
    g_free(opening->host);
    g_free(opening);
}

bool opening_read(Opening *opening, const uint8_t *bytes, size_t length, Call *call)
{
    size_t used = 0;
    if (http1_reader_read(opening->reader, bytes, length, &used) == HTTP1_MORE)
        return false;
    const Http1Request *request = http1_reader_request(opening->reader);
    g_autofree char *origin = g_strconcat("http://", request->values[ASKED_HOST], NULL);
    opening->host = url_host(origin);
    call->host = opening->host ? opening->host : "";
    call->is_plain = true;
    call->is_socket = request->values[ASKED_SOCKET_KEY];
    return true;
}
