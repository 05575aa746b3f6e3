/* One item of log.entries. Private to this folder. */
#pragma once

#include "archives/har/har.h"
#include "archives/har/side_files.h"
#include "base/outline.h"

/* Appends it to the entries of `har`, unless no server was asked, as for a data: URL or a proxy's CONNECT. On failure,
 * `*lines_in` says how far into `text` the fault is. */
bool har_entry_read(Har *har, Span text, SideFiles *sides, size_t *lines_in, GError **error);

void har_entry_free(HarEntry *entry);
