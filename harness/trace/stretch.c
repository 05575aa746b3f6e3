#include "harness/trace/stretch.h"

static const Phase *phase_at(const Workload *workload, guint index)
{
    return &g_array_index(workload->phases, Phase, index);
}

static char *join_names(Stretch stretch, const char *separator)
{
    GString *names = g_string_new(NULL);
    for (guint i = stretch.first; i <= stretch.last; i++)
        g_string_append_printf(names, "%s%s", i > stretch.first ? separator : "", phase_at(stretch.workload, i)->name);
    return g_string_free(names, FALSE);
}

bool stretch_choose(const Workload *workload, const char *phase, Stretch *stretch, GError **error)
{
    *stretch = (Stretch){0};
    for (guint i = 0; workload && i < workload->phases->len; i++)
        if (phase ? g_str_equal(phase_at(workload, i)->name, phase) : phase_at(workload, i)->is_measured)
            *stretch = (Stretch){workload, stretch->workload ? stretch->first : i, i};
    if (stretch->workload || !workload || g_strcmp0(phase, "load") == 0)
        return true;
    g_autofree char *names = join_names((Stretch){workload, 0, workload->phases->len - 1}, ", ");
    if (!phase)
        return error_set(error, "the workload %s measures no phase; give --phase with one of: %s", workload->name,
                         names);
    return error_set(error, "the workload %s has no phase '%s'; give load, or one of: %s", workload->name, phase,
                     names);
}

char *stretch_name(Stretch stretch)
{
    return stretch.workload ? join_names(stretch, "+") : NULL;
}
