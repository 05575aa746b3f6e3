#include "base/draft.h"
#include "base/log.h"
#include "harness/profile/profile.h"

#include <string.h>

static Load *load(void *stage, const LoadOptions *how, GError **error)
{
    log_progress("Profiling");
    return stage_load(stage, 0, how, NULL, error);
}

static char *mask(void *stage, const char *url)
{
    char *copy = g_strdup(url);
    stage_mask(stage, &copy);
    return copy;
}

static json_t *study_until_valid(const ProfileStudy *study, json_t **raw, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        json_t *result = profile_study(study, raw, &cause);
        if (result)
            return result;
        if (attempt == LOAD_ATTEMPTS || !g_error_matches(cause, REPRISE_ERROR, ERROR_INVALID_LOAD)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        log_line("profiling again, as %s", cause->message);
    }
}

static bool keep_raw(const Target *target, const Stage *stage, const json_t *raw, json_t *result, GError **error)
{
    g_autofree char *path = target_path(target, "profile.cpuprofile");
    g_autofree char *text = json_dumps(raw, JSON_COMPACT);
    stage_mask(stage, &text);
    json_object_set_new(result, "cpuprofile", json_from_text(path));
    g_autoptr(Draft) draft = target_remember(target, error) ? draft_new(path, 0600, error) : NULL;
    return draft && draft_write(draft, text, strlen(text), error) && draft_commit(draft, error);
}

json_t *profile_run(const Target *target, Stage *stage, Cut cut, GError **error)
{
    g_autoptr(Catalog) catalog = catalog_open(target->dist, target->archive, error);
    if (!catalog)
        return NULL;
    ProfileStudy study = {stage_load_options(stage, 1), load, mask, stage, catalog, false, cut};
    g_autoptr(json_t) raw = NULL;
    g_autoptr(json_t) result = study_until_valid(&study, &raw, error);
    return result && keep_raw(target, stage, raw, result, error) ? g_steal_pointer(&result) : NULL;
}
