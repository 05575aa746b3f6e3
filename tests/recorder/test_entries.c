#include "recorder/waterfall.h"
#include "scene.h"

#include <math.h>

static void times_are_medians_by_key_and_occurrence(G_GNUC_UNUSED void **state)
{
    static const double first_ms[SCENE_LOADS] = {30, 900, 40, 7777};
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        g_autofree char *url = g_strdup_printf(SHOP "/api?t=%d", load);
        scene_add_header(scene, scene_add(scene, load, "Fetch", url, "first"), "content-encoding", "GZIP");
        *scene_last_times(scene, load) = (ServerTimes){.server_ms = first_ms[load], .encoded_bytes = 25};
        scene_add(scene, load, "Fetch", url, "second");
    }
    scene_add(scene, SCENE_BODIES, "Fetch", SHOP "/only-once", "x");
    g_autoptr(Archive) archive = scene_record(scene, NULL);

    const Entry *first = scene_entry(archive, SHOP "/api?t=3", 0), *second = scene_entry(archive, SHOP "/api?t=3", 1);
    assert_near(first->server_ms, 40, 0);
    assert_int_equal(first->encoded_bytes, 25);
    assert_int_equal(first->header_bytes, 100);
    assert_string_equal(first->encoding, "gzip");
    assert_near(second->server_ms, 10, 0);
    assert_int_equal(second->encoded_bytes, 30);
    assert_new_string(scene_read_body(archive, second->body), "second");
    assert_near(scene_entry(archive, SHOP "/only-once", 0)->server_ms, 10, 0);
    assert_near(g_array_index(((Run *)archive->runs->pdata[1])->requests, RunRequest, 1).server_ms, 900, 0);
    assert_near(archive->field_ms[ROW_LCP], 510, 0);
    assert_string_equal(archive->rating, "4g");
    assert_new_string(scene_gaps(archive), "");
    assert_new_string(scene_notes(archive), "");
}

static void pauses_are_kept_if_most_runs_had_them(G_GNUC_UNUSED void **state)
{
    static const double at_ms[SCENE_RUNS] = {300, 100, 200};
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int run = 0; run < SCENE_RUNS; run++) {
        GArray *pauses = g_array_new(FALSE, FALSE, sizeof(Pause));
        g_ptr_array_add(owned, g_array_append_val(pauses, ((Pause){50, at_ms[run]})));
        scene_last_times(scene, run)->pauses = pauses;
    }
    scene_add_to_all(scene, "Fetch", SHOP "/hiccup", "data");
    scene_last_times(scene, 0)->pauses = owned->pdata[0];
    g_autoptr(Archive) archive = scene_record(scene, NULL);

    Pause pause = g_array_index(archive_page(archive)->pauses, Pause, 0);
    assert_near(pause.at_ms, 200, 0);
    assert_int_equal(pause.offset_bytes, 3);
    assert_int_equal(scene_entry(archive, SHOP "/hiccup", 0)->pauses->len, 0);
}

static void only_values_that_give_way_are_volatile(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        /* Later loads get further down the list, and each has one random pick. */
        for (int id = 0; id < 4 + load; id++) {
            g_autofree char *url =
                g_strdup_printf(SHOP "/a?id=%d&t=%d%d&token=s%d", id ? id : 100 + load, load, id, load);
            scene_add(scene, load, "Fetch", url, "x");
        }
        g_autofree char *busted = g_strdup_printf(SHOP "/app.js?%d", load / 3);
        scene_add(scene, load, "Script", busted, "x");
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_int_equal(archive->volatile_params->len, 3);
    assert_true(archive_param_is_volatile(archive, SHOP "/a", "t"));
    assert_true(archive_param_is_volatile(archive, SHOP "/a", "token"));
    assert_true(archive_param_is_volatile(archive, SHOP "/app.js", ""));
    assert_new_string(scene_gaps(archive), "");
}

