#include "archives/selection.h"

#include "archives/request.h"
#include "base/url.h"

#include <string.h>

enum { NUMBERS_SHOWN = 20 };

guint selection_count(const Archive *archive)
{
    return archive->entries->len + archive->sockets->len;
}

Listed selection_at(const Archive *archive, guint number)
{
    if (number > archive->entries->len) {
        const Socket *socket = archive->sockets->pdata[number - 1 - archive->entries->len];
        return (Listed){
            number, NULL, socket, "GET", socket->url, "WebSocket", socket->status, socket->body, socket->body_bytes};
    }
    const Entry *entry = archive->entries->pdata[number - 1];
    return (Listed){number,        entry,       NULL,
                    entry->method, entry->url,  entry->type,
                    entry->status, entry->body, entry->body ? entry->body_bytes : 0};
}

/* An archive has a WebSocket's URL with http for ws. */
static char *as_http(const char *text)
{
    bool is_socket = g_ascii_strncasecmp(text, "ws://", 5) == 0 || g_ascii_strncasecmp(text, "wss://", 6) == 0;
    return is_socket ? g_strconcat("http", text + 2, NULL) : g_strdup(text);
}

static char *read_host(const char *given)
{
    g_autofree char *text = g_strstrip(as_http(given));
    const char *name = text + strspn(text, "*.");
    if (g_hostname_is_ip_address(name))
        return g_ascii_strdown(name, -1);
    g_autofree char *url = g_strconcat(strstr(name, "://") ? "" : "http://", name, NULL);
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri || strlen(g_uri_get_path(uri)) > 1 || strpbrk(g_uri_get_host(uri), "*, "))
        return NULL;
    g_autofree char *host = g_uri_unescape_string(g_uri_get_host(uri), NULL);
    return host ? g_hostname_to_ascii(host) : NULL;
}

GPtrArray *selection_read_hosts(const char *const *texts, GError **error)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    for (; texts && *texts; texts++) {
        char *host = read_host(*texts);
        if (!host) {
            g_autofree char *shown = url_for_message(*texts);
            error_set(error, "'%s' is not a host; give one name with no path, such as cdn.example.com", shown);
            return NULL;
        }
        g_ptr_array_add(hosts, host);
    }
    return g_steal_pointer(&hosts);
}

bool selection_host_is_in(const char *host, const char *domain)
{
    if (!host || !g_str_has_suffix(host, domain))
        return false;
    size_t start = strlen(host) - strlen(domain);
    return start == 0 || (host[start - 1] == '.' && !g_hostname_is_ip_address(host));
}

bool selection_url_has(const char *url, const char *text)
{
    g_autofree char *sought = as_http(text);
    if (strstr(url, sought))
        return true;
    const char *authority = strstr(url, "://");
    g_autofree char *origin =
        authority ? g_strndup(url, (size_t)(authority + 3 - url) + strcspn(authority + 3, "/?")) : NULL;
    g_autofree char *decoded = strchr(url, '%') ? g_uri_unescape_string(url, NULL) : NULL;
    return (origin && strcasestr(origin, sought)) || (decoded && strstr(decoded, sought));
}

static bool is_same_word(const char *word, const char *given)
{
    return g_ascii_strcasecmp(word, given) == 0;
}

/* `status` has three digits. */
static bool is_status(const char *status, const char *given)
{
    if (g_str_equal(given, "0") || is_same_word(given, "failed"))
        return g_str_equal(status, "000");
    for (size_t i = 0; i < 3; i++)
        if (given[i] != status[i] && g_ascii_tolower(given[i]) != 'x')
            return false;
    return true;
}

