/* Keeps a deployed Content-Security-Policy from blocking what the dist's HTML runs. */
#pragma once

#include "proxy/html.h"

typedef struct Csp Csp;

/* Both must outlive it. `html` may be NULL, and has no code then. A line (char *) is appended to `warnings` if the
 * policies and the hashes are too many to combine. */
Csp *csp_new(const Html *html, GPtrArray *warnings);
void csp_free(Csp *csp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Csp, csp_free)

/* `policy`, where each directive that allows scripts or styles by hash also allows those of the HTML. The caller frees
 * it. */
char *csp_allow_hashes(Csp *csp, const char *policy);
