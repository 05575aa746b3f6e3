/* Parity's original, pages and decisions. No Chrome is started: what a check found is made up, or takes no load. */
#include "archives/build_files.h"
#include "harness/parity/pages.h"
#include "harness/replay/blank.h"
#include "lab.h"

#define LOADS_APP "<script src=\"/app.js\"></script>"

static void build_site(const char *script)
{
    build(LOADS_APP);
    scratch_write("dist/about.html", LOADS_APP);
    scratch_write("dist/app.js", script);
}

static void parity(const char *line, const char *refusal)
{
    g_autofree char *full = g_strconcat("--chrome /no/chrome ", line, NULL);
    run(&parity_command, full, refusal);
}

static void freeze_and_change(void)
{
    build_site("old");
    json_decref(scan("--dist dist", script_quiet));
    build_site("new");
}

/* Notes a check of the present build. Each of `pages` is "NAME", "NAME=SIGNATURE" or, for UNKNOWN, "NAME=?". A
 * signature that starts with ~ is of a page that also will not hold still. */
static void found(bool is_full, const char *pages)
{
    g_auto(Aim) aim = aim_at("");
    g_autoptr(ParityStanding) standing = standing_read(aim.target, NULL);
    g_autoptr(json_t) report = json_pack("{ss ss ss? s[]}", "digest", aim.target->digest, "basis", standing->basis,
                                         "scope", is_full ? standing->scope : NULL, "pages");
    g_auto(GStrv) words = g_strsplit(pages, " ", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        const char *state = !parts[1] ? "clear" : *parts[1] == '?' ? "UNKNOWN" : "differs";
        json_array_append_new(json_object_get(report, "pages"),
                              json_pack("{ss ss ss? s[s] s{si si} ss}", "page", parts[0], "state", state, "signature",
                                        parts[1], "reasons", "the icon is gone", "viewport", "width", 1280, "height",
                                        900, "folder", "shots"));
        if (parts[1] && *parts[1] == '~')
            json_object_set_new(json_array_get(json_object_get(report, "pages"), (size_t)(word - words)), "unjudged",
                                json_pack("[s]", "it never comes to rest"));
    }
    assert_true(logbook_add(aim.target, &standing->logbook, report, NULL));
    assert_true(standing_save(standing, NULL));
}

static json_t *verdict(const char *line)
{
    g_auto(Aim) aim = aim_at(line);
    return checklist_gather(aim.target, NULL, NULL);
}

static void assert_parity(CheckState state, bool is_recovering, const char *part)
{
    g_autoptr(json_t) list = verdict("");
    assert_check(list, "parity", state, part);
    assert_int_equal(says(check_named(list, "parity"), "recovering"), is_recovering);
}

static char *joined(GPtrArray *names)
{
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" ", (char **)names->pdata);
}

static void assert_pinned_names(const char *list, const char *expected)
{
    g_auto(Aim) aim = aim_at("");
    g_auto(Anchor) anchor = {0};
    assert_true(anchor_read(aim.target, &anchor, NULL));
    g_autoptr(GPtrArray) names = anchor_names(&anchor, list);
    assert_new_string(joined(names), expected);
}

static json_t *read_state(const char *name)
{
    g_auto(Aim) aim = aim_at("");
    g_autofree char *path = target_path(aim.target, name);
    return json_load_file(path, 0, NULL);
}

static Status exit_code(const char *line)
{
    g_autofree char *full = g_strconcat("--chrome /no/chrome --exit-code ", line, NULL);
    g_auto(Aim) aim = parse(&parity_command, full);
    Status status = parity_command.run(aim.arguments, &aim.error);
    assert_null(aim.error);
    return status;
}

static void the_first_check_freezes_the_entry_pages(G_GNUC_UNUSED void **state)
{
    build_site("old");
    scratch_write("dist/docs/index.html", "<link rel=stylesheet href=../a.css>");
    scratch_write("dist/a.css", "");
    scratch_write("dist/b c.html", "<script type=module>import('./app.js')</script>");
    scratch_write("dist/stats.html", "<script>const chunks = ['app.js']</script>");
    scratch_write("dist/foreign.html", "<script src=https://cdn.test/lib.js></script>");
    run(&target_command, "--dist dist --rtt 77", NULL);
    assert_int_equal(exit_code("--pages /cart,help --viewport"), STATUS_DONE);
    assert_pinned_names("pages", "/ /about.html /b%20c.html /docs/ /cart /help");
    assert_pinned_names("viewports", "390x844");
    assert_parity(CHECK_CLEAR, false, "own files");
    g_autoptr(json_t) report = read_state("parity/report.json"), list = verdict("");
    assert_true(says(report, "frozen") && says(report, "identical"));
    assert_int_equal(json_array_size(json_object_get(report, "pages")), 12);
    assert_int_equal(json_array_size(json_object_get(list, "notices")), 0);
    g_auto(Aim) aim = aim_at("");
    assert_true(aim.target->options.conditions.rtt_ms == 77 && aim.target->options.cpu_slowdown == 4);
}

