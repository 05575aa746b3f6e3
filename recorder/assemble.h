/* Makes an archive of a capture. */
#pragma once

#include "archives/writer.h"
#include "recorder/build.h"

/* It owns nothing. */
typedef struct {
    const LoadOptions *options;
    const Capture *capture;    /* credentials in the URLs of its loads are overwritten */
    ArchiveWriter *writer;     /* stores the bodies */
    Build *build;              /* or NULL */
    const char *const *mounts; /* as archive_add_mounts takes them */
    const Archive *earlier;    /* the archive that this one will be added to, whose placeholders it shares; or NULL */
} Assembly;

/* Fills `archive`, which has its network, `attached` and `ignored_params` already. */
bool assemble_archive(Archive *archive, const Assembly *assembly, GError **error);
