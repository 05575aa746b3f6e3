#include "harness/parity/judge/evidence.h"

#include "base/draft.h"
#include "base/json.h"
#include "images/diff.h"

#include <glib/gstdio.h>

static bool put(json_t *evidence, const char *folder, const char *stem, Shot shot, GBytes *png, GError **error)
{
    g_autofree char *key = g_strconcat(stem, shot == SHOT_FULL ? "Full" : "", NULL);
    g_autofree char *name = g_strconcat(stem, shot == SHOT_FULL ? "-full.png" : ".png", NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_unlink(path);
    if (!png)
        return true;
    g_autoptr(Draft) draft = draft_new(path, 0600, error);
    json_object_set_new(evidence, key, json_string(name));
    return draft && draft_write(draft, g_bytes_get_data(png, NULL), g_bytes_get_size(png), error) &&
           draft_commit(draft, error);
}

static GBytes *png_of(const Renders *renders, Shot shot)
{
    if (!renders->count)
        return NULL;
    return shot == SHOT_FULL ? renders->at[0].capture->full : renders->at[0].capture->screen;
}

json_t *evidence_write(const char *folder, const Renders *originals, const Renders *currents, const Pictures *pictures,
                       GError **error)
{
    g_autoptr(json_t) evidence = json_object();
    g_autoptr(GBytes) diff = NULL;
    for (Shot shot = 0; shot < SHOT_COUNT; shot++) {
        bool is_one_screen = diff && originals->at[0].shots[SHOT_FULL] == originals->at[0].shots[SHOT_FIRST] &&
                             currents->at[0].shots[SHOT_FULL] == currents->at[0].shots[SHOT_FIRST];
        if (pictures->changed[shot] && !is_one_screen) {
            g_autoptr(Image) picture =
                diff_picture(currents->at[0].shots[shot], pictures->changed[shot], pictures->noise[shot]);
            g_clear_pointer(&diff, g_bytes_unref);
            diff = image_encode(picture, error);
            if (!diff)
                return NULL;
        }
        if (!put(evidence, folder, "anchor", shot, png_of(originals, shot), error) ||
            !put(evidence, folder, "current", shot, png_of(currents, shot), error) ||
            !put(evidence, folder, "diff", shot, diff, error))
            return NULL;
    }
    return g_steal_pointer(&evidence);
}
