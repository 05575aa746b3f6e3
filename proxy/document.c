#include "proxy/document.h"

#include "base/url.h"
#include "proxy/csp.h"
#include "proxy/merge.h"

#include <string.h>

enum { NEAR_HEAD_END_BYTES = 1024, MAX_WARNINGS = 8 };

static void clear_header(void *data)
{
    Header *header = data;
    g_free(header->name);
    g_free(header->value);
}

void document_free(Document *document)
{
    g_bytes_unref(document->html);
    g_array_unref(document->headers);
    g_array_unref(document->pauses);
    g_free(document);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* Takes `bytes`, which is NULL after a failure. */
static Html *parse(GBytes *bytes, const char *name, GError **error)
{
    Html *html = bytes ? html_parse(bytes) : NULL;
    if (bytes && !html)
        error_set(error, "%s is over %d MB, too large to merge; use --document recorded", name, HTML_MAX_BYTES >> 20);
    g_bytes_unref(bytes);
    return html;
}

static GBytes *read_recorded(const Archive *archive, const char *hash, GError **error)
{
    return hash ? archive_read_body(archive, hash, error) : g_bytes_new_static("", 0);
}

const DistFile *document_source(const Dist *dist, const Entry *page)
{
    Place place;
    dist_locate_url(dist, page->url, &place);
    g_autoptr(GUri) uri = url_parse(page->url);
    g_autofree char *path = uri ? g_uri_unescape_string(g_uri_get_path(uri), NULL) : NULL;
    const DistFile *file = place.mount ? dist_html(dist, place.path) : NULL;
    if (!file && !place.mount && path && *path)
        file = dist_html(dist, path + 1);
    if (!file && page->build_path)
        file = dist_html(dist, page->build_path);
    return file ? file : dist_html(dist, "");
}

static Html *read_local(const Dist *dist, const Entry *page, GError **error)
{
    const DistFile *file = document_source(dist, page);
    char *text;
    size_t size;
    if (!file) {
        error_set(error,
                  "the dist has no index.html and no other HTML for %s; name the folder that has it, or use "
                  "--document recorded to serve the deployed HTML",
                  page->url);
        return NULL;
    }
    if (!g_file_get_contents(file->location, &text, &size, error))
        return NULL;
    return parse(g_bytes_new_take(text, size), file->location, error);
}

/* The length of the first item of a link header. Commas may be in its URL and in quoted parameters. */
static size_t link_length(const char *links)
{
    size_t length = 0;
    for (char closer = 0; links[length] && (closer || links[length] != ','); length++) {
        if (links[length] == closer)
            closer = 0;
        else if (!closer && strchr("<\"", links[length]))
            closer = links[length] == '<' ? '>' : '"';
    }
    return length;
}

/* A link to an old bundle leads to its successor, or is left out. */
static void append_link(GString *links, const char *link, const MergeInput *input)
{
    const char *close = *link == '<' ? strchr(link, '>') : NULL;
    g_autofree char *reference = close ? g_strndup(link + 1, (size_t)(close - link - 1)) : NULL;
    g_autofree char *url = reference ? bundles_resolve(input->page_url, reference) : NULL;
    bool loads = close && (strcasestr(close, "preload") || strcasestr(close, "prefetch") || strcasestr(close, "style"));
    const char *separator = links->len ? ", " : "";
    if (!url || !loads || !bundles_is_of_build(input->bundles, url)) {
        g_string_append_printf(links, "%s%s", separator, link);
        return;
    }
    g_autofree char *successor = bundles_successor(input->bundles, url);
    if (!successor) {
        g_ptr_array_add(input->warnings, g_strdup_printf("the page's link header preloads %s, and the dist has no "
                                                         "such file; that preload is left out",
                                                         url));
        return;
    }
    g_autoptr(GRegex) integrity =
        g_regex_new(";\\s*integrity=(\"[^\"]*\"|[^;]*)", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autofree char *parameters = g_regex_replace_literal(integrity, close, -1, 0, "", 0, NULL);
    g_string_append_printf(links, "%s<%s%s", separator, g_str_equal(successor, url) ? reference : successor,
                           parameters);
}

static char *fit_links(const char *value, const MergeInput *input)
{
    GString *links = g_string_new(NULL);
    while (*(value += strspn(value, ", \t"))) {
        g_autofree char *link = g_strndup(value, link_length(value));
        append_link(links, link, input);
        value += strlen(link);
    }
    return g_string_free(links, links->len == 0);
}

/* NULL to leave the header out. */
static char *fit_header(const Header *header, const MergeInput *input, DocumentMode mode)
{
    if (g_str_equal(header->name, "link"))
        return fit_links(header->value, input);
    if (!g_str_has_prefix(header->name, "content-security-policy"))
        return g_strdup(header->value);
    /* The bare file has no nonce, so none of its scripts would run. */
    if (mode == DOCUMENT_LOCAL && strcasestr(header->value, "'nonce-"))
        return NULL;
    return csp_allow_hashes(header->value, input->local);
}

static void add_header(Document *document, const char *name, char *value)
{
    if (value) {
        Header header = {g_strdup(name), value};
        g_array_append_val(document->headers, header);
    }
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

static bool use_local(Document *document, const Archive *archive, const Dist *dist, DocumentMode mode,
                      GPtrArray *warnings, GError **error)
{
    const Entry *page = archive_page(archive);
    g_autoptr(Html) local = read_local(dist, page, error);
    g_autoptr(Html) deployed = local ? parse(read_recorded(archive, page->body, error), page->url, error) : NULL;
    if (!deployed)
        return false;
    bool is_untouched = g_strcmp0(page->body, archive->build_document) == 0 && page->body;
    g_autoptr(Html) built = NULL;
    if (archive->build_document && !is_untouched) {
        built = parse(read_recorded(archive, archive->build_document, error), "the recorded build's HTML", error);
        if (!built)
            return false;
    }
    g_autoptr(Bundles) bundles = bundles_new(archive, dist, local, page->url);
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    MergeInput input = {deployed, is_untouched ? deployed : built, local, bundles, page->url, doubts};

    /* A file that is served bare is planned all the same, to learn where its pauses go. */
    bool is_bare = mode == DOCUMENT_LOCAL || is_untouched;
    g_autoptr(Splice) splice = merge_plan(&input);
    if (is_bare)
        g_ptr_array_set_size(doubts, 0);
    document->html = g_string_free_to_bytes(splice_apply(splice, local->source, 0, local->size, is_bare));
    map_pauses(document, page->pauses, deployed, splice);
    for (guint i = 0; i < page->headers->len; i++) {
        const Header *header = &g_array_index(page->headers, Header, i);
        add_header(document, header->name, fit_header(header, &input, mode));
    }
    pass_on(doubts, warnings);
    return true;
}

static bool use_recorded(Document *document, const Archive *archive, const Dist *dist, GPtrArray *warnings,
                         GError **error)
{
    const Entry *page = archive_page(archive);
    document->html = read_recorded(archive, page->body, error);
    if (!document->html)
        return false;
    g_array_append_vals(document->pauses, page->pauses->data, page->pauses->len);
    for (guint i = 0; i < page->headers->len; i++) {
        const Header *header = &g_array_index(page->headers, Header, i);
        add_header(document, header->name, g_strdup(header->value));
    }
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    g_autoptr(Html) no_html = html_parse(nothing);
    g_autoptr(Bundles) bundles = bundles_new(archive, dist, no_html, page->url);
    const char *stale =
        bundles_find_stale(bundles, g_bytes_get_data(document->html, NULL), g_bytes_get_size(document->html));
    if (stale)
        g_ptr_array_add(warnings, g_strdup_printf("the recorded HTML names %s, which the dist lacks, so the page does "
                                                  "not load this dist in full",
                                                  stale));
    return true;
}

Document *document_new(const Archive *archive, const Dist *dist, DocumentMode mode, GPtrArray *warnings, GError **error)
{
    g_autoptr(Document) document = g_new0(Document, 1);
    document->headers = g_array_new(false, false, sizeof(Header));
    g_array_set_clear_func(document->headers, clear_header);
    document->pauses = g_array_new(false, false, sizeof(Pause));
    bool made = mode == DOCUMENT_RECORDED ? use_recorded(document, archive, dist, warnings, error)
                                          : use_local(document, archive, dist, mode, warnings, error);
    return made ? g_steal_pointer(&document) : NULL;
}

GPtrArray *document_files(GBytes *html, const char *url, const Dist *dist)
{
    GPtrArray *files = g_ptr_array_new();
    g_autoptr(Html) parsed = html_parse(html);
    g_autofree char *base_url = parsed ? html_base_url(parsed, url) : NULL;
    for (guint i = 0; parsed && i < parsed->nodes->len; i++) {
        const HtmlAttribute *load = html_load(parsed->nodes->pdata[i]);
        g_autofree char *target = load ? bundles_resolve(base_url, load->value) : NULL;
        Place place;
        dist_locate_url(dist, target, &place);
        if (place.file)
            g_ptr_array_add(files, (DistFile *)place.file);
    }
    return files;
}
