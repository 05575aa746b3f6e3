#include "browser/load.h"

#include "base/log.h"
#include "browser/requests.h"
#include "browser/tab.h"
#include "browser/visit.h"

static void clear_span(void *span)
{
    g_free(((LoadSpan *)span)->name);
}

static GArray *spans_new(void)
{
    GArray *spans = g_array_new(false, false, sizeof(LoadSpan));
    g_array_set_clear_func(spans, clear_span);
    return spans;
}

Load *load_new(void)
{
    Load *load = g_new0(Load, 1);
    load->requests = g_ptr_array_new_with_free_func(requests_free_hop);
    load->long_tasks = spans_new();
    load->user_timing = spans_new();
    load->errors = g_ptr_array_new_with_free_func(g_free);
    load->cookie_names = g_ptr_array_new_with_free_func(g_free);
    load->secrets = g_ptr_array_new_with_free_func(g_free);
    load->service_workers = g_ptr_array_new_with_free_func(g_free);
    load->sockets = g_ptr_array_new();
    load->state_before = site_state_new();
    load->state_after = site_state_new();
    return load;
}

void load_free(Load *load)
{
    if (!load)
        return;
    g_free(load->final_url);
    g_free(load->lcp_element);
    g_free(load->lcp_url);
    g_free(load->rating);
    g_free(load->time_zone);
    g_free(load->languages);
    g_strfreev(load->ready);
    site_state_free(load->state_before);
    site_state_free(load->state_after);
    g_clear_pointer(&load->sockets, g_ptr_array_unref);
    g_clear_pointer(&load->requests, g_ptr_array_unref);
    g_clear_pointer(&load->long_tasks, g_array_unref);
    g_clear_pointer(&load->user_timing, g_array_unref);
    g_clear_pointer(&load->service_workers, g_ptr_array_unref);
    g_clear_pointer(&load->errors, g_ptr_array_unref);
    g_clear_pointer(&load->cookie_names, g_ptr_array_unref);
    g_clear_pointer(&load->secrets, g_ptr_array_unref);
    g_clear_pointer(&load->wire, wire_log_free);
    film_free(load->film);
    g_free(load);
}

char *load_starvation(double spare_cores, guint cores)
{
    if (spare_cores < MIN(1.3, 0.65 * cores))
        return g_strdup_printf("other programs left only %.2f of %u cores", spare_cores, cores);
    return NULL;
}

/* DevTools has no command that closes a context's sockets, but Chrome's own network page has a button for it. */
static bool cool_network(Context *context, const LoadOptions *options, GError **error)
{
    g_autoptr(Tab) tab = tab_open(context, options, error);
    if (!tab || !tab_run(tab, "Network.clearBrowserCache", NULL, error) ||
        !tab_navigate(tab, "chrome://net-internals/", error))
        return false;
    g_autoptr(json_t) sent = tab_evaluate(
        tab, "() => ['flushSocketPools', 'clearHostResolverCache'].forEach((name) => chrome.send(name))", NULL, error);
    return sent && browser_await_quiet(context->browser, error);
}

/* The user's own Chrome keeps its cache and its connections, as their other tabs are using them. */
static bool warm_storage(Context *context, const LoadOptions *options, Load *load, GError **error)
{
    LoadOptions unmeasured = *options;
    unmeasured.bodies = unmeasured.wire = unmeasured.film = false;
    unmeasured.instrument = NULL;
    unmeasured.cpu_slowdown = 0;
    unmeasured.random_seed *= 3; /* two visits do not make the same ids */
    if (!visit_page(context, &unmeasured, false, load, error))
        return false;
    context->last_state = load->state_after;
    return browser_is_attached(context->browser) || cool_network(context, options, error);
}

Load *load_page(Browser *browser, const LoadOptions *options, GError **error)
{
    g_autoptr(Load) earlier = load_new();
    g_autoptr(Context) context = context_open(browser, options, error);
    if (!context || (options->warm_storage && !warm_storage(context, options, earlier, error)))
        return NULL;
    g_autoptr(Load) load = load_new();
    return visit_page(context, options, true, load, error) ? g_steal_pointer(&load) : NULL;
}

Load *load_page_valid(Browser *browser, const LoadOptions *options, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        Load *load = load_page(browser, options, &cause);
        if (load)
            return load;
        bool invalid = g_error_matches(cause, REPRISE_ERROR, ERROR_INVALID_LOAD);
        if (invalid && attempt < LOAD_ATTEMPTS) {
            log_line("loading again, as %s", cause->message);
            continue;
        }
        if (invalid)
            g_prefix_error(&cause, "no valid load in %d attempts: ", LOAD_ATTEMPTS);
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
}
