#include "proxy/site.h"

#include "base/url.h"
#include "proxy/document.h"
#include "proxy/hosting.h"
#include "proxy/matcher.h"
#include "proxy/preparer.h"
#include "proxy/reply.h"

#include <math.h>
#include <string.h>

struct Site {
    const Archive *archive;
    BodyStore *store;
    GPtrArray *warnings;
    GStringChunk *problems;
    uint64_t seed;
    Preparer *preparer;

    /* With an archive. */
    Matcher *matcher;
    Content *entry_contents; /* by entry */
    Reply **entry_replies;   /* by entry, made on first use */
    const Entry *page;
    guint page_index;

    /* With a dist. */
    Dist *dist;
    Hosting *hosting;
    Content *file_contents; /* by file */
    Reply **file_replies;   /* by file, then by mount; made on first use */

    Document *document; /* with both */
};

static void add_recording(Site *site)
{
    const GPtrArray *entries = site->archive->entries;
    site->matcher = matcher_new(site->archive);
    site->entry_contents = g_new0(Content, entries->len);
    site->entry_replies = g_new0(Reply *, entries->len);
    site->page = archive_page(site->archive);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        site->entry_contents[i] =
            (Content){.recorded_hash = entry->body, .recipe = recipe_of_entry(entry), .pauses = entry->pauses};
        if (entry == site->page)
            site->page_index = i;
    }
}

/* A host may write a file such as config.js as it deploys; the dist's copy is then not what users get. */
static void warn_of_rewritten_files(Site *site)
{
    for (guint i = 0; site->archive->build_folder && i < site->archive->entries->len; i++) {
        const Entry *entry = site->archive->entries->pdata[i];
        if (entry->build_path || entry->status != 200 || !entry->body || !g_str_equal(entry->method, "GET"))
            continue;
        Place place;
        dist_locate_url(site->dist, entry->url, &place);
        if (place.file && place.file->mime->kind != KIND_HTML &&
            !hosting_derives_image(site->archive, entry, place.file)) {
            g_ptr_array_add(site->warnings,
                            g_strdup_printf("the deployed %s is not the recorded build's, yet the dist's copy replaces "
                                            "it; if the host writes that file, take it out of the dist",
                                            entry->url));
            return;
        }
    }
}

static void warn_of_derived_images(Site *site)
{
    for (guint i = 0; i < site->archive->entries->len; i++) {
        const Entry *entry = site->archive->entries->pdata[i];
        Place place;
        dist_locate_url(site->dist, entry->url, &place);
        if (place.file && hosting_derives_image(site->archive, entry, place.file)) {
            g_ptr_array_add(site->warnings,
                            g_strdup_printf("the host seems to resize or convert images such as %s, so they are served "
                                            "as recorded, and a change to the dist's %s is not measured",
                                            entry->url, place.file->path));
            return;
        }
    }
}

static bool add_dist(Site *site, const SiteOptions *options, GError **error)
{
    site->dist = dist_open(options->dist, site->archive, error);
    if (!site->dist)
        return false;
    const GPtrArray *files = site->dist->files;
    site->hosting = hosting_learn(site->archive, site->dist);
    site->file_contents = g_new0(Content, files->len);
    site->file_replies = g_new0(Reply *, (size_t)files->len * site->dist->mounts->len);
    for (guint i = 0; i < files->len; i++) {
        const DistFile *file = files->pdata[i];
        site->file_contents[i] = (Content){.file = file->location, .recipe = hosting_recipe(site->hosting, file)};
    }
    if (!site->page)
        return true;

    if (site->hosting->is_guess)
        g_ptr_array_add(site->warnings, g_strdup("the recording has no static file where the dist is mounted, so the "
                                                 "dist is compressed as the page was; record with --build"));
    warn_of_rewritten_files(site);
    warn_of_derived_images(site);
    site->document = document_new(site->archive, site->dist, options->document, site->warnings, error);
    if (!site->document)
        return false;
    Content *content = &site->entry_contents[site->page_index];
    content->bytes = site->document->html;
    content->pauses = site->document->pauses;
    content->recipe = hosting_page_recipe(site->hosting, site->page, g_bytes_get_size(content->bytes));
    return true;
}

Site *site_new(const SiteOptions *options, GError **error)
{
    if (!options->archive && !options->dist) {
        error_set(error, "there is nothing to serve; give --archive, --dist or both");
        return NULL;
    }
    g_autoptr(Site) site = g_new0(Site, 1);
    site->archive = options->archive;
    site->store = options->store;
    site->warnings = g_ptr_array_new_with_free_func(g_free);
    site->problems = g_string_chunk_new(256);
    if (site->archive)
        add_recording(site);
    if (options->dist && !add_dist(site, options, error))
        return NULL;
    return g_steal_pointer(&site);
}

