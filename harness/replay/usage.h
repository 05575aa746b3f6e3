/* Did a load use its dist? One that did not measured the recording, and would call any two builds the same. */
#pragma once

#include "browser/load.h"
#include "proxy/server.h"

/* The file names, without folders, of the scripts and styles in `dist`. The caller owns the set. */
GHashTable *usage_list_code(const char *dist, GError **error);

/* What of the dist went unserved, and the cure; NULL if it was used. `code` is from usage_list_code. */
const char *usage_fault(GHashTable *code, DocumentMode document, const Load *load, const ServerLog *log);
