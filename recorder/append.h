/* Loads in, and what an archive lacks of them added to it. */
#pragma once

#include "recorder/record.h"
#include "recorder/top_up.h"

/* Tops up the archive in options->out from options->load.url: a page, or a call, which is fetched from the origin of
 * the archive's page; NULL for that page itself. Load options that are not set are the recorded ones. The caller frees
 * the result and `additions`. On failure, the archive is untouched. */
Archive *append_site(const RecordOptions *options, Additions **additions, GError **error);
