/* The inside of the BodyStore of site.h. A body never changes once it is stored, whatever becomes of its source.
 *
 *   file or bytes --add--> plain body --encode--> encoded body --read--> memory, least recently used out first
 *                          `---------- one unlinked file ----------'
 *
 * Any thread may call these, and none waits for another's work: two that need one body both make it.
 */
#pragma once

#include "proxy/codec.h"
#include "proxy/dist.h"
#include "proxy/site.h"

enum { STORE_MAX_GB = 32 };

/* The store owns it. */
typedef struct {
    char *key; /* of a plain body, its SHA-256 */
    uint64_t size_bytes;
    GArray *pauses; /* Pause, with offsets into this body; NULL for a plain body */

    /* The store's own. */
    uint64_t offset_bytes;
    GBytes *resident;
    GList recency;
} Body;

/* On whose behalf work is done. */
typedef struct {
    const gint *stop; /* NULL for a request. Else the work fails with ERROR_INTERRUPTED once this is set, or to leave
                         the memory to a request's */
    bool was_slow;    /* set by work that takes long enough to disturb a load */
} Job;

Body *body_store_add_file(BodyStore *store, const DistFile *file, Job *job, GError **error);
Body *body_store_add_bytes(BodyStore *store, GBytes *bytes, Job *job, GError **error);
Body *body_store_add_recorded(BodyStore *store, const Archive *archive, const Entry *entry, Job *job, GError **error);

/* `plain` encoded, with a flush at each of `pauses` (Pause, or NULL). */
Body *body_store_encode(BodyStore *store, const Body *plain, Codec codec, const GArray *pauses, Job *job,
                        GError **error);

/* A new reference, which may outlive the store. For a body read lately, no allocation and no system call. */
GBytes *body_store_read(BodyStore *store, Body *body, GError **error);
