#include "base/scratch.h"
#include "harness/discovery/discovery.h"
#include "modules/manifest.h"

#include <math.h>

#define SITE "https://site.test/"
#define BASE SITE "app/"
#define MAIN "assets/main-AAAAAAA1.js"
#define ROUTE "assets/route-BBBBBBB2.js"
#define LEAF "assets/leaf-CCCCCCC3.js"
#define VENDOR "assets/vendor-DDDDDDD4.js"

/* main -> route -> leaf, by the key that is given. */
#define CHAIN(key)                                                                        \
    "{\"main\": {\"file\": \"" MAIN "\", \"isEntry\": true, \"" key "\": [\"route\"]},\n" \
    " \"route\": {\"file\": \"" ROUTE "\", \"" key "\": [\"leaf\"]},\n"                   \
    " \"vendor\": {\"file\": \"" VENDOR "\"},\n"                                          \
    " \"leaf\": {\"file\": \"" LEAF "\", \"src\": \"src/leaf.js\", \"dynamicImports\": [\"main\"]}}\n"

enum { RTT_MS = 100 };

typedef struct {
    const char *url, *initiator;
    double start_ms, end_ms;
} Asked;

static const Asked waterfall[] = {
    {BASE MAIN, SITE, 100, 300}, {BASE ROUTE, BASE MAIN, 310, 420}, {BASE LEAF "?v=1", BASE ROUTE, 430, 540}, {0}};
static const Asked preloaded[] = {
    {BASE MAIN, SITE, 100, 300}, {BASE ROUTE, SITE, 100, 210}, {BASE LEAF, NULL, 100, 900}, {0}};

static void write_build(const char *path, const char *manifest)
{
    for (const char *const *file = (const char *const[]){MAIN, ROUTE, LEAF, VENDOR, NULL}; *file; file++)
        scratch_write(*file, "");
    if (path)
        scratch_write(path, manifest);
}

static void add_request(Run *run, const char *type, const Asked *asked)
{
    RunRequest request = {.url = g_strdup(asked->url),
                          .type = g_strdup(type),
                          .initiator_url = g_strdup(asked->initiator),
                          .status = 200,
                          .transfer_bytes = 1000,
                          .start_ms = asked->start_ms,
                          .end_ms = asked->end_ms};
    g_array_append_val(run->requests, request);
}

static void add_run(Archive *archive, const Asked *asked, double fcp_ms, double lcp_ms)
{
    Run *run = run_new();
    run->rows_ms[ROW_FCP] = fcp_ms;
    run->rows_ms[ROW_LCP] = lcp_ms;
    add_request(run, "Document", &(Asked){SITE, NULL, 0, 90});
    for (; asked->url; asked++)
        add_request(run, "Script", asked);
    g_ptr_array_add(archive->runs, run);
}

static Archive *new_archive(void)
{
    Archive *archive = archive_new();
    archive->url = g_strdup(SITE);
    return archive;
}

/* Of one run that paints at 500 and 1000 ms. */
static json_t *discover(const char *dist, const Asked *asked)
{
    g_autoptr(Archive) archive = new_archive();
    add_run(archive, asked, 500, 1000);
    return discovery_run(dist, archive, archive->runs, RTT_MS);
}

static const json_t *group_of(const json_t *discovery, const char *list)
{
    return json_array_get(json_object_get(json_object_get(discovery, "lcp"), list), 0);
}

static void assert_check(const json_t *discovery, const char *state, const char *part)
{
    const json_t *check = json_array_get(json_object_get(discovery, "checks"), 0);
    assert_contains(json_text_at(check, "summary"), part);
    assert_string_equal(json_text_at(check, "state"), state);
    assert_true(g_str_equal(state, "clear") || json_text_at(check, "next"));
}

static void assert_finds(const Asked *asked, const char *state, const char *part)
{
    g_autoptr(json_t) discovery = discover(".", asked);
    assert_check(discovery, state, part);
}

