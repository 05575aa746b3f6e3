/* What a replay keeps of one load: the browser's view and the server's. A Sample owns all that it points to. */
#pragma once

#include "browser/load.h"
#include "proxy/server.h"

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

/* A request that got a 404 because neither the recording nor the dist has it. */
typedef struct {
    char *key; /* request_key */
    char *method;
    char *url; /* scrubbed */
    bool before_lcp;
} Unrecorded;

typedef struct {
    guint timers, late_timers;
    int64_t worst_late_us;
    double spare_cores;
} Disturbance;

typedef struct {
    double metrics[METRIC_COUNT];
    Run *run;
    char *final_url;       /* scrubbed */
    GPtrArray *errors;     /* char * */
    GPtrArray *unrecorded; /* Unrecorded * */
    bool compressed;       /* an answer waited for compression */
    Disturbance disturbance;
} Sample;

Sample *sample_new(const Archive *archive, const Load *load, const ServerLog *log);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* Why a load on a machine of `cores` cores is not to be trusted; NULL if it is. The caller frees it. */
char *disturbance_reason(const Disturbance *disturbance, guint cores);
