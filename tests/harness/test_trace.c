#include "base/files.h"
#include "check.h"
#include "harness/trace/activities.h"
#include "harness/trace/contrast.h"
#include "harness/trace/place.h"
#include "harness/trace/result.h"
#include "harness/trace/spool.h"
#include "harness/trace/stretch.h"

#include <math.h>
#include <sys/stat.h>

#define THREAD "\"pid\":1,\"tid\":1"
#define EVENTS                                                                                                       \
    "{\"traceEvents\":[{\"ph\":\"M\",\"name\":\"thread_name\"," THREAD ",\"args\":{\"name\":\"CrRendererMain\"}},\n" \
    "{\"ph\":\"X\",\"cat\":\"devtools.timeline\",\"name\":\"Layout\",\"ts\":1000,\"dur\":7000," THREAD               \
    ",\"args\":{\"text\":\"a ] \\\" } \xc3\xa9\"}}]"

static char *folder;

static int make_folder(G_GNUC_UNUSED void **state)
{
    folder = g_dir_make_tmp("trace-XXXXXX", NULL);
    return !folder;
}

static int remove_folder(G_GNUC_UNUSED void **state)
{
    bool is_gone = files_remove_tree(folder);
    g_free(folder);
    return !is_gone;
}

static char *write_file(const char *name, const char *text)
{
    char *path = g_build_filename(folder, name, NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static Workload *workload_that_types(const char *const *texts)
{
    Workload *workload = workload_new("w.json");
    workload_add_phase(workload, "open")->is_measured = false;
    workload_add_phase(workload, "look");
    Phase *phase = workload_add_phase(workload, "type");
    for (; *texts; texts++)
        g_array_append_val(phase->steps, ((Step){.kind = STEP_TYPE, .text = g_strdup(*texts)}));
    return workload;
}

static void assert_scrubs(const Scrubber *scrubber, const char *args, const char *expected)
{
    g_autofree char *event = g_strdup_printf("{\"name\":\"search\",\"args\":%s}", args);
    g_autofree char *clean = g_strdup_printf("{\"name\":\"search\",\"args\":%s}", expected ? expected : args);
    g_autoptr(GString) out = g_string_new(NULL);
    assert_true(scrubber_write(scrubber, (Span){event, strlen(event)}, out));
    assert_string_equal(out->str, clean);
}

static void secrets_go_in_any_spelling_and_code_keeps_its_names(G_GNUC_UNUSED void **state)
{
    g_free(write_file("search.js", "1"));
    Dist *dist = dist_open(folder, NULL, NULL);
    g_autoptr(Scrubber) scrubber = scrubber_new(dist);
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(SiteState) saved = site_state_new();
    site_state_add_item(saved, &(StoredItem){"https://app.test", "app", "{\"token\":\"my-own-secret\"}"});
    scrubber_add_login(scrubber, archive, (const char *[]){"sid=9fK2x81LqP0z", "plain=abcdefghij", NULL}, saved);
    g_autoptr(Workload) workload =
        workload_that_types((const char *[]){"horse b\"a&t\xc3\xa9", "search", "4711", "startup", NULL});
    scrubber_add_typed(scrubber, workload);

    static const char *const cases[][2] = {
        {"[\"/a?s=9fK2x81LqP0z&p=abcdefghij\"]", "[\"/a?s=REDACTED&p=REDACTED\"]"},
        {"{\"a\":{\"detail\":\"{\\\"t\\\":\\\"my-own-secret\\\"}\"}}",
         "{\"a\":{\"detail\":\"{\\\"t\\\":\\\"REDACTED\\\"}\"}}"},
        {"[\"horse b\\\"a&t\\u00e9!\"]", "[\"REDACTED!\"]"},
        {"[\"?p=horse+b%22a%26t%C3%A9\",\"?p=horse%2520b\"]", "[\"?p=REDACTED\",\"?p=REDACTED\"]"},
        {"[\"" TRACE_START_MARK "\",\"a start\"]", "[\"" TRACE_START_MARK "\",\"a REDACTED\"]"},
        {"[\"?pin=4711\",4711,\"?id=47110\"]", "[\"?pin=REDACTED\",4711,\"?id=47110\"]"},
        {"{\"functionName\":\"search\",\"type\":\"search\",\"url\":\"https://search.test/search.js\"}", NULL},
        {"[\"https://a.test/search.js?q=search\",\"https://a.test/x/search\"]",
         "[\"https://a.test/search.js?q=REDACTED\",\"https://a.test/x/REDACTED\"]"},
        {"{\"headers\":[{\"name\":\"Set-Cookie\",\"value\":\"a=b\"},{\"name\":\"Age\",\"value\":\"1\"}]}",
         "{\"headers\":[{\"name\":\"Set-Cookie\",\"value\":\"REDACTED\"},{\"name\":\"Age\",\"value\":\"1\"}]}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_scrubs(scrubber, cases[i][0], cases[i][1]);

    const char *mark = "{\"cat\":\"blink.user_timing\",\"name\":\"user 9fK2x81LqP0z\",\"ph\":\"I\"}";
    g_autoptr(GString) out = g_string_new(NULL);
    assert_true(scrubber_write(scrubber, (Span){mark, strlen(mark)}, out));
    assert_contains(out->str, "\"user REDACTED\"");
    dist_free(dist);
}

static void a_trace_is_the_same_wherever_its_pieces_end(G_GNUC_UNUSED void **state)
{
    const char *text = EVENTS ",\"metadata\":{\"command_line\":\"--proxy-password\"}}";
    g_autoptr(Scrubber) scrubber = scrubber_new(NULL);
    g_autofree char *path = g_build_filename(folder, "pieces.json", NULL);
    g_autoptr(json_t) expected = json_loads(EVENTS ",\"metadata\":{\"ours\":1}}", 0, NULL);
    for (size_t size = 1; size < 2 * strlen(text); size *= 3) {
        g_autoptr(Spool) spool = spool_new(scrubber, NULL);
        for (size_t at = 0; at < strlen(text); at += size)
            assert_true(spool_take(spool, text + at, MIN(size, strlen(text) - at), NULL));
        g_autoptr(Trace) trace = spool_read(spool, NULL);
        assert_near(trace->sums[ACTIVITY_LAYOUT].wall_us, 7000, 0);
        g_autoptr(Draft) draft = place_trace(path, "a", NULL, false, NULL);
        assert_true(spool_write(spool, json_object_get(expected, "metadata"), draft, NULL));
        assert_true(draft_commit(draft, NULL));
        g_autoptr(json_t) written = json_load_file(path, 0, NULL);
        assert_true(json_equal(written, expected));
    }
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void a_stream_that_stops_early_gives_no_trace(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scrubber) scrubber = scrubber_new(NULL);
    g_autoptr(Spool) spool = spool_new(scrubber, NULL);
    g_autoptr(GError) error = NULL;
    assert_true(spool_take(spool, EVENTS, strlen(EVENTS) - 1, NULL));
    assert_null(spool_read(spool, &error));
    assert_contains(error->message, "cut short");
}

static void assert_place(const char *out, const char *build, bool is_pair, const char *ending)
{
    g_autofree char *path = g_strconcat(folder, out, NULL);
    g_autoptr(Draft) draft = place_trace(path, build, "jumps", is_pair, NULL);
    assert_string_equal(strrchr(draft_path(draft), '/'), ending);
}

static void out_names_a_file_or_a_folder_and_replaces_only_a_trace(G_GNUC_UNUSED void **state)
{
    assert_place("/one", "old", false, "/one");
    assert_place("", "old", false, "/old-jumps.json");
    assert_place("/two.json", "old", true, "/two.old.json");
    assert_place("/two", "old", true, "/old-jumps.json");
    g_autoptr(Draft) one = place_trace(folder, "../a b", NULL, true, NULL);
    g_autoptr(Draft) two = place_trace(folder, "../a:b", NULL, true, NULL);
    assert_string_not_equal(draft_path(one), draft_path(two));
    assert_contains(draft_path(one), "/___a_b-");

    g_autofree char *workload = write_file("workload.json", "{\"phases\":[]}");
    g_autoptr(GError) error = NULL;
    assert_null(place_trace(workload, "old", NULL, false, &error));
    assert_contains(error->message, "which is not a trace");
}

static void a_phase_is_chosen_by_name_or_the_phases_are_listed(G_GNUC_UNUSED void **state)
{
    g_autoptr(Workload) workload = workload_that_types((const char *[]){NULL});
    static const char *const cases[][2] = {{"open", "open"}, {"type", "type"}, {NULL, "look+type"}, {"load", NULL}};
    Stretch stretch;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(stretch_choose(workload, cases[i][0], &stretch, NULL));
        g_autofree char *name = stretch_name(stretch);
        assert_int_equal(g_strcmp0(name, cases[i][1]), 0);
    }
    g_autoptr(GError) error = NULL;
    assert_false(stretch_choose(workload, "tpye", &stretch, &error));
    assert_contains(error->message, "w.json has no phase 'tpye'; give load, or one of: open, look, type");
}

typedef struct {
    double ms[5], cpu_ms[5]; /* of raster in each run; the first is the kept one, and a 0 ends them */
} Runs;

static json_t *build_of(const char *name, Runs runs)
{
    json_t *all = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(runs.ms) && runs.ms[i] > 0; i++)
        json_array_append_new(
            all, json_pack("{s{sf so}}", "raster", "ms", runs.ms[i], "cpuMs", json_from_number(runs.cpu_ms[i])));
    return json_pack("{ss sO so}", "name", name, "activities", json_array_get(all, 0), "runs", all);
}

static void only_what_exceeds_the_noise_is_a_finding(G_GNUC_UNUSED void **state)
{
    static const struct {
        Runs base, other;
        const char *says;
    } cases[] = {
        {{{100, 98, 104}, {90, 88, 93}},
         {{150, 147, 155}, {140, 138, 143}},
         "of b from a lies in raster (50 ms more CPU)"},
        {{{100, 70, 140}, {100, 70, 140}}, {{150, 145, 160}, {150, 145, 160}}, "No activity"}, /* they scatter */
        {{{100, 100, 100}, {90, 90, 90}}, {{110, 110, 110}, {99, 99, 99}}, "No activity"},     /* a small share */
        {{{1, 1, 1}, {1, 1, 1}}, {{4, 4, 4}, {4, 4, 4}}, "No activity"},                       /* next to nothing */
        {{{100, 99, 101}, {9, 9, 9}}, {{400, 399, 402}, {9, 9, 9}}, "raster (300 ms more)."},  /* a steady wait */
        {{{100}, {90}}, {{400}, {95}}, "No activity"},                                         /* a busy machine */
        {{{100}, {90}}, {{150}, {140}}, "No activity"},                                        /* one trace of each */
        /* Five runs scatter, but lie apart; then one overlaps; then only their elapsed times lie apart. */
        {{{99, 99, 99, 99, 99}, {72, 95, 88, 60, 80}},
         {{99, 99, 99, 99, 99}, {178, 153, 205, 120, 190}},
         "106 ms more"},
        {{{99, 99, 99, 99, 99}, {178, 153, 205, 94, 190}}, {{99, 99, 99, 99, 99}, {72, 95, 88, 60, 80}}, "No activity"},
        {{{72, 95, 88, 60, 80}, {9, 9, 9, 9, 9}}, {{178, 153, 205, 120, 190}, {9, 9, 9, 9, 9}}, "No activity"},
        {{{400}, {NAN}}, {{100}, {NAN}}, "raster (300 ms less)."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) base = build_of("a", cases[i].base), other = build_of("b", cases[i].other);
        g_autoptr(json_t) difference = trace_contrast(base, other);
        assert_contains(json_text_at(difference, "summary"), cases[i].says);
    }
}

static char *said_of(const char *facts, const char *other_facts)
{
    TraceFile files[] = {{.name = "a.json"}, {.name = "b.json"}};
    g_autofree char *one = g_strdup_printf(EVENTS ",\"metadata\":{\"reprise\":{%s}}}", facts);
    g_autofree char *two = g_strdup_printf(EVENTS ",\"metadata\":{\"reprise\":{%s}}}", other_facts);
    g_autofree char *one_path = write_file("a.json", one), *two_path = write_file("b.json", two);
    files[0].path = one_path;
    files[1].path = two_path;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result = trace_result(files, 2, 5, NULL, &error);
    if (!result)
        return g_strdup(error->message);
    g_autoptr(Text) text = text_new(false);
    trace_print(text, result);
    assert_int_equal(json_is_true(json_object_get(result, "valid")), !strstr(text->out->str, "Not compared"));
    assert_int_equal(json_is_true(json_object_get(result, "valid")), !!strstr(text->out->str, "No activity differs"));
    return g_strdup(text->out->str);
}

static void traces_of_unlike_runs_are_not_compared(G_GNUC_UNUSED void **state)
{
#define SOFTWARE "\"renderer\":\"software\""
    static const char *const cases[][3] = {
        {SOFTWARE, SOFTWARE, "No activity differs by more than traces of one build do, of those that both recorded."},
        {"", "},\"trace_processor_stats\":{\"traced_buf\":[{\"chunks_discarded\":1}]",
         "Not compared: b.json has lost events"},
        {SOFTWARE, "\"renderer\":\"Metal\"", "a.json was drawn by software and b.json by Metal"},
        {SOFTWARE, "\"renderer\":[1],\"warnings\":[2]", "b.json does not say what drew it"},
        {SOFTWARE ",\"cpu\":1", SOFTWARE ",\"cpu\":4", "Not compared: the traces differ in --cpu: 1 in a.json, 4 in"},
        {SOFTWARE ",\"scrolledPx\":3000", SOFTWARE ",\"scrolledPx\":900",
         "Not compared: the traces differ in the pixels"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *said = said_of(cases[i][0], cases[i][1]);
        assert_contains(said, cases[i][2]);
    }
}

static void traces_that_show_no_activity_are_not_compared(G_GNUC_UNUSED void **state)
{
    g_autofree char *path = write_file("c.json", "[{\"ph\":\"X\",\"name\":\"build\",\"ts\":1,\"dur\":2}]");
    g_autoptr(json_t) result = trace_result((TraceFile[]){{"a", path, NULL}, {"b", path, NULL}}, 2, 5, NULL, NULL);
    assert_contains(json_string_value(json_array_get(json_object_get(result, "invalidReasons"), 0)), "no activity");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_go_in_any_spelling_and_code_keeps_its_names),
        cmocka_unit_test(a_trace_is_the_same_wherever_its_pieces_end),
        cmocka_unit_test(a_stream_that_stops_early_gives_no_trace),
        cmocka_unit_test(out_names_a_file_or_a_folder_and_replaces_only_a_trace),
        cmocka_unit_test(a_phase_is_chosen_by_name_or_the_phases_are_listed),
        cmocka_unit_test(only_what_exceeds_the_noise_is_a_finding),
        cmocka_unit_test(traces_of_unlike_runs_are_not_compared),
        cmocka_unit_test(traces_that_show_no_activity_are_not_compared),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
