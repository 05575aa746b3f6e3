/* Keeps a deployed Content-Security-Policy from blocking what the dist's HTML runs. */
#pragma once

#include "proxy/html.h"

/* `policy`, where each directive that allows scripts or styles by hash also allows those of `html`. The caller frees
 * it. */
char *csp_allow_hashes(const char *policy, const Html *html);
