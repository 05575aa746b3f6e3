/* A hidden, owner-only folder that does not outlive its program. Its owner holds a lock on it, which the kernel drops
 * when the owner dies: an unlocked one is litter, and the next to be made beside it removes it. */
#pragma once

#include "base/error.h"

typedef struct {
    char *path;
    int fd;
} Staging;

/* NULL, with errno set, if it cannot be made. */
Staging *staging_new(const char *parent);

/* Removes whatever is at its path. */
void staging_free(Staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staging, staging_free)

/* Removes those that dead programs left in `parent`. */
void staging_sweep(const char *parent);
