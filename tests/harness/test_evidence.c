/* Which pictures get into a report. */
#include "base/scratch.h"
#include "harness/html/evidence.h"
#include "images/image.h"

enum { WIDTH = 500 };

/* Noise, which no PNG can shrink: 2 kB for each row. */
static void write_picture(const char *folder, const char *name, int height, guint32 seed)
{
    g_autoptr(Image) image = image_new(WIDTH, height);
    for (size_t i = 0; i < (size_t)WIDTH * (size_t)height * IMAGE_CHANNELS; i++)
        image->pixels[i] = (uint8_t)((seed = seed * 1664525 + 1013904223) >> 24);
    g_autoptr(GBytes) png = image_encode(image, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    assert_true(g_file_set_contents(path, g_bytes_get_data(png, NULL), (gssize)g_bytes_get_size(png), NULL));
}

static json_t *page_in(const char *folder, const char *state)
{
    return json_pack("{ss ss s{ss ss ss ss}}", "folder", folder, "state", state, "evidence", "anchor", "a", "current",
                     "b", "diff", "c", "anchorFull", "full");
}

static void assert_shot(const json_t *evidence, const char *shot, const char *folder, const char *expected)
{
    assert_new_string(json_dumps(json_object_get(json_object_get(evidence, shot), folder), JSON_COMPACT), expected);
}

static void a_picture_is_there_once_and_no_other_file_is(void **state G_GNUC_UNUSED)
{
    write_picture("page", "a", 2, 1);
    write_picture("page", "b", 2, 1);
    scratch_write("page/c", "not a picture");
    g_autoptr(json_t) result = json_pack("{s{s[{s{s{s{s{s[o]}}}}}]}}", "sweep", "cells", "result", "comparisons", "B",
                                         "parity", "pages", page_in("page", "clear"));
    g_autoptr(json_t) evidence = evidence_gather(result);
    assert_shot(evidence, "first", "page", "{\"pngs\":[0,0,null],\"top\":null}");
    assert_shot(evidence, "full", "page", "{\"pngs\":[null,null,null],\"top\":null}");
    assert_int_equal(json_array_size(json_object_get(evidence, "pngs")), 1);
}

static void pages_that_differ_get_the_room(void **state G_GNUC_UNUSED)
{
    const char *const folders[] = {"0", "1", "2", "3"}, *const states[] = {"clear", "UNKNOWN", "differs", "differs"};
    g_autoptr(json_t) result = json_pack("{s[]}", "pages");
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], "a", NULL), *png = g_strdup_printf("\x89PNG%zu", i);
        scratch_write(path, png);
        assert_int_equal(truncate(path, EVIDENCE_MOST_BYTES / 3), 0);
        json_array_append_new(json_object_get(result, "pages"), page_in(folders[i], states[i]));
    }
    g_autoptr(json_t) evidence = evidence_gather(result);
    assert_shot(evidence, "first", "2", "{\"pngs\":[0,null,null],\"top\":null}");
    assert_shot(evidence, "first", "1", "{\"pngs\":[2,null,null],\"top\":null}");
    assert_shot(evidence, "first", "0", "{\"pngs\":null,\"top\":null}");
}

static void a_heavy_page_is_cut_to_its_change(void **state G_GNUC_UNUSED)
{
    write_picture("page", "full", 4100, 1);
    g_autoptr(json_t) result = json_pack("{s[o]}", "pages", page_in("page", "differs"));
    g_autoptr(json_t) whole = evidence_gather(result);
    assert_shot(whole, "full", "page", "{\"pngs\":null,\"top\":null}");

    json_object_set_new(json_array_get(json_object_get(result, "pages"), 0), "regions",
                        json_pack("[{ss si} {ss si}]", "shot", "first", "y", 9, "shot", "full", "y", 3900));
    g_autoptr(json_t) cut = evidence_gather(result);
    assert_shot(cut, "full", "page", "{\"pngs\":[0,null,null],\"top\":3600}");
    size_t size;
    void *bytes = g_base64_decode(json_string_value(json_array_get(json_object_get(cut, "pngs"), 0)), &size);
    g_autoptr(GBytes) png = g_bytes_new_take(bytes, size);
    g_autoptr(Image) band = image_decode(png, NULL);
    assert_int_equal(band->height, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(a_picture_is_there_once_and_no_other_file_is),
                                       scratch_test(pages_that_differ_get_the_room),
                                       scratch_test(a_heavy_page_is_cut_to_its_change)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
