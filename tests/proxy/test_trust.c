/* Recordings, pages and folders that would take a server outside its dist, or take all its memory or time. */
#include "archives/body_stream.h"
#include "archives/pack/packer.h"
#include "archives/request.h"
#include "archives/socket.h"
#include "base/files.h"
#include "check.h"
#include "proxy/capacity.h"
#include "proxy/csp.h"
#include "proxy/delivery.h"
#include "proxy/heap.h"
#include "proxy/jsonp.h"
#include "scene.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char *repeat(const char *start, const char *format, int count)
{
    GString *text = g_string_new(start);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, format, i);
    return g_string_free(text, false);
}

static void assert_fails(Scene *scene, const char *url, const char *cause)
{
    assert_string_equal(scene_get(scene, url), "");
    assert_int_equal(scene->response.status, 500);
    assert_contains(scene->response.problem, cause);
}

/* With a link to `target`, or a FIFO if that is NULL. */
static void replace(const Scene *scene, const char *path, const char *target)
{
    g_autofree char *location = g_build_filename(scene->dist, path, NULL);
    assert_true(files_remove_tree(location));
    assert_int_equal(target ? symlink(target, location) : mkfifo(location, 0600), 0);
}

static void a_file_that_is_swapped_after_listing_leads_nowhere(void **state)
{
    Scene *scene = *state;
    const char *paths[] = {"../dist-other/a.txt", "file.txt", "folder/a.txt", "pipe.txt", "inner.txt", "index.html"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        scene_write(scene, paths[i], paths[i]);
    scene_open(scene, DOCUMENT_MERGED);
    g_autofree char *inside = g_build_filename(scene->dist, "index.html", NULL);
    replace(scene, "file.txt", "../dist-other/a.txt");
    replace(scene, "folder", "../dist-other");
    replace(scene, "pipe.txt", NULL);
    replace(scene, "inner.txt", inside);
    assert_fails(scene, PAGE_URL "file.txt", "leads out of the folder");
    assert_fails(scene, PAGE_URL "folder/a.txt", "leads out of the folder");
    assert_fails(scene, PAGE_URL "pipe.txt", "not a regular file");
    assert_string_equal(scene_get(scene, PAGE_URL "inner.txt"), "index.html");

    /* This reads the HTML by another way than a request does. */
    replace(scene, "index.html", NULL);
    site_prepare_in_background(scene->site);
}

static void assert_refused(Scene *scene, DocumentMode mode, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_false(scene_try_open(scene, mode, &error));
    assert_contains(error->message, cause);
}

static void totals_are_refused_before_a_body_is_read(void **state)
{
    Scene *scene = *state;
    Archive *archive = scene->archive;
    Entry *page = scene_record_page(scene, PAGE_URL, "<p>");
    scene_open(scene, DOCUMENT_MERGED);
    g_clear_pointer(&scene->site, site_free);

    for (int i = 0; i <= CAPACITY_IGNORED_PARAMS; i++)
        g_ptr_array_add(archive->ignored_params, g_strdup("a"));
    assert_refused(scene, DOCUMENT_MERGED, "ignored parameters");
    for (int i = 0; i <= CAPACITY_MOUNTS; i++)
        g_ptr_array_add(archive->mounts, g_strdup(PAGE_URL));
    assert_refused(scene, DOCUMENT_MERGED, "mounts");
    Entry *last = scene_record(scene, "GET", PAGE_URL, NULL);
    g_free(last->url);
    last->url = g_strnfill(CAPACITY_URL_KB * 1000 + 1, 'a');
    assert_refused(scene, DOCUMENT_MERGED, "kB in one URL");
    g_autofree char *value = g_strnfill(CAPACITY_HEADERS_KB * 1000, 'a');
    entry_add_header(page, "link", value);
    assert_refused(scene, DOCUMENT_MERGED, "kB of headers");
    for (int i = 0; i < 2; i++)
        archive_add_socket(archive)->body_bytes = ARCHIVE_MAX_BODY_BYTES;
    assert_refused(scene, DOCUMENT_MERGED, "WebSocket messages");
    for (int i = 0; i < 32; i++) {
        Entry *entry = scene_record(scene, "GET", PAGE_URL "zeros", NULL);
        entry->body = g_strdup_printf("%064d", i);
        entry->body_bytes = ARCHIVE_MAX_BODY_BYTES;
    }
    assert_refused(scene, DOCUMENT_MERGED, "MB of bodies");
}

static void html_that_the_parser_cannot_take_is_served_only_as_recorded(void **state)
{
    Scene *scene = *state;
    const char *html = "<table><svg><title><![CDATA[x]]>x";
    scene_record_page(scene, PAGE_URL, html);
    scene_write(scene, "index.html", "<p>new");
    assert_refused(scene, DOCUMENT_MERGED, "cannot take; use --document recorded");
    scene_open(scene, DOCUMENT_RECORDED);
    assert_string_equal(scene_get(scene, PAGE_URL), html);
}

static Html *parse(const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return html_parse(bytes, error);
}

/* Each <div> has the parser look through all that are open: ten billion steps. */
static void quadratic_html_is_given_up(G_GNUC_UNUSED void **state)
{
    g_autofree char *text = repeat("", "<div>", 150000);
    g_autoptr(GError) error = NULL;
    assert_null(parse(text, &error));
    assert_contains(error->message, "takes too long");
}

/* The limit on time must not refuse what is merely long. */
static void long_html_is_parsed(G_GNUC_UNUSED void **state)
{
    g_autofree char *text = repeat("<table>", "<tr id=r%d><td><a href=/a class=b>Text &amp; more</a></td></tr>", 16000);
    g_autoptr(Html) html = parse(text, NULL);
    assert_non_null(html);
}

static void a_policy_does_not_multiply_with_the_scripts(G_GNUC_UNUSED void **state)
{
    g_autofree char *text = repeat("", "<script>%d</script>", 1000),
                    *policy = repeat("", "script-src 'sha256-%d',", 1000);
    g_autoptr(Html) html = parse(text, NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Csp) csp = csp_new(html, warnings);
    g_autofree char *fitted = csp_allow_hashes(csp, policy);
    assert_in_range(strlen(fitted), 5000000, 6000000);
    assert_int_equal(warnings->len, 1);
}

static void every_page_but_the_first_counts_as_a_frame(void **state)
{
    Scene *scene = *state;
    for (int i = 0; i < 202; i++)
        scene_record_page(scene, PAGE_URL, NULL);
    scene_write(scene, "index.html", "<p>new");
    scene_open(scene, DOCUMENT_MERGED);
    assert_true(scene_warns(scene, "over 200 frames"));
}

static void a_callback_does_not_multiply_a_reply(G_GNUC_UNUSED void **state)
{
    g_autofree char *text = repeat("", "f ", 10000), *asked = g_strnfill(200, 'g');
    g_autoptr(GBytes) reply = g_bytes_new_static(text, strlen(text));
    g_autoptr(GBytes) renamed = jsonp_rename(reply, "f", asked, NULL);
    assert_int_equal(g_bytes_get_size(renamed), strlen(text) + 100 * 199);
}

static void answers_that_nobody_reads_hold_bounded_memory(void **state)
{
    Scene *scene = *state;
    scene_record(scene, "GET", PAGE_URL "jsonp?callback=one", "one()");
    g_autofree char *text = g_strnfill(100000, 'a');
    scene_record(scene, "GET", PAGE_URL "plain", text);
    scene_open(scene, DOCUMENT_MERGED);

    /* Only its size is ever looked at. */
    GBytes *unread = heap_count(g_bytes_new_static("", HEAP_MAX_BYTES));
    assert_string_equal(scene_get(scene, PAGE_URL "plain"), text);
    assert_int_equal(heap_held_bytes(), HEAP_MAX_BYTES);
    assert_fails(scene, PAGE_URL "jsonp?callback=two", "does not fit in memory");
    g_bytes_unref(unread);
    assert_string_equal(scene_get(scene, PAGE_URL "jsonp?callback=two"), "two()");
}

static bool gather(void *text, const uint8_t *bytes, size_t size)
{
    return g_string_append_len(text, (const char *)bytes, (gssize)size);
}

static void a_large_body_is_checked_as_it_streams(void **state)
{
    Scene *scene = *state;
    g_autofree char *one = scene_code(1, 1500000), *other = g_strnfill(1500000, 'a'), *small = g_strnfill(1100000, 'b');
    const Entry *entries[] = {scene_record(scene, "GET", PAGE_URL "sound", one),
                              scene_record(scene, "GET", PAGE_URL "other", other),
                              scene_record(scene, "GET", PAGE_URL "longer", small)};
    scene_open(scene, DOCUMENT_MERGED);
    GString *streamed = g_string_new(NULL);
    assert_true(archive_stream_body(scene->archive, entries[0]->body, strlen(one), gather, streamed));
    assert_string_equal(streamed->str, one);
    g_string_free(streamed, true);

    g_autofree char *sound = g_strdup_printf("%s/bodies/%s.zst", scene->archive->folder, entries[0]->body);
    for (size_t i = 1; i < G_N_ELEMENTS(entries); i++) {
        g_autofree char *path = g_strdup_printf("%s/bodies/%s.zst", scene->archive->folder, entries[i]->body);
        assert_true(remove(path) == 0 && link(sound, path) == 0);
        assert_fails(scene, entries[i]->url, "is damaged");
    }
    assert_string_equal(scene_get(scene, PAGE_URL "sound"), one);
}

static void a_large_body_streams_from_a_pack(void **state)
{
    Scene *scene = *state;
    g_autofree char *text = scene_code(1, 1500000), *out = g_build_filename(scene->folder, "a.tar.zst", NULL);
    const Entry *entry = scene_record_page(scene, PAGE_URL, text);
    scene_open(scene, DOCUMENT_MERGED);
    g_autoptr(Archive) archive = archive_open(scene->archive->folder, NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = packer_write(archive, &(PackOptions){.out = out}, warnings, NULL);
    g_autoptr(Archive) packed = archive_open(path, NULL);
    g_autoptr(GString) streamed = g_string_new(NULL);
    assert_true(archive_stream_body(packed, entry->body, strlen(text), gather, streamed));
    assert_string_equal(streamed->str, text);
    assert_false(archive_stream_body(packed, entry->body, strlen(text) + 1, gather, streamed));
}

static int64_t mapped_resident_bytes(void)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents("/proc/self/statm", &text, NULL, NULL));
    g_auto(GStrv) pages = g_strsplit(text, " ", -1);
    return g_ascii_strtoll(pages[2], NULL, 10) * getpagesize();
}

