#include "proxy/overlay.h"

#include "proxy/bundles.h"
#include "proxy/mounting.h"
#include "proxy/reply.h"

enum {
    MAX_FRAMES = 200,
    MAX_FRAMES_MB = 64, /* their HTML stays in memory */
    MAX_FITTING_S = 30, /* of processor time, for all documents */
};

struct Overlay {
    const Archive *archive;
    BodyStore *store;
    Dist *dist;
    Hosting *hosting;
    Bundles *bundles;  /* with an archive */
    Content *contents; /* by file */
    Reply ***replies;  /* by file, then by mount; each level is made on first use */

    /* With a recorded page. */
    const Entry *page;
    const Document *page_document;
    GPtrArray *documents; /* Document * */
    bool *replaced;       /* by entry */
};

/* A host may write a file such as config.js as it deploys; the dist's copy is then not what users get. */
static void warn_of_rewritten_files(const Overlay *overlay, GPtrArray *warnings)
{
    const Archive *archive = overlay->archive;
    for (guint i = 0; archive->build_folder && i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (entry->build_path || entry->status != 200 || !entry->body || !g_str_equal(entry->method, "GET"))
            continue;
        Place place;
        dist_locate_url(overlay->dist, entry->url, &place);
        if (place.file && place.file->mime->kind != KIND_HTML && !hosting_derives_image(archive, entry, place.file)) {
            g_ptr_array_add(warnings,
                            g_strdup_printf("the deployed %s is not the recorded build's, yet the dist's copy replaces "
                                            "it; if the host writes that file, take it out of the dist",
                                            entry->url));
            return;
        }
    }
}

static void warn_of_derived_images(const Overlay *overlay, GPtrArray *warnings)
{
    for (guint i = 0; i < overlay->archive->entries->len; i++) {
        const Entry *entry = overlay->archive->entries->pdata[i];
        Place place;
        dist_locate_url(overlay->dist, entry->url, &place);
        if (place.file && hosting_derives_image(overlay->archive, entry, place.file)) {
            g_ptr_array_add(warnings,
                            g_strdup_printf("the host seems to resize or convert images such as %s, so they are served "
                                            "as recorded, and a change to the dist's %s is not measured",
                                            entry->url, place.file->path));
            return;
        }
    }
}

static void find_replaced(Overlay *overlay)
{
    const GPtrArray *entries = overlay->archive->entries;
    overlay->bundles = bundles_new(overlay->archive, overlay->dist);
    overlay->replaced = g_new0(bool, entries->len);
    for (guint i = 0; i < entries->len; i++)
        overlay->replaced[i] = bundles_replaces(overlay->bundles, entries->pdata[i]);
}

static bool add_document(Overlay *overlay, const DocumentContext *context, guint index, Playback *playback,
                         GError **error)
{
    const Entry *entry = overlay->archive->entries->pdata[index];
    Document *document = document_new(context, entry, error);
    if (!document)
        return false;
    g_ptr_array_add(overlay->documents, document);
    if (entry == overlay->page)
        overlay->page_document = document;
    overlay->replaced[index] = false;
    uint64_t size_bytes = document->html ? g_bytes_get_size(document->html) : entry->body_bytes;
    playback_replace(playback, index, document, hosting_page_recipe(overlay->hosting, entry, size_bytes));
    return true;
}

static bool add_documents(Overlay *overlay, DocumentMode mode, Playback *playback, GPtrArray *warnings, GError **error)
{
    DocumentContext context = {overlay->archive,           overlay->dist, overlay->bundles, mode,
                               deadline_in(MAX_FITTING_S), warnings};
    uint64_t frames = 0, frames_bytes = 0;
    bool is_full = false;
    for (guint i = 0; i < overlay->archive->entries->len; i++) {
        const Entry *entry = overlay->archive->entries->pdata[i];
        bool is_frame = entry != overlay->page;
        if ((is_frame && is_full) || !document_is_needed(overlay->dist, entry, mode))
            continue;
        frames += is_frame;
        frames_bytes += is_frame && document_has_html(entry) ? entry->body_bytes : 0;
        is_full = frames > MAX_FRAMES || frames_bytes > MAX_FRAMES_MB * 1000000ULL;
        if (is_frame && is_full)
            g_ptr_array_add(
                warnings,
                g_strdup_printf(
                    "the recording has over %d frames, or %d MB of them; the later ones are not fitted to the dist",
                    MAX_FRAMES, MAX_FRAMES_MB));
        else if (!add_document(overlay, &context, i, playback, error))
            return false;
    }
    return true;
}

static bool lay_over_page(Overlay *overlay, DocumentMode mode, Playback *playback, GPtrArray *warnings, GError **error)
{
    if (overlay->hosting->is_guess)
        g_ptr_array_add(warnings, g_strdup("the recording has no static file where the dist is mounted, so the "
                                           "dist is compressed as the page was; record with --build"));
    warn_of_rewritten_files(overlay, warnings);
    warn_of_derived_images(overlay, warnings);
    return add_documents(overlay, mode, playback, warnings, error);
}

