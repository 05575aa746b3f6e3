/* A browser context: cookies, storage, cache and sockets of its own, all empty at first. */
#pragma once

#include "browser/instance.h"
#include "browser/load.h"

typedef struct {
    Browser *browser;
    Devtools *devtools;
    char *id;
} Context;

/* Checks options->url and sets options->cookies. Launches Chrome again if need be. */
Context *context_open(Browser *browser, const LoadOptions *options, GError **error);

/* Closes its tabs too. */
void context_close(Context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_close)

/* Calls a method of the browser with `params`, which it takes, and this context's id. The caller owns the result. */
json_t *context_call(Context *context, const char *method, json_t *params, char **refusal, GError **error);
