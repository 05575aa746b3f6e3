/* The order of look-up. What each source answers is its own business. */
#include "proxy/site.h"

#include "archives/request.h"
#include "proxy/aliases.h"
#include "proxy/amend.h"
#include "proxy/capacity.h"
#include "proxy/cors.h"
#include "proxy/matcher.h"
#include "proxy/overlay.h"
#include "proxy/preparer.h"
#include "proxy/range.h"
#include "proxy/reply.h"
#include "proxy/site_request.h"
#include "proxy/stubs.h"

#include <string.h>

struct Site {
    const Archive *archive;
    BodyStore *store;
    GPtrArray *warnings;
    GStringChunk *problems;
    uint64_t seed;
    Preparer *preparer;
    Stubs *stubs;
    Aliases *aliases;
    Preflights *preflights;

    /* With an archive. */
    Matcher *matcher;
    Playback *playback;
    const Entry *page;
    guint page_index;

    Overlay *overlay; /* with a dist */
};

Site *site_new(const SiteOptions *options, GError **error)
{
    if (!options->archive && !options->dist) {
        error_set(error, "there is nothing to serve; give --archive, --dist or both");
        return NULL;
    }
    if (options->archive && !capacity_check(options->archive, error))
        return NULL;
    g_autoptr(Site) site = g_new0(Site, 1);
    site->archive = archive_recording(options->archive);
    site->store = options->store;
    site->warnings = g_ptr_array_new_with_free_func(g_free);
    site->problems = g_string_chunk_new(256);
    site->aliases = aliases_new(options->aliases, options->alias_count);
    site->preflights = preflights_new(site->archive);
    site->stubs = stubs_new(options, error);
    if (!site->stubs)
        return NULL;
    if (site->archive) {
        site->matcher = matcher_new(site->archive);
        site->playback = playback_new(site->archive, site->store);
        site->page = archive_page(site->archive);
        g_ptr_array_find(site->archive->entries, site->page, &site->page_index);
    }
    if (options->dist)
        site->overlay = overlay_new(options, site->playback, site->warnings, error);
    return options->dist && !site->overlay ? NULL : g_steal_pointer(&site);
}

void site_free(Site *site)
{
    if (!site)
        return;
    g_clear_pointer(&site->preparer, preparer_stop);
    g_clear_pointer(&site->playback, playback_free);
    g_clear_pointer(&site->overlay, overlay_free);
    g_clear_pointer(&site->matcher, matcher_free);
    g_clear_pointer(&site->stubs, stubs_free);
    preflights_free(site->preflights);
    aliases_free(site->aliases);
    g_string_chunk_free(site->problems);
    g_ptr_array_unref(site->warnings);
    g_free(site);
}

const Archive *site_archive(const Site *site)
{
    return site->archive;
}

const Aliases *site_aliases(const Site *site)
{
    return site->aliases;
}

const GPtrArray *site_warnings(const Site *site)
{
    return site->warnings;
}

bool site_stub_was_asked(const Site *site, size_t index)
{
    return stubs_was_asked(site->stubs, index);
}

static bool is_replaced(const Site *site, guint index)
{
    return site->overlay && overlay_replaces(site->overlay, index);
}

void site_prepare_in_background(Site *site)
{
    if (site->preparer)
        return;
    GPtrArray *queue = g_ptr_array_new();
    if (site->page && site->overlay)
        g_ptr_array_add(queue, playback_content(site->playback, site->page_index));
    if (site->overlay)
        overlay_queue_first(site->overlay, queue);
    for (guint i = 0; site->archive && i < site->archive->entries->len; i++)
        if (((const Entry *)site->archive->entries->pdata[i])->body && !is_replaced(site, i))
            g_ptr_array_add(queue, playback_content(site->playback, i));
    if (site->overlay)
        overlay_queue_all(site->overlay, queue);
    site->preparer = preparer_start(queue, site->store, site->archive);
}

void site_begin_load(Site *site, uint64_t seed)
{
    site->seed = seed;
    if (site->matcher)
        matcher_rewind(site->matcher);
}

/* One request on its way through the sources. */
typedef struct {
    Site *site;
    const SiteRequest *request;
    const SiteRequest *masked; /* NULL if it has no alias */
    Source source;             /* MISS, STUB, DIST, SYNTHESISED, or RECORDED for any entry */
    guint index;               /* of the stub or the entry */
    Place place;               /* of the file */
} Lookup;

/* A value that the recorder took for public is in the archive as it is, so the request is also tried as it came. */
static const Entry *match(Lookup *lookup)
{
    Matcher *matcher = lookup->site->matcher;
    bool matched = matcher && ((lookup->masked && matcher_match(matcher, lookup->masked, &lookup->index)) ||
                               matcher_match(matcher, lookup->request, &lookup->index));
    return matched ? lookup->site->archive->entries->pdata[lookup->index] : NULL;
}

static bool find_stub(Lookup *lookup, const char *method)
{
    const Stubs *stubs = lookup->site->stubs;
    return stubs_find(stubs, method, lookup->request, &lookup->index) ||
           (lookup->masked && stubs_find(stubs, method, lookup->masked, &lookup->index));
}

/* Over plain HTTP a browser sends no sec-fetch-dest. */
static bool is_navigation(const SiteRequest *request)
{
    if (request->fetch_dest)
        return g_str_equal(request->fetch_dest, "document");
    return request->accept && g_str_has_prefix(request->accept, "text/html,application/xhtml+xml");
}

