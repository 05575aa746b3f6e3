#include "modules/maps/source.h"

#include "base/budget.h"
#include "base/log.h"

#include <string.h>

#define PACKAGES "node_modules/"

struct Sources {
    GHashTable *by_file; /* to SourceFile *, which it owns */
    GHashTable *holders; /* a name, to the key in `by_file` of the file that has it */
    GStringChunk *texts; /* every name that was ever given */
    bool keeps_origins;
};

/* A source's URL, taken apart. */
typedef struct {
    char *space; /* the namespace or host after a scheme; NULL if there is no scheme */
    char *path;
} Located;

static void located_clear(Located *located)
{
    g_free(located->space);
    g_free(located->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Located, located_clear)

static bool is_absolute(const char *path)
{
    return *path == '/' || (g_ascii_isalpha(*path) && g_str_has_prefix(path + 1, ":/"));
}

/* What follows webpack's loaders. A '!' may as well be part of a file's name. */
static char *skip_loaders(char *path)
{
    char *bang = strrchr(path, '!');
    if (!bang)
        return path;
    bool is_resource = g_str_has_prefix(bang, "!./") || g_str_has_prefix(bang, "!../") || is_absolute(bang + 1) ||
                       (bang[1] && g_strstr_len(path, bang - path, "-loader"));
    return is_resource ? bang + 1 : path;
}

static Located locate(const char *url)
{
    Located located = {0};
    g_autofree char *copy = g_strdelimit(g_strdup(url), "\\", '/');
    char *path = copy;
    /* A sourceRoot may have put one scheme before another. */
    for (size_t scheme; (scheme = strspn(path, G_CSET_a_2_z "-+")) > 1 && g_str_has_prefix(path + scheme, "://");) {
        char *space = path + scheme + strlen("://"), *end = space + strcspn(space, "/");
        if (*space == '@' && *end)
            end += 1 + strcspn(end + 1, "/");
        bool is_space = *end && *space != '.';
        g_free(located.space);
        located.space = g_strndup(space, is_space ? (size_t)(end - space) : 0);
        path = is_space ? end + 1 : space;
    }
    path = skip_loaders(path);
    /* With nothing after its loaders, a module has only their options to tell it from others. */
    if (*path != '?' && !g_str_has_suffix(path, "!"))
        path[strcspn(path, "?")] = '\0';
    char *decoded = g_uri_unescape_string(path, "/");
    located.path = decoded ? decoded : g_strdup(path);
    return located;
}

/* Without empty and "." segments, and with ".." only at the start. */
static char *tidy(const char *path)
{
    GString *tidied = g_string_new(NULL);
    size_t depth = 0;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool is_up = length == 2 && g_str_has_prefix(path, "..");
        if (is_up && depth) {
            const char *slash = memrchr(tidied->str, '/', tidied->len);
            g_string_truncate(tidied, slash ? (size_t)(slash - tidied->str) : 0);
            depth--;
        } else if (length > 1 || (length && *path != '.')) {
            g_string_append_len(g_string_append(tidied, tidied->len ? "/" : ""), path, (gssize)length);
            depth += !is_up;
        }
    }
    return g_string_free(tidied, FALSE);
}

/* The first folder of packages from `at` on. */
static const char *find_packages(const char *path, const char *at)
{
    for (; *at; at++)
        if ((at == path || at[-1] == '/') && strncmp(at, PACKAGES, strlen(PACKAGES)) == 0)
            return at;
    return NULL;
}

static char *plain_name(const Located *located)
{
    g_autofree char *path = tidy(located->path);
    const char *name = path;
    while (strncmp(name, "../", strlen("../")) == 0)
        name += strlen("../");
    /* Past a store, such as node_modules/.pnpm/NAME@VERSION/. */
    for (const char *at = name; (at = find_packages(path, at)); at++) {
        name = at;
        if (at[strlen(PACKAGES)] != '.')
            break;
    }
    return log_printable(*name ? name : "(unnamed)");
}

char *source_plain_name(const char *path)
{
    g_auto(Located) located = locate(path);
    return plain_name(&located);
}

char *source_package(const char *path)
{
    g_autofree char *name = source_plain_name(path);
    const char *package = NULL;
    for (const char *at = name; (at = find_packages(name, at)); at++)
        package = at + strlen(PACKAGES);
    if (!package || *package == '.')
        return NULL;
    size_t length = strcspn(package, "/");
    if (*package == '@' && package[length])
        length += 1 + strcspn(package + length + 1, "/");
    return g_strndup(package, length);
}