static void a_large_site_is_told_of_the_limit(G_GNUC_UNUSED void **state)
{
    build_site("old");
    for (int i = 0; i < PAGES_MAX_FOUND + 5; i++) {
        g_autofree char *path = g_strdup_printf("dist/a/%d.html", i);
        scratch_write(path, LOADS_APP);
    }
    parity("--dist dist", NULL);
    g_autoptr(json_t) report = read_state("parity/report.json"), list = verdict("");
    assert_int_equal(json_array_size(json_object_get(report, "pages")), PAGES_MAX_FOUND);
    assert_contains(json_string_value(json_array_get(json_object_get(list, "notices"), 0)), "leaves out 7 HTML files");
}

static void pages_are_below_the_base_path(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/app.js", "");
    build("<script src=/shop/app.js></script>");
    scratch_write("dist/about.html", "<script src=/shop/app.js></script>");
    parity("--dist dist --pages '/shop/cart,/cart,/find?q=a,b,https://app.test/shop/index.html'", NULL);
    assert_pinned_names("pages", "/ /about.html /cart /find?q=a,b");
    g_autoptr(Archive) archive = blank_archive("dist", NULL, NULL);
    g_autoptr(Pages) pages = pages_open(archive, "dist", "dist", NULL);
    assert_new_string(pages_url(pages, "/cart"), BLANK_ORIGIN "/shop/cart");
}

static void an_archive_serves_only_what_it_or_the_original_has(G_GNUC_UNUSED void **state)
{
    build_site("old");
    g_autoptr(Archive) archive = archive_new();
    archive->url = g_strdup(PAGE "inbox?tab=1");
    for (int i = 0; i < 2; i++) {
        Entry *entry = archive_add_entry(archive);
        entry->method = g_strdup("GET");
        entry->type = g_strdup("Document");
        entry->url = g_strdup(i ? PAGE "help" : archive->url);
        entry->is_page = i == 0;
    }
    assert_new_string(pages_own(archive), "/inbox?tab=1");
    ReplayOptions options = replay_options_recorded(archive);
    ParityJob job = {.options = &options,
                     .original = "dist",
                     .current = "dist",
                     .folder = "out",
                     .scope.pages = (const char *const[]){"/help,/inbox?tab=2,/other", NULL}};
    g_autoptr(json_t) result = parity_run(&job, NULL);
    g_autoptr(GPtrArray) seen = g_ptr_array_new_with_free_func(g_free);
    const json_t *pages = json_object_get(result, "pages");
    for (size_t i = 0; i < json_array_size(pages); i++)
        g_ptr_array_add(seen, g_strconcat(json_text_at(json_array_get(pages, i), "page"), ":",
                                          json_text_at(json_array_get(pages, i), "state"), NULL));
    assert_new_string(joined(seen),
                      "/inbox?tab=1:clear /:clear /about.html:clear /help:clear /inbox?tab=2:clear /other:UNKNOWN");
}

static void a_lost_page_differs_and_a_typo_is_unknown(G_GNUC_UNUSED void **state)
{
    build_site("old");
    assert_int_equal(exit_code("--dist dist --pages /abuot.html"), STATUS_CANNOT_TELL);
    assert_parity(CHECK_UNKNOWN, false, "no such page");
    assert_int_equal(exit_code(""), STATUS_DONE);
    assert_parity(CHECK_CLEAR, false, "own files");
    assert_int_equal(unlink("dist/about.html") | unlink("dist/index.html"), 0);
    assert_int_equal(exit_code(""), STATUS_FAILED);
    assert_parity(CHECK_OPEN, true, "/ at 1280x900 and 1 more (the page is gone");
    parity("approve /about.html --reason 'moved to the wiki'", NULL);
    assert_int_equal(exit_code("--only /about.html"), STATUS_DONE);
    assert_parity(CHECK_OPEN, true, "no index.html");
}

