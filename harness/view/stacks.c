/* Whole stacks, for a flame graph: the report's, or another tool's. */
#include "base/log.h"
#include "harness/view/rows.h"

#include <math.h>

enum {
    KEPT_FRAMES = 256, /* at each end of a folded stack */
    BATCH_BYTES = 1 << 16,
};

static json_t *list_samples(const Calls *calls, double start_us)
{
    json_t *nodes = json_array(), *times = json_array();
    for (uint32_t i = 0, last = 0; i < calls->tree->samples->len; i++) {
        const CallSample *sample = &g_array_index(calls->tree->samples, CallSample, i);
        uint32_t node = calls->of_node[sample->node];
        if (i && node == last)
            continue;
        json_array_append_new(nodes, json_integer(last = node));
        json_array_append_new(times, json_from_number(sample->at_us - start_us));
    }
    return json_pack("{so so}", "node", nodes, "atUs", times);
}

json_t *view_flame(const View *view, const char *title)
{
    const Calls *calls = view->calls;
    json_t *frames = json_pack("[{ss sn sn sn sb}]", "name", "(root)", "file", "line", "column", "native", false);
    json_t *of_node = json_pack("[i]", 0), *parents = json_pack("[i]", 0), *selves = json_pack("[i]", 0);
    g_autofree size_t *frame_of = g_new0(size_t, 2 * (size_t)calls->functions->list->len);
    for (uint32_t i = 1; i < calls->stacks->len; i++) {
        const Stack *stack = calls_stack(calls, i);
        bool is_lent = stack->owner != i;
        size_t *index = &frame_of[2 * (size_t)stack->function + is_lent];
        if (!*index) {
            json_t *frame = rows_function(calls_function(calls, stack->function));
            json_object_set_new(frame, "native", json_boolean(is_lent));
            *index = json_array_size(frames);
            json_array_append_new(frames, frame);
        }
        json_array_append_new(of_node, json_integer((json_int_t)*index));
        json_array_append_new(parents, json_integer(stack->parent));
        json_array_append_new(selves, json_from_number(stack->self_us));
    }
    const GArray *samples = calls->tree->samples;
    double start_us = samples->len ? g_array_index(samples, CallSample, 0).at_us : calls->tree->end_us;
    return json_pack("{so so s{so so} so so so}", "title", json_from_text(title), "frames", frames, "nodes", "frame",
                     of_node, "parent", parents, "selfUs", selves, "samples", list_samples(calls, start_us), "endUs",
                     json_from_number(calls->tree->end_us - start_us));
}

/* Readers split a line at semicolons and at white space. */
static char *label_of(const Function *function)
{
    g_autoptr(GString) whole = g_string_new(function->name);
    if (function->file || function->line >= 0)
        g_string_append_printf(whole, "@%s", function->file ? function->file : "");
    if (function->line >= 0)
        g_string_append_printf(whole, ":%lld", function->line + 1LL);
    if (function->line >= 0 && function->column >= 0)
        g_string_append_printf(whole, ":%lld", function->column + 1LL);
    g_autofree char *printable = log_printable(whole->str);
    GString *label = g_string_new(NULL);
    for (const char *at = printable; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(label, character == ';' || g_unichar_isspace(character) ? '_' : character);
    }
    return g_string_free(label, FALSE);
}

static void add_line(GString *lines, const char *const *path, uint32_t depth, double time_us)
{
    for (uint32_t i = 1; i <= depth; i++) {
        if (i == KEPT_FRAMES + 1 && depth > 2 * KEPT_FRAMES) {
            g_string_append(lines, "(more_frames);");
            i = depth - KEPT_FRAMES + 1;
        }
        g_string_append_c(g_string_append(lines, path[i]), i < depth ? ';' : ' ');
    }
    g_string_append_printf(lines, "%.0f\n", time_us);
}

bool view_fold(const View *view, ViewFilter filter, bool (*write)(const char *lines, GError **error), GError **error)
{
    const Calls *calls = view->calls;
    uint32_t count = calls->stacks->len;
    /* The time of a light call stays with its caller. */
    g_autofree double *times = g_new0(double, count);
    for (uint32_t i = count - 1; i > 0; i--) {
        const Stack *stack = calls_stack(calls, i);
        times[i] += stack->self_us;
        if (stack->parent && stack->total_us < rows_min_us(view, filter)) {
            times[stack->parent] += times[i];
            times[i] = 0;
        }
    }
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < calls->functions->list->len; i++)
        g_ptr_array_add(labels, label_of(calls_function(calls, i)));
    g_autofree const char **path = g_new0(const char *, count);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (uint32_t i = 1; i < count; i++) {
        const Stack *stack = calls_stack(calls, i);
        path[stack->depth] = labels->pdata[stack->function];
        if (round(times[i]) > 0)
            add_line(lines, path, stack->depth, round(times[i]));
        if (lines->len < BATCH_BYTES)
            continue;
        if (!write(lines->str, error))
            return false;
        g_string_truncate(lines, 0);
    }
    return write(lines->str, error);
}
