#include "harness/demo/demo.h"

#include "base/shell.h"
#include "harness/cli/aim.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/demo/build.h"
#include "harness/lab/store.h"
#include "harness/report/next.h"

#include <stdlib.h>

static Status finish(const Arguments *arguments, const char *app, json_t *result, Text *text, json_t *next,
                     GError **error)
{
    json_object_set_new(result, "app", json_from_text(app));
    json_object_set_new(result, "features", demo_modes(app));
    json_object_set_new(result, "next", next);
    demo_modes_text(text, json_object_get(result, "features"));
    next_to_text(text, next);
    bool is_printed = arguments_has(arguments, FLAG_JSON) ? output_json(result, error) : output_text(text, error);
    return is_printed ? STATUS_DONE : STATUS_ERROR;
}

/* These commands must not leave another target for the demo unasked. */
static char *find_app(const Arguments *arguments, GError **error)
{
    const char *named = arguments_text(arguments, FLAG_APP);
    g_autofree char *dist = NULL;
    if (!named && !store_current(&dist, error))
        return NULL;
    g_autofree char *project = dist ? g_path_get_dirname(dist) : NULL;
    if (!named && (!project || demo_is_at(project) || !g_file_test(project, G_FILE_TEST_EXISTS)))
        return demo_find(error);
    char *app = demo_is_at(named) ? realpath(named, NULL) : NULL;
    if (!app)
        error_set(error, "%s is for the demo app only, and %s%s is not it; %s, or %s", arguments_command(arguments),
                  named ? "" : "the target ", named ? named : dist,
                  g_str_equal(arguments_command(arguments), "build") ? "run that app's own bundler"
                                                                     : "change that app's imports by hand",
                  "go to the demo with: reprise gen");
    return app;
}

static void show_chunks(Text *text, const json_t *chunks)
{
    g_autoptr(Table) table = table_new("lrrl");
    table_headings(table, "chunk", "size", "modules", "loaded", NULL);
    for (size_t i = 0; i < json_array_size(chunks); i++) {
        const json_t *chunk = json_array_get(chunks, i);
        table_cell(table, TONE_PLAIN, "%s", json_text_at(chunk, "file"));
        table_number(table, TONE_PLAIN, json_number_at(chunk, "bytes", 0) / 1000, 1, false, " kB");
        table_cell(table, TONE_PLAIN, "%zu", json_array_size(json_object_get(chunk, "modules")));
        table_cell(table, TONE_FAINT, "%s",
                   json_is_true(json_object_get(chunk, "isEntry")) ? "by the page" : "by import()");
    }
    text_table(text, table);
}

/* Builds the app, and makes it the target. */
static json_t *build_and_aim(const Arguments *arguments, const char *app, Text *text, GError **error)
{
    g_autoptr(json_t) result = demo_build(app, error);
    g_autofree char *dist = g_build_filename(app, "dist", NULL);
    g_autoptr(Target) target = result ? aim_target_at(arguments, app, dist, DEMO_FEATURES, error) : NULL;
    if (!target || !target_remember(target, error))
        return NULL;
    json_object_set_new(result, "dist", json_from_text(target->dist));
    text_line(text, TONE_STRONG, "Built %s", target->dist);
    show_chunks(text, json_object_get(result, "chunks"));
    return g_steal_pointer(&result);
}

static Status run_gen(const Arguments *arguments, GError **error)
{
    const char *named = arguments_text(arguments, FLAG_APP);
    bool force = arguments_has(arguments, FLAG_FORCE);
    g_autofree char *found = named ? NULL : demo_find(NULL);
    g_autofree char *app = g_canonicalize_filename(named ? named : found ? found : DEMO_FOLDER, NULL);
    g_autoptr(json_t) written = json_array(), kept = json_array();
    bool is_reset = force && demo_is_at(app);
    if (!demo_generate(app, force, written, kept, error))
        return STATUS_ERROR;
    g_autoptr(Text) text = output_new_text();
    text_line(text, TONE_STRONG, "The demo app is in %s (files written: %zu)", app, json_array_size(written));
    for (size_t i = 0; i < json_array_size(kept); i++)
        text_line(text, TONE_DOUBTFUL, "  %s has been changed, and is left so; --force writes it again",
                  json_string_value(json_array_get(kept, i)));
    g_autoptr(json_t) result = build_and_aim(arguments, app, text, error);
    if (!result)
        return STATUS_ERROR;
    json_object_set(result, "written", written);
    json_object_set(result, "kept", kept);
    return finish(arguments, app, result, text,
                  json_pack("{ss}", "scan", is_reset ? "reprise scan --pin" : "reprise scan"), error);
}

