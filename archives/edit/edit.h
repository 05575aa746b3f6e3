/* Drops entries from an archive and redacts it. On disk it all happens or none of it does. Neither a pattern nor what
 * it matched is stored, or repeated in a message. */
#pragma once

#include "archives/archive.h"

/* Each list ends with NULL, or is NULL. */
typedef struct {
    const char *const *drop_texts, *const *drop_hosts;
    const guint *drop_entries; /* numbers, as in selection.h */
    guint drop_entry_count;
    const char *const *patterns;
    const char *out; /* NULL: in place */
    bool dry_run;
} EditOptions;

typedef struct {
    guint entries, sockets, timing_requests, gaps, hosts, stand_ins, notes;
} Dropped;

/* `places` counts every replacement; the next four, the things that had any. */
typedef struct {
    uint64_t places;
    guint urls, headers, bodies, others;
    GArray *matches; /* uint64_t, for each pattern */
} Redacted;

typedef struct {
    Dropped dropped;
    Redacted redacted;
    bool changed, written;
    GPtrArray *unmatched; /* char *: the flags that matched nothing, a pattern by its number */
    GPtrArray *warnings;  /* char * */
} Edit;

/* Changes `archive` itself, also in a dry run. After a failure it is only fit to be freed. */
Edit *edit_archive(Archive *archive, const EditOptions *options, GError **error);

void edit_free(Edit *edit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edit, edit_free)
