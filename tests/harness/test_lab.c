/* What a target remembers, and the files that hold it. */
#include "harness/lab/project.h"
#include "harness/ledger/provenance.h"
#include "lab.h"

#include <string.h>
#include <unistd.h>

static void a_long_command_undoes_nothing_that_was_set_meanwhile(G_GNUC_UNUSED void **state)
{
    start_loop();
    scratch_write("other/index.html", "other");
    g_auto(Aim) slow = aim_at("");
    run(&target_command, "--cpu 2", NULL);
    run(&target_command, "--dist other", NULL);
    assert_true(target_remember(slow.target, NULL));
    g_auto(Aim) current = aim_at("");
    assert_true(g_str_has_suffix(current.target->dist, "/other"));
    g_auto(Aim) again = aim_at("--dist dist");
    assert_true(again.target->options.cpu_slowdown == 2);

    assert_true(target_check_unchanged(slow.target, NULL));
    build("built meanwhile");
    assert_false(target_check_unchanged(slow.target, &slow.error));
    assert_error_says(slow.error, "changed while it was measured");
}

static void a_state_that_cannot_be_written_is_refused_before_chrome_starts(G_GNUC_UNUSED void **state)
{
    build("old");
    scratch_write(".reprise/targets", "a file");
    const Command *const commands[] = {&target_command, &scan_command, &coverage_command, &profile_command};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        run(commands[i], "--dist dist --chrome /bin/false", "set REPRISE_STATE");
}

static void a_moved_project_keeps_its_baseline(G_GNUC_UNUSED void **state)
{
    scratch_write("shop/dist/index.html", "old");
    assert_int_equal(chdir("shop"), 0);
    start_loop();
    run(&target_command, ".", NULL);
    assert_int_equal(rename("../shop", "../moved"), 0);
    g_auto(Aim) aim = aim_at("");
    assert_true(g_str_has_suffix(aim.target->dist, "/moved/dist") && g_str_has_suffix(aim.target->app, "/moved"));
    g_autoptr(json_t) result = scan("", faster);
    assert_true(says(result, "keep"));
}

static void flags_are_remembered_but_no_credential(G_GNUC_UNUSED void **state)
{
    build("old");
    scratch_write("answer.json", "{}");
    scratch_write("login.json", "{\"cookies\": [{\"name\": \"s\", \"value\": \"SECRET1\", \"domain\": \"app.test\"}]}");
    run(&target_command,
        "--dist dist --bandwidth 16 --cpu 2 --storage-state login.json --cookie s=SECRET2 --chrome-arg --x=SECRET3 "
        "--stub 'GET https://app.test/api?access_token=SECRET4=answer.json' --page '/?tab=2&token=SECRET5#/cart'",
        NULL);
    run(&target_command, "--dist missing", "cannot open the folder");
    run(&target_command, "--archive missing", "missing");
    g_auto(Aim) aim = aim_at("--rtt 20");
    const ReplayOptions *options = &aim.target->options;
    assert_true(options->cpu_slowdown == 2 && options->state && options->stub_count == 1 && !options->cookies[0]);
    assert_true(options->conditions.rtt_ms == 20 && options->conditions.bandwidth_mbps == 1.6);
    g_autofree char *path = target_path(aim.target, TARGET_FILE), *text = scratch_read(path);
    assert_null(strstr(text, "SECRET"));
    g_auto(Aim) typed = aim_at("--page '/?tab=2&token=SECRET5#/cart'");
    assert_string_equal(typed.target->archive->url, aim.target->archive->url);
    assert_null(strstr(typed.target->archive->url, "SECRET"));
    assert_true(g_regex_match_simple("/\\?tab=2&token=.*#/cart$", typed.target->archive->url, 0, 0));

    run(&target_command, "--clear", NULL);
    assert_int_equal(rename("dist", "elsewhere"), 0);
    run(&status_command, "", "remembers no target");
}

