/* The response headers that an archive keeps: those that change how a page loads or runs. */
#include "archives/archive.h"

#include "archives/fields.h"

#include <string.h>

static const char *const safelist[] = {"content-type",
                                       "cache-control",
                                       "etag",
                                       "last-modified",
                                       "vary",
                                       "server",
                                       "accept-ch",
                                       "accept-ranges",
                                       "access-control-allow-credentials",
                                       "access-control-allow-headers",
                                       "access-control-allow-methods",
                                       "access-control-allow-origin",
                                       "access-control-allow-private-network",
                                       "access-control-expose-headers",
                                       "access-control-max-age",
                                       "age",
                                       "allow",
                                       "content-disposition",
                                       "content-language",
                                       "content-location",
                                       "content-range",
                                       "content-security-policy",
                                       "content-security-policy-report-only",
                                       "critical-ch",
                                       "cross-origin-embedder-policy",
                                       "cross-origin-opener-policy",
                                       "cross-origin-resource-policy",
                                       "document-isolation-policy",
                                       "document-policy",
                                       "expires",
                                       "feature-policy",
                                       "link",
                                       "location",
                                       "no-vary-search",
                                       "origin-agent-cluster",
                                       "origin-trial",
                                       "permissions-policy",
                                       "pragma",
                                       "priority",
                                       "referrer-policy",
                                       "refresh",
                                       "retry-after",
                                       "server-timing",
                                       "service-worker-allowed",
                                       "speculation-rules",
                                       "strict-transport-security",
                                       "supports-loading-mode",
                                       "timing-allow-origin",
                                       "x-content-type-options",
                                       "x-dns-prefetch-control",
                                       "x-frame-options",
                                       NULL};

static void clear_header(void *data)
{
    Header *header = data;
    g_free(header->name);
    g_free(header->value);
}

GArray *headers_new(void)
{
    GArray *headers = g_array_new(FALSE, FALSE, sizeof(Header));
    g_array_set_clear_func(headers, clear_header);
    return headers;
}

bool header_is_well_formed(const char *name, const char *value)
{
    for (const char *at = value; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\t')
            return false;
    return text_is_token(name);
}

void headers_add(GArray *headers, const char *name, const char *value)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!g_strv_contains(safelist, lower) || !header_is_well_formed(name, value) || headers->len >= ARCHIVE_MAX_HEADERS)
        return;
    /* HTTP/2 forbids white space at either end of a value. */
    Header header = {g_steal_pointer(&lower), g_strstrip(g_strdup(value))};
    g_array_append_val(headers, header);
}

void entry_add_header(Entry *entry, const char *name, const char *value)
{
    headers_add(entry->headers, name, value);
}

const char *entry_header(const Entry *entry, const char *name)
{
    for (guint i = 0; i < entry->headers->len; i++) {
        const Header *header = &g_array_index(entry->headers, Header, i);
        if (g_ascii_strcasecmp(header->name, name) == 0)
            return header->value;
    }
    return NULL;
}
