#include "archives/edit/doomed.h"

#include "archives/edit/steps.h"
#include "archives/request.h"
#include "archives/selection.h"
#include "base/url.h"

#include <string.h>

struct Doomed {
    const Archive *archive;
    const char *const *texts;
    GPtrArray *domains;
    bool *entries; /* by number */
    /* Calls, endpoints and hosts: those of the entries that go, and those of all that stays. */
    GHashTable *going, *staying;
};

const char *doomed_domain(const Doomed *doomed, const char *host)
{
    for (guint i = 0; i < doomed->domains->len; i++)
        if (selection_host_is_in(host, doomed->domains->pdata[i]))
            return doomed->domains->pdata[i];
    return NULL;
}

static bool is_flagged(const Doomed *doomed, const char *url)
{
    for (const char *const *text = doomed->texts; text && *text; text++)
        if (selection_url_has(url, *text))
            return true;
    g_autofree char *host = doomed->domains->len ? url_host(url) : NULL;
    return doomed_domain(doomed, host);
}

static bool is_orphan(const Doomed *doomed, const char *name)
{
    return g_hash_table_contains(doomed->going, name) && !g_hash_table_contains(doomed->staying, name);
}

bool doomed_entry(const Doomed *doomed, guint number)
{
    return doomed->entries[number];
}

bool doomed_host(const Doomed *doomed, const char *host)
{
    return doomed_domain(doomed, host) || is_orphan(doomed, host);
}

bool doomed_url(const Doomed *doomed, const char *method, const char *url)
{
    if (!url || is_flagged(doomed, url))
        return url;
    g_autoptr(RequestParts) parts = request_parts_new(doomed->archive, url);
    g_autofree char *call = request_parts_key(doomed->archive, method ? method : "*", parts);
    return is_orphan(doomed, parts->endpoint) || (is_orphan(doomed, call) && (method || strchr(url, '?')));
}

bool doomed_is_named_in(const Doomed *doomed, const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text ? text : "", " \"'()<>,;", -1);
    for (char **word = words; *word; word++) {
        for (size_t length = strlen(*word); length && strchr(".:", (*word)[length - 1]);)
            (*word)[--length] = '\0';
        if (strstr(*word, "://") ? doomed_url(doomed, NULL, *word) : strchr(*word, '.') && doomed_host(doomed, *word))
            return true;
    }
    return false;
}

static void add_names(const Doomed *doomed, GHashTable *names, const char *method, const char *url)
{
    g_autoptr(RequestParts) parts = request_parts_new(doomed->archive, url);
    char *host = url_host(url);
    if (host)
        g_hash_table_add(names, host);
    g_hash_table_add(names, g_strdup(parts->endpoint));
    g_hash_table_add(names, request_parts_key(doomed->archive, method, parts));
    g_hash_table_add(names, request_parts_key(doomed->archive, "*", parts));
}

static bool is_preflight(const Listed *listed)
{
    return g_str_equal(listed->method, "OPTIONS");
}

/* A preflight goes with the last of its calls. */
static void sort_entries(Doomed *doomed)
{
    for (int preflights = 0; preflights <= 1; preflights++) {
        for (guint number = 1; number <= selection_count(doomed->archive); number++) {
            Listed listed = selection_at(doomed->archive, number);
            if (is_preflight(&listed) != preflights)
                continue;
            g_autofree char *call = preflights ? request_key(doomed->archive, "*", listed.url) : NULL;
            doomed->entries[number] |= is_flagged(doomed, listed.url) || (call && is_orphan(doomed, call));
            add_names(doomed, doomed->entries[number] ? doomed->going : doomed->staying, listed.method, listed.url);
        }
    }
}

static bool check_page_stays(const Doomed *doomed, GError **error)
{
    const GPtrArray *entries = doomed->archive->entries;
    guint page = 0;
    bool has_page = g_ptr_array_find(doomed->archive->entries, archive_page(doomed->archive), &page);
    for (guint i = 0; has_page && i <= page; i++) {
        const Entry *entry = entries->pdata[i];
        if (doomed->entries[i + 1] && (i == page || (entry->status / 100 == 3 && g_str_equal(entry->type, "Document"))))
            return error_set(
                error,
                "that would drop entry %u, %s, without which nothing can be replayed; narrow the flag, or use --redact",
                i + 1, i == page ? "the page itself" : "a redirect on the way to the page");
    }
    return true;
}

/* char *, borrowed: every URL that was asked for. */
static GPtrArray *list_urls(const Archive *archive)
{
    GPtrArray *urls = g_ptr_array_new();
    for (guint number = 1; number <= selection_count(archive); number++)
        g_ptr_array_add(urls, (char *)selection_at(archive, number).url);
    for (guint i = 0; i < archive->gaps->len; i++)
        g_ptr_array_add(urls, ((Gap *)archive->gaps->pdata[i])->url);
    for (guint i = 0; i < archive->runs->len; i++) {
        const GArray *requests = ((const Run *)archive->runs->pdata[i])->requests;
        for (guint j = 0; j < requests->len; j++)
            g_ptr_array_add(urls, g_array_index(requests, RunRequest, j).url);
    }
    return urls;
}

static gboolean has_text(const void *url, const void *text)
{
    return selection_url_has(url, text);
}

static gboolean is_on_host(const void *url, const void *domain)
{
    g_autofree char *host = url_host(url);
    return selection_host_is_in(host, domain);
}

/* A text may be a secret, so it is known by its number. */
static void note_unmatched(const Doomed *doomed, Edit *edit)
{
    g_autoptr(GPtrArray) urls = list_urls(doomed->archive);
    const char *advice = "inspect --entries lists the URLs";
    for (guint i = 0; doomed->texts && doomed->texts[i]; i++)
        if (!g_ptr_array_find_with_equal_func(urls, doomed->texts[i], has_text, NULL))
            edit_note_unmatched(edit, g_strdup_printf("--drop number %u", i + 1), advice);
    for (guint i = 0; i < doomed->domains->len; i++)
        if (!g_ptr_array_find_with_equal_func(urls, doomed->domains->pdata[i], is_on_host, NULL))
            edit_note_unmatched(edit, g_strdup_printf("--drop-host %s", (char *)doomed->domains->pdata[i]), advice);
}

Doomed *doomed_new(const Archive *archive, const EditOptions *options, Edit *edit, GError **error)
{
    GPtrArray *domains = selection_read_hosts(options->drop_hosts, error);
    if (!domains)
        return NULL;
    g_autoptr(Doomed) doomed = g_new(Doomed, 1);
    *doomed = (Doomed){archive,
                       options->drop_texts,
                       domains,
                       g_new0(bool, selection_count(archive) + 1),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (guint i = 0; i < options->drop_entry_count; i++) {
        guint number = options->drop_entries[i];
        if (number < 1 || number > selection_count(archive)) {
            error_set(error, "there is no entry %u; inspect --entries lists them, from 1 to %u", number,
                      selection_count(archive));
            return NULL;
        }
        doomed->entries[number] = true;
    }
    sort_entries(doomed);
    note_unmatched(doomed, edit);
    return check_page_stays(doomed, error) ? g_steal_pointer(&doomed) : NULL;
}

void doomed_free(Doomed *doomed)
{
    if (!doomed)
        return;
    g_ptr_array_unref(doomed->domains);
    g_free(doomed->entries);
    g_hash_table_unref(doomed->going);
    g_hash_table_unref(doomed->staying);
    g_free(doomed);
}
