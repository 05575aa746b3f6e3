#include "harness/replay/serving.h"

#include "archives/request.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "browser/browser.h"

#include <poll.h>

static void log_miss(const Miss *miss, const char *problem)
{
    g_autoptr(Archive) salted = archive_new();
    g_autofree char *url = request_scrub_url(salted, miss->url);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s %s %s", problem ? "500" : "404", miss->method, url);
    if (miss->operation)
        g_string_append_printf(line, " (%s)", miss->operation);
    g_string_append_printf(line, ": %s", problem ? problem : "in neither the dist nor the recording");
    if (miss->nearest_url)
        g_string_append_printf(line, "; nearest: %s %s; %s", miss->nearest_method, miss->nearest_url, miss->difference);
    log_line("%s", line->str);
}

static GPtrArray *list_warnings(const Archive *archive, const Site *site)
{
    GPtrArray *warnings = archive ? archive_warnings(archive, g_get_real_time() / G_USEC_PER_SEC)
                                  : g_ptr_array_new_with_free_func(g_free);
    const GPtrArray *of_site = site_warnings(site);
    for (guint i = 0; i < of_site->len; i++)
        g_ptr_array_add(warnings, g_strdup(of_site->pdata[i]));
    return warnings;
}

Serving *serving_start(const ServingOptions *options, GError **error)
{
    g_autoptr(Serving) serving = g_new0(Serving, 1);
    const Archive *archive = options->archive;
    serving->store = body_store_new(error);
    if (!serving->store)
        return NULL;
    serving->site = site_new(&(SiteOptions){.archive = archive,
                                            .dist = options->dist,
                                            .document = options->document,
                                            .store = serving->store,
                                            .stubs = options->stubs,
                                            .stub_count = options->stub_count},
                             error);
    if (!serving->site)
        return NULL;
    ServerOptions how = {.port = options->port,
                         .network = archive ? archive->network : NULL,
                         .conditions = options->conditions,
                         .restarts_with_page = true,
                         .on_miss = log_miss};
    serving->server = server_new(&how, error);
    if (!serving->server)
        return NULL;
    serving->port = server_port(serving->server);
    serving->chrome_flags = browser_replay_flags(serving->port, server_spki(serving->server), options->rating);
    serving->warnings = list_warnings(archive, serving->site);
    site_prepare_in_background(serving->site);
    server_start(serving->server, serving->site, options->seed);
    return g_steal_pointer(&serving);
}

void serving_wait(void)
{
    while (!interrupt_signal())
        poll(&(struct pollfd){.fd = interrupt_fd(), .events = POLLIN}, 1, -1);
}

void serving_free(Serving *serving)
{
    if (!serving)
        return;
    if (serving->server) {
        g_autoptr(ServerLog) log = server_stop(serving->server);
        server_free(serving->server);
    }
    g_clear_pointer(&serving->site, site_free);
    g_clear_pointer(&serving->store, body_store_free);
    g_clear_pointer(&serving->chrome_flags, g_ptr_array_unref);
    g_clear_pointer(&serving->warnings, g_ptr_array_unref);
    g_free(serving);
}
