#include "harness/lab/baseline.h"

#include "base/files.h"
#include "harness/graph/lead.h"
#include "harness/lab/store.h"
#include "harness/ledger/provenance.h"

#include <errno.h>
#include <stdio.h>

#define COPY_NAME "^baseline-[0-9a-f]{8}\\z"

void baseline_clear(Baseline *baseline)
{
    json_decref(baseline->json);
    g_free(baseline->folder);
    g_free(baseline->build);
    g_free(baseline->incomparable);
    *baseline = (Baseline){0};
}

bool baseline_read(const Target *target, Baseline *baseline, GError **error)
{
    g_autofree char *path = target_path(target, BASELINE_FILE);
    if (!store_read(path, &baseline->json, error))
        return false;
    if (!baseline->json)
        return true;
    const char *copy = json_text_at(baseline->json, "copy");
    const json_t *conditions = json_object_get(baseline->json, "conditions");
    baseline->digest = json_text_at(baseline->json, "digest");
    if (!copy || !g_regex_match_simple(COPY_NAME, copy, 0, 0) || !baseline->digest || !json_is_object(conditions))
        return store_damaged(path, "it does not say what was pinned", error);
    baseline->folder = target_path(target, copy);
    baseline->build = g_build_filename(baseline->folder, BASELINE_BUILD, NULL);
    baseline->incomparable = target_other_conditions(target, conditions);
    return true;
}

bool baseline_check_copy(const Baseline *baseline, GError **error)
{
    g_autofree char *digest = provenance_digest(baseline->build, NULL);
    return g_strcmp0(digest, baseline->digest) == 0 ||
           error_set(error,
                     "the baseline's copy in %s is gone or has changed; give the old build with --against, or start "
                     "from this one with: reprise scan --pin",
                     baseline->build);
}

Staging *baseline_copy(const Target *target, const char *digest, const char *cure, GError **error)
{
    g_autoptr(Staging) staging = staging_new(target->folder);
    if (!staging) {
        error_set(error, "cannot copy the build to %s: %s; make room", target->folder, g_strerror(errno));
        return NULL;
    }
    g_autofree char *build = g_build_filename(staging->path, BASELINE_BUILD, NULL);
    g_autoptr(BuildFiles) files = provenance_files(target->dist, error);
    g_autofree char *copied = files && build_files_copy(files, build, error) ? provenance_digest(build, error) : NULL;
    bool is_same = copied && (g_strcmp0(copied, digest) == 0 ||
                              error_set(error, "the build has changed since it was measured; %s", cure));
    return is_same ? g_steal_pointer(&staging) : NULL;
}

static void remove_other_copies(const Target *target, const char *pinned)
{
    g_autoptr(GDir) dir = g_dir_open(target->folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *folder = target_path(target, name);
        if (g_regex_match_simple(COPY_NAME, name, G_REGEX_RAW, 0) && !g_str_equal(folder, pinned))
            files_remove_tree(folder);
    }
}

/* The old copy goes, and with it any that a killed pin left. A first pin removes none: a copy that is there may be all
 * that remains of a baseline whose file was damaged. */
static bool commit(const Target *target, json_t *json, const char *folder, GError **error)
{
    g_auto(Baseline) before = {0};
    g_auto(Baseline) after = {0};
    bool is_saved = baseline_read(target, &before, error) && target_save(target, BASELINE_FILE, json, error);
    bool is_pinned = is_saved || (baseline_read(target, &after, NULL) && g_strcmp0(after.folder, folder) == 0);
    if (!is_pinned)
        files_remove_tree(folder);
    else if (before.folder)
        remove_other_copies(target, folder);
    return is_saved;
}

bool baseline_pin(const Target *target, const json_t *measured, GError **error)
{
    g_autofree char *name = g_strdup_printf("baseline-%08x", g_random_int()), *folder = target_path(target, name);
    g_autoptr(json_t) json = json_pack("{ss}", "copy", name);
    static const char *const kept[] = {"label", "runs", "metrics", "samples", "machine"};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        json_object_set(json, kept[i], json_object_get(measured, kept[i]));
    g_autoptr(Staging) staging =
        baseline_copy(target, json_text_at(measured, "digest"), "run: reprise scan --pin", error);
    if (!staging || !target_remember(target, error) || !graph_copy(target, staging->path, error))
        return false;
    if (rename(staging->path, folder) != 0)
        return error_set(error, "cannot make %s: %s; make room", folder, g_strerror(errno));
    return commit(target, json, folder, error);
}
