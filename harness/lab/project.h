/* Where a project keeps its build. */
#pragma once

#include "base/error.h"

/* The real path of the build of the project in the folder `app`: the one of the usual output folders that has an
 * index.html, else the only one there is. A folder with a page and no package.json is its own build. Of several it
 * takes `known`, which may be NULL, and otherwise fails. The caller frees it. */
char *project_find_build(const char *app, const char *known, GError **error);

/* Whether `folder` holds a project's sources and packages. */
bool project_is_at(const char *folder);
