#include "browser/workload/workload.h"

static void clear_step(void *data)
{
    Step *step = data;
    g_free(step->selector);
    g_free(step->scroller);
    g_free(step->text);
    g_free(step->expression);
}

static void clear_phase(void *data)
{
    Phase *phase = data;
    g_free(phase->name);
    g_array_unref(phase->steps);
}

Workload *workload_new(const char *name)
{
    Workload *workload = g_new(Workload, 1);
    *workload = (Workload){g_strdup(name), g_array_new(FALSE, TRUE, sizeof(Phase))};
    g_array_set_clear_func(workload->phases, clear_phase);
    return workload;
}

void workload_free(Workload *workload)
{
    if (!workload)
        return;
    g_free(workload->name);
    g_array_unref(workload->phases);
    g_free(workload);
}

Phase *workload_add_phase(Workload *workload, const char *name)
{
    Phase phase = {.name = g_strdup(name), .steps = g_array_new(FALSE, TRUE, sizeof(Step)), .is_measured = true};
    g_array_set_clear_func(phase.steps, clear_step);
    g_array_append_val(workload->phases, phase);
    return &g_array_index(workload->phases, Phase, workload->phases->len - 1);
}

const char *step_kind_name(StepKind kind)
{
    static const char *const names[] = {"scroll", "reverse", "jump", "hover", "click",
                                        "type",   "key",     "wait", "pause", "assert"};
    return names[kind];
}
