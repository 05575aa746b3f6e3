#include "base/budget.h"
#include "modules/graph/readers.h"
#include "modules/maps/source.h"

const char *graph_format_key(GraphFormat format)
{
    return (const char *const[]){"esbuild", "webpack", "plugin"}[format];
}

static void module_clear(void *data)
{
    Module *module = data;
    g_free(module->name);
    g_free(module->package);
}

static void output_free(void *data)
{
    Output *output = data;
    g_free(output->name);
    g_free(output->sha256);
    g_array_unref(output->roots);
    g_array_unref(output->imports);
    g_array_unref(output->parts);
    g_free(output);
}

static void graph_free(void *data)
{
    Graph *graph = data;
    g_free(graph->folder);
    g_array_unref(graph->modules);
    g_array_unref(graph->imports);
    g_ptr_array_unref(graph->outputs);
    g_hash_table_unref(graph->module_indexes);
    g_hash_table_unref(graph->output_indexes);
    g_free(graph);
}

Graph *graph_add(GPtrArray *graphs, GraphFormat format)
{
    Graph *graph = g_new(Graph, 1);
    *graph = (Graph){.format = format,
                     .modules = g_array_new(false, false, sizeof(Module)),
                     .imports = g_array_new(false, false, sizeof(Arc)),
                     .outputs = g_ptr_array_new_with_free_func(output_free),
                     .module_indexes = g_hash_table_new(text_hash, g_str_equal),
                     .output_indexes = g_hash_table_new(text_hash, g_str_equal)};
    g_array_set_clear_func(graph->modules, module_clear);
    g_ptr_array_add(graphs, graph);
    return graph;
}

guint graph_name_module(Graph *graph, const char *name)
{
    void *index;
    if (g_hash_table_lookup_extended(graph->module_indexes, name, NULL, &index))
        return GPOINTER_TO_UINT(index);
    Module module = {g_strdup(name), strstr(name, "node_modules") ? source_package(name) : NULL};
    g_hash_table_insert(graph->module_indexes, module.name, GUINT_TO_POINTER(graph->modules->len));
    g_array_append_val(graph->modules, module);
    return graph->modules->len - 1;
}

bool graph_is_style(const char *name)
{
    return g_str_has_suffix(name, ".css");
}

guint graph_name_output(Graph *graph, const char *name)
{
    g_autofree char *path = g_strndup(name, strcspn(name, "?#"));
    if (!graph_is_style(path) && !g_str_has_suffix(path, ".js") && !g_str_has_suffix(path, ".mjs") &&
        !g_str_has_suffix(path, ".cjs"))
        return NET_NONE;
    void *index;
    if (g_hash_table_lookup_extended(graph->output_indexes, path, NULL, &index))
        return GPOINTER_TO_UINT(index);
    Output *output = g_new(Output, 1);
    *output = (Output){.name = g_steal_pointer(&path),
                       .roots = g_array_new(false, false, sizeof(guint)),
                       .imports = g_array_new(false, false, sizeof(guint)),
                       .parts = g_array_new(false, false, sizeof(Part))};
    g_hash_table_insert(graph->output_indexes, output->name, GUINT_TO_POINTER(graph->outputs->len));
    g_ptr_array_add(graph->outputs, output);
    return graph->outputs->len - 1;
}

void graph_add_import(Graph *graph, guint from, guint to, guint kind)
{
    Arc arc = {from, to, kind};
    if (from != to)
        g_array_append_val(graph->imports, arc);
}

void graph_set_size(Output *output, uint64_t size_bytes)
{
    output->size_bytes = size_bytes;
    output->has_size = true;
}

void graph_add_part(Output *output, guint module, uint64_t length_bytes, uint64_t weight)
{
    Part part = {.module = module, .length_bytes = length_bytes, .weight = weight};
    g_array_append_val(output->parts, part);
}

/* Of a firm and a loose import of one module, the firm one stays. */
static void merge_imports(Graph *graph)
{
    g_autoptr(Net) net = net_new(graph->modules->len, 0, graph->imports);
    /* By module and by whether it is dynamic: the last import of it that was kept, counted from 1. */
    g_autofree guint *latest = g_new0(guint, 2 * (size_t)graph->modules->len);
    g_array_set_size(graph->imports, 0);
    for (guint i = 0; i < net->arcs->len; i++) {
        const Arc *arc = net_arc(net, i);
        guint *slot = &latest[2 * (size_t)arc->to + (arc->kind == IMPORT_DYNAMIC)];
        Arc *kept = *slot ? &g_array_index(graph->imports, Arc, *slot - 1) : NULL;
        if (kept && kept->from == arc->from)
            kept->kind = MIN(kept->kind, arc->kind);
        else
            *slot = g_array_append_vals(graph->imports, arc, 1)->len;
    }
}

