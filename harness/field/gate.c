#include "harness/field/gate.h"

#include "archives/request.h"
#include "base/url.h"
#include "recorder/capture.h"

#include <string.h>

const LoadRequest *gate_find(const Redactor *redactor, const char *gate, const Load *load)
{
    const LoadRequest *as_sent = NULL;
    for (guint i = 0; gate && i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (request->blocked || !capture_is_call(request))
            continue;
        g_autofree char *url = redactor_url(redactor, request->url);
        if (strstr(url, gate))
            return request;
        if (!as_sent && strstr(request->url, gate))
            as_sent = request;
    }
    return as_sent;
}

static bool selects(const Redactor *redactor, const char *gate, const Load *load, const char *literal)
{
    bool found = false;
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (request->blocked || !capture_is_call(request) || !strstr(request->url, literal))
            continue;
        g_autofree char *url = redactor_url(redactor, request->url);
        if (!strstr(url, gate))
            return false;
        found = true;
    }
    return found;
}

/* Scrubbed, so that with a credential in it, it selects nothing and is not stored. */
static char *path_of(const char *url)
{
    g_autoptr(Archive) plain = archive_new();
    g_autofree char *scrubbed = request_scrub_url(plain, url);
    g_autoptr(GUri) uri = url_parse(scrubbed);
    return g_strdup(uri ? g_uri_get_path(uri) : scrubbed);
}

char *gate_literal(const Redactor *redactor, const char *gate, const Load *load, GError **error)
{
    const LoadRequest *request = gate_find(redactor, gate, load);
    if (!request || strstr(request->url, gate))
        return g_strdup(gate);
    /* A piece of the gate comes first, as it still holds when the id changes. */
    g_auto(GStrv) pieces = g_regex_split_simple(":(?:id|email|redacted)\\b", gate, G_REGEX_RAW, 0);
    const char *best = "";
    for (char **piece = pieces; *piece; piece++)
        if (strlen(*piece) > strlen(best) && selects(redactor, gate, load, *piece))
            best = *piece;
    g_autofree char *literal = *best ? g_strdup(best) : path_of(request->url);
    if (selects(redactor, gate, load, literal))
        return g_steal_pointer(&literal);
    error_set(error, "no plain part of the gate '%s' tells its request from the others; give --gate one that does",
              gate);
    return NULL;
}
