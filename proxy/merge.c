#include "proxy/merge.h"

#include "base/budget.h"
#include "proxy/graft.h"
#include "proxy/pairing.h"

#include <string.h>

typedef struct {
    const MergeInput *input;
    Splice *splice;
    Graft *graft;
    GHashTable *local_ids; /* id to HtmlNode, of those that the merge has not reached */
    guint guessed_count;   /* deployed nodes that were kept with no built HTML to ask */
} Merge;

/* One node in each version. Any but the deployed may be NULL; with neither, the node is the host's. */
typedef struct {
    const HtmlNode *deployed, *built, *local;
} Versions;

static void merge_node(Merge *merge, Versions node);

static bool is_written(const HtmlNode *node)
{
    return node->inner_start > node->start;
}

static bool is_markup(const HtmlNode *node)
{
    return !html_load(node) && !html_is_inline(node);
}

/* Whether the host set this attribute, and the dist left it as the build had it. */
static bool takes_attribute(const Merge *merge, Versions node, const HtmlAttribute *attribute)
{
    const char *name = attribute->name, *local = html_value(node.local, name);
    bool is_of_build = g_hash_table_contains(graft_build_tags(merge->graft), node.deployed);
    if (g_str_equal(name, "nonce") || g_str_equal(name, "integrity") ||
        (is_of_build && attribute == html_load(node.deployed)))
        return false;
    if (!node.built)
        return !local && g_str_has_prefix(name, "data-");
    const char *built = html_value(node.built, name);
    return g_strcmp0(attribute->value, built) != 0 && g_strcmp0(local, built) == 0;
}

static void merge_attributes(Merge *merge, Versions node)
{
    for (guint i = 0; is_written(node.local) && i < node.deployed->attributes->len; i++) {
        const HtmlAttribute *attribute = &g_array_index(node.deployed->attributes, HtmlAttribute, i);
        if (takes_attribute(merge, node, attribute))
            graft_set_attribute(merge->splice, node.local, attribute->name,
                                merge->input->deployed->source + attribute->start, attribute->end - attribute->start);
    }
}

/* A copy of `nodes` with NULL for each that is in `taken`. */
static GPtrArray *leftovers(const GPtrArray *nodes, GHashTable *taken)
{
    GPtrArray *left = g_ptr_array_sized_new(nodes->len);
    for (guint i = 0; i < nodes->len; i++)
        g_ptr_array_add(left, g_hash_table_contains(taken, nodes->pdata[i]) ? NULL : nodes->pdata[i]);
    return left;
}

static GHashTable *values_of(GHashTable *table)
{
    GHashTable *values = g_hash_table_new(NULL, NULL);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);)
        g_hash_table_add(values, value);
    return values;
}

/* What the host wrote into an element replaced the placeholder that the build had there. */
static void remove_placeholders(Merge *merge, Versions parent, GHashTable *to_built, GHashTable *to_local)
{
    bool is_section = html_is(parent.local, "head") || html_is(parent.local, "body");
    g_autoptr(GHashTable) survivors = values_of(to_built);
    for (guint i = 0; i < parent.built->children->len; i++) {
        const HtmlNode *built = parent.built->children->pdata[i], *local = g_hash_table_lookup(to_local, built);
        if (local && !g_hash_table_contains(survivors, built) && local->deep_digest == built->deep_digest &&
            (is_section ? html_is(local, "#text") : is_markup(local)))
            splice_replace(merge->splice, local->start, local->end, "", 0);
    }
}

