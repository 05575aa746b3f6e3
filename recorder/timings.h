/* What the timing runs measured of each request. The nth request with some key in one load is taken for the nth with
 * that key in another. Within a key, ranges go by where they start, and bodies that were not seen by their size. */
#pragma once

#include "recorder/call_keys.h"

typedef struct Timings Timings;

/* The capture and the keys must outlive the result. */
Timings *timings_new(const Capture *capture, const CallKeys *keys);
void timings_free(Timings *timings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timings, timings_free)

/* Sets the times, the pauses and the wire sizes of the entry made from `request`, which has all else. */
void timings_fill_entry(const Timings *timings, const LoadRequest *request, Entry *entry);

/* Whether at least half of the runs got an answer to a request with this key, and did not give it up. */
bool timings_usually_answered(const Timings *timings, const char *key);

/* Whether most runs got further with this response than the body load, in which it is still open: to its end, or to
 * its first bytes. */
bool timings_usually_got_further(const Timings *timings, const LoadRequest *request);

/* Fills the archive's static_server_ms, from its entries. */
void timings_fill_static(const Timings *timings, Archive *archive);