/* Without a size, an output is as large as its parts. An entry that names no module runs those that nothing imports. */
static void complete_outputs(Graph *graph)
{
    g_autofree bool *is_imported = g_new0(bool, graph->modules->len + 1);
    for (guint i = 0; i < graph->imports->len; i++)
        is_imported[g_array_index(graph->imports, Arc, i).to] = true;
    for (guint i = 0; i < graph->outputs->len; i++) {
        Output *output = graph_output(graph, i);
        bool lacks_roots = output->is_entry && !output->roots->len;
        for (guint k = 0; k < output->parts->len; k++) {
            const Part *part = &g_array_index(output->parts, Part, k);
            output->size_bytes += output->has_size ? 0 : part->length_bytes;
            if (lacks_roots && !is_imported[part->module])
                g_array_append_val(output->roots, part->module);
        }
    }
}

typedef bool (*Reader)(Cursor *cursor, GPtrArray *graphs, GError **error);

/* By the first key that only one format has. */
static Reader choose_reader(Cursor *cursor)
{
    static const struct {
        const char *key;
        Reader reader;
    } signs[] = {{"inputs", esbuild_read},   {"outputs", esbuild_read},    {"repriseGraph", plugin_read},
                 {"assets", webpack_read},   {"modules", webpack_read},    {"chunks", webpack_read},
                 {"children", webpack_read}, {"outputPath", webpack_read}, {"errorsCount", webpack_read}};
    for (EACH_MEMBER(cursor)) {
        for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
            if (cursor_at(cursor, signs[i].key))
                return signs[i].reader;
        cursor_skip(cursor);
    }
    return NULL;
}

/* From the first line that opens an object with a key. */
static Span skip_log(Span text)
{
    for (const char *line = text.start, *end = line + text.length; line < end;) {
        const char *at = line;
        while (at < end && g_ascii_isspace(*at))
            at++;
        const char *opening = at;
        if (at < end && *at == '{') {
            while (++at < end && g_ascii_isspace(*at)) {
            }
            if (at < end && *at == '"')
                return (Span){opening, (size_t)(end - opening)};
        }
        if (!(line = memchr(opening, '\n', (size_t)(end - opening))))
            break;
    }
    return (Span){text.start, 0};
}

static bool read_graphs(Span text, GPtrArray *graphs, GError **error)
{
    Cursor cursor = {.rest = skip_log(text)}, start = cursor;
    Reader reader = cursor.rest.length ? choose_reader(&cursor) : NULL;
    g_autoptr(GError) refusal = NULL;
    if (reader) {
        cursor = start;
        reader(&cursor, graphs, &refusal);
    }
    if (cursor.fault == OUTLINE_CUT_SHORT)
        return error_set(error, "it is cut short; build again, and let the bundler finish writing it");
    if (cursor.fault != OUTLINE_VALUE)
        return error_set(error, "it is not valid JSON at byte %td; build again", cursor.rest.start - text.start);
    if (!text.length)
        return error_set(error, "it is empty; build again, and see that the bundler succeeds");
    if (!reader)
        return error_set(error, GRAPH_NOT_ONE ", webpack's stats or the file of the plugin that "
                                              "'reprise graph --plugin' prints; name one of those");
    return !refusal || error_set(error, "%s", refusal->message);
}

GPtrArray *graph_parse(const char *text, size_t length, GError **error)
{
    if (length > GRAPH_MAX_BYTES) {
        error_set(error, "it is over %d MB; have the bundler leave out the sources", GRAPH_MAX_BYTES / 1000000);
        return NULL;
    }
    g_autofree char *converted = NULL;
    if (length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        text = converted = g_convert(text, (gssize)length, "UTF-8", "UTF-16", NULL, &length, NULL);
        if (!text) {
            error_set(error, "it is not valid UTF-16; build again");
            return NULL;
        }
    }
    size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    g_autoptr(GPtrArray) graphs = g_ptr_array_new_with_free_func(graph_free);
    if (!read_graphs((Span){length ? text + mark : "", length - mark}, graphs, error))
        return NULL;
    for (guint i = 0; i < graphs->len; i++) {
        merge_imports(graphs->pdata[i]);
        complete_outputs(graphs->pdata[i]);
    }
    return g_steal_pointer(&graphs);
}
