#include "proxy/document.h"

#include "base/url.h"
#include "proxy/csp.h"
#include "proxy/graft.h"
#include "proxy/links.h"
#include "proxy/mounting.h"
#include "proxy/swap.h"

#include <string.h>

enum { NEAR_HEAD_END_BYTES = 1024, MAX_WARNINGS = 8, FEW_NODES = 5 };

/* A document in the making. It owns the three trees, the bundles and the doubts. */
typedef struct {
    const Archive *archive;
    const Entry *entry;
    const Dist *dist;
    DocumentMode mode;
    Document *document;
    Html *deployed;
    Html *local;  /* NULL if the dist's HTML is not used */
    Html *result; /* of the document's HTML so far */
    Bundles *bundles;
    const Bundles *plain_bundles;
    Deadline deadline;
    GPtrArray *doubts; /* char * */
} Draft;

static void draft_clear(Draft *draft)
{
    g_clear_pointer(&draft->deployed, html_free);
    g_clear_pointer(&draft->local, html_free);
    g_clear_pointer(&draft->result, html_free);
    g_clear_pointer(&draft->bundles, bundles_free);
    g_ptr_array_unref(draft->doubts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

void document_free(Document *document)
{
    g_bytes_unref(document->html);
    g_array_unref(document->headers);
    g_array_unref(document->hints);
    g_array_unref(document->pauses);
    g_free(document);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* Takes `bytes`, which is NULL after a failure. */
static Html *parse(GBytes *bytes, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Html *html = bytes ? html_parse(bytes, &cause) : NULL;
    g_autofree char *shown = url_for_message(name);
    if (cause)
        error_set(error, "%s %s; use --document recorded", shown, cause->message);
    g_bytes_unref(bytes);
    return html;
}

static GBytes *read_recorded(const Archive *archive, const char *hash, GError **error)
{
    return hash ? archive_read_body(archive, hash, error) : g_bytes_new_static("", 0);
}

/* Where the stretch begins in which a pause means "the head is out": nothing in the head loads after it. */
static size_t early_flush_start(const Html *deployed)
{
    const HtmlNode *head = deployed->head;
    size_t start = head->inner_end - MIN(head->inner_end - head->inner_start, NEAR_HEAD_END_BYTES);
    for (guint i = 0; i < head->children->len; i++) {
        const HtmlNode *node = head->children->pdata[i];
        if (html_load(node) || html_is_inline(node))
            start = MAX(start, node->start + 1);
    }
    return MAX(start, 1);
}

static void map_pauses(Document *document, const GArray *pauses, const Html *deployed, const Splice *splice)
{
    size_t flush_start = early_flush_start(deployed), size = g_bytes_get_size(document->html), earliest = 0;
    for (guint i = 0; i < pauses->len; i++) {
        Pause pause = g_array_index(pauses, Pause, i);
        size_t offset = pause.offset_bytes;
        if (offset >= flush_start && offset < deployed->head->end)
            offset = deployed->head->end;
        offset = offset >= deployed->size ? size : offset ? splice_follow(splice, offset) : 0;
        pause.offset_bytes = earliest = CLAMP(offset, earliest, size);
        g_array_append_val(document->pauses, pause);
    }
}

/* Each doubt once, and no more of them than a reader will take in. */
static void pass_on(const GPtrArray *doubts, GPtrArray *warnings)
{
    for (guint i = 0, passed = 0; i < doubts->len && passed < MAX_WARNINGS; i++) {
        if (!g_ptr_array_find_with_equal_func(warnings, doubts->pdata[i], g_str_equal, NULL)) {
            g_ptr_array_add(warnings, g_strdup(doubts->pdata[i]));
            passed++;
        }
    }
}

/* Takes `html`. */
static bool set_html(Draft *draft, GBytes *html, GError **error)
{
    g_bytes_unref(draft->document->html);
    draft->document->html = html;
    g_clear_pointer(&draft->result, html_free);
    draft->result = parse(g_bytes_ref(html), draft->entry->url, error);
    return draft->result != NULL;
}

/* Makes the edits of `splice` to the document, whose pauses keep their places. */
static bool edit(Draft *draft, Splice *splice, GError **error)
{
    GArray *pauses = draft->document->pauses;
    const Html *old = draft->result;
    for (guint i = 0; i < pauses->len; i++) {
        size_t offset = MIN(g_array_index(pauses, Pause, i).offset_bytes, old->size);
        splice_mark(splice, offset, offset, 0);
    }
    g_autoptr(GBytes) html = g_string_free_to_bytes(splice_apply(splice, old->source, 0, old->size, false));
    for (guint i = 0; i < pauses->len; i++) {
        Pause *pause = &g_array_index(pauses, Pause, i);
        pause->offset_bytes = splice_follow(splice, pause->offset_bytes);
    }
    return g_bytes_equal(html, old->bytes) || set_html(draft, g_steal_pointer(&html), error);
}

static guint count_body_nodes(const Html *html)
{
    guint count = 0;
    for (guint i = 0; i < html->nodes->len; i++)
        count += ((const HtmlNode *)html->nodes->pdata[i])->start >= html->body->inner_start;
    return count;
}

static void doubt_source(const Draft *draft, const DistFile *source)
{
    const Entry *entry = draft->entry;
    if (entry->build_path && !g_str_equal(entry->build_path, source->path))
        g_ptr_array_add(draft->doubts, g_strdup_printf("%s was the recorded build's %s, and is now the dist's %s, "
                                                       "which may be another page",
                                                       entry->url, entry->build_path, source->path));
    if (draft->mode == DOCUMENT_LOCAL && !entry->build_path &&
        count_body_nodes(draft->deployed) > 2 * count_body_nodes(draft->local) + FEW_NODES)
        g_ptr_array_add(draft->doubts, g_strdup_printf("the deployed %s has markup that the dist's %s lacks, so the "
                                                       "page is emptier; drop --document local to keep it",
                                                       entry->url, source->path));
}

static bool use_local(Draft *draft, const DistFile *source, GError **error)
{
    const Entry *entry = draft->entry;
    draft->local = parse(dist_read(source, error), source->location, error);
    if (!draft->local)
        return false;
    /* The archive has the build's own HTML for the page alone. */
    const char *built_hash = source == document_source(draft->dist, archive_page(draft->archive)) || entry->is_page
                                 ? draft->archive->build_document
                                 : NULL;
    bool is_untouched = entry->body && (entry->build_path || g_strcmp0(entry->body, built_hash) == 0);
    g_autoptr(Html) built = NULL;
    if (built_hash && !is_untouched) {
        built = parse(read_recorded(draft->archive, built_hash, error), "the recorded build's HTML", error);
        if (!built)
            return false;
    }
    draft->bundles = bundles_with_html(draft->plain_bundles, draft->local, entry->url);
    MergeInput input = {draft->deployed, is_untouched ? draft->deployed : built,
                        draft->local,    draft->bundles,
                        entry->url,      draft->doubts};

    /* A file that is served bare is planned all the same, to learn where its pauses go. */
    bool is_bare = draft->mode == DOCUMENT_LOCAL || is_untouched;
    g_autoptr(Splice) splice = merge_plan(&input);
    if (is_bare)
        g_ptr_array_set_size(draft->doubts, 0);
    doubt_source(draft, source);
    draft->document->is_of_dist = true;
    GString *html = splice_apply(splice, draft->local->source, 0, draft->local->size, is_bare);
    if (!set_html(draft, g_string_free_to_bytes(html), error))
        return false;
    map_pauses(draft->document, entry->pauses, draft->deployed, splice);
    if (is_bare)
        return true;
    g_autoptr(Splice) names = swap_plan(&(SwapInput){draft->result, draft->local, draft->bundles, draft->dist, entry,
                                                     true, draft->doubts, draft->deadline},
                                        error);
    return names && edit(draft, names, error);
}

static bool use_deployed(Draft *draft, GError **error)
{
    const Entry *entry = draft->entry;
    if (draft->mode == DOCUMENT_LOCAL && entry->is_page)
        return error_set(error,
                         "the dist has no index.html and no other HTML for %s; name the folder that has it, or drop "
                         "--document local",
                         entry->url);
    draft->bundles = bundles_with_html(draft->plain_bundles, NULL, NULL);
    draft->document->html = g_bytes_ref(draft->deployed->bytes);
    draft->result = g_steal_pointer(&draft->deployed);
    g_array_append_vals(draft->document->pauses, entry->pauses->data, entry->pauses->len);
    bool renames = draft->mode == DOCUMENT_MERGED;
    if (renames && entry->is_page &&
        !(mounting_check_html(draft->dist, draft->bundles, draft->result, entry->url, draft->doubts, error) &&
          mounting_check_recording(draft->dist, draft->bundles, draft->archive, error)))
        return false;
    g_autoptr(Splice) splice = swap_plan(
        &(SwapInput){draft->result, NULL, draft->bundles, draft->dist, entry, renames, draft->doubts, draft->deadline},
        error);
    return splice && edit(draft, splice, error);
}

/* A policy in a tag has to allow the inline code as it is in the end, like one in a header. */
static bool fit_policy_tags(Draft *draft, GError **error)
{
    g_autoptr(Splice) splice = splice_new();
    g_autoptr(Csp) csp = csp_new(draft->result, draft->doubts);
    const GPtrArray *nodes = draft->result->head->children;
    for (guint i = 0; i < nodes->len; i++) {
        const char *name = html_value(nodes->pdata[i], "http-equiv"), *policy = html_value(nodes->pdata[i], "content");
        if (name && policy && g_ascii_strcasecmp(name, "content-security-policy") == 0) {
            g_autofree char *fitted = csp_allow_hashes(csp, policy);
            graft_set_value(splice, nodes->pdata[i], "content", fitted);
        }
    }
    return edit(draft, splice, error);
}

static bool make_html(Draft *draft, GError **error)
{
    const Entry *entry = draft->entry;
    const DistFile *source =
        draft->mode == DOCUMENT_RECORDED ? NULL : document_source_of(draft->archive, entry, draft->dist);
    if (!source)
        return use_deployed(draft, error) && fit_policy_tags(draft, error);
    if (!use_local(draft, source, error))
        return false;
    if (entry->is_page)
        mounting_compare_hosts(draft->dist, draft->bundles, draft->archive, draft->result, draft->doubts);
    return !entry->is_page ||
           mounting_check_html(draft->dist, draft->bundles, draft->result, entry->url, draft->doubts, error);
}

/* From each file of the dist that the tags of `html` load to its URL there. */
static GHashTable *find_loads(const Html *html, const char *url, const Dist *dist, GPtrArray *in_order)
{
    GHashTable *urls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree char *base_url = html ? html_base_url(html, url) : NULL;
    for (guint i = 0; html && i < html->nodes->len; i++) {
        const HtmlAttribute *load = html_load(html->nodes->pdata[i]);
        g_autofree char *target = load ? bundles_resolve(base_url, load->value) : NULL;
        Place place = {0};
        if (target)
            dist_locate_url(dist, target, &place);
        if (place.file && g_hash_table_insert(urls, (DistFile *)place.file, g_steal_pointer(&target)) && in_order)
            g_ptr_array_add(in_order, (DistFile *)place.file);
    }
    return urls;
}

/* NULL to leave the header out. */
static char *fit_header(const Draft *draft, const Header *header, const LinkContext *links, Csp *csp, const char *place)
{
    if (g_str_equal(header->name, "link") && draft->mode != DOCUMENT_RECORDED)
        return links_fit(header->value, links, place);
    if (!g_str_has_prefix(header->name, "content-security-policy") || !draft->result)
        return g_strdup(header->value);
    /* The bare file has no nonce, so none of its scripts would run. */
    if (draft->mode == DOCUMENT_LOCAL && strcasestr(header->value, "'nonce-"))
        return NULL;
    return csp_allow_hashes(csp, header->value);
}

static void fit_headers(const Draft *draft, const GArray *recorded, GArray *fitted, const char *place)
{
    g_autoptr(GHashTable) urls = find_loads(draft->result, draft->entry->url, draft->dist, NULL);
    g_autofree char *page_url = html_base_url(NULL, draft->entry->url);
    LinkContext links = {draft->bundles, page_url, urls, draft->doubts};
    g_autoptr(Csp) csp = csp_new(draft->result, draft->doubts);
    for (guint i = 0; i < recorded->len; i++) {
        const Header *header = &g_array_index(recorded, Header, i);
        char *value = fit_header(draft, header, &links, csp, place);
        if (value)
            g_array_append_vals(fitted, &(Header){g_strdup(header->name), value}, 1);
    }
}

static void keep_body(Draft *draft)
{
    const Entry *entry = draft->entry;
    draft->bundles = bundles_with_html(draft->plain_bundles, NULL, NULL);
    g_array_append_vals(draft->document->pauses, entry->pauses->data, entry->pauses->len);
    draft->document->html = entry->body ? NULL : g_bytes_new_static("", 0);
}

static bool make_body(Draft *draft, GError **error)
{
    const Entry *entry = draft->entry;
    /* As recorded, HTML that cannot be parsed only keeps its integrity hashes. */
    bool may_keep = draft->mode == DOCUMENT_RECORDED;
    if (document_has_html(entry) && (!may_keep || entry->body_bytes <= HTML_MAX_BYTES)) {
        GBytes *bytes = read_recorded(draft->archive, entry->body, error);
        if (!bytes)
            return false;
        draft->deployed = parse(bytes, entry->url, may_keep ? NULL : error);
        if (draft->deployed || !may_keep)
            return draft->deployed && make_html(draft, error);
    }
    keep_body(draft);
    return true;
}

Document *document_new(const DocumentContext *context, const Entry *entry, GError **error)
{
    g_autoptr(Document) document = g_new0(Document, 1);
    document->headers = headers_new();
    document->hints = headers_new();
    document->pauses = g_array_new(false, false, sizeof(Pause));
    g_auto(Draft) draft = {context->archive,
                           entry,
                           context->dist,
                           context->mode,
                           document,
                           .plain_bundles = context->bundles,
                           .deadline = context->deadline,
                           .doubts = g_ptr_array_new_with_free_func(g_free)};
    if (!make_body(&draft, error))
        return NULL;
    fit_headers(&draft, entry->hints, document->hints, "103 Early Hints response");
    fit_headers(&draft, entry->headers, document->headers, "link header");
    pass_on(draft.doubts, context->warnings);
    return g_steal_pointer(&document);
}

GPtrArray *document_files(GBytes *html, const char *url, const Dist *dist)
{
    GPtrArray *files = g_ptr_array_new();
    g_autoptr(Html) parsed = html_parse(html, NULL);
    g_hash_table_unref(find_loads(parsed, url, dist, files));
    return files;
}
