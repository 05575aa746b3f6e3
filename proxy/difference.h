/* How a request differs from recorded ones to its endpoint. */
#pragma once

#include "proxy/site.h"

typedef struct Difference Difference;

/* `archive` and `request` must outlive it. */
Difference *difference_new(const Archive *archive, const SiteRequest *request);
void difference_free(Difference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Difference, difference_free)

/* The less, the more alike, whatever the origin and path. Unless `clauses` is NULL, it gets a clause (char *) on each
 * thing that differs, with names but never values. */
guint difference_measure(const Difference *difference, const Entry *entry, GPtrArray *clauses);
