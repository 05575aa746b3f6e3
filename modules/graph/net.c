#include "modules/graph/net.h"

#include <string.h>

static guint *new_nones(guint count)
{
    return memset(g_new(guint, count + 1), 0xff, (count + 1) * sizeof(guint));
}

Net *net_new(guint node_count, guint start, const GArray *arcs)
{
    Net *net = g_new(Net, 1);
    *net = (Net){node_count, start, g_array_new(false, false, sizeof(Arc)), g_new0(guint, node_count + 2)};
    g_array_set_size(net->arcs, arcs->len);
    for (guint i = 0; i < arcs->len; i++)
        net->first[g_array_index(arcs, Arc, i).from + 2]++;
    for (guint node = 0; node < node_count; node++)
        net->first[node + 2] += net->first[node + 1];
    for (guint i = 0; i < arcs->len; i++) {
        Arc arc = g_array_index(arcs, Arc, i);
        guint place = net->first[arc.from + 1]++;
        g_array_index(net->arcs, Arc, place) = arc;
    }
    return net;
}

void net_free(Net *net)
{
    if (!net)
        return;
    g_array_unref(net->arcs);
    g_free(net->first);
    g_free(net);
}

guint *net_reach(const Net *net, guint kinds, const bool *sources, const bool *blocked)
{
    guint *before = new_nones(net->node_count), count = 0;
    g_autofree guint *queue = g_new(guint, net->node_count);
    for (guint node = 0; node < net->node_count; node++)
        if (sources ? sources[node] : node == net->start)
            queue[count++] = before[node] = node;
    for (guint done = 0; done < count; done++) {
        for (guint i = net->first[queue[done]]; i < net->first[queue[done] + 1]; i++) {
            const Arc *arc = net_arc(net, i);
            if ((arc->kind & kinds) && before[arc->to] == NET_NONE && !(blocked && blocked[arc->to])) {
                before[arc->to] = arc->from;
                queue[count++] = arc->to;
            }
        }
    }
    return before;
}

/* A node by its place in a depth-first walk. All but `node` and `arc` are such places. */
typedef struct {
    guint node, arc, parent;
    guint semi, dominator;
    guint ancestor, best; /* in the forest of those that are done */
    guint bucket, next;   /* the first whose `semi` it is, and its own successor in such a list */
} Visit;

static guint walk_depth_first(const Net *net, guint kinds, Visit *visits, guint *places)
{
    guint count = 0;
    for (guint at = NET_NONE, node = net->start;;) {
        if (node != NET_NONE) {
            visits[count] = (Visit){node, net->first[node], at, count, 0, NET_NONE, count, NET_NONE, NET_NONE};
            at = places[node] = count++;
        }
        while (at != NET_NONE && visits[at].arc == net->first[visits[at].node + 1])
            at = visits[at].parent;
        if (at == NET_NONE)
            return count;
        const Arc *arc = net_arc(net, visits[at].arc++);
        node = (arc->kind & kinds) && places[arc->to] == NET_NONE ? arc->to : NET_NONE;
    }
}

/* The place with the least `semi` on the forest's path above `place`, which this shortens. */
static guint evaluate(Visit *visits, guint place, guint *stack)
{
    guint depth = 0;
    for (guint at = place; visits[at].ancestor != NET_NONE && visits[visits[at].ancestor].ancestor != NET_NONE;
         at = visits[at].ancestor)
        stack[depth++] = at;
    while (depth) {
        Visit *visit = &visits[stack[--depth]];
        const Visit *above = &visits[visit->ancestor];
        if (visits[above->best].semi < visits[visit->best].semi)
            visit->best = above->best;
        visit->ancestor = above->ancestor;
    }
    return visits[place].best;
}

static void find_dominators(const Net *backward, Visit *visits, guint count)
{
    g_autofree guint *stack = g_new(guint, count);
    for (guint place = count - 1; place > 0; place--) {
        Visit *visit = &visits[place], *parent = &visits[visit->parent];
        for (guint i = backward->first[place]; i < backward->first[place + 1]; i++) {
            guint semi = visits[evaluate(visits, net_arc(backward, i)->to, stack)].semi;
            visit->semi = MIN(visit->semi, semi);
        }
        visit->next = visits[visit->semi].bucket;
        visits[visit->semi].bucket = place;
        visit->ancestor = visit->parent;
        for (; parent->bucket != NET_NONE; parent->bucket = visits[parent->bucket].next) {
            guint best = evaluate(visits, parent->bucket, stack);
            visits[parent->bucket].dominator = visits[best].semi < visits[parent->bucket].semi ? best : visit->parent;
        }
    }
    for (guint place = 1; place < count; place++)
        if (visits[place].dominator != visits[place].semi)
            visits[place].dominator = visits[visits[place].dominator].dominator;
}

