#include "harness/lab/store.h"

#include "base/draft.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "harness/ledger/home.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define CURRENT "current.json"

enum { LOCK_POLL_US = 100000 };

struct StoreLock {
    int fd;
};

bool store_damaged(const char *path, const char *cause, GError **error)
{
    return error_set(error, "%s is damaged (%s); move it away, and run the command again", path, cause);
}

json_t *store_now(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *text = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    return json_string(text);
}

static bool parse(const char *path, json_t **json, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR || error_set(error, "cannot read %s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > STORE_MAX_BYTES)
        return store_damaged(path, "it is not a file of at most 256 MB", error);
    g_autofree char *text = NULL;
    gsize size;
    if (!g_file_get_contents(path, &text, &size, error))
        return false;
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t problem;
    *json = json_loadb(text + mark, size - mark, 0, &problem);
    return *json || store_damaged(path, "it is not JSON", error);
}

static bool check_not_later(const char *path, const json_t *json, GError **error)
{
    return json_number_at(json, "schemaVersion", 0) <= STORE_VERSION ||
           error_set(error, "%s is from a later Reprise; upgrade, or set REPRISE_STATE to another folder", path);
}

bool store_read(const char *path, json_t **json, GError **error)
{
    g_autoptr(json_t) found = NULL;
    if (!parse(path, &found, error) || !check_not_later(path, found, error))
        return false;
    if (found && json_number_at(found, "schemaVersion", 0) < 1)
        return store_damaged(path, "it has no schemaVersion", error);
    *json = g_steal_pointer(&found);
    return true;
}

static bool refuse_folder(const char *folder, GError **error)
{
    return error_set(error, "cannot write in %s: %s; set REPRISE_STATE to a folder that can be written", folder,
                     g_strerror(errno));
}

bool store_check_writable(const char *folder, GError **error)
{
    g_autofree char *nearest = g_canonicalize_filename(folder, NULL);
    while (access(nearest, W_OK | X_OK) != 0) {
        if (errno != ENOENT)
            return refuse_folder(nearest, error);
        char *parent = g_path_get_dirname(nearest);
        g_free(nearest);
        nearest = parent;
    }
    return true;
}

bool store_write(const char *path, json_t *json, GError **error)
{
    g_autoptr(json_t) old = NULL;
    parse(path, &old, NULL);
    json_object_set_new(json, "schemaVersion", json_integer(STORE_VERSION));
    if (json_equal(old, json))
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!check_not_later(path, old, error) || !store_check_writable(folder, error))
        return false;
    g_autofree char *text = json_dumps(json, JSON_INDENT(1) | JSON_PLAIN_NUMBERS);
    if (!text || strlen(text) >= STORE_MAX_BYTES)
        return error_set(error, "cannot write %s: it is past the limit of 256 MB", path);
    g_autoptr(Draft) draft = home_prepare(error) ? draft_new(path, 0600, error) : NULL;
    return draft && draft_write(draft, text, strlen(text), error) && draft_write(draft, "\n", 1, error) &&
           draft_commit(draft, error);
}

/* The real path of the folder that has the state as its own `.reprise`, with a slash at the end; or NULL. */
static char *find_project(void)
{
    g_autofree char *home = home_path(""), *name = g_path_get_basename(home), *parent = g_path_get_dirname(home);
    g_autofree char *real = g_str_equal(name, FILES_STATE_FOLDER) ? realpath(parent, NULL) : NULL;
    return real ? g_build_filename(real, "/", NULL) : NULL;
}

static char *shorten(const char *path)
{
    g_autofree char *project = find_project(), *folder = g_strconcat(path, "/", NULL);
    if (!project || !g_str_has_prefix(folder, project))
        return g_strdup(path);
    return g_strdup(g_str_equal(folder, project) ? "." : path + strlen(project));
}

json_t *store_path_to_json(const char *path)
{
    g_autofree char *text = path ? shorten(path) : NULL;
    return json_from_text(text);
}

char *store_path_at(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    g_autofree char *project = find_project();
    return text ? g_canonicalize_filename(text, project) : NULL;
}

char *store_folder(const char *dist)
{
    g_autofree char *path = shorten(dist), *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    g_autofree char *parent = g_path_get_dirname(path), *project = g_path_get_basename(parent);
    g_autofree char *own = g_path_get_basename(path);
    g_autofree char *name = g_strdup_printf("%.40s-%.40s-%.12s", project, own, hash);
    g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_');
    g_autofree char *below = g_build_filename("targets", name + strspn(name, "_-"), NULL);
    return home_path(below);
}

bool store_current(char **dist, GError **error)
{
    g_autofree char *path = home_path(CURRENT);
    g_autoptr(json_t) json = NULL;
    if (!store_read(path, &json, error))
        return false;
    *dist = store_path_at(json, "dist");
    return !json || *dist || json_is_null(json_object_get(json, "dist")) ||
           store_damaged(path, "it names no dist", error);
}

bool store_set_current(const char *dist, GError **error)
{
    g_autofree char *path = home_path(CURRENT);
    g_autoptr(json_t) json = json_pack("{so}", "dist", store_path_to_json(dist));
    return store_write(path, json, error);
}

StoreLock *store_lock(const char *folder, bool *has_waited, GError **error)
{
    if (!store_check_writable(folder, error) || !home_prepare(error))
        return NULL;
    g_autoptr(StoreLock) lock = g_new(StoreLock, 1);
    lock->fd = g_mkdir_with_parents(folder, 0700) == 0 ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (lock->fd < 0) {
        refuse_folder(folder, error);
        return NULL;
    }
    for (*has_waited = false; flock(lock->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; *has_waited = true) {
        if (!*has_waited)
            log_line("Waiting for another command that is at work on this target");
        if (!interrupt_check(error))
            return NULL;
        g_usleep(LOCK_POLL_US);
    }
    return g_steal_pointer(&lock);
}

void store_unlock(StoreLock *lock)
{
    if (lock && lock->fd >= 0)
        close(lock->fd);
    g_free(lock);
}
