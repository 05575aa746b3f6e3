/* what-if, cut and why. */
#include "modules/graph/phrases.h"
#include "modules/graph/totals.h"

static void add_rows(json_t *answer, const char *key, const char *count_key, const Totals *totals, guint top)
{
    g_autoptr(GPtrArray) changes = totals_changes(totals);
    json_t *rows = json_array();
    for (guint i = 0; i < MIN(top, changes->len); i++) {
        const Row *row = changes->pdata[i];
        json_array_append_new(
            rows, json_pack("{so sI}", "name", json_from_text(row->name), "bytes", (json_int_t)row->before_bytes));
    }
    json_object_set_new(answer, key, rows);
    if (count_key)
        json_object_set_new(answer, count_key, json_integer(changes->len));
}

/* What leaves the load if its net becomes `net`, with `blocked` out of reach. */
static void add_removal(json_t *answer, const Startup *startup, const Net *net, const bool *blocked, guint top)
{
    const Graph *graph = startup->graph;
    g_autofree guint *was_loaded = net_reach(startup->net, ARCS_LOADED, NULL, NULL);
    g_autofree guint *loaded = net_reach(net, ARCS_LOADED, NULL, blocked);
    g_autofree guint *imported = net_reach(net, ARCS_IMPORTED, NULL, blocked);
    g_autofree guint *certain = net_reach(net, (ARCS_LOADED & ~IMPORT_LOOSE) | IMPORT_USED, NULL, blocked);
    g_autofree bool *is_deferred = g_new0(bool, net->node_count);
    for (guint i = 0; i < graph->modules->len; i++)
        is_deferred[i] = startup->before[i] != NET_NONE && imported[i] == NET_NONE;
    g_autofree guint *below = net_reach(net, ARCS_LOADED, is_deferred, NULL);

    g_autoptr(Totals) modules = totals_new(), groups = totals_new(), holders = totals_new();
    uint64_t removed_bytes = 0, estimated_bytes = 0, held_bytes = 0, doubtful_bytes = 0;
    bool has_runtime = false;
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Output *output = graph_output(graph, i);
        for (guint k = 0; startup->loads[i] && k < output->parts->len; k++) {
            const Part *part = &g_array_index(output->parts, Part, k);
            const Module *module = graph_module(graph, part->module);
            guint node = startup_node_of(startup, i, part);
            if (was_loaded[node] != NET_NONE && loaded[node] == NET_NONE) {
                removed_bytes += part->size_bytes;
                totals_row(modules, module->name)->before_bytes += part->size_bytes;
                totals_row(groups, module->package ? module->package : module->name)->before_bytes += part->size_bytes;
            } else if (is_deferred[part->module]) {
                held_bytes += part->size_bytes;
                totals_row(holders, output->name)->before_bytes += part->size_bytes;
            } else {
                doubtful_bytes += below[node] != NET_NONE && certain[node] == NET_NONE ? part->size_bytes : 0;
                continue;
            }
            estimated_bytes += part->is_estimate ? part->size_bytes : 0;
            has_runtime = has_runtime || (module->package && source_is_runtime(module->name));
        }
    }
    phrase_bytes(answer, "removedBytes", removed_bytes);
    phrase_bytes(answer, "atMostBytes", removed_bytes + doubtful_bytes);
    phrase_bytes(answer, "heldBytes", held_bytes);
    json_object_set_new(answer, "isEstimate",
                        json_boolean(phrase_is_estimate(estimated_bytes, removed_bytes + held_bytes)));
    json_object_set_new(answer, "hasRuntime", json_boolean(has_runtime));
    add_rows(answer, "heldIn", NULL, holders, top);
    add_rows(answer, "groups", "groupCount", groups, top);
    add_rows(answer, "removed", "removedCount", modules, top);
}

static bool can_defer(const json_t *subject)
{
    return g_strcmp0(json_text_at(subject, "state"), "initial") == 0;
}

json_t *answer_what_if(const Startup *startup, const GArray *modules, guint top)
{
    g_autofree bool *marks = phrase_marks(startup, modules);
    json_t *answer = phrase_subject(startup, marks);
    phrase_importers(answer, startup, marks, top);
    add_removal(answer, startup, startup->net, can_defer(answer) ? marks : NULL, top);
    return answer;
}

/* The static imports, with the marked modules as one sink after all other nodes. A module that is kept has to stay
 * within reach, so the start leads to each module on the way to it. */
