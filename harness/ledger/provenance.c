#include "harness/ledger/provenance.h"

#include "archives/sketch.h"
#include "base/files.h"
#include "harness/ledger/home.h"

#include <string.h>

Provenance *provenance_new(void)
{
    Provenance *provenance = g_new0(Provenance, 1);
    provenance->dist_digests = g_ptr_array_new_with_free_func(g_free);
    return provenance;
}

void provenance_free(Provenance *provenance)
{
    if (!provenance)
        return;
    g_free(provenance->label);
    g_free(provenance->commit);
    g_free(provenance->archive_digest);
    g_ptr_array_unref(provenance->dist_digests);
    g_free(provenance);
}

/* What git printed; NULL if there is no git. */
static char *run_git(const char *command, char **environment)
{
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    char *out = NULL;
    g_spawn_sync(NULL, words, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &out, NULL,
                 NULL, NULL);
    return out;
}

/* A work tree may have come with a config that names programs. Here it can fetch nothing, and each of its filters is
 * set to nothing. */
static char **harmless_environment(void)
{
    g_autofree char *listed = run_git("git config --name-only --get-regexp ^filter\\.", NULL);
    g_auto(GStrv) keys = g_strsplit(listed ? g_strchomp(listed) : "", "\n", -1);
    char **environment = g_environ_setenv(g_get_environ(), "GIT_ALLOW_PROTOCOL", "none", TRUE), text[40];
    /* Those that the user set, such as safe.directory, stay in force. */
    const char *given = g_getenv("GIT_CONFIG_COUNT");
    guint count = given ? (guint)g_ascii_strtoull(given, NULL, 10) : 0;
    for (char **key = keys; *key; key++, count++) {
        g_snprintf(text, sizeof text, "GIT_CONFIG_KEY_%u", count);
        environment = g_environ_setenv(environment, text, *key, TRUE);
        g_snprintf(text, sizeof text, "GIT_CONFIG_VALUE_%u", count);
        environment = g_environ_setenv(environment, text, "", TRUE);
    }
    g_snprintf(text, sizeof text, "%u", count);
    return g_environ_setenv(environment, "GIT_CONFIG_COUNT", text, TRUE);
}

/* Lines that start with '#' describe the branch, and each other one is a changed file. A submodule has a config of its
 * own, so its files are not looked at. */
static void ask_git(Provenance *provenance)
{
    g_auto(GStrv) environment = harmless_environment();
    g_autofree char *status = run_git("git --no-optional-locks -c core.fsmonitor= status --porcelain=v2 --branch "
                                      "--no-ahead-behind --untracked-files=no --ignore-submodules=dirty",
                                      environment);
    if (!status)
        return;
    g_auto(GStrv) parts =
        g_regex_split_simple("^# branch\\.oid ([0-9a-f]+)$", status, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    if (g_strv_length(parts) != 3)
        return;
    provenance->commit = g_strdup(parts[1]);
    provenance->is_dirty = g_regex_match_simple("^[^#\\n]", status, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

Provenance *provenance_take(const char *label, const Archive *archive)
{
    Provenance *provenance = provenance_new();
    provenance->label = g_strdup(label);
    provenance->archive_digest = archive ? sketch_digest(archive) : NULL;
    ask_git(provenance);
    return provenance;
}

/* What changes from one run or checkout to the next: git's files, a report in the making, and the state folder. */
static bool is_beside_build(const char *path, const char *state_prefix)
{
    g_autofree char *rooted = g_strconcat("/", path, "/", NULL);
    return strstr(rooted, "/.git/") || strstr(rooted, "/" FILES_STATE_FOLDER "-") ||
           (state_prefix && g_str_has_prefix(rooted, state_prefix));
}

BuildFiles *provenance_files(const char *folder, GError **error)
{
    BuildFiles *files = build_files_of_folder(folder, error);
    g_autofree char *state_prefix = files ? home_below(files->folder) : NULL;
    gsize count = 0;
    g_autofree char **paths = files ? (char **)g_ptr_array_steal(files->paths, &count) : NULL;
    for (gsize i = 0; i < count; i++)
        if (is_beside_build(paths[i], state_prefix))
            g_free(paths[i]);
        else
            g_ptr_array_add(files->paths, paths[i]);
    return files;
}

char *provenance_digest(const char *folder, GError **error)
{
    g_autoptr(BuildFiles) files = provenance_files(folder, error);
    return files ? build_files_digest(files, error) : NULL;
}

bool provenance_add_dist(Provenance *provenance, const char *folder, GError **error)
{
    char *digest = provenance_digest(folder, error);
    g_ptr_array_add(provenance->dist_digests, digest ? digest : g_strdup(""));
    return digest != NULL;
}
