#include "browser/attach/endpoint.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#define PORT_FILE "DevToolsActivePort"
#define LOOPBACK "127.0.0.1"

enum { PORT_FILE_MAX = 4096 };

/* User data folders: below a folder of settings, and below the home folder for snap and flatpak. */
#define BROWSERS "{google-chrome*,chromium*,microsoft-edge*,BraveSoftware/*,vivaldi*,opera*,thorium}"
#define PACKAGED \
    "{snap/chromium/common/chromium,snap/*/{common,current}/.config/" BROWSERS ",.var/app/*/config/" BROWSERS "}"

static void free_endpoint(void *data)
{
    Endpoint *endpoint = data;
    g_free(endpoint->host);
    g_free(endpoint->path);
    g_free(endpoint->file);
    g_free(endpoint);
}

static void add(GPtrArray *endpoints, Endpoint endpoint)
{
    endpoint.host = g_strdup(endpoint.host);
    endpoint.path = g_strdup(endpoint.path);
    endpoint.file = g_strdup(endpoint.file);
    g_ptr_array_add(endpoints, g_memdup2(&endpoint, sizeof endpoint));
}

static int parse_port(const char *text)
{
    guint64 port = 0;
    return g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT16, &port, NULL) ? (int)port : 0;
}

/* It holds a port and a path, on a line each. */
static bool add_file(GPtrArray *endpoints, const char *file, GError **error)
{
    struct stat about;
    g_autofree char *text = NULL;
    if (stat(file, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > PORT_FILE_MAX ||
        !g_file_get_contents(file, &text, NULL, NULL))
        return error_set(error, "cannot read %s, so that Chrome takes no connections; " ENDPOINT_CURE, file);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 3);
    int port = g_strv_length(lines) >= 2 ? parse_port(g_strstrip(lines[0])) : 0;
    if (!port || !g_regex_match_simple("^/[!-~]*$", g_strstrip(lines[1]), G_REGEX_RAW, 0))
        return error_set(error, "%s does not hold a port and a path; " ENDPOINT_CURE, file);
    add(endpoints, (Endpoint){LOOPBACK, port, lines[1], (char *)file, about.st_mtime});
    return true;
}

static void add_matches(GPtrArray *endpoints, const char *root, const char *folders)
{
    if (!root || !*root)
        return;
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (; *root; root++)
        g_string_append_printf(pattern, strchr("\\*?[{", *root) ? "\\%c" : "%c", *root);
    g_string_append_printf(pattern, "/%s/" PORT_FILE, folders);
    glob_t found = {0};
    glob(pattern->str, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_file(endpoints, found.gl_pathv[i], NULL);
    globfree(&found);
}

static int newest_first(const void *left, const void *right)
{
    gint64 a = (*(Endpoint *const *)left)->written_s, b = (*(Endpoint *const *)right)->written_s;
    return (a < b) - (a > b);
}

static bool add_usual(GPtrArray *endpoints, GError **error)
{
    add_matches(endpoints, g_getenv("CHROME_CONFIG_HOME"), BROWSERS);
    add_matches(endpoints, g_get_user_config_dir(), BROWSERS);
    add_matches(endpoints, g_get_home_dir(), PACKAGED);
    g_ptr_array_sort(endpoints, newest_first);
    return endpoints->len > 0 ||
           error_set(error, "no Chrome takes connections, as no usual user data folder has a " PORT_FILE
                            "; " ENDPOINT_CURE ", or give --attach its folder or port");
}

/* The address is not repeated, as it may hold a token. */
static bool add_address(GPtrArray *endpoints, const char *address, GError **error)
{
    bool has_scheme = strstr(address, "://") != NULL;
    const char *start = has_scheme ? "" : strchr(address, ':') ? "http://" : "http://" LOOPBACK ":";
    g_autofree char *url = g_strconcat(start, address, NULL);
    g_autoptr(GUri) uri =
        g_regex_match_simple("^[!-~]+\\z", url, G_REGEX_RAW, 0) ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    bool is_socket = uri && g_str_equal(g_uri_get_scheme(uri), "ws");
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_port(uri) == 0 ||
        (!has_scheme && g_uri_get_port(uri) < 0))
        return error_set(error, "--attach names no folder and no address; give Chrome's user data folder, its port, "
                                "HOST:PORT, or an http:// or ws:// address");
    if (!is_socket && !g_str_equal(g_uri_get_scheme(uri), "http"))
        return error_set(error,
                         "--attach cannot speak %s; give an http:// or ws:// address, through a tunnel if need be",
                         g_uri_get_scheme(uri));
    const char *query = g_uri_get_query(uri), *path = *g_uri_get_path(uri) ? g_uri_get_path(uri) : "/";
    g_autofree char *target = is_socket && (query || path[1]) ? g_strjoin("?", path, query, NULL) : NULL;
    int port = g_uri_get_port(uri) < 0 ? 80 : g_uri_get_port(uri);
    add(endpoints, (Endpoint){.host = (char *)g_uri_get_host(uri), .port = port, .path = target});
    return true;
}

static bool add_given(GPtrArray *endpoints, const char *address, GError **error)
{
    if (parse_port(address) || !g_file_test(address, G_FILE_TEST_EXISTS))
        return add_address(endpoints, address, error);
    g_autofree char *inside = g_build_filename(address, PORT_FILE, NULL);
    return add_file(endpoints, g_file_test(address, G_FILE_TEST_IS_DIR) ? inside : address, error);
}

GPtrArray *endpoints_find(const char *address, GError **error)
{
    g_autoptr(GPtrArray) endpoints = g_ptr_array_new_with_free_func(free_endpoint);
    /* A shell leaves the tilde of --attach=~/folder as it is. */
    g_autofree char *given =
        g_str_has_prefix(address, "~/") ? g_build_filename(g_get_home_dir(), address + 1, NULL) : g_strdup(address);
    bool found = *g_strstrip(given) ? add_given(endpoints, given, error) : add_usual(endpoints, error);
    return found ? g_steal_pointer(&endpoints) : NULL;
}
