#include "harness/why/kinship.h"

#include "proxy/dist.h"

#include <string.h>

enum { MOST_NAME_CHARACTERS = 48, HASH_CHARACTERS = 8 };

static const char *path_in(const char *url)
{
    const char *host = strstr(url, "://");
    host = host ? host + strlen("://") : url;
    return host + strcspn(host, "/?#");
}

/* An image service, such as /_next/image?url=, has one path for all. So the picture's own path stands in. */
static char *path_of(const RunRequest *request)
{
    const char *query = g_strcmp0(request->type, "Image") == 0 ? strchr(request->url, '?') : NULL;
    g_autoptr(GHashTable) params = query ? g_uri_parse_params(query + 1, -1, "&", G_URI_PARAMS_NONE, NULL) : NULL;
    const char *source = params ? g_hash_table_lookup(params, "url") : NULL;
    bool is_picture = source && g_regex_match_simple("^[^?#]*\\.(avif|gif|jpe?g|png|svg|webp)($|[?#])", source,
                                                     G_REGEX_CASELESS | G_REGEX_RAW, 0);
    const char *path = path_in(is_picture ? source : request->url);
    return g_strndup(path, strcspn(path, "?#"));
}

/* A word with a digit, or with a capital after its first letter. Plain words in camel case are lost too. */
static void append_without_ids(GString *key, const char *text)
{
    while (*text && *text != '?' && *text != '#') {
        size_t length = 0;
        bool is_id = false;
        for (; g_ascii_isalnum(text[length]); length++)
            is_id |= g_ascii_isdigit(text[length]) || (length && g_ascii_isupper(text[length]));
        if (!is_id && (length || !strchr("-_.", *text)))
            g_string_append_len(key, text, (gssize)MAX(length, 1));
        text += MAX(length, 1);
    }
}

static void append_without_versions(GString *key, const char *query)
{
    g_auto(GStrv) params = g_strsplit_set(query, "?&", -1);
    for (char **param = params; *param; param++) {
        const char *value = strchr(*param, '=') ? strchr(*param, '=') + 1 : *param;
        if (value[strspn(value, "0123456789abcdef.")])
            g_string_append_printf(key, "&%s", *param);
    }
}

static bool is_code(const RunRequest *request)
{
    return g_strcmp0(request->type, "Script") == 0 || g_strcmp0(request->type, "Stylesheet") == 0;
}

/* Nuxt and SvelteKit name a chunk by its hash alone, which dist_unhashed knows only after a stem. */
static bool is_bare_hash(const char *name)
{
    g_autofree char *stemmed = g_strconcat("-", name, NULL);
    g_autofree char *unhashed = dist_unhashed(stemmed);
    return *unhashed == '.';
}

/* A name that a person chose is kept, in camel case too. A number, as webpack and Turbopack give, is not. */
static void append_shape(GString *key, const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    g_autofree char *folder = g_strndup(path, (size_t)(name - path));
    g_autofree char *stem = dist_unhashed(name);
    bool is_hashed = !g_str_equal(stem, name);
    append_without_ids(key, folder);
    if (strchr(stem, '.') && (g_ascii_isdigit(*stem) || (!is_hashed && is_bare_hash(name)))) {
        g_string_append_printf(key, "#%s", strrchr(stem, '.'));
    } else if (is_hashed) {
        g_string_append_printf(key, "#%s", stem);
    } else {
        size_t length = strcspn(name, "-_.");
        g_string_append_len(key, name, (gssize)length);
        append_without_ids(key, name + length);
    }
}

char *kinship_key(const RunRequest *request, Kin kin)
{
    const char *url = request->url, *query = url + strcspn(url, "?#");
    g_autofree char *path = path_of(request);
    g_autofree char *unhashed = kin == KIN_NAME ? dist_name(path) : dist_unhashed(path);
    /* Two calls are not one for ending in the same word, nor two pictures for having no name but a hash. */
    if ((kin == KIN_NAME && (*unhashed == '.' || !strchr(unhashed, '.'))) || (kin == KIN_SHAPE && !is_code(request)))
        return NULL;
    GString *key = g_string_new(request->method);
    g_string_append_c(key, ' ');
    if (kin < KIN_PATH)
        g_string_append_len(key, url, path_in(url) - url);
    if (kin == KIN_SHAPE)
        append_shape(key, path);
    else
        g_string_append(key, unhashed);
    if (kin == KIN_UNHASHED)
        g_string_append(key, query);
    if (kin == KIN_VERSION)
        append_without_versions(key, query);
    return g_string_free(key, FALSE);
}

char *kinship_bold_key(const RunRequest *request)
{
    g_autofree char *path = path_of(request);
    char *extension = strrchr(path, '.');
    if (!extension || extension - path <= HASH_CHARACTERS || !strchr("-./", extension[-HASH_CHARACTERS - 1]) ||
        strspn(extension - HASH_CHARACTERS, "abcdefghijklmnopqrstuvwxyz_-") != HASH_CHARACTERS || dist_is_hashed(path))
        return NULL;
    memset(extension - HASH_CHARACTERS, 'X', HASH_CHARACTERS);
    return kinship_key(&(RunRequest){.method = request->method, .url = path, .type = request->type}, KIN_SHAPE);
}

char *kinship_loose_key(const RunRequest *request)
{
    GString *key = g_string_new(request->method);
    g_string_append_c(key, ' ');
    append_without_ids(key, request->url);
    return g_string_free(key, FALSE);
}

static char *whole_name(const RunRequest *request)
{
    g_autofree char *path = path_of(request);
    g_autofree char *name = dist_name(path);
    if (strlen(path) <= 1)
        return g_strndup(request->url, strcspn(request->url, "?#"));
    if (*name == '.')
        return g_path_get_basename(path);
    return strchr(name, '.') ? g_steal_pointer(&name) : g_steal_pointer(&path);
}

char *kinship_name(const RunRequest *request)
{
    g_autofree char *whole = whole_name(request);
    g_autofree char *name = g_utf8_make_valid(whole, -1);
    glong over = g_utf8_strlen(name, -1) - MOST_NAME_CHARACTERS;
    bool is_get = g_str_equal(request->method, "GET");
    return g_strdup_printf("%.16s%s%s%s", is_get ? "" : request->method, is_get ? "" : " ", over > 0 ? "..." : "",
                           g_utf8_offset_to_pointer(name, MAX(over, 0)));
}