static void what_was_sent_of_a_large_body_leaves_memory(void **state)
{
    Scene *scene = *state;
    g_autofree char *large = g_strnfill(32 << 20, 'a'), *unmapped = g_strnfill(3 << 20, 'a');
    scene_write(scene, "large.mp4", large);
    scene_write(scene, "unmapped.mp4", unmapped);
    scene_open(scene, DOCUMENT_MERGED);
    const char *paths[] = {"/large.mp4", "/large.mp4", "/unmapped.mp4", "/unmapped.mp4"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        Delivery delivery = {0};
        SiteRequest request = {
            .method = "GET", .scheme = "https", .authority = "app.test", .path = paths[i], .range = "bytes=7-"};
        site_answer(scene->site, &request, &delivery.response);
        delivery_step(&delivery);
        int64_t before_bytes = mapped_resident_bytes();
        uint8_t piece[16000];
        for (size_t size; (size = MIN(sizeof piece, delivery_available_bytes(&delivery)));) {
            delivery_send(&delivery, piece, size);
            assert_int_equal(memcmp(piece, large, size), 0);
        }
        assert_int_equal(delivery.sent_bytes + 7, strlen(i < 2 ? large : unmapped));
        assert_true(mapped_resident_bytes() - before_bytes < 8 << 20);
        delivery_clear(&delivery);
    }
}

