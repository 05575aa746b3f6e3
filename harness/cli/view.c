#include "harness/view/view.h"

#include "base/log.h"
#include "harness/cli/outlet.h"
#include "harness/cli/output.h"

enum { LIST_ROWS = 20, TREE_ROWS = 100, TREE_MIN_PERCENT = 1, TREE_CALLERS = 6 };
enum { JSON_LIST_ROWS = 20000, JSON_TREE_ROWS = 500 };

static bool check_flags(const Arguments *arguments, GError **error)
{
    static const FlagId views[] = {FLAG_BOTTOM_UP, FLAG_TOP_DOWN, FLAG_FOLDED, FLAG_COMPARE};
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        for (size_t j = 0; j < i; j++)
            if (!arguments_exclude(arguments, views[j], views[i], error))
                return false;
    if (g_strv_length((char **)arguments_texts(arguments, FLAG_VIEW_DISTS)) >
        1U + arguments_has(arguments, FLAG_COMPARE))
        return error_set(error, "there are more builds than profiles; give --dist once, or twice with --compare");
    return arguments_require(arguments, FLAG_PROFILE, error) &&
           arguments_exclude(arguments, FLAG_FOLDED, FLAG_JSON, error) &&
           arguments_exclude(arguments, FLAG_FOLDED, FLAG_TOP, error);
}

static ViewFilter filter_of(const Arguments *arguments, ViewFilter usual)
{
    return (ViewFilter){(size_t)arguments_number(arguments, FLAG_TOP, (double)usual.top),
                        (size_t)arguments_number(arguments, FLAG_TOP, (double)usual.branches),
                        arguments_number(arguments, FLAG_MIN, usual.min_percent),
                        arguments_has(arguments, FLAG_TOP) ? 0 : usual.callers};
}

/* `other` may be NULL. */
static json_t *make_result(const View *view, const View *other, ViewFilter filter, ViewTrees trees, GError **error)
{
    json_t *comparison = other ? view_compare(view, other, filter, error) : NULL;
    json_t *result = comparison || !other ? view_json(view, filter, trees) : NULL;
    if (comparison)
        json_object_set_new(result, "comparison", comparison);
    return result;
}

static ViewTrees trees_of(const Arguments *arguments)
{
    return arguments_has(arguments, FLAG_BOTTOM_UP)  ? VIEW_BOTTOM_UP
           : arguments_has(arguments, FLAG_TOP_DOWN) ? VIEW_TOP_DOWN
                                                     : VIEW_TOP_CALLS;
}

static bool print(const Arguments *arguments, const View *view, const View *other, GError **error)
{
    ViewTrees trees = trees_of(arguments);
    ViewFilter usual =
        trees ? (ViewFilter){TREE_ROWS, TREE_ROWS, TREE_MIN_PERCENT, TREE_CALLERS} : (ViewFilter){.top = LIST_ROWS};
    g_autoptr(json_t) result = make_result(view, other, filter_of(arguments, usual), trees, error);
    if (!result)
        return false;
    g_autoptr(Text) text = output_new_text();
    view_print(text, result);
    return output_text(text, error);
}

static bool fold(const View *view, ViewFilter filter, GError **error)
{
    g_autoptr(json_t) result = view_json(view, (ViewFilter){.top = 1}, VIEW_TOP_CALLS);
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        g_autofree char *line = log_printable(json_string_value(json_array_get(warnings, i)));
        log_line("%s", line);
    }
    return view_fold(view, filter, output_plain, error);
}

static bool write_report(const Outlet *outlet, const json_t *result, const View *view, const View *other)
{
    g_autoptr(json_t) pictures =
        json_pack("{s[oo*]}", "flames", view_flame(view, view->file), other ? view_flame(other, other->file) : NULL);
    return outlet_write_report(outlet, result, pictures);
}

static Status show(const Outlet *outlet, const View *view, const View *other, GError **error)
{
    const Arguments *arguments = outlet->arguments;
    ViewFilter filter =
        filter_of(arguments, (ViewFilter){.top = JSON_LIST_ROWS, .branches = trees_of(arguments) ? 0 : JSON_TREE_ROWS});
    bool as_json = arguments_has(arguments, FLAG_JSON);
    g_autoptr(json_t) result = NULL;
    /* The report draws its trees from the flames. */
    ViewTrees trees = !as_json ? VIEW_TOP_CALLS : trees_of(arguments) ? trees_of(arguments) : VIEW_BOTH_TREES;
    if ((as_json || outlet->report) && !(result = make_result(view, other, filter, trees, error)))
        return STATUS_ERROR;
    bool is_reported = !outlet->report || write_report(outlet, result, view, other);
    bool is_printed = as_json                                 ? output_json(result, error)
                      : arguments_has(arguments, FLAG_FOLDED) ? fold(view, filter, error)
                                                              : print(arguments, view, other, error);
    return is_reported && is_printed ? STATUS_DONE : STATUS_ERROR;
}

static Status run_view(const Arguments *arguments, GError **error)
{
    g_autoptr(Outlet) outlet = check_flags(arguments, error) ? outlet_new(arguments, error) : NULL;
    if (!outlet)
        return STATUS_ERROR;
    const char *const *dists = arguments_texts(arguments, FLAG_VIEW_DISTS);
    const char *thread = arguments_text(arguments, FLAG_THREAD), *other_path = arguments_text(arguments, FLAG_COMPARE);
    g_autoptr(View) view = view_open(arguments_text(arguments, FLAG_PROFILE), dists[0], thread, error);
    g_autoptr(View) other =
        view && other_path ? view_open(other_path, dists[0] && dists[1] ? dists[1] : dists[0], thread, error) : NULL;
    return view && (other || !other_path) ? show(outlet, view, other, error) : STATUS_ERROR;
}

const Command view_command = {
    .name = "view",
    .summary = "show where the time of a CPU profile or a trace went",
    .usage = "FILE [--compare OTHER] [--dist DIST] [FLAG...]",
    .about =
        (const char *const[]){
            "Lists the functions of a .cpuprofile, Chrome's or Node's, or of a trace, heaviest self time first.",
            "Names come through source maps: those in the trace, those of --dist, or those beside Node's scripts.",
            NULL},
    .examples = (const char *const[]){"reprise view app.cpuprofile --dist dist --report flames.html",
                                      "reprise view before.json --compare after.json", NULL},
    .flags = (const FlagId[]){FLAG_PROFILE, FLAG_COMPARE, FLAG_VIEW_DISTS, FLAG_THREAD, FLAG_BOTTOM_UP, FLAG_TOP_DOWN,
                              FLAG_FOLDED, FLAG_TOP, FLAG_MIN, FLAG_REPORT, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_view,
};
