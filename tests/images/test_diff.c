/* Each answer against one worked out pixel by pixel, on seeded pictures whose sizes straddle a mask's words. */
#include "check.h"
#include "images/diff.h"

#include <stdlib.h>

enum { CASES = 150 };

static GRand *dice;

static int roll(int low, int high)
{
    return g_rand_int_range(dice, low, high + 1);
}

static int some_width(void)
{
    return roll(0, 1) ? roll(1, 200) : MASK_WORD * roll(1, 3) + roll(-1, 1);
}

static ImageBox some_box(void)
{
    return (ImageBox){roll(-20, 190), roll(-10, 50), roll(-3, 90), roll(-3, 25)};
}

static bool inside(ImageBox box, int x, int y)
{
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

static bool has(const Mask *mask, int x, int y)
{
    return inside((ImageBox){0, 0, mask->width, mask->height}, x, y) &&
           (mask_row(mask, y)[x / MASK_WORD] >> x % MASK_WORD & 1);
}

static bool drawn(const Image *image, int x, int y)
{
    return x < image->width && y < image->height;
}

#define EACH_PIXEL(of)                     \
    for (int y = 0; y < (of)->height; y++) \
        for (int x = 0; x < (of)->width; x++)

static Image *some_image(int width, int height)
{
    Image *image = image_new(width, height);
    EACH_PIXEL(image)
    memcpy(image_pixel(image, x, y), &(guint32){g_rand_int(dice)}, IMAGE_CHANNELS);
    return image;
}

static Mask *some_mask(void)
{
    Mask *mask = mask_new(some_width(), roll(1, 60));
    for (int left = roll(0, 3); left; left--)
        mask_add_box(mask, some_box());
    for (int left = roll(0, 12); left; left--)
        mask_add_box(mask, (ImageBox){roll(0, mask->width - 1), roll(0, mask->height - 1), 1, 1});
    return mask;
}

static Mask *copy_of(const Mask *mask)
{
    Mask *copy = mask_new(mask->width, mask->height);
    memcpy(copy->bits, mask->bits, (size_t)mask->words * (size_t)mask->height * sizeof *mask->bits);
    return copy;
}

static void assert_nothing_past_the_edge(const Mask *mask)
{
    for (int y = 0; mask->width % MASK_WORD && y < mask->height; y++)
        assert_int_equal(mask_row(mask, y)[mask->words - 1] >> mask->width % MASK_WORD, 0);
}

static void a_pixel_changes_past_the_tolerance_or_the_edge(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < CASES; i++) {
        g_autoptr(Image) before = some_image(some_width(), roll(1, 20));
        g_autoptr(Image) after = image_new(i % 3 ? before->width : some_width(), i % 2 ? before->height : roll(1, 20));
        EACH_PIXEL(after)
        if (drawn(before, x, y))
            memcpy(image_pixel(after, x, y), image_pixel(before, x, y), IMAGE_CHANNELS);
        for (int left = roll(0, 1) ? roll(0, 5) : 500; left; left--) {
            static const int moves[] = {1, 10, 11, -10, -11, 128, 250};
            uint8_t *channel = image_pixel(after, roll(0, after->width - 1), roll(0, after->height - 1)) + roll(0, 3);
            *channel = (uint8_t)(*channel + moves[roll(0, 6)]);
        }
        g_autoptr(Mask) changed = diff_pixels(before, after);
        assert_int_equal(changed->width, MAX(before->width, after->width));
        assert_int_equal(changed->height, MAX(before->height, after->height));
        assert_nothing_past_the_edge(changed);
        EACH_PIXEL(changed)
        {
            bool expected = drawn(before, x, y) != drawn(after, x, y);
            for (int c = 0; drawn(before, x, y) && drawn(after, x, y) && c < IMAGE_CHANNELS; c++)
                expected |= abs(image_pixel(before, x, y)[c] - image_pixel(after, x, y)[c]) > 10;
            assert_int_equal(has(changed, x, y), expected);
        }
    }
}

