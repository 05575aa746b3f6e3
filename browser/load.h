/* Load a page and observe it. A load ends when the page has settled: its load event has fired, it has painted, no
 * request that could still change the picture is in flight, and nothing has happened for `settle_ms`.
 *
 * Times are in ms from the start of navigation, and NAN for what did not happen. After a redirect by script or meta
 * refresh, they still count from the first navigation. A Load owns all that it points to.
 */
#pragma once

#include "base/state.h"
#include "browser/browser.h"
#include "browser/film.h"
#include "browser/wire.h"

#include <stdint.h>

enum { LOAD_WIDTH = 1280, LOAD_HEIGHT = 900, LOAD_SETTLE_MS = 600, LOAD_TIMEOUT_MS = 90000, LOAD_ATTEMPTS = 3 };

typedef struct {
    char *name; /* lower case */
    char *value;
} LoadHeader;

typedef struct {
    double after_ms;      /* since its request began */
    const char *priority; /* interned */
} PriorityChange;

/* Whether a request held up rendering, by the page's resource timing. */
typedef enum { BLOCKING_UNKNOWN, BLOCKING_NO, BLOCKING_YES } Blocking;

/* One hop of one request, by the page, its frames or its workers. Only http and https. */
typedef struct {
    char *method;
    char *url;
    char *type;   /* DevTools' resource type; "Preflight" for one */
    bool is_page; /* the main frame's final document */
    char *initial_priority, *priority;
    GArray *priority_changes; /* PriorityChange; NULL if there were none */
    char *initiator_type;
    int initiator_line, initiator_column; /* in initiator_url, from 1; 0 if unknown */
    char *initiator_url;                  /* NULL if none */
    char **initiator_stack; /* the URL of each script on the stack that made it, once, innermost first; or NULL */

    Blocking blocking;
    int status;      /* 0 if no response came */
    char *failure;   /* Chrome's error, or NULL */
    bool blocked;    /* by LoadOptions.block */
    bool on_network; /* false if a cache or Chrome itself answered, as it does for an internal redirect */
    char *protocol;  /* "h2", "http/1.1", "h3"; NULL if no response came */
    GArray *headers; /* LoadHeader: the response's, one for each value */
    GArray *hints;   /* LoadHeader: those of a 103 Early Hints; NULL if there was none */
    uint64_t header_bytes, transfer_bytes;
    double start_ms, sent_ms, first_byte_ms, end_ms;

    bool has_request_body;
    GBytes *request_body; /* NULL if it could not be had; without LoadOptions.bodies, only if its event carried it */
    char *request_content_type;

    /* With LoadOptions.bodies: */
    GBytes *body;       /* decoded; NULL if the response has none or it could not be had */
    char *body_failure; /* why it could not be had, or NULL */
    bool still_open;    /* `body` is what had come of a stream when the load ended */
} LoadRequest;

/* A long task, a user-timing mark (no duration) or a measure. */
typedef struct {
    char *name;
    double start_ms, duration_ms;
} LoadSpan;

typedef struct {
    char *final_url;
    double origin_us; /* the start of navigation on the clock of `wire` */
    double ttfb_ms, fcp_ms, lcp_ms, load_ms;
    double cls;
    char *lcp_element; /* such as "h1.title", never the page's text; NULL if unknown */
    char *lcp_url;     /* the image, or NULL */
    double lcp_size;
    /* What of that paint was a placeholder: NULL, or "removed", "text", "image" or "background"; interned. */
    const char *lcp_replaced;
    bool last_paint_ignored; /* Chrome's last LCP entry was in ignore_lcp, so it timed no smaller paint after that */

    GPtrArray *requests; /* LoadRequest *, by start */
    GArray *long_tasks;  /* LoadSpan */
    GArray *user_timing; /* LoadSpan */
    GPtrArray *errors;   /* char *: uncaught exceptions and console.error */
    char **ready;        /* with LoadOptions.ready: the names that window.__ready holds; else NULL */

    GPtrArray *sockets; /* LoadSocket *, of browser/sockets.h */
    bool opened_web_socket, has_service_worker;
    GPtrArray *service_workers; /* char *: the script of each that was started */

    double clock_ms; /* Unix time, as the page saw it, at the start of navigation */
    char *time_zone; /* NULL if unknown */
    char *languages; /* navigator.languages with commas between; NULL if unknown */

    /* Real values: the cookies that the load sent or set, and its documents' items. */
    SiteState *state_before, *state_after;
    bool headers_intercepted; /* LoadOptions.headers held up each request to the origin */

    char *rating; /* navigator.connection.effectiveType, or NULL */
    int local_storage_keys;
    GPtrArray *cookie_names; /* char * */
    GPtrArray *secrets;      /* char *: cookie values, LoadOptions.headers, and request headers named as credentials */

    double spare_cores; /* the cores that other programs left to Chrome and us, on average, up to the LCP */
    WireLog *wire;      /* with LoadOptions.wire */
    Film *film;         /* with LoadOptions.film */
} Load;

