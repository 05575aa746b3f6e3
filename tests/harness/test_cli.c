#include "base/json.h"
#include "base/scratch.h"
#include "harness/cli/cli.h"
#include "harness/cli/command.h"
#include "harness/cli/scaling.h"
#include "harness/cli/settings.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Runs a command line and returns its stdout. */
static char *run(const char *line, int expected_status)
{
    g_auto(GStrv) words = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    fflush(stdout);
    int saved = dup(STDOUT_FILENO), capture = memfd_create("stdout", 0);
    dup2(capture, STDOUT_FILENO);
    int status = cli_run((const char *const *)words);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    size_t length = (size_t)lseek(capture, 0, SEEK_END);
    char *out = g_malloc0(length + 1);
    assert_int_equal(pread(capture, out, length, 0), length);
    close(capture);
    assert_int_equal(status, expected_status);
    return out;
}

static void bad_input_names_cause_and_cure(G_GNUC_UNUSED void **state)
{
    const char *const rows[][2] = {
        {"", "the command is missing"},
        {"repaly", "did you mean 'replay'"},
        {"help serv", "did you mean 'serve'"},
        {"replay --calbrate", "did you mean --calibrate"},
        {"replay --band=5", "did you mean --bandwidth"},
        {"replay -runs 5", "did you mean --runs"},
        {"record https://site.test/", "such as --url"},
        {"record", "record needs --url URL"},
        {"record --url site.test", "not an http or https URL"},
        {"record --url https://site.test/ --cookie 'a=1; b=2'", "its own --cookie"},
        {"record --url https://site.test/ --settle 5000 --timeout 5", "raise --timeout"},
        {"record --url https://site.test/ --header 'X-Key s3cret'", "'Name: value'"},
        {"record --url https://site.test/ --header X-Key: s3cret", "a stray word follows the value of --header; put"},
        {"record --url https://site.test/ --header 'X-Key: '", "X-Key has no value"},
        {"record --url https://site.test/ --header 'Cookie: a=1'", "--cookie NAME=VALUE"},
        {"record --url https://site.test/ --header 'A: 1' --header 'a: 2'", "given twice"},
        {"record --url https://site.test/ --attach --chrome x", "already running"},
        {"record --url https://site.test/ --variant a", "add --config"},
        {"record --url https://site.test/ --archive a", "add --append"},
        {"record --append", "give --archive"},
        {"record --append --archive /none", "is not an archive"},
        {"inspect --archive", "--archive has no value"},
        {"inspect --archive ''", "--archive has no value"},
        {"inspect --archive a --archive b", "given twice"},
        {"replay --archive a", "needs --dist"},
        {"replay --calibrate=no", "takes no value"},
        {"replay --runs 10x", "whole number from 1 to 100"},
        {"replay --runs 2.5", "whole number"},
        {"replay --runs 0", "whole number"},
        {"replay --seed 4294967296", "0 to 4294967295"},
        {"replay --rtt nan", "cannot be 'nan'"},
        {"replay --rtt -1", "from 0 to"},
        {"replay --rtt 0x10", "cannot be"},
        {"replay --rtt 1e999", "cannot be"},
        {"replay --bandwidth 1,5", "cannot be"},
        {"replay --storage hot", "one of warm, empty"},
        {"replay --network 5g", "fiber"},
        {"replay --tolerance 5", "add --calibrate"},
        {"replay --calibrate --tolerance 5,", "PERCENT,MS"},
        {"replay --no-throttle --loss 1%", "--no-throttle and --loss contradict"},
        {"replay --queue 10 --wire 10", "contradict"},
        {"replay --link-trace t --bandwidth 1", "contradict"},
        {"replay --archive a --dist x/dist --dist y/dist/", "two builds are named 'dist'"},
        {"replay --archive a --dist base=", "lacks a name or a folder"},
        {"replay --sweep slow,5g", "cannot have '5g': there is no network"},
        {"replay --sweep slow,4", "as in slow,far,1x,4x"},
        {"replay --sweep custom", "cannot have 'custom'"},
        {"replay --sweep slow,Slow", "slow is there twice"},
        {"replay --sweep 0.5x", "from 1x to 20x"},
        {"replay --sweep 1x,2x,3x,4x,5x,6x,7x", "at most 6"},
        {"replay --sweep ,", "nothing to vary"},
        {"replay --sweep --network far --cpu 2", "nothing to vary"},
        {"replay --sweep slow,far --rtt 10", "--rtt would replace them"},
        {"replay --sweep 1x,4x --cpu 2", "--cpu would replace them"},
        {"replay --sweep --calibrate", "which this sweep lacks"},
        {"replay --shard 0/2", "I from 1 to N"},
        {"replay --shard 3/2", "I from 1 to N"},
        {"replay --shard 2", "give I/N"},
        {"replay --shard 1/101", "up to 100"},
        {"replay --shard 1/2 --exit-code", "give --exit-code to 'reprise merge'"},
        {"replay --shard 1/2 --calibrate", "without --shard"},
        {"replay --shard 1/2 --max-time 9", "give --runs"},
        {"replay --archive a --dist d --markdown", "--json and --markdown contradict"},
        {"replay --archive a --dist d --report /dev/null/r.html", "cannot write /dev/null/r.html"},
        {"field --url https://site.test/ --report /", "not a regular file"},
        {"merge", "merge needs SHARD.json;"},
        {"merge /none", "cannot read /none"},
        {"merge /dev/null", "is empty"},
        {"merge a --report '" TESTS_DIR "/CMakeLists.txt'", "--report would replace"},
        {"history --verdict quick", "one of faster, slower"},
        {"import", "import needs FILE.har;"},
        {"import a.har b.har", "FILE.har is given twice"},
        {"serve", "nothing to serve"},
        {"serve --dist d --document recorded", "add --archive"},
        {"serve --archive a --document local", "add --dist"},
        {"serve --port 65536", "0 to 65535"},
        {"'\xff\n\033'", "there is no command"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *line = g_strconcat(rows[i][0], " --json", NULL);
        g_autofree char *out = run(line, STATUS_ERROR);
        g_autoptr(json_t) json = json_loads(out, 0, NULL);
        assert_contains(json_text_at(json, "error"), rows[i][1]);
        assert_null(strchr(json_text_at(json, "error"), '\n'));
    }
    g_autofree char *quiet = run("repaly", STATUS_ERROR);
    assert_string_equal(quiet, "");
}

/* An example may be of another command, and ends at a redirection. */
static void assert_example_parses(const char *example)
{
    g_auto(GStrv) parts = g_strsplit(example, " >", 2), words = NULL;
    assert_true(g_shell_parse_argv(parts[0], NULL, &words, NULL));
    g_autoptr(Arguments) parsed = NULL;
    for (size_t i = 0; commands[i] && !parsed; i++)
        if (g_str_equal(commands[i]->name, words[1]))
            parsed = arguments_parse(words[1], commands[i]->flags, (const char *const *)words + 2, NULL);
    if (!parsed)
        fail_msg("does not parse: %s", example);
}

static void help_and_manual_name_every_flag(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) all = g_string_new(NULL);
    g_autoptr(GDir) docs = g_dir_open(TESTS_DIR "/../docs", 0, NULL);
    for (const char *name; (name = g_dir_read_name(docs));) {
        g_autofree char *path = g_build_filename(TESTS_DIR "/../docs", name, NULL), *page = NULL;
        if (g_str_has_suffix(name, ".md") && g_file_get_contents(path, &page, NULL, NULL))
            g_string_append(all, page);
    }
    const char *manual = all->str;
    for (size_t i = 0; commands[i]; i++) {
        g_autofree char *by_command = g_strconcat("help ", commands[i]->name, NULL);
        g_autofree char *by_flag = g_strconcat(commands[i]->name, " --help", NULL);
        g_autofree char *help = run(by_command, STATUS_DONE);
        g_autofree char *same = run(by_flag, STATUS_DONE);
        assert_string_equal(help, same);
        for (const FlagId *id = commands[i]->flags; *id; id++) {
            assert_contains(help, flags[*id].name);
            assert_contains(manual, flags[*id].name);
        }
        for (const char *const *example = commands[i]->examples; *example; example++)
            assert_example_parses(*example);
    }
    g_autofree char *version = run("--version", STATUS_DONE);
    assert_string_equal(version, "reprise " REPRISE_VERSION "\n");
}

