/* Keeps a ServerLog's account of what was answered. Finding what a miss was nearest to can be slow, so that waits until
 * the load is over. */
#pragma once

#include "proxy/server.h"

typedef struct Tally Tally;

/* `site` and `log` must outlive it. */
Tally *tally_new(Site *site, ServerLog *log);

void tally_add(Tally *tally, const SiteRequest *request, const SiteResponse *response);

/* Copies misses (Miss *) that have their explanation already. */
void tally_add_misses(Tally *tally, const GPtrArray *misses);

/* Explains the log's misses, and frees the tally. */
void tally_finish(Tally *tally);
