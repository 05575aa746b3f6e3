#include "modules/trace/intake.h"

#include "modules/trace/profiles.h"

#include <math.h>

enum { MAX_KEY_BYTES = 1024 };

static guint hash_track(const void *key)
{
    const Track *track = key;
    return (guint)track->pid * 65599 + (guint)track->tid;
}

static gboolean same_track(const void *left, const void *right)
{
    const Track *a = left, *b = right;
    return a->pid == b->pid && a->tid == b->tid;
}

static void free_track(void *track)
{
    g_array_unref(((Track *)track)->slices);
    g_free(track);
}

Intake *intake_new(void)
{
    Intake *intake = g_new(Intake, 1);
    *intake = (Intake){.tracks = g_ptr_array_new_with_free_func(free_track),
                       .labels = g_array_new(false, false, sizeof(Label)),
                       .frames = g_array_new(false, false, sizeof(FrameSighting)),
                       .profiles = profiles_new(),
                       .start_mark_us = -INFINITY,
                       .end_mark_us = INFINITY,
                       .track_set = g_hash_table_new(hash_track, same_track),
                       .processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                       .label_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .texts = g_string_chunk_new(4096),
                       .scratch = g_string_new(NULL),
                       .key = g_string_new(NULL)};
    g_array_append_vals(intake->labels,
                        &(Label){.event = "", .name = "(other events)", .url = "", .line = -1, .column = -1}, 1);
    return intake;
}

void intake_free(Intake *intake)
{
    g_ptr_array_unref(intake->tracks);
    g_array_unref(intake->labels);
    g_array_unref(intake->frames);
    profiles_free(intake->profiles);
    g_hash_table_unref(intake->track_set);
    g_hash_table_unref(intake->processes);
    g_hash_table_unref(intake->label_indexes);
    g_string_chunk_free(intake->texts);
    g_string_free(intake->scratch, true);
    g_string_free(intake->key, true);
    g_free(intake);
}

static const char *keep(Intake *intake, Span value)
{
    return g_string_chunk_insert_const(intake->texts, scan_text(value, intake->scratch));
}

static Track *find_track(Intake *intake, const Event *event)
{
    Track wanted = {.pid = scan_id(event->pid), .tid = scan_id(event->tid), .name = ""};
    if (intake->last_track && same_track(intake->last_track, &wanted))
        return intake->last_track;
    Track *track = g_hash_table_lookup(intake->track_set, &wanted);
    if (!track && intake->tracks->len < INTAKE_MAX_THREADS) {
        track = g_memdup2(&wanted, sizeof wanted);
        track->slices = g_array_new(false, false, sizeof(Slice));
        if (!(track->process = g_hash_table_lookup(intake->processes, &track->pid))) {
            track->process = g_memdup2(&(Process){track->pid, "", -INFINITY}, sizeof(Process));
            g_hash_table_insert(intake->processes, &track->process->pid, track->process);
        }
        g_hash_table_add(intake->track_set, track);
        g_ptr_array_add(intake->tracks, track);
    }
    return intake->last_track = track;
}

static Span data_of(const Event *event)
{
    return scan_member(event->args, "data");
}

/* --- Labels */

/* What tells events of one name apart. */
typedef struct {
    Span function, url, line, column, client;
} Details;

static Details read_details(const Event *event)
{
    Details details = {0};
    for (Span rest = data_of(event), name, value; scan_next_member(&rest, &name, &value);) {
        Span *into = scan_is(name, "functionName")   ? &details.function
                     : scan_is(name, "url")          ? &details.url
                     : scan_is(name, "lineNumber")   ? &details.line
                     : scan_is(name, "columnNumber") ? &details.column
                     : scan_is(name, "renderer_pid") ? &details.client
                                                     : NULL;
        if (into)
            *into = value;
    }
    return details;
}

/* Events count from 1. */
static int32_t read_position(Span value)
{
    double position = scan_number(value);
    return position >= 1 && position <= INT32_MAX ? (int32_t)position - 1 : -1;
}

static void extend_key(GString *key, Span part)
{
    if (part.length)
        g_string_append_len(key, part.start, (gssize)MIN(part.length, MAX_KEY_BYTES));
    g_string_append_c(key, ',');
}

/* Past the limit, a name that is of no activity becomes label 0. */
static uint32_t add_label(Intake *intake, const Event *event, const Details *details)
{
    Label label = {.line = read_position(details->line),
                   .column = read_position(details->column),
                   .client_pid = scan_id(details->client)};
    label.role = activity_classify(scan_text(event->name, intake->scratch), &label.activity);
    if (label.role == ROLE_NONE && intake->labels->len >= INTAKE_MAX_LABELS)
        return 0;
    label.url = keep(intake, details->url);
    label.event = keep(intake, event->name);
    label.name = *label.url && details->function.length ? keep(intake, details->function) : label.event;
    g_array_append_val(intake->labels, label);
    g_hash_table_insert(intake->label_indexes, g_strdup(intake->key->str), GUINT_TO_POINTER(intake->labels->len - 1));
    return intake->labels->len - 1;
}

static uint32_t find_label(Intake *intake, const Event *event)
{
    Details details = {0};
    bool is_script = scan_is(event->name, "\"EvaluateScript\"");
    extend_key(g_string_truncate(intake->key, 0), event->name);
    if ((is_script || scan_is(event->name, "\"FunctionCall\"") || scan_is(event->name, "\"GPUTask\"")) &&
        intake->labels->len < INTAKE_MAX_LABELS / 2) {
        details = read_details(event);
        /* Where a script starts is the place of none of its functions. */
        if (is_script)
            details = (Details){.url = details.url};
        const Span parts[] = {details.function, details.url, details.line, details.column, details.client};
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            extend_key(intake->key, parts[i]);
    }
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(intake->label_indexes, intake->key->str));
    return index ? index : add_label(intake, event, &details);
}

