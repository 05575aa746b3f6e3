#include "recorder/record.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/url.h"
#include "recorder/assemble.h"
#include "recorder/probe.h"

#include <string.h>

/* The body run waits this much longer than the timing runs, so that it also sees what they only just saw. */
enum { BODY_EXTRA_SETTLE_MS = 400 };

/* What the browser gave. It owns all of it. */
typedef struct {
    GPtrArray *runs; /* Load * */
    Load *bodies;
    WireLog *probe;
    char *starvation; /* why timing runs that were kept are too slow, or NULL */
} Observed;

static void observed_clear(Observed *observed)
{
    g_ptr_array_unref(observed->runs);
    g_clear_pointer(&observed->bodies, load_free);
    g_clear_pointer(&observed->probe, wire_log_free);
    g_free(observed->starvation);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Observed, observed_clear)

/* An archive cannot hold a control character, which would otherwise come out only after the last load. */
static char *trim_url(const char *typed, GError **error)
{
    g_autofree char *url = g_strstrip(g_strdup(typed));
    g_autofree char *printable = log_printable(url);
    if (g_str_equal(printable, url))
        return g_steal_pointer(&url);
    error_set(error, "the URL '%s' has a control character; remove it", printable);
    return NULL;
}

static bool check_page(const Load *load, GError **error)
{
    const LoadRequest *page = capture_page(load);
    g_autofree char *host = load->final_url ? url_host(load->final_url) : NULL;
    if (!page || !host)
        return error_set(error, "the page did not end on an http or https document; check the URL");
    if (page->status < 400)
        return true;
    const char *cure = page->status == 401 || page->status == 403 ? "if it needs a login, give its cookie with --cookie"
                       : page->status >= 500 || page->status == 429 ? "try again when the site is well"
                                                                    : "check the URL";
    /* The query may hold a credential. */
    return error_set(error, "%.*s answered HTTP %d; %s", (int)strcspn(page->url, "?#"), page->url, page->status, cure);
}

static Load *load_checked(Browser *browser, const LoadOptions *options, GError **error)
{
    g_autoptr(Load) load = load_page_valid(browser, options, error);
    return load && check_page(load, error) ? g_steal_pointer(&load) : NULL;
}

/* Loads again while other programs slow the page, until that has proved useless. */
static Load *load_undisturbed(Browser *browser, const LoadOptions *options, Observed *observed, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(Load) load = load_checked(browser, options, error);
        g_autofree char *starvation = load ? load_starvation(load->spare_cores, g_get_num_processors()) : NULL;
        if (starvation && !observed->starvation && attempt == LOAD_ATTEMPTS)
            observed->starvation = g_strdup(starvation);
        if (!starvation || observed->starvation)
            return g_steal_pointer(&load);
        log_line("loading again, as %s", starvation);
    }
}

static bool make_loads(Browser *browser, const RecordOptions *options, Observed *observed, GError **error)
{
    log_progress("Warming up");
    g_autoptr(Load) warm_up = load_checked(browser, &options->load, error);
    if (!warm_up)
        return false;

    LoadOptions timing = options->load;
    timing.wire = true;
    for (int run = 1; run <= options->runs; run++) {
        log_progress("Timing run %d of %d", run, options->runs);
        Load *load = load_undisturbed(browser, &timing, observed, error);
        if (!load)
            return false;
        g_ptr_array_add(observed->runs, load);
        log_line("Timing run %d of %d: LCP %.0f ms, %u requests", run, options->runs, load->lcp_ms,
                 load->requests->len);
    }

    LoadOptions bodies = options->load;
    bodies.bodies = true;
    bodies.settle_ms = (bodies.settle_ms > 0 ? bodies.settle_ms : LOAD_SETTLE_MS) + BODY_EXTRA_SETTLE_MS;
    log_progress("Body run");
    observed->bodies = load_checked(browser, &bodies, error);
    return observed->bodies;
}

/* Without the probe, the recording is still good for builds that are no heavier than the deployed one. */
static bool probe(Browser *browser, const LoadOptions *options, Observed *observed, Archive *archive, GError **error)
{
    g_autoptr(GError) failure = NULL;
    observed->probe = probe_run(browser, options, observed->runs->pdata[observed->runs->len - 1], &failure);
    if (g_error_matches(failure, REPRISE_ERROR, ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (failure)
        archive_add_note(archive, "the capacity probe failed: %s", failure->message);
    return true;
}

static bool observe(const RecordOptions *options, Observed *observed, Archive *archive, GError **error)
{
    log_progress("Starting Chrome");
    g_autoptr(Browser) browser = browser_launch(&options->browser, error);
    if (!browser || !make_loads(browser, options, observed, error))
        return false;
    if (observed->starvation)
        archive_add_note(archive,
                         "the recording machine was busy (%s), so the field times are too long and the fitted "
                         "network may be wrong; record again when it is idle",
                         observed->starvation);
    archive->chrome_version = g_strdup(browser_version(browser));
    log_progress("Scoring this machine");
    return browser_cpu_score(browser, &archive->cpu_score, error) &&
           (!options->probe || probe(browser, &options->load, observed, archive, error));
}

static GPtrArray *gather_server_times(const Fit *fit, const GPtrArray *runs)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint run = 0; run < runs->len; run++) {
        const GPtrArray *requests = ((const Load *)runs->pdata[run])->requests;
        GArray *times = g_array_sized_new(FALSE, FALSE, sizeof(ServerTimes), requests->len);
        for (guint i = 0; i < requests->len; i++) {
            ServerTimes one = fit_server_times(fit, run, requests->pdata[i]);
            g_array_append_val(times, one);
        }
        g_ptr_array_add(all, times);
    }
    return all;
}

static Archive *record(const RecordOptions *options, Build *build, ArchiveWriter *writer, GError **error)
{
    g_autoptr(Archive) archive = archive_new();
    g_auto(Observed) observed = {.runs = g_ptr_array_new_with_free_func((GDestroyNotify)load_free)};
    if (!observe(options, &observed, archive, error))
        return NULL;

    log_progress("Fitting the network");
    g_autoptr(Fit) fit = fit_new(observed.runs, observed.probe);
    g_autoptr(GPtrArray) server_times = gather_server_times(fit, observed.runs);
    network_free(archive->network);
    archive->network = fit_steal_network(fit);

    log_progress("Writing the archive");
    Capture capture = {observed.runs, server_times, observed.bodies};
    bool written = assemble_archive(archive, &options->load, &capture, build, writer, error) &&
                   interrupt_check(error) && archive_writer_commit(writer, archive, error);
    return written ? g_steal_pointer(&archive) : NULL;
}

Archive *record_site(const RecordOptions *options, GError **error)
{
    if (options->runs < 1 || options->runs > ARCHIVE_MAX_RUNS) {
        error_set(error, "cannot make %d timing runs; give --runs from 1 to %d", options->runs, ARCHIVE_MAX_RUNS);
        return NULL;
    }
    g_autofree char *url = trim_url(options->load.url, error);
    if (!url)
        return NULL;
    g_autoptr(Build) build = options->build ? build_open(options->build, error) : NULL;
    if (options->build && !build)
        return NULL;
    g_autofree char *out = options->out ? g_strdup(options->out) : archive_default_folder(url, error);
    g_autoptr(ArchiveWriter) writer = out ? archive_writer_new(out, error) : NULL;
    if (!writer)
        return NULL;

    RecordOptions trimmed = *options;
    trimmed.load.url = url;
    Archive *archive = record(&trimmed, build, writer, error);
    log_progress_clear();
    return archive;
}
