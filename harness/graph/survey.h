/* A build's graph: found, checked against the dist, and narrowed to what its page loads. A Survey owns all that it
 * points to. */
#pragma once

#include "harness/lab/catalog.h"
#include "modules/graph/answers.h"
#include "proxy/dist.h"

/* The plugin's name for it, and the first that is looked for. */
#define SURVEY_FILE "reprise-graph.json"

/* It owns nothing. Any member may be NULL, but not both `dist` and `file`. */
typedef struct {
    const char *dist, *app;
    const char *file;                       /* else the graph is looked for in and beside the dist */
    const Archive *archive;                 /* says which page it is */
    const char *entry;                      /* a file of the build, or an entry's module */
    const char *const *roots, *const *kept; /* names of modules, with commas between; then NULL */
    bool is_past;                           /* only to compare with: a name that it lacks is passed over */
} SurveyOptions;

typedef struct {
    char *file;
    GPtrArray *graphs;
    Graph *graph;     /* the one of `graphs` that is the dist's */
    Dist *dist;       /* NULL if the graph stands alone */
    GPtrArray *files; /* const DistFile *, by output */
    Catalog *catalog;
    Startup *startup;
    GPtrArray *notes; /* char *: what the reader of an answer should know */
} Survey;

/* Only finds the graph and checks it: `startup` is NULL. With no dist, it takes the one that the graph lies in or
 * beside, if that is of the same build. */
Survey *survey_find(const SurveyOptions *options, GError **error);

Survey *survey_open(const SurveyOptions *options, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* A new object: answer_load, with `schemaVersion`, `graph`, `dist` and `notes`. */
json_t *survey_describe(const Survey *survey);
