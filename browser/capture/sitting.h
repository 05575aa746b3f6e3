/* The tab of one capture, with our scripts in it. This is the other end of clock.js, motion.js and rest.js.
 *
 * A call that fails without an error met a document that has just gone, and the next document may be asked. */
#pragma once

#include "browser/capture/capture.h"
#include "browser/capture/traffic.h"
#include "browser/requests.h"
#include "browser/tab.h"

typedef struct {
    Tab *tab;
    const CaptureOptions *options;
    Load *load; /* for its requests alone */
    Requests *requests;
    Traffic *traffic;
    Capture *capture; /* gets the errors of scripts, and `unsettled` */
    json_int_t world; /* the context of view.js, tour.js and facts.js in the present document; 0 if there is none yet */
    guint documents;  /* that the main frame has had */
    char *unreachable; /* the URL for which it shows Chrome's error page, or NULL */
    json_t *images;    /* request id: URL, of those that may be animated */
    double deadline_ms;
    bool is_asking;   /* a call awaits its answer */
    bool is_restless; /* it has once been given up on */
} Sitting;

/* Opens the URL of the tab's options. The arguments must outlive it. */
Sitting *sitting_open(Tab *tab, const CaptureOptions *options, Capture *capture, GError **error);
void sitting_close(Sitting *sitting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sitting, sitting_close)

/* Takes `params`. The caller owns the result. A page that does not answer fails with ERROR_INVALID_LOAD. */
json_t *sitting_call(Sitting *sitting, const char *method, json_t *params, GError **error);

/* The awaited value, which the caller owns, of a call such as "tour.next()" in our world, or of a method such as
 * "freeze()" of rest.js in the page's. */
json_t *sitting_ask(Sitting *sitting, const char *call, GError **error);
json_t *sitting_tell(Sitting *sitting, const char *call, GError **error);

bool sitting_resize(Sitting *sitting, int height, GError **error);

/* Returns when the page is at rest, or at the deadline. A `brief` rest ends without a quiet window. */
bool sitting_rest(Sitting *sitting, bool brief, GError **error);
