/* Loads in, archive out. */
#pragma once

#include "archives/archive.h"
#include "browser/load.h"
#include "browser/workload/workload.h"

enum { RECORD_RUNS = 5 };

typedef struct {
    BrowserOptions browser;
    LoadOptions load;          /* url, cookies, state, headers, block, ignore_lcp, gate, settle_ms, timeout_ms */
    const char *build;         /* the local copy of what is deployed, or NULL */
    const char *out;           /* NULL: a folder named after the site, in a private folder under the temporary one */
    const char *const *mounts; /* URL prefixes, or paths on the page's origin; NULL-terminated, or NULL */
    const char *const *ignored_params; /* NULL-terminated, or NULL */
    const char *variant;               /* its name in a config; or NULL */
    bool allow_busy;                   /* keep a timing run that other programs slowed, rather than make it again */
    const Workload *workload;          /* played twice, to record its requests too; or NULL */
    int runs;
    bool probe; /* end with the capacity probe */

    /* If set, it is shown one load ahead of the others, and returns the gate for them, which is freed here. */
    char *(*choose_gate)(const Load *load, void *data, GError **error);
    void *data;
} RecordOptions;

/* Records the site and writes the archive. On failure, what `out` held is untouched. */
Archive *record_site(const RecordOptions *options, GError **error);

/* Refuses what would otherwise fail only after the loads. Returns `url` trimmed, which the caller frees. */
char *record_check_options(const RecordOptions *options, const char *url, GError **error);

/* Adds those of `names` (NULL-terminated, or NULL) that its ignored_params lack. */
void record_ignore_params(Archive *archive, const char *const *names);
