#include "proxy/swap.h"

#include "base/budget.h"
#include "base/json.h"
#include "proxy/graft.h"
#include "proxy/mounting.h"

#include <string.h>

enum { MAX_REFERENCE_BYTES = 2048 };

typedef struct {
    const SwapInput *input;
    Splice *splice;
    char *base_url;
    GHashTable *renamed; /* each reference that was looked at, to its new text or NULL */
    GHashTable *hashes;  /* DistFile to its integrity value */
    bool changed_code;
    const char *stale; /* the name of an old bundle that the page still names */
} Swap;

static bool is_reference_byte(char byte)
{
    return byte && (g_ascii_isalnum(byte) || strchr("-_.~@%+$:/[]", byte));
}

/* Next's route groups make folders such as /(shop)/. Any other bracket ends a reference, as in url(a.png). */
static size_t group_length(const char *text, size_t at, size_t size)
{
    size_t end = at + 1;
    if (at == 0 || text[at] != '(' || text[at - 1] != '/')
        return 0;
    while (end < size && (g_ascii_isalnum(text[end]) || text[end] == '-' || text[end] == '_'))
        end++;
    return end < size && text[end] == ')' ? end + 1 - at : 0;
}

/* Finds the next run of bytes from `*end` on that may be the URL of a file, with its slashes perhaps escaped. */
static bool next_reference(const char *text, size_t size, size_t *start, size_t *end)
{
    while (*end < size) {
        size_t at = *start = *end;
        for (size_t step; at < size; at += step) {
            bool is_escape = text[at] == '\\' && at + 1 < size && text[at + 1] == '/';
            step = is_reference_byte(text[at]) || is_escape ? 1 : group_length(text, at, size);
            if (!step)
                break;
        }
        *end = MAX(at, *start + 1);
        if (at - *start <= MAX_REFERENCE_BYTES && memchr(text + *start, '.', at - *start))
            return true;
    }
    return false;
}

static char *successor_at(const Swap *swap, const char *url)
{
    const Bundles *bundles = swap->input->bundles;
    /* A plain name is the same in every build, so one that the dist lacks is the host's, or mere text. */
    bool may_change = bundles_file(bundles, url) || dist_is_hashed(url) || bundles_has_lost(bundles, url);
    return may_change && bundles_is_of_build(bundles, url) ? bundles_successor(bundles, url) : NULL;
}

/* A script may join a relative name to a base of its own, which is then a mount. */
static char *find_successor(const Swap *swap, const char *reference, char **url)
{
    const GPtrArray *mounts = swap->input->dist->mounts;
    *url = bundles_resolve(swap->base_url, reference);
    char *successor = successor_at(swap, *url);
    for (guint i = 0; !successor && *reference != '/' && !strchr(reference, ':') && i < mounts->len; i++) {
        const Mount *mount = mounts->pdata[i];
        g_autofree char *origin = mounting_origin(mount);
        g_free(*url);
        *url = g_strconcat(origin, mount->prefix, reference, NULL);
        successor = successor_at(swap, *url);
    }
    return successor;
}

/* `written` with the last segments in which `successor` differs from `url`, so that it keeps its form. */
static char *rewrite(const char *written, const char *url, const char *successor)
{
    g_auto(GStrv) segments = g_strsplit(written, "/", -1);
    g_auto(GStrv) before = g_strsplit(url, "/", -1);
    g_auto(GStrv) after = g_strsplit(successor, "/", -1);
    for (guint s = g_strv_length(segments), b = g_strv_length(before), a = g_strv_length(after); s && b && a;) {
        char **segment = &segments[--s];
        g_autofree char *old = g_uri_unescape_string(before[--b], NULL), *new = g_uri_unescape_string(after[--a], NULL);
        if (g_strcmp0(old, new) == 0)
            continue;
        g_autofree char *replaced = *segment;
        *segment = g_strconcat(after[a], g_str_has_suffix(replaced, "\\") ? "\\" : "", NULL);
    }
    return g_strjoinv("/", segments);
}

