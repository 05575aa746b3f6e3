#include "images/image.h"

#include <png.h>
#include <string.h>

Image *image_new(int width, int height)
{
    Image *image = g_new(Image, 1);
    *image = (Image){width, height, g_malloc0_n((size_t)width * (size_t)height, IMAGE_CHANNELS)};
    return image;
}

void image_free(Image *image)
{
    if (!image)
        return;
    g_free(image->pixels);
    g_free(image);
}

Image *image_decode(GBytes *png, GError **error)
{
    png_image file = {.version = PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_memory(&file, g_bytes_get_data(png, NULL), g_bytes_get_size(png))) {
        if (MAX(file.width, file.height) > IMAGE_MAX_SIDE || (uint64_t)file.width * file.height > IMAGE_MAX_PIXELS) {
            error_put(error, "the picture is %ux%u, over the limit of %d pixels a side and %d million in all",
                      file.width, file.height, IMAGE_MAX_SIDE, IMAGE_MAX_PIXELS / 1000000);
            png_image_free(&file);
            return NULL;
        }
        g_autoptr(Image) image = image_new((int)file.width, (int)file.height);
        file.format = PNG_FORMAT_RGBA;
        file.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
        if (png_image_finish_read(&file, NULL, image->pixels, 0, NULL))
            return g_steal_pointer(&image);
    }
    error_put(error, "the picture is not a whole PNG file (%s)", file.message);
    return NULL;
}

GBytes *image_encode(const Image *image, GError **error)
{
    png_image file = {.version = PNG_IMAGE_VERSION,
                      .width = (png_uint_32)image->width,
                      .height = (png_uint_32)image->height,
                      .format = PNG_FORMAT_RGBA,
                      .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(file);
    g_autofree void *bytes = g_malloc(size);
    if (!png_image_write_to_memory(&file, bytes, &size, 0, image->pixels, 0, NULL)) {
        error_put(error, "cannot make a PNG file (%s)", file.message);
        return NULL;
    }
    return g_bytes_new_take(g_realloc(g_steal_pointer(&bytes), size), size);
}

ImageBox image_box_clip(ImageBox box, int width, int height)
{
    int64_t right = MIN((int64_t)box.x + box.width, width), bottom = MIN((int64_t)box.y + box.height, height);
    int x = MAX(box.x, 0), y = MAX(box.y, 0);
    return right > x && bottom > y ? (ImageBox){x, y, (int)right - x, (int)bottom - y} : (ImageBox){0};
}

Image *image_crop(const Image *image, ImageBox box)
{
    box = image_box_clip(box, image->width, image->height);
    if (!box.width)
        return NULL;
    Image *part = image_new(box.width, box.height);
    for (int y = 0; y < box.height; y++)
        memcpy(image_pixel(part, 0, y), image_pixel(image, box.x, box.y + y), (size_t)box.width * IMAGE_CHANNELS);
    return part;
}
