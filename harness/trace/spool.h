/* A trace on its way from Chrome to its file. Its events are scrubbed as they come, and wait in a file with no name, so
 * memory holds only the piece at hand. Chrome's own metadata is left out: it has the command line. */
#pragma once

#include "base/draft.h"
#include "harness/trace/scrub.h"
#include "modules/trace/trace.h"

enum { SPOOL_MAX_EVENT_BYTES = 256 * 1000 * 1000 };

typedef struct Spool Spool;

/* `scrubber` must outlive it. */
Spool *spool_new(const Scrubber *scrubber, GError **error);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

/* A TracingSink for a Spool. */
bool spool_take(void *data, const char *text, size_t length, GError **error);

/* Once all has come. It fails if the list of events did not end. The caller owns the result. */
Trace *spool_read(Spool *spool, GError **error);

/* After spool_read: writes the trace with `metadata`, and leaves the draft to be committed. */
bool spool_write(const Spool *spool, const json_t *metadata, Draft *draft, GError **error);
