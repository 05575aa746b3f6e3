/* Private to wire_reader.c, which puts a trace's events in order: what each of them means for the WireLog. */
#pragma once

#include "browser/wire.h"

/* A connect job, socket, session or request of the net log. */
typedef struct {
    char *identity; /* its type and start time; a later source may take over its track */
    double first_us;
    WireConnection *connection; /* a socket's own, or a session's */
    double verify_start_us, settings_sent_us;
    GHashTable *streams; /* a session's: stream id -> WireRequest * */
    char *method, *url;  /* a request's current hop; a connect job has its origin as its url */
    WireRequest *request;
    bool filtered; /* its body has a content encoding */
} Source;

struct WireReader {
    WireLog *log;
    GArray *events; /* a trace is in order only within each track */
    GPtrArray *sources;
    GHashTable *tracks; /* track id -> its current Source */
    GHashTable *unsent; /* "METHOD URL" -> GQueue of WireRequest * that wait for their HEADERS frame */
    const Source *last_job;
    WireConnection *last_decrypted;
    WireRequest *writing; /* an HTTP/1.1 request that waits for its write */
    WireRequest *writing_http3;
};

typedef struct Event Event;
typedef void Handler(WireReader *reader, const Event *event);

struct Event {
    Handler *handle;
    Source *source;
    double at_us;
    double bytes;   /* if it is only a count of bytes, as most are */
    json_t *params; /* otherwise; owned */
};

/* What to do with the event of that name, or with the end of its span; NULL if nothing. */
Handler *wire_events_handler(const char *name, bool at_end);

/* What to do with any event of a connect job. */
void wire_events_note_job(WireReader *reader, const Event *event);
