/* The lab's files in the state folder: JSON objects with a `schemaVersion`, each written whole or not at all.
 *
 *   current.json                   which target is the current one
 *   targets/NAME-HASH/target.json  what a target remembers; its results lie beside it
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { STORE_VERSION = 1, STORE_MAX_BYTES = 256 * 1000 * 1000 };

/* Sets `json` to a new reference, or leaves it NULL if there is no such file. Fails on one that is damaged, or of a
 * later version. */
bool store_read(const char *path, json_t **json, GError **error);

/* That `folder` can be written, or made. It makes nothing. */
bool store_check_writable(const char *folder, GError **error);

/* Adds `schemaVersion` to `json`. Makes the folders, and refuses to replace a file of a later version. */
bool store_write(const char *path, json_t *json, GError **error);

/* The time, as it is stored. The caller owns it. */
json_t *store_now(void);

/* Sets the error for a file that is not what it should be. It is false. */
bool store_damaged(const char *path, const char *cause, GError **error);

/* A real path, or NULL, as it is stored, and back. One in the folder that holds `.reprise` is stored from there, so a
 * project that is moved or copied has its own build as its target. The caller owns both results. */
json_t *store_path_to_json(const char *path);
char *store_path_at(const json_t *object, const char *key);

/* The folder of the target whose dist has this real path, whether or not it exists. The caller frees it. */
char *store_folder(const char *dist);

/* Sets `dist`, which the caller frees, or leaves it NULL if there is no current target. */
bool store_current(char **dist, GError **error);

/* With NULL, there is none any more. */
bool store_set_current(const char *dist, GError **error);

/* Held by a command that times a target's loads or changes its baseline. The kernel drops it when its owner dies. */
typedef struct StoreLock StoreLock;

/* Waits for it, and says so. */
StoreLock *store_lock(const char *folder, bool *has_waited, GError **error);
void store_unlock(StoreLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreLock, store_unlock)
