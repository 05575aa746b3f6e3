/* The parts that only a long-running server has: navigations, the watch, the journal and the address. */
#include "check.h"
#include "proxy/journal.h"
#include "proxy/listener.h"
#include "proxy/navigations.h"
#include "proxy/rebinding.h"
#include "proxy/watch.h"
#include "scene.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HTML "text/html,application/xhtml+xml,*/*"

typedef struct {
    const char *path, *fetch_dest, *accept;
    Prompt prompt;
    bool begins;
} Visit;

static void assert_visits(Scene *scene, const Visit *visits, size_t count)
{
    scene_open(scene, DOCUMENT_MERGED);
    Navigations *navigations = navigations_new(scene->archive);
    for (const Visit *visit = visits; visit < visits + count; visit++) {
        SiteRequest request = {.method = "GET",
                               .scheme = "https",
                               .authority = "app.test",
                               .path = visit->path,
                               .fetch_dest = visit->fetch_dest,
                               .accept = visit->accept};
        if (navigations_begin(navigations, &request, visit->prompt) != visit->begins)
            fail_msg("row %td, %s", visit - visits, visit->path);
        if (visit->begins)
            site_begin_load(scene->site, 1);
        SiteResponse response;
        site_answer(scene->site, &request, &response);
        navigations_end(navigations, &response);
        site_response_clear(&response);
    }
    navigations_free(navigations);
}

static void record_document(Scene *scene, const char *url, int status)
{
    Entry *entry = scene_record(scene, "GET", url, "text");
    g_free(entry->type);
    entry->type = g_strdup("Document");
    entry->status = status;
}

static void each_navigation_begins_a_load_but_the_way_to_the_page_is_one(void **state)
{
    Scene *scene = *state;
    record_document(scene, PAGE_URL, 302);
    record_document(scene, PAGE_URL "check", 200);
    scene_record_page(scene, PAGE_URL, "the page");
    record_document(scene, PAGE_URL "moved", 301);
    static const Visit visits[] = {
        {"/", "document", HTML, PROMPT_USER, true},
        {"/check", "document", HTML, PROMPT_USER, false},
        {"/", "document", HTML, PROMPT_PAGE, false},
        {"/", "iframe", HTML, PROMPT_PAGE, false},
        {"/", "empty", "*/*", PROMPT_PAGE, false},
        {"/next", "document", HTML, PROMPT_SPECULATION, false},
        {"/next", "document", HTML, PROMPT_PAGE, true},
        {"/moved", "document", HTML, PROMPT_PAGE, true},
        {"/target", "document", HTML, PROMPT_PAGE, false},
        /* A browser over plain HTTP. */
        {"/frame", NULL, HTML, PROMPT_PAGE, false},
        {"/", NULL, "*/*", PROMPT_PAGE, false},
        {"/typed", NULL, HTML, PROMPT_USER, true},
        {"/?utm=1", NULL, HTML, PROMPT_PAGE, true},
        /* curl, which gives up on the way and then tries again. */
        {"/api", NULL, "*/*", PROMPT_USER, false},
        {"/check", NULL, "*/*", PROMPT_USER, true},
        {"/check", NULL, "*/*", PROMPT_USER, true},
    };
    assert_visits(scene, visits, G_N_ELEMENTS(visits));
}

static void without_a_page_the_first_document_stands_in_and_no_call_does(void **state)
{
    Scene *scene = *state;
    scene_record(scene, "GET", PAGE_URL "api", "1");
    record_document(scene, PAGE_URL "home", 200);
    static const Visit visits[] = {
        {"/api", NULL, "*/*", PROMPT_USER, false},      {"/api", NULL, "*/*", PROMPT_USER, false},
        {"/home", NULL, "*/*", PROMPT_USER, true},      {"/home", NULL, "*/*", PROMPT_USER, true},
        {"/else", "document", HTML, PROMPT_USER, true},
    };
    assert_visits(scene, visits, G_N_ELEMENTS(visits));
}

static void a_file_that_is_open_holds_a_rebuild_back_but_not_for_ever(void **state)
{
    Scene *scene = *state;
    scene_write(scene, "deep/er/a.js", "one");
    Watch *watch = watch_new(scene->dist);
    assert_true(watch_reset(watch, NULL));
    assert_int_equal(watch_look(watch, 0), WATCH_SAME);

    g_autofree char *path = g_build_filename(scene->dist, "deep/er/a.js", NULL);
    int file = open(path, O_WRONLY | O_TRUNC);
    assert_int_equal(watch_look(watch, 0), WATCH_WRITING);
    scene_write(scene, "b.js", "two");
    assert_int_equal(watch_look(watch, WATCH_WRITING_US - 1), WATCH_WRITING);
    assert_int_equal(watch_look(watch, WATCH_WRITING_US), WATCH_CHANGED);
    assert_true(watch_reset(watch, NULL));
    assert_int_equal(write(file, "more", 4), 4);
    assert_int_equal(watch_look(watch, WATCH_WRITING_US), WATCH_SAME);
    close(file);
    assert_int_equal(watch_look(watch, WATCH_WRITING_US), WATCH_CHANGING);
    watch_free(watch);
}