bool source_is_runtime(const char *name)
{
    static const char *const packages[] = {
        "react",
        "react-dom",
        "scheduler",
        "preact",
        "vue",
        "@vue/runtime-core",
        "@vue/runtime-dom",
        "@vue/reactivity",
        "@vue/shared",
        "svelte",
        "solid-js",
        "@angular/core",
        "@angular/platform-browser",
        "zone.js",
        "lit",
        "lit-html",
        "lit-element",
        "@lit/reactive-element",
        "@builder.io/qwik",
        "ember-source",
        "inferno",
        "mithril",
        NULL,
    };
    static const char *const helpers[] = {
        "webpack/bootstrap",           "webpack/runtime/", "vite/preload-helper",
        "vite/modulepreload-polyfill", "rolldown:runtime", "rolldown/runtime",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++)
        if (g_str_has_prefix(name, helpers[i]))
            return true;
    g_autofree char *package = source_package(name);
    /* A renderer for servers is in the same package, and a page can do without it. */
    return package && g_strv_contains(packages, package) && !strstr(name, "-server") && !strstr(name, "/server");
}

static void source_free(void *data)
{
    SourceFile *source = data;
    g_free(source->package);
    g_free(source);
}

Sources *sources_new(void)
{
    Sources *sources = g_new0(Sources, 1);
    sources->by_file = g_hash_table_new_full(text_hash, g_str_equal, g_free, source_free);
    sources->holders = g_hash_table_new(text_hash, g_str_equal);
    sources->texts = g_string_chunk_new(4096);
    return sources;
}

void sources_free(Sources *sources)
{
    if (!sources)
        return;
    g_hash_table_unref(sources->by_file);
    g_hash_table_unref(sources->holders);
    g_string_chunk_free(sources->texts);
    g_free(sources);
}

void sources_keep_origins(Sources *sources)
{
    sources->keeps_origins = true;
}

bool sources_keeps_origins(const Sources *sources)
{
    return sources->keeps_origins;
}

/* The same for all ways to write one file. */
static char *identify(const Located *located, const char *map_path)
{
    g_autofree char *folder = g_path_get_dirname(map_path);
    const char *base = located->space ? "" : is_absolute(located->path) ? "" : folder;
    g_autofree char *joined = g_strconcat(base, "/", located->path, NULL), *path = tidy(joined);
    return located->space && *located->space ? g_strconcat(located->space, "/", path, NULL) : g_steal_pointer(&path);
}

static void give_name(Sources *sources, char *file, const char *name)
{
    SourceFile *source = g_hash_table_lookup(sources->by_file, file);
    source->name = g_string_chunk_insert(sources->texts, name);
    g_hash_table_insert(sources->holders, source->name, file);
}

static void give_long_name(Sources *sources, char *file)
{
    g_autofree char *whole = log_printable(*file ? file : "(unnamed)"), *name = g_strdup(whole);
    for (guint count = g_hash_table_size(sources->by_file); g_hash_table_contains(sources->holders, name); count++) {
        g_free(name);
        name = g_strdup_printf("%s (%u)", whole, count);
    }
    give_name(sources, file, name);
}

static bool comes_first(const char *file, const char *other)
{
    return strlen(file) != strlen(other) ? strlen(file) < strlen(other) : strcmp(file, other) < 0;
}

const SourceFile *sources_add(Sources *sources, const char *map_path, const char *url)
{
    g_auto(Located) located = locate(url);
    g_autofree char *file = identify(&located, map_path);
    SourceFile *source = g_hash_table_lookup(sources->by_file, file);
    if (source)
        return source;
    /* A package's own map says ../src/x.js, which is not the app's. */
    bool is_of_package = find_packages(map_path, map_path) && find_packages(file, file);
    g_autofree char *name = plain_name(is_of_package ? &(Located){.path = file} : &located);
    source = g_new(SourceFile, 1);
    *source = (SourceFile){.package = source_package(name), .is_runtime = source_is_runtime(name)};
    char *key = g_steal_pointer(&file), *rival = g_hash_table_lookup(sources->holders, name);
    g_hash_table_insert(sources->by_file, key, source);
    bool wins = !rival || comes_first(key, rival);
    if (wins)
        give_name(sources, key, name);
    if (rival)
        give_long_name(sources, wins ? rival : key);
    return source;
}
