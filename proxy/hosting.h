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

/* For a document of `size_bytes` in place of the recorded `page`. */
Recipe hosting_page_recipe(const Hosting *hosting, const Entry *page, uint64_t size_bytes);

/* Whether `entry`, recorded at the URL of `file`, is an image that the host made from its query, as by resizing. */
bool hosting_derives_image(const Archive *archive, const Entry *entry, const DistFile *file);
