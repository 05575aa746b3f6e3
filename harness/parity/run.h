/* Whether one build renders its pages as another does. It needs no target and keeps no state. The result is:
 *
 *   state       "differs" if a page does, else "UNKNOWN" if one is, else "clear"
 *   pages       one for each page at each viewport, as in judge/page.h, and with `folder`: the absolute path of its
 *               evidence, or null. Two more kinds of finding take no load: lost (it differs) and unserved (UNKNOWN)
 *   identical   the builds have the same files, so nothing was loaded and no Chrome was started
 *   notes       sentences on the whole, such as the limit of pages
 *   loads, ms   what it cost
 */
#pragma once

#include "harness/replay/replay.h"
#include "harness/report/text.h"

/* The values of --pages, --mask and --viewport, as they were typed. Each list ends with NULL, or is NULL. */
typedef struct {
    const char *const *pages, *const *masks, *const *viewports;
} Scope;

/* It borrows all that it points to. */
typedef struct {
    const ReplayOptions *options; /* whatever they say, the link is not throttled and the CPU is not slowed */
    const char *original, *current;
    Scope scope;   /* beside the archive's page, the original's entry pages and the archive's viewport */
    bool is_exact; /* `scope.pages` are names of pages.h, and the only pages */
    const char *const *kept_masks; /* more masks, or NULL; one that is no selector is only noted */
    const char *folder;            /* each page gets a folder in it */
    const json_t *timed[2];        /* parity_timed of the original and of the current build; or NULL */
} ParityJob;

/* Refuses a scope that parity_run would, and starts nothing. */
bool parity_check_scope(const Scope *scope, const Archive *archive, GError **error);

/* The LCP of each timed load of a variant, as a new list of {element, url, size, replaced}. */
json_t *parity_timed(const Variant *variant);

/* A sentence if the LCP was a placeholder in each of the loads `now`, and in none `before`; else NULL. A capture is
 * often too quick to see one. The caller frees it. */
char *parity_timed_placeholder(const json_t *before, const json_t *now);

/* A new object. It launches a Chrome of its own. A page that crashes or hangs is an answer, and no failure. */
json_t *parity_run(const ParityJob *job, GError **error);

typedef enum { PARITY_CLEAR, PARITY_DIFFERS, PARITY_UNKNOWN } ParityState;

/* The `state` of a result or of a page. */
ParityState parity_state(const json_t *json);

/* Sets the `state` of a result from its pages. */
void parity_conclude(json_t *result);

/* Such as "/about at 1280x900". The caller frees it. */
char *parity_page_name(const json_t *page);

/* The pages with their reasons and evidence, and a last line that sums them up. */
void parity_print(Text *text, const json_t *result);
