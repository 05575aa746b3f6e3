#include "../base/scratch.h"
#include "check.h"
#include "fixtures.h"
#include "harness/field/gate.h"
#include "harness/field/reading.h"
#include "harness/report/field.h"

#include <sys/stat.h>

typedef void (*Shape)(Load *load, guint variant, guint round);

/* Two variants over six pairs, the second chosen by a query and 200 ms quicker. */
static FieldRun *play_field(Shape shape)
{
    static ConfigVariant variants[] = {{.name = "A", .url = PAGE}, {.name = "B", .url = PAGE "?preview=1"}};
    static void *pointers[] = {&variants[0], &variants[1]};
    static const GPtrArray list = {pointers, 2};
    Rule rule = rule_default();
    rule.rounds = FIELD_RUNS;
    FieldRun *field =
        field_new(&(FieldOptions){.load = {.url = PAGE, .gate = "/users/:id/items"}, .variants = &list, .rule = rule});
    for (guint i = 0; i < 2 * FIELD_RUNS; i++) {
        g_autoptr(Load) load = fixture_load();
        fixture_request(load, PAGE "users/42/items", "Fetch", 400);
        fixture_end_at(load, variants[i % 2].url);
        load->lcp_ms -= 200 * (i % 2);
        shape(load, i % 2, i / 2);
        Sample *sample = reading_sample(field->redactor, field->options.load.gate, load, NULL);
        assert_non_null(sample);
        sample->round = i / 2 + 1;
        g_ptr_array_add(((Variant *)field->trial->variants->pdata[i % 2])->samples, sample);
    }
    return field;
}

static char *conclude_as_text(FieldRun *field)
{
    field_conclude(field);
    g_autoptr(Text) text = text_new(false);
    report_field_text(text, field, "out", NULL);
    return g_strdup(text->out->str);
}

static void one_slow_answer(Load *load, guint variant, guint round)
{
    LoadRequest *gate = load->requests->pdata[1];
    double delay_ms = variant == 1 && round == 2 ? 1500 : 0;
    gate->first_byte_ms += delay_ms;
    gate->end_ms += delay_ms;
    load->lcp_ms += delay_ms;
    fixture_request(load, PAGE "track/1234567", "Ping", 3000)->method = "POST";
}

static void a_slow_server_is_named_and_compared_without(G_GNUC_UNUSED void **state)
{
    g_autoptr(FieldRun) field = play_field(one_slow_answer);
    g_autofree char *text = conclude_as_text(field);
    assert_contains(text, "against A: inconclusive (LCP +50 ms, +5.0%; FCP +0 ms)\n");
    assert_contains(text, "  slow server in pair 3: the gate of B waited 1600 ms, and usually 100 ms\n"
                          "  over the other 5 pairs: faster (LCP -200 ms");
    g_autofree char *out = report_field_prepare(field, "out", NULL);
    g_autoptr(json_t) json = report_field_json(field, out, NULL);
    json_t *comparison = json_object_get(json_object_get(json, "comparisons"), "B");
    assert_string_equal(json_text_at(json_object_get(comparison, "withoutOutliers"), "verdict"), "faster");
    assert_int_equal(json_array_size(json_object_get(comparison, "outliers")), 1);

    assert_true(report_field_write(json, out, NULL));
    g_autoptr(json_t) metrics = json_load_file("out/B/runtime-metrics.json", 0, NULL);
    g_autofree char *sent = json_dumps(json_object_get(metrics, "nonGetRequests"), JSON_COMPACT);
    assert_string_equal(sent, "[{\"method\":\"POST\",\"url\":\"" PAGE "track/:id\"}]");
    struct stat status;
    assert_int_equal(stat("out/field-report.json", &status), 0);
    assert_int_equal(status.st_mode & 077, 0);
}

static void both_log_in(Load *load, G_GNUC_UNUSED guint variant, G_GNUC_UNUSED guint round)
{
    fixture_end_at(load, PAGE "#/login?user=ann@site.test");
}

