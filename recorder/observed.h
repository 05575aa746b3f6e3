/* The loads that a recording or an append is made from. An Observed owns all that it points to. */
#pragma once

#include "recorder/capture.h"
#include "recorder/record.h"

typedef struct {
    Capture capture;         /* its server_times are there after observed_fit */
    WireLog *survey, *probe; /* NULL if there was none */
    char *starvation;        /* why timing runs that were kept are too slow, or NULL */
    Fit *fit, *play_fit;     /* the second with a workload */
} Observed;

/* One valid load, or an error. */
typedef Load *Loader(Browser *browser, const LoadOptions *options, const void *data, GError **error);

/* The Loader of a page, which must end on an http or https document that is no error. It takes no data. */
Load *observed_load_page(Browser *browser, const LoadOptions *options, const void *data, GError **error);

/* Fails with the cure if `request` was answered with an error. */
bool observed_check_status(const LoadRequest *request, GError **error);

/* A warm-up, the timing runs and the body run. A workload comes only after those, as it may change the site. */
Observed *observed_new(Browser *browser, const RecordOptions *recording, Loader *loader, const void *data,
                       GError **error);
void observed_free(Observed *observed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observed, observed_free)

/* Fits the network, which goes to `archive`, and works out the server times. */
void observed_fit(Observed *observed, Archive *archive);
