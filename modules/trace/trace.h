/* A Chrome trace, in the JSON that DevTools saves and opens, read in one pass and in bounded memory. Nothing in the
 * file is trusted. A Trace owns all that it points to. */
#pragma once

#include "modules/profile/tree.h"

typedef enum {
    ACTIVITY_SCRIPT,
    ACTIVITY_STYLE,
    ACTIVITY_LAYOUT,
    ACTIVITY_PAINT,
    ACTIVITY_RASTER,
    ACTIVITY_DECODE,
    ACTIVITY_GC,
    ACTIVITY_COUNT
} Activity;

/* "script", "style", "layout", "paint", "raster", "decode", "gc" */
const char *activity_key(Activity activity);

/* No moment of a thread counts twice: a layout that a script forces is not also script. */
typedef struct {
    double wall_us;
    double cpu_us; /* NAN if the events have no thread clock */
    guint64 events;
} ActivitySum;

typedef struct {
    char *name; /* such as "CrRendererMain" */
    gint64 pid, tid;
    ActivitySum sums[ACTIVITY_COUNT];

    /* Its JavaScript samples; with none, its nested events as frames. NULL for a thread of which no tree was kept. */
    CallTree *calls;
} TraceThread;

typedef struct {
    double start_us, end_us;
    guint64 events;
    ActivitySum sums[ACTIVITY_COUNT]; /* over `threads` */
    GPtrArray *threads;               /* TraceThread *: those that worked for the page, its main thread first */
    GPtrArray *warnings;              /* char * */
} Trace;

void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* Reads a trace or a .cpuprofile, plain or gzipped, whichever the file holds, and sets that one of the two. An error
 * names the file and the cause. */
bool trace_read_any(const char *path, Trace **trace, CallTree **profile, GError **error);
