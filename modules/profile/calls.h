/* The time of a profile by stack and by function.
 *
 * "(idle)", "(program)" and the root are no calls, and not in the total. A native frame, such as a DOM call, stays in
 * the stacks; but its time is the self time of its nearest caller with a script, as that is the code to change. With no
 * such caller, as for the garbage collector, or with one of Node's own, it is its own. No depth of stack costs
 * recursion. */
#pragma once

#include "modules/profile/functions.h"

/* The scripts that we put into a page name themselves so. Their time, with their native calls, is no call's either. */
#define CALLS_PROBE_SCHEME "reprise:"

/* A function, reached by one chain of calls. */
typedef struct {
    uint32_t function;
    uint32_t parent; /* an earlier stack; the root, which is stack 0, is its own */
    uint32_t owner;  /* the stack whose function has this one's self time: itself, unless it is native */
    uint32_t depth;  /* the root's is 0 */
    uint32_t end;    /* the first stack after it that is not below it */
    double self_us, total_us;
} Stack;

typedef struct {
    const CallTree *tree; /* borrowed */
    Functions *functions;
    GArray *stacks;    /* Stack, each followed by all below it, and the heaviest of siblings first */
    uint32_t *of_node; /* for each node of the tree, its stack; 0 if it is no call, or has no time */
    double total_us, program_us, idle_us, probe_us;
    uint32_t samples; /* those of `total_us` */
} Calls;

Calls *calls_new(const CallTree *tree, ScriptFinder *find, void *data);
void calls_free(Calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calls, calls_free)

static inline const Stack *calls_stack(const Calls *calls, uint32_t index)
{
    return &g_array_index(calls->stacks, Stack, index);
}

static inline const Function *calls_function(const Calls *calls, uint32_t index)
{
    return &g_array_index(calls->functions->list, Function, index);
}

typedef struct {
    double self_us;   /* those of all add up to Calls.total_us */
    double native_us; /* the part of self_us in native calls that it made */
    double total_us;  /* a moment counts once, however often it is on the stack */
} CallTime;

/* The times of `count` groups of functions; `group_of` has one for each function. If it is NULL, each function is a
 * group. The caller frees the array. */
CallTime *calls_times(const Calls *calls, const uint32_t *group_of, uint32_t count);

/* A row of the bottom-up tree: the times of the row at depth 1 above it, when called by way of this function. */
typedef struct {
    uint32_t function;
    uint32_t parent; /* an earlier row; row 0 is the root */
    uint32_t depth;
    bool is_cut; /* it has callers that were not followed */
    double self_us, total_us;
} CallerRow;

/* The whole tree can have as many rows as the stacks have frames, so it stops at the level that passes either. */
enum { CALLERS_MAX_DEPTH = 64, CALLERS_MAX_ROWS = 50000 };

/* CallerRow, in the order of Calls.stacks, to `max_depth` and without rows whose self time is under `min_us`. */
GArray *calls_bottom_up(const Calls *calls, uint32_t max_depth, double min_us);