static Net *aim_at_sink(const Startup *startup, const bool *marks)
{
    const Net *net = startup->net;
    guint count = startup->graph->modules->len, sink = net->node_count;
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(Arc));
    for (guint i = 0, last_importer = NET_NONE; i < net->arcs->len; i++) {
        Arc arc = *net_arc(net, i);
        if (!(arc.kind & ARCS_IMPORTED) || marks[arc.from] || (marks[arc.to] && arc.from == last_importer))
            continue;
        if (marks[arc.to]) {
            last_importer = arc.from;
            arc.to = sink;
        }
        arc.kind = i; /* to find it again */
        g_array_append_val(arcs, arc);
    }
    g_autofree guint *before = net_reach(net, IMPORT_STATIC, NULL, marks);
    g_autofree bool *is_tied = g_new0(bool, count + 1);
    for (guint i = 0; i < count; i++) {
        for (guint at = i; startup->standings[i].is_kept && at < count && !is_tied[at]; at = before[at]) {
            Arc arc = {net->start, at, 0};
            g_array_append_val(arcs, arc);
            is_tied[at] = true;
        }
    }
    return net_new(sink + 1, net->start, arcs);
}

json_t *answer_cut(const Startup *startup, const GArray *modules, guint top)
{
    g_autofree bool *marks = phrase_marks(startup, modules);
    json_t *answer = phrase_subject(startup, marks), *imports = json_array();
    phrase_importers(answer, startup, marks, top);
    g_autoptr(Net) after = net_new(startup->net->node_count, startup->net->start, startup->net->arcs);
    bool is_editable = true;
    if (can_defer(answer)) {
        g_autoptr(Net) net = aim_at_sink(startup, marks);
        /* One import that cannot be edited costs more than all that can, and the start's more than all of those. */
        uint64_t dear = (uint64_t)net->arcs->len + 1;
        g_autofree uint64_t *costs = g_new(uint64_t, dear);
        for (guint i = 0; i < net->arcs->len; i++) {
            guint from = net_arc(net, i)->from;
            costs[i] = from == net->start                                       ? dear * dear
                       : phrase_is_editable(graph_module(startup->graph, from)) ? 1
                                                                                : dear;
        }
        g_autoptr(GArray) cut = net_cut(net, costs, startup->net->node_count);
        for (guint i = 0; i < cut->len; i++) {
            guint index = g_array_index(cut, guint, i);
            Arc *arc = &g_array_index(after->arcs, Arc, net_arc(net, index)->kind);
            json_array_append_new(imports, phrase_import(startup, arc));
            is_editable &= costs[index] == 1;
            arc->kind = IMPORT_DYNAMIC;
        }
    }
    json_object_set_new(answer, "cut", imports);
    json_object_set_new(answer, "isEditable", json_boolean(is_editable));
    add_removal(answer, startup, after, can_defer(answer) ? marks : NULL, top);
    return answer;
}

/* The marked module that is reached without passing another; NET_NONE if none is reached. */
static guint find_first(const Startup *startup, const guint *before, const bool *marks)
{
    guint count = startup->graph->modules->len, found = NET_NONE;
    for (guint i = 0; i < count; i++)
        if (marks[i] && before[i] != NET_NONE &&
            (found == NET_NONE || startup->standings[i].size_bytes > startup->standings[found].size_bytes))
            found = i;
    for (guint at = found; at < count; at = before[at])
        found = marks[at] ? at : found;
    return found;
}

json_t *answer_why(const Startup *startup, const GArray *modules, guint top)
{
    g_autofree bool *marks = phrase_marks(startup, modules);
    json_t *answer = phrase_subject(startup, marks), *chain = json_array();
    phrase_importers(answer, startup, marks, top);
    const guint masks[] = {IMPORT_FIRM, IMPORT_STATIC, IMPORT_STATIC | IMPORT_DYNAMIC};
    bool is_lazy = g_str_equal(json_text_at(answer, "state"), "lazy");
    guint count = startup->graph->modules->len;
    for (size_t i = is_lazy ? 2 : 0; i < G_N_ELEMENTS(masks) && !json_array_size(chain); i++) {
        g_autofree guint *before = net_reach(startup->net, masks[i], NULL, NULL);
        g_autoptr(GArray) way = g_array_new(false, false, sizeof(guint));
        for (guint at = find_first(startup, before, marks); at < count; at = before[at])
            g_array_append_val(way, at);
        for (guint k = way->len; k--;) {
            guint at = g_array_index(way, guint, k), kinds = 0;
            for (guint arc = startup->net->first[before[at]]; arc < startup->net->first[before[at] + 1]; arc++)
                kinds |= net_arc(startup->net, arc)->to == at ? net_arc(startup->net, arc)->kind : 0;
            json_array_append_new(
                chain, json_pack("{so sb}", "module", phrase_name(startup, at), "isDynamic", !(kinds & IMPORT_STATIC)));
        }
    }
    json_object_set_new(answer, "chain", chain);
    return answer;
}
