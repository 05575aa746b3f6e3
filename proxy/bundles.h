/* Which URLs in the deployed page load files of the deployed build, and what stands for each in a dist. */
#pragma once

#include "proxy/dist.h"
#include "proxy/html.h"

typedef struct Bundles Bundles;

/* `local` is the dist's HTML. All three must outlive the result. */
Bundles *bundles_new(const Archive *archive, const Dist *dist, const Html *local, const char *page_url);
void bundles_free(Bundles *bundles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundles, bundles_free)

/* `reference` as an absolute URL; itself if it is not one. The caller frees it. */
char *bundles_resolve(const char *base_url, const char *reference);

/* The dist's file at `url`, or NULL. */
const DistFile *bundles_file(const Bundles *bundles, const char *url);

/* Known if the recording names a build, else judged by the URL's place and name. */
bool bundles_is_of_build(const Bundles *bundles, const char *url);

/* `url` if the dist has it; else the URL of the one file that differs from it only by hash; else NULL. The caller
 * frees it. */
char *bundles_successor(const Bundles *bundles, const char *url);

/* The first file name in `text` that is of the deployed build and not in the dist, or NULL. `bundles` owns it. */
const char *bundles_find_stale(const Bundles *bundles, const char *text, size_t size);
