/* Finds the source of each event of a trace, and handles the events in order of time. */
#include "browser/wire_events.h"

#include <math.h>

static void free_source(void *data)
{
    Source *source = data;
    g_free(source->identity);
    g_free(source->method);
    g_free(source->url);
    g_clear_pointer(&source->streams, g_hash_table_unref);
    g_free(source);
}

static Source *source_of(WireReader *reader, const json_t *json)
{
    /* A source whose number happens to be that of a thread, as in a container it may, is filed under that thread. */
    char thread[G_ASCII_DTOSTR_BUF_SIZE];
    const char *track = json_text_at(json_object_get(json, "id2"), "local");
    if (!track)
        track = g_ascii_dtostr(thread, sizeof thread, json_number_at(json, "tid", 0));
    const json_t *args = json_object_get(json, "args");
    const char *type = json_text_at(args, "source_type");
    const char *start = json_text_at(json_object_get(args, "params"), "source_start_time");
    Source *source = g_hash_table_lookup(reader->tracks, track);
    if (!type)
        return source;
    /* Sources that are older than the trace, such as open connections, all share the track of their type. */
    g_autofree char *identity = g_strconcat(track, " ", type, start, NULL);
    if (!source || !g_str_equal(source->identity, identity)) {
        source = g_hash_table_lookup(reader->tracks, identity);
        if (!source) {
            source = g_new0(Source, 1);
            source->identity = g_steal_pointer(&identity);
            source->first_us = json_number_at(json, "ts", NAN);
            g_ptr_array_add(reader->sources, source);
            g_hash_table_insert(reader->tracks, g_strdup(source->identity), source);
        }
        g_hash_table_insert(reader->tracks, g_strdup(track), source);
    }
    if (g_str_has_suffix(type, "CONNECT_JOB"))
        g_array_append_val(reader->events,
                           ((Event){wire_events_note_job, source, json_number_at(json, "ts", 0), 0, NULL}));
    return source;
}

WireReader *wire_reader_new(void)
{
    WireReader *reader = g_new0(WireReader, 1);
    reader->log = wire_log_new();
    reader->events = g_array_new(FALSE, FALSE, sizeof(Event));
    reader->sources = g_ptr_array_new_with_free_func(free_source);
    reader->tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reader->unsent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    return reader;
}

static void keep(WireReader *reader, const char *name, bool at_end, Event event)
{
    event.handle = wire_events_handler(name, at_end);
    if (!event.handle)
        return;
    event.bytes = json_number_at(event.params, "byte_count", -json_number_at(event.params, "delta", 0));
    event.params = event.bytes == 0 ? json_incref(event.params) : NULL;
    g_array_append_val(reader->events, event);
}

void wire_reader_add(WireReader *reader, const json_t *events)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *json = json_array_get(events, i);
        const char *name = json_text_at(json, "name"), *phase = json_text_at(json, "ph");
        Event event = {.source = source_of(reader, json),
                       .at_us = json_number_at(json, "ts", 0),
                       .params = json_object_get(json_object_get(json, "args"), "params")};
        if (!name || !phase || !event.source)
            continue;
        keep(reader, name, g_ascii_tolower(*phase) == 'e', event);
        event.at_us += json_number_at(json, "dur", 0);
        if (*phase == 'X') /* a span in one event */
            keep(reader, name, true, event);
    }
}

static int compare_events(const void *left, const void *right)
{
    const Event *a = left, *b = right;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

static void set_connection(G_GNUC_UNUSED void *stream, void *request, void *connection)
{
    ((WireRequest *)request)->connection = connection;
}

static int compare_sent(const void *left, const void *right)
{
    double a = (*(WireRequest *const *)left)->sent_us, b = (*(WireRequest *const *)right)->sent_us;
    return (a > b) - (a < b);
}

WireLog *wire_reader_finish(WireReader *reader)
{
    g_array_sort(reader->events, compare_events);
    for (guint i = 0; i < reader->events->len; i++) {
        const Event *event = &g_array_index(reader->events, Event, i);
        event->handle(reader, event);
        json_decref(event->params);
    }
    g_array_unref(reader->events);
    for (guint i = 0; i < reader->sources->len; i++) {
        const Source *source = reader->sources->pdata[i];
        if (source->streams)
            g_hash_table_foreach(source->streams, set_connection, source->connection);
    }
    WireLog *log = reader->log;
    g_ptr_array_sort(log->requests, compare_sent);
    g_hash_table_unref(reader->unsent);
    g_hash_table_unref(reader->tracks);
    g_ptr_array_unref(reader->sources);
    g_free(reader);
    return log;
}
