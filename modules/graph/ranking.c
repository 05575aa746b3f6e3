#include "modules/graph/phrases.h"

json_t *answer_load(const Startup *startup)
{
    const Graph *graph = startup->graph;
    json_t *files = json_array(), *entries = json_array();
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Output *output = graph_output(graph, i);
        if (startup->loads[i])
            json_array_append_new(files, json_pack("{so sI sb}", "name", json_from_text(output->name), "bytes",
                                                   (json_int_t)output->size_bytes, "isFixed", output->is_fixed));
    }
    uint64_t size_bytes = 0, estimated_bytes = 0, carried_bytes = 0;
    guint count = 0;
    for (guint i = 0; i < graph->modules->len; i++) {
        const Standing *standing = &startup->standings[i];
        count += standing->is_loaded;
        size_bytes += standing->size_bytes;
        estimated_bytes += standing->estimated_bytes;
        carried_bytes += startup->before[i] == NET_NONE ? standing->size_bytes : 0;
        if (standing->is_root)
            json_array_append_new(entries, phrase_name(startup, i));
    }
    const char *sizes = graph->format == GRAPH_ESBUILD                    ? "bundler"
                        : phrase_is_estimate(estimated_bytes, size_bytes) ? "estimate"
                                                                          : "source-maps";
    json_t *answer = json_pack("{ss ss so so si}", "format", graph_format_key(graph->format), "sizes", sizes, "entries",
                               entries, "files", files, "initialModules", count);
    phrase_bytes(answer, "initialBytes", startup->size_bytes);
    phrase_bytes(answer, "estimatedBytes", estimated_bytes);
    phrase_bytes(answer, "otherBytes", startup->size_bytes - MIN(size_bytes, startup->size_bytes));
    phrase_bytes(answer, "carriedBytes", carried_bytes);
    return answer;
}

/* What is summed over the modules that leave with one. */
typedef enum { SUM_BYTES, SUM_ESTIMATED, SUM_MODULES, SUM_RUNTIME, SUM_SCRIPT, SUM_RUN, SUM_FREED, SUM_COUNT } Sum;

static uint64_t *weigh(const Startup *startup, Sum sum)
{
    const Graph *graph = startup->graph;
    uint64_t *weights = g_new0(uint64_t, startup->net->node_count);
    for (guint i = 0; i < graph->outputs->len; i++) {
        const GArray *parts = graph_output(graph, i)->parts;
        for (guint k = 0; startup->loads[i] && k < parts->len; k++) {
            const Part *part = &g_array_index(parts, Part, k);
            const Module *module = graph_module(graph, part->module);
            if (sum == SUM_MODULES)
                weights[part->module] = 1;
            else if (sum == SUM_SCRIPT)
                weights[part->module] += graph_is_style(graph_output(graph, i)->name) ? 0 : part->size_bytes;
            else if (sum == SUM_RUN)
                weights[part->module] = startup->standings[part->module].run_bytes;
            else if (sum == SUM_FREED)
                weights[startup_node_of(startup, i, part)] += part->size_bytes;
            else if (sum == SUM_BYTES ||
                     (sum == SUM_ESTIMATED ? part->is_estimate : module->package && source_is_runtime(module->name)))
                weights[part->module] += part->size_bytes;
        }
    }
    return weights;
}

static int by_retained(const void *one, const void *other, void *data)
{
    const uint64_t *retained = data;
    uint64_t first = retained[*(const guint *)one], second = retained[*(const guint *)other];
    return (first < second) - (first > second);
}

json_t *answer_ranking(const Startup *startup, guint top)
{
    const Graph *graph = startup->graph;
    guint count = graph->modules->len;
    uint64_t *sums[SUM_COUNT];
    for (Sum sum = 0; sum < SUM_COUNT; sum++)
        sums[sum] = weigh(startup, sum);
    net_retain(startup->net, ARCS_IMPORTED, sums, SUM_FREED);
    net_retain(startup->net, ARCS_LOADED, &sums[SUM_FREED], 1);
    g_autofree guint *importers = g_new0(guint, count + 1);
    g_autofree bool *is_candidate = g_new0(bool, count + 1);
    for (guint i = 0; i < startup->net->first[count]; i++) {
        const Arc *arc = net_arc(startup->net, i);
        if ((arc->kind & IMPORT_STATIC) && startup->before[arc->from] != NET_NONE) {
            importers[arc->to]++;
            is_candidate[arc->to] = is_candidate[arc->to] || phrase_is_editable(graph_module(graph, arc->from));
        }
    }
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < count; i++)
        if (is_candidate[i] && sums[SUM_BYTES][i] && !startup->standings[i].is_root && !startup->standings[i].is_kept)
            g_array_append_val(order, i);
    g_array_sort_with_data(order, by_retained, sums[SUM_BYTES]);

    json_t *candidates = json_array();
    for (guint i = 0; i < MIN(top, order->len); i++) {
        guint module = g_array_index(order, guint, i);
        uint64_t size_bytes = sums[SUM_BYTES][module], freed_bytes = sums[SUM_FREED][module];
        json_t *row = json_pack(
            "{so so si sb sb so}", "module", phrase_name(startup, module), "package",
            json_from_text(graph_module(graph, module)->package), "importerCount", importers[module], "isEstimate",
            phrase_is_estimate(sums[SUM_ESTIMATED][module], size_bytes), "hasRuntime", sums[SUM_RUNTIME][module] > 0,
            "via", phrase_chain(startup, startup->before, startup->before[module]));
        phrase_bytes(row, "bytes", startup->standings[module].size_bytes);
        phrase_bytes(row, "retainedBytes", freed_bytes);
        phrase_bytes(row, "heldBytes", size_bytes - MIN(size_bytes, freed_bytes));
        phrase_bytes(row, "retainedModules", sums[SUM_MODULES][module]);
        phrase_bytes(row, "scriptBytes", sums[SUM_SCRIPT][module]);
        if (sums[SUM_RUN][module])
            phrase_bytes(row, "runBytes", sums[SUM_RUN][module]);
        json_array_append_new(candidates, row);
    }
    for (Sum sum = 0; sum < SUM_COUNT; sum++)
        g_free(sums[sum]);
    return json_pack("{so si}", "candidates", candidates, "candidateCount", order->len);
}
