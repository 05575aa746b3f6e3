#include "recorder/import.h"

#include "harness/cli/command.h"
#include "harness/cli/describe.h"
#include "harness/import/decoding.h"

static Archive *import(const Arguments *arguments, GError **error)
{
    ImportOptions options = {.url = arguments_text(arguments, FLAG_HAR_PAGE),
                             .build = arguments_text(arguments, FLAG_BUILD),
                             .out = arguments_text(arguments, FLAG_OUT),
                             .mounts = arguments_texts(arguments, FLAG_MOUNT),
                             .ignored_params = arguments_texts(arguments, FLAG_IGNORE_PARAM)};
    g_autoptr(Har) har = har_read(arguments_text(arguments, FLAG_HAR), error);
    return har && decoding_undo(har, error) ? import_har(har, &options, error) : NULL;
}

static Status run_import(const Arguments *arguments, GError **error)
{
    g_autoptr(Archive) archive = arguments_require(arguments, FLAG_HAR, error) ? import(arguments, error) : NULL;
    return archive && describe_archive(arguments, archive, NULL, NULL, error) ? STATUS_DONE : STATUS_ERROR;
}

const Command import_command = {
    .name = "import",
    .summary = "make an archive of a HAR",
    .usage = "FILE.har [--out DIR] [FLAG...]",
    .about =
        (const char *const[]){
            "Reads a HAR that a browser, a proxy or Playwright saved, also zipped or gzipped. It drops the",
            "credentials, fits the network as far as the timings allow, and lists the bodies that the HAR lacks.",
            "A HAR has no paint times: replay compares builds on it, but a calibration cannot pass.", NULL},
    .examples = (const char *const[]){"reprise import example.har --build ./dist --out /tmp/example", NULL},
    .flags = (const FlagId[]){FLAG_HAR, FLAG_OUT, FLAG_HAR_PAGE, FLAG_BUILD, FLAG_MOUNT, FLAG_IGNORE_PARAM, FLAG_JSON,
                              FLAG_HELP, FLAG_NONE},
    .run = run_import,
};
