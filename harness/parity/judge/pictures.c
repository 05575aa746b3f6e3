#include "harness/parity/judge/pictures.h"

#include "base/json.h"
#include "harness/parity/judge/causes.h"
#include "harness/parity/judge/noise.h"
#include "harness/parity/judge/pushed.h"
#include "harness/parity/judge/varying.h"
#include "images/diff.h"

enum { REGIONS_MAX = 8, CAUSES_SHOWN = 3 };

static const char *const shot_keys[SHOT_COUNT] = {"first", "full"};
static const char *const shot_names[SHOT_COUNT] = {"the first screen", "the whole page"};

void pictures_clear(Pictures *pictures)
{
    for (Shot shot = 0; shot < SHOT_COUNT; shot++) {
        g_clear_pointer(&pictures->changed[shot], mask_free);
        g_clear_pointer(&pictures->noise[shot], mask_free);
    }
}

/* Each render of the current build against the original's with the same clock and chance. */
static Mask *confirmed_changes(const Renders *originals, const Renders *currents, Shot shot)
{
    Mask *changed = diff_pixels(originals->at[0].shots[shot], currents->at[0].shots[shot]);
    for (guint r = 1; r < currents->count; r++) {
        g_autoptr(Mask) again = diff_pixels(originals->at[r].shots[shot], currents->at[r].shots[shot]);
        mask_keep(changed, again);
    }
    return changed;
}

static void judge_noise(Findings *findings, const Renders *originals, const Pictures *pictures)
{
    for (Shot shot = 0; shot < SHOT_COUNT; shot++) {
        const Image *image = originals->at[0].shots[shot];
        double percent = 100 * mask_share(pictures->noise[shot], (ImageBox){0, 0, image->width, image->height});
        findings->may_be_noise |= percent > 0;
        if (percent > PICTURES_MOST_NOISE_PERCENT) {
            findings_add(findings, FINDING_UNSTABLE,
                         "the original does not hold still: %.0f%% of %s varies between its renders; --mask what moves",
                         percent, shot_names[shot]);
            return;
        }
    }
    size_t pixels = MAX(mask_count(pictures->noise[SHOT_FIRST]), mask_count(pictures->noise[SHOT_FULL]));
    if (pixels)
        findings_note(findings, "not judged: %zu pixels where the original varies between its renders", pixels);
}

/* A clock that has been pushed aside shows another time in each check. */
static void sign(Findings *findings, const Renders *currents, const Mask *changed, Shot shot)
{
    g_autoptr(Mask) unsteady = noise_mask(currents, currents, shot);
    g_autoptr(Mask) steady = mask_new(changed->width, changed->height);
    mask_add(steady, changed);
    mask_remove(steady, unsteady);
    findings->may_be_noise |= mask_count(unsteady) > 0;
    g_autofree char *hash = diff_hash(steady, currents->at[0].shots[shot]);
    findings_sign(findings, shot_keys[shot], hash);
}

static int from_the_top(const void *one, const void *other)
{
    const ImageBox *first = &((const DiffRegion *)one)->box, *second = &((const DiffRegion *)other)->box;
    return first->y != second->y ? first->y - second->y : first->x - second->x;
}

static void explain(Findings *findings, Causes *causes, const Mask *changed, Shot shot, GPtrArray *told)
{
    g_autoptr(GArray) regions = diff_regions(changed, REGIONS_MAX);
    g_array_sort(regions, from_the_top);
    for (guint i = 0; i < regions->len; i++) {
        const DiffRegion *region = &g_array_index(regions, DiffRegion, i);
        CaptureBox box = {region->box.x, region->box.y, region->box.width, region->box.height};
        const char *why = causes_explain(causes, changed, box);
        json_t *elements = causes_elements(causes, changed, box);
        const char *element = json_string_value(json_array_get(elements, 0));
        json_array_append_new(findings->regions,
                              json_pack("{ss si si si si sI so so}", "shot", shot_keys[shot], "x", box.x, "y", box.y,
                                        "width", box.width, "height", box.height, "pixels", (json_int_t)region->pixels,
                                        "elements", elements, "why", json_from_text(why)));
        /* What nothing explains is seldom a second break. */
        if (why ? g_ptr_array_find_with_equal_func(told, why, g_str_equal, NULL)
                : findings->reasons[FINDING_PIXELS]->len > 0)
            continue;
        g_ptr_array_add(told, (void *)(why ? why : ""));
        if (told->len > CAUSES_SHOWN)
            continue;
        if (!why)
            why =
                findings_format(findings, "%s looks different at %d,%d", element ? element : "the page", box.x, box.y);
        findings_add(findings, FINDING_PIXELS, "%s, which changes pixels %s", why,
                     shot == SHOT_FIRST ? "in the first screen" : "below the first screen, or after scrolling");
    }
}

static void judge_height(Findings *findings, const Renders *originals, const Renders *currents)
{
    int height = originals->at[0].capture->height, now = currents->at[0].capture->height;
    for (guint r = 1; r < originals->count; r++)
        if (originals->at[r].capture->height != height) {
            findings_note(findings, "not judged: the height, which varies between renders of the original");
            findings->may_be_noise = true;
            return;
        }
    bool is_steady = true;
    for (guint r = 0; r < currents->count; r++) {
        int other = currents->at[r].capture->height;
        if (other == height || (other > height) != (now > height))
            return;
        is_steady &= other == now;
    }
    findings_add(findings, FINDING_HEIGHT, "the page is %d px high, and was %d px", now, height);
    findings_sign(findings, "height", findings_format(findings, "%d", is_steady ? now : 0));
}

void pictures_judge(Findings *findings, const Renders *originals, const Renders *currents, Pictures *pictures)
{
    bool differs[SHOT_COUNT];
    for (Shot shot = 0; shot < SHOT_COUNT; shot++) {
        pictures->noise[shot] = noise_mask(originals, currents, shot);
        pictures->changed[shot] = confirmed_changes(originals, currents, shot);
        mask_remove(pictures->changed[shot], pictures->noise[shot]);
        if (mask_count(pictures->noise[shot])) {
            pushed_judge(findings, originals, currents, shot, pictures->noise[shot], pictures->changed[shot]);
            varying_judge(findings, originals, currents, shot, pictures->noise[shot], pictures->changed[shot]);
        }
        differs[shot] = mask_count(pictures->changed[shot]) >= PICTURES_LEAST_PIXELS;
    }
    judge_noise(findings, originals, pictures);
    judge_height(findings, originals, currents);
    if (!differs[SHOT_FIRST] && !differs[SHOT_FULL])
        return;
    g_autoptr(Causes) causes = causes_find(findings, &originals->at[0], &currents->at[0], pictures->noise[SHOT_FULL]);
    g_autoptr(GPtrArray) told = g_ptr_array_new();
    for (Shot shot = 0; shot < SHOT_COUNT; shot++) {
        const Mask *changed = pictures->changed[shot];
        if (!differs[shot])
            continue;
        sign(findings, currents, changed, shot);
        g_autoptr(Mask) rest = mask_new(changed->width, changed->height);
        mask_add(rest, changed);
        if (shot == SHOT_FULL && differs[SHOT_FIRST])
            mask_remove(rest, pictures->changed[SHOT_FIRST]);
        if (mask_count(rest) >= PICTURES_LEAST_PIXELS)
            explain(findings, causes, rest, shot, told);
    }
    if (told->len > CAUSES_SHOWN)
        findings_note(findings, "the regions have %u more causes", told->len - CAUSES_SHOWN);
}
