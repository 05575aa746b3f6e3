#include "base/draft.h"
#include "base/scratch.h"
#include "grid.h"
#include "harness/ledger/history.h"
#include "harness/ledger/ledger.h"
#include "harness/report/history.h"

#include <string.h>
#include <unistd.h>

enum { WRITERS = 4, LINES_EACH = 25 };

static void add_result_of(ReplayOptions options, const char *networks, const char *label)
{
    g_autoptr(Sweep) sweep = grid_new(&options, networks);
    assert_true(sweep_measure(sweep, grid_measure, NULL));
    sweep_conclude(sweep);
    g_autoptr(json_t) result = grid_json(sweep);
    g_autoptr(Provenance) provenance = grid_provenance(options.archive);
    g_free(provenance->label);
    provenance->label = g_strdup(label);
    assert_true(history_append("replay", provenance, result, NULL));
}

static void add_result(const char *networks, const char *label)
{
    g_autoptr(Play) play = play_new(0);
    add_result_of(replay_options_recorded(play->archive), networks, label);
}

static char *labels_of(HistoryQuery query, guint expected_unread)
{
    guint unread;
    g_autoptr(json_t) lines = history_read(&query, &unread, NULL);
    assert_non_null(lines);
    assert_int_equal(unread, expected_unread);
    GString *labels = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(lines); i++)
        g_string_append_printf(labels, "%s;", json_text_at(json_array_get(lines, i), "label"));
    return g_string_free(labels, FALSE);
}

static char *git(const char *words)
{
    g_autofree char *command = g_strconcat("git -c user.name=t -c user.email=t@site.test -c commit.gpgSign=false ",
                                           words, NULL),
                    *log = NULL;
    char *out;
    int status;
    assert_true(g_spawn_command_line_sync(command, &out, &log, &status, NULL));
    assert_int_equal(status, 0);
    return g_strchomp(out);
}

static void results_are_kept_and_found(G_GNUC_UNUSED void **state)
{
    assert_new_string(labels_of((HistoryQuery){.most = 9}, 0), "");
    add_result(NULL, "one");
    add_result("slow,fiber", "two \033[2J");
    add_result(NULL, "three");
    assert_new_string(labels_of((HistoryQuery){.most = 2}, 0), "two \033[2J;three;");
    assert_new_string(labels_of((HistoryQuery){.most = 9, .verdict = "same"}, 0), "one;three;");
    assert_new_string(labels_of((HistoryQuery){.most = 1, .label = "on", .subject = "my site"}, 0), "one;");
    assert_new_string(labels_of((HistoryQuery){.most = 9, .subject = "other"}, 0), "");

    g_autoptr(json_t) lines = history_read(&(HistoryQuery){.most = 9}, &(guint){0}, NULL);
    const char *chrome, *renderer, *dist;
    double lcp_ms;
    int seed;
    assert_int_equal(json_unpack(json_array_get(lines, 1), "{ss ss si s{ss} s[{s{s{s[{sF}]}}}]}", "chromeVersion",
                                 &chrome, "renderer", &renderer, "seed", &seed, "distHashes", "B", &dist, "trials",
                                 "variants", "B", "samples", "runtime.lcp_ms", &lcp_ms),
                     0);
    assert_new_string(g_strdup_printf("%s %s %d %.4s %g", chrome, renderer, seed, dist, lcp_ms),
                      "Chrome/150 SwiftShader 1 bbbb 603.25");
    g_autoptr(Text) text = text_new(false);
    report_history_text(text, lines);
    assert_true(g_regex_match_simple(
        "slow at 4x +B against A +6 +60\\d ms +-\\d+ ms +faster\n +fiber at 1x .*not valid\n.*\n.*three",
        text->out->str, 0, 0));
    assert_null(strchr(text->out->str, '\033'));
}

static void a_row_has_its_conditions_doubts_and_budget(G_GNUC_UNUSED void **state)
{
    g_autoptr(Play) play = play_new(0);
    ReplayOptions options = replay_options_recorded(play->archive);
    conditions_apply_preset(&options.conditions, "slow", NULL);
    options.seed = 7;
    options.rule.rounds = 6;
    options.rule.budgets[METRIC_LCP] = 1;
    add_result_of(options, NULL, "caf\u00e9 \"a/b\"");
    g_autoptr(json_t) lines = history_read(&(HistoryQuery){.most = 9, .label = "\u00e9 \"a/"}, &(guint){0}, NULL);
    g_autoptr(Text) text = text_new(false);
    report_history_text(text, lines);
    assert_true(g_regex_match_simple("1.6 Mbit/s, 150 ms at 1x .*, in doubt, over budget\n", text->out->str, 0, 0));
    g_autofree char *stored = json_dumps(lines, 0);
    assert_null(strstr(stored, PAGE));
}

static void damage_costs_only_its_own_line(G_GNUC_UNUSED void **state)
{
    scratch_write(".reprise/ledger.jsonl",
                  "\xef\xbb\xbf{\"version\":1,\"kind\":\"result\",\"label\":\"old\",\"trials\":[7]}\r\n\r\n"
                  "{\"version\":1,\"kind\":\"other\"}\n{\"version\":2,\"kind\":\"result\"}\n"
                  "{\"version\":1,\"kind\":\"result\",\"label\":\"to");
    add_result(NULL, "new");
    assert_new_string(labels_of((HistoryQuery){.most = 9}, 2), "old;new;");
}

