#include "base/shell.h"
#include "harness/cli/aim.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/graph/graph_text.h"
#include "harness/graph/lead.h"
#include "harness/lab/baseline.h"

enum { DEFAULT_TOP = 20 };

#define GRAPH_FLAGS AIM_FLAGS, FLAG_GRAPH, FLAG_KEEP, FLAG_ROOT, FLAG_TOP, FLAG_JSON, FLAG_HELP
#define GRAPH_USAGE "[--app DIR | --dist DIST] [--graph FILE] [--keep A,B] [--root A,B] [--json]"

typedef void (*Printer)(Text *text, const json_t *result, size_t top);

/* --graph needs no target, unless a flag speaks of one. */
static bool stands_alone(const Arguments *arguments)
{
    static const FlagId aims[] = {AIM_FLAGS};
    for (size_t i = 0; i < G_N_ELEMENTS(aims); i++)
        if (aims[i] != FLAG_ENTRY && arguments_has(arguments, aims[i]))
            return false;
    return arguments_has(arguments, FLAG_GRAPH);
}

static SurveyOptions read_options(const Arguments *arguments, const Target *target)
{
    SurveyOptions options =
        target ? graph_options(target) : (SurveyOptions){.entry = arguments_text(arguments, FLAG_ENTRY)};
    options.file = arguments_text(arguments, FLAG_GRAPH);
    options.roots = arguments_texts(arguments, FLAG_ROOT);
    options.kept = arguments_texts(arguments, FLAG_KEEP);
    return options;
}

/* Sets `target`, unless the graph stands alone. */
static Survey *open_survey(const Arguments *arguments, Target **target, GError **error)
{
    if (!stands_alone(arguments) && !(*target = aim_target(arguments, error)))
        return NULL;
    SurveyOptions options = read_options(arguments, *target);
    return survey_open(&options, error);
}

/* JSON has whole lists, unless --top says otherwise. */
static guint read_top(const Arguments *arguments)
{
    return (guint)arguments_number(arguments, FLAG_TOP, arguments_has(arguments, FLAG_JSON) ? G_MAXUINT : DEFAULT_TOP);
}

/* The next command, on the same graph. */
static void set_next(json_t *result, const Arguments *arguments, const char *command, const char *module)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *word = shell_word(module);
    g_string_printf(line, "reprise %s %s", command, word);
    static const FlagId repeated[] = {FLAG_GRAPH, FLAG_APP, FLAG_LAB_DIST, FLAG_ENTRY, FLAG_KEEP, FLAG_ROOT};
    for (size_t i = 0; i < G_N_ELEMENTS(repeated); i++) {
        for (const char *const *text = arguments_texts(arguments, repeated[i]); *text; text++) {
            g_autofree char *value = shell_word(*text);
            g_string_append_printf(line, " %s %s", flags[repeated[i]].name, value);
        }
    }
    json_object_set_new(result, "next", json_from_text(line->str));
}

static Status print(const Arguments *arguments, const Target *target, const json_t *result, Printer printer,
                    GError **error)
{
    if (target && !target_remember(target, error))
        return STATUS_ERROR;
    if (arguments_has(arguments, FLAG_JSON))
        return output_json(result, error) ? STATUS_DONE : STATUS_ERROR;
    g_autoptr(Text) text = output_new_text();
    printer(text, result, read_top(arguments));
    return output_text(text, error) ? STATUS_DONE : STATUS_ERROR;
}

static Status print_plugin(const Arguments *arguments, GError **error)
{
    g_autoptr(json_t) json = json_pack("{ss}", "plugin", modules_graph_plugin_js);
    bool is_printed =
        arguments_has(arguments, FLAG_JSON) ? output_json(json, error) : output_plain(modules_graph_plugin_js, error);
    return is_printed ? STATUS_DONE : STATUS_ERROR;
}

static Status run_graph(const Arguments *arguments, GError **error)
{
    if (arguments_has(arguments, FLAG_PLUGIN))
        return print_plugin(arguments, error);
    g_autoptr(Target) target = NULL;
    g_autoptr(Survey) survey = open_survey(arguments, &target, error);
    if (!survey)
        return STATUS_ERROR;
    g_autoptr(json_t) result = survey_describe(survey);
    json_object_update_new(result,
                           answer_ranking(survey->startup, (guint)arguments_number(arguments, FLAG_TOP, DEFAULT_TOP)));
    size_t i;
    const json_t *row;
    json_array_foreach(json_object_get(result, "candidates"), i, row)
    {
        if (!json_object_get(result, "next") && graph_is_lead(row))
            set_next(result, arguments, "what-if", json_text_at(row, "module"));
    }
    return print(arguments, target, result, graph_print_ranking, error);
}

/* `next_command` is for a module that can be deferred; NULL is to go and do so. */
static Status ask(const Arguments *arguments, json_t *(*answer)(const Startup *, const GArray *, guint),
                  Printer printer, const char *next_command, GError **error)
{
    g_autoptr(Target) target = NULL;
    g_autoptr(Survey) survey =
        arguments_require(arguments, FLAG_MODULE, error) ? open_survey(arguments, &target, error) : NULL;
    g_autoptr(GArray) modules =
        survey ? graph_find(survey->graph, arguments_text(arguments, FLAG_MODULE), error) : NULL;
    if (!modules)
        return STATUS_ERROR;
    g_autoptr(json_t) result = survey_describe(survey);
    json_object_update_new(result, answer(survey->startup, modules, read_top(arguments)));
    const json_t *importer = json_array_get(json_object_get(result, "importers"), 0);
    bool is_plain =
        json_number_at(result, "importerCount", 0) == 1 && json_is_true(json_object_get(importer, "isEditable"));
    if (g_str_equal(json_text_at(result, "state"), "initial")) {
        if (next_command && !(answer == answer_what_if && is_plain))
            set_next(result, arguments, next_command, json_text_at(result, "module"));
        else
            json_object_set_new(result, "next", json_string("change to import(), build again, and run: reprise scan"));
    }
    return print(arguments, target, result, printer, error);
}

