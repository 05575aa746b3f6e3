/* Did a load use its dist? One that did not measured the recording, and would call any two builds the same. */
#pragma once

#include "browser/load.h"
#include "proxy/server.h"

/* The scripts and styles of a dist. */
typedef struct Usage Usage;

Usage *usage_new(const char *folder, const Archive *archive, GError **error);
void usage_free(Usage *usage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Usage, usage_free)

/* What of the dist went unserved, and the cure; NULL if it was used. The caller frees it. */
char *usage_fault(const Usage *usage, DocumentMode document, const Load *load, const ServerLog *log);
