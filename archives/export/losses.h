/* What an archive has and a HAR cannot carry, or Playwright will not serve as recorded. */
#pragma once

#include "archives/archive.h"

/* Appends a line (char *) for each kind that this archive has. */
void losses_add_warnings(const Archive *archive, GPtrArray *warnings);
