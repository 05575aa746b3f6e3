/* The files of a build that one load fetched, and which of them it asked for late.
 *
 *   entry.js   ======
 *   route.js         =====          asked for when entry.js had come
 *   page.js               =====     late: more than a round trip after its ancestor, entry.js
 *
 * A Fetches owns all that it points to, but for the run's requests and the manifest's files.
 */
#pragma once

#include "harness/discovery/bundle.h"

/* What shows that one file leads to another. A chain is of the last kind that it needs. */
typedef enum { LINK_STATIC, LINK_DYNAMIC, LINK_INITIATOR, LINK_KINDS } LinkKind;

typedef struct Fetch Fetch;
struct Fetch {
    char *path;
    const RunRequest *request;    /* the first for it */
    const ManifestFile *file;     /* NULL if no manifest names it */
    bool is_in_html;              /* a document's markup asked for it */
    bool is_by_document;          /* ...or that, or a script in it */
    GPtrArray *links[LINK_KINDS]; /* Fetch *: what it leads to */

    /* From fetches_find_late. */
    const Fetch *ancestor; /* NULL unless it is late */
    LinkKind kind;
    double delay_ms;
    Fetch *parents[LINK_KINDS]; /* the way back to its ancestor is parents[kind] of each on it */
};

typedef struct {
    GPtrArray *list; /* Fetch *, by their ends */
    GHashTable *by_path;
    GPtrArray *others;  /* RunRequest *: the scripts that came, and are not known to be the build's */
    GPtrArray *answers; /* RunRequest *: the fetches and XHRs that came, by their ends */
    double first_script_ms;
} Fetches;

/* `located` remembers the path of each URL, for all the runs of one build; it frees its values. */
Fetches *fetches_new(const Bundle *bundle, const Archive *archive, const Run *run, GHashTable *located);
void fetches_free(Fetches *fetches);

/* Call it once. `manifest` may be NULL. Returns how many imports it looked at. */
size_t fetches_link(Fetches *fetches, const Manifest *manifest, GHashTable *located);

/* Marks, of those that had come by `paint_ms`, each that is late by more than `threshold_ms`. A chain that is not
 * static has its links marked too, as none of them was preloaded. */
void fetches_find_late(Fetches *fetches, double paint_ms, double threshold_ms);

/* Call it after fetches_find_late. A request that is not marked, but was made late enough that some chain of imports
 * would make it so; NULL if the times rule that out. `with_others` counts those too. */
const RunRequest *fetches_find_doubt(const Fetches *fetches, double paint_ms, double threshold_ms, bool with_others);