static void a_login_page_and_the_same_files_stand_beside_the_verdict(G_GNUC_UNUSED void **state)
{
    g_autoptr(FieldRun) field = play_field(both_log_in);
    field->fingerprints[0] = g_strdup("same");
    field->fingerprints[1] = g_strdup("same");
    g_autofree char *text = conclude_as_text(field);
    assert_contains(text, "inconclusive (LCP -200 ms, -20.0%; FCP +0 ms)\n"
                          "  but B: the page ended at " PAGE "#/login?user=:email, which looks like a login page");
    assert_contains(text, "\n  but B: it loaded the very same HTML, scripts and styles as A");
}

static void an_error_status_voids_a_load(G_GNUC_UNUSED void **state)
{
    g_autoptr(Redactor) redactor = redactor_new(NULL);
    for (guint i = 0; i < 2; i++) {
        g_autoptr(Load) load = fixture_load();
        fixture_request(load, PAGE "users/42", "Fetch", 400);
        ((LoadRequest *)load->requests->pdata[i])->status = 503;
        g_autoptr(GError) error = NULL;
        assert_null(reading_sample(redactor, "/users/42", load, &error));
        assert_true(g_error_matches(error, REPRISE_ERROR, ERROR_INVALID_LOAD));
        assert_contains(error->message, i ? PAGE "users/:id answered HTTP 503" : PAGE " answered HTTP 503");
    }
}

static void the_chain_follows_the_last_script_to_load(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = fixture_load();
    fixture_request(load, PAGE "entry.js", "Script", 160)->initiator_url = PAGE;
    fixture_request(load, PAGE "vendor.js", "Script", 170)->initiator_url = PAGE;
    fixture_request(load, PAGE "route.js", "Script", 330)->initiator_stack =
        (char *[]){PAGE "entry.js", PAGE "route.js", NULL};
    fixture_request(load, PAGE "api", "Fetch", 500)->initiator_stack =
        (char *[]){PAGE "vendor.js", PAGE "route.js", PAGE "entry.js", NULL};
    g_autoptr(Redactor) redactor = redactor_new(NULL);
    g_autoptr(Sample) sample = reading_sample(redactor, NULL, load, NULL);
    const char *const expected[] = {PAGE, PAGE "entry.js", PAGE "route.js", PAGE "api"};
    assert_int_equal(sample->chain->len, G_N_ELEMENTS(expected));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_string_equal(sample_link(sample, i)->url, expected[i]);
}

static const char *fingerprint_of(const char *html, const char *script)
{
    g_autoptr(Load) load = fixture_load();
    g_autoptr(GBytes) page = g_bytes_new(html, strlen(html));
    g_autoptr(GBytes) code = g_bytes_new(script, strlen(script));
    ((LoadRequest *)load->requests->pdata[0])->body = page;
    fixture_request(load, PAGE "app.js", "Script", 200)->body = code;
    fixture_request(load, "https://ads.test/fresh.js", "Script", 300)->body = page;
    g_autofree char *fingerprint = reading_fingerprint(load);
    return g_intern_string(fingerprint);
}

static void files_differ_by_content_but_not_by_nonce(G_GNUC_UNUSED void **state)
{
    const char *base = fingerprint_of("<script nonce=\"a1\" async>", "wait(100)");
    assert_string_equal(base, fingerprint_of("<script nonce=\"b2\" async>", "wait(100)"));
    assert_string_not_equal(base, fingerprint_of("<script nonce=\"a1\" defer>", "wait(100)"));
    assert_string_not_equal(base, fingerprint_of("<script nonce=\"a1\" async>", "wait(900)"));
}

static const Comparison *comparison_of(const FieldRun *field)
{
    return &((const Variant *)field->trial->variants->pdata[1])->comparison;
}

