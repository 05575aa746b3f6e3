#include "images/mask.h"

Mask *mask_new(int width, int height)
{
    Mask *mask = g_new(Mask, 1);
    int words = (width + MASK_WORD - 1) / MASK_WORD;
    *mask = (Mask){width, height, words, g_new0(uint64_t, (size_t)words * (size_t)height)};
    return mask;
}

void mask_free(Mask *mask)
{
    if (!mask)
        return;
    g_free(mask->bits);
    g_free(mask);
}

/* The bits of a row's `word` that are left of column `x`. */
static uint64_t left_of(int word, int x)
{
    int count = x - word * MASK_WORD;
    if (count <= 0)
        return 0;
    return count >= MASK_WORD ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static uint64_t columns_of(int word, ImageBox box)
{
    return left_of(word, box.x + box.width) & ~left_of(word, box.x);
}

static uint64_t word_at(const Mask *mask, int word, int y)
{
    return word >= 0 && word < mask->words && y >= 0 && y < mask->height ? mask_row(mask, y)[word] : 0;
}

static size_t ones(uint64_t bits)
{
    return bits ? (size_t)__builtin_popcountll(bits) : 0;
}

void mask_add_box(Mask *mask, ImageBox box)
{
    box = image_box_clip(box, mask->width, mask->height);
    for (int y = box.y; y < box.y + box.height; y++)
        for (int word = box.x / MASK_WORD; word * MASK_WORD < box.x + box.width; word++)
            mask_row(mask, y)[word] |= columns_of(word, box);
}

void mask_remove_box(Mask *mask, ImageBox box)
{
    box = image_box_clip(box, mask->width, mask->height);
    for (int y = box.y; y < box.y + box.height; y++)
        for (int word = box.x / MASK_WORD; word * MASK_WORD < box.x + box.width; word++)
            mask_row(mask, y)[word] &= ~columns_of(word, box);
}

void mask_add(Mask *mask, const Mask *other)
{
    for (int y = 0; y < mask->height; y++)
        for (int word = 0; word < mask->words; word++)
            mask_row(mask, y)[word] |= word_at(other, word, y) & left_of(word, mask->width);
}

size_t mask_remove(Mask *mask, const Mask *other)
{
    size_t removed = 0;
    for (int y = 0; y < mask->height; y++)
        for (int word = 0; word < mask->words; word++) {
            uint64_t shared = mask_row(mask, y)[word] & word_at(other, word, y);
            removed += ones(shared);
            mask_row(mask, y)[word] ^= shared;
        }
    return removed;
}

void mask_keep(Mask *mask, const Mask *other)
{
    for (int y = 0; y < mask->height; y++)
        for (int word = 0; word < mask->words; word++)
            mask_row(mask, y)[word] &= word_at(other, word, y);
}

/* Adds the pixels that are just `step` to the left and right, and then those just `step` above and below. */
static void spread(Mask *mask, Mask *scratch, int step)
{
    for (int y = 0; y < mask->height; y++)
        for (int word = 0; word < mask->words; word++) {
            uint64_t bits = mask_row(mask, y)[word];
            bits |= bits << step | bits >> step | word_at(mask, word - 1, y) >> (MASK_WORD - step) |
                    word_at(mask, word + 1, y) << (MASK_WORD - step);
            mask_row(scratch, y)[word] = bits & left_of(word, mask->width);
        }
    for (int y = 0; y < mask->height; y++)
        for (int word = 0; word < mask->words; word++)
            mask_row(mask, y)[word] =
                word_at(scratch, word, y - step) | word_at(scratch, word, y) | word_at(scratch, word, y + step);
}

void mask_widen(Mask *mask, int margin)
{
    g_autoptr(Mask) scratch = mask_new(mask->width, mask->height);
    margin = MIN(margin, MAX(mask->width, mask->height));
    for (int done = 0; done < margin;) {
        /* A longer step would leave a gap beside an edge. */
        int step = MIN(MIN(done + 1, margin - done), MASK_WORD - 1);
        spread(mask, scratch, step);
        done += step;
    }
}

size_t mask_count_in(const Mask *mask, ImageBox box)
{
    size_t count = 0;
    box = image_box_clip(box, mask->width, mask->height);
    for (int y = box.y; y < box.y + box.height; y++)
        for (int word = box.x / MASK_WORD; word * MASK_WORD < box.x + box.width; word++)
            count += ones(mask_row(mask, y)[word] & columns_of(word, box));
    return count;
}

size_t mask_count(const Mask *mask)
{
    return mask_count_in(mask, (ImageBox){0, 0, mask->width, mask->height});
}

double mask_share(const Mask *mask, ImageBox view)
{
    size_t count = mask_count_in(mask, view);
    return count ? (double)count / ((double)view.width * view.height) : 0;
}

/* The first column from `x` on whose bit is `wanted`, or else the width. */
static int next_column(const Mask *mask, int y, int x, bool wanted)
{
    const uint64_t *row = mask_row(mask, y);
    for (int word = x / MASK_WORD; word < mask->words; word++) {
        uint64_t bits = (wanted ? row[word] : ~row[word]) & ~left_of(word, x);
        if (bits)
            return word * MASK_WORD + __builtin_ctzll(bits);
    }
    return mask->width;
}

bool mask_next_run(const Mask *mask, int y, int *start, int *end)
{
    *start = next_column(mask, y, *end, true);
    *end = next_column(mask, y, *start, false);
    return *start < *end;
}
