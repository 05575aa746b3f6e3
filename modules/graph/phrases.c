#include "modules/graph/phrases.h"

#include <string.h>

enum { CHAIN_MAX = 24, BEHIND_MAX = 5, ESTIMATE_PERCENT = 5 };

json_t *phrase_name(const Startup *startup, guint module)
{
    return json_from_text(graph_module(startup->graph, module)->name);
}

void phrase_bytes(json_t *object, const char *key, uint64_t size_bytes)
{
    json_object_set_new(object, key, json_integer((json_int_t)size_bytes));
}

bool phrase_is_estimate(uint64_t estimated_bytes, uint64_t size_bytes)
{
    return estimated_bytes * 100 > size_bytes * ESTIMATE_PERCENT;
}

bool phrase_is_editable(const Module *module)
{
    static const char *const others[] = {".css", ".scss", ".sass", ".less", ".styl", ".html"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_has_suffix(module->name, others[i]))
            return false;
    return !module->package && !strstr(module->name, " sync") && !strstr(module->name, " eager") &&
           !g_str_has_prefix(module->name, "virtual:");
}

json_t *phrase_chain(const Startup *startup, const guint *before, guint module)
{
    json_t *chain = json_array();
    guint at = module;
    for (; at < startup->graph->modules->len && json_array_size(chain) < CHAIN_MAX; at = before[at])
        json_array_insert_new(chain, 0, phrase_name(startup, at));
    if (at < startup->graph->modules->len)
        json_array_insert_new(chain, 0, json_null());
    return chain;
}

json_t *phrase_import(const Startup *startup, const Arc *arc)
{
    return json_pack("{so so sb sb}", "from", phrase_name(startup, arc->from), "to", phrase_name(startup, arc->to),
                     "isEditable", phrase_is_editable(graph_module(startup->graph, arc->from)), "isLoose",
                     arc->kind == IMPORT_LOOSE);
}

bool *phrase_marks(const Startup *startup, const GArray *modules)
{
    bool *marks = g_new0(bool, startup->net->node_count);
    for (guint i = 0; i < modules->len; i++)
        marks[g_array_index(modules, guint, i)] = true;
    return marks;
}

/* Of several modules, the first of these that one of them is in stands for all. */
static const char *const states[] = {"entry", "kept", "initial", "carried", "lazy", "shaken"};
enum { STATE_ENTRY, STATE_KEPT, STATE_INITIAL, STATE_CARRIED, STATE_LAZY, STATE_SHAKEN };

static guint state_of(const Startup *startup, guint module, bool leads_to_load)
{
    const Standing *standing = &startup->standings[module];
    if (standing->is_root || standing->is_kept)
        return standing->is_root ? STATE_ENTRY : STATE_KEPT;
    if (standing->is_loaded)
        return startup->before[module] != NET_NONE ? STATE_INITIAL : STATE_CARRIED;
    if (standing->is_in_build)
        return STATE_LAZY;
    return leads_to_load && startup->before[module] != NET_NONE ? STATE_INITIAL : STATE_SHAKEN;
}

json_t *phrase_subject(const Startup *startup, const bool *marks)
{
    const Graph *graph = startup->graph;
    g_autofree guint *below = net_reach(startup->net, IMPORT_STATIC, marks, NULL);
    bool leads_to_load = false, is_in_build = false;
    for (guint i = 0; i < graph->modules->len; i++) {
        leads_to_load |= below[i] != NET_NONE && startup->standings[i].is_loaded;
        is_in_build |= marks[i] && startup->standings[i].is_in_build;
    }
    guint state = STATE_SHAKEN, count = 0, last = 0;
    uint64_t size_bytes = 0;
    for (guint i = 0; i < graph->modules->len; i++) {
        if (!marks[i])
            continue;
        guint its = state_of(startup, last = i, leads_to_load && !is_in_build);
        state = MIN(state, its);
        size_bytes += startup->standings[i].size_bytes;
        count++;
    }
    json_t *files = json_array();
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Output *output = graph_output(graph, i);
        bool holds = false;
        for (guint k = 0; k < output->parts->len && !holds; k++)
            holds = marks[g_array_index(output->parts, Part, k).module];
        if (holds && (startup->loads[i] || state == STATE_LAZY))
            json_array_append_new(files, json_from_text(output->name));
    }
    json_t *behind = json_array();
    for (guint i = 0; state == STATE_SHAKEN && i < graph->modules->len && json_array_size(behind) < BEHIND_MAX; i++)
        if (below[i] != NET_NONE && startup->standings[i].is_loaded && !startup->standings[below[i]].is_loaded)
            json_array_append_new(behind, phrase_name(startup, i));
    const Module *module = graph_module(graph, last);
    return json_pack("{so si ss sI so so}", "module", json_from_text(count > 1 ? module->package : module->name),
                     "matchedModules", count, "state", states[state], "bytes", (json_int_t)size_bytes, "inFiles", files,
                     "leadsTo", behind);
}

void phrase_importers(json_t *answer, const Startup *startup, const bool *marks, guint top)
{
    const Net *net = startup->net;
    g_autofree guint *before = net_reach(net, ARCS_IMPORTED, NULL, marks);
    json_t *importers = json_array();
    guint count = 0;
    for (int is_editable = 1; is_editable >= 0; is_editable--) {
        for (guint from = 0; from < startup->graph->modules->len; from++) {
            for (guint i = net->first[from]; before[from] != NET_NONE && i < net->first[from + 1]; i++) {
                const Arc *arc = net_arc(net, i);
                if (!marks[arc->to] || !(arc->kind & IMPORT_STATIC))
                    continue;
                if (phrase_is_editable(graph_module(startup->graph, from)) == is_editable && count++ < top)
                    json_array_append_new(importers, phrase_import(startup, arc));
                break;
            }
        }
    }
    json_object_set_new(answer, "importers", importers);
    json_object_set_new(answer, "importerCount", json_integer(count));
}
