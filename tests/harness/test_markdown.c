#include "check.h"
#include "fixtures.h"
#include "harness/report/markdown.h"
#include "harness/report/markdown_text.h"
#include "harness/report/report.h"

static json_t *result_of(guint dists, Script script)
{
    g_autoptr(Play) play = play_new(dists);
    play->replay->trial->rule.budgets[METRIC_LCP] = 1200;
    assert_true(play_run(play, script));
    return report_replay_json(play->replay, NULL);
}

static void assert_opens(const char *markdown, const char *opening)
{
    g_autofree char *start = g_strndup(markdown, strlen(opening));
    assert_string_equal(start, opening);
}

static void assert_in_view(const char *markdown, const char *part)
{
    const char *fold = strstr(markdown, "<details>");
    g_autofree char *view = g_strndup(markdown, fold ? (size_t)(fold - markdown) : strlen(markdown));
    assert_contains(view, part);
}

static void heavier(Load *load, ServerLog *log, guint variant, guint count)
{
    script_b_slower(load, log, variant, count);
    fixture_request(load, PAGE "app.js", "Script", 200)->transfer_bytes = variant == 1 ? 90000 : 50000;
    if (variant == 1)
        g_ptr_array_add(load->errors, g_strdup("TypeError: x is null"));
}

static void the_verdict_comes_first_and_nothing_grave_is_folded(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) result = result_of(2, heavier);
    json_object_set_new(result, "label", json_string("by @me"));
    g_autofree char *markdown = report_markdown(result);
    assert_contains(markdown, "; label: `by @me`.");
    assert_opens(markdown, "### 🔴 `B` is slower than `A`\n\n- **LCP +400 ms** from 1000 ms (95% interval +");
    assert_in_view(markdown, "But** B: 1 page error that A lacks");
    assert_in_view(markdown, "**Budget broken:** the LCP of `B` is 1400 ms, and the limit is 1200 ms.");
    assert_in_view(markdown, "- Before the LCP, `app.js` is 40 kB larger.");
    assert_null(strstr(markdown, "Warning:** B: 1 page error"));
    assert_contains(markdown, "| LCP: render delay | 900 ms | 1300 ms | +400 ms |");
    assert_contains(markdown, "| `app.js` | grown | 50.0 kB → 90.0 kB | 200 ms → 200 ms | 350 ms → 350 ms | yes |");
}

static void the_worst_of_several_builds_comes_first(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) result = result_of(3, script_b_slower);
    json_t *comparisons = json_object_get(result, "comparisons");
    g_autoptr(json_t) moved = json_incref(json_object_get(comparisons, "B"));
    json_object_del(comparisons, "B");
    json_object_set(comparisons, "B", moved);
    g_autofree char *markdown = report_markdown(result);
    assert_opens(markdown, "### 2 builds against the base: 1 🔴 slower, 1 ⚪ same\n");
    assert_in_view(markdown, "#### 🔴 `B` is slower than `A`");
    assert_contains(markdown, "#### ⚪ `C` is as fast as `A`");
}

static void a_gain_on_a_page_that_differs_does_not_count(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) result = result_of(2, script_quiet);
    json_t *comparison = json_object_get(json_object_get(result, "comparisons"), "B");
    json_t *parity = json_pack("{ss s[{ss ss s{si si} s[s]}]}", "state", "differs", "pages", "state", "differs", "page",
                               "/cart", "viewport", "width", 390, "height", 844, "reasons", "The text @me is gone");
    json_object_update_new(comparison, json_pack("{ss so}", "verdict", "faster", "parity", parity));
    g_autofree char *differing = report_markdown(result);
    assert_opens(differing, "### 🔴 It does not count: `B` is faster, but renders differently from `A`");
    assert_in_view(differing, "- `/cart` at 390×844 differs\n  - The text `@me` is gone\n");

    json_object_set_new(parity, "state", json_string("UNKNOWN"));
    g_autofree char *unknown = report_markdown(result);
    assert_opens(unknown, "### 🟡 It does not count yet: `B` is faster, but is not known to render the same as `A`");

    json_object_update_new(parity, json_pack("{ss s[{ss s[s]}]}", "state", "clear", "pages", "state", "clear", "notes",
                                             "not judged: the clock"));
    g_autofree char *clear = report_markdown(result);
    assert_opens(clear, "### 🟢 `B` is faster than `A`");
    assert_in_view(clear, "**Parity:** `B` renders the same as `A` (views compared: 1).");
    assert_in_view(clear, "is clear, with notes\n  - not judged: the clock\n");
}

static void an_invalid_result_says_so(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) result = result_of(2, script_busy);
    g_autofree char *markdown = report_markdown(result);
    assert_opens(markdown, "### 🟡 Inconclusive: `B` against `A`");
    assert_in_view(markdown, "- **Not valid:** the machine stayed busy");
}

static void a_build_alone_and_a_calibration(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) result = result_of(1, script_quiet);
    g_autofree char *alone = report_markdown(result);
    assert_opens(alone, "### `A` has an LCP of 1000 ms and an FCP of 500 ms\n\n- Budget kept:");
    json_object_set_new(result, "calibration",
                        json_loads("{\"verdict\": \"model-error\", \"rows\": [{\"row\": \"lcp\", \"ok\": false, "
                                   "\"fieldMs\": 700, \"replayMs\": 1000, \"errorMs\": 300, \"allowedMs\": 70}]}",
                                   0, NULL));
    g_autofree char *calibrated = report_markdown(result);
    assert_opens(calibrated, "### 🔴 The replay is not shown to reproduce the field (model-error)");
    assert_in_view(calibrated, "| LCP | 700 ms | 1000 ms | +300 ms | 70 ms | **off** |");
}

