/* Starting Chrome, and leaving nothing of it behind. */
#include "base/files.h"
#include "base/interrupt.h"
#include "browser/flags.h"
#include "browser/tab.h"
#include "fixture.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_STEPS = 400, STEP_US = 50000 };

static void expect_launch_failure(BrowserOptions options, const char *words)
{
    g_autoptr(GError) error = NULL;
    assert_null(browser_launch(&options, &error));
    assert_int_equal(error->code, ERROR_FAILED);
    assert_contains(error->message, words);
}

static void explains_a_failed_launch(G_GNUC_UNUSED void **state)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    const char *path = fixture_text("%s/chrome", folder);
    expect_launch_failure((BrowserOptions){.path = path}, "not a program");
    assert_true(g_file_set_contents(path, "#!/bin/sh\necho libnss3.so is missing >&2\n", -1, NULL));
    assert_int_equal(g_chmod(path, 0700), 0);
    expect_launch_failure((BrowserOptions){.path = path}, "libnss3.so is missing");
    expect_launch_failure((BrowserOptions){.flags = (const char *[]){"headless", NULL}}, "not a Chrome flag");
    expect_launch_failure((BrowserOptions){.flags = (const char *[]){"--user-data-dir=x", NULL}}, "leave out");
    files_remove_tree(folder);
}

static void merges_feature_lists(G_GNUC_UNUSED void **state)
{
    const char *more[] = {"--enable-features=A", "--disable-features=B", "--enable-features=C", NULL};
    g_autoptr(GPtrArray) flags = flags_for_launch(more, NULL);
    assert_true(fixture_has_text(flags, "--enable-features=A,C"));
    assert_false(fixture_has_text(flags, "--no-proxy-server"));
    int lists = 0;
    for (guint i = 0; i < flags->len; i++) {
        if (g_str_has_prefix(flags->pdata[i], "--disable-features=")) {
            lists++;
            assert_true(strstr(flags->pdata[i], "HttpsUpgrades") && g_str_has_suffix(flags->pdata[i], ",B"));
        }
    }
    assert_int_equal(lists, 1);
}

static void names_an_unsupported_method(G_GNUC_UNUSED void **state)
{
    g_autoptr(GError) error = NULL;
    assert_false(devtools_run(fixture.browser->devtools, NULL, "Page.levitate", NULL, &error));
    assert_int_equal(error->code, ERROR_FAILED);
    assert_contains(error->message, "Page.levitate");
    assert_contains(error->message, browser_version(fixture.browser));
}

static void kill_chrome_once(void *killed, G_GNUC_UNUSED bool measured)
{
    if (!*(bool *)killed)
        kill(process_id(fixture.browser->process), SIGKILL);
    *(bool *)killed = true;
}

static void relaunches_a_chrome_that_died(G_GNUC_UNUSED void **state)
{
    bool killed = false;
    GPid first = process_id(fixture.browser->process);
    LoadOptions options = {.url = fixture_page("<h1>Hi</h1>"), .before_navigation = kill_chrome_once, .data = &killed};
    g_autoptr(Load) load = load_page_valid(fixture.browser, &options, NULL);
    assert_non_null(load);
    assert_int_not_equal(process_id(fixture.browser->process), first);
}

static void notices_a_crashed_page(G_GNUC_UNUSED void **state)
{
    LoadOptions options = {0};
    g_autoptr(Context) context = context_open(fixture.browser, &options, NULL);
    g_autoptr(Tab) tab = tab_open(context, &options, NULL);
    g_autoptr(GError) error = NULL;
    assert_false(tab_run(tab, "Page.crash", NULL, &error));
    assert_int_equal(error->code, ERROR_INVALID_LOAD);
    assert_contains(error->message, "crashed");
}

static void scores_the_processor(G_GNUC_UNUSED void **state)
{
    double score = 0;
    assert_true(browser_cpu_score(fixture.browser, &score, NULL));
    assert_true(score > 1 && score < 100000);
}

static void counts_the_cores_that_others_left(G_GNUC_UNUSED void **state)
{
    CpuReading before = {.cores = 4};
    CpuReading after = {.at_ms = 500, .chrome_ms = 600, .own_ms = 150, .idle_ms = 500, .counted_ms = 2000, .cores = 4};
    assert_near(cpu_spare_cores(&before, &after), 2.5, 0.001);
    assert_true(cpu_meter_read(fixture.browser->meter).chrome_ms > 0);
}

/* The program that the tests below end: it says when it is about to load a page that never answers. */
static void announce(G_GNUC_UNUSED void *data, G_GNUC_UNUSED bool measured)
{
    puts("loading");
    fflush(stdout);
}

static int run_victim(const char *url)
{
    interrupt_install();
    const char *flags[] = {"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE 127.0.0.1", NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(Browser) browser = browser_launch(&(BrowserOptions){.flags = flags}, &error);
    g_autoptr(Load) load =
        browser ? load_page_valid(browser, &(LoadOptions){.url = url, .before_navigation = announce}, &error) : NULL;
    return !load && g_error_matches(error, REPRISE_ERROR, ERROR_INTERRUPTED) ? 0 : 1;
}

/* The processes that name `folder` on their command line, and the files in it. */
static int count_remains(const char *folder)
{
    int count = 0;
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    while (g_dir_read_name(files))
        count++;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; (name = g_dir_read_name(processes));) {
        g_autofree char *path = g_build_filename("/proc", name, "cmdline", NULL);
        g_autofree char *line = NULL;
        gsize size = 0;
        count += g_file_get_contents(path, &line, &size, NULL) && memmem(line, size, folder, strlen(folder));
    }
    return count;
}

/* Returns the victim's wait status. */
static int end_a_victim(int signal_number)
{
    char folder[] = "/tmp/victim XXXXXX";
    assert_non_null(g_mkdtemp(folder));
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", folder, true);
    char *arguments[] = {"/proc/self/exe", (char *)fixture_url("/hang"), NULL};
    GPid victim = 0;
    int output = -1, status = 0;
    assert_true(g_spawn_async_with_pipes(NULL, arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &victim,
                                         NULL, &output, NULL, NULL));
    char line[16];
    assert_true(read(output, line, sizeof line) > 0);
    assert_true(count_remains(folder) > 2);
    kill(victim, signal_number);
    waitpid(victim, &status, 0);
    close(output);
    for (int step = 0; step < PATIENCE_STEPS && count_remains(folder); step++)
        g_usleep(STEP_US);
    assert_int_equal(count_remains(folder), 0);
    g_rmdir(folder);
    return status;
}

static void leaves_nothing_after_ctrl_c(G_GNUC_UNUSED void **state)
{
    assert_int_equal(end_a_victim(SIGINT), 0);
}

static void leaves_nothing_after_sigkill(G_GNUC_UNUSED void **state)
{
    int status = end_a_victim(SIGKILL);
    assert_true(WIFSIGNALED(status));
}

int main(int count, char **arguments)
{
    if (count == 2)
        return run_victim(arguments[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(explains_a_failed_launch),
        cmocka_unit_test(merges_feature_lists),
        cmocka_unit_test(names_an_unsupported_method),
        cmocka_unit_test(relaunches_a_chrome_that_died),
        cmocka_unit_test(notices_a_crashed_page),
        cmocka_unit_test(scores_the_processor),
        cmocka_unit_test(counts_the_cores_that_others_left),
        cmocka_unit_test(leaves_nothing_after_ctrl_c),
        cmocka_unit_test(leaves_nothing_after_sigkill),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
