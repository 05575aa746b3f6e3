/* What a client of the browser does during one load, beyond watching it: coverage, a profile, input. It slows the page,
 * so the times of such a load are not to be used. Any hook may be NULL, and one that fails ends the load. The client
 * frees what they made, as `finish` is not reached then. */
#pragma once

#include "browser/tab.h"

struct Instrument {
    bool (*start)(void *data, Tab *tab, GError **error); /* the tab is open, and about to navigate */

    /* Each event of the tab, its frames and its workers, until it has settled and been used. May post commands, but not
     * wait. */
    void (*note_event)(void *data, Tab *tab, const DevtoolsEvent *event);
    bool (*step)(void *data, Tab *tab, GError **error); /* every 20 ms or so; may wait */

    /* The page has settled and its load has been measured; the requests, errors and state that follow still join the
     * Load. With this hook a page that paints only what is no LCP, such as a canvas, is valid. */
    bool (*use)(void *data, Tab *tab, GError **error);

    bool (*finish)(void *data, Tab *tab, const Load *load, GError **error); /* settled, with `load` filled in */
    void (*end)(void *data, Tab *tab); /* after `start`, however the load went: the tab is about to close */
    void *data;
    bool names_scripts; /* ours get URLs, by which a trace tells them from the page's */
};

/* What to append to the text of our script of that `name`, a literal. `instrument` may be NULL. */
#define instrument_script_ending(instrument, name) \
    ((instrument) && (instrument)->names_scripts ? "\n//# sourceURL=reprise:" name : "")
