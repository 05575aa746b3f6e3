#include "modules/profile/tree.h"

#include <math.h>

CallTree *tree_new(void)
{
    CallTree *tree = g_new(CallTree, 1);
    *tree = (CallTree){.nodes = g_array_new(false, false, sizeof(CallNode)),
                       .ticks = g_array_new(false, false, sizeof(LineTicks)),
                       .samples = g_array_new(false, false, sizeof(CallSample)),
                       .texts = g_string_chunk_new(4096)};
    g_array_append_vals(tree->nodes, &(CallNode){.name = "(root)", .url = "", .line = -1, .column = -1}, 1);
    return tree;
}

void tree_free(CallTree *tree)
{
    g_array_unref(tree->nodes);
    g_array_unref(tree->ticks);
    g_array_unref(tree->samples);
    g_string_chunk_free(tree->texts);
    g_free(tree);
}

bool tree_is_state(const CallNode *node, const char *name)
{
    return !*node->url && g_str_equal(node->name, name);
}

bool tree_is_idle(const CallNode *node)
{
    return tree_is_state(node, "(idle)");
}

bool tree_is_top_level(const CallNode *node)
{
    return *node->url && !*node->name && node->line == 0 && node->column == 0;
}

NodeTime *tree_times(const CallTree *tree, double until_us)
{
    NodeTime *times = g_new0(NodeTime, tree->nodes->len);
    for (guint i = 0; i < tree->samples->len; i++) {
        const CallSample *sample = &g_array_index(tree->samples, CallSample, i);
        double end_us = i + 1 < tree->samples->len ? sample[1].at_us : tree->end_us;
        NodeTime *time = &times[sample->node];
        if (sample->at_us < until_us) {
            time->self_us += fmin(end_us, until_us) - sample->at_us;
            time->samples++;
        } else {
            time->later_samples++;
        }
    }
    return times;
}