static void the_targets_own_page_is_one_even_if_it_loads_nothing(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/app.html", "<h1>All in one</h1>");
    parity("--dist dist", "name its page");
    assert_int_equal(exit_code("--dist dist --page app.html"), STATUS_DONE);
    assert_pinned_names("pages", "/app.html");
    assert_int_equal(rename("dist/app.html", "dist/other.html"), 0);
    assert_int_equal(exit_code(""), STATUS_FAILED);
    run(&measure_command, "", "reprise target --reset");
}

static void bad_input_is_refused_and_changes_nothing(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    static const char *const cases[][2] = {
        {"--only /nope", "not one of the pages"},
        {"--only ,", "names no page"},
        {"--pages /a --viewport 10x10", "--viewport cannot be"},
        {"--pages https://other.test/", "cannot be on"},
        {"--pages /a", "/no/chrome"},
        {"--mask .ad", "/no/chrome"},
        {"--replace", "anchor [--replace]"},
        {"anchor --mask p", "is for a check"},
        {"anchors", "no action"},
        {"approve", "too few"},
        {"approve /", "needs a reason"},
        {"approve / --reason why", "no known difference"},
        {"strategy often", "no strategy"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        parity(cases[i][0], cases[i][1]);
    assert_pinned_names("pages", "/ /about.html");
    assert_parity(CHECK_PENDING, false, "has not been compared");
}

static void recover_mode_ends_only_with_every_page(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    found(true, "/=a /about.html=b");
    found(false, "/");
    assert_parity(CHECK_OPEN, true, "/about.html");
    found(true, "/ /about.html=?");
    assert_parity(CHECK_OPEN, true, "/about.html");
    build_site("mended");
    assert_parity(CHECK_PENDING, true, "has not been compared");
    found(false, "/about.html");
    assert_parity(CHECK_PENDING, true, "only some pages");
    found(true, "/ /about.html");
    assert_parity(CHECK_CLEAR, false, "every page");
    /* As at the end of a bisection. */
    build_site("new");
    assert_parity(CHECK_OPEN, true, "/about.html");
}

static void assert_notice(const char *part)
{
    g_autoptr(json_t) list = verdict("");
    assert_int_equal(json_array_size(json_object_get(list, "notices")), part != NULL);
    if (part)
        assert_contains(json_string_value(json_array_get(json_object_get(list, "notices"), 0)), part);
}

static void a_page_that_can_no_longer_be_judged_is_not_mended(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    found(true, "/=a /about.html=~b");
    build_site("hangs");
    found(true, "/=? /about.html=?");
    assert_parity(CHECK_UNKNOWN, true, "nothing is known");
    build_site("mended");
    found(true, "/ /about.html=?");
    assert_parity(CHECK_UNKNOWN, false, "/about.html");
}

static void a_luckier_check_does_not_hide_an_earlier_one(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    found(true, "/=a /about.html");
    found(true, "/ /about.html");
    assert_notice("differed on / at 1280x900 in an earlier check: the icon is gone");
    build_site("newer");
    assert_notice(NULL);
}

static void an_approval_clears_no_more_than_was_seen(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    found(true, "/=~a /about.html");
    parity("approve / --reason meant", NULL);
    assert_parity(CHECK_UNKNOWN, false, "never comes to rest");
    parity("anchor --replace", NULL);
    build_site("newer");
    found(true, "/=~a /about.html");
    assert_parity(CHECK_OPEN, true, "on / at");
}

static void an_original_that_came_late_says_so(G_GNUC_UNUSED void **state)
{
    build_site("old");
    parity("anchor --dist dist", NULL);
    parity("anchor --replace", NULL);
    parity("", NULL);
    assert_notice(NULL);
    g_auto(Aim) aim = aim_at("");
    g_autofree char *anchor = target_path(aim.target, ANCHOR_FOLDER), *all = target_path(aim.target, "parity");
    files_remove_tree(anchor);
    json_decref(scan("", script_quiet));
    assert_notice("was replaced");
    /* As in the state of a release that had no parity. */
    files_remove_tree(all);
    build_site("new");
    json_decref(scan("", faster));
    assert_notice("after another build had been pinned");
}

static void a_check_holds_only_for_what_it_saw(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    scratch_write("answer.json", "{}");
    scratch_write("login.json", "{\"cookies\": [], \"origins\": []}");
    static const char *const changes[] = {"--pages /cart", "--viewport phone", "--mask .ad",
                                          "--stub 'GET /api=answer.json'", "--storage-state login.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        found(true, "/ /about.html");
        json_decref(scan("--rtt 30", script_quiet));
        assert_parity(CHECK_CLEAR, false, "every page");
        json_decref(scan(changes[i], script_quiet));
        assert_parity(CHECK_PENDING, false, "since this build was compared");
    }
}

SCRIPT(faster_with_other_element)
{
    load->lcp_ms -= 400 * variant;
    if (variant)
        *load->lcp_element = 'p';
}

SCRIPT(faster_with_a_skeleton)
{
    faster(load, log, variant, count);
    load->lcp_replaced = variant ? "text" : NULL;
}

static void a_placeholder_is_not_the_originals_lcp(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    g_autoptr(json_t) result = scan("", faster_with_a_skeleton);
    const json_t *lcp = json_object_get(result, "originalLcp"), *loads = json_object_get(lcp, "loads");
    assert_true(json_is_false(json_object_get(lcp, "same")));
    assert_contains(json_text_at(lcp, "summary"), "gets another text");
    assert_null(parity_timed_placeholder(loads, loads));
}

static void another_lcp_element_outdates_a_check_that_saw_no_timed_load(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    found(true, "/ /about.html");
    json_decref(scan("", faster_with_other_element));
    assert_parity(CHECK_PENDING, false, "another LCP element");
}

static void a_build_that_differs_is_neither_kept_nor_pinned(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    g_autoptr(json_t) other = scan("", faster_with_other_element), unchecked = scan("", faster);
    assert_true(json_is_false(json_object_get(json_object_get(other, "originalLcp"), "same")));
    assert_true(says(json_object_get(unchecked, "originalLcp"), "same") && says(unchecked, "keep"));

    found(true, "/=a /about.html");
    g_auto(Aim) aim = aim_at("");
    g_autoptr(json_t) status = status_gather(aim.target, NULL);
    assert_false(says(json_object_get(status, "last"), "keep"));
    run(&baseline_command, "--force", "renders differently");
    g_autoptr(json_t) known = measure_with("", (MeasurementOptions){.pin = PIN_ASKED}, faster);
    assert_false(says(known, "keep") || says(known, "pinned"));
    assert_contains(json_text_at(known, "keepReason"), "the icon is gone");

    build_site("newer");
    g_autoptr(json_t) recovering = scan("", faster);
    assert_false(says(recovering, "keep"));
    found(true, "/ /about.html");
    g_auto(Aim) mended = aim_at("");
    g_autoptr(json_t) later = status_gather(mended.target, NULL);
    assert_true(says(json_object_get(later, "last"), "keep"));
    run(&baseline_command, "", NULL);
}

static void what_people_decide_is_exact_and_in_every_verdict(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    json_decref(scan("--mask .ad", script_quiet));
    found(true, "/=a /about.html");
    parity("approve index.html --reason 'a new logo'", NULL);
    assert_parity(CHECK_CLEAR, false, "approved");
    build_site("newer");
    found(true, "/=a /about.html");
    assert_parity(CHECK_CLEAR, false, "approved");
    found(true, "/=a /about.html=a");
    assert_parity(CHECK_OPEN, true, "/about.html");
    found(true, "/=b /about.html");
    assert_parity(CHECK_OPEN, true, "on / at");
    parity("anchor --replace", NULL);
    assert_parity(CHECK_CLEAR, false, "own files");
    g_autoptr(json_t) list = verdict("");
    static const char *const parts[] = {"was replaced", "The mask .ad", "a new logo"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_contains(json_string_value(json_array_get(json_object_get(list, "notices"), i)), parts[i]);
}

static void a_changed_or_damaged_original_is_never_used_or_replaced(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    g_auto(Aim) aim = aim_at("");
    g_autofree char *script = target_path(aim.target, ANCHOR_FOLDER "/build/app.js");
    g_autofree char *manifest = target_path(aim.target, ANCHOR_FOLDER "/manifest.json");
    assert_new_string(scratch_read(script), "old");
    scratch_write(script, "edited");
    parity("", "gone or has changed");
    scratch_write(manifest, "{\"schemaVersion\": 2}");
    parity("anchor --replace", "later Reprise");
    assert_int_equal(unlink(manifest), 0);
    parity("", "damaged");
    assert_new_string(scratch_read(script), "edited");
}

static void a_scan_against_another_folder_freezes_nothing(G_GNUC_UNUSED void **state)
{
    build_site("new");
    scratch_write("old/index.html", "old");
    json_decref(measure_with("--dist dist", (MeasurementOptions){.against = "old"}, faster));
    assert_parity(CHECK_PENDING, false, "no original");
}

static void a_damaged_check_clears_nothing(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    found(true, "/=a /about.html");
    g_auto(Aim) aim = aim_at("");
    g_autofree char *path = target_path(aim.target, "parity/history.json");
    g_autoptr(json_t) history = read_state("parity/history.json");
    json_array_clear(json_object_get(json_array_get(json_object_get(history, "checks"), 0), "pages"));
    assert_true(store_write(path, history, NULL));
    run(&verdict_command, "", "history.json is damaged");
}

static void only_the_latest_checks_keep_their_pictures(G_GNUC_UNUSED void **state)
{
    freeze_and_change();
    scratch_write("shots/diff.png", "picture");
    for (int i = 0; i < LOGBOOK_MAX_SNAPSHOTS + 2; i++)
        found(true, "/=a");
    g_auto(Aim) aim = aim_at("");
    g_autofree char *folder = target_path(aim.target, "parity/snapshots");
    g_autoptr(GPtrArray) files = files_list(folder, NULL);
    assert_int_equal(files->len, LOGBOOK_MAX_SNAPSHOTS);
    assert_false(g_ptr_array_find_with_equal_func(files, "2/shots/diff.png", g_str_equal, NULL));
    assert_true(g_ptr_array_find_with_equal_func(files, "22/shots/diff.png", g_str_equal, NULL));
}

/* Never change these files: each later release must open them. */
static void the_state_of_version_1_opens(void **state)
{
    g_autofree char *dist = g_build_filename(*state, "dist", NULL), *folder = store_folder(dist);
    g_autoptr(BuildFiles) golden = build_files_of_folder(TESTS_DIR "/harness/parity-state-1", NULL);
    assert_true(build_files_copy(golden, folder, NULL));
    scratch_write("dist/app.js", "// old");
    run(&target_command, "--dist dist", NULL);
    assert_parity(CHECK_OPEN, true, "on / at 1280x900 (the page is gone");
    build_site("// old");
    assert_int_equal(exit_code(""), STATUS_DONE);
    g_autoptr(json_t) list = verdict("");
    assert_int_equal(json_array_size(json_object_get(list, "notices")), 2);
}

int main(void)
{
    g_unsetenv("REPRISE_STATE");
    const struct CMUnitTest tests[] = {
        scratch_test(the_first_check_freezes_the_entry_pages),
        scratch_test(a_large_site_is_told_of_the_limit),
        scratch_test(pages_are_below_the_base_path),
        scratch_test(an_archive_serves_only_what_it_or_the_original_has),
        scratch_test(a_lost_page_differs_and_a_typo_is_unknown),
        scratch_test(the_targets_own_page_is_one_even_if_it_loads_nothing),
        scratch_test(bad_input_is_refused_and_changes_nothing),
        scratch_test(recover_mode_ends_only_with_every_page),
        scratch_test(a_page_that_can_no_longer_be_judged_is_not_mended),
        scratch_test(a_luckier_check_does_not_hide_an_earlier_one),
        scratch_test(an_approval_clears_no_more_than_was_seen),
        scratch_test(an_original_that_came_late_says_so),
        scratch_test(a_check_holds_only_for_what_it_saw),
        scratch_test(a_placeholder_is_not_the_originals_lcp),
        scratch_test(another_lcp_element_outdates_a_check_that_saw_no_timed_load),
        scratch_test(a_build_that_differs_is_neither_kept_nor_pinned),
        scratch_test(what_people_decide_is_exact_and_in_every_verdict),
        scratch_test(a_changed_or_damaged_original_is_never_used_or_replaced),
        scratch_test(a_scan_against_another_folder_freezes_nothing),
        scratch_test(a_damaged_check_clears_nothing),
        scratch_test(only_the_latest_checks_keep_their_pictures),
        scratch_test(the_state_of_version_1_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