static Status run_what_if(const Arguments *arguments, GError **error)
{
    return ask(arguments, answer_what_if, graph_print_what_if, "cut", error);
}

static Status run_cut(const Arguments *arguments, GError **error)
{
    return ask(arguments, answer_cut, graph_print_cut, NULL, error);
}

static Status run_why(const Arguments *arguments, GError **error)
{
    return ask(arguments, answer_why, graph_print_why, "what-if", error);
}

static Survey *open_other(const Arguments *arguments, const Target *target, GError **error)
{
    SurveyOptions options = read_options(arguments, target);
    const char *against = arguments_text(arguments, FLAG_AGAINST);
    bool is_dist = against && g_file_test(against, G_FILE_TEST_IS_DIR);
    options.is_past = true;
    options.dist = is_dist ? against : NULL;
    options.file = is_dist ? NULL : against;
    if (against)
        return survey_open(&options, error);
    g_auto(Baseline) baseline = {0};
    if (target && !baseline_read(target, &baseline, error))
        return NULL;
    g_autofree char *file = baseline.json ? g_build_filename(baseline.folder, SURVEY_FILE, NULL) : NULL;
    if (!file || !g_file_test(file, G_FILE_TEST_EXISTS)) {
        error_set(error, "%s; name a dist or a graph with --against, or pin this build with: reprise scan --pin",
                  file ? "the baseline was pinned without a graph" : "there is no baseline to compare with");
        return NULL;
    }
    options.dist = baseline.build;
    options.file = file;
    return survey_open(&options, error);
}

static Status run_graph_diff(const Arguments *arguments, GError **error)
{
    g_autoptr(Target) target = NULL;
    g_autoptr(Survey) survey = open_survey(arguments, &target, error);
    g_autoptr(Survey) other = survey ? open_other(arguments, target, error) : NULL;
    if (!other)
        return STATUS_ERROR;
    g_autoptr(json_t) result = survey_describe(survey);
    json_object_set_new(result, "against", survey_describe(other));
    json_object_update_new(result, answer_diff(other->startup, survey->startup, read_top(arguments)));
    if (target && !arguments_has(arguments, FLAG_AGAINST))
        json_object_set_new(result, "next", json_string("reprise scan"));
    return print(arguments, target, result, graph_print_diff, error);
}

const Command graph_command = {
    .name = "graph",
    .summary = "rank modules by the bytes that would leave the initial load with each",
    .usage = GRAPH_USAGE " | --plugin",
    .about =
        (const char *const[]){
            "Reads the bundler's module graph, in or beside the build: an esbuild metafile, webpack's stats, or",
            "the file of the plugin for Vite, Rollup and Rolldown. It starts no browser, so it cannot tell",
            "what the first paint needs; coverage can.", NULL},
    .examples = (const char *const[]){"reprise graph --plugin > reprise-graph.mjs", "reprise graph --app .",
                                      "reprise graph --graph stats.json", NULL},
    .flags = (const FlagId[]){FLAG_PLUGIN, GRAPH_FLAGS, FLAG_NONE},
    .run = run_graph,
};

const Command what_if_command = {
    .name = "what-if",
    .summary = "list what would leave the initial load if a module were deferred",
    .usage = "MODULE " GRAPH_USAGE,
    .about =
        (const char *const[]){"Counts the modules that the entries reach only through this one, by the module graph.",
                              NULL},
    .examples = (const char *const[]){"reprise what-if extras.js", "reprise what-if chart.js --keep theme.js", NULL},
    .flags = (const FlagId[]){FLAG_MODULE, GRAPH_FLAGS, FLAG_NONE},
    .run = run_what_if,
};

const Command cut_command = {
    .name = "cut",
    .summary = "find the fewest imports to make dynamic for a module to leave the initial load",
    .usage = "MODULE " GRAPH_USAGE,
    .about =
        (const char *const[]){
            "Takes imports in the app's own scripts if any will do, and of equal sets the one that defers least.",
            NULL},
    .examples = (const char *const[]){"reprise cut lodash --keep App.jsx", NULL},
    .flags = (const FlagId[]){FLAG_MODULE, GRAPH_FLAGS, FLAG_NONE},
    .run = run_cut,
};

const Command why_command = {
    .name = "why",
    .summary = "show the imports that bring a module into the build",
    .usage = "MODULE " GRAPH_USAGE,
    .about =
        (const char *const[]){
            "Shows the shortest chain of imports from an entry, and each module that imports this one.", NULL},
    .examples = (const char *const[]){"reprise why highlight.js", NULL},
    .flags = (const FlagId[]){FLAG_MODULE, GRAPH_FLAGS, FLAG_NONE},
    .run = run_why,
};

const Command graph_diff_command = {
    .name = "graph-diff",
    .summary = "list what entered and left the initial load since the baseline",
    .usage = "[--against DIST|FILE] " GRAPH_USAGE,
    .about =
        (const char *const[]){
            "Compares the module graph with the baseline's, or with that of another dist or in another file.", NULL},
    .examples = (const char *const[]){"reprise graph-diff",
                                      "reprise graph-diff --graph meta.json --against old-meta.json", NULL},
    .flags = (const FlagId[]){FLAG_AGAINST, GRAPH_FLAGS, FLAG_NONE},
    .run = run_graph_diff,
};
