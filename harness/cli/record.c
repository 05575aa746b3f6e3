/* record and inspect: both end by describing an archive. */
#include "recorder/record.h"

#include "base/url.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/cli/settings.h"
#include "harness/report/next.h"
#include "harness/report/report.h"

static bool print_archive(const Arguments *arguments, const Archive *archive, GError **error)
{
    int64_t now_s = g_get_real_time() / G_USEC_PER_SEC;
    g_autoptr(json_t) next = next_for_archive(archive);
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) json = report_archive_json(archive, now_s, next);
        return output_json(json, error);
    }
    g_autoptr(Text) text = output_new_text();
    report_archive_text(text, archive, now_s, next);
    return output_text(text, error);
}

static bool check_url(const char *url, GError **error)
{
    g_autoptr(GUri) uri = url_parse(url);
    return uri || error_set(error,
                            "--url '%s' is not an http or https URL; write it in full, such as "
                            "https://example.com/",
                            url);
}

static Status run_record(const Arguments *arguments, GError **error)
{
    RecordOptions options = {
        .browser = settings_browser(arguments),
        .load = {.url = arguments_text(arguments, FLAG_URL),
                 .cookies = arguments_texts(arguments, FLAG_COOKIE),
                 .block = arguments_texts(arguments, FLAG_BLOCK),
                 .ignore_lcp = arguments_text(arguments, FLAG_IGNORE_LCP),
                 .gate = arguments_text(arguments, FLAG_GATE),
                 .settle_ms = LOAD_SETTLE_MS,
                 .timeout_ms = LOAD_TIMEOUT_MS},
        .build = arguments_text(arguments, FLAG_BUILD),
        .out = arguments_text(arguments, FLAG_OUT),
        .runs = (int)arguments_number(arguments, FLAG_RECORD_RUNS, RECORD_RUNS),
        .probe = !arguments_has(arguments, FLAG_NO_PROBE),
    };
    if (!arguments_require(arguments, FLAG_URL, error) || !check_url(options.load.url, error) ||
        !settings_check_cookies(arguments, error) ||
        !settings_patience(arguments, &options.load.settle_ms, &options.load.timeout_ms, error))
        return STATUS_ERROR;
    g_autoptr(Archive) archive = record_site(&options, error);
    return archive && print_archive(arguments, archive, error) ? STATUS_DONE : STATUS_ERROR;
}

static Status run_inspect(const Arguments *arguments, GError **error)
{
    if (!arguments_require(arguments, FLAG_ARCHIVE, error))
        return STATUS_ERROR;
    g_autoptr(Archive) archive = archive_open(arguments_text(arguments, FLAG_ARCHIVE), error);
    return archive && print_archive(arguments, archive, error) ? STATUS_DONE : STATUS_ERROR;
}

const Command record_command = {
    .name = "record",
    .summary = "record a deployed page: its responses, server times and network",
    .usage = "--url URL [--build DIST] [--out DIR] [FLAG...]",
    .about =
        (const char *const[]){
            "Loads the page in a throwaway Chrome, fits the network to what it saw, and writes an archive.",
            "The archive holds real responses, so keep it private and outside git.", NULL},
    .examples =
        (const char *const[]){"reprise record --url https://example.com/ --build ./dist --out /tmp/example", NULL},
    .flags = (const FlagId[]){FLAG_URL, FLAG_BUILD, FLAG_OUT, FLAG_RECORD_RUNS, FLAG_COOKIE, FLAG_BLOCK, FLAG_GATE,
                              FLAG_IGNORE_LCP, FLAG_SETTLE, FLAG_TIMEOUT, FLAG_NO_PROBE, FLAG_CHROME, FLAG_CHROME_ARG,
                              FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_record,
};

const Command inspect_command = {
    .name = "inspect",
    .summary = "check an archive and show what it holds",
    .usage = "--archive DIR [--json]",
    .about =
        (const char *const[]){
            "Shows an archive's gaps, warnings, age and field medians, and each value of the fitted network",
            "with its evidence.", NULL},
    .examples = (const char *const[]){"reprise inspect --archive /tmp/example", NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_inspect,
};
