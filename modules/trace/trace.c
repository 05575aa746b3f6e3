/* The outer form of the file: a list of events, an object that holds one, or a CPU profile. */
#include "modules/trace/trace.h"

#include "modules/trace/doubts.h"
#include "modules/trace/foreign.h"
#include "modules/trace/source.h"
#include "modules/trace/summary.h"

enum { MAX_METADATA_VALUES = 1000 * 1000 };

typedef struct {
    Source *source;
    Intake *intake;
    bool has_list;
    bool is_unclosed;
    bool is_profile;
    Span wrapped; /* the profile, if the file is a whole answer of Profiler.stop */
    GBytes **metadata;
    const char *foreign; /* what it is, if it has no list of events */
} Reading;

/* Takes one piece from the start of `rest`. If it is cut short, it is called again with more. */
typedef OutlineStep Taker(Span *rest, void *piece);

static OutlineStep take_value(Span *rest, void *piece)
{
    return scan_value(rest, piece);
}

static OutlineStep take_key(Span *rest, void *piece)
{
    return scan_key(rest, piece);
}

static Span *member_of(Event *event, Span key, Span *other)
{
    return scan_is(key, "ph")                          ? &event->ph
           : scan_is(key, "ts")                        ? &event->ts
           : scan_is(key, "pid")                       ? &event->pid
           : scan_is(key, "tid")                       ? &event->tid
           : scan_is(key, "cat")                       ? &event->cat
           : scan_is(key, "dur")                       ? &event->dur
           : scan_is(key, "tts")                       ? &event->tts
           : scan_is(key, "name")                      ? &event->name
           : scan_is(key, "args")                      ? &event->args
           : scan_is(key, "tdur")                      ? &event->tdur
           : scan_is(key, "id") || scan_is(key, "id2") ? &event->id
                                                       : other;
}

/* An item that is no object leaves the event empty. */
static OutlineStep take_event(Span *rest, void *piece)
{
    Event *event = piece;
    Span key = {0}, other;
    *event = (Event){0};
    if (!scan_take(rest, '{'))
        return scan_value(rest, &other);
    if (scan_take(rest, '}'))
        return OUTLINE_VALUE;
    do {
        OutlineStep step = scan_key(rest, &key);
        if (step != OUTLINE_VALUE || (step = scan_value(rest, member_of(event, key, &other))) != OUTLINE_VALUE)
            return step;
    } while (scan_take(rest, ','));
    return scan_expect(rest, '}');
}

static bool refuse(const Source *source, OutlineStep step, const char *at, GError **error)
{
    if (step == OUTLINE_CUT_SHORT)
        return error_set(error, "it is cut short, after %zu bytes: save or copy it again",
                         source_offset(source, source->rest.start + source->rest.length));
    if (step == OUTLINE_TOO_DEEP)
        return error_set(error, "it nests more than %d deep, at byte %zu", OUTLINE_MAX_DEPTH,
                         source_offset(source, at));
    return error_set(error, "it is not valid JSON, at byte %zu: save or copy it again", source_offset(source, at));
}

/* The piece points into the window until the next call. */
static bool take(Source *source, Taker *taker, void *piece, GError **error)
{
    for (;;) {
        Span rest = source->rest;
        OutlineStep step = taker(&rest, piece);
        if (step == OUTLINE_VALUE) {
            source->rest = rest;
            return true;
        }
        if (step != OUTLINE_CUT_SHORT || source->is_whole)
            return refuse(source, step, rest.start, error);
        if (!source_extend(source, error))
            return false;
    }
}

/* After it, `rest` is empty only at the end of the file. */
static bool skip_space(Source *source, GError **error)
{
    while (scan_peek(&source->rest) < 0 && !source->is_whole)
        if (!source_extend(source, error))
            return false;
    return true;
}

static bool take_byte(Source *source, char wanted, GError **error)
{
    if (!skip_space(source, error))
        return false;
    OutlineStep step = scan_expect(&source->rest, wanted);
    return step == OUTLINE_VALUE || refuse(source, step, source->rest.start, error);
}

/* The format lets a bare list end without its bracket, and some writers leave a comma before it. */
static bool read_events(Reading *reading, bool is_bare, GError **error)
{
    Source *source = reading->source;
    reading->has_list = true;
    source->is_held = false;
    if (!take_byte(source, '[', error))
        return false;
    for (bool wants_comma = false;; wants_comma = !wants_comma) {
        if (!skip_space(source, error))
            return false;
        reading->is_unclosed = is_bare && !source->rest.length && reading->intake->events;
        if (reading->is_unclosed || scan_take(&source->rest, ']'))
            return true;
        Event event;
        if (wants_comma ? !take_byte(source, ',', error)
                        : !take(source, take_event, &event, error) || !intake_add(reading->intake, &event, error))
            return false;
    }
}

