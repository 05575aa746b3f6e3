/* A thread of the lowest priority that encodes contents ahead of need. No request ever waits for it. */
#pragma once

#include "proxy/content.h"

typedef struct Preparer Preparer;

/* Takes `contents` (Content *, in order of need). They, the store and the archive must outlive the preparer. */
Preparer *preparer_start(GPtrArray *contents, BodyStore *store, const Archive *archive);

/* Stops it part-way through a body if need be, and frees it. */
void preparer_stop(Preparer *preparer);
