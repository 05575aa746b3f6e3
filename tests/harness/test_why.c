#include "check.h"
#include "fixtures.h"
#include "harness/field/reading.h"
#include "harness/report/trial.h"
#include "harness/report/why.h"
#include "harness/why/why.h"

#include <math.h>

typedef void (*Shaper)(Load *load, guint variant, guint round);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

static GRand *dice;

static Trial *play(Shaper shape, guint rounds)
{
    Rule rule = rule_default();
    rule.rounds = rounds;
    Trial *trial = trial_new(&rule);
    trial_add_variant(trial, "A", NULL);
    trial_add_variant(trial, "B", NULL);
    g_autoptr(Archive) archive = archive_new();
    for (guint i = 0; i < 2 * rounds; i++) {
        g_autoptr(Load) load = fixture_load();
        shape(load, i % 2, i / 2);
        g_ptr_array_add(((Variant *)trial->variants->pdata[i % 2])->samples, sample_new(archive, load));
    }
    trial_conclude(trial);
    return trial;
}

static LoadRequest *ask(Load *load, const char *path, const char *type, double start_ms, uint64_t bytes)
{
    g_autofree char *url = g_strconcat(g_str_has_prefix(path, "https:") ? "" : PAGE, path, NULL);
    LoadRequest *request = fixture_request(load, url, type, start_ms);
    request->transfer_bytes = bytes;
    return request;
}

/* A line for each change, such as "grown delayed index.js". */
static void assert_changes(Shaper shape, guint rounds, const char *expected)
{
    g_autoptr(Trial) trial = play(shape, rounds);
    g_autoptr(Why) why = why_find(trial, trial->variants->pdata[1]);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < why->requests->len; i++) {
        const RequestChange *change = &g_array_index(why->requests, RequestChange, i);
        const char *size = request_change_in_size(change), *time = request_change_in_time(change);
        g_string_append_printf(lines, "%s%s%s %s\n", size ? size : "", size && time ? " " : "", time ? time : "",
                               change->name);
    }
    assert_string_equal(lines->str, expected);
}

static char *tell(const Trial *trial)
{
    g_autoptr(Why) why = why_find(trial, trial->variants->pdata[1]);
    g_ptr_array_add(why->sentences, NULL);
    return g_strjoinv("\n", (char **)why->sentences->pdata);
}

static void assert_told(Shaper shape, const char *expected)
{
    g_autoptr(Trial) trial = play(shape, 6);
    g_autofree char *told = tell(trial);
    assert_string_equal(told, expected);
}

static void assert_parts(const Sample *sample, const double expected_ms[LCP_PART_COUNT])
{
    for (LcpPart part = 0; part < LCP_PART_COUNT; part++)
        assert_near(lcp_part_ms(sample, part), expected_ms[part], 1e-9);
}

static void the_parts_follow_the_image(G_GNUC_UNUSED void **state)
{
    static const struct {
        char *lcp_url;
        double start_ms, sent_ms, end_ms, parts_ms[LCP_PART_COUNT];
    } rows[] = {
        {PAGE "hero.svg", 200, 300, 900, {100, 200, 600, 100}},
        {PAGE "hero.svg#top", 200, 300, 900, {100, 200, 600, 100}},
        {PAGE "hero.svg", 200, NAN, 900, {100, 100, 700, 100}},
        {PAGE "hero.svg", 20, 30, 80, {100, 0, 0, 900}},       /* by early hints */
        {PAGE "hero.svg", 200, 300, 5000, {100, 200, 700, 0}}, /* painted before its end */
        {PAGE "hero.svg", 200, 300, NAN, {100, 200, 700, 0}},
        {PAGE "cached.png", 200, 300, 900, {100, 0, 0, 900}},
        {NULL, 200, 300, 900, {100, 0, 0, 900}}, /* text, or a data: image */
    };
    g_autoptr(Archive) archive = archive_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Load) load = fixture_load();
        ask(load, "hero.svg", "Preflight", 10, 0)->method = "OPTIONS";
        LoadRequest *image = ask(load, "hero.svg", "Image", rows[i].start_ms, 50000);
        image->sent_ms = rows[i].sent_ms;
        image->end_ms = rows[i].end_ms;
        load->lcp_url = g_strdup(rows[i].lcp_url);
        g_autoptr(Sample) sample = sample_new(archive, load);
        assert_parts(sample, rows[i].parts_ms);
    }
}

