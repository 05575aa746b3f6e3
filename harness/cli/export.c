#include "archives/export.h"

#include "base/interrupt.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/report/changes.h"

static bool print_export(const Arguments *arguments, const Archive *archive, const Export *export, GError **error)
{
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) json = report_export_json(archive, export);
        return output_json(json, error);
    }
    g_autoptr(Text) text = output_new_text();
    report_export_text(text, export);
    return output_text(text, error);
}

static Status run_export(const Arguments *arguments, GError **error)
{
    if (!arguments_require(arguments, FLAG_ARCHIVE, error) || !arguments_require(arguments, FLAG_HAR_OUT, error))
        return STATUS_ERROR;
    g_autoptr(Archive) archive = archive_open(arguments_text(arguments, FLAG_ARCHIVE), error);
    interrupt_install();
    g_autoptr(Export) export = archive ? export_har(archive, arguments_text(arguments, FLAG_HAR_OUT), error) : NULL;
    return export && print_export(arguments, archive, export, error) ? STATUS_DONE : STATUS_ERROR;
}

const Command export_command = {
    .name = "export",
    .summary = "write an archive as a HAR",
    .usage = "--archive ARCHIVE --out FILE.har [--json]",
    .about =
        (const char *const[]){
            "Writes HAR 1.2, which DevTools opens and Playwright's routeFromHAR serves. The warnings say what",
            "the HAR could not carry. Like the archive, it holds real responses.", NULL},
    .examples = (const char *const[]){"reprise export --archive /tmp/example --out example.har", NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE, FLAG_HAR_OUT, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_export,
};
