/* The request headers that the server reads. All others, such as cookies, are dropped as they arrive. */
#pragma once

#include "proxy/site.h"

typedef enum {
    ASKED_METHOD,
    ASKED_SCHEME,
    ASKED_AUTHORITY,
    ASKED_PATH,
    ASKED_ACCEPT_ENCODING,
    ASKED_ACCEPT,
    ASKED_PRIORITY,
    ASKED_FETCH_DEST,
    ASKED_CONTENT_TYPE,
    ASKED_RANGE,
    ASKED_ORIGIN,
    ASKED_PREFLIGHT_METHOD,
    ASKED_PREFLIGHT_HEADERS,
    ASKED_HOST,
    ASKED_EXPECT,
    ASKED_SOCKET_KEY,
    ASKED_SOCKET_PROTOCOLS,
    ASKED_SOCKET_EXTENSIONS,
    ASKED_REFERRER,
    ASKED_PURPOSE,
    ASKED_COUNT
} Asked;

/* ASKED_COUNT for any other name. `name` is in lower case. */
Asked asked_by_name(const char *name, size_t length);

/* What made the client ask. */
typedef enum { PROMPT_USER, PROMPT_PAGE, PROMPT_SPECULATION /* a prefetch or a prerender */ } Prompt;

Prompt asked_prompt(const char *const values[ASKED_COUNT]);

/* Fills `request`, which borrows the values and `body`. False if they do not say what is asked for. */
bool asked_request(const char *const values[ASKED_COUNT], GBytes *body, SiteRequest *request);
