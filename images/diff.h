/* What differs between two renders of a page. The caller owns whatever is returned.
 *
 *     Mask *unstable = diff_pixels(original, original_again);   then mask_add_box and mask_widen
 *     Mask *changed = diff_pixels(original, current);           then mask_keep, to confirm it by a second render
 *     size_t not_judged = mask_remove(changed, unstable);
 *     size_t judged = mask_count(changed);
 */
#pragma once

#include "images/mask.h"

enum {
    DIFF_TOLERANCE = 10, /* of 255 */
    DIFF_NEAR = 16,      /* pixels */
};

/* The pixels of which a channel moves by more than DIFF_TOLERANCE, and those that only one of the pictures has. The
 * mask is as wide as the wider and as high as the higher. */
Mask *diff_pixels(const Image *before, const Image *after);

typedef struct {
    ImageBox box;  /* the smallest that holds its pixels */
    size_t pixels; /* how many changed */
} DiffRegion;

/* The pixels of `changed` as at most `most` (1 or more) DiffRegions, those with the most pixels first. Each pixel is
 * in one region. Two that are at most DIFF_NEAR apart share it; that reach is doubled until the regions are few
 * enough. */
GArray *diff_regions(const Mask *changed, unsigned most);

/* SHA-256, in hex, of where the pixels of `changed` are and of the colours that `after` has there. */
char *diff_hash(const Mask *changed, const Image *after);

/* The evidence, of the size of `changed`: `page` faded to grey, `unstable` (which may be NULL) blue, `changed` red. */
Image *diff_picture(const Image *page, const Mask *changed, const Mask *unstable);
