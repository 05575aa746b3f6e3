/* What the readers of the three formats share. Private to this folder. */
#pragma once

#include "modules/graph/cursor.h"
#include "modules/graph/graph.h"

/* Appends a new graph to `graphs`, which owns it. */
Graph *graph_add(GPtrArray *graphs, GraphFormat format);

/* The index of the one with this name, which is added if it is new. An output that is no script or style sheet has
 * NET_NONE. */
guint graph_name_module(Graph *graph, const char *name);
guint graph_name_output(Graph *graph, const char *name);

void graph_add_import(Graph *graph, guint from, guint to, guint kind);
void graph_set_size(Output *output, uint64_t size_bytes);
void graph_add_part(Output *output, guint module, uint64_t length_bytes, uint64_t weight);

/* Each takes the object at the cursor. A fault of the cursor is for the caller to report, and comes before `error`. */
bool esbuild_read(Cursor *cursor, GPtrArray *graphs, GError **error);
bool webpack_read(Cursor *cursor, GPtrArray *graphs, GError **error);
bool plugin_read(Cursor *cursor, GPtrArray *graphs, GError **error);
