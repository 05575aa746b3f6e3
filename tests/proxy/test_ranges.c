#include "check.h"
#include "scene.h"

#define FILM "https://media.test/film"

typedef struct {
    const char *range;
    int status;
    const char *content_range, *body;
} Ask;

static void assert_answers(Scene *scene, const char *url, const Ask *asks, size_t count)
{
    for (const Ask *ask = asks; ask < asks + count; ask++) {
        scene_ask(scene, url, (SiteRequest){.range = ask->range, .accept_encoding = "gzip"});
        const char *given = scene_header(scene, "content-range");
        if (scene->response.status != ask->status || g_strcmp0(given, ask->content_range) != 0 ||
            !g_str_equal(scene->text, ask->body))
            fail_msg("%s: %d, %s, %s", ask->range ? ask->range : "no range", scene->response.status, given ? given : "",
                     scene->text);
        assert_int_equal(scene->response.source == SOURCE_MISS, ask->status == 404);
    }
}

static Entry *record_part(Scene *scene, const char *url, const char *content_range, const char *body)
{
    Entry *entry = scene_record(scene, "GET", url, body);
    entry->status = 206;
    entry_add_header(entry, "content-range", content_range);
    return entry;
}

static void any_whole_can_be_cut(void **state)
{
    static const Ask asks[] = {
        {NULL, 200, NULL, "0123456789"},
        {"bytes=0-", 206, "bytes 0-9/10", "0123456789"},
        {"bytes=2-4", 206, "bytes 2-4/10", "234"},
        {"Bytes= 8-99999999999999999999999", 206, "bytes 8-9/10", "89"},
        {"bytes=-3", 206, "bytes 7-9/10", "789"},
        {"bytes=-30", 206, "bytes 0-9/10", "0123456789"},
        {"bytes=10-", 416, "bytes */10", ""},
        {"bytes=-0", 416, "bytes */10", ""},
        {"bytes=0-1,4-5", 200, NULL, "0123456789"},
        {"bytes=4-2", 200, NULL, "0123456789"},
        {"bytes=-", 200, NULL, "0123456789"},
        {"items=0-1", 200, NULL, "0123456789"},
    };
    Scene *scene = *state;
    scene_record_page(scene, PAGE_URL, "");
    scene_compress(scene_record(scene, "GET", FILM "/whole", "0123456789"), "0123456789", (Codec){ENCODING_GZIP, 6});
    record_part(scene, FILM "/open", "bytes 0-9/10", "0123456789");
    record_part(scene, FILM, "bytes 7-9/10", "789");
    record_part(scene, FILM, "bytes 0-9/10", "0123");
    record_part(scene, FILM, "bytes 2-7/10", "234567");
    scene_write(scene, "index.html", "");
    scene_write(scene, "film.mp4", "0123456789");
    scene_open(scene, DOCUMENT_MERGED);
    const char *urls[] = {FILM "/whole", FILM "/open", FILM, PAGE_URL "film.mp4"};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++)
        assert_answers(scene, urls[i], asks, G_N_ELEMENTS(asks));
    scene_ask(scene, FILM, (SiteRequest){.method = "HEAD"});
    assert_int_equal(scene->response.status, 200);
    assert_string_equal(scene_header(scene, "content-length"), "10");
}

static void what_is_not_held_is_a_miss(void **state)
{
    static const Ask asks[] = {
        {"bytes=1-2", 206, "bytes 1-2/10", "12"},
        {"bytes=0-", 206, "bytes 0-3/10", "0123"},
        {"bytes=-2", 206, "bytes 8-9/10", "89"},
        {"bytes=2-5", 404, NULL, ""},
        {"bytes=4-", 404, NULL, ""},
        {"bytes=-3", 404, NULL, ""},
        {NULL, 404, NULL, ""},
        {"bytes=10-", 416, "bytes */10", ""},
    };
    Scene *scene = *state;
    record_part(scene, FILM, "bytes 0-9/10", "0123");
    record_part(scene, FILM, "bytes 8-9/10", "89");
    scene_open(scene, DOCUMENT_MERGED);
    assert_answers(scene, FILM, asks, G_N_ELEMENTS(asks));
}

static void versions_are_not_mixed_and_other_units_stay_as_recorded(void **state)
{
    Scene *scene = *state;
    entry_add_header(record_part(scene, FILM, "bytes 0-1/4", "ab"), "etag", "1");
    entry_add_header(record_part(scene, FILM, "bytes 2-3/4", "CD"), "etag", "2");
    record_part(scene, FILM "/live", "bytes 0-2/*", "abc");
    record_part(scene, FILM "/rows", "0-24/100", "[]");
    scene_open(scene, DOCUMENT_MERGED);
    assert_answers(scene, FILM, &(Ask){"bytes=0-3", 404, NULL, ""}, 1);
    assert_answers(scene, FILM "/live", (Ask[]){{"bytes=1-", 206, "bytes 1-2/*", "bc"}, {NULL, 404, NULL, ""}}, 2);
    assert_answers(scene, FILM "/rows", &(Ask){"0-24", 206, "0-24/100", "[]"}, 1);
}

static void a_range_that_was_still_arriving_stays_open(void **state)
{
    Scene *scene = *state;
    record_part(scene, FILM, "bytes 0-9/10", "0123")->stays_open = true;
    scene_open(scene, DOCUMENT_MERGED);
    assert_answers(scene, FILM, &(Ask){"bytes=0-", 206, "bytes 0-9/10", "0123"}, 1);
    assert_true(scene->response.stays_open);
    assert_answers(scene, FILM, &(Ask){"bytes=0-3", 206, "bytes 0-3/10", "0123"}, 1);
    assert_false(scene->response.stays_open);
}

static void a_recorded_refusal_answers_no_valid_range(void **state)
{
    static const Ask asks[] = {{"bytes=1-2", 206, "bytes 1-2/4", "12"},
                               {NULL, 200, NULL, "0123"},
                               {"bytes=9-", 416, "bytes */4", ""},
                               {"bytes=3-", 206, "bytes 3-3/4", "3"}};
    Scene *scene = *state;
    scene_record(scene, "GET", FILM "/whole", "0123");
    scene_record(scene, "GET", FILM "/whole", NULL)->status = 416;
    record_part(scene, FILM, "bytes */4", NULL)->status = 416;
    record_part(scene, FILM, "bytes 0-3/4", "0123");
    record_part(scene, FILM "/alone", "bytes */4", NULL)->status = 416;
    scene_open(scene, DOCUMENT_MERGED);
    assert_answers(scene, FILM "/whole", asks, G_N_ELEMENTS(asks));
    assert_answers(scene, FILM, asks, G_N_ELEMENTS(asks));
    assert_answers(scene, FILM "/alone", &asks[2], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(any_whole_can_be_cut),
        scene_test(what_is_not_held_is_a_miss),
        scene_test(versions_are_not_mixed_and_other_units_stay_as_recorded),
        scene_test(a_range_that_was_still_arriving_stays_open),
        scene_test(a_recorded_refusal_answers_no_valid_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
