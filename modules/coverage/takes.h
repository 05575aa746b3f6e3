/* Which parts of one script had run by a given time, from V8's block coverage. Offsets are in any one unit.
 *
 * Each take counts only what ran since the last, and leaves out functions that it has nothing to say about, even within
 * a block that ran. So takes cannot be laid over each other. A place belongs to the innermost function that any take
 * has named, and it has run once a take of that function says so. Time is n log n in the ranges, whatever the script's
 * length. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Takes Takes;

typedef struct {
    uint32_t start, end; /* end is past the last */
} Stretch;

Takes *takes_new(void);
void takes_free(Takes *takes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Takes, takes_free)

/* A function as one take saw it. Of two with one range, the named one is inside the other, which is the script. */
void takes_add_function(Takes *takes, Stretch range, bool is_named, bool has_run, double taken_ms);

/* A block of the function that was added last. Blocks nest, and the innermost decides. */
void takes_add_block(Takes *takes, Stretch range, bool has_run);

/* A new array of Stretch, in no order and none overlapping: what the takes up to that time saw run. */
GArray *takes_until(Takes *takes, double until_ms);
