#include "harness/cli/scaling.h"

#include <math.h>
#include <string.h>

#define USUAL_NETWORKS "slow,4g,far"
#define USUAL_CPUS "1x,4x"

/* With one of these, a preset's name would no longer say what a cell ran on. */
static const FlagId describing[] = {FLAG_BANDWIDTH,   FLAG_RTT,     FLAG_LINK_TRACE,
                                    FLAG_NO_THROTTLE, FLAG_NETWORK, FLAG_NONE};

/* The first of `list` that was given, or FLAG_NONE. */
static FlagId first_given(const Arguments *arguments, const FlagId *list)
{
    while (*list && !arguments_has(arguments, *list))
        list++;
    return *list;
}

static bool add_item(Axes *axes, const char *item, GError **error)
{
    size_t length = strlen(item);
    g_autofree char *number = g_strndup(item, length - 1);
    double factor = g_ascii_tolower(item[length - 1]) == 'x' ? arguments_read_number(number, false) : NAN;
    g_autoptr(GError) cause = NULL;
    if (g_ascii_strcasecmp(item, AXES_CUSTOM) != 0 && isnan(arguments_read_number(item, false)) &&
        (isnan(factor) ? axes_add_network(axes, item, &cause) : axes_add_cpu(axes, factor, &cause)))
        return true;
    return error_set(error,
                     "--sweep cannot have '%s'%s%s; list presets, recorded and CPU factors, as in slow,far,1x,4x", item,
                     cause ? ": " : "", cause ? cause->message : "");
}

static bool add_list(Axes *axes, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit_set(list, ", ", -1);
    for (char **item = items; *item; item++)
        if (**item && !add_item(axes, *item, error))
            return false;
    return true;
}

/* An axis that the list leaves out has the one value that the other flags give it. */
static bool fill_axes(const Arguments *arguments, Axes *axes, GError **error)
{
    FlagId link = first_given(arguments, describing);
    bool has_cpu = arguments_has(arguments, FLAG_CPU);
    if (!*arguments_text(arguments, FLAG_SWEEP)) {
        add_list(axes, link ? "" : USUAL_NETWORKS, NULL);
        add_list(axes, has_cpu ? "" : USUAL_CPUS, NULL);
    }
    if (!axes->networks->len && !axes->cpus->len)
        return error_set(error, "--sweep has nothing to vary; list networks or CPU factors, as in slow,far,1x,4x");
    if (axes->networks->len && link)
        return error_set(error, "--sweep names networks, and %s would replace them; drop it, or list only CPU factors",
                         flags[link].name);
    if (axes->cpus->len && has_cpu)
        return error_set(error,
                         "--sweep names CPU factors, and --cpu would replace them; drop it, or list only networks");
    const char *only = link == FLAG_NETWORK ? arguments_text(arguments, FLAG_NETWORK)
                       : link               ? AXES_CUSTOM
                                            : AXES_RECORDED;
    return (axes->networks->len || axes_add_network(axes, only, error)) &&
           (axes->cpus->len || axes_add_cpu(axes, arguments_number(arguments, FLAG_CPU, 1), error));
}

static bool has_recorded_cell(const Axes *axes)
{
    for (guint i = 0; i < axes->cpus->len; i++)
        if (g_array_index(axes->cpus, double, i) == 1)
            return g_ptr_array_find_with_equal_func(axes->networks, AXES_RECORDED, g_str_equal, NULL);
    return false;
}

bool scaling_axes(const Arguments *arguments, Axes **axes, GError **error)
{
    if (!arguments_has(arguments, FLAG_SWEEP))
        return true;
    *axes = axes_new();
    if (!add_list(*axes, arguments_text(arguments, FLAG_SWEEP), error) || !fill_axes(arguments, *axes, error))
        return false;
    return !arguments_has(arguments, FLAG_CALIBRATE) || has_recorded_cell(*axes) ||
           error_set(error, "--calibrate checks the recorded network at 1x, which this sweep lacks; add it, as in "
                            "--sweep recorded,slow,far, or calibrate first");
}

bool scaling_share(const Arguments *arguments, Share *share, GError **error)
{
    const char *text = arguments_text(arguments, FLAG_SHARD);
    if (!text)
        return true;
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    guint64 index, count;
    if (!parts[1] || !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 1, SHARE_MAX_COUNT, &count, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[0]), 10, 1, count, &index, NULL))
        return error_set(error, "--shard cannot be '%s'; give I/N, such as 2/4, with I from 1 to N and N up to %d",
                         text, SHARE_MAX_COUNT);
    *share = (Share){(guint)index, (guint)count};
    FlagId final = first_given(arguments, (const FlagId[]){FLAG_EXIT_CODE, FLAG_REPORT, FLAG_MARKDOWN, FLAG_NONE});
    if (final)
        return error_set(error, "a shard has no verdict of its own; give %s to 'reprise merge'", flags[final].name);
    if (arguments_has(arguments, FLAG_CALIBRATE))
        return error_set(error, "a calibration is of one machine; run --calibrate without --shard");
    return arguments_has(arguments, FLAG_SWEEP) || !arguments_has(arguments, FLAG_MAX_TIME) ||
           error_set(error, "shards share a fixed number of pairs; give --runs in place of --max-time");
}