static void *append_lines(void *facts)
{
    for (int i = 0; i < LINES_EACH; i++)
        ledger_append("result", facts, NULL);
    return NULL;
}

static void writers_side_by_side_lose_nothing(G_GNUC_UNUSED void **state)
{
    g_autofree char *bulk = g_strnfill(20000, 'x');
    json_t *facts[WRITERS];
    GThread *threads[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        facts[i] = json_pack("{ss ss}", "label", "", "bulk", bulk);
        threads[i] = g_thread_new(NULL, append_lines, facts[i]);
    }
    for (int i = 0; i < WRITERS; i++) {
        g_thread_join(threads[i]);
        json_decref(facts[i]);
    }
    g_autofree char *labels = labels_of((HistoryQuery){.most = 1000}, 0);
    assert_int_equal(strlen(labels), WRITERS * LINES_EACH);
}

static void a_link_is_not_written_through(G_GNUC_UNUSED void **state)
{
    scratch_write(".reprise/other", "");
    assert_int_equal(symlink("other", ".reprise/ledger.jsonl"), 0);
    g_autoptr(json_t) facts = json_object();
    GError *error = NULL;
    assert_false(ledger_append("result", facts, &error));
    assert_error_says(error, "cannot write");
}

static void nothing_is_written_in_another_folder(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) facts = json_object();
    scratch_write("project/index.html", "");
    assert_int_equal(symlink("project", ".reprise"), 0);
    assert_true(ledger_append("result", facts, NULL));
    assert_false(g_file_test("project/.gitignore", G_FILE_TEST_EXISTS));

    g_autofree char *here = g_get_current_dir(), *gone = g_build_filename(here, "gone", NULL);
    assert_true(g_mkdir_with_parents(gone, 0700) == 0 && chdir(gone) == 0 && rmdir(gone) == 0);
    g_autofree char *path = ledger_path();
    assert_int_equal(chdir(here), 0);
    assert_string_equal(path, ".reprise/ledger.jsonl");
}

static void git_runs_no_program_of_the_work_tree(G_GNUC_UNUSED void **state)
{
    scratch_write("index.html", "one");
    scratch_write(".gitattributes", "* filter=a.b=c\n");
    g_free(git("init -q"));
    g_free(git("add ."));
    g_free(git("commit -qm first"));
    g_free(git("config filter.a.b=c.clean 'touch ran; cat'"));
    g_free(git("config filter.a.b=c.required true"));
    g_free(git("config core.fsmonitor 'touch ran'"));
    scratch_write("index.html", "two");
    g_autoptr(Provenance) provenance = provenance_take(NULL, NULL);
    assert_true(provenance->commit && provenance->is_dirty);
    assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
}

static void the_ledger_is_no_part_of_a_tree_or_a_dist(G_GNUC_UNUSED void **state)
{
    scratch_write("index.html", "one");
    g_free(git("init -q"));
    g_free(git("add ."));
    g_free(git("commit -qm first"));
    g_autofree char *commit = git("rev-parse HEAD");
    g_autoptr(Provenance) clean = provenance_take(NULL, NULL);
    assert_string_equal(clean->commit, commit);
    assert_false(clean->is_dirty);
    provenance_add_dist(clean, ".", NULL);
    add_result(NULL, "here");
    g_setenv("REPRISE_STATE", "kept/state", TRUE);
    add_result(NULL, "there");
    g_free(git("tag other"));
    g_autoptr(Draft) report = draft_new("report.html", 0644, NULL);
    provenance_add_dist(clean, ".", NULL);
    g_clear_pointer(&report, draft_free);
    assert_new_string(labels_of((HistoryQuery){.most = 9, .commit = commit}, 0), "there;");
    assert_new_string(labels_of((HistoryQuery){.most = 9, .commit = "z"}, 0), "");
    assert_new_string(git("--no-optional-locks status --porcelain"), "");
    scratch_write("index.html", "two");
    provenance_add_dist(clean, ".", NULL);
    g_unsetenv("REPRISE_STATE");
    assert_string_equal(clean->dist_digests->pdata[0], clean->dist_digests->pdata[1]);
    assert_string_not_equal(clean->dist_digests->pdata[0], clean->dist_digests->pdata[2]);
    g_autoptr(Provenance) dirty = provenance_take(NULL, NULL);
    assert_true(dirty->is_dirty);
}

int main(void)
{
    g_unsetenv("REPRISE_STATE");
    const struct CMUnitTest tests[] = {
        scratch_test(results_are_kept_and_found),
        scratch_test(damage_costs_only_its_own_line),
        scratch_test(writers_side_by_side_lose_nothing),
        scratch_test(a_link_is_not_written_through),
        scratch_test(a_row_has_its_conditions_doubts_and_budget),
        scratch_test(nothing_is_written_in_another_folder),
        scratch_test(git_runs_no_program_of_the_work_tree),
        scratch_test(the_ledger_is_no_part_of_a_tree_or_a_dist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
