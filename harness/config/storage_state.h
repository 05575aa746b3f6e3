/* A login as Playwright's storageState() saves it. */
#pragma once

#include "base/error.h"
#include "base/state.h"

/* Logs what it leaves out, such as an expired cookie. An error gives the file, the place and the cause, never a value.
 */
SiteState *storage_state_read(const char *path, GError **error);
