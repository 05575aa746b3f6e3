/* The scripts and style sheets of a main frame's document, put together from DevTools' events. No I/O. */
#pragma once

#include "browser/coverage.h"

typedef struct {
    CoverageFile *file; /* NULL once it has been handed over */
    bool has_come;
    char *request_id, *script_id, *sheet_id; /* the last of each; any may be NULL */
} Tracked;

typedef struct {
    char *frame, *loader;
    GPtrArray *all;                                         /* Tracked * */
    GHashTable *by_url, *by_request, *by_script, *by_sheet; /* Tracked * */
    uint64_t evaluated_units;
} Tracker;

/* For the document that `loader` brings to `frame`. */
Tracker *tracker_new(const char *frame, const char *loader);
void tracker_free(Tracker *tracker);

/* An event of the frame's own session. */
void tracker_note_event(Tracker *tracker, const DevtoolsEvent *event);

/* The results of Profiler.takePreciseCoverage and of CSS.stopRuleUsageTracking. */
void tracker_add_take(Tracker *tracker, const json_t *take);
void tracker_add_rules(Tracker *tracker, const json_t *usage);

/* The one that was asked for at `url`, or redirected to it; or NULL. */
Tracked *tracker_find(const Tracker *tracker, const char *url);

/* Frees a CoverageFile, or NULL. */
void tracker_free_file(void *data);
