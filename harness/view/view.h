/* Where the time of one thread went, from a CPU profile or a trace: see modules/profile/calls.h for what counts as
 * whose. Lines and columns count from 1. The caller owns what each function returns. */
#pragma once

#include "harness/report/text.h"
#include "modules/profile/calls.h"
#include "modules/trace/trace.h"

typedef struct ViewScripts ViewScripts;

typedef struct {
    char *file;                /* NULL unless it was opened here */
    const Trace *trace;        /* NULL for a .cpuprofile */
    const TraceThread *thread; /* NULL unless it is a trace with calls */
    Calls *calls;

    /* private */
    ViewScripts *scripts;
    Trace *own_trace;
    CallTree *own_tree;
} View;

/* `dist` is a build to look for source maps in, and `thread` a thread's name or id; each may be NULL. */
View *view_open(const char *path, const char *dist, const char *thread, GError **error);

/* Of the main thread, through the maps that the trace holds. It borrows the trace, and has no calls if that has none.
 */
View *view_of_trace(const Trace *trace);

void view_free(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

/* Which rows of a list or a tree are kept. Zeroes keep all. */
typedef struct {
    size_t top;         /* the heaviest so many of a list */
    size_t branches;    /* and of a tree */
    double min_percent; /* of the total time, a row's callees included */
    uint32_t callers;   /* how far the bottom-up tree is followed */
} ViewFilter;

typedef enum {
    VIEW_TOP_CALLS,
    VIEW_BOTTOM_UP,
    VIEW_TOP_DOWN,
    VIEW_BOTH_TREES = VIEW_BOTTOM_UP | VIEW_TOP_DOWN
} ViewTrees;

/* What --json prints, with the trees that are asked for. */
json_t *view_json(const View *view, ViewFilter filter, ViewTrees trees);

/* Its `topCalls` alone. */
json_t *view_top_calls(const View *view, ViewFilter filter);

/* An item of the report's `pictures.flames`. Time that is no call's is on node 0, and not in its `selfUs`. A frame
 * is `native` if its time counts for its caller. */
json_t *view_flame(const View *view, const char *title);

/* The `comparison` of two: each difference is `other` less `view`. It refuses traces of different renderers. */
json_t *view_compare(const View *view, const View *other, ViewFilter filter, GError **error);

/* Prints a view_json: its comparison or its tree if it has one, else its top calls. */
void view_print(Text *text, const json_t *result);

/* Folded stacks, some lines at a time, until `write` fails. */
bool view_fold(const View *view, ViewFilter filter, bool (*write)(const char *lines, GError **error), GError **error);
