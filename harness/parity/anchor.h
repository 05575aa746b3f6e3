/* A target's original: a copy of the build that it first had, and what is compared with it.
 *
 *   parity/anchor/   comes and is replaced whole, or not at all
 *     build/
 *     manifest.json  at, digest, commit, dirty, unreadPages, afterBaseline, lcp, and four lists that only grow: pages,
 *                    masks and viewports, of {name, at, late}, and replaced, of {at, digest, commit}
 *
 * Whoever changes it holds the target's lock. */
#pragma once

#include "harness/lab/target.h"

#define ANCHOR_FOLDER "parity/anchor"
#define ANCHOR_REPORT "parity/report.json"

/* It owns all that it points to. Without an original, all is NULL. */
typedef struct {
    json_t *json; /* the manifest */
    char *build;
    const char *digest;
} Anchor;

void anchor_clear(Anchor *anchor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Anchor, anchor_clear)

/* `anchor` starts as zeros. It fails only on a manifest that is damaged, or of a later version. */
bool anchor_read(const Target *target, Anchor *anchor, GError **error);

/* That the copy is still the build that was frozen. */
bool anchor_check_copy(const Anchor *anchor, GError **error);

/* Makes the target's build the original. One that `anchor` holds is replaced, and hands on its lists. */
bool anchor_freeze(const Target *target, Anchor *anchor, GError **error);

/* The names in "pages", "masks" or "viewports", as a new array of char *. */
GPtrArray *anchor_names(const Anchor *anchor, const char *list);

/* Adds a name that the list lacks. `is_late`: the original was frozen by an earlier command. */
void anchor_pin(Anchor *anchor, const char *list, const char *name, bool is_late);

bool anchor_save(const Target *target, const Anchor *anchor, GError **error);
