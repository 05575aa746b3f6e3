/* Builds a CallTree from nodes, and from samples that come in order of time. */
#pragma once

#include "modules/profile/tree.h"

typedef struct Strip Strip;

/* Only time from `from_us` to `to_us` is kept. Of `thinning` samples, about one is: neighbours of one node are joined,
 * so that each node keeps its time. The tree starts with its root. */
Strip *strip_new(double from_us, double to_us, guint thinning);

/* Copies the node and its texts, and returns its index. */
uint32_t strip_add_node(Strip *strip, CallNode node);

/* The same, for a child of the root that is no function, such as "(idle)". */
uint32_t strip_add_state(Strip *strip, const char *name);

/* The node is on top from then until the next sample. A time before the last one counts as that one. */
void strip_add_sample(Strip *strip, double at_us, uint32_t node);

/* Frees the strip. The caller owns the tree. */
CallTree *strip_finish(Strip *strip, double end_us);
