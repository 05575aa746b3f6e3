#include "base/scratch.h"
#include "grid.h"
#include "harness/html/html.h"
#include "harness/shard/merge.h"

#include <string.h>

static GString *shard_text(const ReplayOptions *options, const char *networks, Share share)
{
    Sweep *sweep = grid_new(options, networks);
    assert_true(share_narrow(share, sweep, NULL));
    assert_true(sweep_measure(sweep, grid_measure, NULL));
    g_autoptr(Shard) shard = shard_new(share, sweep, grid_provenance(options->archive), "reprise replay");
    g_autoptr(json_t) json = shard_to_json(shard);
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_PLAIN_NUMBERS);
    return g_string_new(text);
}

/* Adds the shard's file, with `old` replaced if it is not NULL. */
static bool add_shard(GPtrArray *shards, GString *text, const char *old, const char *new, GError **error)
{
    if (old)
        assert_int_equal(g_string_replace(text, old, new, 1), 1);
    g_autoptr(GBytes) file = g_string_free_to_bytes(text);
    g_autofree char *path = g_strdup_printf("%u.json", shards->len + 1);
    Shard *shard = shard_parse(file, path, error);
    if (shard)
        g_ptr_array_add(shards, shard);
    return shard;
}

static GPtrArray *no_shards(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)shard_free);
}

static char *all_output(const Sweep *sweep)
{
    g_autoptr(json_t) json = json_pack("[o]", grid_json(sweep));
    for (const Cell *cell = sweep->cells; cell < sweep->cells + sweep->cell_count; cell++)
        if (!cell->failure)
            json_array_append_new(json,
                                  json_pack("[o O?]", html_pictures_of_replay(cell->replay), cell->replay->films));
    return json_dumps(json, JSON_PLAIN_NUMBERS);
}

static void assert_merge_is_the_whole(const ReplayOptions *options, const char *networks, guint count)
{
    g_autoptr(Sweep) whole = grid_new(options, networks);
    assert_true(sweep_measure(whole, grid_measure, NULL));
    sweep_conclude(whole);
    g_autoptr(GPtrArray) shards = no_shards();
    for (guint index = count; index > 0; index--)
        assert_true(add_shard(shards, shard_text(options, networks, (Share){index, count}), NULL, NULL, NULL));
    const Shard *merged = merge_shards(shards, NULL);
    assert_non_null(merged);
    sweep_conclude(merged->sweep);
    g_autofree char *expected = all_output(whole);
    assert_new_string(all_output(merged->sweep), expected);
}

static void merged_shards_are_the_unsharded_result(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    options.films = true;
    assert_merge_is_the_whole(&options, "slow,fiber,3g,far", 3);
    options.rule.rounds = 7;
    options.rule.threshold = (Threshold){12.5, 1};
    options.rule.budgets[METRIC_LCP] = 900;
    options.seed = 7;
    options.cpu_slowdown = 2;
    options.warm_storage = true;
    options.document = DOCUMENT_LOCAL;
    fixture_gap(play->archive);
    g_autoptr(LinkTrace) trace = link_trace_parse("1\n2\n7\n", 6, NULL);
    options.conditions.trace = trace;
    options.conditions.wire_kb = options.conditions.queue_ms = 0;
    options.conditions.uplink_mbps = 2;
    for (guint count = 1; count <= 7; count += 3)
        assert_merge_is_the_whole(&options, NULL, count);
}

static void shares_cover_each_round_once_in_whole_blocks(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    for (guint rounds = 1; rounds <= 25; rounds++) {
        options.rule.rounds = rounds;
        for (guint count = 1; count <= rounds; count++) {
            guint next = 0;
            for (guint index = 1; index <= count; index++) {
                g_autoptr(Sweep) sweep = grid_new(&options, NULL);
                assert_true(share_narrow((Share){index, count}, sweep, NULL));
                const Rule *rule = &sweep->cells[0].replay->trial->rule;
                assert_int_equal(rule->first_round, next);
                assert_true(rule->rounds > 0 && (rounds < 2 * count || next % 2 == 0));
                next += rule->rounds;
            }
            assert_int_equal(next, rounds);
        }
    }
    g_autoptr(Sweep) sweep = grid_new(&options, "slow");
    GError *error = NULL;
    assert_false(share_narrow((Share){1, 3}, sweep, &error));
    assert_error_says(error, "3 shards cannot share 2 cells");
    assert_int_equal(share_usual_rounds((Share){1, 4}), 16);
}

/* Two shards of four rounds, of which the second is changed. */
static const Shard *merge_changed(GPtrArray *shards, const char *old, const char *new, GError **error)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    options.rule.rounds = 4;
    assert_true(add_shard(shards, shard_text(&options, NULL, (Share){1, 2}), NULL, NULL, NULL));
    return add_shard(shards, shard_text(&options, NULL, (Share){2, 2}), old, new, error) ? merge_shards(shards, error)
                                                                                         : NULL;
}

