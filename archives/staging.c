#include "archives/staging.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING_PREFIX ".reprise-staging-"

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

void staging_sweep(const char *parent)
{
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, STAGING_PREFIX))
            continue;
        g_autofree char *path = g_build_filename(parent, name, NULL);
        int fd = open_folder(path);
        if (fd < 0)
            continue;
        struct stat status;
        if (fstat(fd, &status) == 0 && status.st_uid == geteuid() && flock(fd, LOCK_EX | LOCK_NB) == 0)
            files_remove_tree(path);
        close(fd);
    }
}

Staging *staging_new(const char *parent)
{
    staging_sweep(parent);
    for (;;) {
        g_autofree char *path = g_build_filename(parent, STAGING_PREFIX "XXXXXX", NULL);
        if (g_mkdir_with_parents(parent, 0700) != 0 || !g_mkdtemp_full(path, 0700))
            return NULL;
        int fd = open_folder(path);
        if (fd >= 0)
            flock(fd, LOCK_EX); /* where locks do not work, nobody takes the folder for litter either */
        /* Another program may have swept it away before it was locked. */
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            return fd < 0 ? NULL : g_memdup2(&(Staging){g_steal_pointer(&path), fd}, sizeof(Staging));
        if (fd >= 0)
            close(fd);
    }
}

void staging_free(Staging *staging)
{
    if (!staging)
        return;
    files_remove_tree(staging->path);
    close(staging->fd);
    g_free(staging->path);
    g_free(staging);
}
