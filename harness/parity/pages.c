#include "harness/parity/pages.h"

#include "archives/request.h"
#include "base/url.h"
#include "harness/replay/blank.h"
#include "proxy/dist.h"
#include "proxy/html.h"

#include <string.h>

struct Pages {
    const Archive *archive;
    Archive *blank; /* or NULL */
    char *base, *own;
    Dist *original, *current;
};

void names_add(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

/* The URL, with a slash at its end, that the names are below: the longest mount above the page, else its origin. */
static char *find_base(const Archive *archive)
{
    const Entry *page = archive_page(archive);
    const char *url = page ? page->url : archive->url ? archive->url : BLANK_ORIGIN;
    g_autofree char *origin = url_origin(url), *root = g_strconcat(origin ? origin : BLANK_ORIGIN, "/", NULL);
    const char *base = root;
    for (guint i = 0; i < archive->mounts->len; i++) {
        const char *mount = archive->mounts->pdata[i];
        if (g_str_has_prefix(url, mount) && strlen(mount) > strlen(base))
            base = mount;
    }
    return g_strdup(base);
}

static const char *path_of(const char *url)
{
    const char *host = strstr(url, "//");
    return host ? host + 2 + strcspn(host + 2, "/?#") : url;
}

static char *name_of(const char *base, const char *path)
{
    g_autofree char *rooted = g_strconcat("/", path + (g_str_has_prefix(path, "./") ? 2 : strspn(path, "/")), NULL);
    const char *prefix = path_of(base), *name = rooted + (g_str_has_prefix(rooted, prefix) ? strlen(prefix) - 1 : 0);
    size_t length = strcspn(name, "?#");
    g_autofree char *bare = g_strndup(name, length);
    if (g_str_has_suffix(bare, "/index.html"))
        strrchr(bare, '/')[1] = '\0';
    g_autofree char *escaped = g_uri_escape_string(bare, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "%", FALSE);
    return g_strconcat(escaped, name + length, NULL);
}

char *pages_own(const Archive *archive)
{
    g_autofree char *base = find_base(archive);
    return name_of(base, archive->url ? path_of(archive->url) : "/");
}

static bool read_name(const Archive *archive, const char *base, const char *word, GPtrArray *names, GError **error)
{
    g_autofree char *origin = url_origin(word), *own_origin = url_origin(base);
    if (origin && !g_str_equal(origin, own_origin))
        return error_set(error, "a page cannot be on %s, as the build is served at %s; give its path", origin, base);
    if (strlen(word) > PAGES_MAX_NAME_BYTES || !g_utf8_validate(word, -1, NULL))
        return error_set(error, "a page's path must be UTF-8, and at most %d bytes", PAGES_MAX_NAME_BYTES);
    g_autofree char *name = name_of(base, origin ? path_of(word) : word);
    g_autofree char *scrubbed = request_scrub_reference(archive, name);
    names_add(names, scrubbed);
    return names->len <= PAGES_MAX || error_set(error, "there are too many pages; the limit is %d", PAGES_MAX);
}

bool pages_read(const Archive *archive, const char *const *values, GPtrArray *names, GError **error)
{
    g_autofree char *base = find_base(archive);
    for (; values && *values; values++) {
        if (!(*values)[strspn(*values, ", ")])
            return error_set(error, "'%s' names no page; give paths, as in /,/about", *values);
        /* A comma in a query is part of it, unless a path follows. */
        g_auto(GStrv) words =
            g_regex_split_simple(strchr(*values, '?') ? ",(?=\\s*(?:/|https?://))" : ",", *values, G_REGEX_RAW, 0);
        for (char **word = words; *word; word++)
            if (*g_strstrip(*word) && !read_name(archive, base, *word, names, error))
                return false;
    }
    return true;
}

/* The current build may have moved files to a CDN, but another base path would not work where the original does. */
static bool make_blank(Pages *pages, const char *original, GError **error)
{
    g_autofree char *bare = g_strndup(pages->own, strcspn(pages->own, "?#")), *path = g_uri_unescape_string(bare, NULL);
    if (!(pages->blank = blank_archive(original, path, error)))
        return false;
    const GPtrArray *mounts = pages->archive->mounts;
    for (guint i = 0; i < mounts->len; i++)
        if (!g_str_has_prefix(mounts->pdata[i], BLANK_ORIGIN "/"))
            names_add(pages->blank->mounts, mounts->pdata[i]);
    /* Of a build that has lost its page no base path is known, so the name may still have it. */
    const char *base = pages->blank->mounts->pdata[0];
    g_autofree char *name = mounts->len ? g_strdup(pages->own) : name_of(base, pages->own);
    g_free(pages->blank->url);
    pages->blank->url = g_strconcat(base, name + 1, NULL);
    pages->archive = pages->blank;
    return true;
}

Pages *pages_open(const Archive *archive, const char *original, const char *current, GError **error)
{
    g_autoptr(Pages) pages = g_new(Pages, 1);
    *pages = (Pages){.archive = archive, .own = pages_own(archive)};
    if (archive->is_blank && !make_blank(pages, original, error))
        return NULL;
    pages->base = find_base(pages->archive);
    pages->original = dist_open(original, pages->archive, error);
    pages->current = pages->original ? dist_open(current, pages->archive, error) : NULL;
    return pages->current ? g_steal_pointer(&pages) : NULL;
}

void pages_free(Pages *pages)
{
    if (!pages)
        return;
    g_clear_pointer(&pages->original, dist_free);
    g_clear_pointer(&pages->current, dist_free);
    g_clear_pointer(&pages->blank, archive_free);
    g_free(pages->base);
    g_free(pages->own);
    g_free(pages);
}

const Archive *pages_archive(const Pages *pages)
{
    return pages->archive;
}

static const DistFile *html_at(const Dist *dist, const char *url)
{
    Place place;
    dist_locate_url(dist, url, &place);
    return place.mount ? dist_html(dist, place.path) : NULL;
}

static bool is_recorded(const Archive *archive, const char *url)
{
    g_autofree char *key = request_key(archive, "GET", url);
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        g_autofree char *other =
            g_strcmp0(entry->type, "Document") == 0 ? request_key(archive, entry->method, entry->url) : NULL;
        if (g_strcmp0(key, other) == 0)
            return true;
    }
    return false;
}

