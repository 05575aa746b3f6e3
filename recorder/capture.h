/* All that was observed of a site, with no browser left in it: what an archive is made from. */
#pragma once

#include "recorder/fit.h"

/* It owns nothing. */
typedef struct {
    GPtrArray *runs;         /* Load *: the timing runs */
    GPtrArray *server_times; /* for each run, a GArray of ServerTimes in the order of its requests */
    Load *bodies;            /* the load that kept its bodies */

    /* With a workload, as in recorder/workload/sequel.h; else NULL. */
    Load *played;       /* what followed `bodies` */
    Load *timed_play;   /* another visit with the workload */
    GArray *play_times; /* ServerTimes, of its requests */
} Capture;

/* Whether the body load is also the only timing run, as in a HAR. */
bool capture_is_one_load(const Capture *capture);

/* The timing runs, then the body load, each once. The caller owns the array but not the loads. */
GPtrArray *capture_loads(const Capture *capture);

/* The same, and then the plays of a workload. */
GPtrArray *capture_loads_and_plays(const Capture *capture);

/* Whether a replay's server would be asked this request. */
bool capture_reaches_server(const LoadRequest *request);

/* Whether the page itself gave the request up. */
bool capture_was_cancelled(const LoadRequest *request);

/* A beacon or a report: nothing reads its response. */
bool capture_is_beacon(const LoadRequest *request);

/* A fetch or XHR. */
bool capture_is_call(const LoadRequest *request);

/* What an audio or video element loads. */
bool capture_is_media(const LoadRequest *request);

/* The first value of a response header, owned by the request; NULL if there is none. */
const char *capture_header(const LoadRequest *request, const char *name);

/* Whether the response is of server-sent events. */
bool capture_is_event_stream(const LoadRequest *request);

/* The request with is_page; NULL if there is none. */
const LoadRequest *capture_document(const Load *load);

/* The origin of the page and a '/'. The caller frees it. */
char *capture_root(const Load *load);
