#include "harness/lab/study.h"

#include "base/log.h"

static Load *load(void *stage, const LoadOptions *options, GError **error)
{
    return stage_load(stage, 0, options, NULL, error);
}

static char *mask(void *stage, const char *url)
{
    char *masked = g_strdup(url);
    stage_mask(stage, &masked);
    return masked;
}

json_t *study_target(const Target *target, Stage *stage, Cut cut, const char *what, StudyTaker *take, void *data,
                     GError **error)
{
    g_autoptr(Catalog) catalog = catalog_open(target->dist, target->archive, error);
    if (!catalog)
        return NULL;
    Study study = {stage_load_options(stage, REPLAY_SEED), load, mask, stage, catalog, false, cut};
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        log_progress("Taking the %s", what);
        json_t *result = take(&study, data, &cause);
        log_progress_clear();
        if (result)
            return result;
        if (attempt == LOAD_ATTEMPTS || !g_error_matches(cause, REPRISE_ERROR, ERROR_INVALID_LOAD)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        log_line("taking the %s again, as %s", what, cause->message);
    }
}
