#include "base/files.h"

#include <errno.h>
#include <fts.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool links_to_file_in(const char *link, const char *root)
{
    g_autofree char *target = realpath(link, NULL);
    return target && g_str_has_prefix(target, root) && target[strlen(root)] == '/' &&
           g_file_test(target, G_FILE_TEST_IS_REGULAR);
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
        if (item->fts_info == FTS_F || (item->fts_info == FTS_SL && links_to_file_in(item->fts_path, root)))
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
