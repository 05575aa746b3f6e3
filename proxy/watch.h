/* Whether a folder has changed, for two system calls however many files it holds. A change that is over before a look
 * is seen by that look. The folder may go, come back or be replaced, as may any link or folder on the way to it. */
#pragma once

#include "base/error.h"

typedef struct Watch Watch;

/* It sees nothing until it is reset. */
Watch *watch_new(const char *path);
void watch_free(Watch *watch);

/* Takes the folder as it now is for unchanged. On failure, some or all changes to its files go unseen. */
bool watch_reset(Watch *watch, GError **error);

typedef enum {
    WATCH_SAME,
    WATCH_WRITING,  /* a file is half written; one that stays open, as a log does, counts only for a moment */
    WATCH_CHANGING, /* it has changed since the last look */
    WATCH_CHANGED,  /* it has since the reset, but not since the last look */
} WatchState;

WatchState watch_look(Watch *watch, int64_t now_us);

enum { WATCH_WRITING_US = 3 * G_USEC_PER_SEC };
