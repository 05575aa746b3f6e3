#include "harness/ledger/home.h"

#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

char *home_path(const char *name)
{
    const char *named = g_getenv("REPRISE_STATE");
    g_autofree char *path = g_build_filename(named && *named ? named : FILES_STATE_FOLDER, name, NULL);
    /* GLib would take a current folder that is gone for the root. */
    g_autofree char *here = getcwd(NULL, 0);
    return here ? g_canonicalize_filename(path, here) : g_steal_pointer(&path);
}

bool home_prepare(GError **error)
{
    g_autofree char *folder = home_path(""), *ignore = home_path(".gitignore");
    /* One that is there, or that a link leads to, may hold files that git is to see. */
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return error_set(error, "cannot make %s: %s", folder, g_strerror(errno));
    return g_file_set_contents(ignore, "*\n", -1, error);
}

char *home_below(const char *root)
{
    g_autofree char *path = home_path(""), *folder = realpath(path, NULL);
    bool is_below = folder && g_str_has_prefix(folder, root) && folder[strlen(root)] == '/';
    return is_below ? g_strconcat(folder + strlen(root), "/", NULL) : NULL;
}
