#include "browser/call.h"

#include "browser/bodies.h"
#include "browser/intercept.h"
#include "browser/netlog.h"
#include "browser/secrets.h"
#include "browser/snapshot.h"
#include "browser/stand_in.h"
#include "browser/wire_filter.h"

#include <math.h>

/* The script may hear of the end before we do. */
enum { LAST_EVENTS_MS = 100 };

extern const char browser_call_js[];

typedef struct {
    Tab *tab;
    Load *load;
    Snapshot *snapshot;
    Requests *requests; /* NULL while the stand-in loads */
    Netlog *netlog;
    GHashTable *secrets;
} Caller;

static void caller_clear(Caller *caller)
{
    if (caller->tab)
        devtools_unlisten(caller->tab->devtools, caller);
    g_clear_pointer(&caller->requests, requests_free);
    g_clear_pointer(&caller->snapshot, snapshot_free);
    g_clear_pointer(&caller->tab, tab_close);
    g_clear_pointer(&caller->netlog, netlog_free);
    g_clear_pointer(&caller->secrets, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Caller, caller_clear)

static void on_event(void *data, const DevtoolsEvent *event)
{
    Caller *caller = data;
    if (!tab_owns(caller->tab, event))
        return;
    snapshot_note_event(caller->snapshot, event);
    secrets_note_event(caller->secrets, event);
    if (caller->requests)
        requests_note_event(caller->requests, event);
}

static bool prepare(Caller *caller, const char *origin, GError **error)
{
    Tab *tab = caller->tab;
    devtools_listen(tab->devtools, on_event, caller);
    if (!stand_in_allow_local_network(tab->context, origin, error) || !stand_in_open(tab, origin, error) ||
        !intercept_stand_in(tab, false, error) || !tab_watch_network(tab, error) ||
        (tab->options->wire && !(caller->netlog = netlog_start(tab->devtools, error))))
        return false;
    caller->requests = requests_new(caller->load, tab->id, tab->options->bodies);
    return browser_await_quiet(tab->context->browser, error);
}

/* What a script sets follows every redirect. So it sets the names alone, and the interception gives the values to the
 * origin. A content type stays, as its value decides on the preflight. */
static bool fetch(Tab *tab, bool with_credentials, GError **error)
{
    json_t *headers = json_array();
    for (const char *const *header = tab->options->headers; header && *header; header++) {
        g_auto(GStrv) parts = g_strsplit(*header, ":", 2);
        const char *value = g_ascii_strcasecmp(parts[0], "content-type") == 0 ? parts[1] : "";
        json_array_append_new(headers, json_pack("[oo]", json_from_text(parts[0]), json_from_text(value)));
    }
    g_autoptr(json_t) argument = json_pack("{so so ss}", "url", json_from_text(tab->options->url), "headers", headers,
                                           "credentials", with_credentials ? "include" : "same-origin");
    g_autoptr(json_t) done = tab_evaluate(tab, browser_call_js, argument, error);
    for (double end_ms = devtools_now_ms() + LAST_EVENTS_MS; done && devtools_now_ms() < end_ms;)
        if (!devtools_wait(tab->devtools, end_ms - devtools_now_ms(), error))
            return false;
    return done;
}

static bool finish(Caller *caller, GError **error)
{
    Tab *tab = caller->tab;
    Load *load = caller->load;
    devtools_unlisten(tab->devtools, caller);
    if ((tab->options->bodies && !bodies_fetch_rest(tab, caller->requests, error)) ||
        !snapshot_finish(caller->snapshot, tab, load, error))
        return false;
    gpointer *secrets = g_hash_table_get_keys_as_array(caller->secrets, NULL);
    for (gpointer *secret = secrets; *secret; secret++)
        g_ptr_array_add(load->secrets, g_strdup(*secret));
    g_free(secrets);
    if (load->requests->len)
        load->origin_us = 1000 * ((const LoadRequest *)load->requests->pdata[0])->start_ms;
    requests_finish(caller->requests);
    if (!caller->netlog)
        return true;
    load->wire = netlog_finish(caller->netlog, error);
    if (load->wire)
        wire_filter_by_load(load->wire, load);
    return load->wire;
}

Load *load_call(Browser *browser, const LoadOptions *options, const Call *call, GError **error)
{
    g_autoptr(Load) load = load_new();
    load->final_url = g_strconcat(call->origin, "/", NULL);
    load->ttfb_ms = load->fcp_ms = load->lcp_ms = load->load_ms = load->spare_cores = NAN;
    g_autoptr(Context) context = context_open(browser, options, error);
    g_auto(Caller) caller = {.load = load, .secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    bool done = context && (caller.snapshot = snapshot_begin(context, options, error)) &&
                (caller.tab = tab_open(context, options, error)) && prepare(&caller, call->origin, error) &&
                fetch(caller.tab, call->with_credentials, error) && finish(&caller, error);
    return done ? g_steal_pointer(&load) : NULL;
}
