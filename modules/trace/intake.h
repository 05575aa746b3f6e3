/* What is kept of a trace's events as they go by, in whatever order. An Intake owns all that it points to. */
#pragma once

#include "modules/trace/activity.h"
#include "modules/trace/scan.h"

enum { INTAKE_MAX_THREADS = 20000, INTAKE_MAX_LABELS = 100000, INTAKE_MAX_FRAMES = 100000 };

/* The members of one event, as written. */
typedef struct {
    Span name, cat, ph, pid, tid, ts, dur, tts, tdur, id, args;
} Event;

/* An event's name, or the function that it calls. */
typedef struct {
    const char *event; /* equal names are the same pointer */
    const char *name, *url;
    int32_t line, column; /* from 0; -1 if not known */
    Role role;
    Activity activity;
    gint64 client_pid; /* of a task in the GPU process: the renderer that it is for; else 0 */
} Label;

typedef struct {
    double start_us, end_us;
    double cpu_us; /* NAN if not known. In a B or an E, the thread's clock. */
    uint32_t label;
    char phase;    /* 'X', 'B' or 'E' */
    bool is_probe; /* see probes.h */
} Slice;

typedef struct {
    gint64 pid;
    const char *name; /* "" if it has none */
    double last_us;
} Process;

typedef struct {
    gint64 pid, tid;
    const char *name; /* "" if it has none */
    Process *process;
    GArray *slices; /* Slice */
} Track;

/* That a frame was in a process. */
typedef struct {
    const char *id, *parent; /* "" if not known; equal ids are the same pointer */
    gint64 pid;
    bool is_traced;   /* the trace was taken of its tab */
    bool is_internal; /* it shows a page of the browser or of an extension */
    bool is_blank;
    bool is_inner; /* within another frame, which may not be known */
} FrameSighting;

typedef struct {
    guint64 events;
    guint64 damaged_events; /* with a duration and no usable time */
    bool has_thread_clock;
    bool has_category[ACTIVITY_COUNT];
    bool has_lost_events; /* Chrome says that its buffer was full */

    GPtrArray *tracks; /* Track * */
    GArray *labels;    /* Label */
    GArray *frames;    /* FrameSighting */
    struct Profiles *profiles;

    double start_mark_us, end_mark_us; /* -INFINITY and INFINITY without one */
    const Track *marking_track;

    GHashTable *track_set, *processes, *label_indexes;
    Track *last_track;
    GStringChunk *texts;
    GString *scratch, *key;
} Intake;

Intake *intake_new(void);
void intake_free(Intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

/* Fails only past a limit, with the cause. */
bool intake_add(Intake *intake, const Event *event, GError **error);

static inline const Label *intake_label(const Intake *intake, const Slice *slice)
{
    return &g_array_index(intake->labels, Label, slice->label);
}
