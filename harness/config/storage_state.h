/* A login as Playwright's storageState() saves it. */
#pragma once

#include "base/error.h"
#include "base/state.h"

enum {
    STORAGE_STATE_MAX_MB = 64,
    STORAGE_STATE_MAX_COOKIES = 10000,
    STORAGE_STATE_MAX_ORIGINS = 10000,
    STORAGE_STATE_MAX_ITEMS = 100000,
};

/* Logs what it leaves out, such as an expired cookie. An error gives the file, the place and the cause, never a value.
 */
SiteState *storage_state_read(const char *path, GError **error);
