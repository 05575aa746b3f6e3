#include "harness/view/rows.h"

#include "harness/trace/activities.h"

#include <math.h>
#include <string.h>

json_t *rows_ms(double time_us)
{
    return json_from_number(time_us / 1000);
}

static json_t *position(int32_t from_zero)
{
    return from_zero < 0 ? json_null() : json_integer(from_zero + 1LL);
}

json_t *rows_function(const Function *function)
{
    return json_pack("{so so so so}", "name", json_from_text(function->name), "file", json_from_text(function->file),
                     "line", position(function->line), "column", position(function->column));
}

double rows_min_us(const View *view, ViewFilter filter)
{
    return view->calls->total_us * filter.min_percent / 100;
}

json_t *rows_facts(const View *view)
{
    return view->trace ? trace_metadata(view->trace, "reprise") : NULL;
}

json_t *rows_renderer(const View *view)
{
    g_autoptr(json_t) facts = rows_facts(view);
    return json_from_text(json_text_at(facts, "renderer"));
}

typedef struct {
    uint32_t index;
    double first_us, second_us;
} Weight;

static int by_weight(const void *left, const void *right)
{
    const Weight *a = left, *b = right;
    if (a->first_us != b->first_us)
        return a->first_us < b->first_us ? 1 : -1;
    if (a->second_us != b->second_us)
        return a->second_us < b->second_us ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Sorts them, and keeps the `top` heaviest. */
static void keep_heaviest(GArray *weights, size_t top)
{
    g_array_sort(weights, by_weight);
    if (top && top < weights->len)
        g_array_set_size(weights, (guint)top);
}

/* A native call's time for one caller. */
typedef struct {
    uint32_t caller, function;
    double time_us;
} Loan;

static int by_functions(const void *left, const void *right)
{
    const Loan *a = left, *b = right;
    if (a->caller != b->caller)
        return a->caller > b->caller ? 1 : -1;
    return (a->function > b->function) - (a->function < b->function);
}

/* `row_of` has each function's row, or NULL. */
static void add_natives(const Calls *calls, json_t *const *row_of)
{
    g_autoptr(GArray) loans = g_array_new(FALSE, FALSE, sizeof(Loan));
    for (uint32_t i = 1; i < calls->stacks->len; i++) {
        const Stack *stack = calls_stack(calls, i);
        Loan loan = {calls_stack(calls, stack->owner)->function, stack->function, stack->self_us};
        if (stack->owner != i && loan.time_us > 0 && row_of[loan.caller])
            g_array_append_val(loans, loan);
    }
    g_array_sort(loans, by_functions);
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(Weight));
    for (guint i = 0; i < loans->len; i++) {
        Loan *loan = &g_array_index(loans, Loan, i);
        if (i + 1 < loans->len && by_functions(loan, loan + 1) == 0)
            loan[1].time_us += loan->time_us;
        else
            g_array_append_vals(weights, &(Weight){.index = i, .first_us = loan->time_us}, 1);
    }
    keep_heaviest(weights, 0);
    for (guint i = 0; i < weights->len; i++) {
        const Loan *loan = &g_array_index(loans, Loan, g_array_index(weights, Weight, i).index);
        json_array_append_new(json_object_get(row_of[loan->caller], "natives"),
                              json_pack("{so so}", "name", json_from_text(calls_function(calls, loan->function)->name),
                                        "ms", rows_ms(loan->time_us)));
    }
}

/* Sets `omitted` if it is not NULL. */
static json_t *list_top_calls(const View *view, ViewFilter filter, json_t **omitted)
{
    const Calls *calls = view->calls;
    uint32_t count = calls->functions->list->len, all = 0;
    g_autofree CallTime *times = calls_times(calls, NULL, count);
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(Weight));
    for (uint32_t i = 0; i < count; i++) {
        all += times[i].total_us > 0;
        if (times[i].total_us > 0 && times[i].total_us >= rows_min_us(view, filter))
            g_array_append_vals(weights, &(Weight){i, times[i].self_us, times[i].total_us}, 1);
    }
    keep_heaviest(weights, filter.top);
    g_autofree json_t **row_of = g_new0(json_t *, count);
    json_t *rows = json_array();
    double left_us = calls->total_us;
    for (guint i = 0; i < weights->len; i++) {
        uint32_t index = g_array_index(weights, Weight, i).index;
        const CallTime *time = &times[index];
        json_t *row = row_of[index] = rows_function(calls_function(calls, index));
        json_object_update_new(row, json_pack("{so so so s[] sb}", "selfMs", rows_ms(time->self_us), "totalMs",
                                              rows_ms(time->total_us), "nativeMs", rows_ms(time->native_us), "natives",
                                              "mapped", calls_function(calls, index)->is_mapped));
        json_array_append_new(rows, row);
        left_us -= time->self_us;
    }
    add_natives(calls, row_of);
    if (omitted)
        *omitted = json_pack("{sI so}", "calls", (json_int_t)(all - weights->len), "selfMs", rows_ms(fmax(left_us, 0)));
    return rows;
}

json_t *view_top_calls(const View *view, ViewFilter filter)
{
    return list_top_calls(view, filter, NULL);
}

/* For each of a tree's `count` rows, its index in the JSON plus one, or 0. No row is heavier than its parent, which
 * comes before it, so those that are kept are a tree. */
static uint32_t *number_rows(GArray *weights, uint32_t count, size_t top)
{
    keep_heaviest(weights, top);
    uint32_t *numbers = g_new0(uint32_t, count);
    for (guint i = 0; i < weights->len; i++)
        numbers[g_array_index(weights, Weight, i).index] = 1;
    for (uint32_t i = 1, last = 0; i < count; i++)
        numbers[i] = numbers[i] ? ++last : 0;
    return numbers;
}

