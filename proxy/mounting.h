/* Where a dist is found, and what to say when a page looks for it elsewhere. */
#pragma once

#include "proxy/bundles.h"

/* Mounts the dist as `archive` says, and the sub-folder that the recording shows at a mount; at every host if `archive`
 * is NULL. */
void mounting_add(Dist *dist, const Archive *archive);

/* If `source` (may be NULL), served at `url`, loads the dist from beside a mount, as from /v8/ for /v7/, mounts it
 * there too. */
void mounting_follow_html(Dist *dist, const DistFile *source, const char *url);

/* NULL for a mount at every host. The caller frees it. */
char *mounting_origin(const Mount *mount);

/* Fails if `html`, served at `url`, loads no code of the dist but plainly means to; if that is only likely, appends a
 * line (char *) to `warnings`. */
bool mounting_check_html(const Dist *dist, const Bundles *bundles, const Html *html, const char *url,
                         GPtrArray *warnings, GError **error);

/* For a dist with no HTML: fails unless some recorded file is one of the dist's, or was succeeded by one. */
bool mounting_check_recording(const Dist *dist, const Bundles *bundles, const Archive *archive, GError **error);

/* Appends a line to `warnings` if the page's `html` loads the dist from a host that served none of the deployed code.
 */
void mounting_compare_hosts(const Dist *dist, const Bundles *bundles, const Archive *archive, const Html *html,
                            GPtrArray *warnings);
