#include "harness/cli/settings.h"

#include "archives/build_files.h"
#include "archives/pack/pack.h"
#include "base/url.h"
#include "harness/config/storage_state.h"

#include <math.h>
#include <string.h>

static const FlagId link_flags[] = {LINK_FLAGS};

static void clear_dist(void *data)
{
    NamedDist *dist = data;
    g_free(dist->name);
    g_free(dist->folder);
    g_free(dist->pack_file);
    staging_free(dist->unpacked);
}

static bool take_carried_build(NamedDist *dist, const Archive *archive, GError **error)
{
    g_autoptr(BuildFiles) files = build_files_carried(archive, error);
    if (!files || (!files->folder && !(dist->unpacked = build_files_stage(files, error))))
        return false;
    g_free(dist->folder);
    dist->folder = files->folder ? g_strdup(files->folder) : g_canonicalize_filename(dist->unpacked->path, NULL);
    dist->pack_file = g_strdup(archive->pack_file);
    return true;
}

bool settings_add_carried_dist(GArray *dists, const Archive *archive, GError **error)
{
    g_array_append_val(dists, (NamedDist){.name = g_strdup("recorded")});
    return take_carried_build(&g_array_index(dists, NamedDist, dists->len - 1), archive, error);
}

static bool unpack_if_pack(NamedDist *dist, GError **error)
{
    if (!g_file_test(dist->folder, G_FILE_TEST_IS_REGULAR) || !pack_is_zstd(dist->folder))
        return true;
    g_autoptr(Archive) archive = archive_open_without_runs(dist->folder, error);
    return archive && take_carried_build(dist, archive, error);
}

/* Not every shell expands a tilde after an '='. */
static char *expand_home(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 2, NULL) : g_strdup(path);
}

static bool add_dist(GArray *dists, const char *value, GError **error)
{
    /* An '=' after a slash is part of a path. */
    size_t name_length = strcspn(value, "=/");
    bool named = value[name_length] == '=';
    const char *path = named ? value + name_length + 1 : value;
    if (named && (name_length == 0 || !*path))
        return error_set(error, "--dist '%s' lacks a name or a folder; write --dist NAME=DIST", value);
    g_autofree char *expanded = expand_home(path);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *tidy = g_canonicalize_filename(expanded, here);
    g_autofree char *real = realpath(expanded, NULL);
    g_autofree char *raw_name = named ? g_strndup(value, name_length) : g_path_get_basename(tidy);
    NamedDist dist = {.name = g_utf8_make_valid(raw_name, -1), .folder = g_strdup(real ? real : tidy)};
    g_array_append_val(dists, dist);

    if (strlen(raw_name) > SETTINGS_MAX_NAME_BYTES)
        return error_set(error, "the name of a --dist is too long; the limit is %d bytes", SETTINGS_MAX_NAME_BYTES);
    for (guint i = 0; i + 1 < dists->len; i++)
        if (g_str_equal(g_array_index(dists, NamedDist, i).name, dist.name))
            return error_set(error, "two builds are named '%s'; name each, as in --dist base=DIST --dist new=DIST",
                             dist.name);
    return unpack_if_pack(&g_array_index(dists, NamedDist, dists->len - 1), error);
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
                            .flags = arguments_texts(arguments, FLAG_CHROME_ARG),
                            .attach = arguments_text(arguments, FLAG_ATTACH)};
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

static bool check_header(const char *header, GHashTable *seen, GError **error)
{
    static const char *const chromes_own[] = {"host",    "connection",        "content-length", "keep-alive", "te",
                                              "trailer", "transfer-encoding", "upgrade",        NULL};
    g_auto(GStrv) parts = g_strsplit(header, ":", 2);
    if (!parts[1] || !header_is_well_formed(g_strstrip(parts[0]), g_strstrip(parts[1])) ||
        !g_utf8_validate(header, -1, NULL))
        return error_set(error, "a --header is not of the form 'Name: value'; give each its own --header, on one line");
    if (!*parts[1])
        return error_set(error, "--header %s has no value; write 'Name: value', in quotes", parts[0]);
    char *name = g_ascii_strdown(parts[0], -1);
    if (!g_hash_table_add(seen, name))
        return error_set(error, "--header %s is given twice; keep one, with commas between its values", parts[0]);
    if (g_str_equal(name, "cookie"))
        return error_set(error, "--header cannot set cookies; give each as --cookie NAME=VALUE");
    if (g_strv_contains(chromes_own, name))
        return error_set(error, "--header cannot set %s, which Chrome writes itself; drop it", parts[0]);
    return true;
}

