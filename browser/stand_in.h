/* An empty document on any origin, without a request: the way to act as that origin without loading its page. */
#pragma once

#include "browser/tab.h"

/* Takes `tab`, which is for nothing else, to the origin of `url`. */
bool stand_in_open(Tab *tab, const char *url, GError **error);
