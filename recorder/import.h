/* A HAR in, an archive out. The HAR is taken for one load that kept its bodies and is its own only timing run, so the
 * recorder's assembly drops its credentials and finds its gaps. */
#pragma once

#include "archives/har/har.h"
#include "archives/writer.h"

typedef struct {
    const char *url;                   /* the page that a replay loads; NULL: the first */
    const char *build, *out;           /* as in RecordOptions */
    const char *const *mounts;         /* the same */
    const char *const *ignored_params; /* the same */
} ImportOptions;

/* Writes the archive. No body of `har` may still have its content-encoding. On failure, what `out` held is untouched.
 */
Archive *import_har(const Har *har, const ImportOptions *options, GError **error);