static void values_come_as_people_type_them(G_GNUC_UNUSED void **state)
{
    const char *const words[] = {
        "--chrome-arg", "--a=1",    "--chrome-arg=--b", "--ect",  "3G", "--rtt=.5", "--network",
        "Cable",        "--cookie", "id=s3cr=t",        "--runs", "7",  NULL};
    g_autoptr(Arguments) arguments = arguments_parse("replay", replay_command.flags, words, NULL);
    assert_non_null(arguments);
    assert_string_equal(settings_browser(arguments).flags[0], "--a=1");
    assert_string_equal(settings_browser(arguments).flags[1], "--b");
    assert_true(settings_check_cookies(arguments, NULL));
    Conditions conditions;
    g_autoptr(LinkTrace) trace = NULL;
    assert_true(settings_conditions(arguments, &conditions, &trace, NULL));
    assert_near(conditions.rtt_ms, 0.5, 0);
    assert_true(conditions.bandwidth_mbps > 0);
    g_autofree char *again = arguments_repeat(arguments, (const FlagId[]){FLAG_PAIRS, FLAG_NONE});
    assert_string_equal(again, "reprise replay --cookie id=VALUE --network Cable --rtt .5 --ect 3g "
                               "--chrome-arg --a=1 --chrome-arg --b");
}

