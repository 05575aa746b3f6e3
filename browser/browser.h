/* A throwaway Chrome, or a connection to the user's own. However this process ends, no throwaway Chrome and no profile
 * folder outlive it for long. The user's Chrome is never closed, and its cache never cleared. */
#pragma once

#include "base/error.h"

typedef struct Browser Browser;

typedef struct {
    const char *path;         /* NULL: CHROME_PATH, then PATH */
    const char *const *flags; /* more flags, NULL-terminated, or NULL; feature lists merge with ours */
    /* In place of a throwaway Chrome, a running one: "" to find it, or its user data folder, port, HOST:PORT, or http
     * or ws address. NULL for none. */
    const char *attach;
} BrowserOptions;

Browser *browser_launch(const BrowserOptions *options, GError **error);
void browser_free(Browser *browser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Browser, browser_free)

/* Whether it is the user's own Chrome, with their cookies, storage and open connections. */
bool browser_is_attached(const Browser *browser);

/* Such as "Chrome/156.0.8078.159". The browser owns it. */
const char *browser_version(const Browser *browser);

/* What draws its pages: "software", or a GPU's name, with " (software raster)" if that only composites. The caller
 * frees it. */
char *browser_renderer(Browser *browser, GError **error);

/* How fast this machine runs a fixed piece of JavaScript in this browser; twice the score is twice the speed. */
bool browser_cpu_score(Browser *browser, double *score, GError **error);

/* The flags (char *) that send all of a Chrome's traffic, and none of its own chatter, to a local server whose key has
 * the hash `spki_base64`. `rating` is an effectiveType to force, or NULL. The caller owns the array, which owns the
 * strings and has a NULL after the last one. */
GPtrArray *browser_replay_flags(int port, const char *spki_base64, const char *rating);

/* Whether browser_replay_flags can force `rating`: "slow-2g", "2g", "3g" or "4g", in either case. */
bool browser_knows_rating(const char *rating);
