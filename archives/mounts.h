/* Mounts as a user gives them. */
#pragma once

#include "archives/archive.h"

/* Puts each of `texts` (ended by NULL; may be NULL) ahead of the archive's mounts, once. A text is a URL prefix, or a
 * path on the origin of the page (else of final_url, else of url), with or without the last slash. After a failure the
 * archive is unchanged. */
bool archive_add_mounts(Archive *archive, const char *const *texts, GError **error);