bool settings_check_login(const Arguments *arguments, GError **error)
{
    FlagId launching = arguments_has(arguments, FLAG_CHROME) ? FLAG_CHROME : FLAG_CHROME_ARG;
    if (arguments_has(arguments, FLAG_ATTACH) && arguments_has(arguments, launching))
        return error_set(error, "--attach uses a Chrome that is already running, and %s is for launching one; keep one",
                         flags[launching].name);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *header = arguments_texts(arguments, FLAG_HEADER); *header; header++)
        if (!check_header(*header, seen, error))
            return false;
    return settings_check_cookies(arguments, error);
}

static void clear_stub(void *data)
{
    Stub *stub = data;
    g_free((char *)stub->method);
    g_free((char *)stub->url);
    g_free((char *)stub->file);
}

static char *stub_file_after(const char *equals)
{
    return expand_home(equals + 1 + strspn(equals + 1, " "));
}

/* The '=' between the URL and the file, either of which may have more. */
static const char *find_stub_file(const char *call, GError **error)
{
    const char *found = NULL;
    for (const char *equals = strchr(call, '='); equals; equals = strchr(equals + 1, '=')) {
        g_autofree char *file = stub_file_after(equals);
        if (!g_file_test(file, G_FILE_TEST_IS_REGULAR))
            continue;
        if (found) {
            error_set(error, "a --stub may mean the file '%s' or '%s'; start its name with ./", found + 1, equals + 1);
            return NULL;
        }
        found = equals;
        if (file[0] == '/' || g_str_has_prefix(file, "./") || g_str_has_prefix(file, "../"))
            break;
    }
    /* What follows the last '=' of a query may be a credential, so the message leaves it out. */
    if (!found)
        error_set(error, "the --stub for %.*s does not end in the name of a file that exists; write 'METHOD URL=FILE'",
                  (int)strcspn(call, "?"), call);
    return found;
}

static bool add_stub(GArray *stubs, const char *value, GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(value));
    size_t method_length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z "-");
    if (method_length == 0 || !g_ascii_isspace(text[method_length]))
        return error_set(error, "a --stub lacks its method or URL; write 'METHOD URL=FILE', in quotes, such as "
                                "'GET https://example.com/api/new=new.json'");
    const char *call = g_strchug(text + method_length + 1), *equals = find_stub_file(call, error);
    if (!equals)
        return false;
    Stub stub = {g_ascii_strup(text, (gssize)method_length), g_strchomp(g_strndup(call, (size_t)(equals - call))),
                 stub_file_after(equals)};
    g_array_append_val(stubs, stub);
    g_autoptr(GUri) uri = url_parse(stub.url);
    return uri || stub.url[0] == '/' ||
           error_set(error, "the --stub for '%.*s' has no http or https URL; write it in full, or as a path from /",
                     (int)strcspn(stub.url, "?"), stub.url);
}

GArray *settings_stubs(const char *const *values, GError **error)
{
    g_autoptr(GArray) stubs = g_array_new(FALSE, FALSE, sizeof(Stub));
    g_array_set_clear_func(stubs, clear_stub);
    for (; *values; values++)
        if (!add_stub(stubs, *values, error))
            return NULL;
    return g_steal_pointer(&stubs);
}

bool settings_storage_state(const Arguments *arguments, SiteState **state, GError **error)
{
    const char *path = arguments_text(arguments, FLAG_STORAGE_STATE);
    if (path)
        *state = storage_state_read(path, error);
    return !path || *state;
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
