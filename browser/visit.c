#include "browser/visit.h"

#include "base/log.h"
#include "browser/block.h"
#include "browser/bodies.h"
#include "browser/environment.h"
#include "browser/instrument.h"
#include "browser/navigation.h"
#include "browser/netlog.h"
#include "browser/observer.h"
#include "browser/secrets.h"
#include "browser/snapshot.h"
#include "browser/sockets.h"
#include "browser/wire_filter.h"
#include "browser/witness.h"

#include <math.h>

enum {
    STEP_MS = 20,
    CPU_WINDOW_MS = 500, /* the least over which the kernel's counters mean something */
    ANSWER_MS = 5000,    /* the least that the page gets to hand over its report */
    ASK_FOR_PAINT_MS = 500,
    OTHER_TABS_BYTES = 100000, /* less takes nothing of note from the link */
};

typedef struct {
    Tab *tab;
    Load *load;
    Instrument hooks;
    Netlog *netlog;
    Camera *camera;
    Settle *settle;
    Requests *requests;
    Sockets *sockets;
    Witness *witness; /* with LoadOptions.bodies */
    Observer *observer;
    Snapshot *snapshot;
    GHashTable *secrets;
    bool unreachable; /* the main frame shows Chrome's error page */
    CpuReading at_start, at_lcp;
} Visit;

static void note_features(Load *load, const DevtoolsEvent *event)
{
    const json_t *target = json_object_get(event->params, "targetInfo");
    if (!devtools_event_is(event, "Target.attachedToTarget") || !message_says(target, "type", "service_worker"))
        return;
    load->has_service_worker = true;
    g_ptr_array_add(load->service_workers, g_strdup(message_text(target, "url")));
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Visit *visit = data;
    if (!tab_owns(visit->tab, event))
        return;
    snapshot_note_event(visit->snapshot, event);
    if (visit->hooks.note_event)
        visit->hooks.note_event(visit->hooks.data, visit->tab, event);
    /* A cross-site frame's load event is not the page's. */
    if (g_str_has_prefix(event->method, "Page.") && !g_str_equal(event->session, visit->tab->session))
        return;
    block_note_event(visit->tab, event);
    settle_note_event(visit->settle, event, devtools_now_ms());
    requests_note_event(visit->requests, event);
    sockets_note_event(visit->sockets, event);
    observer_note_event(visit->observer, event);
    secrets_note_event(visit->secrets, event);
    note_features(visit->load, event);
    const json_t *frame = json_object_get(event->params, "frame");
    if (devtools_event_is(event, "Page.frameNavigated") && message_says(frame, "id", visit->tab->id))
        visit->unreachable = json_text_at(frame, "unreachableUrl") != NULL;
}

static void visit_clear(Visit *visit)
{
    if (visit->hooks.end)
        visit->hooks.end(visit->hooks.data, visit->tab);
    if (visit->tab)
        devtools_unlisten(visit->tab->devtools, visit);
    g_clear_pointer(&visit->observer, observer_free);
    g_clear_pointer(&visit->witness, witness_close);
    g_clear_pointer(&visit->requests, requests_free);
    g_clear_pointer(&visit->sockets, sockets_free);
    g_clear_pointer(&visit->settle, settle_free);
    g_clear_pointer(&visit->secrets, g_hash_table_unref);
    g_clear_pointer(&visit->snapshot, snapshot_free);
    g_clear_pointer(&visit->camera, camera_free);
    g_clear_pointer(&visit->tab, tab_close);
    g_clear_pointer(&visit->netlog, netlog_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_clear)

static bool prepare(Visit *visit, GError **error)
{
    Tab *tab = visit->tab;
    const LoadOptions *options = tab->options;
    visit->settle = settle_new(tab->id, options->settle_ms > 0 ? options->settle_ms : LOAD_SETTLE_MS, options->gate);
    visit->requests = requests_new(visit->load, tab->id, options->bodies);
    visit->sockets = sockets_new(visit->load);
    visit->secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!tab_watch_network(tab, error) || (options->bodies && !(visit->witness = witness_open(tab, error))) ||
        !(visit->observer = observer_install(tab, visit->load, visit->settle, error)) ||
        (options->wire && !(visit->netlog = netlog_start(tab->devtools, error))) ||
        (options->film && !(visit->camera = camera_start(tab->devtools, tab->session, error))) ||
        !browser_await_quiet(tab->context->browser, error))
        return false;
    /* Only now, as a throttled renderer is never quiet. */
    return options->cpu_slowdown <= 1 ||
           tab_run(tab, "Emulation.setCPUThrottlingRate", json_pack("{sf}", "rate", options->cpu_slowdown), error);
}

