/* Why a page could not be opened, in words that say what to do. */
#pragma once

#include "base/error.h"

#define NAVIGATION_DOWNLOAD "it is a download"

/* Sets the error for Chrome's `failure`, such as "net::ERR_CONNECTION_REFUSED". Returns false. */
bool navigation_fail(const char *url, const char *failure, GError **error);