static void strangers_and_damage_are_refused_by_name(G_GNUC_UNUSED void **state)
{
    const char *const rows[][3] = {
        {"\"seed\":1", "\"seed\":2", "1.json and 2.json do not belong together: they differ in seed (1 and 2)"},
        {"Chrome/150", "Chrome/151", "the version of Chrome (\"Chrome/150\" and \"Chrome/151\")"},
        {"SwiftShader", "Mesa", "renderer"},
        {"\"repriseVersion\":\"", "\"repriseVersion\":\"9", "the version of Reprise"},
        {"bbbbbbbb", "cccccccc", "the files of the build B (bbbbbbbbbbbb and ccccccccbbbb)"},
        {"[\"A\",\"B\"]", "[\"B\",\"A\"]", "the builds' names"},
        {"\"thresholdMs\":30", "\"thresholdMs\":9", "thresholdMs (30 and 9)"},
        {"\"cpu\":1", "\"cpu\":1,\"rttMs\":9", "rttMs (none and 9)"},
        {"\"budgets\":{", "\"budgets\":{\"runtime.cls\":1", "budgets"},
        {"[\"A\",\"B\"]", "[\"A\",\"A\"]", "plan.names has one name twice"},
        {"\"index\":2", "\"index\":1", "parts[0].builds[0].samples[0] must be of round 1"},
        {"\"index\":2", "\"index\":3", "no share of the work"},
        {"\"samples\":[", "\"other\":[", "builds[0] must have 2 samples"},
        {"\"parts\":[", "\"other\":[", "lacks a part"},
        {"\"chain\":[", "\"chain\":[3,", "chain[0] must be a number from 0 to 2"},
        {"\"chain\":[", "\"chain\":[1,1,", "chain[1] is in the chain twice"},
        {"\"runtime.lcp_ms\":", "\"other\":", "runtime.lcp_ms is missing"},
        {"\"version\":1", "\"version\":2", "with the Reprise that wrote it"},
        {"reprise-shard", "other", "2.json is not a shard"},
        {"{", "{\"error\":\"no Chrome\",", "of a shard that failed (no Chrome)"},
        {"[null]}", "[", "cut short"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GPtrArray) shards = no_shards();
        GError *error = NULL;
        assert_null(merge_changed(shards, rows[i][0], rows[i][1], &error));
        assert_error_says(error, rows[i][2]);
    }
}

static void every_shard_must_be_there_once_and_of_one_archive(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    options.rule.rounds = 4;
    const struct {
        Share share;
        const char *cause;
    } rows[] = {{{3, 4}, "shards 1/4, 4/4 are missing"},
                {{2, 4}, "1.json and 2.json are both shard 2/4"},
                {{1, 2}, "the number of shards (4 and 2)"},
                {{1, 4}, "the archive's content"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GPtrArray) shards = no_shards();
        add_shard(shards, shard_text(&options, NULL, (Share){2, 4}), NULL, NULL, NULL);
        play->archive->network->bandwidth_mbps.value += i == 3;
        add_shard(shards, shard_text(&options, NULL, rows[i].share), NULL, NULL, NULL);
        GError *error = NULL;
        assert_null(merge_shards(shards, &error));
        assert_error_says(error, rows[i].cause);
    }
}

static void what_one_shard_doubts_the_whole_does(G_GNUC_UNUSED void **state)
{
    const char *const rows[][3] = {
        {"\"invalidReasons\":[", "\"invalidReasons\":[\"busy\"",
         "\"valid\": false, \"invalidReasons\": [\"shard 2/2: busy\"]"},
        {"\"warnings\":[", "\"warnings\":[\"odd\",", "[\"A: a doubt about the dist\", \"odd\""},
        {"\"cpuScore\":1000", "\"cpuScore\":1500", "shard 2 is 50% faster than that of shard 1"},
        {"\"voidLoads\":[", "\"voidLoads\":[{\"round\":3,\"reason\":\"late\"}", "\"variant\": \"A\", \"round\": 3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GPtrArray) shards = no_shards();
        const Shard *merged = merge_changed(shards, rows[i][0], rows[i][1], NULL);
        assert_non_null(merged);
        sweep_conclude(merged->sweep);
        g_autofree char *output = all_output(merged->sweep);
        assert_contains(output, rows[i][2]);
    }
}

static void a_shard_has_no_verdict_and_no_secret(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    site_state_add_cookie(play->archive->stand_ins, &(Cookie){.name = "id", .value = "s3cret", .domain = "site.test"});
    ReplayOptions options = replay_options_recorded(play->archive);
    options.rule.rounds = 6;
    options.cookies = (const char *const[]){"id=s3cret", NULL};
    g_autoptr(GString) text = shard_text(&options, NULL, (Share){1, 1});
    assert_null(strstr(text->str, "verdict"));
    assert_null(strstr(text->str, "s3cret"));
    assert_null(strstr(text->str, play->archive->salt));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_shards_are_the_unsharded_result),
        cmocka_unit_test(shares_cover_each_round_once_in_whole_blocks),
        cmocka_unit_test(strangers_and_damage_are_refused_by_name),
        cmocka_unit_test(every_shard_must_be_there_once_and_of_one_archive),
        cmocka_unit_test(what_one_shard_doubts_the_whole_does),
        cmocka_unit_test(a_shard_has_no_verdict_and_no_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
