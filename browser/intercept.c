#include "browser/intercept.h"

#include "base/url.h"
#include "browser/block.h"
#include "browser/cookies.h"

#include <string.h>

/* With an icon of its own, so that Chrome asks the site for none. */
static const char empty_document[] = "<!doctype html><link rel=icon href=\"data:,\">";

/* Chrome would refuse to go on with a request that was given one of these. */
#define RESERVED_NAMES \
    "^(host|content-length|connection|keep-alive|te|trailer|transfer-encoding|upgrade|cookie2|set-cookie|proxy-.*):"

/* No message here repeats the text, which may be all secret. */
bool intercept_check_headers(const char *const *headers, GError **error)
{
    for (; headers && *headers; headers++) {
        if (!g_utf8_validate(*headers, -1, NULL) ||
            !g_regex_match_simple("^[-!#$%&'*+.^_`|~0-9A-Za-z]+:[^\\x00-\\x08\\x0a-\\x1f\\x7f]*\\z", *headers, 0, 0))
            return error_set(error, "a --header is not 'NAME: VALUE' on one line; give each header its own --header");
        if (g_regex_match_simple(RESERVED_NAMES, *headers, G_REGEX_CASELESS, 0))
            return error_set(error, "Chrome alone sets the header %.*s; leave out that --header",
                             (int)strcspn(*headers, ":"), *headers);
    }
    return true;
}

/* How Chrome begins each URL of the site's own origin; NULL if there is no header to add. */
static char *own_prefix(const Tab *tab)
{
    const LoadOptions *options = tab->options;
    if (!options->headers || !*options->headers)
        return NULL;
    g_autoptr(GUri) uri = url_parse(options->url);
    g_autofree char *host = cookie_host(options->url);
    return g_uri_get_port(uri) < 0 ? g_strdup_printf("%s://%s/", g_uri_get_scheme(uri), host)
                                   : g_strdup_printf("%s://%s:%d/", g_uri_get_scheme(uri), host, g_uri_get_port(uri));
}

static json_t *patterns_of(const Tab *tab)
{
    json_t *patterns = json_array();
    g_autofree char *prefix = own_prefix(tab);
    if (tab->stands_in)
        json_array_append_new(patterns, json_object());
    if (prefix)
        json_array_append_new(patterns, json_pack("{ss+}", "urlPattern", prefix, "*"));
    if (block_holds_frames(tab))
        json_array_append_new(patterns, json_pack("{ss}", "resourceType", "Document"));
    return patterns;
}

void intercept_add_commands(const Tab *tab, json_t *commands)
{
    g_autoptr(json_t) patterns = patterns_of(tab);
    if (json_array_size(patterns))
        json_object_set_new(commands, "Fetch.enable", json_pack("{sO}", "patterns", patterns));
}

bool intercept_stand_in(Tab *tab, bool stands_in, GError **error)
{
    tab->stands_in = stands_in;
    g_autoptr(json_t) patterns = patterns_of(tab);
    return json_array_size(patterns) ? tab_run(tab, "Fetch.enable", json_pack("{sO}", "patterns", patterns), error)
                                     : tab_run(tab, "Fetch.disable", NULL, error);
}

/* The request's own headers but those that are given, then the given ones; NULL for another origin. */
static json_t *headers_for(const Tab *tab, const json_t *request)
{
    g_autofree char *prefix = own_prefix(tab);
    if (!prefix || !g_str_has_prefix(message_text(request, "url"), prefix))
        return NULL;
    g_autoptr(json_t) given = json_object();
    for (const char *const *header = tab->options->headers; *header; header++) {
        g_auto(GStrv) parts = g_strsplit(*header, ":", 2);
        json_object_set_new(given, parts[0], json_string(g_strstrip(parts[1])));
    }
    json_t *headers = json_array(), *sources[] = {json_object_get(request, "headers"), given};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        for (void *at = json_object_iter(sources[i]); at; at = json_object_iter_next(sources[i], at))
            if (sources[i] == given || !message_header(given, json_object_iter_key(at)))
                json_array_append_new(headers, json_pack("{ss sO}", "name", json_object_iter_key(at), "value",
                                                         json_object_iter_value(at)));
    return headers;
}

static json_t *stand_in_answer(const char *url)
{
    if (g_str_has_prefix(url, INTERCEPT_DETOUR))
        return json_pack("{si s[{ss ss}]}", "responseCode", 302, "responseHeaders", "name", "location", "value",
                         url + strlen(INTERCEPT_DETOUR));
    g_autofree char *body = g_base64_encode((const guchar *)empty_document, strlen(empty_document));
    return json_pack("{si s[{ss ss}] ss}", "responseCode", 200, "responseHeaders", "name", "content-type", "value",
                     "text/html", "body", body);
}

void intercept_note_event(Tab *tab, const DevtoolsEvent *event)
{
    if (!devtools_event_is(event, "Fetch.requestPaused"))
        return;
    const char *id = message_text(event->params, "requestId");
    if (tab->stands_in) {
        json_t *answer = stand_in_answer(message_text(json_object_get(event->params, "request"), "url"));
        json_object_set_new(answer, "requestId", json_string(id));
        devtools_post(tab->devtools, event->session, "Fetch.fulfillRequest", answer);
    } else if (message_says(event->params, "resourceType", "Document") && block_matches_frame(tab, event->params)) {
        devtools_post(tab->devtools, event->session, "Fetch.failRequest",
                      json_pack("{ss ss}", "requestId", id, "errorReason", "BlockedByClient"));
    } else {
        json_t *headers = headers_for(tab, json_object_get(event->params, "request"));
        devtools_post(tab->devtools, event->session, "Fetch.continueRequest",
                      json_pack("{ss so*}", "requestId", id, "headers", headers));
    }
}
