/* A browser saves a body decoded, and a proxy may save it as it was sent. A HAR does not say which. */
#pragma once

#include "archives/har/har.h"

/* Decodes each body that is, from its first byte to its last, in the content-encoding that its header names. Fails past
 * the limits of archives/har/limits.h. */
bool decoding_undo(Har *har, GError **error);
