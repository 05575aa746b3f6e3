#include "modules/trace/strip.h"

#include <math.h>

struct Strip {
    CallTree *tree;
    double from_us, to_us;
    guint thinning;
    CallSample last; /* its time is NAN before the first */

    /* The samples since tree->end_us, which are yet to be written. */
    guint64 held;
    GArray *held_nodes; /* uint32_t, each once */
    GArray *held_us;    /* double, by node */
};

Strip *strip_new(double from_us, double to_us, guint thinning)
{
    Strip *strip = g_new(Strip, 1);
    *strip = (Strip){.tree = tree_new(),
                     .from_us = from_us,
                     .to_us = to_us,
                     .thinning = thinning,
                     .last.at_us = NAN,
                     .held_nodes = g_array_new(false, false, sizeof(uint32_t)),
                     .held_us = g_array_new(false, true, sizeof(double))};
    g_array_set_size(strip->held_us, strip->tree->nodes->len);
    return strip;
}

uint32_t strip_add_node(Strip *strip, CallNode node)
{
    CallTree *tree = strip->tree;
    node.name = g_string_chunk_insert_const(tree->texts, node.name);
    node.url = g_string_chunk_insert_const(tree->texts, node.url);
    g_array_append_val(tree->nodes, node);
    g_array_set_size(strip->held_us, tree->nodes->len);
    return tree->nodes->len - 1;
}

uint32_t strip_add_state(Strip *strip, const char *name)
{
    return strip_add_node(strip, (CallNode){.name = name, .url = "", .line = -1, .column = -1});
}

static void write_held(Strip *strip)
{
    double at_us = strip->tree->end_us;
    for (guint i = 0; i < strip->held_nodes->len; i++) {
        uint32_t node = g_array_index(strip->held_nodes, uint32_t, i);
        g_array_append_vals(strip->tree->samples, &(CallSample){MIN(at_us, strip->last.at_us), node}, 1);
        at_us += g_array_index(strip->held_us, double, node);
        g_array_index(strip->held_us, double, node) = 0;
    }
    strip->tree->end_us = strip->last.at_us;
    g_array_set_size(strip->held_nodes, 0);
    strip->held = 0;
}

void strip_add_sample(Strip *strip, double at_us, uint32_t node)
{
    CallSample before = strip->last;
    at_us = CLAMP(at_us, strip->from_us, strip->to_us);
    if (isnan(before.at_us))
        before.at_us = strip->tree->start_us = strip->tree->end_us = at_us;
    strip->last = (CallSample){MAX(at_us, before.at_us), node};
    if (at_us <= before.at_us)
        return;
    double *held_us = &g_array_index(strip->held_us, double, before.node);
    if (*held_us == 0)
        g_array_append_val(strip->held_nodes, before.node);
    *held_us += at_us - before.at_us;
    if (++strip->held >= (guint64)strip->thinning * strip->held_nodes->len)
        write_held(strip);
}

CallTree *strip_finish(Strip *strip, double end_us)
{
    strip_add_sample(strip, end_us, 0);
    write_held(strip);
    CallTree *tree = strip->tree;
    g_array_unref(strip->held_nodes);
    g_array_unref(strip->held_us);
    g_free(strip);
    return tree;
}