/* Earlier releases stored such URLs as they were. */
static void a_session_in_a_path_matches_whether_or_not_it_was_redacted(void **state)
{
    Scene *scene = *state;
    g_autofree char *page = request_scrub_url(scene->archive, PAGE_URL ";jsessionid=ONE");
    assert_null(strstr(page, "ONE"));
    scene_record_page(scene, page, "page");
    scene_record(scene, "GET", PAGE_URL "api;jsessionid=ONE?t=1", "one");
    scene_record(scene, "GET", PAGE_URL "api;jsessionid=ONE?t=a;sid=b", "exception");
    scene_record(scene, "GET", PAGE_URL "api;jsessionid=TWO?t=1", "two");
    archive_add_volatile_param(scene->archive, PAGE_URL "api;jsessionid=ONE", "t");
    archive_add_volatile_param(scene->archive, PAGE_URL "api;jsessionid=ONE", "t=a;sid=b");
    scene_open(scene, DOCUMENT_MERGED);
    g_autoptr(Archive) archive = archive_open(scene->archive->folder, NULL);
    site_free(scene->site);
    scene->site = site_new(&(SiteOptions){.archive = archive, .store = scene->store}, NULL);

    assert_string_equal(scene_get(scene, PAGE_URL "api;jsessionid=TWO?t=1"), "two");
    for (int i = 0; i < 2; i++)
        assert_string_equal(scene_get(scene, PAGE_URL "api;jsessionid=ONE?t=9"), "one");
    assert_string_equal(scene_get(scene, PAGE_URL "api;jsessionid=ONE?t=a;sid=b"), "exception");
    assert_string_equal(scene_get(scene, PAGE_URL "api;jsessionid=THREE?t=1"), "");
    assert_string_equal(scene_get(scene, page), "page");
    assert_string_equal(scene_ask(scene, PAGE_URL ";jsessionid=ONE?a=1", (SiteRequest){.fetch_dest = "document"}),
                        "page");
    g_clear_pointer(&scene->site, site_free);
}

