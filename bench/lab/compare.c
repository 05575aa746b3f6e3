/* compare BEFORE.png AFTER.png prints how many pixels changed, the milliseconds that reading and decoding took, and
 * those that finding the pixels and their regions took: what `reprise parity` does with two captures. */
#include "images/diff.h"

#include <stdio.h>

static Image *read_image(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GBytes) png = file ? g_mapped_file_get_bytes(file) : NULL;
    return png ? image_decode(png, NULL) : NULL;
}

int main(int argc, char **argv)
{
    gint64 start_us = g_get_monotonic_time();
    g_autoptr(Image) before = argc == 3 ? read_image(argv[1]) : NULL, after = before ? read_image(argv[2]) : NULL;
    if (!after) {
        fputs("usage: compare BEFORE.png AFTER.png\n", stderr);
        return 2;
    }
    gint64 decoded_us = g_get_monotonic_time();
    g_autoptr(Mask) changed = diff_pixels(before, after);
    g_autoptr(GArray) regions = diff_regions(changed, 20);
    size_t count = mask_count(changed);
    printf("%zu %.3f %.3f\n", count, (double)(decoded_us - start_us) / 1000,
           (double)(g_get_monotonic_time() - decoded_us) / 1000);
    return 0;
}
