#include "harness/ledger/provenance.h"

#include "archives/build_files.h"
#include "archives/sketch.h"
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

/* Lines that start with '#' describe the branch, and each other one is a changed file. */
static void ask_git(Provenance *provenance)
{
    char *words[] = {"git",      "--no-optional-locks",  "-c", "core.fsmonitor=false", "status", "--porcelain=v2",
                     "--branch", "--untracked-files=no", NULL};
    g_autofree char *status = NULL;
    if (!g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &status, NULL,
                      NULL, NULL))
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

bool provenance_add_dist(Provenance *provenance, const char *folder, GError **error)
{
    g_autoptr(BuildFiles) files = build_files_of_folder(folder, error);
    for (guint i = files ? files->paths->len : 0; i-- > 0;)
        if (home_holds(files->folder, files->paths->pdata[i]))
            g_ptr_array_remove_index(files->paths, i);
    char *digest = files ? build_files_digest(files, error) : NULL;
    g_ptr_array_add(provenance->dist_digests, digest ? digest : g_strdup(""));
    return digest != NULL;
}
