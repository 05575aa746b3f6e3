/* A build under study, the conditions that it is loaded in, and the folder that holds what was found out about it.
 * A Target owns all that it points to. */
#pragma once

#include "harness/lab/store.h"
#include "harness/replay/replay.h"
#include "harness/replay/stage.h"

#define TARGET_FILE "target.json"

typedef struct {
    char *dist;      /* its real path */
    char *app;       /* the real path of the project that it was built from; NULL if not known */
    char *entry;     /* --entry, as a path in the dist; NULL if not given */
    char **features; /* what the page must set in window.__ready; NULL-terminated, and never NULL */
    char *folder;    /* its state, which need not exist yet */
    char *digest;    /* of the dist's paths and contents, when the command began */

    Archive *archive;       /* never NULL: without a recording it is a blank one, of harness/replay/blank.h */
    bool is_recorded;       /* it is not a blank one */
    ReplayOptions options;  /* the conditions, and the archive again */
    const char *state_file; /* --storage-state; NULL if not given */
    char *no_page;          /* why the dist has no page to load, and the cure; NULL if it has one */

    /* Private: what `options` borrows, and what the next command is to remember. */
    LinkTrace *trace;
    SiteState *state;
    GArray *stubs;
    GStringChunk *texts;
    json_t *settings;
    bool is_changed; /* its app or flags are not those that were read */
    bool is_named;   /* it was not simply the current one */
    StoreLock *lock; /* or NULL */
} Target;

void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* A stage in the target's conditions, with its dist at index 0. */
Stage *target_stage(const Target *target, GError **error);

/* That the dist is still the build that the command began with. */
bool target_check_unchanged(const Target *target, GError **error);

/* The path of `name` in its folder, whether or not it exists. The caller frees it. */
char *target_path(const Target *target, const char *name);

/* Makes the folder, and makes this the target, with these conditions, of later commands that name none. Call it only
 * once a command has succeeded. target_save does so itself. It writes only what this command was told, so that a long
 * one does not undo what another has set meanwhile. */
bool target_remember(const Target *target, GError **error);

/* All that a result depends on besides the build, as a new object. It holds no credential. */
json_t *target_conditions(const Target *target);

/* How `then`, which target_conditions gave earlier, differs from it now, such as "the CPU factor has changed (4 then, 1
 * now)"; NULL if it does not. The caller frees it. */
char *target_other_conditions(const Target *target, const json_t *then);

/* Adds `schemaVersion`, `at`, `dist`, `digest` and `conditions` to `result`, and writes it as the file `name`, whole or
 * not at all. It refuses to replace a file of a later version. */
bool target_save(const Target *target, const char *name, json_t *result, GError **error);

/* What target_save wrote. It owns both. */
typedef struct {
    json_t *json; /* NULL if there is no such file */
    char *stale;  /* why it no longer holds, such as "the build has changed"; NULL if it does */
} Saved;

void saved_clear(Saved *saved);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Saved, saved_clear)

/* `saved` starts as zeros. It fails only on a file that is damaged, or of a later version. */
bool target_read(const Target *target, const char *name, Saved *saved, GError **error);
