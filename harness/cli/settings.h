/* From parsed flags to the options of the layers below. Nothing here starts a browser or a server. */
#pragma once

#include "archives/staging.h"
#include "harness/cli/arguments.h"
#include "harness/replay/replay.h"

enum { SETTINGS_MAX_DISTS = 16, SETTINGS_MAX_NAME_BYTES = 255 };

typedef struct {
    char *name;
    char *folder;      /* absolute */
    char *pack_file;   /* absolute: the pack whose build is in `folder`; else NULL */
    Staging *unpacked; /* that folder, which goes with this */
} NamedDist;

/* The values of --dist, "NAME=DIST" or "DIST", as an array of NamedDist, which the caller owns. A DIST may be a pack,
 * for the build that it carries. */
GArray *settings_dists(const char *const *values, GError **error);

/* Adds the build that `archive` carries, as "recorded". */
bool settings_add_carried_dist(GArray *dists, const Archive *archive, GError **error);

/* "PERCENT[%][,MS]". */
bool settings_tolerance(const char *text, Tolerance *tolerance, GError **error);

/* The network flags. The caller frees `trace`, to which `conditions` points, also on failure. */
bool settings_conditions(const Arguments *arguments, Conditions *conditions, LinkTrace **trace, GError **error);

/* Whether any flag describes a link. */
bool settings_name_link(const Arguments *arguments);

/* --attach, --chrome and --chrome-arg, borrowed from `arguments`. */
BrowserOptions settings_browser(const Arguments *arguments);

bool settings_check_cookies(const Arguments *arguments, GError **error);

/* Checks each --cookie and --header, and refuses --attach beside the flags that launch a Chrome. */
bool settings_check_login(const Arguments *arguments, GError **error);

/* Reads --storage-state into `state`, which the caller frees. Without that flag, it leaves `state` alone. */
bool settings_storage_state(const Arguments *arguments, SiteState **state, GError **error);

/* The values of --stub, "METHOD URL=FILE", as an array of Stub, which the caller owns and which owns their texts. Of
 * several '=', the one that a file's name follows ends the URL. */
GArray *settings_stubs(const char *const *values, GError **error);

/* Replaces the two with --settle and --timeout, where given, and refuses a load that could never settle. */
bool settings_patience(const Arguments *arguments, double *settle_ms, double *timeout_ms, GError **error);
