/* Films from made-up traces. tests/e2e/report.test.mjs has a real one. */
#include "browser/film.h"
#include "check.h"

#include <math.h>

enum { ORIGIN_US = 5000000, ENCODING_US = 20000 };

static void add_shot(json_t *events, double at_ms, const char *jpeg)
{
    double at_us = ORIGIN_US + 1000 * at_ms;
    json_array_append_new(events, json_pack("{ss sf s{sf ss}}", "name", "Screenshot", "ts", at_us + ENCODING_US, "args",
                                            "expected_display_time", at_us, "snapshot", jpeg));
}

/* Frames of four bytes, 10 ms apart. */
static void add_animation(json_t *events, double from_ms, int count)
{
    for (int i = 0; i < count; i++) {
        g_autofree char *jpeg = g_strdup_printf("%04d", i);
        add_shot(events, from_ms + 10 * i, jpeg);
    }
}

static char *describe(const Film *film)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < film->frames->len; i++) {
        const FilmFrame *frame = &g_array_index(film->frames, FilmFrame, i);
        g_string_append_printf(text, "%g:%s ", frame->at_ms, frame->jpeg);
    }
    return g_string_free(text, FALSE);
}

static void frames_are_timed_by_their_display_and_each_is_new(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) events = json_pack("[{ss} {ss s{}}]", "name", "thread_name", "name", "Screenshot", "args");
    add_shot(events, 900, "page");
    add_shot(events, -40, "blank");
    add_shot(events, 300, "blank");
    add_shot(events, 700, "page");
    g_autoptr(Film) film = film_from_trace(events, ORIGIN_US);
    g_autofree char *frames = describe(film);
    assert_string_equal(frames, "0:blank 700:page ");
    assert_true(isnan(film->cut_ms));
}

static void a_film_says_when_chrome_ran_out(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) events = json_array();
    add_animation(events, 100, 450);
    g_autoptr(Film) film = film_from_trace(events, ORIGIN_US);
    assert_near(film->cut_ms, 4590, 0);
}

static void thinning_is_even_and_spares_the_paints(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) events = json_array();
    add_animation(events, 0, 400);
    g_autoptr(Film) film = film_from_trace(events, ORIGIN_US);
    film_thin(film, 160, 1115, 2775);
    assert_int_equal(film->frames->len, 40);
    const FilmFrame *frames = &g_array_index(film->frames, FilmFrame, 0);
    for (guint i = 1; i < film->frames->len; i++)
        assert_true(frames[i].at_ms - frames[i - 1].at_ms <= 250);

    film_thin(film, 0, 1115, 2775);
    g_autofree char *left = describe(film);
    assert_string_equal(left, "0:0000 1130:0113 2790:0279 3990:0399 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(frames_are_timed_by_their_display_and_each_is_new),
                                       cmocka_unit_test(a_film_says_when_chrome_ran_out),
                                       cmocka_unit_test(thinning_is_even_and_spares_the_paints)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
