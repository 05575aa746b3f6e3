#include "recorder/append.h"

#include "archives/mounts.h"
#include "archives/request.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/url.h"
#include "browser/call.h"
#include "recorder/assemble.h"
#include "recorder/observed.h"

#include <string.h>

/* Its own preflight, or the hop of a redirect, comes before it. */
static const LoadRequest *last_answer(const Load *load)
{
    for (guint i = load->requests->len; i-- > 0;)
        if (capture_is_call(load->requests->pdata[i]))
            return load->requests->pdata[i];
    return NULL;
}

static bool has_type(const LoadRequest *request, const char *part)
{
    const char *type = request ? capture_header(request, "content-type") : NULL;
    return type && strcasestr(type, part);
}

static bool fail_call(const char *url, const char *origin, GError **error)
{
    g_autofree char *shown = url_for_message(url);
    return error_set(error,
                     "a page on %s cannot fetch %s; check that the server is up and that its CORS headers allow that "
                     "origin, or give --url a deployed page that makes the call",
                     origin, shown);
}

static Load *load_checked_call(Browser *browser, const LoadOptions *options, const void *data, GError **error)
{
    const Call *call = data;
    g_autoptr(Load) load = load_call(browser, options, call, error);
    const LoadRequest *answer = load ? last_answer(load) : NULL;
    if (!load || (answer && !observed_check_status(answer, error)))
        return NULL;
    return answer && !answer->failure ? g_steal_pointer(&load) : (fail_call(options->url, call->origin, error), NULL);
}

/* Sets `*is_call` if the page could fetch options->url, in the way that this leaves in `call`, and got no HTML. A
 * server that allows every origin refuses credentials. */
static bool try_call(Browser *browser, const LoadOptions *options, Call *call, bool *is_call, GError **error)
{
    for (int with_credentials = 1; with_credentials >= 0; with_credentials--) {
        call->with_credentials = with_credentials;
        g_autoptr(Load) load = load_call(browser, options, call, error);
        if (!load)
            return false;
        const LoadRequest *answer = last_answer(load);
        if (answer && !answer->failure) {
            *is_call = !has_type(answer, "html");
            break;
        }
    }
    return true;
}

static bool is_same_page(const Archive *archive, const char *one, const char *other)
{
    g_autoptr(RequestParts) a = request_parts_new(archive, one), b = request_parts_new(archive, other);
    return g_str_equal(a->endpoint, b->endpoint);
}

static const char *landing_of(const Archive *archive)
{
    return archive->final_url ? archive->final_url : archive->url;
}

static Load *load_html(Browser *browser, const LoadOptions *options, const void *origin, GError **error)
{
    g_autoptr(Load) load = observed_load_page(browser, options, NULL, error);
    if (!load || has_type(capture_document(load), "html"))
        return g_steal_pointer(&load);
    fail_call(options->url, origin, error);
    return NULL;
}

static Observed *observe(const RecordOptions *options, const Archive *archive, GError **error)
{
    log_progress("Starting Chrome");
    g_autoptr(Browser) browser = browser_launch(&options->browser, error);
    const LoadOptions *load = &options->load;
    g_autofree char *origin = url_origin(landing_of(archive));
    Call call = {origin, true};
    bool is_call = false;
    if (!browser || (!g_str_equal(load->url, archive->url) && !try_call(browser, load, &call, &is_call, error)))
        return NULL;
    g_autofree char *shown = url_for_message(load->url);
    if (is_call && options->workload) {
        error_set(error, "%s is a call, and a workload needs a page; give --url a page, or leave it out", shown);
        return NULL;
    }
    log_line("%s %s", is_call ? "Fetching" : "Loading", shown);
    if (is_call)
        return observed_new(browser, options, load_checked_call, &call, error);
    return observed_new(browser, options, g_str_equal(load->url, archive->url) ? observed_load_page : load_html, origin,
                        error);
}

