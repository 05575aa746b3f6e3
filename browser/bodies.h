/* The bodies of a load's responses and requests, byte for byte. One that cannot be had is marked, and is no error. */
#pragma once

#include "browser/requests.h"
#include "browser/tab.h"

/* Those that have ended since the last call. Call it often: a worker or a frame takes its bodies with it. */
bool bodies_fetch_finished(Tab *tab, Requests *requests, GError **error);

/* All that are still missing. */
bool bodies_fetch_rest(Tab *tab, Requests *requests, GError **error);
