#include "base/log.h"
#include "harness/cli/command.h"
#include "harness/cli/describe.h"
#include "harness/cli/output.h"
#include "harness/report/entries.h"
#include "harness/report/next.h"
#include "harness/report/report.h"

#include <stdio.h>
#include <unistd.h>

#define FILTER_FLAGS FLAG_MATCH, FLAG_HOST, FLAG_TYPE, FLAG_METHOD, FLAG_STATUS

static bool print_entries(const Arguments *arguments, const Archive *archive, const GArray *list, GError **error)
{
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) next = next_for_archive(archive, NULL);
        g_autoptr(json_t) json = report_archive_json(archive, g_get_real_time() / G_USEC_PER_SEC, next);
        json_object_set_new(json, "entries", report_entries_json(list));
        return output_json(json, error);
    }
    g_autoptr(Text) text = output_new_text();
    if (list->len)
        report_entries_text(text, list);
    if (!output_text(text, error))
        return false;
    log_line("%u of %u entries", list->len, selection_count(archive));
    return true;
}

static bool print_body(const Arguments *arguments, const Archive *archive, const GArray *list, GError **error)
{
    const Listed *listed = selection_find(archive, list, arguments_text(arguments, FLAG_BODY), error);
    g_autoptr(GBytes) body = listed && listed->body ? archive_read_body(archive, listed->body, error) : NULL;
    if (!listed || (listed->body && !body))
        return false;
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) json = report_body_json(listed, body);
        json_object_set_new(json, "archive", json_from_text(archive_location(archive)));
        return output_json(json, error);
    }
    g_autoptr(Text) text = output_new_text();
    if (!listed->body_bytes)
        log_line("entry %u has no body", listed->number);
    else if (!isatty(STDOUT_FILENO))
        fwrite(g_bytes_get_data(body, NULL), 1, g_bytes_get_size(body), stdout);
    else if (!report_body_text(text, body))
        return error_set(error, "the body of entry %u is not text; send it to a file with > FILE", listed->number);
    return output_text(text, error);
}

static bool wants_entries(const Arguments *arguments)
{
    for (const FlagId *flag = (const FlagId[]){FLAG_ENTRIES, FLAG_BODY, FILTER_FLAGS, FLAG_NONE}; *flag; flag++)
        if (arguments_has(arguments, *flag))
            return true;
    return false;
}

static bool inspect(const Arguments *arguments, const Archive *archive, GError **error)
{
    if (!wants_entries(arguments))
        return archive_check_bodies(archive, error) && describe_archive(arguments, archive, NULL, NULL, error);
    Filter filter = {.texts = arguments_texts(arguments, FLAG_MATCH),
                     .hosts = arguments_texts(arguments, FLAG_HOST),
                     .types = arguments_texts(arguments, FLAG_TYPE),
                     .methods = arguments_texts(arguments, FLAG_METHOD),
                     .statuses = arguments_texts(arguments, FLAG_STATUS)};
    g_autoptr(GArray) list = selection_list(archive, &filter, error);
    return list && (arguments_has(arguments, FLAG_BODY) ? print_body : print_entries)(arguments, archive, list, error);
}

static Status run_inspect(const Arguments *arguments, GError **error)
{
    if (!arguments_require(arguments, FLAG_ARCHIVE, error) ||
        !arguments_exclude(arguments, FLAG_ENTRIES, FLAG_BODY, error))
        return STATUS_ERROR;
    g_autoptr(Archive) archive = archive_open(arguments_text(arguments, FLAG_ARCHIVE), error);
    return archive && inspect(arguments, archive, error) ? STATUS_DONE : STATUS_ERROR;
}

const Command inspect_command = {
    .name = "inspect",
    .summary = "check an archive and show what it holds",
    .usage = "--archive ARCHIVE [--entries | --body N|URL] [FLAG...]",
    .about =
        (const char *const[]){
            "Checks every body against its hash. Shows an archive's gaps, warnings, age and field medians,",
            "and each value of the fitted network with its evidence. Or lists its entries, or prints a body.", NULL},
    .examples = (const char *const[]){"reprise inspect --archive /tmp/example",
                                      "reprise inspect --archive /tmp/example --type fetch --status 2xx",
                                      "reprise inspect --archive /tmp/example --body 7 > answer.json", NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE, FLAG_ENTRIES, FILTER_FLAGS, FLAG_BODY, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_inspect,
};
