#include "base/draft.h"
#include "harness/profile/profile.h"

#include <string.h>

static json_t *take(const Study *study, void *raw, GError **error)
{
    return profile_study(study, raw, error);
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
    g_autoptr(json_t) raw = NULL;
    g_autoptr(json_t) result = study_target(target, stage, cut, "profile", take, (void *)&raw, error);
    return result && keep_raw(target, stage, raw, result, error) ? g_steal_pointer(&result) : NULL;
}