static void a_static_chain_is_late_for_the_paint_that_it_precedes(G_GNUC_UNUSED void **state)
{
    write_build(".vite/manifest.json", CHAIN("imports"));
    g_autoptr(json_t) discovery = discover(".", waterfall);
    assert_check(discovery, "OPEN", "130 ms behind " MAIN ", by static imports");
    assert_string_equal(json_text_at(json_object_get(discovery, "fcp"), "state"), "clear");
    const json_t *group = group_of(discovery, "groups");
    const json_t *late = json_array_get(json_object_get(json_object_get(group, "example"), "late"), 0);
    assert_new_string(json_dumps(json_object_get(group, "files"), 0), "[\"" LEAF "\"]");
    assert_new_string(json_dumps(json_object_get(late, "chain"), 0), "[\"" MAIN "\", \"" ROUTE "\", \"" LEAF "\"]");
    assert_string_equal(json_text_at(late, "initiator"), BASE ROUTE);
    assert_string_equal(json_text_at(late, "source"), "src/leaf.js");
    assert_string_equal(json_text_at(group, "paintDependency"), "unverified");
    assert_null(group_of(discovery, "dynamicGroups"));
    assert_finds(preloaded, "clear", "no chunk");
}

static void a_dynamic_chain_is_apart_and_has_its_links(G_GNUC_UNUSED void **state)
{
    write_build("manifest.json", "\xef\xbb\xbf" CHAIN("dynamicImports") "\r\n");
    g_autoptr(json_t) discovery = discover(".", waterfall), summary = discovery_summary(discovery);
    assert_check(discovery, "OPEN", "2 files (2.0 kB)");
    assert_null(group_of(discovery, "groups"));
    assert_new_string(
        json_dumps(json_object_get(json_array_get(json_object_get(summary, "dynamicGroups"), 0), "files"), 0),
        "[\"" ROUTE "\", \"" LEAF "\"]");
    g_autoptr(Text) text = text_new(false);
    discovery_text(text, discovery, "B");
    assert_contains(text->out->str, "dynamic imports, in 1 of 1 runs");
    assert_contains(text->out->str, "430 ms  540 ms  " ROUTE);
}

static void what_is_asked_for_at_once_is_no_lead(G_GNUC_UNUSED void **state)
{
    write_build(".vite/manifest.json", CHAIN("dynamicImports"));
    assert_finds(preloaded, "clear", "no chunk");
    assert_finds((const Asked[]){{BASE MAIN, SITE, 100, 300}, {BASE ROUTE, SITE, 600, 700}, {0}}, "clear", "no chunk");
    assert_finds((const Asked[]){{BASE MAIN, SITE, 100, 300}, {BASE ROUTE, BASE MAIN, 400, 500}, {0}}, "clear",
                 "no chunk");
    assert_finds(
        (const Asked[]){
            {BASE MAIN, SITE, 100, 200}, {BASE VENDOR, SITE, 100, 700}, {BASE ROUTE, BASE MAIN, 710, 820}, {0}},
        "clear", "no chunk");
    assert_finds((const Asked[]){{BASE MAIN, SITE, 100, 300}, {BASE ROUTE, BASE MAIN, 950, 1050}, {0}}, "clear",
                 "no chunk");
    assert_finds((const Asked[]){{BASE MAIN, SITE, 100, 300}, {"https://ads.test/tag.js", BASE MAIN, 600, 700}, {0}},
                 "clear", "no chunk");
}

static void initiators_and_times_stand_in_for_a_manifest(G_GNUC_UNUSED void **state)
{
    write_build("manifest.json", "{\"name\": \"Shop\", \"icons\": []}");
    for (const char *const *dist = (const char *const[]){".", "gone", NULL}; *dist; dist++) {
        g_autoptr(json_t) late = discover(*dist, waterfall), early = discover(*dist, preloaded);
        assert_check(late, "OPEN", "by the requests' initiators");
        assert_int_equal(json_array_size(json_object_get(group_of(late, "initiatorGroups"), "files")), 2);
        assert_check(early, "clear", "no chunk");
    }
    assert_finds(
        (const Asked[]){
            {BASE MAIN, SITE, 100, 300}, {BASE ROUTE, BASE MAIN, 310, 420}, {BASE LEAF, NULL, 990, 1100}, {0}},
        "clear", "no chunk");
}

