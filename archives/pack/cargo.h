/* Which build a pack may carry. Someone else's archive can name any folder as its build, so no file there is opened
 * unless the folder's listing is the recorded one, and none is packed unless its contents are too. Private to
 * archives/pack/. */
#pragma once

#include "archives/build_files.h"

typedef struct {
    BuildFiles *files;
    char *listing, *digest;
} Cargo;

/* `given` is a folder that the user named, or NULL. Adds lines (char *) to `warnings`. */
Cargo *cargo_choose(const Archive *archive, const char *given, GPtrArray *warnings, GError **error);
void cargo_free(Cargo *cargo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cargo, cargo_free)
