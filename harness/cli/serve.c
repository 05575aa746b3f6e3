#include "harness/cli/amend.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/cli/settings.h"
#include "harness/report/report.h"

static bool check_sources(const Arguments *arguments, DocumentMode document, GError **error)
{
    bool has_archive = arguments_has(arguments, FLAG_ARCHIVE), has_dist = arguments_has(arguments, FLAG_DIST);
    if (!has_archive && !has_dist)
        return error_set(error, "serve has nothing to serve; give --archive DIR, --dist DIST or both");
    if (document == DOCUMENT_RECORDED && !has_archive)
        return error_set(error, "--document recorded needs a recording; add --archive DIR, or drop it");
    if (document == DOCUMENT_LOCAL && !has_dist)
        return error_set(error, "--document local needs a build; add --dist DIST, or drop it");
    FlagId amendment = arguments_has(arguments, FLAG_MOUNT) ? FLAG_MOUNT : FLAG_IGNORE_PARAM;
    if (arguments_has(arguments, amendment) && !has_archive)
        return error_set(error, "%s needs a recording; add --archive DIR, or drop it", flags[amendment].name);
    return true;
}

static bool print_serving(const Arguments *arguments, const Serving *serving, const ServingOptions *options,
                          GError **error)
{
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) json = report_serving_json(serving, options);
        return output_json(json, error);
    }
    g_autoptr(Text) text = output_new_text();
    report_serving_text(text, serving, options);
    return output_text(text, error);
}

static Status run_serve(const Arguments *arguments, GError **error)
{
    ServingOptions options = {
        .document = (DocumentMode)arguments_number(arguments, FLAG_DOCUMENT, DOCUMENT_MERGED),
        .rating = arguments_text(arguments, FLAG_ECT),
        .port = (int)arguments_number(arguments, FLAG_PORT, 0),
        .seed = (uint32_t)arguments_number(arguments, FLAG_SEED, REPLAY_SEED),
    };
    g_autoptr(LinkTrace) trace = NULL;
    if (!settings_conditions(arguments, &options.conditions, &trace, error) ||
        !check_sources(arguments, options.document, error))
        return STATUS_ERROR;
    g_autoptr(GArray) dists = settings_dists(arguments_texts(arguments, FLAG_DIST), error);
    g_autoptr(GArray) stubs = dists ? settings_stubs(arguments_texts(arguments, FLAG_STUB), error) : NULL;
    if (!stubs)
        return STATUS_ERROR;
    options.stubs = (const Stub *)stubs->data;
    options.stub_count = stubs->len;
    options.dist = dists->len ? g_array_index(dists, NamedDist, 0).folder : NULL;

    bool has_archive = arguments_has(arguments, FLAG_ARCHIVE);
    g_autoptr(Archive) archive = has_archive ? amend_open_archive(arguments, error) : NULL;
    if (has_archive && !archive)
        return STATUS_ERROR;
    options.archive = archive;
    if (archive && !options.rating)
        options.rating = replay_options_recorded(archive).rating;
    if (!archive && !settings_name_link(arguments))
        options.conditions.unthrottled = true;

    g_autoptr(Serving) serving = serving_start(&options, error);
    if (!serving || !print_serving(arguments, serving, &options, error))
        return STATUS_ERROR;
    serving_wait();
    return STATUS_DONE;
}

const Command serve_command = {
    .name = "serve",
    .summary = "run the replay server alone, for a browser of your own",
    .usage = "[--archive DIR] [--dist DIST] [--port N] [FLAG...]",
    .about =
        (const char *const[]){
            "Serves a recording, a build, or a build over a recording, for every host, until Ctrl-C. It prints",
            "the flags that send a Chrome to it. A build alone is not throttled unless a flag describes a link.", NULL},
    .examples = (const char *const[]){"reprise serve --archive /tmp/example --dist ./dist",
                                      "reprise serve --dist ./dist --network 4g --port 8443", NULL},
    .flags =
        (const FlagId[]){FLAG_ARCHIVE, FLAG_DIST, FLAG_PORT, FLAG_MOUNT, FLAG_IGNORE_PARAM, FLAG_STUB, FLAG_DOCUMENT,
                         FLAG_SEED, LINK_FLAGS, FLAG_NO_THROTTLE, FLAG_ECT, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_serve,
};