static void read_cpu_after_lcp(Visit *visit)
{
    if (visit->observer->painted_ms > visit->at_lcp.at_ms && devtools_now_ms() >= visit->at_start.at_ms + CPU_WINDOW_MS)
        visit->at_lcp = browser_read_cpu(visit->tab->context->browser);
}

static bool check_reachable(const Visit *visit, GError **error)
{
    const LoadRequest *page = requests_last_hop(visit->requests->page);
    return !visit->unreachable || navigation_fail(page ? page->url : "the page that it redirects to",
                                                  page && page->failure ? page->failure : "it failed", error);
}

/* No event tells of a paint that is no LCP. */
static bool ask_for_paint(Visit *visit, double *asked_ms, double deadline_ms, GError **error)
{
    Observer *observer = visit->observer;
    if (!observer->needs_no_lcp || !isnan(observer->painted_ms) || devtools_now_ms() < *asked_ms + ASK_FOR_PAINT_MS)
        return true;
    *asked_ms = devtools_now_ms();
    return observer_ask(observer, fmax(deadline_ms - *asked_ms, ANSWER_MS), error);
}

static bool await_settled(Visit *visit, GError **error)
{
    double deadline_ms = visit->at_start.at_ms + tab_timeout_ms(visit->tab), asked_ms = devtools_now_ms();
    while (devtools_now_ms() < deadline_ms) {
        if (!devtools_wait(visit->tab->devtools, STEP_MS, error) || !check_reachable(visit, error) ||
            !bodies_fetch_finished(visit->tab, visit->requests, error) ||
            !ask_for_paint(visit, &asked_ms, deadline_ms, error) ||
            (visit->hooks.step && !visit->hooks.step(visit->hooks.data, visit->tab, error)))
            return false;
        read_cpu_after_lcp(visit);
        if (!settle_is_done(visit->settle, devtools_now_ms()))
            continue;
        /* A main thread that is in a long task is silent too, and only its answer tells the two apart. */
        if (!observer_ask(visit->observer, fmax(deadline_ms - devtools_now_ms(), ANSWER_MS), error))
            return false;
        if (visit->observer->report && settle_is_done(visit->settle, devtools_now_ms()))
            return true;
    }
    g_autofree char *reason = settle_explain(visit->settle, devtools_now_ms());
    g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "the page did not settle in %g s: %s",
                tab_timeout_ms(visit->tab) / 1000, reason);
    return false;
}

static bool read_cookie_names(Visit *visit, GError **error)
{
    json_t *params = json_pack("{s[os]}", "urls", json_from_text(visit->tab->options->url), visit->load->final_url);
    g_autoptr(json_t) jar = tab_call(visit->tab, "Network.getCookies", params, error);
    const json_t *cookies = json_object_get(jar, "cookies");
    GPtrArray *names = visit->load->cookie_names;
    for (size_t i = 0; i < json_array_size(cookies); i++) {
        const char *name = message_text(json_array_get(cookies, i), "name");
        if (*name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(name));
    }
    return jar != NULL;
}

