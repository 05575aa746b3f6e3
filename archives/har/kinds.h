/* What a request was for, which only some writers say. Private to this folder. */
#pragma once

#include "archives/har/har.h"

/* Sets the type, is_frame and is_navigation of an entry that has its headers. `stated` is its _resourceType, or NULL.
 */
void kinds_classify(HarEntry *entry, const char *stated);