static void free_replies(Reply **replies, size_t count)
{
    for (size_t i = 0; i < count; i++)
        reply_free(replies[i]);
    g_free(replies);
}

void site_free(Site *site)
{
    if (!site)
        return;
    g_clear_pointer(&site->preparer, preparer_stop);
    g_clear_pointer(&site->document, document_free);
    if (site->dist) {
        free_replies(site->file_replies, (size_t)site->dist->files->len * site->dist->mounts->len);
        g_free(site->file_contents);
        hosting_free(site->hosting);
        dist_free(site->dist);
    }
    if (site->archive) {
        free_replies(site->entry_replies, site->archive->entries->len);
        g_free(site->entry_contents);
        matcher_free(site->matcher);
    }
    g_string_chunk_free(site->problems);
    g_ptr_array_unref(site->warnings);
    g_free(site);
}

const GPtrArray *site_warnings(const Site *site)
{
    return site->warnings;
}

static bool is_replaced(const Site *site, const Entry *entry)
{
    return site->dist && entry->build_path && entry != site->page;
}

static void queue_first_files(const Site *site, GPtrArray *queue)
{
    const DistFile *index = site->document ? NULL : dist_html(site->dist, "");
    g_autoptr(GBytes) html = site->document ? g_bytes_ref(site->document->html) : NULL;
    char *text;
    size_t size;
    if (index && g_file_get_contents(index->location, &text, &size, NULL)) {
        html = g_bytes_new_take(text, size);
        g_ptr_array_add(queue, &site->file_contents[index->index]);
    }
    if (!html)
        return;
    g_autoptr(GPtrArray) files = document_files(html, site->page ? site->page->url : "https://localhost/", site->dist);
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(queue, &site->file_contents[((DistFile *)files->pdata[i])->index]);
}

void site_prepare_in_background(Site *site)
{
    if (site->preparer)
        return;
    GPtrArray *queue = g_ptr_array_new();
    if (site->document)
        g_ptr_array_add(queue, &site->entry_contents[site->page_index]);
    if (site->dist)
        queue_first_files(site, queue);
    for (guint i = 0; site->archive && i < site->archive->entries->len; i++) {
        const Entry *entry = site->archive->entries->pdata[i];
        if (entry->body && !is_replaced(site, entry))
            g_ptr_array_add(queue, &site->entry_contents[i]);
    }
    for (FileKind kind = 0; site->dist && kind < KIND_COUNT; kind++)
        for (guint i = 0; i < site->dist->files->len; i++) {
            const Mime *mime = ((DistFile *)site->dist->files->pdata[i])->mime;
            if (mime->kind == kind && !g_str_equal(mime->extension, "map"))
                g_ptr_array_add(queue, &site->file_contents[i]);
        }
    site->preparer = preparer_start(queue, site->store, site->archive);
}

void site_begin_load(Site *site, uint64_t seed)
{
    site->seed = seed;
    if (site->matcher)
        matcher_rewind(site->matcher);
}

static void answer_bare(SiteResponse *response, Source source, int status)
{
    static const Header headers[] = {{"content-length", "0"}};
    *response = (SiteResponse){.source = source, .status = status, .headers = headers, .header_count = 1};
}

static void answer_with(Site *site, Reply *reply, Source source, double server_ms, const SiteRequest *request,
                        SiteResponse *response)
{
    g_autoptr(GError) error = NULL;
    if (!reply_fill(reply, request, site->store, site->archive, response, &error)) {
        answer_bare(response, source, 500);
        response->problem = g_string_chunk_insert_const(site->problems, error->message);
    }
    response->server_us = server_ms > 0 ? llround(server_ms * 1000) : 0;
}

/* SplitMix64's finaliser. */
static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static double draw_server_ms(const Site *site, const DistFile *file)
{
    const GArray *samples = site->archive ? site->archive->static_server_ms : NULL;
    if (!samples || samples->len == 0)
        return 0;
    return g_array_index(samples, double, scramble(scramble(site->seed) ^ file->identity) % samples->len);
}

static void answer_file(Site *site, const DistFile *file, const Mount *mount, const SiteRequest *request,
                        SiteResponse *response)
{
    Reply **reply = &site->file_replies[(size_t)file->index * site->dist->mounts->len + mount->index];
    if (!*reply) {
        const MountHeaders *learned = &site->hosting->mounts[mount->index];
        *reply = reply_new(&(ReplyPlan){
            .source = SOURCE_DIST,
            .status = 200,
            .headers = learned->headers,
            .content_type = file->mime->content_type,
            .header_bytes = learned->header_bytes,
            .content = &site->file_contents[file->index],
        });
    }
    answer_with(site, *reply, SOURCE_DIST, draw_server_ms(site, file), request, response);
}