static json_t *sweep_result(void)
{
    return json_pack("{ss sb s[s] s{s[ss] s[ii] s[{ss si sn} {ss si so} {ss si so}] s[{ss s{ss si ss} s{ss si ss}}]}}",
                     "archive", "shop", "valid", false, "invalidReasons", "slow failed", "sweep", "networks", "slow",
                     "far", "cpus", 1, 4, "cells", "network", "slow", "cpu", 1, "result", "network", "slow", "cpu", 4,
                     "result", result_of(2, heavier), "network", "far", "cpu", 4, "result", result_of(2, script_quiet),
                     "changes", "variant", "B", "from", "network", "slow", "cpu", 4, "verdict", "slower", "to",
                     "network", "far", "cpu", 4, "verdict", "same");
}

static void a_sweep_is_a_grid(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) result = sweep_result();
    g_autofree char *markdown = report_markdown(result);
    assert_opens(markdown, "### Over 3 network and CPU settings: 1 ⚠️ failed, 1 🔴 slower, 1 ⚪ same\n");
    assert_in_view(markdown, "- **Not valid:** slow failed");
    assert_in_view(markdown, "| network | CPU 1× | CPU 4× |\n|:--|:--|:--|\n"
                             "| `slow` | ⚠️ failed | 🔴 slower, +400 ms ⚠️ see the warnings |\n"
                             "| `far` | not run | ⚪ same, 0 ms |\n");
    assert_in_view(markdown, "- `B` is **slower** on `slow` at CPU 4×, but **same** on `far` at CPU 4×.");
    assert_in_view(markdown, "the limit is 1200 ms, on `slow`, CPU 4×.");
}

static void text_stays_text(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"The LCP's part (so far) is -1.5% longer; see.", "The LCP's part (so far) is -1.5% longer; see."},
        {"ask @octocat about #12, GH-7 or deadbeef", "ask `@octocat` about `#12`, `GH-7` or `deadbeef`"},
        {"www.a.test (https://a.test/x) a@b.test", "`www.a.test` (`https://a.test/x`) `a@b.test`"},
        {"![a](b) <img src=x> :tada: $x$ &lt;", "`![a](b`) `<img` `src=x>` `:tada`: `$x$` `&lt`;"},
        {"a`b\n\n# c\\", "a'b `#` `c\\`"},
        {"1. one", "`1`. one"},
        {"- [ ] one", "`-` `[` `]` one"},
        {" ", "`?`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        markdown_add_prose(out, rows[i][0]);
        assert_string_equal(out->str, rows[i][1]);
    }
    g_autoptr(GString) cell = g_string_new(NULL);
    markdown_add_code(cell, "a|b\\|`c", true);
    assert_string_equal(cell->str, "`a\\|b\\ \\|'c`");
}

/* A copy in which each text is `text`, and each list, and the builds, are `times` as many. */
static json_t *spoil(json_t *json, const char *text, size_t times)
{
    if (json_is_string(json))
        return json_sprintf("%u%s", g_random_int(), text);
    json_t *copy = json_is_array(json) ? json_array() : json_is_object(json) ? json_object() : json_incref(json);
    for (size_t i = 0; i < json_array_size(json) * times; i++)
        json_array_append_new(copy, spoil(json_array_get(json, i % json_array_size(json)), text, MIN(times, 2)));
    const char *key;
    json_t *value;
    json_object_foreach(json, key, value)
    {
        bool is_build = json_object_get(value, "verdict") && json_object_get(value, "base");
        for (size_t i = 0; i < (is_build ? times : 1); i++) {
            g_autofree char *name = is_build ? g_strdup_printf("%zu%s", i, text) : g_strdup(key);
            json_object_set_new(copy, name, spoil(value, text, is_build ? MIN(times, 3) : times));
        }
    }
    return copy;
}

static void any_result_fits_and_links_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) results = json_pack("[ooo{}]", result_of(2, heavier), result_of(1, script_busy), sweep_result());
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < 40; i++)
        g_string_append(text, "@𝕏 ` <@ |@\n");
    for (size_t i = 0; i < 2 * json_array_size(results); i++) {
        g_autoptr(json_t) spoilt = spoil(json_array_get(results, i / 2), text->str, i % 2 ? 60 : 1);
        g_autofree char *markdown = report_markdown(spoilt);
        assert_in_range(strlen(markdown), 1, MARKDOWN_MOST_BYTES);
        assert_true(g_utf8_validate(markdown, -1, NULL));
        bool in_code = false;
        for (const char *at = markdown; *at; at++) {
            in_code ^= *at == '`';
            assert_false(*at == (in_code ? '\n' : '@'));
        }
    }
}

int main(void)
{
    g_random_set_seed(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_verdict_comes_first_and_nothing_grave_is_folded),
        cmocka_unit_test(the_worst_of_several_builds_comes_first),
        cmocka_unit_test(a_gain_on_a_page_that_differs_does_not_count),
        cmocka_unit_test(an_invalid_result_says_so),
        cmocka_unit_test(a_build_alone_and_a_calibration),
        cmocka_unit_test(a_sweep_is_a_grid),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(any_result_fits_and_links_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