static LoadRequest *add_failed(Scene *scene, int load, const char *url, char *failure)
{
    LoadRequest *request = scene_add(scene, load, "Fetch", url, NULL);
    request->status = 0;
    request->failure = failure;
    return request;
}

static void each_kind_of_hop_gets_its_entry(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    LoadRequest *request = scene_add_to_all(scene, "Fetch", SHOP "/old", NULL);
    request->status = 302;
    scene_add_header(scene, request, "location", "/new?token=abc");
    scene_add_to_all(scene, "Preflight", SHOP "/cors", NULL)->body_failure = "no body";
    request = scene_add(scene, SCENE_BODIES, "Fetch", SHOP "/head", NULL);
    request->method = "HEAD";
    scene_add_header(scene, request, "content-length", "5000000000");
    scene_add_to_all(scene, "Fetch", SHOP "/revalidated", "kept")->status = 304;
    scene_add(scene, SCENE_BODIES, "Script", SHOP "/blocked", NULL)->blocked = true;
    scene_add(scene, SCENE_BODIES, "Image", SHOP "/cached", "x")->on_network = false;
    add_failed(scene, SCENE_BODIES, SHOP "/retried", "net::ERR_CONNECTION_RESET");
    add_failed(scene, SCENE_BODIES, SHOP "/retried", "net::ERR_ABORTED");
    scene_add(scene, SCENE_BODIES, "Fetch", SHOP "/retried", "good");
    scene_add(scene, SCENE_BODIES, "Fetch", SHOP "/cut", "hal")->failure = "net::ERR_CONTENT_LENGTH_MISMATCH";
    add_failed(scene, SCENE_BODIES, SHOP "/poll", NULL);
    scene_add(scene, SCENE_BODIES, "Fetch", SHOP "/blob", "x")->has_request_body = true;
    g_autoptr(Archive) archive = scene_record(scene, NULL);

    assert_contains(entry_header(scene_entry(archive, SHOP "/old", 0), "location"), "/new?token=redacted-");
    assert_int_equal(scene_entry(archive, SHOP "/cors", 0)->status, 200);
    assert_int_equal(scene_entry(archive, SHOP "/head", 0)->body_bytes, 5000000000);
    assert_int_equal(scene_entry(archive, SHOP "/revalidated", 0)->status, 200);
    assert_null(scene_entry(archive, SHOP "/blocked", 0));
    assert_null(scene_entry(archive, SHOP "/cached", 0));
    assert_int_equal(scene_entry(archive, SHOP "/retried", 0)->status, 0);
    assert_int_equal(scene_entry(archive, SHOP "/retried", 1)->status, 200);
    assert_int_equal(scene_entry(archive, SHOP "/cut", 0)->status, 0);
    assert_near(scene_entry(archive, SHOP "/poll", 0)->server_ms, LOAD_TIMEOUT_MS, 0);
    assert_true(scene_entry(archive, SHOP "/blob", 0)->has_request_body);
    assert_null(scene_entry(archive, SHOP "/blob", 0)->request_hash);
    assert_new_string(scene_gaps(archive), "");
}

static void gaps_are_what_most_runs_needed_and_nothing_answers(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/lazy.js", "lazy");
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    scene_add_to_all(scene, "Fetch", SHOP "/lost", NULL)->body_failure = "evicted";
    scene_add_to_all(scene, "Fetch", SHOP "/unchanged", NULL)->status = 304;
    for (int run = 0; run < 2; run++) {
        scene_add(scene, run, "Fetch", SHOP "/late", NULL);
        scene_add(scene, run, "Fetch", SHOP "/flaky", NULL);
        scene_add(scene, run, "Script", SHOP "/lazy.js", NULL);
        scene_add(scene, run, "Ping", SHOP "/beacon", NULL);
        scene_add(scene, run, "Other", SHOP "/favicon.ico", NULL);
        scene_add(scene, run, "Fetch", SHOP "/given-up", NULL)->failure = "net::ERR_ABORTED";
        scene_add(scene, 2, "Fetch", SHOP "/rare", NULL);
    }
    add_failed(scene, SCENE_BODIES, SHOP "/flaky", "net::ERR_FAILED");
    g_autoptr(Archive) archive = scene_record(scene, "dist");
    assert_new_string(scene_gaps(archive), SHOP "/lost " SHOP "/unchanged " SHOP "/late " SHOP "/flaky");
    assert_contains(((Gap *)archive->gaps->pdata[0])->reason, "evicted");
    assert_null(scene_entry(archive, SHOP "/lost", 0));
}