Overlay *overlay_new(const SiteOptions *options, Playback *playback, GPtrArray *warnings, GError **error)
{
    Dist *dist = dist_open(options->dist, options->archive, error);
    if (!dist)
        return NULL;
    Overlay *overlay = g_new(Overlay, 1);
    *overlay = (Overlay){.archive = archive_recording(options->archive), .store = options->store, .dist = dist};
    overlay->documents = g_ptr_array_new_with_free_func((GDestroyNotify)document_free);
    if (overlay->archive) {
        overlay->page = archive_page(overlay->archive);
        if (overlay->page && options->document != DOCUMENT_RECORDED)
            mounting_follow_html(dist, document_source(dist, overlay->page), overlay->page->url);
        find_replaced(overlay);
    }
    overlay->hosting = hosting_learn(overlay->archive, dist);
    overlay->contents = g_new0(Content, dist->files->len);
    overlay->replies = g_new0(Reply **, dist->files->len);
    for (guint i = 0; i < dist->files->len; i++) {
        const DistFile *file = dist->files->pdata[i];
        overlay->contents[i] = (Content){.file = file, .recipe = hosting_recipe(overlay->hosting, file)};
    }
    if (overlay->page && !lay_over_page(overlay, options->document, playback, warnings, error))
        g_clear_pointer(&overlay, overlay_free);
    return overlay;
}

void overlay_free(Overlay *overlay)
{
    for (guint i = 0; i < overlay->dist->files->len; i++) {
        for (guint k = 0; overlay->replies[i] && k < overlay->dist->mounts->len; k++)
            reply_free(overlay->replies[i][k]);
        g_free(overlay->replies[i]);
    }
    g_clear_pointer(&overlay->bundles, bundles_free);
    g_free(overlay->replies);
    g_free(overlay->contents);
    g_free(overlay->replaced);
    g_ptr_array_unref(overlay->documents);
    hosting_free(overlay->hosting);
    dist_free(overlay->dist);
    g_free(overlay);
}

const Dist *overlay_dist(const Overlay *overlay)
{
    return overlay->dist;
}

bool overlay_replaces(const Overlay *overlay, guint index)
{
    return overlay->replaced[index];
}

/* SplitMix64's finaliser. */
static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static double draw_server_ms(const Overlay *overlay, const DistFile *file, uint64_t seed)
{
    const GArray *samples = overlay->archive ? overlay->archive->static_server_ms : NULL;
    if (!samples || samples->len == 0)
        return 0;
    return g_array_index(samples, double, scramble(scramble(seed) ^ file->identity) % samples->len);
}

bool overlay_answer(Overlay *overlay, const Place *place, uint64_t seed, const SiteRequest *request,
                    SiteResponse *response, GError **error)
{
    const DistFile *file = place->file;
    if (!overlay->replies[file->index])
        overlay->replies[file->index] = g_new0(Reply *, overlay->dist->mounts->len);
    Reply **reply = &overlay->replies[file->index][place->mount->index];
    if (!*reply) {
        const MountHeaders *learned = &overlay->hosting->mounts[place->mount->index];
        *reply = reply_new(&(ReplyPlan){
            .source = SOURCE_DIST,
            .status = 200,
            .headers = learned->headers,
            .content_type = file->mime->content_type,
            .header_bytes = learned->header_bytes,
            .content = &overlay->contents[file->index],
        });
    }
    if (!reply_fill(*reply, request, overlay->store, overlay->archive, response, error))
        return false;
    response->server_us = reply_us(draw_server_ms(overlay, file, seed));
    response->is_code = mime_is_code(file->mime);
    return true;
}

void overlay_queue_first(Overlay *overlay, GPtrArray *queue)
{
    const DistFile *index = overlay->page ? NULL : dist_html(overlay->dist, "");
    g_autoptr(GBytes) html = overlay->page_document && overlay->page_document->html
                                 ? g_bytes_ref(overlay->page_document->html)
                             : index ? dist_read(index, NULL)
                                     : NULL;
    if (index)
        g_ptr_array_add(queue, &overlay->contents[index->index]);
    if (!html)
        return;
    const char *url = overlay->page ? overlay->page->url : "https://localhost/";
    g_autoptr(GPtrArray) files = document_files(html, url, overlay->dist);
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(queue, &overlay->contents[((DistFile *)files->pdata[i])->index]);
}

void overlay_queue_all(Overlay *overlay, GPtrArray *queue)
{
    for (FileKind kind = 0; kind < KIND_COUNT; kind++)
        for (guint i = 0; i < overlay->dist->files->len; i++) {
            const Mime *mime = ((DistFile *)overlay->dist->files->pdata[i])->mime;
            if (mime->kind == kind && !g_str_equal(mime->extension, "map"))
                g_ptr_array_add(queue, &overlay->contents[i]);
        }
}
