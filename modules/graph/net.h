/* A directed graph of numbered nodes, and what can be asked of it. Nothing here recurses. Each arc has a kind, which is
 * one bit, and a question follows only the arcs whose kind is in its mask. The caller frees each result. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NET_NONE G_MAXUINT

typedef struct {
    guint from, to, kind;
} Arc;

typedef struct {
    guint node_count, start;
    GArray *arcs; /* Arc, by `from` */
    guint *first; /* the arcs from node n are first[n] up to first[n + 1] */
} Net;

/* `arcs` is only read. Those from one node keep their order. */
Net *net_new(guint node_count, guint start, const GArray *arcs);
void net_free(Net *net);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Net, net_free)

static inline const Arc *net_arc(const Net *net, guint index)
{
    return &g_array_index(net->arcs, Arc, index);
}

/* For each node, the one before it on a shortest way from the start, which has itself; NET_NONE if there is no way.
 * No way enters a node that is `blocked`. Ways also begin at each node of `sources`, in place of the start. Both may be
 * NULL. */
guint *net_reach(const Net *net, guint kinds, const bool *sources, const bool *blocked);

/* Each of `sums` has a weight for each node. It becomes the sum over the nodes that cannot be reached without that one,
 * itself included; 0 if it cannot be reached. By the dominators of Lengauer and Tarjan. */
void net_retain(const Net *net, guint kinds, uint64_t *const *sums, size_t sum_count);

/* The indexes (guint) of the cheapest arcs without which no way leads from the start to `sink`, another node. Of equal
 * sets it is the one nearest to the sink. `costs` has an item for each arc, and 0 leaves the arc out. By Dinic's flow.
 */
GArray *net_cut(const Net *net, const uint64_t *costs, guint sink);
