#include "proxy/navigations.h"

#include "archives/request.h"
#include "proxy/site_request.h"

#include <string.h>

enum { MOST_LEADS = 64 };

/* The page, or a document on the way to it. */
typedef struct {
    char *key, *endpoint;
    const char *path;                  /* in the endpoint */
    guint recorded_count, asked_count; /* how often the way passes it, and how often this load has */
} Lead;

struct Navigations {
    const Archive *archive;
    GArray *leads;
    bool has_page;
    bool is_on_way;              /* the last navigation is not where the load ends */
    bool is_navigation, is_lead; /* the request that is being answered */
};

static void clear_lead(void *data)
{
    Lead *lead = data;
    g_free(lead->key);
    g_free(lead->endpoint);
}

static Lead *add_lead(Navigations *navigations, const char *url)
{
    GArray *leads = navigations->leads;
    g_autoptr(RequestParts) parts = request_parts_new(navigations->archive, url);
    g_autofree char *key = request_parts_key(navigations->archive, "GET", parts);
    for (guint i = 0; i < leads->len; i++)
        if (g_str_equal(g_array_index(leads, Lead, i).key, key))
            return &g_array_index(leads, Lead, i);
    Lead lead = {.key = g_steal_pointer(&key), .endpoint = g_strdup(parts->endpoint)};
    const char *slashes = strstr(lead.endpoint, "//"), *host = slashes ? slashes + 2 : lead.endpoint;
    lead.path = host + strcspn(host, "/");
    g_array_append_val(leads, lead);
    return &g_array_index(leads, Lead, leads->len - 1);
}

static bool is_document(const Entry *entry)
{
    const char *type = entry_header(entry, "content-type");
    return g_str_equal(entry->method, "GET") &&
           (entry->type ? g_str_equal(entry->type, "Document") : type && g_str_has_prefix(type, "text/html"));
}

/* Without a page, the first document stands in. A call does not, even if it came first: asking for it again must get
 * its next answer. */
static void find_leads(Navigations *navigations)
{
    const Archive *archive = navigations->archive;
    const Entry *page = archive_page(archive);
    navigations->has_page = page;
    if (page)
        add_lead(navigations, page->url)->recorded_count++;
    if (page && archive->url)
        add_lead(navigations, archive->url);
    for (guint i = 0; i < archive->entries->len && navigations->leads->len < (page ? MOST_LEADS : 1); i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (entry == page)
            break;
        if (is_document(entry))
            add_lead(navigations, entry->url)->recorded_count++;
    }
}

Navigations *navigations_new(const Archive *archive)
{
    Navigations *navigations = g_new(Navigations, 1);
    *navigations = (Navigations){.archive = archive, .leads = g_array_new(FALSE, FALSE, sizeof(Lead))};
    g_array_set_clear_func(navigations->leads, clear_lead);
    find_leads(navigations);
    return navigations;
}

void navigations_free(Navigations *navigations)
{
    g_array_unref(navigations->leads);
    g_free(navigations);
}

static Lead *find_lead(const Navigations *navigations, const SiteRequest *request, bool with_any_query)
{
    size_t length = strcspn(request->path, "?");
    g_autoptr(RequestParts) parts = NULL;
    g_autofree char *key = NULL;
    for (guint i = 0; i < navigations->leads->len; i++) {
        Lead *lead = &g_array_index(navigations->leads, Lead, i);
        if (strlen(lead->path) != length || memcmp(lead->path, request->path, length) != 0)
            continue;
        if (!parts) {
            g_autofree char *url = site_request_url(request);
            parts = request_parts_new(navigations->archive, url);
            key = request_parts_key(navigations->archive, "GET", parts);
        }
        if (with_any_query ? g_str_equal(lead->endpoint, parts->endpoint) : g_str_equal(lead->key, key))
            return lead;
    }
    return NULL;
}

/* Over plain HTTP, a frame asks just as a followed link does, and a call just as curl does but for its referrer. */
static bool is_navigation(const Navigations *navigations, const SiteRequest *request, Prompt prompt)
{
    if (prompt == PROMPT_SPECULATION)
        return false;
    if (request->fetch_dest)
        return g_str_equal(request->fetch_dest, "document");
    if (request->accept && g_str_has_prefix(request->accept, "text/html,application/xhtml+xml"))
        return prompt == PROMPT_USER || find_lead(navigations, request, true);
    return prompt == PROMPT_USER && g_str_equal(request->method, "GET") && find_lead(navigations, request, false);
}

bool navigations_begin(Navigations *navigations, const SiteRequest *request, Prompt prompt)
{
    navigations->is_navigation = is_navigation(navigations, request, prompt);
    if (!navigations->is_navigation)
        return false;
    Lead *lead = find_lead(navigations, request, false);
    navigations->is_lead = lead && navigations->has_page;
    /* A client may give up on the way, as curl does at a redirect. Its next try passes a place once too often. */
    bool goes_on = navigations->is_on_way && !(lead && lead->asked_count >= MAX(lead->recorded_count, 1));
    /* A form's answer, and the page that it leads to, follow from the calls before it. */
    bool begins = !goes_on && g_str_equal(request->method, "GET");
    for (guint i = 0; !goes_on && i < navigations->leads->len; i++)
        g_array_index(navigations->leads, Lead, i).asked_count = 0;
    if (lead)
        lead->asked_count++;
    return begins;
}

void navigations_end(Navigations *navigations, const SiteResponse *response)
{
    if (navigations->is_navigation)
        navigations->is_on_way =
            response->status / 100 == 3 || (navigations->is_lead && response->source != SOURCE_DOCUMENT);
}
