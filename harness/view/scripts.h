/* The scripts behind a profile's URLs, with their maps: from the trace itself, else from a build's folder, else from
 * the disk if the URL is a path.
 *
 * The URLs are someone else's. Nothing is fetched; on the disk only a regular file that is named as a script is read,
 * and a map in or below its folder. */
#pragma once

#include "modules/profile/work.h"
#include "modules/trace/trace.h"

typedef struct ViewScripts ViewScripts;

/* It borrows `trace`. Each may be NULL; it fails only for a `dist` that cannot be listed. */
ViewScripts *view_scripts_new(const Trace *trace, const char *dist, GError **error);
void view_scripts_free(ViewScripts *scripts);

/* A ScriptFinder for a ViewScripts. The name is a path, or a URL without what may be a credential. */
Script view_scripts_find(void *data, const char *url);
