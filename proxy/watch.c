#include "proxy/watch.h"

#include "base/files.h"

#include <errno.h>
#include <fts.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ENDS_WRITE = IN_CLOSE_WRITE | IN_DELETE | IN_MOVE,
    EVENTS = ENDS_WRITE | IN_MODIFY | IN_CREATE | IN_ATTRIB | IN_DELETE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK,
};

struct Watch {
    char *path;
    int fd, failure;
    struct stat root;    /* all zeros if there is none */
    GHashTable *folders; /* watch descriptor -> path */
    GHashTable *writing; /* the paths of files that were written to and not yet closed */
    GHashTable *waited;  /* those of them that hold a rebuild back -> int64_t *, until when */
    bool changed;
};

static GHashTable *folders_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

Watch *watch_new(const char *path)
{
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.path = g_strdup(path),
                     .folders = folders_new(),
                     .writing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .waited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    watch->failure = watch->fd < 0 ? errno : 0;
    return watch;
}

void watch_free(Watch *watch)
{
    if (watch->fd >= 0)
        close(watch->fd);
    g_hash_table_unref(watch->folders);
    g_hash_table_unref(watch->writing);
    g_hash_table_unref(watch->waited);
    g_free(watch->path);
    g_free(watch);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static struct stat status_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

/* Each folder is watched before it is read, so one that is made meanwhile is either found or reported. */
static int add_folders(Watch *watch)
{
    FTS *walk = fts_open((char *[]){watch->path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    int failure = 0, seen = 0;
    for (FTSENT *item; walk && seen++ < 2 * FILES_MAX && (item = fts_read(walk));) {
        if (item->fts_info != FTS_D)
            continue;
        int descriptor = inotify_add_watch(watch->fd, item->fts_path, EVENTS);
        if (descriptor >= 0)
            g_hash_table_insert(watch->folders, GINT_TO_POINTER(descriptor), g_strdup(item->fts_path));
        else if (errno == ENOSPC || errno == ENOMEM)
            failure = errno;
    }
    if (walk)
        fts_close(walk);
    return failure;
}

bool watch_reset(Watch *watch, GError **error)
{
    watch->changed = false;
    watch->root = status_of(watch->path);
    g_autoptr(GHashTable) earlier = watch->folders;
    watch->folders = folders_new();
    int failure = watch->failure ? watch->failure : add_folders(watch);
    GHashTableIter each;
    g_hash_table_iter_init(&each, earlier);
    for (void *descriptor; g_hash_table_iter_next(&each, &descriptor, NULL);)
        if (!g_hash_table_contains(watch->folders, descriptor))
            inotify_rm_watch(watch->fd, GPOINTER_TO_INT(descriptor));
    return !failure || error_set(error,
                                 "cannot watch %s, so a rebuild may go unseen: %s; raise the fs.inotify limits with "
                                 "sysctl, or start serve again after each build",
                                 watch->path, g_strerror(failure));
}

/* Setting the time of a folder or a link, as tar does, is reported as a write too. Our own log, as with
 * `serve --dist . 2>log`, stays open. */
static bool will_be_closed(const char *path)
{
    struct stat file, log;
    return lstat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           !(fstat(STDERR_FILENO, &log) == 0 && is_same_file(&file, &log));
}

static void note_write(Watch *watch, const char *path, int64_t now_us)
{
    if (!g_hash_table_add(watch->writing, g_strdup(path)) || !will_be_closed(path))
        return;
    int64_t until_us = now_us + WATCH_WRITING_US;
    g_hash_table_insert(watch->waited, g_strdup(path), g_memdup2(&until_us, sizeof until_us));
}

/* Whether it is a change. A write is one only once its file is closed. */
static bool note_event(Watch *watch, const struct inotify_event *event, int64_t now_us)
{
    if (event->mask & IN_Q_OVERFLOW) { /* the closing of any file may be among what was lost */
        g_hash_table_remove_all(watch->writing);
        g_hash_table_remove_all(watch->waited);
        return true;
    }
    const char *folder = g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));
    if (!folder)
        return false;
    g_autofree char *path = g_build_filename(folder, event->len ? event->name : NULL, NULL);
    if (event->mask & IN_MODIFY)
        note_write(watch, path, now_us);
    if (event->mask & ENDS_WRITE) {
        g_hash_table_remove(watch->writing, path);
        g_hash_table_remove(watch->waited, path);
    }
    return !(event->mask & IN_MODIFY);
}

static bool read_events(Watch *watch, int64_t now_us)
{
    _Alignas(struct inotify_event) char bytes[16384];
    bool changed = false;
    for (ssize_t length; (length = read(watch->fd, bytes, sizeof bytes)) > 0;)
        for (const char *at = bytes; at < bytes + length;) {
            const struct inotify_event *event = (const struct inotify_event *)(const void *)at;
            changed |= note_event(watch, event, now_us);
            at += sizeof *event + event->len;
        }
    return changed;
}

static gboolean is_overdue(G_GNUC_UNUSED void *path, void *until_us, void *now_us)
{
    return *(int64_t *)until_us <= *(int64_t *)now_us;
}

WatchState watch_look(Watch *watch, int64_t now_us)
{
    bool is_changing = read_events(watch, now_us);
    struct stat root = status_of(watch->path);
    if (!is_same_file(&root, &watch->root)) {
        is_changing = true;
        watch->root = root;
        g_hash_table_remove_all(watch->waited); /* what was being written is in another folder */
    }
    watch->changed |= is_changing;
    g_hash_table_foreach_remove(watch->waited, is_overdue, &now_us);
    if (g_hash_table_size(watch->waited))
        return WATCH_WRITING;
    return is_changing ? WATCH_CHANGING : watch->changed ? WATCH_CHANGED : WATCH_SAME;
}
