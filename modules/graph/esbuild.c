/* An esbuild metafile. It has the bytes that each module ships, and leaves out of an output what was shaken off. */
#include "modules/graph/readers.h"

typedef struct {
    Cursor *cursor;
    Graph *graph;
    GString *text;
    GArray *lazy_outputs; /* guint */
} Reading;

static guint name_module(Reading *reading, Span word)
{
    return graph_name_module(reading->graph, cursor_decode(word, reading->text));
}

static guint name_output(Reading *reading, Span word)
{
    return graph_name_output(reading->graph, cursor_decode(word, reading->text));
}

/* Its kind, or 0 for what is not in the build. */
static guint take_import(Cursor *cursor, Span *path)
{
    bool is_external = false, is_dynamic = false;
    *path = (Span){"", 0};
    for (EACH_MEMBER(cursor)) {
        if (cursor_at(cursor, "path"))
            *path = cursor_word(cursor);
        else if (cursor_at(cursor, "kind"))
            is_dynamic = span_is(cursor_word(cursor), "dynamic-import");
        else if (cursor_at(cursor, "external"))
            is_external = cursor_is_true(cursor);
        else
            cursor_skip(cursor);
    }
    return is_external || !path->length ? 0 : is_dynamic ? IMPORT_DYNAMIC : IMPORT_FIRM;
}

static void take_input(Reading *reading, guint module)
{
    Cursor *cursor = reading->cursor;
    for (EACH_MEMBER(cursor)) {
        if (!cursor_at(cursor, "imports")) {
            cursor_skip(cursor);
            continue;
        }
        for (EACH_ITEM(cursor)) {
            Span path;
            guint kind = take_import(cursor, &path);
            if (kind)
                graph_add_import(reading->graph, module, name_module(reading, path), kind);
        }
    }
}

static void take_parts(Reading *reading, Output *output)
{
    Cursor *cursor = reading->cursor;
    for (EACH_MEMBER(cursor)) {
        guint module = name_module(reading, cursor->key);
        for (EACH_MEMBER(cursor)) {
            bool is_size = cursor_at(cursor, "bytesInOutput");
            uint64_t size_bytes = cursor_number(cursor);
            if (is_size)
                graph_add_part(output, module, size_bytes, size_bytes);
        }
    }
}

static void note_output(Reading *reading, GArray *outputs, Span path)
{
    guint index = name_output(reading, path);
    if (index != NET_NONE)
        g_array_append_val(outputs, index);
}

static void take_output(Reading *reading, Output *output)
{
    Cursor *cursor = reading->cursor;
    /* An entry's style sheet has the styles of its dynamic imports too. */
    output->is_fixed = graph_is_style(output->name);
    for (EACH_MEMBER(cursor)) {
        if (cursor_at(cursor, "bytes")) {
            graph_set_size(output, cursor_number(cursor));
        } else if (cursor_at(cursor, "inputs")) {
            take_parts(reading, output);
        } else if (cursor_at(cursor, "cssBundle")) {
            note_output(reading, output->imports, cursor_word(cursor));
        } else if (cursor_at(cursor, "entryPoint")) {
            guint module = name_module(reading, cursor_word(cursor));
            g_array_append_val(output->roots, module);
            output->is_entry = true;
        } else if (cursor_at(cursor, "imports")) {
            for (EACH_ITEM(cursor)) {
                Span path;
                guint kind = take_import(cursor, &path);
                if (kind)
                    note_output(reading, kind == IMPORT_FIRM ? output->imports : reading->lazy_outputs, path);
            }
        } else {
            cursor_skip(cursor);
        }
    }
}

/* With splitting, what is imported dynamically is the entry point of an output. Without it, nothing can be deferred. */
static bool is_unsplit(const Graph *graph)
{
    g_autofree bool *is_inlined = g_new0(bool, graph->modules->len + 1);
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Output *output = graph_output(graph, i);
        for (guint k = 0; k < output->parts->len && !graph_is_style(output->name); k++) {
            const Part *part = &g_array_index(output->parts, Part, k);
            is_inlined[part->module] |= part->length_bytes > 0;
        }
    }
    bool has_inlined = false;
    for (guint i = 0; i < graph->imports->len; i++) {
        const Arc *arc = &g_array_index(graph->imports, Arc, i);
        has_inlined |= arc->kind == IMPORT_DYNAMIC && is_inlined[arc->from] && is_inlined[arc->to];
    }
    return has_inlined;
}

bool esbuild_read(Cursor *cursor, GPtrArray *graphs, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) lazy_outputs = g_array_new(false, false, sizeof(guint));
    Graph *graph = graph_add(graphs, GRAPH_ESBUILD);
    Reading reading = {cursor, graph, text, lazy_outputs};
    for (EACH_MEMBER(cursor)) {
        bool is_inputs = cursor_at(cursor, "inputs"), is_outputs = cursor_at(cursor, "outputs");
        for (EACH_MEMBER(cursor)) {
            guint output = is_outputs ? name_output(&reading, cursor->key) : NET_NONE;
            if (is_inputs)
                take_input(&reading, name_module(&reading, cursor->key));
            else if (output != NET_NONE)
                take_output(&reading, graph_output(graph, output));
            else
                cursor_skip(cursor);
        }
    }
    bool has_parts = false, has_entry = false;
    for (guint i = 0; i < graph->outputs->len; i++) {
        has_parts |= graph_output(graph, i)->parts->len > 0;
        has_entry |= graph_output(graph, i)->is_entry;
    }
    /* An old metafile has no `entryPoint`. */
    for (guint i = 0; i < graph->outputs->len && !has_entry; i++)
        graph_output(graph, i)->is_entry = true;
    for (guint i = 0; i < lazy_outputs->len; i++)
        graph_output(graph, g_array_index(lazy_outputs, guint, i))->is_entry = false;
    if (!lazy_outputs->len && is_unsplit(graph))
        for (guint i = 0; i < graph->outputs->len; i++)
            graph_output(graph, i)->is_fixed = true;
    return has_parts || error_set(error, "it has no inputs with 'bytesInOutput' in a script or style sheet of its "
                                         "'outputs'; write the whole of result.metafile");
}