static void a_redirect_is_load_delay(G_GNUC_UNUSED void **state)
{
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(Load) load = fixture_load();
    g_autoptr(GArray) headers = g_array_new(FALSE, FALSE, sizeof(LoadHeader));
    g_array_append_vals(headers, &(LoadHeader){"location", "/cdn/hero.jpg?token=0123456789abcdefSECRET"}, 1);
    LoadRequest *first = ask(load, "hero.jpg", "Image", 200, 300);
    first->status = 302;
    first->headers = headers;
    ask(load, "cdn/hero.jpg?token=0123456789abcdefSECRET", "Image", 350, 50000);
    load->lcp_url = g_strdup(PAGE "hero.jpg");
    g_autoptr(Sample) sample = sample_new(archive, load);
    assert_parts(sample, (double[]){100, 260, 140, 500});
    assert_contains(sample->lcp_url, "/cdn/hero.jpg?token=");
    assert_null(strstr(sample->lcp_url, "SECRET"));
}

static void redaction_does_not_confuse_two_images(G_GNUC_UNUSED void **state)
{
    g_autoptr(Redactor) redactor = redactor_new(NULL);
    g_autoptr(Load) load = fixture_load();
    ask(load, "photos/1111111.jpg", "Image", 200, 5000);
    load->lcp_url = g_strdup(ask(load, "photos/2222222.jpg", "Image", 600, 50000)->url);
    g_autoptr(Sample) sample = reading_sample(redactor, NULL, load, NULL);
    assert_parts(sample, (double[]){100, 510, 140, 250});
    assert_null(strstr(sample->lcp_url, "2222222"));
}

static void preloaded(Load *load, guint variant, guint round)
{
    double start_ms = (variant ? 200 : 600) + 7 * ((round + variant) % 3);
    load->ttfb_ms += round;
    load->lcp_url = g_strdup(ask(load, "img/hero.jpg", "Image", start_ms, 90000)->url);
    load->lcp_ms = start_ms + 170 + 3 * (round % 2);
}

static void the_parts_sum_to_the_lcp_and_to_its_change(G_GNUC_UNUSED void **state)
{
    for (guint rounds = 1; rounds <= 6; rounds++) {
        g_autoptr(Trial) trial = play(preloaded, rounds);
        g_autoptr(json_t) json = trial_to_json(trial);
        const json_t *own = json_object_get(json_object_get(json, "variants"), "B");
        const json_t *comparison = json_object_get(json_object_get(json, "comparisons"), "B");
        double sum_ms = 0, change_ms = 0;
        for (LcpPart part = 0; part < LCP_PART_COUNT; part++) {
            const char *key = lcp_part_key(part);
            sum_ms += json_number_at(json_object_get(own, "lcpParts"), key, NAN);
            change_ms += json_number_at(json_object_get(json_object_get(comparison, "lcpParts"), key), "delta", NAN);
        }
        const Variant *candidate = trial->variants->pdata[1];
        assert_near(sum_ms, candidate->metrics[METRIC_LCP], 0.01);
        assert_near(change_ms, candidate->comparison.metrics[METRIC_LCP].delta, 0.01);
        assert_string_equal(json_text_at(own, "lcpUrl"), PAGE "img/hero.jpg");
    }
}

static const char *const *renaming;

static void renamed(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    ask(load, renaming[variant], "Script", 200, variant ? 90000 : 50000);
}

