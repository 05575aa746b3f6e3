/* The judging of one page, on renders that are drawn here. */
#include "check.h"

#include "harness/parity/judge/judgement.h"

enum { WIDTH = 400, HEIGHT = 300 };

typedef struct {
    Capture *capture;
    Image *image;
} Sheet;

static struct {
    Sheet sheets[2][RENDERS_MAX];
    guint counts[2];
    PageTask task;
    json_t *result;
    bool may_be_noise;
} scene;

static int clear(G_GNUC_UNUSED void **state)
{
    for (int dist = 0; dist < 2; dist++)
        for (guint r = 0; r < scene.counts[dist]; r++) {
            capture_free(scene.sheets[dist][r].capture);
            image_free(scene.sheets[dist][r].image);
        }
    json_decref(scene.result);
    memset(&scene, 0, sizeof scene);
    return 0;
}

static void fill(Sheet *sheet, CaptureBox box, int shade)
{
    for (int y = box.y; y < box.y + box.height; y++)
        memset(image_pixel(sheet->image, box.x, y), shade, (size_t)box.width * IMAGE_CHANNELS);
}

/* A text is drawn as a stroke for each letter, as high as its code makes it. */
static json_t *draw(Sheet *sheet, const char *selector, const char *text, CaptureBox box)
{
    CaptureElement element = {g_strdup(selector), g_strdup(text), box, -1, true, json_object(), NULL};
    g_array_append_val(sheet->capture->elements, element);
    if (*text)
        g_array_append_vals(sheet->capture->lines, &(CaptureLine){g_strdup(text), g_strdup(selector), box, false}, 1);
    else
        fill(sheet, box, 100);
    for (int i = 0; text[i]; i++)
        fill(sheet, (CaptureBox){box.x + 8 * i, box.y, 6, 1 + text[i] % 16}, 200);
    return element.styles;
}

static Sheet *empty_sheet(guint dist)
{
    Sheet *sheet = &scene.sheets[dist][scene.counts[dist]++];
    *sheet = (Sheet){capture_new(), image_new(WIDTH, HEIGHT)};
    sheet->capture->height = HEIGHT;
    sheet->capture->status = 200;
    sheet->capture->final_url = g_strdup("https://app.test/");
    return sheet;
}

/* Renders 0 and 1 are the original's, and 2 and 3 the current build's. */
static Sheet *sheet_at(int render)
{
    return &scene.sheets[render / 2][render % 2];
}

static void start(void)
{
    clear(NULL);
    for (guint render = 0; render < 4; render++)
        draw(empty_sheet(render / 2), "h1", "Harbour", (CaptureBox){0, 0, 200, 20});
}

static const char *judge(void)
{
    Renders renders[2] = {0};
    for (int dist = 0; dist < 2; dist++)
        for (guint r = 0; r < scene.counts[dist]; r++) {
            const Sheet *sheet = &scene.sheets[dist][r];
            renders[dist].at[renders[dist].count++] = (Render){sheet->capture, {sheet->image, sheet->image}};
        }
    g_auto(Pictures) pictures = {0};
    g_autoptr(Findings) findings = judgement_make(&renders[0], &renders[1], &scene.task, &pictures);
    json_decref(scene.result);
    scene.result = findings_json(findings);
    scene.may_be_noise = findings->may_be_noise;
    return json_text_at(scene.result, "state");
}

static void assert_says(const char *list, const char *words)
{
    g_autoptr(GString) all = g_string_new(NULL);
    const json_t *sentences = json_object_get(scene.result, list);
    for (size_t i = 0; i < json_array_size(sentences); i++)
        g_string_append_printf(all, "%s\n", json_string_value(json_array_get(sentences, i)));
    assert_contains(all->str, words);
}

/* NULL stands for clear. */
static void assert_reason(const char *words)
{
    const char *state = judge();
    const char *first = json_string_value(json_array_get(json_object_get(scene.result, "reasons"), 0));
    if (!words && first)
        fail_msg("%s: %s", state, first);
    assert_string_equal(state, words ? "differs" : "clear");
    if (words)
        assert_says("reasons", words);
}

