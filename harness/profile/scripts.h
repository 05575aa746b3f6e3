/* What stands behind the URLs in the profile of a load. */
#pragma once

#include "harness/profile/profile.h"
#include "modules/profile/work.h"

typedef struct Scripts Scripts;

/* It borrows both. */
Scripts *scripts_new(const Study *study, const Load *load);
void scripts_free(Scripts *scripts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scripts, scripts_free)

/* A ScriptFinder for a Scripts, which owns the name. A file of the build is named by its path, and any other by its URL
 * without the query, as it may be shown. */
Script scripts_find(void *data, const char *url);
