/* A sampled call tree, as V8 writes it in a .cpuprofile: Chrome's or Node's, flat or in the older nested form. Nothing
 * in the file is trusted, and no depth of stack costs recursion. A CallTree owns all that it points to. */
#pragma once

#include "base/error.h"
#include "base/json.h"

#include <stdint.h>

enum { TREE_MAX_BYTES = 200 * 1000 * 1000, TREE_MAX_NODES = 5 * 1000 * 1000, TREE_MAX_SAMPLES = 30 * 1000 * 1000 };

/* How many of a node's own samples fell on a line, over the whole profile. */
typedef struct {
    uint32_t line; /* from 0 */
    uint32_t count;
} LineTicks;

/* One function, reached by one stack. */
typedef struct {
    const char *name;     /* "" if it has none */
    const char *url;      /* "" if it has none; equal URLs are the same pointer */
    int32_t line, column; /* where it starts, from 0; -1 if not known */
    bool has_script;      /* false for a builtin and for V8's own nodes, such as "(program)" */
    uint32_t parent;      /* an earlier node; the root, which is node 0, is its own */

    uint32_t first_tick, tick_count; /* in CallTree.ticks, by line; a line may come more than once */
} CallNode;

/* It lasts until the next one, or until the end of the profile. */
typedef struct {
    double at_us;
    uint32_t node;
} CallSample;

typedef struct {
    GArray *nodes;   /* CallNode */
    GArray *ticks;   /* LineTicks */
    GArray *samples; /* CallSample, in order of time */
    double start_us, end_us;
    double even_us; /* 0, unless the file has no times: then each of its hits has this, and a sample may be many hits */
    GStringChunk *texts;
} CallTree;

/* With a root and no samples. */
CallTree *tree_new(void);

/* An error is such as "it is cut short": the caller names the file. */
CallTree *tree_parse(const char *text, size_t length, GError **error);

void tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, tree_free)

static inline const CallNode *tree_node(const CallTree *tree, uint32_t index)
{
    return &g_array_index(tree->nodes, CallNode, index);
}

/* Whether it is V8's own node of that name, such as "(program)". */
bool tree_is_state(const CallNode *node, const char *name);

/* Whether the thread was waiting. */
bool tree_is_idle(const CallNode *node);

/* Whether it is a script's own code, outside any function. */
bool tree_is_top_level(const CallNode *node);

typedef struct {
    double self_us;
    uint32_t samples;       /* that began before the end asked for */
    uint32_t later_samples; /* the others */
} NodeTime;

/* One for each node, up to `until_us`, which may be INFINITY. A sample that spans that moment counts up to it. The
 * caller frees the array. */
NodeTime *tree_times(const CallTree *tree, double until_us);
