#include "harness/parity/judge/render.h"

#include "images/diff.h"

#include <string.h>

enum { COLOURS = 3, PATCH = 8, RESEMBLANCE = 16 /* of 255 */ };

guint selector_tag(const char *selector)
{
    const char *last = g_strrstr(selector, " > ");
    guint hash = 0;
    for (const char *at = last ? last + strlen(" > ") : selector; *at && *at != '.' && *at != '#'; at++)
        hash = hash * 131 + (guchar)*at;
    return hash;
}

bool selector_same_tag(const char *one, const char *other)
{
    return selector_tag(one) == selector_tag(other);
}

bool element_is_picture(const CaptureElement *element)
{
    static const char *const tags[] = {"img", "canvas", "video", "svg", "iframe", "object", "embed"};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (selector_same_tag(element->selector, tags[i]))
            return true;
    return false;
}

bool element_draws(const Capture *capture, guint index)
{
    const CaptureElement *element = element_at(capture, index);
    bool is_leaf = index + 1 == capture->elements->len || element_at(capture, index + 1)->parent != (int)index;
    return element->visible && box_area(element->box) > 0 && (is_leaf || *element->text || element_is_picture(element));
}

ImageBox box_pixels(CaptureBox box)
{
    return (ImageBox){box.x, box.y, box.width, box.height};
}

CaptureBox box_grown(CaptureBox box, int margin)
{
    return (CaptureBox){box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin};
}

double box_area(CaptureBox box)
{
    return (double)box.width * box.height;
}

static double shared_length(double start, double length, double other_start, double other_length)
{
    double shared = MIN(start + length, other_start + other_length) - MAX(start, other_start);
    return MAX(shared, 0);
}

double box_overlap(CaptureBox one, CaptureBox other)
{
    return shared_length(one.x, one.width, other.x, other.width) *
           shared_length(one.y, one.height, other.y, other.height);
}

bool box_same_size(CaptureBox one, CaptureBox other)
{
    return ABS(one.width - other.width) <= 1 && ABS(one.height - other.height) <= 1;
}

bool box_same_spot(CaptureBox one, CaptureBox other)
{
    double shared = box_overlap(one, other);
    return shared > 0 && 2 * shared >= MIN(box_area(one), box_area(other)) &&
           5 * shared >= MAX(box_area(one), box_area(other));
}

bool box_equal(CaptureBox one, CaptureBox other)
{
    return memcmp(&one, &other, sizeof one) == 0;
}

gssize pixels_differing(const Image *one, CaptureBox box, const Image *other, CaptureBox other_box)
{
    other_box.width = box.width;
    other_box.height = box.height;
    g_autoptr(Image) first = image_crop(one, box_pixels(box_grown(box, -1)));
    g_autoptr(Image) second = image_crop(other, box_pixels(box_grown(other_box, -1)));
    g_autoptr(Mask) pixels = first && second ? diff_pixels(first, second) : NULL;
    return pixels ? (gssize)mask_count(pixels) : -1;
}

/* Of the colour channels in `patch`: the greatest shift of one's mean. It adds their distances to `distance`. */
static int patch_shift(const Image *one, const Image *other, ImageBox patch, double *distance)
{
    int most = 0;
    for (int channel = 0; channel < COLOURS; channel++) {
        int sum = 0;
        for (int y = patch.y; y < patch.y + patch.height; y++)
            for (int x = patch.x; x < patch.x + patch.width; x++) {
                int shift = image_pixel(one, x, y)[channel] - image_pixel(other, x, y)[channel];
                sum += shift;
                *distance += ABS(shift);
            }
        most = MAX(most, ABS(sum) / (PATCH * PATCH));
    }
    return most;
}

bool pixels_resemble(const Image *one, const Image *other, CaptureBox box)
{
    ImageBox inside = image_box_clip(box_pixels(box), MIN(one->width, other->width), MIN(one->height, other->height));
    double distance = 0, count = 0;
    for (int y = inside.y; y + PATCH <= inside.y + inside.height; y += PATCH)
        for (int x = inside.x; x + PATCH <= inside.x + inside.width; x += PATCH) {
            if (patch_shift(one, other, (ImageBox){x, y, PATCH, PATCH}, &distance) > RESEMBLANCE)
                return false;
            count += PATCH * PATCH * COLOURS;
        }
    return count > 0 && distance <= RESEMBLANCE * count;
}