static void a_file_is_known_under_a_new_hash(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][3] = {
        {"assets/index-B7d0sLmw.js", "assets/index-Ck_f9-Qx.js", "grown index.js\n"},
        {"js/main.3f9a1c20d4e5b6a7c8d9.js", "js/main.0a1b2c3d4e5f60718293.js", "grown main.js\n"},
        {"js/main.3f9a1c.chunk.js", "js/main.0a1b2c.chunk.js", "grown main.0a1b2c.chunk.js\n"},
        {"chunk-5XKQ2ABC.js", "chunk-ZZ7PLMNO.js", "grown chunk.js\n"},
        {"_next/static/chunks/app/page-2c79e2a64abdb08b.js", "_next/static/chunks/app/page-91d2b7f0aa31c4e5.js",
         "grown page.js\n"},
        {"_next/static/Xk3_fP9qLm2ZtR8vB1nYa/_buildManifest.js", "_next/static/aQ7-wE5rTy1UiO0pZx4Cv/_buildManifest.js",
         "grown _buildManifest.js\n"},
        {"index.3d214d75.js", "index.a1f0c9e2.js", "grown index.js\n"},
        {"app.js?v=1.4.0", "app.js?v=1.5.0", "grown app.js\n"},
        {"app.js?build=monday", "app.js?build=tuesday", "grown app.js\n"},
        {"js/412.3d214d75.js", "js/87.a1f0c9e2.js", "grown 87.js\n"},
        {"_nuxt/Bx-z12ab.js", "_nuxt/dQ9_kLmn.js", "grown dQ9_kLmn.js\n"},
        {"_next/static/chunks/0cz1d0mv5g_q7.js", "_next/static/chunks/11~kq.x-b8wte.js", "grown 11~kq.x-b8wte.js\n"},
        {"chunks/fd9d1056-2821b0f0cabcd8bd.js", "chunks/117-91d2b7f0aa31c4e5.js", "grown 117.js\n"},
        {"_app/immutable/nodes/2.B7d0sLmw.js", "_app/immutable/nodes/3.Ck2f9aQx.js", "grown 3.js\n"},
        {"assets/index-qwhx_zkd.js", "assets/index-Ck2f9aQx.js", "grown index.js\n"},
        {"_nuxt/Bx4z12ab.js", "_nuxt/qwhxpzkd.js", "grown qwhxpzkd.js\n"},
        {"ProductCard-B7d0sLmw.js", "CartDrawer-Ck2f9aQx.js", "added CartDrawer.js\nremoved ProductCard.js\n"},
        {"ProductCard.js", "CartDrawer.js", "added CartDrawer.js\nremoved ProductCard.js\n"},
        {"vendor-d3-B7d0sLmw.js", "vendor-i18n-Ck2f9aQx.js", "added vendor-i18n.js\nremoved vendor-d3.js\n"},
        {"Checkout.3d214d75.js", "Settings.a1f0c9e2.js", "added Settings.js\nremoved Checkout.js\n"},
        {"js/app-settings.js", "js/app.js", "added app.js\nremoved app-settings.js\n"},
        {"https://cdn.test/lib/3.1/vue.js", "vendor/vue.js", "grown vue.js\n"},
        {"assets/cart-B7d0sLmw.js", "assets/search-Ck2f9aQx.js", "added search.js\nremoved cart.js\n"},
        {"js/app-settings.js", "js/app-checkout.js", "added app-checkout.js\nremoved app-settings.js\n"},
        {"api/users/list", "api/orders/list", "added /api/orders/list\nremoved /api/users/list\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        renaming = rows[i];
        assert_changes(renamed, 3, rows[i][2]);
    }
}

static void served_images(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    ask(load,
        variant ? "_next/image?url=%2Fmedia%2Fhero.a1f0c9e2.jpg&w=1920"
                : "_next/image?url=%2Fmedia%2Fhero.3d214d75.jpg&w=640",
        "Image", 200, variant ? 90000 : 20000);
    ask(load, variant ? "_next/image?url=https%3A%2F%2Fcms.test%2Fteam.png&w=640" : "_next/image?url=%2Flogo.png&w=640",
        "Image", 200, variant ? 21000 : 9000);
}

static void an_image_service_goes_by_the_picture(G_GNUC_UNUSED void **state)
{
    assert_changes(served_images, 3, "grown hero.jpg\nadded team.png\nremoved logo.png\n");
}

static void one_more_chunk(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    static const uint64_t sizes[] = {30000, 80000, 41000, 20000, 9000};
    for (guint i = !variant; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *path = renaming ? g_strdup(*renaming) : g_strdup_printf("chunk-AAAAAA%u%u.js", variant, i);
        ask(load, path, "Script", 200, sizes[i] + (uint64_t)variant * 40);
    }
}

static void a_new_chunk_does_not_shift_its_namesakes(G_GNUC_UNUSED void **state)
{
    renaming = NULL;
    assert_changes(one_more_chunk, 3, "added chunk.js\n");
    renaming = (const char *[]){"chunks/:id.js"};
    assert_changes(one_more_chunk, 3, "added :id.js\n");
}

static void of_every_kind(Load *load, guint variant, guint round)
{
    ask(load, "late.js", "Script", 1500 + 300 * variant, 1000);
    ask(load, "api/poll", "Fetch", 100, 500);
    ask(load, "api/poll", "Fetch", 1200, 500);
    if (variant)
        ask(load, "api/poll", "Fetch", 1900, 500);
    else
        ask(load, "old.css", "Stylesheet", 150, 7000);
    ask(load, "font.woff2", "Font", variant ? 150 : 500, 20000);
    ask(load, "crowded.jpg", "Image", 300, 20000)->end_ms += 400 * variant;
    ask(load, "app.js", "Script", 200 + 200 * variant, variant ? 20000 : 60000);
    g_autofree char *stamped = g_strdup_printf("api/feed?t=%u%u", round, variant);
    ask(load, stamped, "Fetch", 2000, variant ? 9000 : 3000);
}

