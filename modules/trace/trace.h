/* A Chrome trace, in the JSON that DevTools saves and opens, read in one pass and in bounded memory. Nothing in the
 * file is trusted. A Trace owns all that it points to. */
#pragma once

#include "modules/profile/tree.h"

enum { TRACE_MAX_BYTES = 2000 * 1000 * 1000 };

/* A page that passes these to console.timeStamp or performance.mark says which thread is its own, and which stretch of
 * time counts. Either may come alone. */
#define TRACE_START_MARK "reprise:start"
#define TRACE_END_MARK "reprise:end"

/* The URL of the script that stands in for Date.now, Math.random and the like. Called by the page, it is native. */
#define TRACE_STAND_IN_URL "reprise:environment"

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
    double cpu_us;  /* NAN if the events have no thread clock */
    guint64 events; /* tasks, such as one tile rastered or one collection, and not the steps within them */
} ActivitySum;

typedef struct {
    char *name; /* such as "CrRendererMain" */
    gint64 pid, tid;
    ActivitySum sums[ACTIVITY_COUNT];

    /* Its JavaScript samples; with none, its nested events as frames. Past millions of samples, neighbours of one
     * stack are joined: each node keeps its time, but their order is rough. */
    CallTree *calls;
    bool is_sampled;
} TraceThread;

typedef struct {
    double start_us, end_us;
    bool is_marked; /* whether a mark set one of the two */
    guint64 events;
    ActivitySum sums[ACTIVITY_COUNT]; /* over `threads` */
    bool is_recorded[ACTIVITY_COUNT]; /* if not, its category was off, and its 0 is no measurement */
    bool has_lost_events;
    GPtrArray *threads;  /* TraceThread *: those that worked for the page, its main thread first; never empty */
    GPtrArray *warnings; /* char * */
    GBytes *metadata;    /* the text of the member "metadata", for base/outline.h; NULL if there is none */
} Trace;

void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* A new value: that member of the metadata. NULL if it is absent, malformed, or has more than a million values. */
json_t *trace_metadata(const Trace *trace, const char *key);

/* Reads a trace or a .cpuprofile, plain or gzipped, whichever the file holds, and sets that one of the two. An error
 * names the file and the cause. */
bool trace_read_any(const char *path, Trace **trace, CallTree **profile, GError **error);
