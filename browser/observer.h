/* What the page itself can tell: its paints, long tasks, marks and errors. This is the other end of observe.js. */
#pragma once

#include "browser/settle.h"
#include "browser/tab.h"

typedef struct {
    Tab *tab;
    Load *load;
    Settle *settle;
    guint documents;   /* that the main frame has had */
    double painted_ms; /* when we heard of the last LCP; NAN before */
    bool needs_no_lcp; /* any contentful paint will do */
    json_t *report;    /* the last that the page gave */
} Observer;

/* Call before navigating. Checks the options' ignore_lcp. The arguments must outlive it. */
Observer *observer_install(Tab *tab, Load *load, Settle *settle, GError **error);
void observer_free(Observer *observer);

void observer_note_event(Observer *observer, const DevtoolsEvent *event);

/* One line for the arguments of a console call. The caller frees it. */
char *observer_describe_call(const json_t *arguments);

/* Asks the page for its report, which waits for its main thread, and tells `settle` if that was busy. The report is
 * NULL afterwards if the document went away meanwhile. */
bool observer_ask(Observer *observer, double timeout_ms, GError **error);

/* Call once the load is over, while its events are still being passed on. */
bool observer_collect_errors(Observer *observer, GError **error);

/* Fills in the load from the report. After a redirect by script or meta refresh, times still count from the first
 * navigation, as the user has been waiting since then. */
bool observer_finish(Observer *observer, GError **error);
