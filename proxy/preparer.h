/* A thread of the lowest priority that encodes contents ahead of need. No request ever waits for it. */
#pragma once

#include "proxy/content.h"

typedef struct Preparer Preparer;

/* Nobody has asked for this work, so a small archive of huge bodies must not make it fill the disk. */
enum { PREPARER_MAX_MB = 2000 };

/* Takes `contents` (Content *, in order of need), and skips each that would take their sum past PREPARER_MAX_MB. They,
 * the store and the archive must outlive the preparer. NULL if no thread can be had. */
Preparer *preparer_start(GPtrArray *contents, BodyStore *store, const Archive *archive);

/* Stops it part-way through a body if need be, and frees it. */
void preparer_stop(Preparer *preparer);
