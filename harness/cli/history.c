#include "harness/ledger/history.h"

#include "base/log.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/ledger/ledger.h"
#include "harness/report/history.h"

enum { USUAL_RESULTS = 20 };

static Status run_history(const Arguments *arguments, GError **error)
{
    HistoryQuery query = {.label = arguments_text(arguments, FLAG_WITH_LABEL),
                          .subject = arguments_text(arguments, FLAG_WITH_SUBJECT),
                          .commit = arguments_text(arguments, FLAG_WITH_COMMIT),
                          .verdict = arguments_text(arguments, FLAG_WITH_VERDICT),
                          .most = (size_t)arguments_number(arguments, FLAG_LAST, USUAL_RESULTS)};
    guint unread;
    g_autoptr(json_t) lines = history_read(&query, &unread, error);
    if (!lines)
        return STATUS_ERROR;
    g_autofree char *path = ledger_path();
    if (unread)
        log_line("%u line%s of %s could not be read: damaged, or from a later Reprise", unread, unread == 1 ? "" : "s",
                 path);
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) json = json_pack("{so sO sI}", "ledger", json_from_text(path), "results", lines,
                                           "unreadLines", (json_int_t)unread);
        return output_json(json, error) ? STATUS_DONE : STATUS_ERROR;
    }
    g_autoptr(Text) text = output_new_text();
    if (json_array_size(lines))
        report_history_text(text, lines);
    else if (query.label || query.subject || query.commit || query.verdict)
        text_line(text, TONE_PLAIN, "No result in %s matches.", path);
    else
        text_line(text, TONE_PLAIN,
                  "There are no results in %s. Each replay, field, merge, measure, scan and interact adds one. "
                  "For parity's checks, run: reprise parity history",
                  path);
    return output_text(text, error) ? STATUS_DONE : STATUS_ERROR;
}

const Command history_command = {
    .name = "history",
    .summary = "list earlier results",
    .usage = "[FLAG...]",
    .about =
        (const char *const[]){
            "Each replay, field, merge, measure, scan and interact adds its result to a ledger, in .reprise in the",
            "current folder or in $REPRISE_STATE. This lists them, newest last. --json gives the raw samples too.",
            NULL},
    .examples = (const char *const[]){"reprise history", "reprise history --verdict slower --last 5 --json", NULL},
    .flags = (const FlagId[]){FLAG_LAST, FLAG_WITH_LABEL, FLAG_WITH_COMMIT, FLAG_WITH_VERDICT, FLAG_WITH_SUBJECT,
                              FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_history,
};
