#include "browser/snapshot.h"

#include "base/url.h"
#include "browser/cookies.h"
#include "browser/jar.h"
#include "browser/storage.h"

#include <string.h>

enum { FRAME_ANSWER_MS = 5000 };

struct Snapshot {
    Context *context;
    const LoadOptions *options;
    json_t *jar;
    json_t *sent;      /* the identities of the cookies that a request carried */
    SiteState *stored; /* the items from before the load, as far as they are known */
    json_t *origins;   /* of the page's documents: the session of each */
    GHashTable *hosts, *top_hosts;
};

static void add_items(SiteState *to, const SiteState *from, const json_t *origins)
{
    for (guint i = 0; from && i < from->items->len; i++) {
        StoredItem item = *(StoredItem *)from->items->pdata[i];
        g_autofree char *origin = item.origin = url_origin(item.origin);
        if (origin && (!origins || json_object_get(origins, origin)))
            site_state_add_item(to, &item);
    }
}

static Snapshot *begin(Context *context, const LoadOptions *options, bool reads_profile, GError **error)
{
    Snapshot *snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){.context = context,
                           .options = options,
                           .jar = jar_read(context, error),
                           .sent = json_object(),
                           .stored = site_state_new(),
                           .origins = json_object(),
                           .hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .top_hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    bool attached = browser_is_attached(context->browser);
    if (!attached)
        add_items(snapshot->stored, context->last_state ? context->last_state : options->state, NULL);
    if (snapshot->jar && (!attached || !reads_profile || storage_read(context, options->url, snapshot->stored, error)))
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}

Snapshot *snapshot_begin(Context *context, const LoadOptions *options, GError **error)
{
    return begin(context, options, true, error);
}

Snapshot *snapshot_begin_in_tab(const Tab *tab, GError **error)
{
    return begin(tab->context, tab->options, false, error);
}

void snapshot_free(Snapshot *snapshot)
{
    json_decref(snapshot->jar);
    json_decref(snapshot->sent);
    json_decref(snapshot->origins);
    site_state_free(snapshot->stored);
    g_hash_table_unref(snapshot->hosts);
    g_hash_table_unref(snapshot->top_hosts);
    g_free(snapshot);
}

/* Chrome lists those that it held back too, with its reasons: the path, Secure, SameSite, the user's settings. */
static void note_sent(Snapshot *snapshot, const json_t *associated)
{
    for (size_t i = 0; i < json_array_size(associated); i++) {
        const json_t *one = json_array_get(associated, i);
        g_autofree char *identity = cookie_identity(json_object_get(one, "cookie"));
        if (!json_array_size(json_object_get(one, "blockedReasons")))
            json_object_set_new(snapshot->sent, identity, json_true());
    }
}

void snapshot_note_event(Snapshot *snapshot, const DevtoolsEvent *event)
{
    const char *url = message_text(event->params, "url");
    if (devtools_event_is(event, "Network.requestWillBeSentExtraInfo")) {
        note_sent(snapshot, json_object_get(event->params, "associatedCookies"));
    } else if (devtools_event_is(event, "Network.webSocketCreated") && g_str_has_prefix(url, "ws")) {
        g_autofree char *http = g_strconcat("http", url + strlen("ws"), NULL);
        g_hash_table_add(snapshot->hosts, cookie_host(http));
    } else if (devtools_event_is(event, "Page.frameNavigated")) {
        const json_t *frame = json_object_get(event->params, "frame");
        g_autofree char *origin = url_origin(message_text(frame, "url"));
        if (origin)
            json_object_set_new(snapshot->origins, origin, json_string(event->session));
        if (origin && !json_text_at(frame, "parentId"))
            g_hash_table_add(snapshot->top_hosts, cookie_host(origin));
    }
}

static bool covers_any(bool (*covers)(const char *, const char *), const char *scope, GHashTable *hosts)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, hosts);
    for (void *host; g_hash_table_iter_next(&iterator, &host, NULL);)
        if (covers(scope, host))
            return true;
    return false;
}

static void add_cookies(const Snapshot *snapshot, SiteState *state, json_t *jar)
{
    for (void *at = json_object_iter(jar); at; at = json_object_iter_next(jar, at)) {
        const json_t *cookie = json_object_iter_value(at);
        const char *site = json_text_at(json_object_get(cookie, "partitionKey"), "topLevelSite");
        const char *identity = json_object_iter_key(at);
        bool is_unchanged = json_equal(json_object_get(cookie, "value"),
                                       json_object_get(json_object_get(snapshot->jar, identity), "value"));
        if ((!is_unchanged || json_object_get(snapshot->sent, identity)) &&
            covers_any(cookie_domain_covers, message_text(cookie, "domain"), snapshot->hosts) &&
            (!site || covers_any(cookie_partition_covers, site, snapshot->top_hosts)))
            cookie_add_to_state(state, cookie);
    }
}

/* A frame that has gone, hangs or has no storage is left out. */
static bool read_items(Tab *tab, const char *session, const char *origin, SiteState *state, GError **error)
{
    g_autofree char *refusal = NULL;
    DevtoolsCommand read = {.session = session,
                            .method = "DOMStorage.getDOMStorageItems",
                            .params =
                                json_pack("{s{ss sb}}", "storageId", "securityOrigin", origin, "isLocalStorage", true),
                            .timeout_ms = FRAME_ANSWER_MS,
                            .refusal = &refusal};
    g_autoptr(json_t) result = devtools_try(tab->devtools, read, error);
    storage_add_pairs(state, origin, json_object_get(result, "entries"));
    return result || refusal;
}

bool snapshot_finish(Snapshot *snapshot, Tab *tab, Load *load, GError **error)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (!request->blocked)
            g_hash_table_add(snapshot->hosts, cookie_host(request->url));
    }
    g_autoptr(json_t) jar = jar_read(snapshot->context, error);
    if (!jar)
        return false;
    add_cookies(snapshot, load->state_before, snapshot->jar);
    add_cookies(snapshot, load->state_after, jar);
    json_t *origins = snapshot->origins;
    for (void *at = json_object_iter(origins); at; at = json_object_iter_next(origins, at))
        if (!read_items(tab, json_string_value(json_object_iter_value(at)), json_object_iter_key(at), load->state_after,
                        error))
            return false;
    add_items(load->state_before, snapshot->stored, origins);
    if (browser_is_attached(snapshot->context->browser)) {
        /* Which other origins the page has was not known before. The profile has been to them, so this is close. */
        g_autofree char *own = url_origin(snapshot->options->url);
        json_object_del(origins, own);
        add_items(load->state_before, load->state_after, origins);
    }
    return true;
}