static bool check_statuses(const char *const *statuses, GError **error)
{
    for (; statuses && *statuses; statuses++)
        if (!g_regex_match_simple("^(0|failed|[1-9][0-9x]{2})\\z", *statuses, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return error_set(error, "'%s' is not a status; give one such as 404 or 4xx, or 0 for a failure", *statuses);
    return true;
}

static bool suits_one(const char *value, const char *const *given, bool (*suits)(const char *, const char *))
{
    for (const char *const *each = given; each && *each; each++)
        if (suits(value, *each))
            return true;
    return !given || !*given;
}

GArray *selection_list(const Archive *archive, const Filter *filter, GError **error)
{
    g_autoptr(GPtrArray) hosts = selection_read_hosts(filter->hosts, error);
    if (!hosts || !check_statuses(filter->statuses, error))
        return NULL;
    g_ptr_array_add(hosts, NULL);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Listed));
    for (guint number = 1; number <= selection_count(archive); number++) {
        Listed listed = selection_at(archive, number);
        g_autofree char *host = hosts->pdata[0] ? url_host(listed.url) : NULL;
        char status[16];
        g_snprintf(status, sizeof status, "%03d", listed.status);
        if (suits_one(listed.url, filter->texts, selection_url_has) &&
            suits_one(host, (const char *const *)hosts->pdata, selection_host_is_in) &&
            suits_one(listed.type, filter->types, is_same_word) &&
            suits_one(listed.method, filter->methods, is_same_word) && suits_one(status, filter->statuses, is_status))
            g_array_append_val(list, listed);
    }
    return list;
}

/* Ways to compare URLs, from the strictest. */
typedef enum { BY_TEXT, BY_KEY, BY_PART, BY_COUNT } Likeness;

/* The Listed * that `given` names in that way. */
static GPtrArray *find_like(const Archive *archive, const GArray *list, const char *given, Likeness likeness)
{
    g_autofree char *http = as_http(given);
    g_autoptr(GUri) uri = url_parse(http);
    g_autofree char *normal = uri ? g_uri_to_string(uri) : NULL;
    g_autofree char *url = request_scrub_url(archive, http);
    g_autofree char *key = normal && likeness == BY_KEY ? request_key(archive, "GET", normal) : NULL;
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < list->len; i++) {
        Listed *listed = &g_array_index(list, Listed, i);
        g_autofree char *its_key = key ? request_key(archive, "GET", listed->url) : NULL;
        if (likeness == BY_TEXT  ? g_str_equal(listed->url, url)
            : likeness == BY_KEY ? key && g_str_equal(its_key, key)
                                 : *url && selection_url_has(listed->url, url))
            g_ptr_array_add(found, listed);
    }
    return found;
}

/* A preflight, a HEAD or a failed try beside the answer leaves no doubt. */
static const Listed *choose(const GPtrArray *found, GError **error)
{
    const Listed *chosen = found->pdata[0];
    bool in_doubt = false;
    g_autoptr(GString) numbers = g_string_new(NULL);
    for (guint i = 0; i < found->len; i++) {
        const Listed *listed = found->pdata[i];
        in_doubt |= !g_str_equal(listed->url, chosen->url) ||
                    (listed->body_bytes && chosen->body_bytes && !g_str_equal(listed->body, chosen->body));
        if (listed->body_bytes && !chosen->body_bytes)
            chosen = listed;
        if (i <= NUMBERS_SHOWN)
            g_string_append_printf(numbers, i == NUMBERS_SHOWN ? ", ..." : i ? ", %u" : "%u", listed->number);
    }
    if (in_doubt)
        error_set(error, "%u entries have that URL: %s; give one of these numbers", found->len, numbers->str);
    return in_doubt ? NULL : chosen;
}

const Listed *selection_find(const Archive *archive, const GArray *list, const char *given, GError **error)
{
    bool is_number = !given[strspn(given, G_CSET_DIGITS)];
    guint64 number = g_ascii_strtoull(given, NULL, 10);
    for (guint i = 0; is_number && i < list->len; i++)
        if (g_array_index(list, Listed, i).number == number)
            return &g_array_index(list, Listed, i);
    for (Likeness likeness = 0; !is_number && likeness < BY_COUNT; likeness++) {
        g_autoptr(GPtrArray) found = find_like(archive, list, given, likeness);
        if (found->len)
            return choose(found, error);
    }
    g_autofree char *shown = url_for_message(given);
    error_set(error, "no entry%s has the %s %s; inspect --entries lists them, from 1 to %u",
              list->len < selection_count(archive) ? " that the filters leave" : "", is_number ? "number" : "URL",
              shown, selection_count(archive));
    return NULL;
}