static void a_reflected_value_adds_no_header(void **state)
{
    Scene *scene = *state;
    scene_record_page(scene, PAGE_URL, "<p>");
    scene_open(scene, DOCUMENT_MERGED);
    const char *value = "a\r\nset-cookie: b=c";
    scene_ask(
        scene, PAGE_URL "api",
        (SiteRequest){.method = "OPTIONS", .origin = value, .preflight_method = value, .preflight_headers = value});
    assert_int_equal(scene->response.status, 204);
    for (size_t i = 0; i < scene->response.header_count; i++)
        assert_null(strstr(scene->response.headers[i].value, "set-cookie"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_file_that_is_swapped_after_listing_leads_nowhere),
        scene_test(totals_are_refused_before_a_body_is_read),
        scene_test(html_that_the_parser_cannot_take_is_served_only_as_recorded),
        cmocka_unit_test(quadratic_html_is_given_up),
        cmocka_unit_test(long_html_is_parsed),
        cmocka_unit_test(a_policy_does_not_multiply_with_the_scripts),
        scene_test(every_page_but_the_first_counts_as_a_frame),
        cmocka_unit_test(a_callback_does_not_multiply_a_reply),
        scene_test(answers_that_nobody_reads_hold_bounded_memory),
        scene_test(a_large_body_is_checked_as_it_streams),
        scene_test(a_large_body_streams_from_a_pack),
        scene_test(what_was_sent_of_a_large_body_leaves_memory),
        scene_test(a_session_in_a_path_matches_whether_or_not_it_was_redacted),
        scene_test(a_reflected_value_adds_no_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