typedef struct Instrument Instrument; /* of browser/instrument.h */

typedef struct {
    const char *url;
    const char *const *cookies;   /* "name=value" for the host of `url`; NULL-terminated, or NULL */
    const SiteState *state;       /* cookies and stored items to start with, under `cookies`; or NULL */
    const char *const *headers;   /* "name: value", sent to the origin of `url` alone; NULL-terminated, or NULL */
    const char *const *block;     /* hosts or parts of URLs; NULL-terminated, or NULL */
    const char *ignore_lcp;       /* a CSS selector: what is in it is not the LCP; or NULL */
    const char *gate;             /* the load goes on until a fetch or XHR with this in its URL has ended; or NULL */
    double settle_ms;             /* 0: LOAD_SETTLE_MS */
    double timeout_ms;            /* 0: LOAD_TIMEOUT_MS */
    double cpu_slowdown;          /* 0 or 1: none */
    int width, height;            /* 0: LOAD_WIDTH, LOAD_HEIGHT */
    bool warm_storage;            /* load the page once first, unmeasured, and keep only its storage and cookies */
    bool bodies;                  /* keep bodies; such a load's times are not to be used */
    bool wire;                    /* keep what the network stack saw */
    bool film;                    /* keep pictures; such a load's times are not to be used. Not with `wire` */
    bool ready;                   /* read window.__ready, once the load is over */
    const Instrument *instrument; /* or NULL */

    /* For the page, its frames and its workers. */
    double clock_ms;       /* the Unix time from which Date runs on; 0: the real one */
    uint64_t random_seed;  /* 0: none */
    double random_turn;    /* from 0 to 1: added to each Math.random of that seed, modulo 1. It gives other ids too */
    const char *time_zone; /* NULL: this machine's */
    const char *languages; /* as in Load; NULL: Chrome's own */

    bool empty_service_workers; /* each gets an empty script, without a request, so it registers and does nothing */

    /* Called, if set, just before each navigation, with no page of ours loading. */
    void (*before_navigation)(void *data, bool measured);
    void *data;
} LoadOptions;

/* One cold load in a browser context of its own, or in a tab of the user's profile with the cache off. A load that
 * cannot be measured (no LCP, a hidden or crashed page, one that never settles) fails with ERROR_INVALID_LOAD. */
Load *load_page(Browser *browser, const LoadOptions *options, GError **error);

/* load_page, up to LOAD_ATTEMPTS times while the load is invalid. Logs each retry with its reason. */
Load *load_page_valid(Browser *browser, const LoadOptions *options, GError **error);

/* Opens an empty stand-in document on the origin of options->url, without a request, and awaits there the JavaScript
 * `function` called with `argument`. Returns what the network stack saw meanwhile. Heeds cookies, state, headers and
 * timeout_ms. */
WireLog *load_script(Browser *browser, const LoadOptions *options, const char *function, const json_t *argument,
                     GError **error);

/* Why a load with these `spare_cores` was slowed by other programs, or NULL if it was not. The caller frees it. */
char *load_starvation(double spare_cores, guint cores);

/* One in which nothing happened. */
Load *load_new(void);
void load_free(Load *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Load, load_free)