static void masks_are_sets(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < CASES; i++) {
        g_autoptr(Mask) a = some_mask(), b = some_mask();
        g_autoptr(Mask) either = copy_of(a), both = copy_of(a), only = copy_of(a), boxed = copy_of(a);
        ImageBox box = some_box();
        mask_add(either, b);
        mask_keep(both, b);
        mask_add_box(boxed, box);
        size_t removed = mask_remove(only, b), all = 0, shared = 0, in_box = 0;
        EACH_PIXEL(a)
        {
            assert_int_equal(has(either, x, y), has(a, x, y) || has(b, x, y));
            assert_int_equal(has(both, x, y), has(a, x, y) && has(b, x, y));
            assert_int_equal(has(only, x, y), has(a, x, y) && !has(b, x, y));
            assert_int_equal(has(boxed, x, y), has(a, x, y) || inside(box, x, y));
            all += has(a, x, y);
            shared += has(both, x, y);
            in_box += has(a, x, y) && inside(box, x, y);
        }
        assert_nothing_past_the_edge(either);
        assert_nothing_past_the_edge(boxed);
        assert_int_equal(removed, shared);
        assert_int_equal(mask_count(a), all);
        assert_int_equal(mask_count_in(a, box), in_box);
        assert_near(mask_share(a, box) * box.width * box.height, in_box, 1e-6);
    }
}

static void a_box_may_be_as_far_as_a_page_likes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Mask) mask = mask_new(70, 9);
    mask_add_box(mask, (ImageBox){G_MAXINT, G_MAXINT, G_MAXINT, G_MAXINT});
    mask_add_box(mask, (ImageBox){G_MININT, G_MININT, G_MININT, G_MININT});
    assert_int_equal(mask_count(mask), 0);
    mask_add_box(mask, (ImageBox){60, 7, G_MAXINT, G_MAXINT});
    assert_int_equal(mask_count(mask), 20);
    mask_widen(mask, G_MAXINT);
    assert_int_equal(mask_count(mask), 630);
}

static void widening_puts_a_square_round_each_pixel(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < CASES; i++) {
        g_autoptr(Mask) mask = some_mask(), wide = copy_of(mask);
        g_autoptr(Mask) expected = mask_new(mask->width, mask->height);
        int margin = i % 5 ? roll(0, 9) : roll(10, 150);
        mask_widen(wide, margin);
        EACH_PIXEL(mask)
        if (has(mask, x, y))
            mask_add_box(expected, (ImageBox){x - margin, y - margin, 2 * margin + 1, 2 * margin + 1});
        assert_memory_equal(wide->bits, expected->bits, (size_t)mask->words * (size_t)mask->height * 8);
    }
}

static void regions_hold_each_pixel_once(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < CASES; i++) {
        g_autoptr(Mask) mask = some_mask(), left = copy_of(mask);
        unsigned most = (unsigned)roll(1, 8);
        g_autoptr(GArray) regions = diff_regions(mask, most);
        assert_in_range(regions->len, 0, most);
        size_t pixels = 0;
        for (guint r = 0; r < regions->len; r++) {
            const DiffRegion *region = &g_array_index(regions, DiffRegion, r);
            ImageBox box = region->box;
            assert_in_range(region->pixels, 1, r ? region[-1].pixels : SIZE_MAX);
            assert_true(mask_count_in(mask, (ImageBox){box.x, box.y, box.width, 1}));
            assert_true(mask_count_in(mask, (ImageBox){box.x, box.y, 1, box.height}));
            assert_true(mask_count_in(mask, (ImageBox){box.x, box.y + box.height - 1, box.width, 1}));
            assert_true(mask_count_in(mask, (ImageBox){box.x + box.width - 1, box.y, 1, box.height}));
            g_autoptr(Mask) covered = mask_new(mask->width, mask->height);
            mask_add_box(covered, box);
            mask_remove(left, covered);
            pixels += region->pixels;
        }
        assert_int_equal(pixels, mask_count(mask));
        assert_int_equal(mask_count(left), 0);
    }
}

static void near_pixels_share_a_region_and_far_ones_do_not(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < 4 * CASES; i++) {
        g_autoptr(Mask) mask = mask_new(200, 200);
        int x = roll(50, 149), y = roll(50, 149), across = roll(-40, 40), down = roll(-40, 40);
        int apart = MAX(abs(across), abs(down));
        mask_add_box(mask, (ImageBox){x, y, 1, 1});
        mask_add_box(mask, (ImageBox){x + across, y + down, 1, 1});
        g_autoptr(GArray) regions = diff_regions(mask, 2);
        assert_in_range(regions->len, apart >= 2 * DIFF_NEAR ? 2 : 1, apart <= DIFF_NEAR ? 1 : 2);
    }
}

