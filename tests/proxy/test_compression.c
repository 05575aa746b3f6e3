#include "check.h"
#include "proxy/content.h"
#include "scene.h"

static const Codec PLAIN = {ENCODING_NONE, 0}, GZIP = {ENCODING_GZIP, 6};

static void record_built(Scene *scene, const char *path, size_t size, Codec codec)
{
    g_autofree char *text = scene_code(1, size);
    Entry *entry = scene_record_built(scene, path, text);
    if (codec.encoding != ENCODING_NONE)
        scene_compress(entry, text, codec);
}

static void write_code(Scene *scene, const char *path, size_t size)
{
    g_autofree char *text = scene_code(2, size);
    scene_write(scene, path, text);
}

static const char *encoding_of(Scene *scene, const char *url)
{
    scene_get(scene, url);
    assert_int_equal(scene->response.status, 200);
    const char *encoding = scene_header(scene, "content-encoding");
    return encoding ? encoding : "plain";
}

static void assert_sent_as(Scene *scene, const char *url, const char *text, Codec codec)
{
    assert_string_equal(encoding_of(scene, url), encoding_traits[codec.encoding].name);
    assert_int_equal(strcmp(scene->text, text), 0);
    assert_near((double)g_bytes_get_size(scene->response.body) / (double)scene_encoded_size(text, codec), 1, 0.01);
}

static void fits_the_encoding_and_level(G_GNUC_UNUSED void **state)
{
    const Codec codecs[] = {{ENCODING_GZIP, 1},    {ENCODING_GZIP, 9}, {ENCODING_DEFLATE, 4}, {ENCODING_BROTLI, 4},
                            {ENCODING_BROTLI, 11}, {ENCODING_ZSTD, 3}, {ENCODING_ZSTD, 19}};
    g_autofree char *newer = scene_code(2, 90000), *data = scene_code(3, 20000);
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++) {
        void *scene;
        assert_int_equal(scene_set_up(&scene), 0);
        record_built(scene, "old.js", 50000, codecs[i]);
        Codec other = codecs[(i + 3) % G_N_ELEMENTS(codecs)];
        scene_compress(scene_record(scene, "GET", PAGE_URL "api", data), data, other);
        scene_write(scene, "new.js", newer);
        scene_open(scene, DOCUMENT_MERGED);
        assert_sent_as(scene, PAGE_URL "new.js", newer, codecs[i]);
        assert_sent_as(scene, PAGE_URL "api", data, other);
        scene_tear_down(&scene);
    }
}