static void failures_that_say_nothing(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    fixture_request(load, variant ? PAGE "flags?at=1" : PAGE "flags?at=2", "Fetch", 200)->status = 500;
    if (!variant)
        return;
    load->lcp_element[1] = '2';
    fixture_request(load, PAGE "late.js", "Script", 2000)->status = 404;
    fixture_request(load, PAGE "logo.png", "Image", 200)->status = 404;
    fixture_request(load, PAGE "search", "Fetch", 200)->failure = "net::ERR_ABORTED";
}

static void b_lacks_a_script(Load *load, guint variant, guint round)
{
    failures_that_say_nothing(load, variant, round);
    fixture_request(load, PAGE "view.js", "Script", 900)->status = variant ? 404 : 200;
}

static void b_lacks_the_gate(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    g_ptr_array_set_size(load->requests, variant ? 1 : 2);
}

static void a_logs_in(Load *load, guint variant, G_GNUC_UNUSED guint round)
{
    if (variant)
        return;
    fixture_end_at(load, PAGE "login");
    load->lcp_ms = 500;
}

static void a_broken_deploy_gets_no_verdict(G_GNUC_UNUSED void **state)
{
    const struct {
        Shape shape;
        Verdict verdict;
        const char *line;
    } rows[] = {
        {failures_that_say_nothing, VERDICT_FASTER, "against A: faster"},
        {b_lacks_a_script, VERDICT_INCONCLUSIVE, "but B: GET " PAGE "view.js got a 404 before the LCP, and not in A"},
        {b_lacks_the_gate, VERDICT_INCONCLUSIVE, "B never asked for the gate, and A did"},
        {a_logs_in, VERDICT_INCONCLUSIVE, "measured: A ended at a login page"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(FieldRun) field = play_field(rows[i].shape);
        g_autofree char *text = conclude_as_text(field);
        assert_contains(text, rows[i].line);
        assert_int_equal(comparison_of(field)->verdict, rows[i].verdict);
        assert_int_equal(trial_withheld_regression(field->trial), rows[i].shape == a_logs_in);
        assert_false(trial_found_regression(field->trial));
    }
}

static void a_base_that_became_the_candidate_voids_the_run(G_GNUC_UNUSED void **state)
{
    g_autoptr(FieldRun) field = play_field(failures_that_say_nothing);
    field->fingerprints[0] = g_strdup("a");
    field->fingerprints[1] = g_strdup("b");
    field_check_fingerprint(field, 0, "a");
    field_check_fingerprint(field, 0, "neither");
    assert_true(trial_is_valid(field->trial));
    field_check_fingerprint(field, 0, "b");
    g_autofree char *text = conclude_as_text(field);
    assert_contains(text, "A now gets the files of B");
    assert_int_equal(comparison_of(field)->verdict, VERDICT_INCONCLUSIVE);
}

static void a_gate_with_placeholders_gets_a_literal(G_GNUC_UNUSED void **state)
{
    const char *const rows[][2] = {{PAGE "api/flags", "/api/users/"},
                                   {PAGE "api/users/me", "/items"},
                                   {PAGE "api/users/me/items", "/api/users/42/items"}};
    g_autoptr(Redactor) redactor = redactor_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Load) load = fixture_load();
        fixture_request(load, rows[i][0], "Fetch", 200);
        fixture_request(load, PAGE "api/users/42/items?token=abc", "Fetch", 400);
        assert_new_string(gate_literal(redactor, "/api/users/:id/items", load, NULL), rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_slow_server_is_named_and_compared_without),
        cmocka_unit_test(a_login_page_and_the_same_files_stand_beside_the_verdict),
        cmocka_unit_test(an_error_status_voids_a_load),
        cmocka_unit_test(the_chain_follows_the_last_script_to_load),
        cmocka_unit_test(files_differ_by_content_but_not_by_nonce),
        cmocka_unit_test(a_broken_deploy_gets_no_verdict),
        cmocka_unit_test(a_base_that_became_the_candidate_voids_the_run),
        cmocka_unit_test(a_gate_with_placeholders_gets_a_literal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