static void the_hash_follows_the_changed_pixels_alone(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < CASES; i++) {
        g_autoptr(Mask) mask = some_mask();
        g_autoptr(Image) image = some_image(some_width(), roll(1, 60));
        int x = roll(0, MIN(mask->width, image->width) - 1), y = roll(0, MIN(mask->height, image->height) - 1);
        mask_add_box(mask, (ImageBox){x, y, i % 2, 1});
        g_autofree char *first = diff_hash(mask, image);
        image_pixel(image, x, y)[roll(0, 3)] ^= 0x40;
        g_autofree char *repainted = diff_hash(mask, image);
        assert_int_equal(strcmp(first, repainted) != 0, has(mask, x, y));
        x = roll(0, mask->width - 1);
        mask_row(mask, mask->height - 1)[x / MASK_WORD] ^= UINT64_C(1) << x % MASK_WORD;
        g_autofree char *moved = diff_hash(mask, image);
        assert_string_not_equal(repainted, moved);
    }
}

static void evidence_is_red_then_blue_then_grey(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < CASES / 3; i++) {
        g_autoptr(Mask) changed = some_mask(), unstable = i % 4 ? some_mask() : NULL;
        g_autoptr(Image) page = some_image(some_width(), roll(1, 60)), picture = diff_picture(page, changed, unstable);
        assert_true(picture->width == changed->width && picture->height == changed->height);
        EACH_PIXEL(picture)
        {
            const uint8_t *pixel = image_pixel(picture, x, y);
            if (has(changed, x, y))
                assert_memory_equal(pixel, "\xff\0\0\xff", IMAGE_CHANNELS);
            else if (unstable && has(unstable, x, y))
                assert_true(pixel[0] < 128 && pixel[2] == 255);
            else
                assert_true(pixel[0] >= 192 && pixel[0] == pixel[1] && pixel[1] == pixel[2]);
            assert_int_equal(pixel[3], 255);
        }
    }
}

static void a_part_of_a_picture_survives_a_file(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < CASES / 3; i++) {
        ImageBox box = some_box();
        g_autoptr(Image) image = some_image(some_width(), roll(1, 60)), part = image_crop(image, box);
        g_autoptr(GBytes) file = part ? image_encode(part, NULL) : NULL;
        g_autoptr(Image) read = file ? image_decode(file, NULL) : NULL;
        int count = 0;
        EACH_PIXEL(image)
        {
            count += inside(box, x, y);
            if (read && inside(box, x, y))
                assert_memory_equal(image_pixel(read, x - MAX(box.x, 0), y - MAX(box.y, 0)), image_pixel(image, x, y),
                                    IMAGE_CHANNELS);
        }
        assert_int_equal(read ? read->width * read->height : 0, count);
    }
}

static void assert_refused(GBytes *file, const char *why)
{
    g_autoptr(GError) error = NULL;
    assert_null(image_decode(file, &error));
    assert_contains(error->message, why);
    g_bytes_unref(file);
}

static void a_damaged_or_huge_file_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(Image) image = some_image(9, 9), wide = image_new(IMAGE_MAX_SIDE + 1, 1);
    g_autoptr(GBytes) file = image_encode(image, NULL);
    /* The last 12 bytes only mark the end. */
    for (size_t size = 0; size < g_bytes_get_size(file) - 12; size++)
        assert_refused(g_bytes_new_from_bytes(file, 0, size), "not a whole PNG");
    assert_refused(image_encode(wide, NULL), "65536x1, over the limit");
    static const char head[] =
        "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\xea\x60\0\0\xea\x60\x08\x02\0\0\0\x0f\xb0\xe2\x15\0\0\0\1IDAT";
    assert_refused(g_bytes_new_static(head, sizeof head), "60000x60000, over the limit");
}

static int seed(void **state G_GNUC_UNUSED)
{
    g_rand_set_seed(dice, 8);
    return 0;
}

int main(void)
{
    g_autoptr(GRand) owned = dice = g_rand_new();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_pixel_changes_past_the_tolerance_or_the_edge, seed),
        cmocka_unit_test_setup(masks_are_sets, seed),
        cmocka_unit_test(a_box_may_be_as_far_as_a_page_likes),
        cmocka_unit_test_setup(widening_puts_a_square_round_each_pixel, seed),
        cmocka_unit_test_setup(regions_hold_each_pixel_once, seed),
        cmocka_unit_test_setup(near_pixels_share_a_region_and_far_ones_do_not, seed),
        cmocka_unit_test_setup(the_hash_follows_the_changed_pixels_alone, seed),
        cmocka_unit_test_setup(evidence_is_red_then_blue_then_grey, seed),
        cmocka_unit_test_setup(a_part_of_a_picture_survives_a_file, seed),
        cmocka_unit_test_setup(a_damaged_or_huge_file_is_refused, seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