static void twenty_pixels_must_move_by_more_than_ten(G_GNUC_UNUSED void **state)
{
    static const struct {
        int pixels, shade;
        const char *reason;
    } cases[] = {{19, 255, NULL}, {300, 10, NULL}, {20, 11, "the page looks different at 0,100"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        start();
        for (int render = 2; render < 4; render++)
            fill(sheet_at(render), (CaptureBox){0, 100, cases[i].pixels, 1}, cases[i].shade);
        assert_reason(cases[i].reason);
    }
}

static void only_what_both_captures_show_is_reported(G_GNUC_UNUSED void **state)
{
    start();
    draw(sheet_at(2), "p", "Once", (CaptureBox){0, 50, 100, 20});
    sheet_at(2)->capture->height++;
    assert_reason(NULL);
    for (int render = 2; render < 4; render++)
        draw(sheet_at(render), "p", "Twice", (CaptureBox){0, 150, 100, 20});
    assert_reason("the text \"Twice\" in p is new\n");
    assert_int_equal(json_array_size(json_object_get(scene.result, "regions")), 1);
}

static void draw_clocks(const char *third)
{
    start();
    const char *times[] = {"10:00", "10:01", third, third};
    for (int render = 0; render < 4; render++)
        draw(sheet_at(render), "span", times[render], (CaptureBox){0, 50, 8 * (int)strlen(times[render]), 20});
}

static void a_third_value_is_noise_and_a_break_beside_it_is_not(G_GNUC_UNUSED void **state)
{
    draw_clocks("Monday, 23:59");
    assert_reason(NULL);
    assert_says("notes", "not judged: the text \"10:00\" in span");
    draw_clocks("23:59");
    for (int render = 0; render < 2; render++)
        draw(sheet_at(render), "img.icon", "", (CaptureBox){40, 50, 6, 6});
    assert_reason("img.icon, 6x6 at 40,50, is missing");
    assert_true(scene.may_be_noise);
}

static void what_a_clock_pushes_about_is_judged_where_it_stands(G_GNUC_UNUSED void **state)
{
    const char *times[] = {"9:00", "Tuesday, 10:01", "Monday, 9:59"};
    const struct {
        int first, second, icon; /* the current build's times, and the icon's shade */
        const char *reason;
    } rows[] = {{0, 1, 100, NULL},
                {2, 2, 100, NULL},
                {0, 1, 0, "img.icon, 16x16 at 32,50, is missing"},
                {0, 1, 50, "img.icon"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        start();
        const char *shown[] = {times[0], times[1], times[rows[i].first], times[rows[i].second]};
        for (int render = 0; render < 4; render++) {
            CaptureBox icon = {8 * (int)strlen(shown[render]), 50, 16, 16};
            draw(sheet_at(render), "span", shown[render], (CaptureBox){0, 50, icon.x, 20});
            if (render < 2 || rows[i].icon)
                draw(sheet_at(render), "img.icon", "", icon);
            if (render >= 2)
                fill(sheet_at(render), icon, rows[i].icon);
        }
        assert_reason(rows[i].reason);
    }
}

static void a_varying_text_keeps_its_style(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *colours[4];
        bool looks_other;
        const char *reason;
    } rows[] = {{{"red", "red", "blue", "blue"}, true, "span \"9:00\" has color: blue (was red)"},
                {{"red", "red", "blue", "blue"}, false, NULL},
                {{"red", "green", "blue", "blue"}, true, NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        start();
        for (int render = 0; render < 4; render++) {
            json_t *styles = draw(sheet_at(render), "span", render % 2 ? "1:37" : "9:00", (CaptureBox){0, 50, 40, 20});
            json_object_set_new(styles, "color", json_string(rows[i].colours[render]));
            if (render >= 2 && rows[i].looks_other)
                fill(sheet_at(render), (CaptureBox){2, 52, 30, 8}, 90);
        }
        assert_reason(rows[i].reason);
    }
}

static void a_varying_picture_must_show_something(G_GNUC_UNUSED void **state)
{
    for (int drawn = 2; drawn <= 4; drawn++) {
        start();
        for (int render = 0; render < 4; render++) {
            draw(sheet_at(render), "canvas", "", (CaptureBox){0, 50, 100, 50});
            if (render < drawn)
                fill(sheet_at(render), (CaptureBox){10 + 20 * render, 60, 10, 10}, 250);
        }
        assert_reason(drawn == 2 ? "canvas, 100x50 at 0,50, shows nothing" : NULL);
    }
}

static void a_change_of_order_is_called_one(G_GNUC_UNUSED void **state)
{
    static const char *const orders[] = {"Canoe|Ferry|Yacht", "Ferry|Yacht|Canoe", "Ferry|Canoe|Yacht"};
    for (size_t i = 1; i < G_N_ELEMENTS(orders); i++) {
        start();
        for (int render = 0; render < 4; render++) {
            g_auto(GStrv) items = g_strsplit(orders[render < 2 ? 0 : i], "|", -1);
            for (int row = 0; items[row]; row++)
                draw(sheet_at(render), "li", items[row], (CaptureBox){0, 50 + 60 * row, 99, 20});
        }
        assert_reason("li \"Canoe\" has changed places");
    }
}

static void a_picture_in_another_quality_is_told_from_another(G_GNUC_UNUSED void **state)
{
    const CaptureBox box = {0, 50, 64, 64};
    for (int side = 2; side <= 16; side *= 8) {
        start();
        for (int render = 0; render < 4; render++) {
            draw(sheet_at(render), "img", "", box);
            CaptureImage image = {g_strdup("img"), g_strdup("https://app.test/a.png"), box, 64, 64, false};
            g_array_append_val(sheet_at(render)->capture->images, image);
            if (render >= 2)
                fill(sheet_at(render), (CaptureBox){0, 58, 64, side}, 140);
        }
        assert_reason(side == 2 ? "img shows the same picture in another quality" : "img shows another picture");
    }
}

static void another_render_of_the_original_shows_chance(G_GNUC_UNUSED void **state)
{
    start();
    for (int render = 0; render < 4; render++)
        draw(sheet_at(render), "q", render < 2 ? "Calm seas" : "Fair wind", (CaptureBox){0, 50, 100, 20});
    assert_reason("\"Calm seas\" in q is now \"Fair wind\"");
    assert_true(scene.may_be_noise);
    Sheet *third = empty_sheet(PAGE_ORIGINAL);
    draw(third, "h1", "Harbour", (CaptureBox){0, 0, 200, 20});
    draw(third, "q", "Gulls", (CaptureBox){0, 50, 100, 20});
    assert_reason(NULL);
}

static void a_restless_original_is_unknown_unless_the_rest_differs(G_GNUC_UNUSED void **state)
{
    start();
    draw(sheet_at(1), "canvas", "", (CaptureBox){0, 100, WIDTH, HEIGHT / 4});
    assert_reason(NULL);
    draw(sheet_at(1), "canvas", "", (CaptureBox){0, 200, WIDTH, HEIGHT / 10});
    assert_string_equal(judge(), "UNKNOWN");
    assert_says("reasons", "does not hold still");
    for (int render = 0; render < 2; render++)
        draw(sheet_at(render), "p", "Open", (CaptureBox){0, 50, 100, 20});
    assert_reason("\"Open\" in p is gone");
    assert_says("notes", "does not hold still");
    assert_says("unjudged", "does not hold still");
}

static void a_blank_page_differs_and_two_are_unknown(G_GNUC_UNUSED void **state)
{
    for (guint render = 0; render < 4; render++)
        empty_sheet(render / 2);
    assert_string_equal(judge(), "UNKNOWN");
    for (int render = 0; render < 2; render++)
        draw(sheet_at(render), "p", "Open", (CaptureBox){0, 50, 100, 20});
    assert_reason("the page is blank");
    assert_int_equal(json_array_size(json_object_get(scene.result, "reasons")), 1);
}

static void a_shift_is_put_down_to_its_first_cause(G_GNUC_UNUSED void **state)
{
    start();
    for (int render = 0; render < 4; render++) {
        int margin = render < 2 ? 0 : 9;
        json_t *styles = draw(sheet_at(render), render < 2 ? "nav.a1" : "nav.b2", "Menu", (CaptureBox){0, 30, 99, 20});
        json_object_set_new(styles, "margin-bottom", json_sprintf("%dpx", margin));
        for (int row = 0; row < 4; row++)
            draw(sheet_at(render), "li", "Row", (CaptureBox){0, 60 + margin + 55 * row, 99, 20});
    }
    assert_reason("nav.a1 \"Menu\" has margin-bottom: 9px (was 0px)");
    assert_int_equal(json_array_size(json_object_get(scene.result, "reasons")), 1);
}

typedef struct {
    const char *values[4]; /* by render */
    const char *reason;
} Case;

#define BOTH(before, after)          \
    {                                \
        before, before, after, after \
    }

static void errors_are_known_whatever_the_build_names_things(G_GNUC_UNUSED void **state)
{
    static const Case rows[] = {
        {BOTH("Oops at https://app.test/a-B5RzwT8H.js:1:20", "Oops at https://app.test/main.js?v=2:7:3"), NULL},
        {BOTH("TypeError: e.go is not a function", "TypeError: Xt.go is not a function"), NULL},
        {BOTH("Cannot access 'a' before initialization", "Cannot access 'Qe' before initialization"), NULL},
        {BOTH("TypeError: basket.open is not a function", "TypeError: b.open is not a function"), NULL},
        {BOTH("Cannot access 'store' before initialization", "Cannot access 'e$1' before initialization"), NULL},
        {BOTH("Cannot destructure property 'id' of 'user' as it is null.",
              "Cannot destructure property 'id' of 't' as it is null."),
         NULL},
        {BOTH("No https://cdn.test/v1.2/font.woff2", "No https://app.test/font-B5RzwT8H.woff2"), NULL},
        {BOTH("At https://app.test/:10:4", "At https://app.test/?v=2:1:950"), NULL},
        {BOTH("No https://app.test/api/ads?t=1", "No https://app.test/api/ads?t=2"), NULL},
        {BOTH("No https://app.test/api/ads", "No https://app.test/api/cart"), "api/cart"},
        {BOTH("ReferenceError: ga is not defined", "ReferenceError: $ is not defined"), "$ is not defined"},
        {BOTH("Slow: 12.5 ms", "Slow: 31 ms"), NULL},
        {{"No trace 4f1a", "No trace 77c0", "No trace 9b9b", "No trace 9b9b"}, NULL},
        {{NULL, "Flaky", "Flaky", "Flaky"}, NULL},
        {{NULL, NULL, "Flaky", NULL}, NULL},
        {BOTH("Gone for good", NULL), NULL},
        {BOTH("https://app.test/a-B5RzwT8H.js?t=1", "https://app.test/a-xB98tKo8.js?t=2"), NULL},
        {BOTH("https://app.test/api/a", "https://app.test/api/b?key=1"), "https://app.test/api/b (HTTP 404)"},
        {BOTH("React error #418", "React error #423"), "#423"},
        {BOTH("TypeError: e.open is not a function", "TypeError: e.close is not a function"), "e.close"},
        {{NULL, NULL, "No trace 4f1a", "No trace 77c0"}, "a new console error: No trace 4f1a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        start();
        for (int render = 0; render < 4; render++) {
            const char *text = rows[i].values[render];
            if (!text)
                continue;
            CaptureError error = g_str_has_prefix(text, "https:")
                                     ? (CaptureError){CAPTURE_HTTP_STATUS, g_strdup("HTTP 404"), g_strdup(text)}
                                     : (CaptureError){CAPTURE_CONSOLE, g_strdup(text), g_strdup("")};
            g_array_append_val(sheet_at(render)->capture->errors, error);
        }
        assert_reason(rows[i].reason);
        if (!rows[i].reason && rows[i].values[0] && g_str_has_prefix(rows[i].values[0], "https:"))
            assert_says("notes", "would show, as it fails in both builds");
    }
}

static void an_ending_is_known_without_its_ids(G_GNUC_UNUSED void **state)
{
    static const Case rows[] = {
        {BOTH("?v=1", "?v=2"), NULL},
        {BOTH("", "#/"), NULL},
        {{"chat/a1", "chat/b2", "chat/c3", "chat/c3"}, NULL},
        {{"chat/a1", "chat/b2", "login", "login"}, "ends at https://app.test/login"},
        {BOTH("?page=1", "?page=2"), "page=2"},
        {BOTH("#/cart", "#/home"), "#/home"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        start();
        for (int render = 0; render < 4; render++) {
            g_free(sheet_at(render)->capture->final_url);
            sheet_at(render)->capture->final_url = g_strconcat("https://app.test/", rows[i].values[render], NULL);
        }
        assert_reason(rows[i].reason);
    }
}

static void text_and_names_count_in_any_order(G_GNUC_UNUSED void **state)
{
    static const Case rows[] = {
        {BOTH("a|b", "b|a"), NULL},
        {BOTH("a|b", "a b"), NULL},
        {BOTH("a b", "ab"), NULL},
        {{"At 9:00 pay 12", "At 10:01 pay 12", "At 9:01 pay 12", "At 10:02 pay 12"}, NULL},
        {{"At 9:00 pay 12", "At 10:01 pay 12", "At 9:00 pay 13", "At 10:01 pay 13"}, "always had \"12\""},
        {{"9:00|Pay 12", "10:01|Pay 12", "9:00|Pay NaN", "10:01|Pay NaN"}, "always had \"12\""},
        {{"9:00", "10:01", "Invalid Date", "Invalid Date"}, "the like of \"9:00\", which is gone: it is now \"Invalid"},
        {{"Mind the gulls", "Row the boat", "Calm seas", "Fair wind"}, NULL},
        {BOTH("a|a", "a"), "the text \"a\" in p is gone"},
        {{"a", "b", "", ""}, "or any other in its place, is gone"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        start();
        for (int render = 0; render < 4; render++) {
            g_auto(GStrv) lines = g_strsplit(rows[i].values[render], "|", -1);
            for (char **line = lines; *line; line++)
                g_array_append_vals(sheet_at(render)->capture->lines,
                                    &(CaptureLine){g_strdup(*line), g_strdup("p"), {0, 50, 9, 9}, false}, 1);
        }
        assert_reason(rows[i].reason);
    }
    start();
    for (int render = 0; render < 4; render++)
        g_array_append_vals(sheet_at(render)->capture->names,
                            &(CaptureName){g_strdup("button"), g_strdup(render < 2 ? "Buy" : ""), {0}}, 1);
    assert_reason("the button named \"Buy\" is now unnamed");
}

typedef struct {
    const char *selector, *text;
    int y;
    double size;
    const char *replaced;
} Paint;

static CaptureLcp *set_lcp(int render, Paint paint)
{
    CaptureLcp *lcp = sheet_at(render)->capture->lcp = g_new(CaptureLcp, 1);
    CaptureBox box = {0, paint.y, 200, 20};
    *lcp = (CaptureLcp){g_strndup(paint.selector, strcspn(paint.selector, ".")),
                        g_strdup(paint.selector),
                        paint.size,
                        {box, g_strdup(paint.text), g_strdup(""), g_strdup("")},
                        {box, g_strdup("Harbour"), g_strdup(""), g_strdup("")},
                        paint.replaced};
    return lcp;
}

static void the_lcp_is_known_by_what_it_shows(G_GNUC_UNUSED void **state)
{
    const Paint title = {"h1.a", "Harbour", 0, 4000, NULL}, other = {"p", "Boats", 90, 2000, NULL};
    const Paint skeleton = {"h1.a", "Wait", 0, 4000, "text"};
    const struct {
        Paint first, second, current;
        const char *reason;
    } rows[] = {
        {title, title, {"div.b", "Harbour", 0, 3500, NULL}, NULL},
        {title, title, {"p", "Boats", 90, 3900, NULL}, NULL},
        {title, title, {"h1.a", "Harbour", 0, 4000, "removed"}, NULL},
        {title, other, other, NULL},
        {title, skeleton, skeleton, NULL},
        {title, title, other, "the LCP element is p \"Boats\", and was h1.a \"Harbour\""},
        {title, title, {"h1.a", "Harbour", 0, 1000, NULL}, "much smaller"},
        {title, title, skeleton, "a placeholder: h1.a \"Wait\", which then becomes \"Harbour\""},
        {title, title, {"div", "Wait", 0, 9000, "removed"}, "which then is removed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        start();
        const Paint paints[] = {rows[i].first, rows[i].second, rows[i].current, rows[i].current};
        for (int render = 0; render < 4; render++)
            set_lcp(render, paints[render]);
        assert_reason(rows[i].reason);
    }
}

static void a_placeholder_that_is_seen_once_is_unknown(G_GNUC_UNUSED void **state)
{
    const Paint title = {"h1.a", "Harbour", 0, 4000, NULL}, splash = {"div", "Wait", 0, 9000, "removed"};
    for (int also_original = 0; also_original < 2; also_original++) {
        start();
        for (int render = 0; render < 4; render++)
            set_lcp(render, render == 2 || (also_original && render == 1) ? splash : title);
        assert_string_equal(judge(), also_original ? "clear" : "UNKNOWN");
        if (!also_original)
            assert_says("reasons", "in none of the original, the LCP is a placeholder: div \"Wait\"");
    }
}

static void timed_loads_show_what_a_capture_is_too_quick_for(G_GNUC_UNUSED void **state)
{
    const TimedLcp hero = {"img.a", "https://app.test/hero.png", 4000}, text = {"p", NULL, 900};
    const struct {
        TimedLcp current[2];
        const char *reason;
    } rows[] = {
        {{hero, {"img.b", hero.url, 4000}}, NULL},
        {{text, hero}, NULL},
        {{text, text}, "in the timed loads the LCP element is p, and was img.a"},
        {{{"img.a", NULL, 4000}, {"img.a", NULL, 4000}},
         "placeholder: img.a (an inline image), later swapped for hero"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        start();
        for (int render = 0; render < 4; render++) {
            CaptureLcp *lcp = set_lcp(render, (Paint){"img.a", "", 0, 4000, NULL});
            g_free(lcp->settled.image);
            lcp->settled.image = g_strdup(hero.url);
        }
        scene.task = (PageTask){.timed = {&hero, rows[i].current}, .timed_count = {1, 2}};
        assert_reason(rows[i].reason);
    }
}

static char *signature_of(const char *time, int shade, int more_height)
{
    draw_clocks(time);
    for (int render = 2; render < 4; render++) {
        fill(sheet_at(render), (CaptureBox){200, 200, 9, 9}, shade);
        sheet_at(render)->capture->height += more_height;
    }
    assert_string_equal(judge(), "differs");
    return g_strdup(json_text_at(scene.result, "signature"));
}

static void a_signature_changes_with_the_difference_alone(G_GNUC_UNUSED void **state)
{
    g_autofree char *first = signature_of("12:34", 90, 0), *again = signature_of("23:45", 90, 0);
    g_autofree char *darker = signature_of("12:34", 60, 0), *higher = signature_of("12:34", 90, 5);
    assert_string_equal(first, again);
    assert_string_not_equal(first, darker);
    assert_string_not_equal(first, higher);
}

static void a_quote_holds_no_part_of_a_token(G_GNUC_UNUSED void **state)
{
    g_autoptr(Findings) findings = findings_new();
    g_autofree char *token = g_strnfill(190, 'k'), *text = g_strconcat("Key ", token, NULL);
    assert_string_equal(findings_quote(findings, text), "\"Key ...\"");
}

#define scene_test(name) cmocka_unit_test_teardown(name, clear)

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(twenty_pixels_must_move_by_more_than_ten),
        scene_test(only_what_both_captures_show_is_reported),
        scene_test(a_third_value_is_noise_and_a_break_beside_it_is_not),
        scene_test(what_a_clock_pushes_about_is_judged_where_it_stands),
        scene_test(a_varying_text_keeps_its_style),
        scene_test(a_varying_picture_must_show_something),
        scene_test(a_change_of_order_is_called_one),
        scene_test(a_picture_in_another_quality_is_told_from_another),
        scene_test(another_render_of_the_original_shows_chance),
        scene_test(a_restless_original_is_unknown_unless_the_rest_differs),
        scene_test(a_blank_page_differs_and_two_are_unknown),
        scene_test(a_shift_is_put_down_to_its_first_cause),
        scene_test(errors_are_known_whatever_the_build_names_things),
        scene_test(an_ending_is_known_without_its_ids),
        scene_test(text_and_names_count_in_any_order),
        scene_test(the_lcp_is_known_by_what_it_shows),
        scene_test(a_placeholder_that_is_seen_once_is_unknown),
        scene_test(timed_loads_show_what_a_capture_is_too_quick_for),
        scene_test(a_signature_changes_with_the_difference_alone),
        scene_test(a_quote_holds_no_part_of_a_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
