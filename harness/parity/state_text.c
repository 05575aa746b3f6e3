#include "harness/parity/state_text.h"

#include "harness/parity/run.h"

static const char *text_of(const json_t *json, const char *key)
{
    return json_text_at(json, key) ? json_text_at(json, key) : "";
}

static void show_fact(Text *text, const char *name, const char *value)
{
    text_add(text, TONE_FAINT, "%-12s", name);
    text_line(text, TONE_PLAIN, "%s", value);
}

static void show_list(Text *text, const json_t *manifest, const char *key)
{
    const json_t *items = json_object_get(manifest, key);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        bool is_late = json_is_true(json_object_get(item, "late"));
        text_add(text, TONE_FAINT, "%-12s", i ? "" : key);
        text_add(text, TONE_PLAIN, "%s", text_of(item, "name"));
        text_line(text, TONE_FAINT, "%s%s", is_late ? "  added " : "", is_late ? text_of(item, "at") : "");
    }
}

void anchor_text(Text *text, const Anchor *anchor)
{
    const json_t *json = anchor->json;
    g_autofree char *commit = g_strconcat(json_text_at(json, "commit") ? text_of(json, "commit") : "not known",
                                          json_is_true(json_object_get(json, "dirty")) ? ", with changes" : "", NULL);
    const char *element = json_text_at(json_object_get(json, "lcp"), "element");
    show_fact(text, "copy", anchor->build);
    show_fact(text, "frozen", text_of(json, "at"));
    show_fact(text, "commit", commit);
    show_fact(text, "content", anchor->digest);
    show_fact(text, "LCP element", element ? element : "not known; a full scan of the original notes it");
    show_list(text, json, "pages");
    show_list(text, json, "masks");
    show_list(text, json, "viewports");
}

void strategy_text(Text *text, const Logbook *logbook)
{
    text_line(text, TONE_PLAIN, "The strategy is %s.",
              logbook->checks_each_tweak ? STRATEGY_EACH_TWEAK ": in recover mode, every scan checks every page"
                                         : STRATEGY_ON_DEMAND ": only 'parity' and 'scan --parity' check the pages");
}

void checks_text(Text *text, const json_t *checks)
{
    if (json_array_size(checks) == 0) {
        text_line(text, TONE_PLAIN, "There has been no check yet.");
        return;
    }
    g_autoptr(Table) table = table_new("rllllll");
    table_headings(table, "n", "when", "commit", "result", "pages", "label", "pictures", NULL);
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i), *pages = json_object_get(check, "pages");
        size_t alike = 0;
        for (size_t k = 0; k < json_array_size(pages); k++)
            alike += parity_state(json_array_get(pages, k)) == parity_state(check);
        table_cell(table, TONE_PLAIN, "%.0f", json_number_at(check, "n", 0));
        table_cell(table, TONE_PLAIN, "%s", text_of(check, "at"));
        table_cell(table, TONE_PLAIN, "%.8s", text_of(check, "commit"));
        table_cell(table, parity_state(check) == PARITY_DIFFERS ? TONE_BAD : TONE_PLAIN, "%s", text_of(check, "state"));
        table_cell(table, TONE_PLAIN, "%zu of %zu%s", alike, json_array_size(pages),
                   json_text_at(check, "scope") ? "" : " (--only)");
        table_cell(table, TONE_PLAIN, "%s", text_of(check, "label"));
        table_cell(table, TONE_FAINT, "%s", text_of(check, "snapshot"));
    }
    text_table(text, table);
}

void recovery_text(Text *text, const ParityStanding *standing, const char *bisect)
{
    if (!standing->is_recovering) {
        text_line(text, TONE_PLAIN, "Recover mode is off. It starts when a check finds a difference.");
        return;
    }
    for (size_t i = 0; i < json_array_size(standing->differing); i++) {
        const json_t *page = json_array_get(standing->differing, i), *reasons = json_object_get(page, "reasons");
        g_autofree char *name = parity_page_name(page);
        text_line(text, TONE_BAD, "%s", name);
        for (size_t k = 0; json_is_string(json_array_get(reasons, k)); k++)
            text_line(text, TONE_PLAIN, "  %s", json_string_value(json_array_get(reasons, k)));
    }
    const char *commit = json_text_at(standing->anchor.json, "commit");
    bool is_hash = commit && g_regex_match_simple("^[0-9a-f]+\\z", commit, 0, 0);
    text_line(text, TONE_PLAIN, "Mend or revert the change, and build. Then try one page, and at last all of them:");
    text_line(text, TONE_STRONG, "  reprise parity --only PAGE");
    text_line(text, TONE_STRONG, "  reprise parity");
    text_line(text, TONE_PLAIN, "To find the commit, with your own build command in place of npm's:");
    text_line(text, TONE_STRONG, "  git bisect start HEAD %s", is_hash ? commit : "GOOD_COMMIT");
    text_line(text, TONE_STRONG, "  %s", bisect);
    text_line(text, TONE_PLAIN, "If the difference is meant, a person can accept it:");
    text_line(text, TONE_STRONG, "  reprise parity approve PAGE --reason TEXT");
    strategy_text(text, &standing->logbook);
}

void standing_text(Text *text, const json_t *json)
{
    text_line(text, TONE_PLAIN, "Parity is %s: %s.",
              parity_state(json) == PARITY_DIFFERS ? "OPEN" : text_of(json, "state"), text_of(json, "summary"));
    notices_text(text, json);
}

void notices_text(Text *text, const json_t *json)
{
    const json_t *notices = json_object_get(json, "notices");
    if (json_is_true(json_object_get(json, "recovering")))
        text_line(text, TONE_DOUBTFUL,
                  "Recover mode: no build is a keeper until a check of every page finds no difference.");
    for (size_t i = 0; i < json_array_size(notices); i++)
        text_line(text, TONE_DOUBTFUL, "note: %s", json_string_value(json_array_get(notices, i)));
}
