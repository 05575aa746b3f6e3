/* A HAR in a zip, as Playwright writes it, or gzipped. It is unpacked into memory, so no name in it reaches the file
 * system. Private to this folder. */
#pragma once

#include "base/error.h"
#include "base/outline.h"

bool zip_is_packed(Span file);

/* The HAR's text. For a zip, `*members` maps the path of each file from the HAR's folder to its GBytes; else it stays
 * NULL. The caller owns both. */
GBytes *zip_unpack(Span file, GHashTable **members, GError **error);
