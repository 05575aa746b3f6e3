#include "proxy/asked.h"

#include <string.h>

#define NAME(text)             \
    {                          \
        text, sizeof(text) - 1 \
    }

static const struct {
    const char *text;
    size_t length;
} names[ASKED_COUNT] = {
    [ASKED_METHOD] = NAME(":method"),
    [ASKED_SCHEME] = NAME(":scheme"),
    [ASKED_AUTHORITY] = NAME(":authority"),
    [ASKED_PATH] = NAME(":path"),
    [ASKED_ACCEPT_ENCODING] = NAME("accept-encoding"),
    [ASKED_ACCEPT] = NAME("accept"),
    [ASKED_PRIORITY] = NAME("priority"),
    [ASKED_FETCH_DEST] = NAME("sec-fetch-dest"),
    [ASKED_CONTENT_TYPE] = NAME("content-type"),
    [ASKED_RANGE] = NAME("range"),
    [ASKED_ORIGIN] = NAME("origin"),
    [ASKED_PREFLIGHT_METHOD] = NAME("access-control-request-method"),
    [ASKED_PREFLIGHT_HEADERS] = NAME("access-control-request-headers"),
    [ASKED_HOST] = NAME("host"),
    [ASKED_EXPECT] = NAME("expect"),
    [ASKED_SOCKET_KEY] = NAME("sec-websocket-key"),
    [ASKED_SOCKET_PROTOCOLS] = NAME("sec-websocket-protocol"),
    [ASKED_SOCKET_EXTENSIONS] = NAME("sec-websocket-extensions"),
    [ASKED_REFERRER] = NAME("referer"),
    [ASKED_PURPOSE] = NAME("sec-purpose"),
};

Asked asked_by_name(const char *name, size_t length)
{
    Asked known = 0;
    while (known < ASKED_COUNT && (length != names[known].length || memcmp(name, names[known].text, length) != 0))
        known++;
    return known;
}

Prompt asked_prompt(const char *const values[ASKED_COUNT])
{
    return values[ASKED_PURPOSE] ? PROMPT_SPECULATION : values[ASKED_REFERRER] ? PROMPT_PAGE : PROMPT_USER;
}

bool asked_request(const char *const values[ASKED_COUNT], GBytes *body, SiteRequest *request)
{
    *request = (SiteRequest){
        .method = values[ASKED_METHOD],
        .scheme = values[ASKED_SCHEME],
        .authority = values[ASKED_AUTHORITY] ? values[ASKED_AUTHORITY] : values[ASKED_HOST],
        .path = values[ASKED_PATH],
        .accept_encoding = values[ASKED_ACCEPT_ENCODING],
        .accept = values[ASKED_ACCEPT],
        .content_type = values[ASKED_CONTENT_TYPE],
        .fetch_dest = values[ASKED_FETCH_DEST],
        .body = body,
        .range = values[ASKED_RANGE],
        .origin = values[ASKED_ORIGIN],
        .preflight_method = values[ASKED_PREFLIGHT_METHOD],
        .preflight_headers = values[ASKED_PREFLIGHT_HEADERS],
    };
    for (Asked i = 0; i < ASKED_COUNT; i++)
        if (values[i] && strpbrk(values[i], "\r\n"))
            return false;
    return request->method && header_is_well_formed(request->method, "") && request->scheme && request->authority &&
           request->path && *request->path == '/';
}
