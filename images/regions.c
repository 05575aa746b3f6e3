/* Changed pixels are gathered in the cells of a grid, and cells that touch are one region. */
#include "images/diff.h"

typedef struct {
    int columns, rows;
    DiffRegion cells[];
} Grid;

static Grid *grid_new(const Mask *mask, int side)
{
    int columns = (mask->width + side - 1) / side, rows = (mask->height + side - 1) / side;
    Grid *grid = g_malloc0(sizeof(Grid) + (size_t)columns * (size_t)rows * sizeof(DiffRegion));
    grid->columns = columns;
    grid->rows = rows;
    return grid;
}

static DiffRegion *cell_at(Grid *grid, int column, int row)
{
    return &grid->cells[(size_t)row * (size_t)grid->columns + (size_t)column];
}

static void join(DiffRegion *region, DiffRegion part)
{
    ImageBox a = region->pixels ? region->box : part.box, b = part.box;
    int x = MIN(a.x, b.x), y = MIN(a.y, b.y);
    region->box = (ImageBox){x, y, MAX(a.x + a.width, b.x + b.width) - x, MAX(a.y + a.height, b.y + b.height) - y};
    region->pixels += part.pixels;
}

static Grid *gather(const Mask *changed, int side)
{
    Grid *grid = grid_new(changed, side);
    for (int y = 0; y < changed->height; y++)
        for (int word = 0; word < changed->words; word++) {
            int x = word * MASK_WORD;
            for (uint64_t bits = mask_row(changed, y)[word]; bits; bits >>= DIFF_NEAR, x += DIFF_NEAR) {
                uint64_t part = bits & ((1U << DIFF_NEAR) - 1);
                if (!part)
                    continue;
                int first = __builtin_ctzll(part), end = MASK_WORD - __builtin_clzll(part);
                join(cell_at(grid, x / side, y / side),
                     (DiffRegion){{x + first, y, end - first, 1}, (size_t)__builtin_popcountll(part)});
            }
        }
    return grid;
}

/* Empties the cell, and all that it touches however indirectly, into one region. */
static DiffRegion flood(Grid *grid, int side, DiffRegion *cell)
{
    DiffRegion region = {0};
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_add(waiting, cell);
    while (waiting->len) {
        cell = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (!cell->pixels)
            continue;
        join(&region, *cell);
        cell->pixels = 0;
        ImageBox round =
            image_box_clip((ImageBox){cell->box.x / side - 1, cell->box.y / side - 1, 3, 3}, grid->columns, grid->rows);
        for (int row = round.y; row < round.y + round.height; row++)
            for (int column = round.x; column < round.x + round.width; column++)
                if (cell_at(grid, column, row)->pixels)
                    g_ptr_array_add(waiting, cell_at(grid, column, row));
    }
    return region;
}

static int most_pixels_first(const void *a, const void *b)
{
    size_t left = ((const DiffRegion *)a)->pixels, right = ((const DiffRegion *)b)->pixels;
    return (left < right) - (left > right);
}

GArray *diff_regions(const Mask *changed, unsigned most)
{
    GArray *regions = g_array_new(false, false, sizeof(DiffRegion));
    int side = DIFF_NEAR;
    do {
        g_autofree Grid *grid = gather(changed, side);
        g_array_set_size(regions, 0);
        for (int i = 0; i < grid->columns * grid->rows; i++)
            if (grid->cells[i].pixels) {
                DiffRegion region = flood(grid, side, &grid->cells[i]);
                g_array_append_val(regions, region);
            }
        side *= 2;
    } while (regions->len > MAX(most, 1));
    g_array_sort(regions, most_pixels_first);
    return regions;
}