/* With a client that says nothing of its purpose, a route is known by having no extension. */
static bool may_be_route(const SiteRequest *request)
{
    if (request->fetch_dest || request->accept)
        return is_navigation(request);
    g_autofree char *path = g_strndup(request->path, strcspn(request->path, "?"));
    const char *name = strrchr(path, '/');
    return name && !strchr(name, '.');
}

static bool is_page_with_other_query(const Site *site, const SiteRequest *request)
{
    if (!site->page || !is_navigation(request))
        return false;
    g_autofree char *url = site_request_url(request);
    g_autoptr(RequestParts) asked = request_parts_new(site->archive, url);
    g_autoptr(RequestParts) page = request_parts_new(site->archive, site->page->url);
    return g_str_equal(asked->endpoint, page->endpoint);
}

static bool is_derived_image(Lookup *lookup)
{
    const DistFile *file = lookup->place.file;
    const Entry *entry = mime_is_image(file->mime) && strchr(lookup->request->path, '?') ? match(lookup) : NULL;
    return entry && hosting_derives_image(lookup->site->archive, entry, file);
}

/* What is left once the recording has no answer of its own. `replaced` is the entry that matched, if any. */
static bool find_other_file(Lookup *lookup, const Dist *dist, const Entry *replaced)
{
    Place *place = &lookup->place;
    place->file = place->mount ? dist_html(dist, place->path) : NULL;
    if (!place->file && replaced && replaced->build_path)
        place->file = dist_file(dist, replaced->build_path);
    if (!place->file && !lookup->site->archive && place->mount && may_be_route(lookup->request))
        place->file = dist_html(dist, "");
    if (!place->mount)
        place->mount = dist->mounts->pdata[0];
    return place->file;
}

static Source look_up(Lookup *lookup)
{
    const Site *site = lookup->site;
    const SiteRequest *request = lookup->request;
    if (find_stub(lookup, request->method))
        return SOURCE_STUB;
    /* A call that is a miss is let through too, as only the call says what was asked. */
    if (cors_is_preflight(request))
        return !find_stub(lookup, request->preflight_method) && match(lookup) ? SOURCE_RECORDED : SOURCE_SYNTHESISED;

    bool is_read = g_str_equal(request->method, "GET") || g_str_equal(request->method, "HEAD");
    const Dist *dist = is_read && site->overlay ? overlay_dist(site->overlay) : NULL;
    if (dist) {
        dist_locate(dist, request->scheme, request->authority, request->path, &lookup->place);
        /* An HTML file may be the page, a recorded frame or a redirect, so the recording is asked first. */
        if (lookup->place.file && (lookup->place.file->mime->kind != KIND_HTML || !site->archive))
            return is_derived_image(lookup) ? SOURCE_RECORDED : SOURCE_DIST;
    }
    const Entry *entry = match(lookup);
    if (entry && !is_replaced(site, lookup->index))
        return SOURCE_RECORDED;
    lookup->index = site->page_index;
    if (is_read && is_page_with_other_query(site, request))
        return SOURCE_RECORDED;
    return dist && dist->mounts->len && find_other_file(lookup, dist, entry) ? SOURCE_DIST : SOURCE_MISS;
}

static bool fill(const Lookup *lookup, const SiteRequest *request, SiteResponse *response, GError **error)
{
    Site *site = lookup->site;
    switch (lookup->source) {
    case SOURCE_STUB:
        return stubs_answer(site->stubs, lookup->index, request, response, error);
    case SOURCE_DIST:
        return overlay_answer(site->overlay, &lookup->place, site->seed, request, response, error);
    case SOURCE_RECORDED:
        return playback_answer(site->playback, lookup->index, request, response, error);
    case SOURCE_SYNTHESISED:
        preflights_synthesise(site->preflights, request, response);
        return true;
    default:
        reply_bare(response, SOURCE_MISS, 404);
        return true;
    }
}

void site_answer(Site *site, const SiteRequest *request, SiteResponse *response)
{
    SiteRequest *masked = aliases_mask(site->aliases, request);
    Lookup lookup = {.site = site, .request = request, .masked = masked};
    lookup.source = look_up(&lookup);

    /* Ranges count plain bytes. */
    SiteRequest asked = *request;
    if (request->range && range_asked(request, INT64_MAX, &(Range){0}) != RANGE_WHOLE)
        asked.accept_encoding = NULL;
    g_autoptr(GError) error = NULL;
    *response = (SiteResponse){0};
    if (!fill(&lookup, &asked, response, &error)) {
        site_response_clear(response);
        reply_bare(response, lookup.source, 500);
        response->problem = g_string_chunk_insert_const(site->problems, error->message);
    }
    if (request->range)
        range_apply(response, request);
    if (response->source == SOURCE_MISS)
        cors_allow(response, request);
    else if (response->source == SOURCE_RECORDED && cors_is_preflight(request))
        preflights_widen(site->preflights, request, response);
    response->masked = masked;
    if (masked)
        amend_keep(response, masked, site_request_free);
}

void site_response_clear(SiteResponse *response)
{
    g_clear_pointer(&response->body, g_bytes_unref);
    if (response->held)
        response->release(g_steal_pointer(&response->held));
}