static char *rename_reference(Swap *swap, const char *written)
{
    const Mime *mime = mime_of_path(written);
    if (mime->kind == KIND_UNKNOWN || mime->kind == KIND_HTML)
        return NULL;
    g_autoptr(GString) reference = g_string_new(written);
    g_string_replace(reference, "\\", "", 0);
    g_autofree char *url = NULL;
    g_autofree char *successor = swap->input->renames ? find_successor(swap, reference->str, &url) : NULL;
    if (!successor && !swap->stale)
        swap->stale = bundles_find_stale(swap->input->bundles, reference->str, reference->len);
    if (!successor || g_str_equal(successor, url))
        return NULL;
    swap->changed_code |= mime_is_code(mime);
    return rewrite(written, url, successor);
}

static void rename_all(Swap *swap, Splice *splice, const char *text, size_t size)
{
    for (size_t start, end = 0; next_reference(text, size, &start, &end);) {
        g_autofree char *written = g_strndup(text + start, end - start);
        void *renamed;
        if (!g_hash_table_lookup_extended(swap->renamed, written, NULL, &renamed)) {
            if (deadline_has_passed(swap->input->deadline))
                return;
            renamed = rename_reference(swap, written);
            g_hash_table_insert(swap->renamed, g_steal_pointer(&written), renamed);
        }
        if (renamed)
            splice_replace(splice, start, end, renamed, strlen(renamed));
    }
}

/* A name that the dist's own HTML has wrong is the dist's to answer for. */
static void spare_local_names(Swap *swap, const Html *local)
{
    for (size_t start, end = 0; next_reference(local->source, local->size, &start, &end);)
        g_hash_table_insert(swap->renamed, g_strndup(local->source + start, end - start), NULL);
}

/* The file of the dist that `reference` will lead to, or NULL. */
static const DistFile *file_for(const Swap *swap, const char *reference)
{
    g_autofree char *url = bundles_resolve(swap->base_url, reference);
    g_autofree char *successor = swap->input->renames ? successor_at(swap, url) : NULL;
    return bundles_file(swap->input->bundles, successor ? successor : url);
}

static char *digest_of(GBytes *bytes, GChecksumType type)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(type);
    g_checksum_update(checksum, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    guint8 digest[64];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *encoded = g_base64_encode(digest, length);
    return g_strdup_printf("sha%zu-%s", length * 8, encoded);
}

/* What the host would write for `file` in place of `deployed`. Empty, which checks nothing, if it cannot be read. */
static const char *integrity_of(Swap *swap, const DistFile *file, const char *deployed)
{
    char *hash = g_hash_table_lookup(swap->hashes, file);
    if (!hash) {
        g_autoptr(GBytes) bytes = dist_read(file, NULL);
        GChecksumType type = strstr(deployed, "sha512-")   ? G_CHECKSUM_SHA512
                             : strstr(deployed, "sha384-") ? G_CHECKSUM_SHA384
                                                           : G_CHECKSUM_SHA256;
        hash = bytes ? digest_of(bytes, type) : g_strdup("");
        g_hash_table_insert(swap->hashes, (DistFile *)file, hash);
    }
    return *hash && strstr(deployed, hash) ? deployed : hash;
}

static bool is_local_text(const Swap *swap, const char *text, size_t size)
{
    const Html *local = swap->input->local;
    return local && memmem(local->source, local->size, text, size);
}

static void fit_import_map(Swap *swap, const HtmlNode *node)
{
    const char *text = swap->input->html->source + node->inner_start, *reference;
    size_t size = node->inner_end - node->inner_start;
    g_autoptr(json_t) map = is_local_text(swap, text, size) ? NULL : json_loadb(text, size, 0, NULL);
    json_t *hashes = json_object_get(map, "integrity"), *hash;
    bool changed = false;
    json_object_foreach(hashes, reference, hash)
    {
        const DistFile *file = json_is_string(hash) ? file_for(swap, reference) : NULL;
        const char *fresh = file ? integrity_of(swap, file, json_string_value(hash)) : NULL;
        if (fresh && fresh != json_string_value(hash))
            changed |= json_string_set(hash, fresh) == 0;
    }
    if (!changed)
        return;
    g_autofree char *dumped = json_dumps(map, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ESCAPE_SLASH);
    g_autoptr(Splice) names = splice_new();
    rename_all(swap, names, dumped, strlen(dumped));
    g_autoptr(GString) fitted = splice_apply(names, dumped, 0, strlen(dumped), false);
    splice_replace(swap->splice, node->inner_start, node->inner_end, fitted->str, fitted->len);
}