/* The Versions of each deployed child. */
static GArray *pair_children(Merge *merge, Versions parent)
{
    const MergeInput *input = merge->input;
    const GPtrArray *children = parent.deployed->children;
    GHashTable *build_tags = graft_build_tags(merge->graft);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    Siblings built = {input->built, parent.built ? parent.built->children : none};
    g_autoptr(GHashTable) to_built = pairing_new((Siblings){input->deployed, children}, built, true, build_tags);
    g_autoptr(GHashTable) to_local = pairing_new(built, (Siblings){input->local, parent.local->children}, true, NULL);
    if (parent.built && g_hash_table_size(to_built) < children->len)
        remove_placeholders(merge, parent, to_built, to_local);

    /* The dist may now have for itself what the host used to add. */
    g_autoptr(GHashTable) inherited = values_of(to_local);
    g_autoptr(GPtrArray) added = leftovers(children, to_built);
    g_autoptr(GPtrArray) fresh = leftovers(parent.local->children, inherited);
    g_autoptr(GHashTable) no_tags = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) direct = pairing_new((Siblings){input->deployed, added}, (Siblings){input->local, fresh},
                                               false, input->built ? no_tags : build_tags);

    GArray *all = g_array_sized_new(false, false, sizeof(Versions), children->len);
    for (guint i = 0; i < children->len; i++) {
        Versions child = {children->pdata[i], g_hash_table_lookup(to_built, children->pdata[i]), NULL};
        child.local =
            child.built ? g_hash_table_lookup(to_local, child.built) : g_hash_table_lookup(direct, child.deployed);
        g_array_append_val(all, child);
    }
    return all;
}

/* Follows an element with an id to wherever the dist moved it. */
static bool merge_moved(Merge *merge, Versions node)
{
    const char *id = html_value(node.deployed, "id");
    node.local = id ? g_hash_table_lookup(merge->local_ids, id) : NULL;
    if (!node.local || !html_is(node.local, node.deployed->tag))
        return false;
    merge_node(merge, node);
    return true;
}

static void merge_removed(Merge *merge, Versions node)
{
    if (merge_moved(merge, node) || !is_markup(node.deployed) || node.deployed->children->len == 0 ||
        node.deployed->deep_digest == node.built->deep_digest)
        return;
    const char *id = html_value(node.deployed, "id");
    g_ptr_array_add(merge->input->warnings,
                    g_strdup_printf("the server renders into <%s%s%s>, which the dist's HTML no longer has, so the "
                                    "page lacks that markup",
                                    node.deployed->tag, id ? " id=" : "", id ? id : ""));
}

static void insert_copy(Merge *merge, Versions parent, size_t offset, size_t start, size_t end)
{
    if (end <= start)
        return;
    /* With no <body> tag ahead of it, a script would be taken for part of the head. */
    if (parent.local == merge->input->local->body && !is_written(parent.local) && offset == parent.local->start)
        splice_replace(merge->splice, offset, offset, "<body>", strlen("<body>"));
    g_autoptr(GString) copy = graft_copy(merge->graft, start, end);
    splice_mark(merge->splice, offset, start, copy->len);
    splice_replace(merge->splice, offset, offset, copy->str, copy->len);
}

/* For each child, the offset by which it must be in to stay ahead of the local scripts that it preceded. */
static size_t *find_deadlines(const GArray *children, size_t end)
{
    size_t *deadlines = g_new(size_t, children->len + 1);
    deadlines[children->len] = end;
    for (guint i = children->len; i-- > 0;) {
        const HtmlNode *local = g_array_index(children, Versions, i).local;
        deadlines[i] = local && html_is(local, "script") ? MIN(local->start, deadlines[i + 1]) : deadlines[i + 1];
    }
    return deadlines;
}

/* The host's nodes go in as runs of bytes, with the white space between them, after the local node that they followed.
 */
