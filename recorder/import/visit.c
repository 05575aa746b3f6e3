#include "recorder/import/visit.h"

#include "base/url.h"

#include <string.h>

enum { PAGES_SHOWN = 5 };

/* Equal for the spellings of one URL; NULL if it is none. */
static char *key_of(const char *url)
{
    g_autoptr(GUri) uri = url ? url_parse(url) : NULL;
    if (!uri)
        return NULL;
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri), g_uri_get_port(uri),
                      *g_uri_get_path(uri) ? g_uri_get_path(uri) : "/", g_uri_get_query(uri), NULL);
}

static char *key_of_target(const HarEntry *entry)
{
    const char *location =
        entry->status / 100 == 3 && entry->status != 304 ? har_header(entry->headers, "location") : NULL;
    g_autofree char *url = location ? url_resolve(entry->url, location) : NULL;
    return key_of(url);
}

static int by_start(const void *left, const void *right)
{
    /* Only the first entries can lack a time. */
    double a = MAX((*(HarEntry *const *)left)->started_ms, 0), b = MAX((*(HarEntry *const *)right)->started_ms, 0);
    return (a > b) - (a < b);
}

/* Each entry that a redirect led to, to that redirect. A replay can only begin with a GET. */
static GHashTable *find_causes(const GPtrArray *entries)
{
    GHashTable *causes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < entries->len; i++) {
        HarEntry *entry = entries->pdata[i];
        g_autofree char *key = key_of(entry->url);
        char *target = g_str_equal(entry->method, "GET") ? key_of_target(entry) : NULL;
        if (g_hash_table_contains(waiting, key))
            g_hash_table_insert(causes, entry, g_hash_table_lookup(waiting, key));
        g_hash_table_remove(waiting, key);
        if (target)
            g_hash_table_insert(waiting, target, entry);
    }
    return causes;
}

static bool is_document(const HarEntry *entry)
{
    const char *type = har_header(entry->headers, "content-type");
    return g_str_equal(entry->type, "Document") && g_str_equal(entry->method, "GET") && !entry->is_socket &&
           (entry->status == 200 || entry->status == 203 || entry->status == 304) &&
           (!type || strcasestr(type, "html"));
}

/* Where the HAR does not tell frames from tabs, a document after the first of its page is taken for a frame's. */
static GPtrArray *list_pages(const GPtrArray *entries)
{
    GPtrArray *pages = g_ptr_array_new();
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < entries->len; i++) {
        HarEntry *entry = entries->pdata[i];
        if (is_document(entry) && !entry->is_frame &&
            (g_hash_table_add(ids, entry->page_id ? entry->page_id : "") || entry->is_navigation))
            g_ptr_array_add(pages, entry);
    }
    return pages;
}

/* People add or leave out a path's last slash. */
static bool is_wanted(const HarEntry *entry, const char *wanted, bool exactly)
{
    g_autofree char *key = key_of(entry->url);
    size_t length = strlen(key) - (g_str_has_suffix(key, "/") ? 1 : 0);
    if (exactly)
        return g_str_equal(key, wanted);
    return length == strlen(wanted) - (g_str_has_suffix(wanted, "/") ? 1 : 0) && strncmp(key, wanted, length) == 0;
}

static bool find_named(Visit *visit, GHashTable *causes, const char *wanted, bool exactly)
{
    for (guint i = 0; i < visit->entries->len; i++) {
        const HarEntry *page = visit->entries->pdata[i];
        for (const HarEntry *hop = is_document(page) ? page : NULL; hop; hop = g_hash_table_lookup(causes, hop))
            if (is_wanted(hop, wanted, exactly)) {
                visit->page = page;
                visit->first = hop;
                return true;
            }
    }
    return false;
}

static void fail_to_find(const GPtrArray *pages, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(pages->len, PAGES_SHOWN); i++) {
        g_autofree char *shown = url_for_message(((const HarEntry *)pages->pdata[i])->url);
        g_string_append_printf(list, "%s%.200s", i ? ", " : "", shown);
    }
    if (!pages->len)
        error_set(error, "--url names a page, but the HAR has no HTML document; leave --url out");
    else
        error_set(error, "--url is not a page of the HAR; give one in full, with its query if it has one: %s%s",
                  list->str, pages->len > PAGES_SHOWN ? " and more" : "");
}

static bool choose_page(Visit *visit, const char *url, GError **error)
{
    g_autoptr(GHashTable) causes = find_causes(visit->entries);
    const GPtrArray *pages = visit->other_pages;
    if (url) {
        g_autofree char *wanted = key_of(url);
        if (wanted && (find_named(visit, causes, wanted, true) || find_named(visit, causes, wanted, false)))
            return true;
        fail_to_find(pages, error);
        return false;
    }
    visit->first = (pages->len ? pages : visit->entries)->pdata[0];
    visit->page = pages->len ? visit->first : NULL;
    for (const HarEntry *cause; (cause = g_hash_table_lookup(causes, visit->first));)
        visit->first = cause;
    return true;
}

Visit *visit_new(const Har *har, const char *url, GError **error)
{
    g_autoptr(Visit) visit = g_new0(Visit, 1);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, har->entries, NULL, NULL);
    g_ptr_array_sort(sorted, by_start);
    visit->entries = g_ptr_array_copy(sorted, NULL, NULL);
    visit->other_pages = list_pages(sorted);
    g_autofree char *typed = url ? g_strstrip(g_strdup(url)) : NULL;
    if (!choose_page(visit, typed, error))
        return NULL;
    g_ptr_array_remove(visit->other_pages, (void *)visit->page);
    guint start = 0;
    g_ptr_array_find(sorted, visit->first, &start);
    for (guint i = 0; i < sorted->len; i++)
        visit->entries->pdata[i] = sorted->pdata[(start + i) % sorted->len];
    /* A HAR has no fragments, and a page may route by one. */
    const char *fragment = typed ? strchr(typed, '#') : NULL;
    visit->url = g_strconcat(visit->first->url, fragment, NULL);
    visit->final_url = g_strconcat(visit->page ? visit->page->url : visit->first->url, fragment, NULL);
    return g_steal_pointer(&visit);
}

void visit_free(Visit *visit)
{
    g_ptr_array_unref(visit->entries);
    g_ptr_array_unref(visit->other_pages);
    g_free(visit->url);
    g_free(visit->final_url);
    g_free(visit);
}