static void a_sweep_takes_what_its_list_lacks_from_the_flags(G_GNUC_UNUSED void **state)
{
    const char *const rows[][2] = {
        {"--sweep", "slow 4g far 1 4"},
        {"--sweep --cpu 2", "slow 4g far 2"},
        {"--sweep --network Cable", "cable 1 4"},
        {"--sweep '2.5X, FAR,recorded,'", "far recorded 2.5"},
        {"--sweep 1x,4x --calibrate", "recorded 1 4"},
        {"--sweep 1x,4x --network far --rtt 9", "custom 1 4"},
        {"--sweep far --loss 1", "far 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) words = NULL;
        assert_true(g_shell_parse_argv(rows[i][0], NULL, &words, NULL));
        g_autoptr(Arguments) parsed = arguments_parse("replay", replay_command.flags, (const char *const *)words, NULL);
        g_autoptr(Axes) axes = NULL;
        assert_true(scaling_axes(parsed, &axes, NULL));
        g_autoptr(GString) found = g_string_new(NULL);
        for (guint n = 0; n < axes->networks->len; n++)
            g_string_append_printf(found, " %s", (const char *)axes->networks->pdata[n]);
        for (guint n = 0; n < axes->cpus->len; n++)
            g_string_append_printf(found, " %g", g_array_index(axes->cpus, double, n));
        assert_string_equal(found->str + 1, rows[i][1]);
    }
}

static void tolerance_scales_its_floor(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *text;
        double percent, ms;
    } rows[] = {{"5", 5, 50}, {"5%", 5, 50}, {"5,20", 5, 20}, {"2.5%, 0", 2.5, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Tolerance tolerance;
        assert_true(settings_tolerance(rows[i].text, &tolerance, NULL));
        assert_near(tolerance.percent, rows[i].percent, 0);
        assert_near(tolerance.ms, rows[i].ms, 1e-9);
    }
}

static void dists_are_named_or_bare(G_GNUC_UNUSED void **state)
{
    const char *const values[] = {"base=/none/a=b/", "/none/x=y/site/", "home=~/no-such-dist", NULL};
    g_autoptr(GArray) dists = settings_dists(values, NULL);
    const NamedDist *dist = &g_array_index(dists, NamedDist, 0);
    assert_string_equal(dist[0].name, "base");
    assert_string_equal(dist[0].folder, "/none/a=b");
    assert_string_equal(dist[1].name, "site");
    assert_string_equal(dist[1].folder, "/none/x=y/site");
    assert_null(strchr(dist[2].folder, '~'));
}

static void attach_takes_an_address_or_none(G_GNUC_UNUSED void **state)
{
    const char *const rows[][3] = {
        {"--attach", "", "reprise record --attach"},
        {"--attach --header 'A: s3cret'", "", "reprise record --attach --header 'A: VALUE'"},
        {"--attach 9222 --cookie a=b=c", "9222", "reprise record --attach 9222 --cookie a=VALUE"},
        {"--attach=host:1", "host:1", "reprise record --attach host:1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) words = NULL;
        assert_true(g_shell_parse_argv(rows[i][0], NULL, &words, NULL));
        g_autoptr(Arguments) parsed = arguments_parse("record", record_command.flags, (const char *const *)words, NULL);
        assert_string_equal(settings_browser(parsed).attach, rows[i][1]);
        assert_new_string(arguments_repeat(parsed, (const FlagId[]){FLAG_NONE}), rows[i][2]);
    }
}

static void a_stub_ends_its_url_where_a_file_begins(G_GNUC_UNUSED void **state)
{
    scratch_write("a=b.json", "{}");
    scratch_write("b.json", "{}");
    const char *const values[] = {"get  https://s.test/?x=1&y==b.json", "POST /q?x=1=./a=b.json", NULL};
    g_autoptr(GArray) stubs = settings_stubs(values, NULL);
    const Stub *stub = &g_array_index(stubs, Stub, 0);
    assert_new_string(g_strjoin(" ", stub[0].method, stub[0].url, stub[0].file, NULL),
                      "GET https://s.test/?x=1&y= b.json");
    assert_new_string(g_strjoin(" ", stub[1].method, stub[1].url, stub[1].file, NULL), "POST /q?x=1 ./a=b.json");
    const char *const rows[][2] = {{"GET /q=a=b.json", "start its name with ./"},
                                   {"GET /q=c.json", "a file that exists"},
                                   {"https://s.test/=b.json", "lacks its method"},
                                   {"GET s.test/q=b.json", "no http or https URL"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        assert_null(settings_stubs((const char *const[]){rows[i][0], NULL}, &error));
        assert_error_says(error, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_input_names_cause_and_cure),
        cmocka_unit_test(help_and_manual_name_every_flag),
        cmocka_unit_test(values_come_as_people_type_them),
        cmocka_unit_test(a_sweep_takes_what_its_list_lacks_from_the_flags),
        cmocka_unit_test(tolerance_scales_its_floor),
        cmocka_unit_test(dists_are_named_or_bare),
        cmocka_unit_test(attach_takes_an_address_or_none),
        scratch_test(a_stub_ends_its_url_where_a_file_begins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
