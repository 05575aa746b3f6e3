#include "images/diff.h"

#include <string.h>

static bool moved(uint8_t before, uint8_t after)
{
    return (uint8_t)(MAX(before, after) - MIN(before, after)) > DIFF_TOLERANCE;
}

/* One bit for each of `count` pixels, which fit a word. It is inlined so that, given a constant count, the first loop
 * becomes vector instructions. */
__attribute__((always_inline)) static inline uint64_t compare_word(const uint8_t *before, const uint8_t *after,
                                                                   int count)
{
    union {
        uint8_t channels[MASK_WORD * IMAGE_CHANNELS];
        uint32_t pixels[MASK_WORD];
    } moves;
    for (int i = 0; i < count * IMAGE_CHANNELS; i++)
        moves.channels[i] = moved(before[i], after[i]);
    uint64_t bits = 0;
    for (int i = count - 1; i >= 0; i--)
        bits = bits << 1 | (moves.pixels[i] != 0);
    return bits;
}

static void compare_row(const uint8_t *before, const uint8_t *after, int width, uint64_t *bits)
{
    enum { STRIDE = MASK_WORD * IMAGE_CHANNELS };
    if (memcmp(before, after, (size_t)width * IMAGE_CHANNELS) == 0)
        return;
    for (; width >= MASK_WORD; width -= MASK_WORD, before += STRIDE, after += STRIDE, bits++)
        if (memcmp(before, after, STRIDE) != 0)
            *bits = compare_word(before, after, MASK_WORD);
    if (width)
        *bits = compare_word(before, after, width);
}

Mask *diff_pixels(const Image *before, const Image *after)
{
    const Image *wider = before->width > after->width ? before : after;
    const Image *higher = before->height > after->height ? before : after;
    int width = MIN(before->width, after->width), height = MIN(before->height, after->height);
    Mask *changed = mask_new(wider->width, higher->height);
    for (int y = 0; y < height; y++)
        compare_row(image_pixel(before, 0, y), image_pixel(after, 0, y), width, mask_row(changed, y));
    mask_add_box(changed, (ImageBox){width, 0, wider->width - width, wider->height});
    mask_add_box(changed, (ImageBox){0, height, higher->width, higher->height - height});
    return changed;
}

char *diff_hash(const Mask *changed, const Image *after)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (int y = 0; y < changed->height; y++)
        for (int start, end = 0; mask_next_run(changed, y, &start, &end);) {
            int drawn = y < after->height ? MAX(MIN(end, after->width) - start, 0) : 0;
            gint32 place[] = {GINT32_TO_LE(y), GINT32_TO_LE(start), GINT32_TO_LE(end), GINT32_TO_LE(drawn)};
            g_checksum_update(sum, (const guchar *)place, sizeof place);
            if (drawn)
                g_checksum_update(sum, image_pixel(after, start, y), (gssize)drawn * IMAGE_CHANNELS);
        }
    return g_strdup(g_checksum_get_string(sum));
}

static void put(uint8_t *pixel, int red, int green, int blue)
{
    memcpy(pixel, (uint8_t[]){(uint8_t)red, (uint8_t)green, (uint8_t)blue, 255}, IMAGE_CHANNELS);
}

static void fade_row(Image *picture, const Image *page, int y)
{
    uint8_t *to = image_pixel(picture, 0, y);
    memset(to, 255, (size_t)picture->width * IMAGE_CHANNELS);
    if (y >= page->height)
        return;
    const uint8_t *from = image_pixel(page, 0, y);
    for (int left = MIN(page->width, picture->width); left; left--, from += IMAGE_CHANNELS, to += IMAGE_CHANNELS) {
        int grey = 192 + (from[0] * 77 + from[1] * 150 + from[2] * 29) / 1024;
        put(to, grey, grey, grey);
    }
}

Image *diff_picture(const Image *page, const Mask *changed, const Mask *unstable)
{
    Image *picture = image_new(changed->width, changed->height);
    for (int y = 0; y < picture->height; y++) {
        fade_row(picture, page, y);
        for (int x, end = 0; unstable && y < unstable->height && mask_next_run(unstable, y, &x, &end);)
            for (; x < MIN(end, picture->width); x++) {
                uint8_t *pixel = image_pixel(picture, x, y);
                put(pixel, pixel[0] - 150, pixel[1] - 90, 255);
            }
        for (int x, end = 0; mask_next_run(changed, y, &x, &end);)
            for (; x < end; x++)
                put(image_pixel(picture, x, y), 255, 0, 0);
    }
    return picture;
}