static void a_late_file_of_no_known_cause_is_unknown(G_GNUC_UNUSED void **state)
{
    write_build(NULL, NULL);
    for (const char *const *by = (const char *const[]){SITE, "https://ads.test/tag.js", NULL}; *by; by++)
        assert_finds((const Asked[]){{BASE MAIN, SITE, 100, 300}, {BASE ROUTE, *by, 600, 700}, {0}}, "UNKNOWN", ROUTE);
    const Asked elsewhere[] = {{BASE MAIN, SITE, 100, 300}, {"https://cdn.test/b.js?key=1", BASE MAIN, 600, 700}, {0}};
    assert_finds(elsewhere, "clear", "no chunk");
    g_autoptr(json_t) discovery = discover("gone", elsewhere);
    assert_check(discovery, "UNKNOWN", "https://cdn.test/b.js was asked for late");
}

static void a_chain_through_one_loader_has_its_links(G_GNUC_UNUSED void **state)
{
    write_build(NULL, NULL);
    for (const char *const *by = (const char *const[]){SITE, BASE MAIN, NULL}; *by; by++)
        assert_finds(
            (const Asked[]){{BASE MAIN, SITE, 100, 300}, {BASE ROUTE, *by, 310, 420}, {BASE LEAF, *by, 430, 540}, {0}},
            "OPEN", "2 files");

    g_autoptr(Archive) archive = new_archive();
    add_run(archive,
            (const Asked[]){
                {BASE MAIN, SITE, 100, 300}, {BASE ROUTE, BASE MAIN, 310, 420}, {BASE LEAF, BASE MAIN, 500, 600}, {0}},
            1000, 1000);
    add_request(archive->runs->pdata[0], "Fetch", &(Asked){SITE "api", BASE MAIN, 310, 490});
    g_autoptr(json_t) after_an_answer = discovery_run(".", archive, archive->runs, RTT_MS);
    assert_check(after_an_answer, "OPEN", "1 file ");
}

static void a_manifest_cannot_name_files_outside_or_multiply_the_work(G_GNUC_UNUSED void **state)
{
    write_build("build/manifest.json", "{\"a\": {\"file\": \"../" MAIN "\"}}");
    g_autoptr(json_t) outside = discover("build", preloaded);
    assert_check(outside, "UNKNOWN", "has no ../" MAIN);

    g_autoptr(GString) manifest = g_string_new("{\"a\": {\"file\": \"" MAIN "\", \"isEntry\": true, \"css\": [");
    for (int i = 0; i < 100000; i++)
        g_string_append(manifest, "\"s\",");
    scratch_write("manifest.json", g_string_append(manifest, "\"s\"]}}")->str);
    g_autoptr(Archive) archive = new_archive();
    for (int i = 0; i < 1000; i++)
        add_run(archive, (const Asked[]){{BASE MAIN, SITE, 100, 300}, {0}}, 1000, 1000);
    g_autoptr(json_t) large = discovery_run(".", archive, archive->runs, RTT_MS);
    assert_int_equal(json_number_at(json_object_get(large, "lcp"), "runs", 0), 20);
}

static void the_order_of_arrival_stands_in_for_an_initiator(G_GNUC_UNUSED void **state)
{
    write_build(NULL, NULL);
    assert_finds(
        (const Asked[]){{BASE MAIN, SITE, 100, 300}, {BASE ROUTE, NULL, 310, 420}, {BASE LEAF, NULL, 430, 540}, {0}},
        "OPEN", "2 files");
    assert_finds(
        (const Asked[]){{BASE MAIN, SITE, 100, 300}, {BASE ROUTE, NULL, 500, 620}, {BASE LEAF, NULL, 501, 640}, {0}},
        "UNKNOWN", "has no Vite manifest");
}

