#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_inside(const char *root, const char *real_path)
{
    return g_str_has_prefix(real_path, root) && (g_str_has_suffix(root, "/") || strchr("/", real_path[strlen(root)]));
}

/* Has the walk give `link` again, as what it leads to. */
static bool follow_link(FTS *walk, FTSENT *link, const char *root, GError **error)
{
    g_autofree char *target = realpath(link->fts_path, NULL);
    if (!target)
        return errno != EACCES || error_set(error, "cannot read %s: %s", link->fts_path, g_strerror(errno));
    if (!is_inside(root, target))
        return error_set(error, "the link %s leads out of the folder; make a copy with cp -rL, and name the copy",
                         link->fts_path);
    fts_set(walk, link, FTS_FOLLOW);
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool add_files(FTS *walk, const char *root, GPtrArray *paths, GError **error)
{
    size_t prefix = strlen(root) + (g_str_has_suffix(root, "/") ? 0 : 1);
    guint seen = 0;
    for (FTSENT *item; (item = fts_read(walk));) {
        if (item->fts_info == FTS_DNR || item->fts_info == FTS_ERR)
            return error_set(error, "cannot read %s: %s", item->fts_path, g_strerror(item->fts_errno));
        if (item->fts_info != FTS_D && item->fts_info != FTS_DP && ++seen > FILES_MAX)
            return error_set(error, "%s holds more than %d files; name the build's output folder", root, FILES_MAX);
        if (item->fts_info == FTS_DC)
            return error_set(error, "%s leads back to a folder that holds it; remove the link", item->fts_path);
        if (item->fts_info == FTS_SL && !follow_link(walk, item, root, error))
            return false;
        if (item->fts_info == FTS_D && item->fts_level && g_str_equal(item->fts_name, FILES_STATE_FOLDER))
            fts_set(walk, item, FTS_SKIP);
        if (item->fts_info == FTS_F)
            g_ptr_array_add(paths, g_strdup(item->fts_path + prefix));
    }
    return true;
}

GPtrArray *files_list(const char *folder, GError **error)
{
    g_autofree char *root = realpath(folder, NULL);
    if (root && !g_file_test(root, G_FILE_TEST_IS_DIR)) {
        error_set(error, "%s is not a folder; name the folder that holds it", folder);
        return NULL;
    }
    FTS *walk = root ? fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
    if (!walk) {
        error_set(error, "cannot open the folder %s: %s; check the path", folder, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    bool listed = add_files(walk, root, paths, error);
    fts_close(walk);
    g_ptr_array_sort(paths, compare_paths);
    return listed ? g_steal_pointer(&paths) : NULL;
}

/* Follows no link, as one may have been put on the way since the path was resolved. */
static int open_real(const char *real_path)
{
    g_auto(GStrv) names = g_strsplit(real_path + 1, "/", -1);
    int fd = open("/", O_PATH | O_CLOEXEC);
    for (char **name = names; *name && fd >= 0; name++) {
        int folder_fd = fd;
        fd = openat(folder_fd, *name, O_NOFOLLOW | O_CLOEXEC | (name[1] ? O_PATH : O_RDONLY | O_NONBLOCK | O_NOCTTY));
        close(folder_fd);
    }
    return fd;
}

int files_open_inside(const char *root, const char *path, GError **error)
{
    g_autofree char *given = g_build_filename(root, path, NULL), *real_path = realpath(given, NULL);
    if (real_path && !is_inside(root, real_path)) {
        error_set(error, "it leads out of the folder");
        return -1;
    }
    int fd = real_path ? open_real(real_path) : -1;
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        return fd;
    error_set(error, "%s", fd < 0 ? g_strerror(errno) : "it is not a regular file");
    if (fd >= 0)
        close(fd);
    return -1;
}

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                      G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

bool files_remove_tree(const char *path)
{
    nftw(path, remove_one, 32, FTW_DEPTH | FTW_PHYS);
    return !g_file_test(path, G_FILE_TEST_EXISTS);
}
