/* How the real server would send a dist's files, learned from the static files that it did send: those of the
 * recorded build or, if none was named, those under a mount. Learning reads no body. */
#pragma once

#include "proxy/content.h"
#include "proxy/dist.h"

typedef struct {
    GArray *headers; /* Header, with the archive's strings */
    uint32_t header_bytes;
} MountHeaders;

typedef struct {
    Recipe recipes[KIND_COUNT];
    uint64_t least_compressed_bytes;
    MountHeaders *mounts; /* by Mount.index */
    guint mount_count;
    bool is_guess; /* the archive has no static file to learn from */
} Hosting;

/* With no archive, what a common server does. `archive` must outlive the result. */
Hosting *hosting_learn(const Archive *archive, const Dist *dist);
void hosting_free(Hosting *hosting);

Recipe hosting_recipe(const Hosting *hosting, const DistFile *file);
