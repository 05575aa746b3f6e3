#include "recorder/observed.h"

#include "base/log.h"
#include "base/url.h"
#include "recorder/top_up.h"
#include "recorder/workload/plays.h"

#include <string.h>

/* The body run waits this much longer than the timing runs, so that it also sees what they only just saw. */
enum { BODY_EXTRA_SETTLE_MS = 400 };

bool observed_check_status(const LoadRequest *request, GError **error)
{
    int status = request->status;
    if (status < 400)
        return true;
    const char *cure = status == 401 || status == 403
                           ? "if it needs a login, give --attach, --storage-state, --cookie or --header"
                       : status >= 500 || status == 429 ? "try again when the site is well"
                                                        : "check the URL";
    g_autofree char *shown = url_for_message(request->url);
    return error_set(error, "%s answered HTTP %d; %s", shown, status, cure);
}

static bool check_page(const Load *load, GError **error)
{
    const LoadRequest *page = capture_document(load);
    g_autofree char *host = load->final_url ? url_host(load->final_url) : NULL;
    if (!page || !host)
        return error_set(error, "the page did not end on an http or https document; check the URL");
    return observed_check_status(page, error);
}

Load *observed_load_page(Browser *browser, const LoadOptions *options, G_GNUC_UNUSED const void *data, GError **error)
{
    g_autoptr(Load) load = load_page_valid(browser, options, error);
    return load && check_page(load, error) ? g_steal_pointer(&load) : NULL;
}

/* Whether to load again as other programs slowed the page: until that has proved useless. */
static bool must_repeat(Observed *observed, const Load *load, bool is_last_attempt)
{
    g_autofree char *starvation = load_starvation(load->spare_cores, g_get_num_processors());
    if (starvation && !observed->starvation && is_last_attempt)
        observed->starvation = g_strdup(starvation);
    if (!starvation || observed->starvation)
        return false;
    log_line("loading again, as %s", starvation);
    return true;
}

static void log_run(const Load *load, int run, int runs)
{
    if (capture_document(load))
        log_line("Timing run %d of %d: LCP %.0f ms, %u requests", run, runs, load->lcp_ms, load->requests->len);
}

Observed *observed_new(Browser *browser, const RecordOptions *recording, Loader *loader, const void *data,
                       GError **error)
{
    const LoadOptions *options = &recording->load;
    int runs = recording->runs;
    g_autoptr(Observed) observed = g_new0(Observed, 1);
    observed->capture.runs = g_ptr_array_new_with_free_func((GDestroyNotify)load_free);
    observed->capture.server_times = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    log_progress("Warming up");
    g_autoptr(Load) warm_up = loader(browser, options, data, error);
    if (!warm_up)
        return NULL;

    LoadOptions timing = *options;
    timing.wire = true;
    for (int run = 1, attempt = 1; run <= runs;) {
        log_progress("Timing run %d of %d", run, runs);
        g_autoptr(Load) load = loader(browser, &timing, data, error);
        if (!load)
            return NULL;
        if (must_repeat(observed, load, attempt++ == LOAD_ATTEMPTS || recording->allow_busy))
            continue;
        log_run(load, run++, runs);
        g_ptr_array_add(observed->capture.runs, g_steal_pointer(&load));
        attempt = 1;
    }

    LoadOptions bodies = *options;
    bodies.bodies = true;
    bodies.settle_ms = (bodies.settle_ms > 0 ? bodies.settle_ms : LOAD_SETTLE_MS) + BODY_EXTRA_SETTLE_MS;
    if (recording->workload) {
        SequelSetup setup = {recording->workload, browser, loader, data};
        return plays_observe(&setup, &bodies, options, &observed->capture, error) ? g_steal_pointer(&observed) : NULL;
    }
    log_progress("Body run");
    observed->capture.bodies = loader(browser, &bodies, data, error);
    return observed->capture.bodies ? g_steal_pointer(&observed) : NULL;
}

void observed_free(Observed *observed)
{
    if (!observed)
        return;
    fit_free(observed->fit);
    fit_free(observed->play_fit);
    g_clear_pointer(&observed->capture.play_times, g_array_unref);
    load_free(observed->capture.played);
    load_free(observed->capture.timed_play);
    g_ptr_array_unref(observed->capture.server_times);
    g_ptr_array_unref(observed->capture.runs);
    load_free(observed->capture.bodies);
    g_clear_pointer(&observed->survey, wire_log_free);
    g_clear_pointer(&observed->probe, wire_log_free);
    g_free(observed->starvation);
    g_free(observed);
}

static GArray *server_times_of(const Fit *fit, guint run, const Load *load)
{
    GArray *times = g_array_sized_new(FALSE, FALSE, sizeof(ServerTimes), load->requests->len);
    for (guint i = 0; i < load->requests->len; i++) {
        ServerTimes one = fit_server_times(fit, run, load->requests->pdata[i]);
        g_array_append_val(times, one);
    }
    return times;
}

/* A fit of its own, from which the load's network takes only the hosts that it lacks. */
static void fit_play(Observed *observed, Network *network)
{
    Capture *capture = &observed->capture;
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    g_ptr_array_extend(loads, capture->runs, NULL, NULL);
    g_ptr_array_add(loads, capture->timed_play);
    observed->play_fit = fit_new(loads, observed->survey, observed->probe);
    capture->play_times = server_times_of(observed->play_fit, capture->runs->len, capture->timed_play);
    Network *found = fit_steal_network(observed->play_fit);
    top_up_hosts(network, found, NULL, NULL);
    network_free(found);
}

void observed_fit(Observed *observed, Archive *archive)
{
    const GPtrArray *runs = observed->capture.runs;
    log_progress("Fitting the network");
    observed->fit = fit_new(runs, observed->survey, observed->probe);
    for (guint run = 0; run < runs->len; run++)
        g_ptr_array_add(observed->capture.server_times, server_times_of(observed->fit, run, runs->pdata[run]));
    network_free(archive->network);
    archive->network = fit_steal_network(observed->fit);
    if (observed->capture.timed_play)
        fit_play(observed, archive->network);
}
