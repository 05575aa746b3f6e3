#include "harness/cli/aim.h"
#include "harness/cli/amend.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/cli/settings.h"
#include "harness/lab/store.h"
#include "harness/replay/blank.h"
#include "harness/report/report.h"

#include <stdlib.h>
#include <string.h>

static bool check_sources(const Arguments *arguments, DocumentMode document, GError **error)
{
    bool has_archive = arguments_has(arguments, FLAG_ARCHIVE), has_dist = arguments_has(arguments, FLAG_DIST);
    if (document == DOCUMENT_RECORDED && !has_archive)
        return error_set(error, "--document recorded needs a recording; add --archive DIR, or drop it");
    if (document == DOCUMENT_LOCAL && !has_dist)
        return error_set(error, "--document local needs a build; add --dist DIST, or drop it");
    FlagId amendment = arguments_has(arguments, FLAG_MOUNT) ? FLAG_MOUNT : FLAG_IGNORE_PARAM;
    if (arguments_has(arguments, amendment) && !has_archive)
        return error_set(error, "%s needs a recording; add --archive DIR, or drop it", flags[amendment].name);
    return true;
}

static bool read_address(const Arguments *arguments, ListenAddress *address, GError **error)
{
    const char *text = arguments_text(arguments, FLAG_LISTEN);
    if (text && !listener_parse(text, address, error))
        return false;
    int port = (int)arguments_number(arguments, FLAG_PORT, address->port);
    if (address->port && port != address->port)
        return error_set(error, "--listen says port %d and --port says %d; drop one of them", address->port, port);
    address->port = port;
    return true;
}

/* The dist by the path that was typed, as a deploy may point a link on that path at the next build. */
static char *path_to_watch(const char *typed, const char *folder)
{
    const char *equals = strchr(typed, '='), *readings[] = {typed, equals ? equals + 1 : typed};
    g_autofree char *here = g_get_current_dir();
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++) {
        g_autofree char *real = realpath(readings[i], NULL);
        if (g_strcmp0(real, folder) == 0)
            return g_build_filename(g_path_is_absolute(readings[i]) ? "" : here, readings[i], NULL);
    }
    return g_strdup(folder);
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

static Status serve(const Arguments *arguments, const ServingOptions *options, GError **error)
{
    g_autoptr(Serving) serving = serving_start(options, error);
    if (!serving || !print_serving(arguments, serving, options, error))
        return STATUS_ERROR;
    serving_wait();
    return STATUS_DONE;
}

static Status serve_target(const Arguments *arguments, ServingOptions options, GError **error)
{
    g_autofree char *current = NULL;
    if (store_current(&current, error) && !current)
        error_set(error, "serve has nothing to serve; give --archive DIR, --dist DIST or both");
    g_autoptr(Target) target = current ? aim_target(arguments, error) : NULL;
    if (!target)
        return STATUS_ERROR;
    options.dist = target->dist;
    /* A build with no base path needs no origin of its own, and so opens at the server's plain address too. */
    const Archive *archive = target->archive;
    bool is_at_top = archive->is_blank && archive->mounts->len == 1 && g_str_equal(archive->url, BLANK_ORIGIN "/");
    options.archive = target->no_page || is_at_top ? NULL : archive;
    options.document = target->options.document;
    options.stubs = target->options.stubs;
    options.stub_count = target->options.stub_count;
    options.rating = target->options.rating;
    if (target->is_recorded)
        options.conditions = target->options.conditions;
    else if (!settings_name_link(arguments))
        options.conditions.unthrottled = true;
    return serve(arguments, &options, error);
}

static Status run_serve(const Arguments *arguments, GError **error)
{
    ServingOptions options = {
        .document = (DocumentMode)arguments_number(arguments, FLAG_DOCUMENT, DOCUMENT_MERGED),
        .rating = arguments_text(arguments, FLAG_ECT),
        .ca_cert = arguments_text(arguments, FLAG_CA_CERT),
        .is_quiet = arguments_has(arguments, FLAG_QUIET),
        .seed = (uint32_t)arguments_number(arguments, FLAG_SEED, REPLAY_SEED),
    };
    g_autoptr(LinkTrace) trace = NULL;
    if (!settings_conditions(arguments, &options.conditions, &trace, error) ||
        !read_address(arguments, &options.address, error))
        return STATUS_ERROR;
    if (!arguments_has(arguments, FLAG_ARCHIVE) && !arguments_has(arguments, FLAG_DIST))
        return serve_target(arguments, options, error);
    if (!check_sources(arguments, options.document, error))
        return STATUS_ERROR;
    g_autoptr(GArray) dists = settings_dists(arguments_texts(arguments, FLAG_DIST), error);
    g_autoptr(GArray) stubs = dists ? settings_stubs(arguments_texts(arguments, FLAG_STUB), error) : NULL;
    if (!stubs)
        return STATUS_ERROR;
    options.stubs = (const Stub *)stubs->data;
    options.stub_count = stubs->len;
    g_autofree char *dist =
        dists->len ? path_to_watch(arguments_text(arguments, FLAG_DIST), g_array_index(dists, NamedDist, 0).folder)
                   : NULL;
    options.dist = dist;

    bool has_archive = arguments_has(arguments, FLAG_ARCHIVE);
    g_autoptr(Archive) archive = has_archive ? amend_open_archive(arguments, error) : NULL;
    if (has_archive && !archive)
        return STATUS_ERROR;
    options.archive = archive;
    if (archive && !options.rating)
        options.rating = replay_options_recorded(archive).rating;
    if (!archive && !settings_name_link(arguments))
        options.conditions.unthrottled = true;
    return serve(arguments, &options, error);
}

const Command serve_command = {
    .name = "serve",
    .summary = "run the replay server alone, for a browser or any other client",
    .usage = "[--archive DIR] [--dist DIST] [--port N] [FLAG...]",
    .about =
        (const char *const[]){
            "Serves a recording, a build, or a build over a recording, for every host, until Ctrl-C. It prints",
            "what sends Chrome, Lighthouse, Playwright or curl to it, and is an HTTP proxy that never forwards.",
            "It logs each request and picks up a rebuilt dist. A build alone is not throttled unless a flag",
            "describes a link. With neither --archive nor --dist it serves the current target.", NULL},
    .examples = (const char *const[]){"reprise serve --archive /tmp/example --dist ./dist",
                                      "reprise serve --dist ./dist --network 4g --port 8443",
                                      "reprise serve --archive /tmp/example --ca-cert ca.pem --quiet", NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE, FLAG_DIST, FLAG_PORT, FLAG_LISTEN, FLAG_CA_CERT, FLAG_QUIET, FLAG_MOUNT,
                              FLAG_IGNORE_PARAM, FLAG_STUB, FLAG_DOCUMENT, FLAG_SEED, LINK_FLAGS, FLAG_NO_THROTTLE,
                              FLAG_ECT, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_serve,
};