static json_t *add_branch(json_t *rows, const Function *function, uint32_t depth, uint32_t parent_number,
                          double total_us)
{
    json_t *row = rows_function(function);
    json_object_set_new(row, "depth", json_integer(depth - 1));
    json_object_set_new(row, "parent", parent_number ? json_integer(parent_number - 1) : json_null());
    json_object_set_new(row, "totalMs", rows_ms(total_us));
    json_array_append_new(rows, row);
    return row;
}

static json_t *list_top_down(const View *view, ViewFilter filter, json_t *omitted)
{
    const Calls *calls = view->calls;
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(Weight));
    for (uint32_t i = 1; i < calls->stacks->len; i++)
        if (calls_stack(calls, i)->total_us >= rows_min_us(view, filter))
            g_array_append_vals(weights, &(Weight){.index = i, .first_us = calls_stack(calls, i)->total_us}, 1);
    g_autofree uint32_t *numbers = number_rows(weights, calls->stacks->len, filter.branches);
    json_object_set_new(omitted, "topDown", json_integer(calls->stacks->len - 1 - weights->len));
    json_t *rows = json_array();
    for (uint32_t i = 1; i < calls->stacks->len; i++) {
        const Stack *stack = calls_stack(calls, i);
        if (!numbers[i])
            continue;
        json_t *row = add_branch(rows, calls_function(calls, stack->function), stack->depth, numbers[stack->parent],
                                 stack->total_us);
        json_object_set_new(row, "selfMs", rows_ms(stack->self_us));
    }
    return rows;
}

static json_t *list_bottom_up(const View *view, ViewFilter filter, json_t *omitted)
{
    g_autoptr(GArray) callers = calls_bottom_up(view->calls, filter.callers ? filter.callers + 1 : CALLERS_MAX_DEPTH,
                                                rows_min_us(view, filter));
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(Weight));
    for (uint32_t i = 1; i < callers->len; i++) {
        const CallerRow *caller = &g_array_index(callers, CallerRow, i);
        g_array_append_vals(weights, &(Weight){.index = i, .first_us = caller->self_us}, 1);
    }
    g_autofree uint32_t *numbers = number_rows(weights, callers->len, filter.branches);
    json_object_set_new(omitted, "bottomUp", json_integer(callers->len - 1 - weights->len));
    json_t *rows = json_array();
    for (uint32_t i = 1; i < callers->len; i++) {
        const CallerRow *caller = &g_array_index(callers, CallerRow, i);
        if (!numbers[i])
            continue;
        json_t *row = add_branch(rows, calls_function(view->calls, caller->function), caller->depth,
                                 numbers[caller->parent], caller->total_us);
        json_object_set_new(row, "selfMs", rows_ms(caller->self_us));
        if (caller->is_cut)
            json_object_set_new(row, "cut", json_true());
    }
    return rows;
}

static json_t *list_meanings(const View *view)
{
    static const char *const meanings[][2] = {
        {"totalMs", "The time in calls and garbage collection. The self times of all top calls add up to it. In a row, "
                    "the time of that call and all that it called, with recursion counted once."},
        {"selfMs",
         "The time in a function's own code. In the top calls and bottom-up it includes `nativeMs`. A caller's "
         "row of the bottom-up tree has the part of the first function's times that came by way of it."},
        {"nativeMs", "The part of the self time in native calls, such as the DOM's, which have no source. Top-down and "
                     "in DevTools those are rows, so `selfMs` less `nativeMs` is the self time that they show."},
        {"durationMs", "The total and the times that are not in it. A sample lasts until the next, as in DevTools, so "
                       "the wait for the first is not counted."},
        {"programMs", "The time with no script running that V8 calls (program): parsing, rendering, and some waiting. "
                      "It is not in the total."},
        {"probeMs", "The time of the scripts with which Reprise drove and watched the page. It is not in the total."},
        {"idleMs", "The time that the thread waited. It is not in the total."},
    };
    json_t *object = view->trace ? trace_meanings_json() : json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        json_object_set_new(object, meanings[i][0], json_string(meanings[i][1]));
    return object;
}

json_t *view_json(const View *view, ViewFilter filter, ViewTrees trees)
{
    const Calls *calls = view->calls;
    const TraceThread *thread = view->thread;
    json_t *omitted, *top_calls = list_top_calls(view, filter, &omitted);
    json_t *result =
        json_pack("{ss so ss so? so so so so so so sI so so}", "kind", "view", "file", json_from_text(view->file),
                  "format", view->trace ? "trace" : "cpuprofile", "thread",
                  thread ? json_pack("{so sI sI}", "name", json_from_text(thread->name), "pid", (json_int_t)thread->pid,
                                     "tid", (json_int_t)thread->tid)
                         : NULL,
                  "renderer", rows_renderer(view), "totalMs", rows_ms(calls->total_us), "programMs",
                  rows_ms(calls->program_us), "idleMs", rows_ms(calls->idle_us), "probeMs", rows_ms(calls->probe_us),
                  "durationMs", rows_ms(calls->total_us + calls->program_us + calls->idle_us + calls->probe_us),
                  "samples", (json_int_t)calls->samples, "topCalls", top_calls, "omitted", omitted);
    if (trees & VIEW_BOTTOM_UP)
        json_object_set_new(result, "bottomUp", list_bottom_up(view, filter, omitted));
    if (trees & VIEW_TOP_DOWN)
        json_object_set_new(result, "topDown", list_top_down(view, filter, omitted));
    if (view->trace) {
        json_object_set_new(result, "activities", trace_activities_json(view->trace));
        json_object_set_new(result, "threads", trace_threads_json(view->trace));
    }
    rows_add_notes(result, view);
    json_object_set_new(result, "meanings", list_meanings(view));
    return result;
}