static bool fit_orphan(Swap *swap, const HtmlNode *node, const char *url, GError **error)
{
    const SwapInput *input = swap->input;
    int length = (int)strcspn(url, "?#");
    /* A build may drop a bundle, but one that it only renamed must not go missing. */
    bool is_needed = html_must_load(node) && bundles_may_succeed(input->bundles, url);
    if (is_needed && input->entry->is_page)
        return error_set(error,
                         "the dist has no index.html, and no one file that is %.*s less its hash, so the page's tags "
                         "cannot be swapped; save the HTML that this build's server renders as the dist's index.html",
                         length, url);
    if (!is_needed)
        splice_replace(swap->splice, node->start, node->end, "", 0);
    g_ptr_array_add(input->warnings,
                    g_strdup_printf("%s has a tag for %.*s, and the dist has no such file; the tag is %s",
                                    input->entry->url, length, url, is_needed ? "kept" : "left out"));
    return true;
}

static bool fit_tag(Swap *swap, const HtmlNode *node, GError **error)
{
    const SwapInput *input = swap->input;
    const char *reference = html_load(node)->value, *integrity = html_value(node, "integrity");
    const DistFile *file = file_for(swap, reference);
    if (file && integrity)
        graft_set_value(swap->splice, node, "integrity", integrity_of(swap, file, integrity));
    g_autofree char *url = bundles_resolve(swap->base_url, reference);
    const DistFile *newer = input->renames ? bundles_newer(input->bundles, url) : NULL;
    if (file && newer)
        g_ptr_array_add(input->warnings, g_strdup_printf("the dist still has the deployed %s, which is served, and not "
                                                         "the newer %s; build into an empty folder",
                                                         file->path, newer->path));
    return file || !input->renames || !bundles_has_lost(input->bundles, url) || fit_orphan(swap, node, url, error);
}

static void report(const Swap *swap)
{
    const SwapInput *input = swap->input;
    if (swap->stale)
        g_ptr_array_add(input->warnings,
                        g_strdup_printf("the recorded HTML names %s, which the dist lacks, so the page "
                                        "may not load this dist in full",
                                        swap->stale));
    if (swap->changed_code && !input->local && input->entry->is_page)
        g_ptr_array_add(input->warnings,
                        g_strdup("the dist has no HTML for the page, so the deployed HTML is served with the dist's "
                                 "file names; markup or tags that this build's server would change are not measured"));
}

Splice *swap_plan(const SwapInput *input, GError **error)
{
    const Html *html = input->html;
    g_autoptr(Splice) splice = splice_new();
    g_autofree char *base_url = html_base_url(html, input->entry->url);
    g_autoptr(GHashTable) renamed = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) hashes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Swap swap = {input, splice, base_url, renamed, hashes, false, NULL};
    if (input->local)
        spare_local_names(&swap, input->local);
    /* Whole nodes go first, as an edit within a replaced range is dropped. A merge has seen to the tags itself. */
    for (guint i = 0; i < html->nodes->len; i++) {
        const HtmlNode *node = html->nodes->pdata[i];
        if ((html_is(node, "script") || html_load(node)) && deadline_has_passed(input->deadline))
            break;
        if (html_is(node, "script") && g_strcmp0(html_value(node, "type"), "importmap") == 0)
            fit_import_map(&swap, node);
        else if (html_load(node) && !input->local && !fit_tag(&swap, node, error))
            return NULL;
    }
    rename_all(&swap, splice, html->source, html->size);
    if (deadline_has_passed(input->deadline)) {
        error_set(error, "the recorded HTML names too many files to fit to the dist in time; drop the largest frames "
                         "with `reprise edit`, or serve it with no dist");
        return NULL;
    }
    report(&swap);
    return g_steal_pointer(&splice);
}
