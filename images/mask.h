/* A set of a picture's pixels: those that changed, or those that will not hold still. Masks of different sizes meet at
 * their top left corners. No pixel past a mask's edges is in it, and none can be added there. */
#pragma once

#include "images/image.h"

enum { MASK_WORD = 64 };

typedef struct {
    int width, height;
    int words;      /* in a row */
    uint64_t *bits; /* the lowest is the leftmost; the mask owns them */
} Mask;

/* Empty. The caller owns it. */
Mask *mask_new(int width, int height);

void mask_free(Mask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mask, mask_free)

void mask_add_box(Mask *mask, ImageBox box);
void mask_remove_box(Mask *mask, ImageBox box);

/* Adds the pixels that are in `other`. */
void mask_add(Mask *mask, const Mask *other);

/* Takes out the pixels that are in `other`, and says how many that were. */
size_t mask_remove(Mask *mask, const Mask *other);

/* Takes out the pixels that are not in `other`. */
void mask_keep(Mask *mask, const Mask *other);

/* Adds every pixel that is at most `margin` across and at most `margin` up or down from one that it has. */
void mask_widen(Mask *mask, int margin);

size_t mask_count(const Mask *mask);
size_t mask_count_in(const Mask *mask, ImageBox box);

/* How much of `view` it covers, from 0 to 1. */
double mask_share(const Mask *mask, ImageBox view);

/* Finds the first run of its pixels in row `y` that starts at or after `*end`, which is 0 at first. The run is from
 * `*start` to just before `*end`. False if there is none. */
bool mask_next_run(const Mask *mask, int y, int *start, int *end);

static inline uint64_t *mask_row(const Mask *mask, int y)
{
    return mask->bits + (size_t)y * (size_t)mask->words;
}
