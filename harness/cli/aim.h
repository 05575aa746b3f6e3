/* From a lab command's flags, and what earlier commands were given, to its target. */
#pragma once

#include "browser/cut.h"
#include "harness/cli/command.h"
#include "harness/lab/target.h"
#include "harness/parity/run.h"

/* Which target: every lab command takes these. */
#define AIM_FLAGS FLAG_APP, FLAG_LAB_DIST, FLAG_ARCHIVE, FLAG_NO_ARCHIVE, FLAG_PAGE, FLAG_ENTRY

/* How it is loaded: for the commands that start a browser. */
#define AIM_LOAD_FLAGS                                                                                           \
    LINK_FLAGS, FLAG_NO_THROTTLE, FLAG_CPU, FLAG_ECT, FLAG_STORAGE, FLAG_COOKIE, FLAG_STORAGE_STATE, FLAG_MOUNT, \
        FLAG_IGNORE_PARAM, FLAG_STUB, FLAG_DOCUMENT, FLAG_SETTLE, FLAG_TIMEOUT, FLAG_CHROME, FLAG_CHROME_ARG

/* The target that the flags name, else the remembered one; it logs which. It starts no browser and writes nothing: see
 * target_remember. The target borrows from `arguments`. */
Target *aim_target(const Arguments *arguments, GError **error);

/* The same for a command that times or pins. It waits for the target's lock, which the target then holds, and has the
 * flags and the build as they are after that wait. */
Target *aim_target_alone(const Arguments *arguments, GError **error);

/* The same for a command that knows its project and build itself. `app` may be NULL. `features`, names with commas
 * between them, stands in for --features, and may be NULL. */
Target *aim_target_at(const Arguments *arguments, const char *app, const char *dist, const char *features,
                      GError **error);

/* Reads --cut, and refuses one that this target's loads do not have. */
bool aim_cut(const Arguments *arguments, const Target *target, Cut *cut, GError **error);

/* --pages, --mask and --viewport, borrowed from `arguments`. */
Scope aim_scope(const Arguments *arguments);

/* What --exit-code makes of a result of parity_run. */
Status aim_judge_parity(const json_t *result);
