#include "harness/ledger/home.h"

#include <errno.h>
#include <string.h>

#define USUAL_NAME ".reprise"

static const char *named_folder(void)
{
    const char *folder = g_getenv("REPRISE_STATE");
    return folder && *folder ? folder : NULL;
}

char *home_path(const char *name)
{
    g_autofree char *path = g_build_filename(named_folder() ? named_folder() : USUAL_NAME, name, NULL);
    return g_canonicalize_filename(path, NULL);
}

bool home_prepare(GError **error)
{
    g_autofree char *folder = home_path(""), *ignore = home_path(".gitignore");
    /* A folder that the user made and named may hold files that git is to see. */
    bool is_ours = !named_folder() || !g_file_test(folder, G_FILE_TEST_EXISTS);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return error_set(error, "cannot make %s: %s", folder, g_strerror(errno));
    return !is_ours || g_file_test(ignore, G_FILE_TEST_EXISTS) || g_file_set_contents(ignore, "*\n", -1, error);
}

bool home_holds(const char *root, const char *path)
{
    if (g_str_has_prefix(path, USUAL_NAME "/") || strstr(path, "/" USUAL_NAME "/"))
        return true;
    g_autofree char *folder = named_folder() ? realpath(named_folder(), NULL) : NULL;
    /* A build that lies in the folder is still a build. */
    if (!folder || strlen(folder) <= strlen(root))
        return false;
    g_autofree char *full = g_build_filename(root, path, NULL);
    return g_str_has_prefix(full, folder) && full[strlen(folder)] == '/';
}