static void dating_a_folder_or_a_link_as_tar_does_holds_no_rebuild_back(void **state)
{
    Scene *scene = *state;
    scene_write(scene, "deep/a.js", "one");
    g_autofree char *folder = g_build_filename(scene->dist, "deep", NULL);
    g_autofree char *alias = g_build_filename(scene->dist, "b.js", NULL);
    assert_int_equal(symlink("deep/a.js", alias), 0);
    Watch *watch = watch_new(scene->dist);
    assert_true(watch_reset(watch, NULL));
    scene_write(scene, "deep/a.js", "two");
    const char *paths[] = {scene->dist, folder, alias};
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_int_equal(utimensat(AT_FDCWD, paths[i], times, AT_SYMLINK_NOFOLLOW), 0);
    assert_int_equal(watch_look(watch, 0), WATCH_CHANGING);
    watch_free(watch);
}

static void *read_all(void *fd)
{
    GString *text = g_string_new(NULL);
    char bytes[4096];
    for (ssize_t length; (length = read(*(int *)fd, bytes, sizeof bytes)) > 0;)
        g_string_append_len(text, bytes, length);
    return g_string_free(text, FALSE);
}

static void a_full_pipe_costs_hits_and_no_miss(G_GNUC_UNUSED void **state)
{
    enum { HITS = 50000, HITS_FOR_A_MISS = 1000 };
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    Journal *journal = journal_new(ends[1], NULL, true);
    SiteRequest request = {.method = "GET", .scheme = "https", .authority = "a.test", .path = "/\033?token=s3cret"};
    journal_add(journal, &request, &(SiteResponse){.source = SOURCE_STUB, .status = 201});
    request.path = "/cart;jsessionid=s3cret";
    journal_add(journal, &request, &(SiteResponse){.source = SOURCE_STUB, .status = 201});
    request.path = "/a.js";
    for (int i = 1; i <= HITS; i++) {
        journal_add(journal, &request, &(SiteResponse){.source = SOURCE_DIST, .status = 200});
        if (i % HITS_FOR_A_MISS == 0)
            journal_add(journal, &request, &(SiteResponse){.status = 404});
    }
    GThread *reader = g_thread_new("reader", read_all, &ends[0]);
    journal_free(journal);
    close(ends[1]);
    g_autofree char *text = g_thread_join(reader);
    close(ends[0]);

    assert_true(g_str_has_prefix(text, "201 GET https://a.test/ ?token=redacted-"));
    assert_contains(text, "/cart;jsessionid=redacted-");
    long hits = 0, misses = 0, dropped = 0;
    const char *report = "the log fell behind, and dropped ";
    for (char *line = text, *end; (end = rawmemchr(line, *line ? '\n' : '\0')) != line; line = end + 1) {
        *end = '\0';
        hits += g_str_equal(line, "200 GET https://a.test/a.js (dist, 0 bytes)");
        misses += g_str_equal(line, "404 GET https://a.test/a.js: in neither the dist nor the recording");
        dropped += g_str_has_prefix(line, report) ? strtol(line + strlen(report), NULL, 10) : 0;
    }
    assert_true(dropped > 0);
    assert_int_equal(hits + dropped, HITS);
    assert_int_equal(misses, HITS / HITS_FOR_A_MISS);
}

static void an_address_is_read_as_people_type_it(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *text, *local;
        bool is_private;
    } rows[] = {
        {"LocalHost", "127.0.0.1:0", true},
        {" localhost:81 ", "127.0.0.1:81", true},
        {":81", "127.0.0.1:81", true},
        {"http://127.0.0.2:80/", "127.0.0.2:80", true},
        {"0:0::1", "[::1]:0", true},
        {"[::1]", "[::1]:0", true},
        {"[::ffff:127.0.0.1]:81", "127.0.0.1:81", true},
        {"0.0.0.0:81", "127.0.0.1:81", false},
        {"[::]:81", "127.0.0.1:81", false},
        {"2001:DB8::1", "[2001:db8::1]:0", false},
        {.text = ""},
        {.text = "8080"},
        {.text = "127.evil.test"},
        {.text = "127.0.0.1:65536"},
        {.text = "127.0.0.1/8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        ListenAddress address;
        g_autofree char *local =
            listener_parse(rows[i].text, &address, NULL) ? listener_local_authority(&address) : NULL;
        if (g_strcmp0(local, rows[i].local) != 0 || (local && listener_is_private(&address) != rows[i].is_private))
            fail_msg("'%s' gave %s", rows[i].text, local ? local : "an error");
    }
}

static void only_a_browser_with_a_public_name_at_our_port_may_be_rebinding(G_GNUC_UNUSED void **state)
{
    const char *hosts[] = {"shop.com:81",  "shop.com.:81", "shop.com", "shop.com:82",
                           "localhost:81", "a.TEST:81",    "[::1]:81", "127.0.0.1:81"};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
        assert_int_equal(rebinding_is_possible(&(SiteRequest){.authority = hosts[i], .accept_encoding = "gzip"}, 81),
                         i < 2);
    assert_false(rebinding_is_possible(&(SiteRequest){.authority = hosts[0]}, 81));
    SiteRequest plain = {.authority = hosts[0], .accept_encoding = "identity"};
    assert_false(rebinding_is_possible(&plain, 81));
    plain.range = "bytes=0-";
    assert_true(rebinding_is_possible(&plain, 81));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(each_navigation_begins_a_load_but_the_way_to_the_page_is_one),
        scene_test(without_a_page_the_first_document_stands_in_and_no_call_does),
        scene_test(a_file_that_is_open_holds_a_rebuild_back_but_not_for_ever),
        scene_test(dating_a_folder_or_a_link_as_tar_does_holds_no_rebuild_back),
        cmocka_unit_test(a_full_pipe_costs_hits_and_no_miss),
        cmocka_unit_test(an_address_is_read_as_people_type_it),
        cmocka_unit_test(only_a_browser_with_a_public_name_at_our_port_may_be_rebinding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
