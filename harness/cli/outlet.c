#include "harness/cli/outlet.h"

#include "base/log.h"
#include "harness/cli/likeness.h"
#include "harness/cli/output.h"
#include "harness/html/html.h"
#include "harness/ledger/history.h"
#include "harness/report/markdown.h"
#include "harness/report/next.h"
#include "harness/report/remedies.h"
#include "harness/report/report.h"
#include "harness/report/sweep.h"

#include <string.h>

/* "--report *.json" would otherwise replace a shard. */
static bool check_replaceable(const char *path, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return !file || g_mapped_file_get_length(file) == 0 || g_str_has_suffix(lower, ".html") ||
           g_str_has_suffix(lower, ".htm") ||
           error_set(error, "--report would replace %s; name a new file, or one that ends in .html", path);
}

Outlet *outlet_new(const Arguments *arguments, GError **error)
{
    const char *label = arguments_text(arguments, FLAG_LABEL), *path = arguments_text(arguments, FLAG_REPORT);
    if (label && strlen(label) > OUTLET_MAX_LABEL_BYTES) {
        error_set(error, "--label is too long; the limit is %d bytes", OUTLET_MAX_LABEL_BYTES);
        return NULL;
    }
    Outlet outlet = {arguments, NULL};
    if (!arguments_exclude(arguments, FLAG_JSON, FLAG_MARKDOWN, error) ||
        (path && !(check_replaceable(path, error) && (outlet.report = draft_new(path, 0600, error)))))
        return NULL;
    return g_memdup2(&outlet, sizeof outlet);
}

void outlet_free(Outlet *outlet)
{
    if (outlet)
        draft_free(outlet->report);
    g_free(outlet);
}

bool outlet_write_report(const Outlet *outlet, const json_t *result, const json_t *pictures)
{
    Draft *report = outlet->report;
    if (!report)
        return true;
    g_autoptr(GError) error = NULL;
    g_autofree char *html = html_report(result, pictures);
    if (draft_write(report, html, strlen(html), &error) && draft_commit(report, &error))
        log_line("The report is in %s", draft_path(report));
    else
        log_line("reprise: %s", error->message);
    return !error;
}

static bool print(const Arguments *arguments, const json_t *result, const Text *text, GError **error)
{
    if (!arguments_has(arguments, FLAG_MARKDOWN))
        return arguments_has(arguments, FLAG_JSON) ? output_json(result, error) : output_text(text, error);
    g_autofree char *markdown = report_markdown(result);
    return output_plain(markdown, error);
}

Status outlet_send(const Outlet *outlet, const Provenance *provenance, json_t *result, const Text *text,
                   const json_t *pictures, Status judged, GError **error)
{
    json_object_set_new(result, "label", json_from_text(provenance->label));
    bool is_printed = print(outlet->arguments, result, text, error);
    g_autoptr(GError) cause = NULL;
    if (!history_append(arguments_command(outlet->arguments), provenance, result, &cause))
        log_line("The result is not in the ledger: %s; set REPRISE_STATE to a folder that can be written",
                 cause->message);
    if (!outlet_write_report(outlet, result, pictures) || !is_printed)
        return STATUS_ERROR;
    return arguments_has(outlet->arguments, FLAG_EXIT_CODE) ? judged : STATUS_DONE;
}

static json_t *pictures_of(const Sweep *sweep)
{
    if (!sweep->axes)
        return html_pictures_of_replay(sweep->cells[0].replay);
    json_t *cells = json_array();
    for (const Cell *cell = sweep->cells; cell < sweep->cells + sweep->cell_count; cell++)
        json_array_append_new(cells, cell->failure ? json_null() : html_pictures_of_replay(cell->replay));
    return json_pack("{so}", "cells", cells);
}

static json_t *describe_replay(Text *text, const Replay *replay, const char *again)
{
    g_autoptr(json_t) next = next_for_replay(replay, again);
    remedies_add(next, replay, again);
    report_replay_text(text, replay, next);
    return report_replay_json(replay, next);
}

Status outlet_send_sweep(const Outlet *outlet, const Provenance *provenance, const Sweep *sweep, const char *again,
                         GError **error)
{
    g_autoptr(Text) text = output_new_text();
    g_autoptr(json_t) result =
        sweep->axes ? report_sweep_json(sweep, again) : describe_replay(text, sweep->cells[0].replay, again);
    if (sweep->axes)
        report_sweep_text(text, sweep, json_object_get(result, "next"));
    g_autoptr(json_t) pictures = outlet->report ? pictures_of(sweep) : NULL;
    Status judged = STATUS_DONE, least = STATUS_DONE;
    for (const Cell *cell = sweep->cells; cell < sweep->cells + sweep->cell_count; cell++) {
        Status own = cell->failure ? (least = STATUS_ERROR) : command_judge(cell->replay);
        judged = MAX(judged, own);
    }
    bool has_error;
    Status parity = likeness_judge(sweep->cells[0].replay, &has_error);
    judged = MAX(judged, parity);
    if (has_error)
        least = STATUS_ERROR;
    Status status = outlet_send(outlet, provenance, result, text, pictures, judged, error);
    return MAX(status, least);
}
