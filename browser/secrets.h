/* The credentials that a load saw, so that they can be kept out of whatever is stored. `secrets` is a set of strings
 * that frees them. */
#pragma once

#include "base/state.h"
#include "browser/devtools.h"

void secrets_note_event(GHashTable *secrets, const DevtoolsEvent *event);

void secrets_note_cookies(GHashTable *secrets, const SiteState *state);

/* `headers` is as in LoadOptions. */
void secrets_note_given_headers(GHashTable *secrets, const char *const *headers);
