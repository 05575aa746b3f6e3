#include "proxy/graft.h"

#include "base/budget.h"
#include "proxy/csp.h"

#include <inttypes.h>
#include <string.h>

/* Each local tag gets a copy. */
enum { MAX_NONCE_BYTES = 4096 };

struct Graft {
    const MergeInput *input;
    char *deployed_base, *local_base;
    GHashTable *build_tags;
    Csp *csp;
    GHashTable *known; /* tag_key of what the built and the local HTML load and run */
    char *built_prefix, *deployed_prefix;
};

/* The same for two tags that would do one thing twice; NULL for markup, which may well repeat. */
static char *tag_key(const HtmlNode *node, const char *url)
{
    if (url) {
        const char *rel = html_value(node, "rel");
        g_autofree char *purpose = g_ascii_strdown(rel ? rel : "", -1);
        return g_strconcat(purpose, " ", url, NULL);
    }
    return html_is_inline(node) ? g_strdup_printf("%" PRIx64, node->deep_digest) : NULL;
}

static char *url_of(const HtmlNode *node, const char *base_url)
{
    const HtmlAttribute *load = html_load(node);
    return load ? bundles_resolve(base_url, load->value) : NULL;
}

static void add_known(Graft *graft, const Html *html, const char *base_url)
{
    for (guint i = 0; html && i < html->nodes->len; i++) {
        g_autofree char *url = url_of(html->nodes->pdata[i], base_url);
        char *key = tag_key(html->nodes->pdata[i], url);
        if (key)
            g_hash_table_add(graft->known, key);
    }
}

Graft *graft_new(const MergeInput *input)
{
    Graft *graft = g_new0(Graft, 1);
    graft->input = input;
    graft->deployed_base = html_base_url(input->deployed, input->page_url);
    graft->local_base = html_base_url(input->local, graft->deployed_base);
    graft->csp = csp_new(input->local, input->warnings);
    graft->build_tags = g_hash_table_new(NULL, NULL);
    graft->known = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    add_known(graft, input->built, graft->deployed_base);
    add_known(graft, input->local, graft->local_base);
    for (guint i = 0; i < input->deployed->nodes->len; i++) {
        HtmlNode *node = input->deployed->nodes->pdata[i];
        g_autofree char *url = url_of(node, graft->deployed_base);
        if (url && bundles_is_of_build(input->bundles, url))
            g_hash_table_add(graft->build_tags, node);
    }
    return graft;
}

void graft_free(Graft *graft)
{
    g_free(graft->deployed_base);
    g_free(graft->local_base);
    csp_free(graft->csp);
    g_hash_table_unref(graft->build_tags);
    g_hash_table_unref(graft->known);
    g_free(graft->built_prefix);
    g_free(graft->deployed_prefix);
    g_free(graft);
}

GHashTable *graft_build_tags(const Graft *graft)
{
    return graft->build_tags;
}

static bool is_known(const Graft *graft, const HtmlNode *node, const char *url)
{
    g_autofree char *key = tag_key(node, url);
    return key && g_hash_table_contains(graft->known, key);
}

static bool rejects_inline(const Graft *graft, const HtmlNode *node)
{
    const MergeInput *input = graft->input;
    const char *stale = bundles_find_stale(input->bundles, input->deployed->source + node->inner_start,
                                           node->inner_end - node->inner_start);
    if (!stale)
        return false;
    /* Any other has its names brought up to date once the merge is done. */
    const char *type = html_value(node, "type");
    bool is_data = type && (strstr(type, "json") || g_ascii_strcasecmp(type, "importmap") == 0);
    if (input->built || !html_is(node, "script") || is_data)
        return false;
    g_ptr_array_add(input->warnings, g_strdup_printf("an inline script of the deployed page names %s, which the dist "
                                                     "lacks; it is left out",
                                                     stale));
    return true;
}

bool graft_rejects(Graft *graft, const HtmlNode *node)
{
    const MergeInput *input = graft->input;
    g_autofree char *url = url_of(node, graft->deployed_base);
    if (is_known(graft, node, url))
        return true;
    if (html_is_inline(node))
        return rejects_inline(graft, node);
    if (!g_hash_table_contains(graft->build_tags, node))
        return false;
    if (!input->built)
        return true;
    /* The host wrote this tag, as from a manifest, and would write it for the new build too. */
    g_autofree char *successor = bundles_successor(input->bundles, url);
    if (!successor)
        g_ptr_array_add(input->warnings, g_strdup_printf("the host adds a tag for %s to the page, and the dist has "
                                                         "no such file; the tag is left out",
                                                         url));
    return !successor || is_known(graft, node, successor);
}

void graft_set_attribute(Splice *splice, const HtmlNode *node, const char *name, const char *text, size_t size)
{
    const HtmlAttribute *old = html_attribute(node, name);
    size_t after_name = node->start + 1 + strlen(node->tag);
    if (!old)
        splice_replace(splice, after_name, after_name, " ", 1);
    splice_replace(splice, old ? old->start : after_name, old ? old->end : after_name, text, size);
}

