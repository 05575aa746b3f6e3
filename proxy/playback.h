/* The responses of a recording's entries, fitted to the request that matched. */
#pragma once

#include "proxy/content.h"
#include "proxy/document.h"

typedef struct Playback Playback;

/* Both must outlive it. */
Playback *playback_new(const Archive *archive, BodyStore *store);
void playback_free(Playback *playback);

/* Sends `document`, which must outlive the playback, in place of the entry's own response. Before any answer. */
void playback_replace(Playback *playback, guint index, const Document *document, Recipe recipe);

/* The playback owns it. */
Content *playback_content(Playback *playback, guint index);

/* Sets all of `response`, which is a miss for a range that is not held. Fails if a body cannot be read. */
bool playback_answer(Playback *playback, guint index, const SiteRequest *request, SiteResponse *response,
                     GError **error);
