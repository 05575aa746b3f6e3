/* What a bundler says of one build: its modules, their imports, and the files that they went into. A Graph owns all
 * that it points to. Modules and outputs refer to each other by index. */
#pragma once

#include "base/error.h"
#include "modules/graph/net.h"

enum { GRAPH_MAX_BYTES = 2000 * 1000 * 1000, GRAPH_MAX_ITEMS = 20 * 1000 * 1000, GRAPH_PLUGIN_VERSION = 1 };

/* In the error for a file that is no graph at all. */
#define GRAPH_NOT_ONE "it is not an esbuild metafile"

typedef enum { GRAPH_ESBUILD, GRAPH_WEBPACK, GRAPH_PLUGIN } GraphFormat;

/* "esbuild", "webpack", "plugin" */
const char *graph_format_key(GraphFormat format);

/* The kinds of Arc. */
enum {
    IMPORT_FIRM = 1,  /* static: the module is loaded for its importer */
    IMPORT_LOOSE = 2, /* static, but the bundler may look past it, as it does through a barrel file */
    IMPORT_DYNAMIC = 4,
    IMPORT_USED = 8, /* no import, but what the module is known to take through a loose one */
    IMPORT_STATIC = IMPORT_FIRM | IMPORT_LOOSE,
};

typedef struct {
    char *name;    /* its path in the project */
    char *package; /* NULL for the app's own code */
} Module;

/* A module's share of an output. */
typedef struct {
    guint module;
    uint64_t length_bytes; /* as the bundler gives it, which but for esbuild is before minifying */
    uint64_t weight;       /* what to share out the file by, if nothing better is known */
    uint64_t size_bytes;   /* what ships: see sizes.h */
    bool is_estimate;
} Part;

/* A script or style sheet. */
typedef struct {
    char *name; /* its path, which ends as that in the dist does */
    uint64_t size_bytes;
    bool has_size;   /* else `size_bytes` is only the sum of its parts */
    char *sha256;    /* or NULL */
    bool is_entry;   /* a page may start from it */
    bool is_fixed;   /* it keeps its modules, however they are imported, as a manual chunk does */
    GArray *roots;   /* guint: the modules that it runs */
    GArray *imports; /* guint: the outputs that are loaded with it */
    GArray *parts;   /* Part */
} Output;

typedef struct {
    GraphFormat format;
    char *folder;       /* the last name in the path of webpack's output; or NULL */
    GArray *modules;    /* Module */
    GArray *imports;    /* Arc: each pair of modules at most once as static, and once as dynamic */
    GPtrArray *outputs; /* Output * */
    GHashTable *module_indexes, *output_indexes; /* private */
} Graph;

/* The builds (Graph *) in an esbuild metafile, webpack's stats or our plugin's file: one, or one for each of webpack's
 * compilers. The text may be UTF-16, and have lines of a log round it. The error follows the file's name. */
GPtrArray *graph_parse(const char *text, size_t length, GError **error);

static inline const Module *graph_module(const Graph *graph, guint index)
{
    return &g_array_index(graph->modules, Module, index);
}

static inline Output *graph_output(const Graph *graph, guint index)
{
    return graph->outputs->pdata[index];
}

bool graph_is_style(const char *name);

/* The modules (guint) that a person means by `word`: a path, the end of one, or a package. If that is none, or is
 * ambiguous, the error has the candidates. */
GArray *graph_find(const Graph *graph, const char *word, GError **error);

/* The source of the plugin for Vite, Rollup and Rolldown. */
extern const char modules_graph_plugin_js[];
