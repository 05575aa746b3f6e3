#include "proxy/pairing.h"

#include "base/budget.h"
#include "proxy/dist.h"

#include <inttypes.h>
#include <string.h>

typedef enum { LIKE_EQUAL, LIKE_NAME, LIKE_START, LIKE_ROLE, LIKE_COUNT } Likeness;

enum { OPENING_BYTES = 10 };

static const char *value_or_empty(const HtmlNode *node, const char *name)
{
    const char *value = html_value(node, name);
    return value ? value : "";
}

/* What a node is for, whatever it holds. */
static char *role_of(const HtmlNode *node)
{
    const char *type = value_or_empty(node, "type");
    if (html_is(node, "meta"))
        return g_strjoin(" ", "meta", value_or_empty(node, "name"), value_or_empty(node, "property"),
                         value_or_empty(node, "http-equiv"), NULL);
    return g_strjoin(" ", node->tag, html_load(node) ? "loads" : "", value_or_empty(node, "id"),
                     value_or_empty(node, "rel"), value_or_empty(node, "as"), strstr(type, "json") ? "data" : "", NULL);
}

static char *name_of(const HtmlNode *node, const char *role)
{
    const HtmlAttribute *load = html_load(node);
    if (load) {
        g_autofree char *bare = g_strndup(load->value, strcspn(load->value, "?#"));
        g_autofree char *name = g_path_get_basename(bare);
        g_autofree char *stem = dist_unhashed(name);
        return g_strconcat(role, stem, NULL);
    }
    if (html_value(node, "id"))
        return g_strdup(role);
    return html_is_inline(node) ? NULL : g_strdup_printf("%" PRIx64, node->own_digest);
}

static char *opening_of(const Html *html, const HtmlNode *node, const char *role)
{
    GString *key = g_string_new(role);
    size_t length = key->len + OPENING_BYTES;
    for (size_t i = node->inner_start; i < node->inner_end && key->len < length; i++)
        if (g_ascii_isgraph(html->source[i]))
            g_string_append_c(key, html->source[i]);
    /* Half of all snippets open as a function that calls itself. */
    return g_string_free(key, strstr(key->str, "function") != NULL);
}

/* Nodes with one key are alike. NULL if the node cannot be alike in this way. */
static char *key_of(const Html *html, const HtmlNode *node, Likeness likeness, bool is_revision)
{
    if (likeness == LIKE_EQUAL)
        return g_strdup_printf("%" PRIx64, node->deep_digest);
    g_autofree char *role = role_of(node);
    if (likeness == LIKE_NAME)
        return name_of(node, role);
    if (likeness == LIKE_START)
        return html_is_inline(node) ? opening_of(html, node, role) : NULL;
    bool is_unsure = html_is(node, "script") ? !html_load(node) : html_is(node, "link") && !html_load(node);
    return html_is(node, "#comment") || (is_unsure && !is_revision) ? NULL : g_steal_pointer(&role);
}

/* From each key to a GQueue of the nodes that have it and are not taken. */
static GHashTable *queue_up(Siblings side, GHashTable *taken, Likeness likeness, bool is_revision)
{
    GHashTable *queues = g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < side.nodes->len; i++) {
        HtmlNode *node = side.nodes->pdata[i];
        if (!node || g_hash_table_contains(taken, node))
            continue;
        g_autofree char *key = key_of(side.html, node, likeness, is_revision);
        if (!key)
            continue;
        GQueue *queue = g_hash_table_lookup(queues, key);
        if (!queue) {
            queue = g_queue_new();
            g_hash_table_insert(queues, g_steal_pointer(&key), queue);
        }
        g_queue_push_tail(queue, node);
    }
    return queues;
}

GHashTable *pairing_new(Siblings left, Siblings right, bool is_revision, GHashTable *renamable)
{
    GHashTable *pairs = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (Likeness likeness = 0; likeness < LIKE_COUNT; likeness++) {
        g_autoptr(GHashTable) queues = queue_up(right, taken, likeness, is_revision);
        for (guint i = 0; i < left.nodes->len && g_hash_table_size(queues); i++) {
            HtmlNode *node = left.nodes->pdata[i];
            if (!node || g_hash_table_contains(pairs, node) ||
                (likeness == LIKE_ROLE && renamable && html_load(node) && !g_hash_table_contains(renamable, node)))
                continue;
            g_autofree char *key = key_of(left.html, node, likeness, is_revision);
            GQueue *queue = key ? g_hash_table_lookup(queues, key) : NULL;
            HtmlNode *partner = queue ? g_queue_pop_head(queue) : NULL;
            if (partner) {
                g_hash_table_insert(pairs, node, partner);
                g_hash_table_add(taken, partner);
            }
        }
    }
    return pairs;
}