static void a_project_shows_its_build(void **state)
{
    static const char *const outputs[] = {"dist",         "build",         "out", "dist/shop/browser",
                                          "build/client", ".output/public"};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        g_autofree char *app = g_strdup_printf("%s/[a,b] %zu", (char *)*state, i);
        g_autofree char *dist = g_build_filename(app, outputs[i], NULL), *page = g_strconcat(dist, "/index.html", NULL);
        g_autofree char *source = g_strconcat(app, "/index.html", NULL),
                        *package = g_strconcat(app, "/package.json", NULL);
        scratch_write(source, "source");
        scratch_write(package, "{}");
        assert_null(project_find_build(app, NULL, NULL));
        scratch_write(page, "built");
        assert_new_string(project_find_build(app, NULL, NULL), dist);
    }
    scratch_write("two/dist/index.html", "");
    scratch_write("two/build/index.html", "");
    run(&target_command, "two", "name one with --dist");
}

static void a_file_that_cannot_be_read_is_left_alone(G_GNUC_UNUSED void **state)
{
    static const char *const names[] = {TARGET_FILE, BASELINE_FILE, MEASUREMENT_FILE};
    static const char *const faults[][2] = {{"{\"schemaVersion\": 2}", "later Reprise"},
                                            {"{\"schemaVer", "damaged"},
                                            {"{\"schemaVersion\": 1}", "damaged"}};
    start_loop();
    json_decref(scan("", faster));
    g_auto(Aim) aim = aim_at("");
    for (size_t name = 0; name < G_N_ELEMENTS(names); name++) {
        g_autofree char *path = target_path(aim.target, names[name]), *sound = scratch_read(path);
        for (size_t fault = 0; fault < G_N_ELEMENTS(faults); fault++) {
            scratch_write(path, faults[fault][0]);
            run(&scan_command, "--pin", faults[fault][1]);
            run(&baseline_command, "", faults[fault][1]);
            assert_new_string(scratch_read(path), faults[fault][0]);
        }
        scratch_write(path, sound);
    }
    assert_pinned("old");

    g_auto(Baseline) old = {0};
    assert_true(baseline_read(aim.target, &old, NULL));
    g_autofree char *path = target_path(aim.target, BASELINE_FILE);
    assert_int_equal(rename(path, "moved-away.json"), 0);
    json_decref(scan("", script_quiet));
    assert_pinned("new");
    assert_true(baseline_check_copy(&old, NULL));
}

/* Never change these files: each later release must open them. */
static void the_state_of_version_1_opens(void **state)
{
    g_autofree char *named = store_folder("/srv/my shop/dist");
    assert_true(g_str_has_suffix(named, "/.reprise/targets/my_shop-dist-5da663551ac5"));

    g_autofree char *dist = g_build_filename(*state, "dist", NULL), *folder = store_folder(dist);
    g_autoptr(BuildFiles) golden = build_files_of_folder(TESTS_DIR "/harness/lab-state-1", NULL);
    assert_true(build_files_copy(golden, folder, NULL));
    build("<h1>Shop</h1>\n");
    g_autofree char *current = g_strdup_printf("{\"dist\": \"%s\", \"schemaVersion\": 1}", dist);
    scratch_write(".reprise/current.json", current);

    g_auto(Aim) aim = aim_at("");
    assert_true(aim.target->options.cpu_slowdown == 2);
    g_autoptr(json_t) status = status_gather(aim.target, NULL);
    assert_true(json_is_null(json_object_get(json_object_get(status, "last"), "stale")));
    assert_string_equal(inner_text(status, "baseline", "label"), "first");
    g_autoptr(json_t) list = checklist_gather(aim.target, NULL, NULL);
    assert_check(list, "timing", CHECK_CLEAR, "medians of 2 runs");
    assert_check(list, "parity", CHECK_PENDING, "no original");
    build("new");
    g_autoptr(json_t) result = scan("", faster);
    assert_true(says(result, "keep"));
    assert_true(says(json_object_get(result, "original"), "frozen"));
}

int main(void)
{
    g_unsetenv("REPRISE_STATE");
    const struct CMUnitTest tests[] = {
        scratch_test(a_long_command_undoes_nothing_that_was_set_meanwhile),
        scratch_test(a_state_that_cannot_be_written_is_refused_before_chrome_starts),
        scratch_test(a_moved_project_keeps_its_baseline),
        scratch_test(flags_are_remembered_but_no_credential),
        scratch_test(a_project_shows_its_build),
        scratch_test(a_file_that_cannot_be_read_is_left_alone),
        scratch_test(the_state_of_version_1_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
