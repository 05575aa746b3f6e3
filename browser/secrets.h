/* The credentials that a load saw, so that they can be kept out of whatever is stored. `secrets` is a set of strings
 * that frees them. */
#pragma once

#include "browser/devtools.h"

void secrets_note_event(GHashTable *secrets, const DevtoolsEvent *event);

/* `cookies` is an array of DevTools' Cookie. */
void secrets_note_cookies(GHashTable *secrets, const json_t *cookies);