/* --- Events */

static void add_slice(Intake *intake, Track *track, const Event *event, char phase, double at_us)
{
    double length_us = phase == 'X' && event->dur.length ? scan_number(event->dur) : 0;
    /* Perfetto gives -1 to an event that never ended. */
    if (length_us == -1) {
        length_us = 0;
        phase = 'B';
    }
    if (isnan(at_us) || !(length_us >= 0)) {
        intake->damaged_events++;
        return;
    }
    Slice slice = {at_us,
                   at_us + length_us,
                   scan_number(phase == 'X' ? event->tdur : event->tts),
                   phase == 'E' && !event->name.length ? 0 : find_label(intake, event),
                   phase,
                   false};
    intake->has_thread_clock |= !isnan(slice.cpu_us);
    if (slice.end_us > track->process->last_us)
        track->process->last_us = slice.end_us;
    g_array_append_val(track->slices, slice);
}

/* An event of several categories is there if any one of them is on, so it shows nothing. */
static void note_category(Intake *intake, Span category)
{
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        if (!intake->has_category[activity])
            intake->has_category[activity] = span_is(category, activity_category(activity));
}

static void add_frame(Intake *intake, Span data, const char *id_key, gint64 pid, bool is_traced)
{
    if (intake->frames->len == INTAKE_MAX_FRAMES)
        return;
    FrameSighting frame = {.id = keep(intake, scan_member(data, id_key)),
                           .parent = keep(intake, scan_member(data, "parent")),
                           .pid = pid,
                           .is_traced = is_traced};
    const char *url = scan_text(scan_member(data, "url"), intake->scratch);
    frame.is_inner = *frame.parent || span_is(scan_member(data, "isMainFrame"), "false");
    frame.is_blank = !*url || g_str_equal(url, "about:blank");
    frame.is_internal = g_str_has_prefix(url, "chrome") || g_str_has_prefix(url, "devtools:");
    g_array_append_val(intake->frames, frame);
}

static void add_traced_frame(Intake *intake, Span data)
{
    add_frame(intake, data, "frame", scan_id(scan_member(data, "processId")), true);
}

static void note_frames(Intake *intake, const Track *track, const Event *event, Span name)
{
    if (scan_is(name, "TracingStartedInBrowser")) {
        for (Span rest = scan_member(data_of(event), "frames"), frame; scan_next_item(&rest, &frame);)
            add_traced_frame(intake, frame);
    } else if (scan_is(name, "FrameCommittedInBrowser") || scan_is(name, "ProcessReadyInBrowser")) {
        add_traced_frame(intake, data_of(event));
    } else if (scan_is(name, "TracingStartedInPage")) {
        add_frame(intake, data_of(event), "page", track->pid, true);
    } else if (scan_is(name, "CommitLoad")) {
        add_frame(intake, data_of(event), "frame", track->pid, false);
    }
}

static void note_marks(Intake *intake, const Track *track, const Event *event, Span name, double at_us)
{
    if (scan_is(name, "TimeStamp"))
        name = outline_inside(scan_member(data_of(event), "message"), '"');
    if (isnan(at_us))
        return;
    if (scan_is(name, TRACE_START_MARK) && (isinf(intake->start_mark_us) || at_us < intake->start_mark_us))
        intake->start_mark_us = at_us;
    else if (scan_is(name, TRACE_END_MARK) && (isinf(intake->end_mark_us) || at_us > intake->end_mark_us))
        intake->end_mark_us = at_us;
    else
        return;
    if (!intake->marking_track || scan_is(name, TRACE_END_MARK))
        intake->marking_track = track;
    add_frame(intake, data_of(event), "frame", track->pid, true);
}

static void note_metadata(Intake *intake, Track *track, const Event *event, Span name)
{
    if (scan_is(name, "thread_name"))
        track->name = keep(intake, scan_member(event->args, "name"));
    else if (scan_is(name, "process_name"))
        track->process->name = keep(intake, scan_member(event->args, "name"));
    else if (scan_is(name, "trace_buffer_overflowed"))
        intake->has_lost_events = true;
}

bool intake_add(Intake *intake, const Event *event, GError **error)
{
    if (event->ph.length != strlen("\"X\""))
        return true;
    intake->events++;
    Track *track = find_track(intake, event);
    if (!track)
        return error_set(error, "it has more than %d threads: trace one page", INTAKE_MAX_THREADS);
    char phase = event->ph.start[1];
    Span name = outline_inside(event->name, '"');
    double at_us = scan_number(event->ts);
    if (phase == 'M') {
        note_metadata(intake, track, event, name);
        return true;
    }
    note_category(intake, outline_inside(event->cat, '"'));
    note_frames(intake, track, event, name);
    note_marks(intake, track, event, name, at_us);
    if (phase == 'X' || phase == 'B' || phase == 'E')
        add_slice(intake, track, event, phase, at_us);
    else if (scan_is(name, "Profile") || scan_is(name, "ProfileChunk") || scan_is(name, "CpuProfile"))
        return profiles_add(intake->profiles, track, event, error);
    return intake->labels->len < 2 * INTAKE_MAX_LABELS ||
           error_set(error, "its events have more than %d names, unlike Chrome's", 2 * INTAKE_MAX_LABELS);
}
