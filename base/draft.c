#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct Draft {
    char *path;
    char *hidden_path;
    bool is_named; /* it is at hidden_path */
    int fd;
};

static bool fail(const Draft *draft, GError **error)
{
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return error_set(error, "cannot write %s: %s; %sname another file", draft->path, g_strerror(errno),
                     is_full ? "make room, or " : "");
}

Draft *draft_new(const char *path, mode_t mode, GError **error)
{
    g_autoptr(Draft) draft = g_new0(Draft, 1);
    draft->fd = -1;
    draft->path = realpath(path, NULL);
    if (g_str_has_suffix(path, "/") ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && (!draft->path || !g_file_test(path, G_FILE_TEST_IS_REGULAR)))) {
        error_set(error, "cannot write %s: it is not a regular file; name another file", path);
        return NULL;
    }
    if (!draft->path)
        draft->path = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(draft->path);
    draft->hidden_path = g_strdup_printf("%s/.reprise-draft-%08x", folder, g_random_int());
    if (g_mkdir_with_parents(folder, 0700) == 0)
        draft->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (draft->fd < 0 && errno == EOPNOTSUPP) {
        draft->fd = open(draft->hidden_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        draft->is_named = draft->fd >= 0;
    }
    return draft->fd >= 0 || fail(draft, error) ? g_steal_pointer(&draft) : NULL;
}

const char *draft_path(const Draft *draft)
{
    return draft->path;
}

bool draft_write(Draft *draft, const void *bytes, size_t length, GError **error)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(draft->fd, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return fail(draft, error);
        done += (size_t)MAX(written, 0);
    }
    return true;
}

bool draft_commit(Draft *draft, GError **error)
{
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", draft->fd);
    if (fsync(draft->fd) != 0 ||
        (!draft->is_named && linkat(AT_FDCWD, unnamed, AT_FDCWD, draft->hidden_path, AT_SYMLINK_FOLLOW) != 0))
        return fail(draft, error);
    draft->is_named = rename(draft->hidden_path, draft->path) != 0;
    return !draft->is_named || fail(draft, error);
}

void draft_free(Draft *draft)
{
    if (!draft)
        return;
    if (draft->is_named)
        unlink(draft->hidden_path);
    if (draft->fd >= 0)
        close(draft->fd);
    g_free(draft->hidden_path);
    g_free(draft->path);
    g_free(draft);
}