static Status run_build(const Arguments *arguments, GError **error)
{
    g_autofree char *app = find_app(arguments, error);
    g_autoptr(Text) text = output_new_text();
    g_autoptr(json_t) result = app ? build_and_aim(arguments, app, text, error) : NULL;
    return result ? finish(arguments, app, result, text, json_pack("{ss}", "scan", "reprise scan"), error)
                  : STATUS_ERROR;
}

static Status set_mode(const Arguments *arguments, bool is_deferred, GError **error)
{
    g_autofree char *app = arguments_require(arguments, FLAG_FEATURE, error) ? find_app(arguments, error) : NULL;
    bool has_changed = false;
    const char *feature =
        app ? demo_set_mode(app, arguments_text(arguments, FLAG_FEATURE), is_deferred, &has_changed, error) : NULL;
    if (!feature)
        return STATUS_ERROR;
    const char *mode = is_deferred ? "deferred" : "static";
    g_autoptr(Text) text = output_new_text();
    text_line(text, TONE_STRONG, "%s is %s %s in %s/src/main.js", feature, has_changed ? "now" : "already", mode, app);
    g_autoptr(json_t) result = json_pack("{ss ss sb}", "feature", feature, "mode", mode, "changed", has_changed);
    g_autofree char *word = shell_word(app);
    g_autofree char *command =
        g_strconcat("reprise build", arguments_has(arguments, FLAG_APP) ? " --app " : NULL, word, NULL);
    return finish(arguments, app, result, text, json_pack("{so}", "build", json_from_text(command)), error);
}

static Status run_defer(const Arguments *arguments, GError **error)
{
    return set_mode(arguments, true, error);
}

static Status run_undefer(const Arguments *arguments, GError **error)
{
    return set_mode(arguments, false, error);
}

static const FlagId mode_flags[] = {FLAG_FEATURE, FLAG_APP, FLAG_JSON, FLAG_HELP, FLAG_NONE};

const Command gen_command = {
    .name = "gen",
    .summary = "write a demo app on which to try the lab",
    .usage = "[--force] [FLAG...]",
    .about =
        (const char *const[]){
            "Writes a small app into ./" DEMO_FOLDER ", or the folder in --app, builds it, and makes it the",
            "target. It needs no Node. A file that you have changed is left as it is, but for --force.", NULL},
    .examples = (const char *const[]){"reprise gen", "reprise gen --force", NULL},
    .flags = (const FlagId[]){FLAG_FORCE, FLAG_APP, FLAG_ARCHIVE, FLAG_NO_ARCHIVE, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_gen,
};

const Command build_command = {
    .name = "build",
    .summary = "bundle the demo app",
    .usage = "[FLAG...]",
    .about =
        (const char *const[]){
            "Replaces the demo app's dist with hashed chunks, source maps and a manifest, and writes its",
            "module graph to meta.json. Build any other app with its own bundler.", NULL},
    .examples = (const char *const[]){"reprise build", NULL},
    .flags = (const FlagId[]){FLAG_APP, FLAG_ARCHIVE, FLAG_NO_ARCHIVE, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_build,
};

const Command defer_command = {
    .name = "defer",
    .summary = "load a feature of the demo app after the paint",
    .usage = "FEATURE [FLAG...]",
    .about =
        (const char *const[]){
            "Rewrites the feature's marked block in src/main.js to an import() after the first paint. The",
            "features are charts, markdown, analytics, badges and hero_data. Build afterwards.", NULL},
    .examples = (const char *const[]){"reprise defer charts", NULL},
    .flags = mode_flags,
    .run = run_defer,
};

const Command undefer_command = {
    .name = "undefer",
    .summary = "import a feature of the demo app statically again",
    .usage = "FEATURE [FLAG...]",
    .about = (const char *const[]){"Undoes defer. Build afterwards.", NULL},
    .examples = (const char *const[]){"reprise undefer badges", NULL},
    .flags = mode_flags,
    .run = run_undefer,
};
