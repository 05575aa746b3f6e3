/* What is kept of one measured load. A Sample owns all that it points to. */
#pragma once

#include "browser/load.h"
#include "browser/workload/play.h"
#include "harness/pairing/place.h"

typedef enum {
    METRIC_LCP,
    METRIC_LCP_P75, /* of one load, its LCP */
    METRIC_FCP,
    METRIC_TTFB,
    METRIC_LOAD,
    METRIC_CLS,
    METRIC_TRANSFER,
    METRIC_SCRIPTS,
    METRIC_COUNT
} Metric;

/* Such as "runtime.lcp_ms". */
const char *metric_id(Metric metric);

/* A request of a replayed load that neither the recording nor the dist has. */
typedef struct {
    char *key; /* equal for the same call in another load */
    char *method;
    char *url;                                                   /* scrubbed */
    char *operation, *nearest_method, *nearest_url, *difference; /* as in Miss */
    bool before_lcp;
} Unrecorded;

/* Of `requests` (Unrecorded *), the first that started before the LCP, else the first; NULL of none. */
const Unrecorded *unrecorded_worst(const GPtrArray *requests);

/* "METHOD URL", with the operation if it has one. The caller frees it. */
char *unrecorded_name(const Unrecorded *request);

typedef struct {
    guint timers, late_timers;
    int64_t worst_late_us;
    double spare_cores;
} Disturbance;

/* What a load knew of a request and a RunRequest does not. The texts are interned, or NULL. */
typedef struct {
    const char *initiator_type, *initial_priority;
    int initiator_line, initiator_column;
    GArray *priority_changes; /* as in LoadRequest */
    Blocking blocking;
} RequestDetail;

enum { SAMPLE_TRAFFIC_MS = 20 };

typedef struct {
    guint round; /* from 1 */
    double metrics[METRIC_COUNT];
    char *lcp_url;            /* the image after its redirects, as `run` writes it; NULL if the LCP had no request */
    double lcp_size;          /* its area on the screen */
    const char *lcp_replaced; /* as in Load */
    Run *run;
    GArray *chain;              /* guint, from chain_find */
    char *final_url;            /* scrubbed */
    char *places[PLACE_LEVELS]; /* its place_key at each level */
    GPtrArray *errors;          /* char * */
    bool last_paint_ignored, has_service_worker, gate_is_named;
    Disturbance disturbance;

    GArray *failed; /* guint: the scripts, styles and calls of `run` that failed. Only a field run fills it. */

    /* For the lab. A sample that was read from a shard has none of these. */
    GArray *details;    /* RequestDetail, one for each request of `run` */
    GArray *long_tasks; /* LoadSpan */
    char **ready;       /* as in Load */

    /* Only a replay fills these. */
    GPtrArray *unrecorded, *stubbed, *synthesised; /* Unrecorded *: what got a 404, a stub, a made-up preflight */
    GArray *traffic; /* double: the bytes that came down the link in each SAMPLE_TRAFFIC_MS of the load */
    bool compressed; /* an answer waited for compression */

    /* Only an interaction fills these. */
    Playing *playing;
    char *renderer;
} Sample;

/* `archive` gives the gate, and says how URLs are scrubbed and compared. */
Sample *sample_new(const Archive *archive, const Load *load);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* The request at that place in its chain. */
const RunRequest *sample_link(const Sample *sample, guint place);

/* The request for the LCP's image; NULL if there is none. */
const RunRequest *sample_lcp_request(const Sample *sample);

/* Why a load on a machine of `cores` cores is not to be trusted; NULL if it is. The caller frees it. */
char *disturbance_reason(const Disturbance *disturbance, guint cores);