/* The calls of a login page would be of no use, and its origin would be taken for a preview's. */
static bool check_landing(const Archive *archive, const Archive *extra, GError **error)
{
    bool is_own_page = is_same_page(archive, extra->url, archive->url);
    g_autofree char *asked = url_host(extra->url), *reached = url_host(extra->final_url),
                    *own = url_host(landing_of(archive));
    if (!archive_page(extra) || (is_own_page ? is_same_page(archive, extra->final_url, landing_of(archive))
                                             : g_str_equal(reached, asked) || g_str_equal(reached, own)))
        return true;
    g_autofree char *shown = url_for_message(extra->final_url);
    return error_set(error,
                     "the page landed on %s, so nothing was added; if that is a login page, give --attach, "
                     "--storage-state, --cookie or --header, and if not, give it as --url",
                     shown);
}

static Additions *append(const RecordOptions *options, Archive *archive, Build *build, ArchiveWriter *writer,
                         GError **error)
{
    g_autoptr(Archive) extra = top_up_prepare(archive);
    g_autoptr(Observed) observed = observe(options, archive, error);
    if (!observed)
        return NULL;
    if (observed->starvation)
        log_line("warning: %s, so the new server times may be too long", observed->starvation);
    observed_fit(observed, extra);

    log_progress("Writing the archive");
    Assembly assembly = {&options->load, &observed->capture,
                         writer,         capture_document(observed->capture.bodies) ? build : NULL,
                         NULL,           archive};
    if (!assemble_archive(extra, &assembly, error) || !check_landing(archive, extra, error))
        return NULL;
    for (guint i = 0; i < extra->gaps->len; i++) {
        const Gap *gap = extra->gaps->pdata[i];
        log_line("warning: this load has no answer to %s %s: %s", gap->method, gap->url, gap->reason);
    }
    g_autoptr(Additions) additions = options->workload ? top_up_with_workload(archive, extra) : top_up(archive, extra);
    return interrupt_check(error) && archive_writer_commit(writer, archive, error) ? g_steal_pointer(&additions) : NULL;
}

/* The caller frees the array, whose strings are borrowed. */
static GPtrArray *load_as_recorded(LoadOptions *load, const Archive *archive)
{
    GPtrArray *block = g_ptr_array_new();
    g_ptr_array_extend(block, archive->block, NULL, NULL);
    for (const char *const *text = load->block; text && *text; text++)
        g_ptr_array_add(block, (char *)*text);
    g_ptr_array_add(block, NULL);
    load->block = (const char *const *)block->pdata;
    if (!load->gate && g_str_equal(load->url, archive->url))
        load->gate = archive->gate;
    if (!load->ignore_lcp)
        load->ignore_lcp = archive->ignore_lcp;
    if (load->settle_ms <= 0)
        load->settle_ms = archive->settle_ms;
    load->width = archive->viewport_width;
    load->height = archive->viewport_height;
    load->time_zone = archive->time_zone;
    load->languages = archive->languages;
    return block;
}

static char *choose_url(const RecordOptions *options, const Archive *archive, GError **error)
{
    if (options->load.url || !strstr(archive->url, "redacted-"))
        return record_check_options(options, options->load.url ? options->load.url : archive->url, error);
    error_set(error, "the page's URL had a credential, which the archive does not hold; give the URL again with --url");
    return NULL;
}

Archive *append_site(const RecordOptions *options, Additions **additions, GError **error)
{
    g_autoptr(Archive) archive = archive_open(options->out, error);
    g_autofree char *url = archive ? choose_url(options, archive, error) : NULL;
    if (!url || !archive_add_mounts(archive, options->mounts, error))
        return NULL;
    record_ignore_params(archive, options->ignored_params);
    /* The recorded build tells which of the files that a workload loads are its own. */
    g_autofree char *folder = options->build      ? g_strdup(options->build)
                              : options->workload ? archive_local_build(archive)
                                                  : NULL;
    g_autoptr(Build) build = folder ? build_open(folder, error) : NULL;
    g_autoptr(ArchiveWriter) writer = build || !folder ? archive_writer_new(archive->folder, error) : NULL;
    if (!writer || !archive_writer_keep_bodies(writer, archive, error))
        return NULL;

    RecordOptions completed = *options;
    completed.load.url = url;
    g_autoptr(GPtrArray) block = load_as_recorded(&completed.load, archive);
    *additions = append(&completed, archive, build, writer, error);
    log_progress_clear();
    return *additions ? g_steal_pointer(&archive) : NULL;
}
