/* One tab, with the cross-site frames and workers that it starts. It answers the page's dialogs; if the page crashes
 * or closes, the present wait fails with ERROR_INVALID_LOAD. Commands take their `params`. */
#pragma once

#include "browser/context.h"

enum { TAB_BODY_MAX = 128 * 1024 * 1024, TAB_BODIES_MAX = 1024 * 1024 * 1024 };

typedef struct {
    Context *context;
    Devtools *devtools;
    const LoadOptions *options;
    char *id; /* of the target, and of its main frame */
    char *session;
    GHashTable *sessions; /* its own, and those of its frames and workers */
    GHashTable *emptied;  /* the sessions of service workers that get an empty script */
    guint workers;        /* that have started */
    bool watches_network;
    bool stands_in; /* see intercept.h */
} Tab;

/* Opens about:blank. `context` and `options` must outlive the tab. */
Tab *tab_open(Context *context, const LoadOptions *options, GError **error);
void tab_close(Tab *tab);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tab, tab_close)

/* Turns on network events, with the options' `block`, `headers` and `bodies`, here and in each frame and worker to
 * come. */
bool tab_watch_network(Tab *tab, GError **error);

bool tab_owns(const Tab *tab, const DevtoolsEvent *event);

/* The caller owns the result. */
json_t *tab_call(Tab *tab, const char *method, json_t *params, GError **error);
bool tab_run(Tab *tab, const char *method, json_t *params, GError **error);

/* Returns once the document's response has come. */
bool tab_navigate(Tab *tab, const char *url, GError **error);

/* The text of a call of the JavaScript `function` with `argument`, which may be NULL. The caller frees it. */
char *tab_call_text(const char *function, const json_t *argument);

/* Calls `function` with `argument` in the page and awaits its value, which the caller owns. If it throws, the error's
 * message is the exception's. */
json_t *tab_evaluate(Tab *tab, const char *function, const json_t *argument, GError **error);

/* One line for a DevTools ExceptionDetails. The caller frees it. */
char *tab_describe_exception(const json_t *details);

/* The options' timeout, or the usual one. */
double tab_timeout_ms(const Tab *tab);
