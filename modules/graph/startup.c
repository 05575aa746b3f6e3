#include "modules/graph/startup.h"

#include "modules/graph/sizes.h"

static void add_arc(GArray *arcs, guint from, guint to, guint kind)
{
    Arc arc = {from, to, kind};
    g_array_append_val(arcs, arc);
}

static void load_output(Startup *startup, guint first)
{
    g_autoptr(GArray) waiting = g_array_append_vals(g_array_new(false, false, sizeof(guint)), &first, 1);
    for (guint done = 0; done < waiting->len; done++) {
        guint index = g_array_index(waiting, guint, done);
        if (startup->loads[index])
            continue;
        startup->loads[index] = true;
        const Output *output = graph_output(startup->graph, index);
        startup->size_bytes += output->size_bytes;
        g_array_append_vals(waiting, output->imports->data, output->imports->len);
        for (guint i = 0; i < output->parts->len; i++)
            startup->standings[g_array_index(output->parts, Part, i).module].is_loaded = true;
    }
}

static void mark_roots(Startup *startup, const GArray *roots)
{
    for (guint i = 0; roots && i < roots->len; i++)
        startup->standings[g_array_index(roots, guint, i)].is_root = true;
}

/* A module that always runs brings the outputs that hold it and what it surely imports. */
static void load_roots(Startup *startup, const GArray *roots)
{
    const Graph *graph = startup->graph;
    guint count = graph->modules->len;
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(Arc));
    for (guint i = 0; i < roots->len; i++)
        add_arc(arcs, count, g_array_index(roots, guint, i), IMPORT_FIRM);
    for (guint i = 0; i < graph->imports->len; i++) {
        const Arc *arc = &g_array_index(graph->imports, Arc, i);
        if (startup->standings[arc->from].is_in_build || startup->standings[arc->from].is_root)
            g_array_append_vals(arcs, arc, 1);
    }
    g_autoptr(Net) net = net_new(count + 1, count, arcs);
    g_autofree guint *before = net_reach(net, IMPORT_FIRM | IMPORT_USED, NULL, NULL);
    /* A module may be in several outputs, so those that hold a root itself come first. */
    for (int is_root = 1; is_root >= 0; is_root--) {
        for (guint i = 0; i < graph->outputs->len; i++) {
            const GArray *parts = graph_output(graph, i)->parts;
            for (guint k = 0; k < parts->len && !startup->loads[i]; k++) {
                guint module = g_array_index(parts, Part, k).module;
                if ((is_root ? before[module] == count : before[module] != NET_NONE) &&
                    !startup->standings[module].is_loaded)
                    load_output(startup, i);
            }
        }
    }
}

guint startup_node_of(const Startup *startup, guint output, const Part *part)
{
    return graph_output(startup->graph, output)->is_fixed ? startup->graph->modules->len + output : part->module;
}

static Net *connect(const Startup *startup)
{
    const Graph *graph = startup->graph;
    guint count = graph->modules->len, start = count + graph->outputs->len;
    g_autoptr(GArray) arcs = g_array_sized_new(false, false, sizeof(Arc), graph->imports->len);
    for (guint i = 0; i < count; i++)
        if (startup->standings[i].is_root || startup->standings[i].is_kept)
            add_arc(arcs, start, i, startup->standings[i].is_root ? IMPORT_FIRM : ARC_KEEP);

    g_autofree guint *holders = g_new0(guint, count + 1); /* the node of a module's fixed output */
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Output *output = graph_output(graph, i);
        if (!startup->loads[i] || !output->is_fixed)
            continue;
        if (graph->format == GRAPH_ESBUILD)
            add_arc(arcs, start, count + i, ARC_HOLD);
        for (guint k = 0; k < output->parts->len; k++) {
            guint module = g_array_index(output->parts, Part, k).module;
            add_arc(arcs, module, holders[module] = count + i, ARC_HOLD);
        }
    }
    for (guint i = 0; i < graph->imports->len; i++) {
        Arc arc = g_array_index(graph->imports, Arc, i);
        const Standing *importer = &startup->standings[arc.from];
        if (arc.kind == IMPORT_FIRM && !importer->is_loaded && !importer->is_root)
            arc.kind = IMPORT_LOOSE;
        g_array_append_val(arcs, arc);
        /* A chunk of Rollup's imports all that its modules do. webpack loads only what runs. */
        if (graph->format == GRAPH_PLUGIN && arc.kind == IMPORT_FIRM && holders[arc.from] &&
            holders[arc.from] != holders[arc.to])
            add_arc(arcs, holders[arc.from], arc.to, ARC_HOLD);
    }
    return net_new(start + 1, start, arcs);
}

Startup *startup_new(Graph *graph, const StartupOptions *options)
{
    Startup *startup = g_new(Startup, 1);
    *startup = (Startup){.graph = graph,
                         .loads = g_new0(bool, graph->outputs->len + 1),
                         .standings = g_new0(Standing, graph->modules->len + 1)};
    for (guint i = 0; i < options->outputs->len; i++)
        load_output(startup, g_array_index(options->outputs, guint, i));
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Output *output = graph_output(graph, i);
        for (guint k = 0; k < output->parts->len; k++)
            startup->standings[g_array_index(output->parts, Part, k).module].is_in_build = true;
        if (startup->loads[i] && output->is_entry)
            mark_roots(startup, output->roots);
    }
    for (guint i = 0; i < options->outputs->len; i++)
        mark_roots(startup, graph_output(graph, g_array_index(options->outputs, guint, i))->roots);
    mark_roots(startup, options->roots);
    if (options->roots && options->roots->len)
        load_roots(startup, options->roots);
    for (guint i = 0; options->kept && i < options->kept->len; i++)
        startup->standings[g_array_index(options->kept, guint, i)].is_kept = true;

    for (guint i = 0; i < graph->outputs->len; i++) {
        Output *output = graph_output(graph, i);
        if (!startup->loads[i])
            continue;
        bool wants_map = options->chunk_of && graph->format != GRAPH_ESBUILD;
        sizes_measure(graph, output, wants_map ? options->chunk_of(options->data, i) : NULL);
        for (guint k = 0; k < output->parts->len; k++) {
            const Part *part = &g_array_index(output->parts, Part, k);
            startup->standings[part->module].size_bytes += part->size_bytes;
            startup->standings[part->module].estimated_bytes += part->is_estimate ? part->size_bytes : 0;
        }
    }
    startup->net = connect(startup);
    startup->before = net_reach(startup->net, ARCS_IMPORTED, NULL, NULL);
    return startup;
}

void startup_free(Startup *startup)
{
    if (!startup)
        return;
    g_free(startup->loads);
    g_free(startup->standings);
    net_free(startup->net);
    g_free(startup->before);
    g_free(startup);
}
