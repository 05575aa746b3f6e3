#include "harness/parity/judge/varying.h"

#include "base/json.h"
#include "harness/parity/judge/pictures.h"
#include "images/diff.h"

static const char *const text_styles[] = {"color",       "background-color", "opacity",        "visibility",
                                          "font-family", "font-size",        "font-weight",    "font-style",
                                          "text-align",  "text-transform",   "letter-spacing", "text-decoration-line"};

static const CaptureElement *in_place_of(const CaptureElement *element, bool needs_same_text, const Render *render)
{
    for (guint i = 0; i < render->capture->elements->len; i++) {
        const CaptureElement *other = element_at(render->capture, i);
        if (box_same_spot(element->box, other->box) && selector_same_tag(element->selector, other->selector) &&
            (needs_same_text ? g_str_equal(element->text, other->text) : !*element->text == !*other->text))
            return other;
    }
    return NULL;
}

static bool all_have(const CaptureElement *const *elements, guint count, const char *property, const char *value)
{
    for (guint r = 0; r < count; r++)
        if (g_strcmp0(json_text_at(elements[r]->styles, property), value) != 0)
            return false;
    return true;
}

/* The same words have other pixels in each pair of renders, and a style that never varies says why: this is its new
 * value. Else NULL. */
static const char *new_style(const Renders *originals, const Renders *currents, const CaptureElement *const *before,
                             Shot shot)
{
    const CaptureElement *after[RENDERS_MAX] = {0};
    for (guint r = 0; r < currents->count; r++) {
        after[r] = before[r] ? in_place_of(before[r], true, &currents->at[r]) : NULL;
        if (!after[r] || pixels_differing(originals->at[r].shots[shot], before[r]->box, currents->at[r].shots[shot],
                                          before[r]->box) < PICTURES_LEAST_PIXELS)
            return NULL;
    }
    for (size_t i = 0; after[0] && i < G_N_ELEMENTS(text_styles); i++) {
        const char *then = json_text_at(before[0]->styles, text_styles[i]);
        const char *now = json_text_at(after[0]->styles, text_styles[i]);
        if (g_strcmp0(then, now) != 0 && all_have(before, originals->count, text_styles[i], then) &&
            all_have(after, currents->count, text_styles[i], now))
            return now;
    }
    return NULL;
}

static bool is_flat(const Image *image, CaptureBox box)
{
    ImageBox inside = image_box_clip(box_pixels(box_grown(box, -1)), image->width, image->height);
    int others = 0;
    for (int y = inside.y; y < inside.y + inside.height && others < PICTURES_LEAST_PIXELS; y++)
        for (int x = inside.x; x < inside.x + inside.width; x++) {
            const uint8_t *first = image_pixel(image, inside.x, inside.y), *pixel = image_pixel(image, x, y);
            others += ABS(pixel[0] - first[0]) > DIFF_TOLERANCE || ABS(pixel[1] - first[1]) > DIFF_TOLERANCE ||
                      ABS(pixel[2] - first[2]) > DIFF_TOLERANCE;
        }
    return others < PICTURES_LEAST_PIXELS;
}

static bool is_emptied(const Renders *originals, const Renders *currents, const CaptureElement *const *before,
                       Shot shot)
{
    CaptureBox box = before[0]->box;
    if (box.y + box.height > originals->at[0].shots[shot]->height)
        return false;
    for (guint r = 0; r < originals->count; r++)
        if (!box_equal(box, before[r]->box) || is_flat(originals->at[r].shots[shot], box) ||
            (r < currents->count && !is_flat(currents->at[r].shots[shot], box)))
            return false;
    return true;
}

/* Fills `found` with the element in each render; false if one lacks it. */
static bool find_in_each(const CaptureElement *element, const Renders *renders, const CaptureElement **found)
{
    found[0] = element;
    for (guint r = 1; r < renders->count; r++)
        if (!(found[r] = in_place_of(element, false, &renders->at[r])))
            return false;
    return true;
}

void varying_judge(Findings *findings, const Renders *originals, const Renders *currents, Shot shot, Mask *noise,
                   Mask *changed)
{
    const Capture *capture = originals->at[0].capture;
    bool is_told = false;
    for (guint i = 0; i < capture->elements->len; i++) {
        const CaptureElement *element = element_at(capture, i), *before[RENDERS_MAX] = {0};
        CaptureBox box = element->box;
        if (!element_draws(capture, i) || 2 * (double)mask_count_in(noise, box_pixels(box)) <= box_area(box) ||
            !find_in_each(element, originals, before))
            continue;
        const char *style = *element->text ? new_style(originals, currents, before, shot) : NULL;
        if (!style && !(element_is_picture(element) && is_emptied(originals, currents, before, shot)))
            continue;
        if (!style && !is_told)
            findings_add(findings, FINDING_PIXELS, "%s, %dx%d at %d,%d, shows nothing, and always showed something",
                         element->selector, box.width, box.height, box.x, box.y);
        is_told |= !style;
        mask_remove_box(noise, box_pixels(box));
        mask_add_box(changed, box_pixels(box));
        findings_sign(findings, element->selector, style ? style : "emptied");
    }
}