void graft_set_value(Splice *splice, const HtmlNode *node, const char *name, const char *value)
{
    if (g_strcmp0(html_value(node, name), value) == 0)
        return;
    g_autofree char *text = g_markup_printf_escaped("%s=\"%s\"", name, value);
    graft_set_attribute(splice, node, name, text, strlen(text));
}

static void fit_deployed_tag(Graft *graft, Splice *splice, const HtmlNode *node)
{
    const char *equivalent = html_value(node, "http-equiv"), *content = html_value(node, "content");
    if (equivalent && content && g_ascii_strcasecmp(equivalent, "content-security-policy") == 0) {
        g_autofree char *policy = csp_allow_hashes(graft->csp, content);
        graft_set_value(splice, node, "content", policy);
    }
    if (!g_hash_table_contains(graft->build_tags, node))
        return;
    g_autofree char *url = url_of(node, graft->deployed_base);
    g_autofree char *successor = bundles_successor(graft->input->bundles, url);
    if (successor && !g_str_equal(successor, url))
        graft_set_value(splice, node, html_load(node)->name, successor);
    const HtmlAttribute *integrity = html_attribute(node, "integrity");
    if (integrity)
        splice_replace(splice, integrity->start, integrity->end, "", 0);
}

static guint first_node_from(const GPtrArray *nodes, size_t offset)
{
    guint low = 0, high = nodes->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (((HtmlNode *)nodes->pdata[middle])->start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GString *graft_copy(Graft *graft, size_t start, size_t end)
{
    const Html *deployed = graft->input->deployed;
    g_autoptr(Splice) splice = splice_new();
    for (guint i = first_node_from(deployed->nodes, start); i < deployed->nodes->len; i++) {
        const HtmlNode *node = deployed->nodes->pdata[i];
        if (node->start >= end)
            break;
        if (graft_rejects(graft, node))
            splice_replace(splice, node->start, node->end, "", 0);
        else
            fit_deployed_tag(graft, splice, node);
    }
    return splice_apply(splice, deployed->source, start, end, false);
}

static size_t folder_length(const char *url)
{
    size_t length = strcspn(url, "?#");
    while (length && url[length - 1] != '/')
        length--;
    return length;
}

void graft_learn_prefix(Graft *graft, const HtmlNode *deployed, const HtmlNode *built)
{
    if (graft->built_prefix || !g_hash_table_contains(graft->build_tags, deployed) || !html_load(built))
        return;
    g_autofree char *to = url_of(deployed, graft->deployed_base);
    g_autofree char *from = url_of(built, graft->local_base);
    size_t to_length = folder_length(to), from_length = folder_length(from);
    while (to_length && from_length && to[to_length - 1] == from[from_length - 1]) {
        to_length--;
        from_length--;
    }
    if (to_length || from_length) {
        graft->deployed_prefix = g_strndup(to, to_length);
        graft->built_prefix = g_strndup(from, from_length);
    }
}

static void move_to_prefix(const Graft *graft, Splice *splice, const HtmlNode *node)
{
    const Bundles *bundles = graft->input->bundles;
    g_autofree char *url = url_of(node, graft->local_base);
    if (!url || !graft->built_prefix || !g_str_has_prefix(url, graft->built_prefix))
        return;
    g_autofree char *moved = g_strconcat(graft->deployed_prefix, url + strlen(graft->built_prefix), NULL);
    const DistFile *here = bundles_file(bundles, url), *there = bundles_file(bundles, moved);
    if (there && (!here || (here == there && graft->input->built)))
        graft_set_value(splice, node, html_load(node)->name, moved);
}

static bool takes_style_nonce(const HtmlNode *node)
{
    const char *rel = html_value(node, "rel");
    return html_is(node, "style") || (rel && strcasestr(rel, "stylesheet")) ||
           g_strcmp0(html_value(node, "as"), "style") == 0;
}

void graft_edit_local(const Graft *graft, Splice *splice)
{
    const char *nonces[2] = {NULL, NULL}; /* of scripts, and of styles */
    const GPtrArray *deployed = graft->input->deployed->nodes, *local = graft->input->local->nodes;
    for (guint i = 0; i < deployed->len; i++) {
        const char *nonce = html_value(deployed->pdata[i], "nonce");
        if (nonce && *nonce && strlen(nonce) <= MAX_NONCE_BYTES && !nonces[takes_style_nonce(deployed->pdata[i])])
            nonces[takes_style_nonce(deployed->pdata[i])] = nonce;
    }
    for (guint i = 0; i < local->len; i++) {
        const HtmlNode *node = local->pdata[i];
        bool is_style = takes_style_nonce(node);
        const char *nonce = nonces[is_style] ? nonces[is_style] : nonces[!is_style];
        if (nonce && (html_load(node) || html_is_inline(node) || html_value(node, "nonce")))
            graft_set_value(splice, node, "nonce", nonce);
        move_to_prefix(graft, splice, node);
    }
}
