/* The file that plugin.js writes. */
#include "modules/graph/readers.h"

typedef struct {
    Cursor *cursor;
    Graph *graph;
    GString *text;
} Reading;

static guint name_module(Reading *reading, Span word)
{
    return graph_name_module(reading->graph, cursor_decode(word, reading->text));
}

static void take_source(Reading *reading, guint module)
{
    Cursor *cursor = reading->cursor;
    for (EACH_MEMBER(cursor)) {
        guint kind = cursor_at(cursor, "imports")          ? IMPORT_FIRM
                     : cursor_at(cursor, "dynamicImports") ? IMPORT_DYNAMIC
                     : cursor_at(cursor, "uses")           ? IMPORT_USED
                                                           : 0;
        for (EACH_ITEM(cursor)) {
            Span name = cursor_word(cursor);
            if (kind)
                graph_add_import(reading->graph, module, name_module(reading, name), kind);
        }
    }
}

static void take_parts(Reading *reading, Output *output)
{
    Cursor *cursor = reading->cursor;
    for (EACH_MEMBER(cursor)) {
        guint module = name_module(reading, cursor->key);
        uint64_t length_bytes = 0, weight = 0;
        for (EACH_MEMBER(cursor)) {
            if (cursor_at(cursor, "length"))
                length_bytes = cursor_number(cursor);
            else if (cursor_at(cursor, "weight"))
                weight = cursor_number(cursor);
            else
                cursor_skip(cursor);
        }
        graph_add_part(output, module, length_bytes, weight);
    }
}

static void take_file(Reading *reading, Output *output)
{
    Cursor *cursor = reading->cursor;
    for (EACH_MEMBER(cursor)) {
        if (cursor_at(cursor, "bytes")) {
            graph_set_size(output, cursor_number(cursor));
        } else if (cursor_at(cursor, "sha256") && !output->sha256) {
            output->sha256 = g_strdup(cursor_decode(cursor_word(cursor), reading->text));
        } else if (cursor_at(cursor, "isEntry")) {
            output->is_entry = cursor_is_true(cursor);
        } else if (cursor_at(cursor, "isFixed")) {
            output->is_fixed = cursor_is_true(cursor);
        } else if (cursor_at(cursor, "modules")) {
            take_parts(reading, output);
        } else if (cursor_at(cursor, "roots")) {
            for (EACH_ITEM(cursor)) {
                guint module = name_module(reading, cursor_word(cursor));
                g_array_append_val(output->roots, module);
            }
        } else if (cursor_at(cursor, "imports")) {
            for (EACH_ITEM(cursor)) {
                guint other = graph_name_output(reading->graph, cursor_decode(cursor_word(cursor), reading->text));
                if (other != NET_NONE)
                    g_array_append_val(output->imports, other);
            }
        } else {
            cursor_skip(cursor);
        }
    }
}

bool plugin_read(Cursor *cursor, GPtrArray *graphs, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Graph *graph = graph_add(graphs, GRAPH_PLUGIN);
    Reading reading = {cursor, graph, text};
    uint64_t version = 0;
    for (EACH_MEMBER(cursor)) {
        if (cursor_at(cursor, "repriseGraph")) {
            version = cursor_number(cursor);
            continue;
        }
        bool is_sources = cursor_at(cursor, "sources"), is_files = cursor_at(cursor, "files");
        for (EACH_MEMBER(cursor)) {
            guint output = is_files ? graph_name_output(graph, cursor_decode(cursor->key, text)) : NET_NONE;
            if (is_sources)
                take_source(&reading, name_module(&reading, cursor->key));
            else if (output != NET_NONE)
                take_file(&reading, graph_output(graph, output));
            else
                cursor_skip(cursor);
        }
    }
    if (version != GRAPH_PLUGIN_VERSION)
        return error_set(error, "it is from another version of the plugin; build with the one that 'reprise graph "
                                "--plugin' prints");
    return (graph->modules->len && graph->outputs->len) ||
           error_set(error, "it has no module or no script; build again");
}