static void static_times_come_from_an_idle_link(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    scene_add_to_all(scene, "Fetch", SHOP "/api", "x");
    *scene_last_times(scene, 0) = (ServerTimes){.server_ms = 1, .idle = true};
    scene_add_to_all(scene, "Script", "https://other.test/a.js", "x");
    *scene_last_times(scene, 0) = (ServerTimes){.server_ms = 2, .idle = true};
    scene_add_to_all(scene, "Script", SHOP "/a.js", "x");
    scene_last_times(scene, 1)->server_ms = 4;
    g_autoptr(Archive) busy = scene_record(scene, NULL);
    assert_int_equal(busy->static_server_ms->len, 1);
    assert_near(g_array_index(busy->static_server_ms, double, 0), 4, 0);

    scene_last_times(scene, 0)->idle = scene_last_times(scene, 2)->idle = true;
    g_autoptr(Archive) idle = scene_record(scene, NULL);
    assert_int_equal(idle->static_server_ms->len, 2);
    assert_near(g_array_index(idle->static_server_ms, double, 1), 10, 0);
}

static void landing_elsewhere_is_noted(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/login", "page");
    scene->options.url = SHOP "/app#/inbox";
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_string_equal(archive->url, SHOP "/app#/inbox");
    assert_contains(archive->notes->pdata[0], "landed on " SHOP "/login");
}

static void add_call(Scene *scene, const char *url, double start_ms, double end_ms)
{
    LoadRequest *request = scene_add(scene, 0, "XHR", url, NULL);
    request->start_ms = start_ms;
    request->first_byte_ms = end_ms - 20;
    request->end_ms = end_ms;
}

static void the_gate_splits_the_critical_path(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    add_call(scene, SHOP "/items", 150, 450);
    add_call(scene, SHOP "/flags", 160, 200);
    add_call(scene, SHOP "/after", 170, 600);
    g_autoptr(Archive) archive = archive_new();
    Run *run = waterfall_from_load(archive, scene->loads[0]);
    g_ptr_array_add(archive->runs, run);
    const double expected_ms[ROW_COUNT] = {500, 200, 100, 150, 50, 280, 20, 50};
    assert_memory_equal(run->rows_ms, expected_ms, sizeof expected_ms);

    g_ptr_array_add(archive->runs, waterfall_from_load(archive, scene->loads[1]));
    waterfall_medians(archive->runs, archive->field_ms);
    assert_near(archive->field_ms[ROW_GATE_START], 150, 0);
    g_ptr_array_add(archive->runs, waterfall_from_load(archive, scene->loads[2]));
    waterfall_medians(archive->runs, archive->field_ms);
    assert_true(isnan(archive->field_ms[ROW_GATE_START]));

    archive->gate = g_strdup("/after");
    g_autoptr(Run) named = waterfall_from_load(archive, scene->loads[0]);
    assert_string_equal(named->gate_url, SHOP "/after");
    assert_near(named->rows_ms[ROW_AFTER_GATE], -100, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(times_are_medians_by_key_and_occurrence),
        scratch_test(pauses_are_kept_if_most_runs_had_them),
        scratch_test(only_values_that_give_way_are_volatile),
        scratch_test(each_kind_of_hop_gets_its_entry),
        scratch_test(gaps_are_what_most_runs_needed_and_nothing_answers),
        scratch_test(static_times_come_from_an_idle_link),
        scratch_test(landing_elsewhere_is_noted),
        cmocka_unit_test(the_gate_splits_the_critical_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
