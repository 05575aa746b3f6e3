#include "proxy/cors.h"

#include "base/budget.h"
#include "base/samples.h"
#include "base/url.h"
#include "proxy/amend.h"
#include "proxy/reply.h"
#include "proxy/site_request.h"

#include <math.h>
#include <string.h>

typedef struct {
    const Entry *preflight; /* the first that succeeded, or NULL */
    GArray *preflights_ms;
    double server_ms; /* the median of those, or else the quickest answer of any kind */
} Origin;

struct Preflights {
    GHashTable *origins; /* to Origin */
    GHashTable
        *permission; /* "ENDPOINT FIELD ITEM": what some preflight of that endpoint allowed, and each CALLED method */
};

enum { MOST_PERMISSIONS = 500000 };

static const char ALLOW_METHODS[] = "access-control-allow-methods", ALLOW_HEADERS[] = "access-control-allow-headers";

static const char CALLED[] = "called";

static void origin_free(void *data)
{
    Origin *origin = data;
    g_array_unref(origin->preflights_ms);
    g_free(origin);
}

/* The items of a comma-separated `list`, which may be NULL, in lower case. Some may be empty. */
static GStrv items_of(const char *list)
{
    g_autofree char *lower = g_ascii_strdown(list ? list : "", -1);
    return g_strsplit_set(lower, ", \t", -1);
}

/* The same as a set, which owns them. */
static GHashTable *set_of(const char *list)
{
    GHashTable *set = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    g_autofree char **items = items_of(list);
    for (char **item = items; *item; item++)
        g_hash_table_add(set, *item);
    return set;
}

/* Of a fixed length, as each item of a list repeats it. */
static char *endpoint_of(const char *url)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, (gssize)strcspn(url, "?"));
}

static char *permission_name(const char *endpoint, const char *field, const char *item)
{
    return g_strjoin(" ", endpoint, field, item, NULL);
}

static void add_permissions(Preflights *preflights, const Entry *entry, const char *endpoint)
{
    for (guint i = 0; i < entry->headers->len; i++) {
        const Header *header = &g_array_index(entry->headers, Header, i);
        if (!g_str_equal(header->name, ALLOW_METHODS) && !g_str_equal(header->name, ALLOW_HEADERS))
            continue;
        g_auto(GStrv) items = items_of(header->value);
        for (char **item = items; *item && g_hash_table_size(preflights->permission) < MOST_PERMISSIONS; item++)
            g_hash_table_add(preflights->permission, permission_name(endpoint, header->name, *item));
    }
}

static void add_entry(Preflights *preflights, const Entry *entry)
{
    g_autofree char *name = url_origin(entry->url), *endpoint = endpoint_of(entry->url);
    g_hash_table_add(preflights->permission, permission_name(endpoint, CALLED, entry->method));
    if (!name || !entry->status)
        return;
    Origin *origin = g_hash_table_lookup(preflights->origins, name);
    if (!origin) {
        origin = g_memdup2(&(Origin){NULL, samples_new(), NAN}, sizeof(Origin));
        g_hash_table_insert(preflights->origins, g_steal_pointer(&name), origin);
    }
    origin->server_ms = fmin(origin->server_ms, entry->server_ms);
    if (!g_str_equal(entry->method, "OPTIONS") || entry->status / 100 != 2)
        return;
    if (!origin->preflight)
        origin->preflight = entry;
    samples_add(origin->preflights_ms, entry->server_ms);
    add_permissions(preflights, entry, endpoint);
}

static void settle_time(G_GNUC_UNUSED void *name, void *data, G_GNUC_UNUSED void *context)
{
    Origin *origin = data;
    if (origin->preflights_ms->len)
        origin->server_ms = samples_median(origin->preflights_ms);
}

Preflights *preflights_new(const Archive *archive)
{
    Preflights *preflights = g_new(Preflights, 1);
    preflights->origins = g_hash_table_new_full(text_hash, g_str_equal, g_free, origin_free);
    preflights->permission = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; archive && i < archive->entries->len; i++)
        add_entry(preflights, archive->entries->pdata[i]);
    g_hash_table_foreach(preflights->origins, settle_time, NULL);
    return preflights;
}

void preflights_free(Preflights *preflights)
{
    g_hash_table_unref(preflights->origins);
    g_hash_table_unref(preflights->permission);
    g_free(preflights);
}

bool cors_is_preflight(const SiteRequest *request)
{
    return request->preflight_method && g_str_equal(request->method, "OPTIONS");
}

void cors_allow(SiteResponse *response, const SiteRequest *request)
{
    if (!request->origin)
        return;
    amend_header(response, "access-control-allow-origin", request->origin);
    amend_header(response, "access-control-allow-credentials", "true");
}