static void merge_children(Merge *merge, Versions parent)
{
    g_autoptr(GArray) children = pair_children(merge, parent);
    g_autofree size_t *deadlines = find_deadlines(children, parent.local->inner_end);
    size_t offset = parent.local->inner_start, run_start = parent.deployed->inner_start, run_end = run_start;
    for (guint i = 0; i < children->len; i++) {
        Versions child = g_array_index(children, Versions, i);
        bool is_hosts = !child.local && !child.built && !graft_rejects(merge->graft, child.deployed);
        if (is_hosts && !merge_moved(merge, child)) {
            run_end = MAX(run_end, child.deployed->end);
            merge->guessed_count += !merge->input->built && !html_is(child.deployed, "#comment");
            continue;
        }
        insert_copy(merge, parent, MIN(offset, deadlines[i]), run_start, run_end);
        run_start = run_end = MAX(run_end, child.deployed->end);
        if (child.local) {
            merge_node(merge, child);
            offset = MAX(offset, child.local->end);
        } else if (child.built) {
            merge_removed(merge, child);
        }
    }
    /* What the host appended stays last, also after what the dist has added. */
    const GPtrArray *local = parent.local->children;
    if (run_start > parent.deployed->inner_start && local->len)
        offset = MAX(offset, ((HtmlNode *)local->pdata[local->len - 1])->end);
    insert_copy(merge, parent, offset, run_start, run_end);
}

static void merge_text(Merge *merge, Versions node)
{
    if (node.built && node.local->deep_digest == node.built->deep_digest)
        splice_replace(merge->splice, node.local->start, node.local->end,
                       merge->input->deployed->source + node.deployed->start,
                       node.deployed->end - node.deployed->start);
}

/* Text is merged whole, so what the host wrote into a script is lost if the dist changed that script too. */
static void warn_of_conflict(const Merge *merge, Versions node)
{
    if (node.built && html_is(node.local, "script") && html_is_inline(node.local) &&
        node.deployed->deep_digest != node.built->deep_digest && node.local->deep_digest != node.built->deep_digest &&
        node.deployed->inner_end - node.deployed->inner_start != node.built->inner_end - node.built->inner_start)
        g_ptr_array_add(merge->input->warnings,
                        g_strdup("the host writes into an inline script that the dist has changed; the page has the "
                                 "dist's script, without what the host wrote"));
}

static void merge_node(Merge *merge, Versions node)
{
    const char *id = html_value(node.local, "id");
    if (id && g_hash_table_lookup(merge->local_ids, id) == node.local)
        g_hash_table_remove(merge->local_ids, id);
    const HtmlNode *deployed = node.deployed, *local = node.local;
    bool is_same = deployed->deep_digest == local->deep_digest;
    bool is_text = deployed->tag[0] == '#';
    splice_mark(merge->splice, local->start, deployed->start,
                is_same || is_text ? local->end - local->start : local->inner_start - local->start);
    if (is_text && !is_same) {
        merge_text(merge, node);
    } else if (!is_same) {
        warn_of_conflict(merge, node);
        graft_learn_prefix(merge->graft, deployed, node.built ? node.built : local);
        merge_attributes(merge, node);
        splice_mark(merge->splice, local->inner_start, deployed->inner_start, 0);
        merge_children(merge, node);
    }
    splice_mark(merge->splice, local->end, deployed->end, 0);
}

Splice *merge_plan(const MergeInput *input)
{
    const Html *deployed = input->deployed, *built = input->built, *local = input->local;
    g_autoptr(Graft) graft = graft_new(input);
    g_autoptr(GHashTable) local_ids = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < local->nodes->len; i++) {
        const char *id = html_value(local->nodes->pdata[i], "id");
        if (id)
            g_hash_table_insert(local_ids, (char *)id, local->nodes->pdata[i]);
    }
    Merge merge = {input, splice_new(), graft, local_ids, 0};
    merge_attributes(&merge, (Versions){deployed->root, built ? built->root : NULL, local->root});
    merge_node(&merge, (Versions){deployed->head, built ? built->head : NULL, local->head});
    merge_node(&merge, (Versions){deployed->body, built ? built->body : NULL, local->body});
    graft_edit_local(graft, merge.splice);
    if (merge.guessed_count)
        g_ptr_array_add(input->warnings,
                        g_strdup_printf("the page keeps what only the deployed HTML has (%u in all), which may include "
                                        "tags that the dist removed; record with --build, or use --document local",
                                        merge.guessed_count));
    return merge.splice;
}
