#include "harness/parity/judge/pushed.h"

#include "harness/parity/judge/pictures.h"
#include "images/diff.h"

enum { FARTHEST_PUSH = 400 };

static bool looks_alike(const CaptureElement *one, const CaptureElement *other)
{
    return other->visible && box_same_size(one->box, other->box) && g_str_equal(one->text, other->text) &&
           selector_same_tag(one->selector, other->selector);
}

static int distance(CaptureBox one, CaptureBox other)
{
    return ABS(one.x - other.x) + ABS(one.y - other.y);
}

/* -1 if a box is outside its picture. A box's edge pixels are shared with its neighbours. */
static gssize differing_pixels(const Image *one, CaptureBox box, const Image *other, CaptureBox other_box)
{
    other_box.width = box.width;
    other_box.height = box.height;
    g_autoptr(Image) first = image_crop(one, box_pixels(box_grown(box, -1)));
    g_autoptr(Image) second = image_crop(other, box_pixels(box_grown(other_box, -1)));
    g_autoptr(Mask) pixels = first && second ? diff_pixels(first, second) : NULL;
    return pixels ? (gssize)mask_count(pixels) : -1;
}

static bool is_only_pushed(const Renders *originals, guint index, Shot shot)
{
    const CaptureElement *element = element_at(originals->at[0].capture, index);
    bool has_moved = false;
    for (guint r = 1; r < originals->count; r++) {
        const Capture *capture = originals->at[r].capture;
        if (index >= capture->elements->len || !looks_alike(element, element_at(capture, index)))
            return false;
        has_moved |= distance(element->box, element_at(capture, index)->box) > 0;
    }
    for (guint r = 1; has_moved && r < originals->count; r++)
        if (differing_pixels(originals->at[0].shots[shot], element->box, originals->at[r].shots[shot],
                             element_at(originals->at[r].capture, index)->box) != 0)
            return false;
    return has_moved;
}

static bool is_pushed_elsewhere(const CaptureElement *element, const Capture *current)
{
    int nearest = G_MAXINT;
    for (guint i = 0; i < current->elements->len; i++)
        if (looks_alike(element, element_at(current, i)))
            nearest = MIN(nearest, distance(element->box, element_at(current, i)->box));
    return nearest > 0 && nearest <= FARTHEST_PUSH;
}

static bool is_broken(const Renders *originals, const Renders *currents, guint index, Shot shot)
{
    for (guint r = 0; r < currents->count; r++) {
        const Render *before = &originals->at[r], *after = &currents->at[r];
        const CaptureElement *element = element_at(before->capture, index);
        if (differing_pixels(before->shots[shot], element->box, after->shots[shot], element->box) <
                PICTURES_LEAST_PIXELS ||
            is_pushed_elsewhere(element, after->capture))
            return false;
    }
    return true;
}

void pushed_judge(Findings *findings, const Renders *originals, const Renders *currents, Shot shot, Mask *noise,
                  Mask *changed)
{
    const Capture *capture = originals->at[0].capture;
    for (guint i = 0; i < capture->elements->len; i++) {
        const CaptureElement *element = element_at(capture, i);
        if (!element_draws(capture, i) || !is_only_pushed(originals, i, shot) ||
            !is_broken(originals, currents, i, shot))
            continue;
        mask_remove_box(noise, box_pixels(element->box));
        mask_add_box(changed, box_pixels(element->box));
        findings_sign(findings, "pushed", element->selector);
    }
}