void net_retain(const Net *net, guint kinds, uint64_t *const *sums, size_t sum_count)
{
    g_autofree Visit *visits = g_new0(Visit, net->node_count);
    g_autofree guint *places = new_nones(net->node_count);
    guint count = walk_depth_first(net, kinds, visits, places);
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(Arc));
    for (guint i = 0; i < net->arcs->len; i++) {
        const Arc *arc = net_arc(net, i);
        Arc back = {places[arc->to], places[arc->from], arc->kind};
        if ((arc->kind & kinds) && back.to != NET_NONE)
            g_array_append_val(arcs, back);
    }
    g_autoptr(Net) backward = net_new(count, 0, arcs);
    find_dominators(backward, visits, count);

    for (size_t i = 0; i < sum_count; i++) {
        for (guint place = count - 1; place > 0; place--)
            sums[i][visits[visits[place].dominator].node] += sums[i][visits[place].node];
        for (guint node = 0; node < net->node_count; node++)
            sums[i][node] = places[node] == NET_NONE ? 0 : sums[i][node];
    }
}

/* Arc i of the net is side 2i, and the way back is side 2i + 1. Each arc of `sides` has its side as its kind. */
typedef struct {
    Net *sides;
    uint64_t *room;  /* by side */
    guint *distance; /* to the sink, over sides with room */
} Flow;

static void measure_distances(Flow *flow, guint sink)
{
    const Net *sides = flow->sides;
    g_free(flow->distance);
    flow->distance = new_nones(sides->node_count);
    g_autofree guint *queue = g_new(guint, sides->node_count);
    flow->distance[queue[0] = sink] = 0;
    for (guint done = 0, count = 1; done < count; done++) {
        for (guint i = sides->first[queue[done]]; i < sides->first[queue[done] + 1]; i++) {
            const Arc *arc = net_arc(sides, i);
            if (flow->room[arc->kind ^ 1] && flow->distance[arc->to] == NET_NONE)
                flow->distance[queue[count++] = arc->to] = flow->distance[arc->from] + 1;
        }
    }
}

/* Sends all that `path` has room for, and returns the place of its first side that is then full. */
static guint fill_path(Flow *flow, const Arc *path, guint length)
{
    guint narrowest = 0;
    for (guint i = 1; i < length; i++)
        if (flow->room[path[i].kind] < flow->room[path[narrowest].kind])
            narrowest = i;
    uint64_t amount = flow->room[path[narrowest].kind];
    for (guint i = 0; i < length; i++) {
        flow->room[path[i].kind] -= amount;
        flow->room[path[i].kind ^ 1] += amount;
    }
    return narrowest;
}

static void fill_shortest_paths(Flow *flow, guint sink)
{
    const Net *sides = flow->sides;
    g_autofree guint *next = g_memdup2(sides->first, sides->node_count * sizeof(guint));
    g_autofree Arc *path = g_new0(Arc, sides->node_count);
    for (guint at = sides->start, length = 0;;) {
        if (at == sink) {
            length = fill_path(flow, path, length);
            at = path[length].from;
        } else if (next[at] < sides->first[at + 1]) {
            const Arc *arc = net_arc(sides, next[at]);
            if (flow->room[arc->kind] && flow->distance[arc->to] == flow->distance[at] - 1) {
                path[length++] = *arc;
                at = arc->to;
            } else {
                next[at]++;
            }
        } else if (length) {
            at = path[--length].from;
            next[at]++;
        } else {
            return;
        }
    }
}

GArray *net_cut(const Net *net, const uint64_t *costs, guint sink)
{
    g_autofree uint64_t *room = g_new0(uint64_t, 2 * (size_t)net->arcs->len + 1);
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(Arc));
    for (guint i = 0; i < net->arcs->len; i++) {
        const Arc *arc = net_arc(net, i);
        Arc both[] = {{arc->from, arc->to, 2 * i}, {arc->to, arc->from, 2 * i + 1}};
        room[both[0].kind] = costs[i];
        if (costs[i])
            g_array_append_vals(arcs, both, 2);
    }
    g_autoptr(Net) sides = net_new(net->node_count, net->start, arcs);
    Flow flow = {sides, room, NULL};
    for (measure_distances(&flow, sink); flow.distance[net->start] != NET_NONE; measure_distances(&flow, sink))
        fill_shortest_paths(&flow, sink);

    GArray *cut = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < net->arcs->len; i++) {
        const Arc *arc = net_arc(net, i);
        if (costs[i] && flow.distance[arc->from] == NET_NONE && flow.distance[arc->to] != NET_NONE)
            g_array_append_val(cut, i);
    }
    g_free(flow.distance);
    return cut;
}
