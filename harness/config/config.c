#include "harness/config/config.h"

#include "base/url.h"
#include "harness/config/cookie.h"

#include <string.h>

static const StrictMember file_members[] = {
    {"url", STRICT_TEXT, true},
    {"variants", STRICT_OBJECT, true},
    {"block", STRICT_LIST, false},
    {"ignoreLcp", STRICT_TEXT, false},
    {"gate", STRICT_TEXT, false},
    {"redact", STRICT_LIST, false},
    {0},
};

static const StrictMember variant_members[] = {
    {"cookies", STRICT_LIST, false}, {"query", STRICT_OBJECT, false}, {"build", STRICT_TEXT, false}, {0}};

typedef struct {
    Config *config;
    const char *folder;     /* the file's, absolute */
    const char *host;       /* of its url */
    ConfigVariant *variant; /* the one being read */
} Reader;

static void free_variant(void *data)
{
    ConfigVariant *variant = data;
    g_free(variant->name);
    g_free(variant->url);
    site_state_free(variant->cookies);
    g_free(variant->build);
    g_ptr_array_unref(variant->query);
    g_free(variant);
}

void config_free(Config *config)
{
    if (!config)
        return;
    g_free(config->url);
    g_ptr_array_unref(config->variants);
    g_strfreev(config->block);
    g_free(config->ignore_lcp);
    g_free(config->gate);
    g_ptr_array_unref(config->redact);
    g_free(config);
}

static bool is_same_cookie(const void *left, const void *right)
{
    const Cookie *a = left, *b = right;
    return g_str_equal(a->name, b->name) && g_str_equal(a->domain, b->domain) && g_str_equal(a->path, b->path);
}

static bool read_cookie(json_t *json, const Spot *spot, void *data, GError **error)
{
    const Reader *reader = data;
    bool expired;
    if (!cookie_read(json, spot, reader->host, reader->variant->cookies, &expired, error))
        return false;
    if (expired)
        return strict_fail(SPOT_KEY(spot, "expires"), error, "is in the past, so Chrome would drop it; remove it");
    const GPtrArray *cookies = reader->variant->cookies->cookies;
    Cookie *cookie = cookies->pdata[cookies->len - 1];
    /* A browser may hold such a cookie, but here it is a slip. */
    if (!*cookie->name)
        return strict_fail(SPOT_KEY(spot, "name"), error, "is empty; name the cookie");
    /* Without its dot, a parent domain would keep the cookie from the page, and every variant would be the same. */
    g_autofree char *dotted = g_strconcat(".", cookie->domain, NULL);
    if (g_str_has_suffix(reader->host, dotted)) {
        g_free(cookie->domain);
        cookie->domain = g_steal_pointer(&dotted);
    }
    for (guint i = 0; i + 1 < cookies->len; i++)
        if (is_same_cookie(cookies->pdata[i], cookie))
            return strict_fail(spot, error, "sets the same cookie as cookies[%u]; keep one", i);
    return true;
}

/* `url` with this parameter in place of any of its name. All else stays as it was typed. */
static char *with_param(const char *url, const char *name, const char *value)
{
    size_t location_bytes = strcspn(url, "?#"), end = strcspn(url, "#");
    GString *out = g_string_append_c(g_string_new_len(url, (gssize)location_bytes), '?');
    for (const char *at = url + location_bytes + 1; at < url + end; at += strcspn(at, "&#") + 1) {
        g_autofree char *known = g_uri_unescape_segment(at, at + strcspn(at, "=&#"), NULL);
        if (*at != '&' && g_strcmp0(known, name) != 0)
            g_string_append_c(g_string_append_len(out, at, (gssize)strcspn(at, "&#")), '&');
    }
    g_string_append_c(g_string_append_uri_escaped(out, name, NULL, FALSE), '=');
    g_string_append(g_string_append_uri_escaped(out, value, NULL, FALSE), url + end);
    return g_string_free(out, FALSE);
}

char *config_variant_url(const ConfigVariant *variant, const char *url)
{
    char *result = g_strstrip(g_strdup(url));
    for (guint i = 0; i < variant->query->len; i += 2) {
        g_autofree char *before = result;
        result = with_param(before, variant->query->pdata[i], variant->query->pdata[i + 1]);
    }
    return result;
}

static bool read_param(json_t *json, const Spot *spot, void *data, GError **error)
{
    ConfigVariant *variant = data;
    if (!strict_check(json, STRICT_WORD, spot, error))
        return false;
    if (!*spot->key)
        return strict_fail(spot, error, "has no name; name the parameter");
    g_ptr_array_add(variant->query, g_strdup(spot->key));
    g_ptr_array_add(variant->query, strict_word(json));
    return true;
}

/* A variant's name is also that of its folder in a report. */
static bool is_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at) || *at == '/')
            return false;
    size_t length = strlen(name);
    return length > strspn(name, ".") && length <= CONFIG_MAX_NAME_BYTES && *name != ' ' && name[length - 1] != ' ';
}

