/* Fits the network model to what Chrome's network stack saw, and frees the servers' times of the network's. It looks
 * at bytes and their arrival only, never at a paint. */
#pragma once

#include "archives/archive.h"
#include "browser/load.h"

typedef struct Fit Fit;

/* `loads` (Load *, each with `wire`) are the timing runs; `survey` and `probe` may be NULL. All must outlive the fit.
 */
Fit *fit_new(const GPtrArray *loads, const WireLog *survey, const WireLog *probe);
void fit_free(Fit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fit, fit_free)

/* Only the host groups and what their connections show by themselves, which is quick. The caller owns it. */
Network *fit_hosts_alone(const GPtrArray *loads);

/* The fitted network, which the caller then owns. Call it last. */
Network *fit_steal_network(Fit *fit);

typedef struct {
    double server_ms;                     /* NAN if no response came */
    bool idle;                            /* nothing was queued ahead of the response, so server_ms is exact */
    const GArray *pauses;                 /* Pause, owned by the fit; NULL if the server never held the body back */
    int64_t encoded_bytes;                /* the body on the wire; -1 if unknown */
    double hints_ms;                      /* like server_ms, to its 103 Early Hints; NAN if none was seen */
    uint64_t decoded_bytes, upload_bytes; /* what came of its body, and what went of the request's; 0 if unknown */
} ServerTimes;

/* What the server did for `request`, one of the requests of loads[run]. */
ServerTimes fit_server_times(const Fit *fit, guint run, const LoadRequest *request);