static bool read_state(Visit *visit, GError **error)
{
    Load *load = visit->load;
    if (!snapshot_finish(visit->snapshot, visit->tab, load, error))
        return false;
    const char *const *headers = visit->tab->options->headers;
    load->headers_intercepted = headers && *headers;
    secrets_note_given_headers(visit->secrets, headers);
    secrets_note_cookies(visit->secrets, load->state_before);
    secrets_note_cookies(visit->secrets, load->state_after);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, visit->secrets);
    for (void *secret; g_hash_table_iter_next(&iterator, &secret, NULL);)
        g_ptr_array_add(load->secrets, g_strdup(secret));
    return true;
}

static bool read_wire(Visit *visit, GError **error)
{
    Browser *browser = visit->tab->context->browser;
    WireLog *wire = visit->load->wire = netlog_finish(visit->netlog, error);
    if (!wire)
        return false;
    sockets_take_frames(visit->load, netlog_frames(visit->netlog));
    if (browser_is_attached(browser) && wire_filter_by_load(wire, visit->load) > OTHER_TABS_BYTES)
        browser_warn_once(browser, "Chrome was downloading for something else during a load, which slows the page; "
                                   "pause videos and downloads in other tabs");
    return true;
}

/* A document that the page is led to is not the one that was loaded. */
static bool use(Visit *visit, GError **error)
{
    const Exchange *page = visit->requests->page;
    bool used =
        visit->hooks.use(visit->hooks.data, visit->tab, error) && observer_collect_errors(visit->observer, error);
    visit->requests->page = page;
    return used;
}

static void read_spare_cores(Visit *visit)
{
    if (visit->observer->painted_ms > visit->at_lcp.at_ms)
        visit->at_lcp = browser_read_cpu(visit->tab->context->browser);
    visit->load->spare_cores = cpu_spare_cores(&visit->at_start, &visit->at_lcp);
}

/* The load is what had happened when it settled. */
static bool stop_watching(Visit *visit, GError **error)
{
    read_spare_cores(visit);
    bool watched = visit->hooks.use ? observer_finish(visit->observer, error) && use(visit, error)
                                    : observer_collect_errors(visit->observer, error);
    devtools_unlisten(visit->tab->devtools, visit);
    return watched && (visit->hooks.use || observer_finish(visit->observer, error));
}

static bool finish(Visit *visit, GError **error)
{
    Load *load = visit->load;
    if (!stop_watching(visit, error) || !read_cookie_names(visit, error))
        return false;
    if (visit->witness && !witness_fetch(visit->witness, visit->requests, error))
        return false;
    if ((visit->tab->options->bodies && !bodies_fetch_rest(visit->tab, visit->requests, error)) ||
        !read_state(visit, error))
        return false;
    requests_finish(visit->requests);
    if (settle_awaits_gate(visit->settle))
        log_line("no fetch or XHR that matches --gate ended in this load");
    if (visit->camera && !(load->film = camera_finish(visit->camera, load->origin_us, error)))
        return false;
    return (!visit->netlog || read_wire(visit, error)) &&
           (!visit->hooks.finish || visit->hooks.finish(visit->hooks.data, visit->tab, load, error));
}

bool visit_page(Context *context, const LoadOptions *options, bool measured, Load *load, GError **error)
{
    g_auto(Visit) visit = {.snapshot = snapshot_begin(context, options, error), .load = load};
    if (!visit.snapshot || !(visit.tab = tab_open(context, options, error)) || !prepare(&visit, error))
        return false;
    if (options->before_navigation)
        options->before_navigation(options->data, measured);
    if (!environment_install(visit.tab, error))
        return false;
    devtools_listen(context->devtools, on_event, &visit);
    if (options->instrument)
        visit.hooks = *options->instrument;
    visit.observer->needs_no_lcp = visit.hooks.use != NULL;
    if (visit.hooks.start && !visit.hooks.start(visit.hooks.data, visit.tab, error))
        return false;
    visit.at_start = browser_read_cpu(context->browser);
    return tab_navigate(visit.tab, options->url, error) && await_settled(&visit, error) && finish(&visit, error);
}
