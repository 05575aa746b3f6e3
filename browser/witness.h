/* What had come of the responses that never ended: event streams, streamed pages and fetches, half-read media.
 *
 * A session that keeps whole bodies exactly has nothing of the others, and asking it to stream them loses the first
 * bytes. So a second session watches the same tab, frames and workers, and lets the renderer keep what it reads. */
#pragma once

#include "browser/requests.h"
#include "browser/tab.h"

typedef struct Witness Witness;

/* Call it before the tab navigates. The tab must outlive the result. */
Witness *witness_open(Tab *tab, GError **error);
void witness_close(Witness *witness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Witness, witness_close)

/* Sets `body` and `still_open` of each response that has not ended, if all that the page read of it can be had. Call it
 * before bodies_fetch_rest, which replaces a part by the whole where Chrome has that. */
bool witness_fetch(Witness *witness, const Requests *requests, GError **error);
