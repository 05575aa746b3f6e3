/* Makes an archive of a capture. */
#pragma once

#include "archives/writer.h"
#include "recorder/build.h"

/* Fills `archive`, which has its network already, and stores the bodies with `writer`. `build` may be NULL.
 * Credentials in the URLs of the capture's loads are overwritten. */
bool assemble_archive(Archive *archive, const LoadOptions *options, const Capture *capture, Build *build,
                      ArchiveWriter *writer, GError **error);
