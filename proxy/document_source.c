/* Which recorded responses are documents that a dist changes, and which HTML of the dist goes with each. */
#include "proxy/document.h"

#include "base/url.h"
#include "proxy/mounting.h"

#include <string.h>

/* The dist's HTML that is at the URL of `entry`, or that the deployed build had there. */
static const DistFile *own_source(const Dist *dist, const Entry *entry)
{
    Place place;
    dist_locate_url(dist, entry->url, &place);
    const DistFile *file = place.mount ? dist_html(dist, place.path) : NULL;
    g_autoptr(GUri) uri = entry->is_page ? url_parse(entry->url) : NULL;
    g_autofree char *path = uri ? g_uri_unescape_string(g_uri_get_path(uri), NULL) : NULL;
    if (!file && !place.mount && path && *path)
        file = dist_html(dist, path + 1);
    return file || !entry->build_path ? file : dist_html(dist, entry->build_path);
}

const DistFile *document_source(const Dist *dist, const Entry *page)
{
    Place place;
    dist_locate_url(dist, page->url, &place);
    const DistFile *file = own_source(dist, page);
    if (!file && place.mount)
        file = dist_html(dist, place.mount->folder);
    return file ? file : dist_html(dist, "");
}

bool document_has_html(const Entry *entry)
{
    const char *type = entry_header(entry, "content-type");
    return entry->is_page || (entry->status == 200 && entry->body && entry->body_bytes <= HTML_MAX_BYTES &&
                              (!type || strcasestr(type, "html")));
}

/* A frame at a route of the app gets the same HTML as the page did. */
const DistFile *document_source_of(const Archive *archive, const Entry *entry, const Dist *dist)
{
    const DistFile *file = entry->is_page ? NULL : own_source(dist, entry);
    const Entry *page = file ? NULL : archive_page(archive);
    return page && g_strcmp0(entry->body, page->body) == 0 ? document_source(dist, page) : file;
}

bool document_is_needed(const Dist *dist, const Entry *entry, DocumentMode mode)
{
    if (entry->is_page || mode == DOCUMENT_RECORDED || g_strcmp0(entry->type, "Document") != 0)
        return entry->is_page;
    if (!document_has_html(entry))
        return entry->hints->len > 0;
    if (own_source(dist, entry))
        return true;
    bool is_on_host = false;
    g_autofree char *origin = url_origin(entry->url);
    for (guint i = 0; i < dist->mounts->len; i++) {
        g_autofree char *other = mounting_origin(dist->mounts->pdata[i]);
        is_on_host |= g_strcmp0(origin, other) == 0;
    }
    return is_on_host && !entry->build_path && mode == DOCUMENT_MERGED;
}
