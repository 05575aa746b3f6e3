/* An empty document on any origin, without a request or a connection: the way to act as that origin without loading its
 * page. */
#pragma once

#include "browser/tab.h"

/* Takes `tab`, which is for nothing else, to the origin of `url`. */
bool stand_in_open(Tab *tab, const char *url, GError **error);

/* Lets a stand-in on the origin of `url` fetch from private addresses, as the real page may. */
bool stand_in_allow_local_network(Context *context, const char *url, GError **error);
