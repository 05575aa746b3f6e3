#include "archives/edit/edit.h"

#include "base/interrupt.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/report/changes.h"
#include "harness/report/next.h"

#define CHANGE_FLAGS FLAG_EDIT_OUT, FLAG_DROP, FLAG_DROP_HOST, FLAG_DROP_ENTRY, FLAG_REDACT

static bool require_change(const Arguments *arguments, GError **error)
{
    for (const FlagId *flag = (const FlagId[]){CHANGE_FLAGS, FLAG_NONE}; *flag; flag++)
        if (arguments_has(arguments, *flag))
            return true;
    return error_set(error, "edit has nothing to do; give --drop, --drop-host, --drop-entry, --redact or --out");
}

static bool print_edit(const Arguments *arguments, const Archive *archive, const Edit *edit, GError **error)
{
    bool dry_run = arguments_has(arguments, FLAG_DRY_RUN);
    g_autoptr(json_t) next = dry_run ? json_object() : next_for_archive(archive, NULL);
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) json = report_edit_json(archive, edit, dry_run, next);
        return output_json(json, error);
    }
    g_autoptr(Text) text = output_new_text();
    report_edit_text(text, archive, edit, dry_run, next);
    return output_text(text, error);
}

static Status run_edit(const Arguments *arguments, GError **error)
{
    if (!arguments_require(arguments, FLAG_ARCHIVE, error) || !require_change(arguments, error))
        return STATUS_ERROR;
    guint numbers[ARGUMENTS_MAX_REPEATS];
    EditOptions options = {.drop_texts = arguments_texts(arguments, FLAG_DROP),
                           .drop_hosts = arguments_texts(arguments, FLAG_DROP_HOST),
                           .drop_entries = numbers,
                           .patterns = arguments_texts(arguments, FLAG_REDACT),
                           .out = arguments_text(arguments, FLAG_EDIT_OUT),
                           .dry_run = arguments_has(arguments, FLAG_DRY_RUN)};
    for (const char *const *text = arguments_texts(arguments, FLAG_DROP_ENTRY); *text; text++)
        numbers[options.drop_entry_count++] = (guint)arguments_read_number(*text, false);
    g_autoptr(Archive) archive = archive_open(arguments_text(arguments, FLAG_ARCHIVE), error);
    interrupt_install();
    g_autoptr(Edit) edit = archive ? edit_archive(archive, &options, error) : NULL;
    return edit && print_edit(arguments, archive, edit, error) ? STATUS_DONE : STATUS_ERROR;
}

const Command edit_command = {
    .name = "edit",
    .summary = "drop hosts or entries from an archive, or redact it",
    .usage = "--archive ARCHIVE [--drop-host HOST] [--redact REGEX] [FLAG...]",
    .about =
        (const char *const[]){
            "Changes an archive in place, whole or not at all, or writes the result to --out, which a pack needs.",
            "--redact replaces each match, or only its capture group, by a placeholder of the same length, wherever",
            "that text is and however it is escaped. With --out alone, edit copies or unpacks.", NULL},
    .examples =
        (const char *const[]){"reprise edit --archive /tmp/example --drop-host ads.example.net",
                              "reprise edit --archive /tmp/example --redact '\"apiKey\":\"([^\"]+)\"' --dry-run", NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE, CHANGE_FLAGS, FLAG_DRY_RUN, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_edit,
};
