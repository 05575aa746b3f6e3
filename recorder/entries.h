/* The body load's requests as entries, and what is missing from them as gaps. */
#pragma once

#include "archives/writer.h"
#include "recorder/build.h"
#include "recorder/secrets.h"

typedef struct {
    const Capture *capture; /* with no credential left in its URLs and request bodies */
    const Build *build;     /* NULL if none was named */
    const Secrets *secrets;
    ArchiveWriter *writer;
} EntrySource;

/* Adds the entries, the gaps and the static server times. Sets `*redacted` if a response held a credential. The
 * archive's URL becomes https if Chrome made it so without a request. */
bool entries_add(Archive *archive, const EntrySource *source, bool *redacted, GError **error);

/* The same for `part`, which has some of the body load's requests, and without the static server times. */
bool entries_add_from(Archive *archive, const EntrySource *source, const Load *part, bool *redacted, GError **error);
