/* A small archive that uses every part of the format. */
#pragma once

#include "archives/writer.h"
#include "base/scratch.h"

/* Its page has the body `page`, stored with `writer`. */
Archive *sample_new(ArchiveWriter *writer, const char *page);

void sample_write(const char *folder, const char *page);

/* The body of the page of the archive in `folder`, which must open. */
char *sample_read_page(const char *folder);