static void changes_come_in_order_of_importance(G_GNUC_UNUSED void **state)
{
    assert_changes(of_every_kind, 6,
                   "shrunk delayed app.js\nremoved old.css\nearlier font.woff2\ndelayed crowded.jpg\n"
                   "grown /api/feed\nadded /api/poll\ndelayed late.js\n");
    assert_changes(of_every_kind, 1, "shrunk app.js\nremoved old.css\ngrown /api/feed\nadded /api/poll\n");
}

/* Loads that stall as a whole, requests that jitter, ids in URLs, and advertisements that come and go. */
static void restless(Load *load, G_GNUC_UNUSED guint variant, G_GNUC_UNUSED guint round)
{
    double stall_ms = g_rand_double_range(dice, 0, 80);
    for (guint i = 0; i < 20; i++) {
        g_autofree char *path = g_strdup_printf("assets/part%u.js", i);
        ask(load, path, "Script", 200 + stall_ms + g_rand_double_range(dice, 0, 120),
            20000 + (uint64_t)g_rand_int_range(dice, 0, 400));
        g_autofree char *advert = g_strdup_printf("https://ads.test/%c.gif", 'a' + i);
        if (g_rand_boolean(dice))
            ask(load, advert, "Image", 700, 4000);
    }
    g_autofree char *beacon = g_strdup_printf("collect/%08x/hit?r=%u", g_rand_int(dice) | 1U << 28, g_rand_int(dice));
    ask(load, beacon, "Ping", 900, 300);
    ask(load, "api/offers", "Fetch", 500 + stall_ms, (uint64_t)g_rand_int_range(dice, 5000, 15000));
    load->lcp_ms += stall_ms;
}

static void a_build_against_itself_lists_nothing(G_GNUC_UNUSED void **state)
{
    guint spoke = 0;
    for (guint i = 0; i < 60; i++) {
        g_autoptr(Trial) trial = play(restless, 3 + i % 4);
        g_autoptr(Why) why = why_find(trial, trial->variants->pdata[1]);
        spoke += why->requests->len || why->sentences->len;
    }
    assert_in_range(spoke, 0, 1);
}

static void restless_with_more(Load *load, guint variant, guint round)
{
    restless(load, variant, round);
    if (variant)
        ask(load, "assets/chat-Ck2f9aQx.js", "Script", 300, 70000);
    ask(load, "style.css", "Stylesheet", 150 + 250 * variant + g_rand_double_range(dice, 0, 40), 8000);
}

static void a_true_change_shows_through_noise(G_GNUC_UNUSED void **state)
{
    assert_changes(restless_with_more, 8, "added chat.js\ndelayed style.css\n");
}

static void thousand(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    for (guint i = 0; i < 1000; i++) {
        g_autofree char *path = g_strdup_printf("chunk-A%u%06u.js", variant, i);
        ask(load, path, "Script", 200, i == 999 && variant ? 9000000 : 2000 * (uint64_t)(i + 1));
    }
}

static void a_thousand_chunks_of_one_stem_are_matched(G_GNUC_UNUSED void **state)
{
    assert_changes(thousand, 3, "grown chunk.js\n");
}

static void split(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    ask(load, variant ? "index-Ck2f9aQx.js" : "index-B7d0sLmw.js", "Script", 160, variant ? 50000 : 400000);
    ask(load, "api/items", "Fetch", variant ? 400 : 700, 3000);
    if (variant)
        ask(load, "admin-Dq81mZpa.js", "Script", 1500, 350000);
    load->lcp_ms -= 300 * variant;
}

static void slow_script(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    load->lcp_ms += 200 * variant;
}

static void other_gate(Load *load, guint variant, guint round)
{
    ask(load, variant ? "api/new" : "api/old", "Fetch", variant ? 700 : 300, 3000);
    slow_script(load, variant, round);
}

static void text_for_image(Load *load, guint variant, guint round)
{
    char *url = ask(load, "hero.jpg", "Image", 500, 90000)->url;
    load->lcp_url = g_strdup(variant ? NULL : url);
    slow_script(load, variant, round);
}

static void other_image(Load *load, guint variant, guint round)
{
    char *hero = ask(load, "hero.jpg", "Image", 300 + 400 * variant, 90000)->url;
    char *logo = ask(load, "logo.png", "Image", 500, 9000)->url;
    load->lcp_url = g_strdup(variant ? logo : hero);
    slow_script(load, variant, round);
}

