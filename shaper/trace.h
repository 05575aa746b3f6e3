/* A link whose rate changes, in Mahimahi's format: each line is the time, in ms, of one chance to deliver 1500 bytes.
 * The trace loops, with the last line's time as its period. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { TRACE_PACKET_BYTES = 1500, TRACE_MAX_FILE_BYTES = 64 * 1024 * 1024 };

typedef struct LinkTrace LinkTrace;

LinkTrace *link_trace_read(const char *path, GError **error);
LinkTrace *link_trace_parse(const char *text, size_t length, GError **error);
void link_trace_free(LinkTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkTrace, link_trace_free)

double link_trace_mean_mbps(const LinkTrace *trace);

/* The time of chance number `index`, counted from 0 through every loop. */
int64_t link_trace_time_ns(const LinkTrace *trace, uint64_t index);

/* The first chance at or after `time_ns`. */
uint64_t link_trace_index(const LinkTrace *trace, int64_t time_ns);
