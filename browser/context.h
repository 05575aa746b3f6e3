/* Where a load's tabs live. In a throwaway Chrome it is a browser context: cookies, storage, cache and sockets of its
 * own, all empty at first. In the user's it is their profile, and closing it puts back what opening it changed. */
#pragma once

#include "browser/instance.h"
#include "browser/load.h"

typedef struct {
    Browser *browser;
    Devtools *devtools;
    char *id; /* NULL for the user's profile */

    double clock_shift_ms;       /* what its pages add to the true time */
    const SiteState *last_state; /* what an earlier page left in it, or NULL; not owned */

    json_t *replaced_cookies; /* by identity: the cookie that was there, or null */
    json_t *replaced_items;   /* by origin, then key: the value that was there, or null */
    bool has_permissions;
} Context;

/* Checks options->url and headers, and sets options->state and cookies. Launches Chrome again if need be. */
Context *context_open(Browser *browser, const LoadOptions *options, GError **error);

/* Close its tabs first. Not even Ctrl-C cuts it short. */
void context_close(Context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_close)

/* Calls a method of the browser with `params`, which it takes, and this context's id. The caller owns the result. */
json_t *context_call(Context *context, const char *method, json_t *params, char **refusal, GError **error);
