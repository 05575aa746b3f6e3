/* Memory and time for work whose size comes from an input, so that too much of it is an error and not a crash or a
 * hang. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether the system would give this much more memory now. For use ahead of GLib, which aborts if it gets none. */
bool budget_has_memory(uint64_t size_bytes);

/* It counts the processor time of the thread that made it, so that a busy machine does not bring it nearer. */
typedef struct {
    int64_t thread_us;
} Deadline;

Deadline deadline_in(double seconds);
bool deadline_has_passed(Deadline deadline);

/* In place of g_str_hash, for keys that someone else chose: those could be made to collide. It differs from run to run,
 * and so does the order of a table. */
guint text_hash(const void *text);

/* The same for two numbers. */
guint pair_hash(uint32_t first, uint32_t second);
