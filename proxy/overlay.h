/* A dist as the real host would serve it, and what it makes of the recording that it is laid over. An Overlay owns all
 * that it returns. */
#pragma once

#include "proxy/hosting.h"
#include "proxy/playback.h"

typedef struct Overlay Overlay;

/* Gives `playback` (NULL with no archive) the documents that suit the dist, so it must not answer once the overlay is
 * freed. Appends a line (char *) to `warnings` for each doubt. The archive and the store must outlive the result. */
Overlay *overlay_new(const SiteOptions *options, Playback *playback, GPtrArray *warnings, GError **error);
void overlay_free(Overlay *overlay);

const Dist *overlay_dist(const Overlay *overlay);

/* Whether the entry is a file of the deployed build, which must never be served beside the dist. */
bool overlay_replaces(const Overlay *overlay, guint index);

/* Sets all of `response`. Two overlays give a file one server time for one `seed`. Fails if the file cannot be read. */
bool overlay_answer(Overlay *overlay, const Place *place, uint64_t seed, const SiteRequest *request,
                    SiteResponse *response, GError **error);

/* These append Content * to `queue`: of the files that the document names, and of all that are worth preparing. */
void overlay_queue_first(Overlay *overlay, GPtrArray *queue);
void overlay_queue_all(Overlay *overlay, GPtrArray *queue);
