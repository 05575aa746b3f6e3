#include "harness/parity/judge/pushed.h"

#include "harness/parity/judge/pictures.h"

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

/* The first render's element in another: it has as many before it or, below a list of random length, after it. NULL if
 * neither looks like it. */
static const CaptureElement *same_in(const Renders *renders, guint index, guint render)
{
    const Capture *first = renders->at[0].capture, *other = renders->at[render].capture;
    const guint places[] = {index, index + other->elements->len - first->elements->len};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i] < other->elements->len && looks_alike(element_at(first, index), element_at(other, places[i])))
            return element_at(other, places[i]);
    return NULL;
}

static bool is_only_pushed(const Renders *originals, guint index, Shot shot)
{
    const CaptureElement *element = element_at(originals->at[0].capture, index);
    bool has_moved = false;
    for (guint r = 1; r < originals->count; r++) {
        const CaptureElement *same = same_in(originals, index, r);
        if (!same)
            return false;
        has_moved |= distance(element->box, same->box) > 0;
    }
    for (guint r = 1; has_moved && r < originals->count; r++) {
        const CaptureElement *same = same_in(originals, index, r);
        if (!same ||
            pixels_differing(originals->at[0].shots[shot], element->box, originals->at[r].shots[shot], same->box) != 0)
            return false;
    }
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
        const CaptureElement *element = same_in(originals, index, r);
        if (!element ||
            pixels_differing(before->shots[shot], element->box, after->shots[shot], element->box) <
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