void preflights_synthesise(const Preflights *preflights, const SiteRequest *request, SiteResponse *response)
{
    reply_bare(response, SOURCE_SYNTHESISED, 204);
    cors_allow(response, request);
    amend_header(response, ALLOW_METHODS, request->preflight_method);
    amend_header(response, ALLOW_HEADERS, request->preflight_headers);
    g_autofree char *url = site_request_url(request), *name = url_origin(url);
    const Origin *origin = name ? g_hash_table_lookup(preflights->origins, name) : NULL;
    response->server_us = origin ? reply_us(origin->server_ms) : 0;
    if (origin && origin->preflight) {
        response->header_bytes = origin->preflight->header_bytes;
        amend_header(response, "access-control-max-age", entry_header(origin->preflight, "access-control-max-age"));
    }
}

/* All the values of a header, as one list. */
static GString *list_of(const SiteResponse *response, const char *name)
{
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < response->header_count; i++)
        if (g_str_equal(response->headers[i].name, name))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", response->headers[i].value);
    return list;
}

/* Chrome asks in lower case, sorted, and with no blanks. People do not write lists so. */
static bool is_as_chrome_asks(const char *list)
{
    g_auto(GStrv) items = items_of(list);
    g_autofree char *rewritten = g_strjoinv(",", items);
    for (char **item = items; *item; item++)
        if (!**item || strchr(*item, '*') || (item > items && strcmp(item[-1], *item) >= 0))
            return false;
    return *list && g_str_equal(rewritten, list);
}

/* Adds to the list `field` each item of `asked` that the server would allow. Returns whether there was one. */
static bool widen(const Preflights *preflights, const char *endpoint, SiteResponse *response, const char *field,
                  const char *asked, bool echoes)
{
    g_autoptr(GString) list = list_of(response, field);
    g_autoptr(GHashTable) allowed = set_of(list->str);
    g_auto(GStrv) items = g_strsplit_set(asked ? asked : "", ", \t", -1);
    size_t recorded_length = list->len;
    for (char **item = items; *item; item++) {
        g_autofree char *lower = g_ascii_strdown(*item, -1);
        g_autofree char *name = permission_name(endpoint, field, lower);
        if (*lower && !g_hash_table_contains(allowed, lower) &&
            (echoes || g_hash_table_contains(preflights->permission, name)))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", *item);
    }
    if (list->len > recorded_length)
        amend_header(response, field, list->str);
    return list->len > recorded_length;
}

static bool allows(const SiteResponse *response, const char *field, const char *asked)
{
    g_autoptr(GString) list = list_of(response, field);
    g_autoptr(GHashTable) allowed = set_of(list->str);
    g_auto(GStrv) items = items_of(asked);
    for (char **item = items; *item; item++)
        if (**item && !g_hash_table_contains(allowed, *item))
            return strchr(list->str, '*');
    return true;
}

/* Whether `response` would stop a call that is a miss, which then nobody would hear of. */
static bool hides_miss(const Preflights *preflights, const char *endpoint, const SiteRequest *request,
                       const SiteResponse *response)
{
    const char *method = request->preflight_method;
    g_autofree char *call = permission_name(endpoint, CALLED, method);
    bool is_simple = g_strv_contains((const char *const[]){"GET", "HEAD", "POST", NULL}, method);
    return !g_hash_table_contains(preflights->permission, call) &&
           !((is_simple || allows(response, ALLOW_METHODS, method)) &&
             allows(response, ALLOW_HEADERS, request->preflight_headers));
}

void preflights_widen(const Preflights *preflights, const SiteRequest *request, SiteResponse *response)
{
    if (response->status / 100 != 2 || !response_header(response, "access-control-allow-origin"))
        return;
    g_autofree char *url = site_request_url(request), *endpoint = endpoint_of(url);
    g_autoptr(GString) vary = list_of(response, "vary"), headers = list_of(response, ALLOW_HEADERS);
    widen(preflights, endpoint, response, ALLOW_METHODS, request->preflight_method,
          strcasestr(vary->str, "access-control-request-method"));
    widen(preflights, endpoint, response, ALLOW_HEADERS, request->preflight_headers,
          strcasestr(vary->str, "access-control-request-headers"));
    /* The form alone is less than proof, so the report is told. */
    if (is_as_chrome_asks(headers->str) &&
        widen(preflights, endpoint, response, ALLOW_HEADERS, request->preflight_headers, true))
        response->source = SOURCE_SYNTHESISED;
    if (hides_miss(preflights, endpoint, request, response)) {
        site_response_clear(response);
        preflights_synthesise(preflights, request, response);
    }
}
