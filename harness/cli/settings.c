#include "harness/cli/settings.h"

#include <math.h>
#include <string.h>

static const FlagId link_flags[] = {LINK_FLAGS};

static void clear_dist(void *data)
{
    NamedDist *dist = data;
    g_free(dist->name);
    g_free(dist->folder);
}

static bool add_dist(GArray *dists, const char *value, GError **error)
{
    /* An '=' after a slash is part of a path. */
    size_t name_length = strcspn(value, "=/");
    bool named = value[name_length] == '=';
    const char *path = named ? value + name_length + 1 : value;
    if (named && (name_length == 0 || !*path))
        return error_set(error, "--dist '%s' lacks a name or a folder; write --dist NAME=DIST", value);
    /* Not every shell expands a tilde after the '='. */
    g_autofree char *expanded =
        g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 2, NULL) : g_strdup(path);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *tidy = g_canonicalize_filename(expanded, here);
    g_autofree char *real = realpath(expanded, NULL);
    g_autofree char *raw_name = named ? g_strndup(value, name_length) : g_path_get_basename(tidy);
    NamedDist dist = {g_utf8_make_valid(raw_name, -1), g_strdup(real ? real : tidy)};
    g_array_append_val(dists, dist);

    if (strlen(raw_name) > SETTINGS_MAX_NAME_BYTES)
        return error_set(error, "the name of a --dist is too long; the limit is %d bytes", SETTINGS_MAX_NAME_BYTES);
    for (guint i = 0; i + 1 < dists->len; i++)
        if (g_str_equal(g_array_index(dists, NamedDist, i).name, dist.name))
            return error_set(error, "two builds are named '%s'; name each, as in --dist base=DIST --dist new=DIST",
                             dist.name);
    return true;
}

GArray *settings_dists(const char *const *values, GError **error)
{
    g_autoptr(GArray) dists = g_array_new(FALSE, FALSE, sizeof(NamedDist));
    g_array_set_clear_func(dists, clear_dist);
    for (; *values; values++) {
        if (dists->len == SETTINGS_MAX_DISTS) {
            error_set(error, "--dist is given too often; compare at most %d builds at once", SETTINGS_MAX_DISTS);
            return NULL;
        }
        if (!add_dist(dists, *values, error))
            return NULL;
    }
    return g_steal_pointer(&dists);
}

bool settings_tolerance(const char *text, Tolerance *tolerance, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 2);
    double percent = parts[0] ? arguments_read_number(g_strstrip(parts[0]), true) : NAN;
    double ms = parts[0] && parts[1] ? arguments_read_number(g_strstrip(parts[1]), false)
                                     : percent * TOLERANCE_MS / TOLERANCE_PERCENT;
    if (!(percent >= 0 && percent <= 100 && ms >= 0 && ms <= 60000))
        return error_set(error,
                         "--tolerance cannot be '%s'; give PERCENT (0 to 100) or PERCENT,MS (0 to 60000), such "
                         "as 5 or 5,20",
                         text);
    *tolerance = (Tolerance){percent, ms};
    return true;
}

bool settings_name_link(const Arguments *arguments)
{
    for (size_t i = 0; i < G_N_ELEMENTS(link_flags); i++)
        if (arguments_has(arguments, link_flags[i]))
            return true;
    return false;
}

bool settings_conditions(const Arguments *arguments, Conditions *conditions, LinkTrace **trace, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(link_flags); i++)
        if (!arguments_exclude(arguments, FLAG_NO_THROTTLE, link_flags[i], error))
            return false;
    if (!arguments_exclude(arguments, FLAG_LINK_TRACE, FLAG_BANDWIDTH, error) ||
        !arguments_exclude(arguments, FLAG_QUEUE, FLAG_WIRE, error))
        return false;

    *conditions = conditions_recorded();
    conditions->unthrottled = arguments_has(arguments, FLAG_NO_THROTTLE);
    conditions->bandwidth_mbps = arguments_number(arguments, FLAG_BANDWIDTH, NAN);
    conditions->uplink_mbps = arguments_number(arguments, FLAG_UPLINK, NAN);
    conditions->rtt_ms = arguments_number(arguments, FLAG_RTT, NAN);
    conditions->queue_ms = arguments_number(arguments, FLAG_QUEUE, NAN);
    conditions->wire_kb = arguments_number(arguments, FLAG_WIRE, NAN);
    conditions->loss_percent = arguments_number(arguments, FLAG_LOSS, NAN);
    const char *preset = arguments_text(arguments, FLAG_NETWORK), *path = arguments_text(arguments, FLAG_LINK_TRACE);
    if (preset && !conditions_apply_preset(conditions, preset, error))
        return false;
    if (path)
        conditions->trace = *trace = link_trace_read(path, error);
    return !path || *trace;
}

BrowserOptions settings_browser(const Arguments *arguments)
{
    return (BrowserOptions){.path = arguments_text(arguments, FLAG_CHROME),
                            .flags = arguments_texts(arguments, FLAG_CHROME_ARG)};
}

bool settings_check_cookies(const Arguments *arguments, GError **error)
{
    /* The message leaves the value out: it is a credential, and errors end up in logs. */
    for (const char *const *cookie = arguments_texts(arguments, FLAG_COOKIE); *cookie; cookie++)
        if (!g_regex_match_simple("^ *[^\\x00-\\x20\\x7f;=]+ *=[^\\x00-\\x1f\\x7f;]*\\z", *cookie, G_REGEX_RAW, 0))
            return error_set(error, "a --cookie is not of the form NAME=VALUE; give each cookie its own --cookie, "
                                    "without semicolons");
    return true;
}

bool settings_patience(const Arguments *arguments, double *settle_ms, double *timeout_ms, GError **error)
{
    *settle_ms = arguments_number(arguments, FLAG_SETTLE, *settle_ms);
    *timeout_ms = 1000 * arguments_number(arguments, FLAG_TIMEOUT, *timeout_ms / 1000);
    if (*settle_ms >= *timeout_ms)
        return error_set(error, "no load can be quiet for %g ms within %g s; lower --settle or raise --timeout",
                         *settle_ms, *timeout_ms / 1000);
    return true;
}
