#include "harness/parity/judge/noise.h"

#include "images/diff.h"

enum {
    EDGE = 2,        /* glyphs and smoothed edges reach past a box */
    STRAY_REACH = 8, /* round a pixel that no element answers for */
    LINE_REACH = 12, /* above and below changed text in a large block */
    LARGE_PARTS = 12 /* a block is large if it is more than one of so many parts of the first screen */
};

/* An element that draws something of its own. */
typedef struct {
    const CaptureElement *element;
    bool is_steady;
} Drawn;

static int by_area(const void *one, const void *other)
{
    double first = box_area(((const Drawn *)one)->element->box),
           second = box_area(((const Drawn *)other)->element->box);
    return (first > second) - (first < second);
}

/* The smallest first. */
static GArray *drawn_elements(const Renders *renders)
{
    GArray *drawn = g_array_new(FALSE, FALSE, sizeof(Drawn));
    for (guint r = 0; r < renders->count; r++) {
        const Capture *capture = renders->at[r].capture;
        for (guint i = 0; i < capture->elements->len; i++)
            if (element_draws(capture, i))
                g_array_append_vals(drawn, &(Drawn){element_at(capture, i), false}, 1);
    }
    g_array_sort(drawn, by_area);
    return drawn;
}

static void add_lines(Mask *noise, const Mask *changed, CaptureBox box)
{
    ImageBox inside = image_box_clip(box_pixels(box), changed->width, changed->height);
    for (int y = inside.y; y < inside.y + inside.height; y++)
        if (mask_count_in(changed, (ImageBox){inside.x, y, inside.width, 1}))
            mask_add_box(noise, (ImageBox){inside.x, y - LINE_REACH, inside.width, 2 * LINE_REACH + 1});
}

/* With a third value in it, or pushed aside by one. */
static bool is_twin(const CaptureElement *unsteady, const CaptureElement *other)
{
    if (box_same_spot(unsteady->box, other->box))
        return selector_same_tag(unsteady->selector, other->selector);
    return box_same_size(unsteady->box, other->box) && g_str_equal(unsteady->text, other->text) &&
           g_str_equal(unsteady->selector, other->selector);
}

static void add_twins(Mask *noise, const GPtrArray *unsteady, const Renders *others)
{
    g_autoptr(GArray) drawn = drawn_elements(others);
    for (guint i = 0; i < drawn->len; i++) {
        const CaptureElement *other = g_array_index(drawn, Drawn, i).element;
        for (guint u = 0; u < unsteady->len; u++)
            if (is_twin(unsteady->pdata[u], other)) {
                mask_add_box(noise, box_pixels(box_grown(other->box, EDGE)));
                break;
            }
    }
}

static void add_elements(Mask *noise, const Mask *changed, const Renders *renders, const Renders *others)
{
    const Image *screen = renders->at[0].shots[SHOT_FIRST];
    double large = (double)screen->width * screen->height / LARGE_PARTS;
    g_autoptr(Mask) stray = mask_new(changed->width, changed->height);
    mask_add(stray, changed);
    g_autoptr(GArray) drawn = drawn_elements(renders);
    g_autoptr(GPtrArray) unsteady = g_ptr_array_new();
    for (guint i = 0; i < drawn->len; i++) {
        Drawn *one = &g_array_index(drawn, Drawn, i);
        const CaptureElement *element = one->element;
        one->is_steady = mask_count_in(changed, box_pixels(element->box)) == 0;
        if (one->is_steady || !mask_count_in(stray, box_pixels(element->box)))
            continue;
        if (box_area(element->box) <= large || element_is_picture(element)) {
            mask_add_box(noise, box_pixels(box_grown(element->box, EDGE)));
            g_ptr_array_add(unsteady, (void *)element);
        } else if (*element->text) {
            add_lines(noise, stray, element->box);
        } else {
            continue; /* such as an empty layer over the whole page */
        }
        mask_remove_box(stray, box_pixels(element->box));
    }
    mask_widen(stray, STRAY_REACH);
    mask_add(noise, stray);
    add_twins(noise, unsteady, others);
    for (guint i = 0; i < drawn->len; i++) {
        const Drawn *one = &g_array_index(drawn, Drawn, i);
        if (one->is_steady)
            mask_remove_box(noise, box_pixels(one->element->box));
    }
}

static bool moves_like(const Renders *renders, CaptureBox box)
{
    for (guint r = 0; r < renders->count; r++) {
        const GArray *moving = renders->at[r].capture->moving;
        for (guint i = 0; i < moving->len; i++) {
            CaptureBox known = g_array_index(moving, CaptureBox, i);
            if (box_same_spot(known, box) || box_same_size(known, box))
                return true;
        }
    }
    return false;
}

/* A spinner that `renders` do not have is no noise. */
static void add_moving(Mask *noise, const Renders *renders, const Renders *seen)
{
    for (guint r = 0; r < seen->count; r++) {
        const GArray *moving = seen->at[r].capture->moving;
        for (guint i = 0; i < moving->len; i++)
            if (moves_like(renders, g_array_index(moving, CaptureBox, i)))
                mask_add_box(noise, box_pixels(box_grown(g_array_index(moving, CaptureBox, i), EDGE)));
    }
}

static void take_in(ImageBox *whole, const Renders *renders, Shot shot)
{
    for (guint r = 0; r < renders->count; r++) {
        whole->width = MAX(whole->width, renders->at[r].shots[shot]->width);
        whole->height = MAX(whole->height, renders->at[r].shots[shot]->height);
    }
}

Mask *noise_mask(const Renders *renders, const Renders *others, Shot shot)
{
    ImageBox whole = {0};
    take_in(&whole, renders, shot);
    int tallest = whole.height, lowest = whole.height;
    take_in(&whole, others, shot);
    g_autoptr(Mask) changed = mask_new(whole.width, whole.height);
    for (guint r = 0; r < renders->count; r++) {
        const Image *first = renders->at[0].shots[shot], *other = renders->at[r].shots[shot];
        g_autoptr(Mask) pixels = first == other ? NULL : diff_pixels(first, other);
        if (pixels)
            mask_add(changed, pixels);
        lowest = MIN(lowest, other->height);
    }
    Mask *noise = mask_new(whole.width, whole.height);
    if (mask_count(changed)) {
        add_elements(noise, changed, renders, others);
        mask_widen(changed, EDGE);
        mask_add(noise, changed);
    }
    if (lowest < tallest) { /* then the page may end anywhere */
        for (guint r = 0; r < others->count; r++)
            lowest = MIN(lowest, others->at[r].shots[shot]->height);
        mask_add_box(noise, (ImageBox){0, lowest, whole.width, whole.height - lowest});
    }
    add_moving(noise, renders, renders);
    add_moving(noise, renders, others);
    return noise;
}