static char *build_folder(const json_t *json, const char *config_folder)
{
    g_autofree char *typed = strict_trimmed(json, "build");
    if (!typed)
        return NULL;
    bool is_in_home = g_str_has_prefix(typed, "~/");
    return g_canonicalize_filename(is_in_home ? typed + 2 : typed, is_in_home ? g_get_home_dir() : config_folder);
}

static bool read_variant(json_t *json, const Spot *spot, void *data, GError **error)
{
    Reader *reader = data;
    if (!is_name(spot->key))
        return strict_fail(spot, error, "cannot name a variant; give 1 to %d bytes, with no / and no space at an end",
                           CONFIG_MAX_NAME_BYTES);
    if (!strict_object(json, variant_members, spot, error))
        return false;
    ConfigVariant *variant = reader->variant = g_new(ConfigVariant, 1);
    *variant = (ConfigVariant){g_strdup(spot->key), NULL, site_state_new(), build_folder(json, reader->folder),
                               g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(reader->config->variants, variant);
    bool read = strict_each(json, "cookies", CONFIG_MAX_ITEMS, spot, read_cookie, reader, error) &&
                strict_each(json, "query", CONFIG_MAX_ITEMS, spot, read_param, variant, error);
    variant->url = config_variant_url(variant, reader->config->url);
    return read;
}

static bool check_pattern(const json_t *json, const Spot *spot, GError **error)
{
    if (!strict_check(json, STRICT_TEXT, spot, error))
        return false;
    const char *text = json_string_value(json);
    return text[strspn(text, " \t\r\n")] || strict_fail(spot, error, "is empty, and would match every URL; remove it");
}

static bool read_block(json_t *json, const Spot *spot, void *patterns, GError **error)
{
    if (!check_pattern(json, spot, error))
        return false;
    g_autofree char *pattern = g_strdup(json_string_value(json));
    g_strv_builder_add(patterns, g_strstrip(pattern));
    return true;
}

static bool read_redaction(json_t *json, const Spot *spot, void *patterns, GError **error)
{
    if (!check_pattern(json, spot, error))
        return false;
    g_autoptr(GError) failure = NULL;
    GRegex *pattern = g_regex_new(json_string_value(json), 0, 0, &failure);
    if (!pattern) {
        /* GLib's message first repeats the pattern, which says what is private. */
        const char *cause = g_strrstr(failure->message, ": ");
        return strict_fail(spot, error, "is not a regular expression (%s); correct it", cause ? cause + 2 : "PCRE");
    }
    g_ptr_array_add(patterns, pattern);
    return true;
}

static bool read_config(json_t *json, const char *path, Config *config, GError **error)
{
    const Spot *file = SPOT_KEY(NULL, path);
    if (!strict_object(json, file_members, file, error))
        return false;
    config->url = strict_trimmed(json, "url");
    config->ignore_lcp = strict_trimmed(json, "ignoreLcp");
    config->gate = strict_trimmed(json, "gate");
    g_autofree char *host = config->url ? url_host(config->url) : NULL;
    if (!host)
        return strict_fail(SPOT_KEY(file, "url"), error,
                           "is not an http or https URL; write it as https://example.com/");
    if (!json_object_size(json_object_get(json, "variants")))
        return strict_fail(SPOT_KEY(file, "variants"), error, "is empty; add one, such as \"base\": {}");

    g_autofree char *absolute = g_canonicalize_filename(path, NULL), *folder = g_path_get_dirname(absolute);
    g_autoptr(GStrvBuilder) block = g_strv_builder_new();
    bool read = strict_each(json, "variants", CONFIG_MAX_VARIANTS, file, read_variant,
                            &(Reader){config, folder, host, NULL}, error) &&
                strict_each(json, "block", CONFIG_MAX_ITEMS, file, read_block, block, error) &&
                strict_each(json, "redact", CONFIG_MAX_ITEMS, file, read_redaction, config->redact, error);
    config->block = g_strv_builder_end(block);
    return read;
}

Config *config_read(const char *path, GError **error)
{
    g_autoptr(json_t) json = strict_load(path, CONFIG_MAX_MB, error);
    g_autoptr(Config) config = g_new0(Config, 1);
    config->variants = g_ptr_array_new_with_free_func(free_variant);
    config->redact = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    return json && read_config(json, path, config, error) ? g_steal_pointer(&config) : NULL;
}

const ConfigVariant *config_variant(const Config *config, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < config->variants->len; i++) {
        const ConfigVariant *variant = config->variants->pdata[i];
        if (name ? g_str_equal(variant->name, name) : config->variants->len == 1)
            return variant;
        g_string_append_printf(names, "%s%s", i ? ", " : "", variant->name);
    }
    if (name)
        error_set(error, "the config has no variant '%s'; give --variant one of: %s", name, names->str);
    else
        error_set(error, "the config has several variants; give --variant one of: %s", names->str);
    return NULL;
}
