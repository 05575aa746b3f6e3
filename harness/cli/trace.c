#include "harness/cli/outlet.h"
#include "harness/cli/output.h"
#include "harness/cli/venue.h"
#include "harness/config/workload_file.h"
#include "harness/report/next.h"
#include "harness/trace/place.h"
#include "harness/trace/result.h"
#include "harness/trace/take.h"

enum { TOP_CALLS = 5 };

#define TAKING_FLAGS FLAG_WORKLOAD, FLAG_PHASE, FLAG_TRACE_OUT, FLAG_TRACE_RUNS, VENUE_FLAGS

static json_t *next_steps(const TraceFile *files, guint count)
{
    g_autoptr(GString) view = g_string_new("reprise view");
    command_add(view, files[0].path);
    if (count > 1) {
        command_add(view, "--compare");
        command_add(view, files[1].path);
    }
    return json_pack("{so}", "view", json_from_text(view->str));
}

/* Takes `measure`, the command that times what was traced, or NULL. */
static Status show(const Outlet *outlet, const TraceFile *files, guint count, json_t *measure, GError **error)
{
    const Arguments *arguments = outlet->arguments;
    g_autoptr(json_t) next = next_steps(files, count);
    if (measure)
        json_object_set_new(next, "measure", measure);
    g_autoptr(json_t) pictures = outlet->report ? json_pack("{s[]}", "flames") : NULL;
    g_autoptr(json_t) result = trace_result(files, count, (size_t)arguments_number(arguments, FLAG_TOP, TOP_CALLS),
                                            json_object_get(pictures, "flames"), error);
    if (!result)
        return STATUS_ERROR;
    json_object_set(result, "next", next);
    g_autoptr(Text) text = output_new_text();
    trace_print(text, result);
    bool is_printed = arguments_has(arguments, FLAG_JSON) ? output_json(result, error) : output_text(text, error);
    bool is_sent = outlet_write_report(outlet, result, pictures) && is_printed;
    return is_sent && json_is_true(json_object_get(result, "valid")) ? STATUS_DONE : STATUS_ERROR;
}

static Status sum_files(const Outlet *outlet, GError **error)
{
    for (const FlagId *flag = (const FlagId[]){TAKING_FLAGS, FLAG_NONE}; *flag; flag++)
        if (arguments_has(outlet->arguments, *flag)) {
            error_set(error, "%s is for taking a trace, and a FILE is one already; drop one of the two",
                      flags[*flag].name);
            return STATUS_ERROR;
        }
    const char *const *paths = arguments_texts(outlet->arguments, FLAG_TRACES);
    if (paths[1] && paths[2]) {
        error_set(error, "trace compares two files at most; drop %s", paths[2]);
        return STATUS_ERROR;
    }
    g_autofree char *one = g_path_get_basename(paths[0]), *two = g_path_get_basename(paths[1] ? paths[1] : "");
    bool are_namesakes = g_str_equal(one, two);
    TraceFile files[] = {{.name = are_namesakes ? paths[0] : one, .path = paths[0]},
                         {.name = are_namesakes ? paths[1] : two, .path = paths[1]}};
    return show(outlet, files, paths[1] ? 2 : 1, NULL, error);
}

static bool plan(const Outlet *outlet, const Venue *venue, Take *take, GError **error)
{
    if (venue->dists->len > TAKE_MAX_BUILDS)
        return error_set(error, "trace compares two builds at most; give --dist once or twice");
    take->options = &venue->options;
    take->count = venue->dists->len;
    take->runs = (guint)arguments_number(outlet->arguments, FLAG_TRACE_RUNS, take->count > 1 ? TAKE_PAIR_RUNS : 1);
    const char *out = arguments_text(outlet->arguments, FLAG_TRACE_OUT);
    g_autofree char *phase = stretch_name(take->stretch);
    for (guint i = 0; i < take->count; i++) {
        const NamedDist *dist = &g_array_index(venue->dists, NamedDist, i);
        Draft *draft = place_trace(out, dist->name, phase, take->count > 1, error);
        if (!draft)
            return false;
        take->builds[i] = (TakenBuild){.name = dist->name, .dist = dist->folder, .draft = draft};
        if (outlet->report && g_str_equal(draft_path(draft), draft_path(outlet->report)))
            return error_set(error, "--out and --report name one file; give each its own");
    }
    return true;
}

/* NULL for the load of a build alone, which the lab measures with flags of its own. */
static json_t *measure_command_for(const Arguments *arguments, const Venue *venue, Stretch stretch)
{
    if (!stretch.workload)
        return NULL;
    g_autofree char *again = venue_repeat(
        venue, arguments,
        (const FlagId[]){FLAG_PHASE, FLAG_TRACE_OUT, FLAG_TRACE_RUNS, FLAG_TOP, FLAG_REPORT, FLAG_JSON, FLAG_NONE});
    g_autoptr(GString) command = g_string_new(again);
    g_string_replace(command, "reprise trace", "reprise interact", 1);
    return json_from_text(command->str);
}

static bool take_on(const Venue *venue, Take *take, GError **error)
{
    g_autoptr(Stage) stage = venue_open(venue, error);
    return stage && trace_take(take, stage, error);
}

static Status trace_builds(const Outlet *outlet, GError **error)
{
    const Arguments *arguments = outlet->arguments;
    const char *path = arguments_text(arguments, FLAG_WORKLOAD), *phase = arguments_text(arguments, FLAG_PHASE);
    g_autoptr(Workload) workload = NULL;
    g_auto(Take) take = {0};
    if (((path || phase) && !(workload = workload_read(path, error))) ||
        !stretch_choose(workload, phase, &take.stretch, error))
        return STATUS_ERROR;
    g_autoptr(Venue) venue = venue_read(arguments, error);
    if (!venue || !plan(outlet, venue, &take, error) || !take_on(venue, &take, error))
        return STATUS_ERROR;
    TraceFile files[TAKE_MAX_BUILDS] = {0};
    for (guint i = 0; i < take.count; i++)
        files[i] = (TraceFile){take.builds[i].name, draft_path(take.builds[i].draft), take.builds[i].runs};
    return show(outlet, files, take.count, measure_command_for(arguments, venue, take.stretch), error);
}

static Status run_trace(const Arguments *arguments, GError **error)
{
    g_autoptr(Outlet) outlet = outlet_new(arguments, error);
    if (!outlet)
        return STATUS_ERROR;
    return arguments_has(arguments, FLAG_TRACES) ? sum_files(outlet, error) : trace_builds(outlet, error);
}

const Command trace_command = {
    .name = "trace",
    .summary = "trace the load or a phase, and say where the time went",
    .usage = "--dist [NAME=]DIST [--dist OTHER] [FLAG...] | FILE [OTHER]",
    .about =
        (const char *const[]){
            "Traces the load, or one phase of a workload, and keeps the whole file for DevTools, Perfetto and",
            "'reprise view'. Sums script, style, layout, paint, raster, image decode and GC across threads, for one",
            "build or as the difference of two. With files, it sums those. A trace is never a timing.", NULL},
    .examples = (const char *const[]){"reprise trace --dist ./dist",
                                      "reprise trace --dist ./old --dist ./dist --phase reversals",
                                      "reprise trace --dist ./dist --workload search.json --phase type --out type.json",
                                      "reprise trace before.json after.json", NULL},
    .flags = (const FlagId[]){FLAG_TRACES, TAKING_FLAGS, FLAG_TOP, FLAG_REPORT, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_trace,
};