static void a_manifest_of_another_build_is_unknown(G_GNUC_UNUSED void **state)
{
    write_build(".vite/manifest.json", CHAIN("imports"));
    scratch_write("assets/main-EEEEEEE5.js", "");
    assert_finds((const Asked[]){{BASE "assets/main-EEEEEEE5.js", SITE, 100, 300}, {BASE VENDOR, SITE, 100, 300}, {0}},
                 "UNKNOWN", "none of its entries");
    assert_finds((const Asked[]){{BASE MAIN, SITE, 100, 300}, {BASE "assets/main-EEEEEEE5.js", SITE, 100, 300}, {0}},
                 "UNKNOWN", "it lacks assets/main-EEEEEEE5.js");
    assert_int_equal(unlink(VENDOR), 0);
    assert_finds(preloaded, "UNKNOWN", "has no " VENDOR);

    const Asked plain[] = {{BASE "a.js", SITE, 100, 300}, {BASE "b.js", SITE, 100, 300}, {0}};
    scratch_write(
        ".vite/manifest.json",
        "{\"a\": {\"file\": \"a.js\", \"isEntry\": true, \"imports\": [\"b\"]}, \"b\": {\"file\": \"b.js\"}}");
    scratch_write("b.js", "");
    scratch_write("a.js", "import './b.js'");
    assert_finds(plain, "clear", "no chunk");
    scratch_write("a.js", "");
    assert_finds(plain, "UNKNOWN", "a.js does not import b.js");
}

static void a_manifest_that_cannot_be_read_is_unknown(G_GNUC_UNUSED void **state)
{
    write_build(".vite/manifest.json", "{\"main\": {\"file\": ");
    assert_finds(preloaded, "UNKNOWN", "not whole JSON");
    assert_int_equal(truncate(".vite/manifest.json", MANIFEST_MAX_BYTES + 1), 0);
    assert_finds(preloaded, "UNKNOWN", "limit of 32 MB");

    scratch_write("outside.json", CHAIN("imports"));
    assert_int_equal(symlink("../outside.json", "assets/manifest.json"), 0);
    g_autoptr(json_t) discovery = discover("assets", preloaded);
    assert_check(discovery, "UNKNOWN", "leads out of the folder");
}

static void a_lead_needs_half_of_the_runs_and_the_fcp_outlasts_a_missing_lcp(G_GNUC_UNUSED void **state)
{
    write_build(".vite/manifest.json", CHAIN("imports"));
    g_autoptr(Archive) archive = new_archive();
    g_autoptr(json_t) none = discovery_run(".", archive, archive->runs, RTT_MS);
    assert_check(none, "UNKNOWN", "no run has an LCP");
    add_run(archive, waterfall, 1000, NAN);
    add_run(archive, preloaded, 1000, NAN);
    g_autoptr(json_t) half = discovery_run(".", archive, archive->runs, RTT_MS);
    assert_check(half, "OPEN", "before the FCP");
    add_run(archive, preloaded, 1000, NAN);
    g_autoptr(json_t) third = discovery_run(".", archive, archive->runs, RTT_MS);
    assert_check(third, "clear", "in only 1 of 3 runs");
    add_run(archive,
            (const Asked[]){
                {BASE MAIN, SITE, 100, 700}, {BASE ROUTE, SITE, 100, 210}, {BASE LEAF, BASE ROUTE, 430, 540}, {0}},
            1000, NAN);
    g_autoptr(json_t) other_ancestor = discovery_run(".", archive, archive->runs, RTT_MS);
    assert_check(other_ancestor, "OPEN", "before the FCP");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_static_chain_is_late_for_the_paint_that_it_precedes),
        scratch_test(a_dynamic_chain_is_apart_and_has_its_links),
        scratch_test(what_is_asked_for_at_once_is_no_lead),
        scratch_test(initiators_and_times_stand_in_for_a_manifest),
        scratch_test(a_late_file_of_no_known_cause_is_unknown),
        scratch_test(a_chain_through_one_loader_has_its_links),
        scratch_test(a_manifest_cannot_name_files_outside_or_multiply_the_work),
        scratch_test(the_order_of_arrival_stands_in_for_an_initiator),
        scratch_test(a_manifest_of_another_build_is_unknown),
        scratch_test(a_manifest_that_cannot_be_read_is_unknown),
        scratch_test(a_lead_needs_half_of_the_runs_and_the_fcp_outlasts_a_missing_lcp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
