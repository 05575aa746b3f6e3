/* What the timing runs measured of each request. The nth request with some key in one load is taken for the nth with
 * that key in another. */
#pragma once

#include "recorder/capture.h"

typedef struct Timings Timings;

/* The archive must have its volatile parameters. The capture must outlive the result. */
Timings *timings_new(const Archive *archive, const Capture *capture);
void timings_free(Timings *timings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timings, timings_free)

/* Sets the server time, the pauses and the wire sizes of the entry made from `request` of the body load, whose status
 * and body_bytes are set. `occurrence` counts from 0. */
void timings_fill_entry(const Timings *timings, const char *key, guint occurrence, const LoadRequest *request,
                        Entry *entry);

/* Whether at least half of the runs got an answer to a request with this key, and did not give it up. */
bool timings_usually_answered(const Timings *timings, const char *key);

/* Fills the archive's static_server_ms, from its entries. */
void timings_fill_static(const Timings *timings, Archive *archive);
