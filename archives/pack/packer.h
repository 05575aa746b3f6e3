/* Writes an archive as one owner-only .tar.zst, so that whenever the program stops, its path has the old file or the
 * new one, whole. Each body is checked on the way. */
#pragma once

#include "archives/sensitive.h"

typedef struct {
    const char *out;      /* NULL: beside the archive's folder */
    bool with_build;      /* the build that it carries, or else the recorded one if that is as it was */
    const char *build;    /* a folder to carry in place of those, if it is the recorded build; or NULL */
    Sensitive *sensitive; /* is shown each body and each file of the build; or NULL */
} PackOptions;

/* Returns the pack's absolute path, which the caller frees, and adds lines (char *) to `warnings`. It replaces no file
 * but another pack, and writes neither into the archive nor into the build. */
char *packer_write(const Archive *archive, const PackOptions *options, GPtrArray *warnings, GError **error);