static void held_up(Load *load, guint variant, guint round)
{
    load->lcp_url = g_strdup(ask(load, "hero.jpg", "Image", 300, 90000)->url);
    ask(load, "app.js", "Script", 200, variant ? 60000 : 5000)->end_ms += 200 * variant;
    slow_script(load, variant, round);
}

static void chained(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    char *last = ask(load, "index.js", "Script", 160, 5000)->url;
    if (variant) {
        LoadRequest *router = ask(load, "router.js", "Script", 320, 300);
        router->initiator_url = last;
        last = router->url;
    }
    ask(load, "api/items", "Fetch", 500, 3000)->initiator_url = last;
}

static void broken(Load *load, guint variant, guint round)
{
    preloaded(load, variant, round);
    fixture_end_at(load, variant ? PAGE "error" : PAGE);
}

static void the_sentences_say_what_was_measured(G_GNUC_UNUSED void **state)
{
    assert_told(
        preloaded,
        "The LCP's load delay (from the first byte until the request for hero.jpg goes out) is 400 ms shorter.\n"
        "The LCP's image, hero.jpg, is discovered 400 ms earlier.");
    assert_told(split,
                "The LCP's render delay (from the first byte to the paint) is 300 ms shorter.\n"
                "On the critical path, the time from the document to the request for /api/items is 300 ms shorter.\n"
                "Before the LCP, index.js is 350 kB smaller.\n"
                "The request for /api/items starts 300 ms earlier.\n"
                "After the LCP, admin.js (350 kB) is new.");
    assert_told(slow_script, "The LCP's render delay (from the first byte to the paint) is 200 ms longer.\n"
                             "No request before the LCP is shown to differ in size or time.");
    assert_told(other_gate, "The LCP's render delay (from the first byte to the paint) is 200 ms longer.\n"
                            "Before the LCP, /api/old (3.0 kB) is gone; /api/new (3.0 kB) is new, at 700 to 850 ms.");
    assert_told(
        text_for_image,
        "The LCP is an image in 6 of the base's 6 loads and in 0 of this build's, so its parts are not like for like.\n"
        "No request before the LCP is shown to differ in size or time.");
    assert_told(other_image,
                "The LCP's load delay (from the first byte until the request for its image goes out) is 200 "
                "ms longer; the image is logo.png, but hero.jpg in the base.\n"
                "The request for hero.jpg starts 400 ms later.");
    assert_told(held_up, "The LCP's render delay (from the end of hero.jpg to the paint) is 200 ms longer.\n"
                         "Before the LCP, app.js is 55 kB larger and ends 200 ms later.");
    assert_told(chained,
                "The request for /api/items follows 2 scripts in a row (index.js, router.js), and 1 in the base.\n"
                "Before the LCP, router.js (0.3 kB) is new, at 320 to 470 ms.");
    assert_told(broken, "");
}

static void the_terminal_plots_the_pairs(G_GNUC_UNUSED void **state)
{
    g_autoptr(Trial) trial = play(preloaded, 6);
    g_autoptr(Text) text = text_new(false);
    why_to_text(text, trial, trial->variants->pdata[1]);
    assert_contains(text->out->str, "  LCP by pair  O O                                           axis -414 to +30 ms\n"
                                    "  interval     ===                                  :  0  :  colons: threshold\n");
    assert_contains(text->out->str, "\n  What changed\n    The LCP's load delay");
}

int main(void)
{
    dice = g_rand_new_with_seed(6);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_follow_the_image),
        cmocka_unit_test(a_redirect_is_load_delay),
        cmocka_unit_test(redaction_does_not_confuse_two_images),
        cmocka_unit_test(the_parts_sum_to_the_lcp_and_to_its_change),
        cmocka_unit_test(a_file_is_known_under_a_new_hash),
        cmocka_unit_test(an_image_service_goes_by_the_picture),
        cmocka_unit_test(a_new_chunk_does_not_shift_its_namesakes),
        cmocka_unit_test(changes_come_in_order_of_importance),
        cmocka_unit_test(a_build_against_itself_lists_nothing),
        cmocka_unit_test(a_true_change_shows_through_noise),
        cmocka_unit_test(a_thousand_chunks_of_one_stem_are_matched),
        cmocka_unit_test(the_sentences_say_what_was_measured),
        cmocka_unit_test(the_terminal_plots_the_pairs),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    g_rand_free(dice);
    return failures;
}