static bool read_member(Reading *reading, GError **error)
{
    Source *source = reading->source;
    Span key = {0}, value = {0};
    if (!take(source, take_key, &key, error))
        return false;
    if (scan_is(key, "traceEvents"))
        return read_events(reading, false, error);
    if (!reading->foreign)
        reading->foreign = foreign_by_key(key);
    /* A heap snapshot has nodes too. */
    reading->is_profile = !reading->has_list && (scan_is(key, "nodes") || scan_is(key, "head"));
    if (reading->is_profile)
        return true;
    bool is_wrapped = scan_is(key, "profile") && !reading->has_list;
    bool is_metadata = scan_is(key, "metadata") && !*reading->metadata;
    if (!take(source, take_value, &value, error))
        return false;
    reading->is_profile = is_wrapped && scan_member(value, "nodes").length;
    if (reading->is_profile)
        reading->wrapped = value;
    if (is_metadata)
        *reading->metadata = g_bytes_new(value.start, value.length);
    return true;
}

static bool read_object(Reading *reading, GError **error)
{
    Source *source = reading->source;
    if (!take_byte(source, '{', error) || !skip_space(source, error))
        return false;
    if (scan_take(&source->rest, '}'))
        return true;
    do {
        if (!read_member(reading, error))
            return false;
        if (reading->is_profile)
            return true;
        if (!skip_space(source, error))
            return false;
    } while (scan_take(&source->rest, ','));
    return take_byte(source, '}', error);
}

static bool read_outline(Reading *reading, GError **error)
{
    Source *source = reading->source;
    const char *foreign = foreign_by_start(source->rest);
    if (foreign)
        return error_set(error, "%s", foreign);
    if (source->rest.length >= 3 && memcmp(source->rest.start, "\xEF\xBB\xBF", 3) == 0)
        source->rest = (Span){source->rest.start + 3, source->rest.length - 3};
    source->is_held = true;
    if (!skip_space(source, error))
        return false;
    int first = scan_peek(&source->rest);
    if (first != '[' && first != '{')
        return error_set(error, "it is %s: " FOREIGN_CURE, first < 0 ? "empty" : "not JSON");
    bool is_read = first == '[' ? read_events(reading, true, error) : read_object(reading, error);
    if (reading->foreign && !reading->has_list) {
        g_clear_error(error);
        return error_set(error, "%s", reading->foreign);
    }
    if (!is_read || reading->is_profile)
        return is_read;
    if (!reading->intake->events)
        return error_set(error, first == '{' && reading->has_list
                                    ? "it is a trace with no events: record it again"
                                    : "it is JSON, but neither a trace nor a CPU profile: " FOREIGN_CURE);
    return skip_space(source, error) &&
           (!source->rest.length || refuse(source, OUTLINE_MALFORMED, source->rest.start, error));
}

static CallTree *read_profile(const Reading *reading, GError **error)
{
    Source *source = reading->source;
    if (reading->wrapped.length)
        return tree_parse(reading->wrapped.start, reading->wrapped.length, error);
    while (!source->is_whole && source_window(source).length <= TREE_MAX_BYTES)
        if (!source_extend(source, error))
            return NULL;
    Span text = source_window(source);
    return tree_parse(text.start, text.length, error);
}

static bool read_any(const char *path, Trace **trace, CallTree **profile, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    g_autoptr(Intake) intake = intake_new();
    g_autoptr(GBytes) metadata = NULL;
    Reading reading = {.source = source, .intake = intake, .metadata = &metadata};
    if (!source || !read_outline(&reading, error))
        return false;
    if (reading.is_profile)
        return (*profile = read_profile(&reading, error)) != NULL;
    g_clear_pointer(&source, source_free);
    if (!(*trace = summary_new(intake, error)))
        return false;
    (*trace)->metadata = g_steal_pointer(&metadata);
    doubts_check_buffers(*trace);
    if (reading.is_unclosed)
        doubts_add(*trace, "The list of events is not closed, so the file may be cut short.");
    return true;
}

bool trace_read_any(const char *path, Trace **trace, CallTree **profile, GError **error)
{
    *trace = NULL;
    *profile = NULL;
    if (read_any(path, trace, profile, error))
        return true;
    g_prefix_error(error, "cannot read %s: ", path);
    return false;
}

json_t *trace_metadata(const Trace *trace, const char *key)
{
    if (!trace->metadata)
        return NULL;
    Span rest = scan_member((Span){g_bytes_get_data(trace->metadata, NULL), g_bytes_get_size(trace->metadata)}, key);
    Outlined value;
    if (outline_value(&rest, &value) != OUTLINE_VALUE || value.values > MAX_METADATA_VALUES)
        return NULL;
    g_autofree char *text = g_strndup(value.text.start, value.text.length);
    return json_parse_from_script(text, JSON_DECODE_ANY, NULL);
}