static void leaves_plain_what_the_site_left_plain(void **state)
{
    Scene *scene = *state;
    record_built(scene, "old.js", 9000, GZIP);
    record_built(scene, "tiny.js", 800, PLAIN);
    record_built(scene, "old.css", 9000, PLAIN);
    record_built(scene, "icon.svg", 300, PLAIN);
    const char *paths[] = {"a.js", "a.css", "a.svg", "a.png"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        write_code(scene, paths[i], 5000);
    write_code(scene, "small.js", 700);
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(encoding_of(scene, PAGE_URL "a.js"), "gzip");
    assert_string_equal(encoding_of(scene, PAGE_URL "small.js"), "plain");
    assert_string_equal(encoding_of(scene, PAGE_URL "a.css"), "plain");
    assert_string_equal(encoding_of(scene, PAGE_URL "a.svg"), "gzip");
    assert_string_equal(encoding_of(scene, PAGE_URL "a.png"), "plain");
}

static void the_page_may_differ_from_its_assets(void **state)
{
    Scene *scene = *state;
    g_autofree char *text = scene_code(1, 5000);
    scene_compress(scene_record_page(scene, PAGE_URL, text), text, GZIP);
    scene_record(scene, "GET", PAGE_URL "old.js", text);
    scene_compress(scene_record(scene, "GET", "https://other.test/lib.js", text), text, GZIP);
    scene_write(scene, "index.html", text);
    write_code(scene, "a.css", 5000);
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(encoding_of(scene, PAGE_URL), "gzip");
    assert_string_equal(encoding_of(scene, PAGE_URL "a.css"), "plain");
}

static void obeys_accept_encoding(void **state)
{
    Scene *scene = *state;
    g_autofree char *text = scene_code(1, 5000);
    scene_write(scene, "a.js", text);
    scene_open(scene, DOCUMENT_MERGED);
    const char *rows[][2] = {{NULL, NULL},       {"", NULL},
                             {"identity", NULL}, {"gzip, deflate", "gzip"},
                             {"GZIP,BR", "br"},  {"br;q=0, gzip; q=0.5", "gzip"},
                             {"*", "br"},        {"*;q=0", NULL},
                             {"brand, ;", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_string_equal(scene_ask(scene, PAGE_URL "a.js", (SiteRequest){.accept_encoding = rows[i][0]}), text);
        assert_int_equal(g_strcmp0(scene_header(scene, "content-encoding"), rows[i][1]), 0);
    }
}

static void flushes_at_each_pause(void **state)
{
    Scene *scene = *state;
    g_autofree char *text = scene_code(1, 100000);
    const Pause pauses[] = {{0, 5}, {1000, 10}, {70000, 20}, {100000, 30}};
    for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        g_autofree char *url = g_strdup_printf(PAGE_URL "%d", encoding);
        Entry *entry = scene_record(scene, "GET", url, text);
        g_array_append_vals(entry->pauses, pauses, G_N_ELEMENTS(pauses));
        if (encoding != ENCODING_NONE)
            scene_compress(entry, text, (Codec){encoding, 4});
    }
    scene_open(scene, DOCUMENT_MERGED);
    for (guint i = 0; i < scene->archive->entries->len; i++) {
        const Entry *entry = scene->archive->entries->pdata[i];
        assert_int_equal(strcmp(scene_get(scene, entry->url), text), 0);
        assert_int_equal(scene->response.pause_count, G_N_ELEMENTS(pauses));
        for (size_t k = 0; k < G_N_ELEMENTS(pauses); k++) {
            const Pause *pause = &scene->response.pauses[k];
            g_autofree char *sent = scene_decode(entry->encoding, scene->response.body, pause->offset_bytes);
            assert_int_equal(strlen(sent), pauses[k].offset_bytes);
            assert_near(pause->at_ms, pauses[k].at_ms, 0);
        }
    }
}

static void compresses_once_for_all_sites(void **state)
{
    Scene *scene = *state;
    record_built(scene, "old.js", 9000, (Codec){ENCODING_GZIP, 2});
    write_code(scene, "a.js", 5000);
    write_code(scene, "a.png", 6000);
    for (int site = 0; site < 2; site++) {
        scene_open(scene, DOCUMENT_MERGED);
        for (int request = 0; request < 2; request++) {
            scene_get(scene, PAGE_URL "a.js");
            assert_int_equal(scene->response.compressed_now, site == 0 && request == 0);
            scene_get(scene, PAGE_URL "a.png");
            assert_false(scene->response.compressed_now);
        }
    }
}

static void answers_while_preparing_and_stops_midway(void **state)
{
    Scene *scene = *state;
    record_built(scene, "old.js", 9000, (Codec){ENCODING_BROTLI, 11});
    write_code(scene, "a.js", 20000);
    write_code(scene, "huge.js", 4 << 20);
    scene_open(scene, DOCUMENT_MERGED);
    site_prepare_in_background(scene->site);
    g_autofree char *text = scene_code(2, 20000);
    assert_string_equal(scene_get(scene, PAGE_URL "a.js"), text);
}

static void work_done_ahead_is_kept_unless_it_was_stopped(void **state)
{
    Scene *scene = *state;
    g_autofree char *text = scene_code(1, 5000);
    scene_write(scene, "a.js", text);
    scene_open(scene, DOCUMENT_MERGED);
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    Content content = {.bytes = bytes, .recipe.encoding = ENCODING_BROTLI};
    gint stop = true;
    g_autoptr(GError) error = NULL;
    assert_null(content_body(&content, ENCODING_BROTLI, scene->store, NULL, &(Job){.stop = &stop}, &error));
    assert_true(g_error_matches(error, REPRISE_ERROR, ERROR_INTERRUPTED));
    stop = false;
    assert_non_null(content_body(&content, ENCODING_BROTLI, scene->store, NULL, &(Job){.stop = &stop}, NULL));
    assert_string_equal(scene_get(scene, PAGE_URL "a.js"), text);
    assert_false(scene->response.compressed_now);
}

static void a_page_that_outgrows_the_minimum_is_compressed(G_GNUC_UNUSED void **state)
{
    const struct {
        size_t recorded_bytes, new_bytes;
        const char *encoding;
    } rows[] = {{500, 60000, "gzip"}, {500, 520, "plain"}, {20000, 60000, "plain"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        void *scene;
        assert_int_equal(scene_set_up(&scene), 0);
        g_autofree char *shell = scene_code(1, rows[i].recorded_bytes);
        scene_record_page(scene, PAGE_URL, shell);
        record_built(scene, "old.js", 9000, GZIP);
        write_code(scene, "index.html", rows[i].new_bytes);
        scene_open(scene, DOCUMENT_LOCAL);
        assert_string_equal(encoding_of(scene, PAGE_URL), rows[i].encoding);
        scene_tear_down(&scene);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fits_the_encoding_and_level),
        scene_test(leaves_plain_what_the_site_left_plain),
        scene_test(the_page_may_differ_from_its_assets),
        scene_test(obeys_accept_encoding),
        scene_test(flushes_at_each_pause),
        scene_test(compresses_once_for_all_sites),
        scene_test(answers_while_preparing_and_stops_midway),
        scene_test(work_done_ahead_is_kept_unless_it_was_stopped),
        cmocka_unit_test(a_page_that_outgrows_the_minimum_is_compressed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
