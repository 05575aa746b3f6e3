/* What a result was measured on. It is taken before the loads, as files may change while they run. */
#pragma once

#include "archives/build_files.h"

/* A Provenance owns all that it points to. Each text is NULL if it is not known. */
typedef struct {
    char *label;
    char *commit;  /* of the git work tree that the program runs in */
    bool is_dirty; /* a tracked file differs from that commit */
    char *archive_digest;
    GPtrArray *dist_digests; /* char *, one for each build; "" for one that cannot be read in full */
} Provenance;

/* One that knows nothing. */
Provenance *provenance_new(void);
void provenance_free(Provenance *provenance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Provenance, provenance_free)

/* `label` and `archive` may be NULL. */
Provenance *provenance_take(const char *label, const Archive *archive);

/* The files below `folder`, but for git's and ours; and the hash of their paths and contents, which the caller frees.
 */
BuildFiles *provenance_files(const char *folder, GError **error);
char *provenance_digest(const char *folder, GError **error);

/* Adds that hash. On failure it adds "". */
bool provenance_add_dist(Provenance *provenance, const char *folder, GError **error);
