/* Which URLs in the deployed page load files of the deployed build, and what stands for each in a dist. */
#pragma once

#include "proxy/dist.h"
#include "proxy/html.h"

typedef struct Bundles Bundles;

/* The archive and the dist must outlive the result. */
Bundles *bundles_new(const Archive *archive, const Dist *dist);

/* The same that also heeds what `local`, the dist's HTML, loads. That may be NULL. `plain` must outlive the result. */
Bundles *bundles_with_html(const Bundles *plain, const Html *local, const char *page_url);
void bundles_free(Bundles *bundles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundles, bundles_free)

/* `reference` as an absolute URL; itself if it is not one. The caller frees it. */
char *bundles_resolve(const char *base_url, const char *reference);

/* The dist's file at `url`, or NULL. */
const DistFile *bundles_file(const Bundles *bundles, const char *url);

/* Known if the recording names a build, else judged by the URL's place and name. */
bool bundles_is_of_build(const Bundles *bundles, const char *url);

/* Whether a recorded response is surely the deployed build's. Stricter than bundles_is_of_build. */
bool bundles_replaces(const Bundles *bundles, const Entry *entry);

/* Whether `url` is a file of the deployed build that a replay will not serve, unless the dist has it. */
bool bundles_has_lost(const Bundles *bundles, const char *url);

/* Whether some file of the dist may stand for `url`: it has that name, or is of that kind and has a name that the
 * recording lacks. */
bool bundles_may_succeed(const Bundles *bundles, const char *url);

/* Whether the recording has a body for `url`, whatever its query. */
bool bundles_was_recorded(const Bundles *bundles, const char *url);

/* A file that differs from the dist's at `url` only by hash, is newer and was not deployed; NULL if there is none. */
const DistFile *bundles_newer(const Bundles *bundles, const char *url);

/* `url` if the dist has it; else the URL of the one file that differs from it only by hash; else NULL. The caller
 * frees it. */
char *bundles_successor(const Bundles *bundles, const char *url);

/* The first name in `text` of a script or style of the deployed build that is not in the dist, or NULL. `bundles` owns
 * it. */
const char *bundles_find_stale(const Bundles *bundles, const char *text, size_t size);