static ReplyPlan plan_entry(Site *site, guint index, Source source)
{
    const Entry *entry = site->archive->entries->pdata[index];
    bool is_document = entry == site->page && site->document;
    ReplyPlan plan = {
        .source = source,
        .status = entry->status,
        .headers = is_document ? site->document->headers : entry->headers,
        .header_bytes = entry->header_bytes,
    };
    if (entry->status < 200 || entry->status == 204 || entry->status == 304) {
        plan.length_bytes = -1;
    } else if (entry->body || is_document) {
        plan.content = &site->entry_contents[index];
    } else if (g_str_equal(entry->method, "HEAD")) {

        plan.length_bytes = entry->body_bytes ? (int64_t)entry->body_bytes : -1;
        plan.encoding = entry->encoding;
    }
    return plan;
}

static void answer_entry(Site *site, guint index, const SiteRequest *request, SiteResponse *response)
{
    const Entry *entry = site->archive->entries->pdata[index];
    Source source = entry == site->page ? SOURCE_DOCUMENT : SOURCE_RECORDED;
    if (!site->entry_replies[index]) {
        ReplyPlan plan = plan_entry(site, index, source);
        site->entry_replies[index] = reply_new(&plan);
    }
    answer_with(site, site->entry_replies[index], source, entry->server_ms, request, response);
}

static bool is_navigation(const SiteRequest *request)
{
    if (request->fetch_dest)
        return g_str_equal(request->fetch_dest, "document");
    /* Over plain HTTP a browser does not say. A route has no extension. */
    g_autofree char *path = g_strndup(request->path, strcspn(request->path, "?"));
    const char *name = strrchr(path, '/');
    return name && !strchr(name, '.');
}

static bool is_page_with_other_query(const Site *site, const SiteRequest *request)
{
    if (!site->page || g_strcmp0(request->fetch_dest, "document") != 0)
        return false;
    g_autofree char *url = g_strconcat(request->scheme, "://", request->authority, request->path, NULL);
    size_t length = strcspn(url, "?");
    return length == strcspn(site->page->url, "?") && strncmp(url, site->page->url, length) == 0;
}

/* What is left once the recording has no answer of its own. `replaced` is the entry that matched, if any. */
static const DistFile *choose_file(const Site *site, const SiteRequest *request, const Place *place,
                                   const Entry *replaced)
{
    const DistFile *file = place->mount ? dist_html(site->dist, place->path) : NULL;
    if (!file && replaced)
        file = dist_file(site->dist, replaced->build_path);
    if (!file && !site->archive && place->mount && is_navigation(request))
        file = dist_html(site->dist, "");
    return file;
}

static bool match_derived_image(Site *site, const SiteRequest *request, const DistFile *file, guint *index)
{
    return site->archive && mime_is_image(file->mime) && strchr(request->path, '?') &&
           matcher_match(site->matcher, request, index) &&
           hosting_derives_image(site->archive, site->archive->entries->pdata[*index], file);
}

void site_answer(Site *site, const SiteRequest *request, SiteResponse *response)
{
    bool is_read = g_str_equal(request->method, "GET") || g_str_equal(request->method, "HEAD");
    bool may_be_file = is_read && site->dist && site->dist->mounts->len;
    Place place;
    guint index = 0;
    if (may_be_file) {
        dist_locate(site->dist, request->scheme, request->authority, request->path, &place);
        /* An HTML file may be the page, a recorded frame or a redirect, so the recording is asked first. */
        if (place.file && (place.file->mime->kind != KIND_HTML || !site->archive)) {
            if (match_derived_image(site, request, place.file, &index))
                answer_entry(site, index, request, response);
            else
                answer_file(site, place.file, place.mount, request, response);
            return;
        }
    }
    const Entry *entry =
        site->matcher && matcher_match(site->matcher, request, &index) ? site->archive->entries->pdata[index] : NULL;
    if (entry && !is_replaced(site, entry)) {
        answer_entry(site, index, request, response);
        return;
    }
    if (is_read && is_page_with_other_query(site, request)) {
        answer_entry(site, site->page_index, request, response);
        return;
    }
    const DistFile *file = may_be_file ? choose_file(site, request, &place, entry) : NULL;
    if (file)
        answer_file(site, file, place.mount ? place.mount : site->dist->mounts->pdata[0], request, response);
    else
        answer_bare(response, SOURCE_MISS, 404);
}

const Archive *site_archive(const Site *site)
{
    return site->archive;
}

void site_response_clear(SiteResponse *response)
{
    g_clear_pointer(&response->body, g_bytes_unref);
    if (response->held)
        response->release(g_steal_pointer(&response->held));
}