/* Without a recording the HTML at the top draws any route. With one, only the recorded page may have another query. */
static bool is_route(const Pages *pages, const char *url)
{
    g_autofree char *bare = g_strndup(url, strcspn(url, "?#"));
    if (pages->blank)
        return !g_str_has_suffix(bare, ".html") && dist_html(pages->original, "");
    const Entry *page = archive_page(pages->archive);
    g_autofree char *recorded = page ? g_strndup(page->url, strcspn(page->url, "?#")) : NULL;
    return g_strcmp0(bare, recorded) == 0 || is_recorded(pages->archive, url);
}

char *pages_url(const Pages *pages, const char *name)
{
    if (g_str_equal(name, pages->own))
        return g_strdup(pages->archive->url);
    g_autofree char *url = g_strconcat(pages->base, name + 1, NULL), *origin = url_origin(pages->base);
    if (html_at(pages->original, url) || is_route(pages, url))
        return g_steal_pointer(&url);
    /* The build may be deployed beside the page, as at /static/. */
    for (guint i = 0; i < pages->archive->mounts->len; i++) {
        g_autofree char *other = g_strconcat(pages->archive->mounts->pdata[i], name + 1, NULL);
        g_autofree char *other_origin = url_origin(other);
        if (g_strcmp0(origin, other_origin) == 0 && html_at(pages->original, other))
            return g_steal_pointer(&other);
    }
    return NULL;
}

const char *pages_lost(const Pages *pages, const char *url)
{
    const DistFile *file = html_at(pages->original, url);
    return file && !html_at(pages->current, url) ? file->path : NULL;
}

static bool is_own_code(const Dist *dist, const char *base, const char *reference)
{
    g_autofree char *url = url_resolve(base, reference);
    Place place;
    dist_locate_url(dist, url, &place);
    return place.file && mime_is_code(place.file->mime);
}

/* A report on the bundle has the chunks' names too, but imports none. */
static bool imports_own_code(const Dist *dist, const char *base, const Html *html, const HtmlNode *node)
{
    g_autoptr(GRegex) imports =
        g_regex_new("\\b(?:import|from)\\s*(?:url)?\\(?\\s*[\"']([^\"'\\s]{1,2000})[\"']", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(imports, html->source + node->inner_start, (gssize)(node->inner_end - node->inner_start), 0, 0,
                       &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *reference = g_match_info_fetch(match, 1);
        if (is_own_code(dist, base, reference))
            return true;
    }
    return false;
}

static bool is_entry(const Dist *dist, const DistFile *file, const char *url)
{
    g_autoptr(GBytes) bytes = file->size_bytes <= HTML_MAX_BYTES ? dist_read(file, NULL) : NULL;
    g_autoptr(Html) html = bytes ? html_parse(bytes, NULL) : NULL;
    g_autofree char *base = html ? html_base_url(html, url) : NULL;
    for (guint i = 0; html && i < html->nodes->len; i++) {
        const HtmlNode *node = html->nodes->pdata[i];
        const HtmlAttribute *load = html_load(node);
        if (load ? is_own_code(dist, base, load->value)
                 : html_is_inline(node) && imports_own_code(dist, base, html, node))
            return true;
    }
    return false;
}

static int depth_of(const DistFile *file)
{
    int depth = g_str_has_suffix(file->path, "index.html") ? -1 : 0;
    for (const char *at = file->path; *at; at++)
        depth += *at == '/';
    return depth;
}

static int shallower_first(const void *left, const void *right)
{
    return depth_of(*(DistFile *const *)left) - depth_of(*(DistFile *const *)right);
}

guint pages_find(const Pages *pages, GPtrArray *names)
{
    Place top;
    dist_locate_url(pages->original, pages->base, &top);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < pages->original->files->len; i++) {
        DistFile *file = pages->original->files->pdata[i];
        if (file->mime->kind == KIND_HTML && g_str_has_prefix(file->path, top.path))
            g_ptr_array_add(files, file);
    }
    g_ptr_array_sort(files, shallower_first);
    guint read = 0;
    for (guint found = 0; read < files->len && found < PAGES_MAX_FOUND; read++) {
        const DistFile *file = files->pdata[read];
        g_autofree char *path =
            g_uri_escape_string(file->path + strlen(top.path), G_URI_RESERVED_CHARS_ALLOWED_IN_PATH, FALSE);
        g_autofree char *name = name_of("/", path), *url = pages_url(pages, name);
        if (url && is_entry(pages->original, file, url)) {
            names_add(names, name);
            found++;
        }
    }
    return files->len - read;
}

char *pages_limit_note(guint unread)
{
    return unread ? g_strdup_printf("Only the first %d entry pages are found by themselves, which leaves out %u HTML "
                                    "file%s; add those that matter with --pages",
                                    PAGES_MAX_FOUND, unread, unread == 1 ? "" : "s")
                  : NULL;
}
