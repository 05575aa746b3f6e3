/* A Node origin and a Chrome that can reach nothing else, for a group of tests. */
#pragma once

#include "browser/load.h"
#include "check.h"

typedef struct {
    Browser *browser;
    int port, secure_port;
    char *key_hash;
} Fixture;

extern Fixture fixture;

int fixture_start(void **state);
int fixture_stop(void **state);

/* The strings below live until fixture_stop. */
const char *fixture_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *fixture_url(const char *path);

/* A URL that answers with `text`. `name` ends its path; `query` adds to what origin.mjs is asked for. */
const char *fixture_reply(const char *name, const char *query, const char *text);

/* The same URL on another site. */
const char *fixture_cross_site(const char *url);

const char *fixture_page(const char *html);

/* Fails the test unless the load is valid. */
Load *fixture_load(LoadOptions options);

/* Fails the test unless the load fails with `code` and a message that has `words` in it. */
void fixture_expect_failure(LoadOptions options, ErrorCode code, const char *words);

/* The first request whose path ends in `name`. Fails the test if there is none. */
const LoadRequest *fixture_request(const Load *load, const char *name);

/* A load whose user timing names, as "PORT PATH", the requests that the origin got since the last such load. */
Load *fixture_seen(void);

bool fixture_has_text(const GPtrArray *texts, const char *text);
