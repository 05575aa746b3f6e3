/* Plays a workload once a load is over, and gathers what that asks of the network. The load itself is left as it would
 * be without the workload. */
#pragma once

#include "browser/workload/workload.h"
#include "recorder/observed.h"

/* It owns all that it points to. */
typedef struct {
    /* With LoadOptions.bodies, the requests after the load; else all of the visit, with `wire`. Its sockets, state and
     * secrets are always those of the whole visit. With bodies, it is of no use after a rejection. */
    Load *load;
    char *rejection;      /* as in Playing */
    GPtrArray *passwords; /* as in Playing */
} Sequel;

void sequel_clear(Sequel *sequel);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sequel, sequel_clear)

typedef struct {
    const Workload *workload;
    Browser *browser;
    Loader *loader;
    const void *data; /* the loader's */
} SequelSetup;

/* Returns the load, and fills the zeroed `sequel`. `options` ask for no wire. Whatever fails, the workload is not
 * played again. */
Load *sequel_play(const SequelSetup *setup, const LoadOptions *options, Sequel *sequel, GError **error);
