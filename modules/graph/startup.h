/* What a page loads before any dynamic import runs: which outputs, the size of each module in them, and why it is
 * there. A Startup borrows its graph, whose parts it measures, and owns all else that it points to.
 *
 * The nodes of its net are the modules, then the outputs, then the start. A fixed output has the bytes of its modules,
 * as it stays for as long as one of them does. */
#pragma once

#include "modules/graph/graph.h"
#include "modules/maps/chunk.h"

/* More kinds of Arc. */
enum {
    ARC_KEEP = 16, /* from the start to a module that the user keeps */
    ARC_HOLD = 32, /* to a fixed output from its modules, and from it to what they import */
    ARCS_IMPORTED = IMPORT_STATIC | ARC_KEEP,
    ARCS_LOADED = ARCS_IMPORTED | ARC_HOLD,
};

/* It owns nothing. */
typedef struct {
    const GArray *outputs;      /* guint: those that the page names */
    const GArray *roots, *kept; /* guint: modules; either may be NULL */
    /* The file of an output; or NULL, as the function may be. */
    const Chunk *(*chunk_of)(void *data, guint output);
    void *data;
} StartupOptions;

typedef struct {
    uint64_t size_bytes, estimated_bytes; /* in the outputs that are loaded */
    uint64_t run_bytes;                   /* before the paint; 0 unless a caller that has coverage sets it */
    bool is_loaded, is_in_build, is_root, is_kept;
} Standing;

typedef struct {
    Graph *graph;
    bool *loads;         /* by output */
    Standing *standings; /* by module */
    Net *net;
    guint *before;       /* by node: net_reach over ARCS_IMPORTED */
    uint64_t size_bytes; /* of the outputs that are loaded */
} Startup;

Startup *startup_new(Graph *graph, const StartupOptions *options);
void startup_free(Startup *startup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Startup, startup_free)

/* The node that has the bytes of a part of that output. */
guint startup_node_of(const Startup *startup, guint output, const Part *part);
