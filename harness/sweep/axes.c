#include "harness/sweep/axes.h"

#include "base/samples.h"

#include <math.h>

Axes *axes_new(void)
{
    Axes axes = {g_ptr_array_new_with_free_func(g_free), samples_new()};
    return g_memdup2(&axes, sizeof axes);
}

void axes_free(Axes *axes)
{
    if (!axes)
        return;
    g_ptr_array_unref(axes->networks);
    g_array_unref(axes->cpus);
    g_free(axes);
}

bool axes_is_preset(const char *network)
{
    return !g_str_equal(network, AXES_RECORDED) && !g_str_equal(network, AXES_CUSTOM);
}

bool axes_add_network(Axes *axes, const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    Conditions scratch = conditions_recorded();
    if (axes_is_preset(lower) && !conditions_apply_preset(&scratch, name, error))
        return false;
    if (g_ptr_array_find_with_equal_func(axes->networks, lower, g_str_equal, NULL))
        return error_set(error, "%s is there twice", lower);
    g_ptr_array_add(axes->networks, g_steal_pointer(&lower));
    return true;
}

bool axes_add_cpu(Axes *axes, double factor, GError **error)
{
    if (!(factor >= 1 && factor <= AXES_MAX_CPU))
        return error_set(error, "a CPU factor must be from 1x to %dx", AXES_MAX_CPU);
    for (guint i = 0; i < axes->cpus->len; i++)
        if (fabs(g_array_index(axes->cpus, double, i) - factor) < 0.005)
            return error_set(error, "%gx is there twice", factor);
    if (axes->cpus->len == AXES_MAX_CPUS)
        return error_set(error, "there may be at most %d CPU factors", AXES_MAX_CPUS);
    samples_add(axes->cpus, factor);
    return true;
}
