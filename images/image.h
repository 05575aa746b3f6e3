/* Pictures in memory, and as PNG files. The caller owns whatever is returned. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { IMAGE_MAX_SIDE = 65535, IMAGE_MAX_PIXELS = 128 * 1000 * 1000, IMAGE_CHANNELS = 4 };

/* In pixels from the top left corner. Where one is taken, it may reach past the edges, or be empty. */
typedef struct {
    int x, y, width, height;
} ImageBox;

typedef struct {
    int width, height; /* at least 1 */
    uint8_t *pixels;   /* red, green, blue and alpha, row after row; the image owns them */
} Image;

/* Transparent black. */
Image *image_new(int width, int height);

/* Reads any kind of PNG. Fails on a damaged one, and on one past the limits before it takes the memory. */
Image *image_decode(GBytes *png, GError **error);

/* A PNG, compressed for speed. */
GBytes *image_encode(const Image *image, GError **error);

/* The part inside `box`; NULL if there is none. */
Image *image_crop(const Image *image, ImageBox box);

void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* The part of `box` that lies in a picture of this size; all zeros if there is none. */
ImageBox image_box_clip(ImageBox box, int width, int height);

static inline uint8_t *image_pixel(const Image *image, int x, int y)
{
    return image->pixels + ((size_t)y * (size_t)image->width + (size_t)x) * IMAGE_CHANNELS;
}
