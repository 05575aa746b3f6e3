#include "harness/replay/serving.h"

#include "base/draft.h"
#include "base/interrupt.h"
#include "browser/browser.h"

#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The usual soft limit of 1,024 is for programs that use select(). */
static void allow_many_connections(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

/* The serving owns the result. */
static Site *open_site(Serving *serving, const ServingOptions *options, GError **error)
{
    SiteOptions what = {.archive = options->archive,
                        .dist = options->dist,
                        .document = options->document,
                        .store = serving->store,
                        .stubs = options->stubs,
                        .stub_count = options->stub_count};
    if (options->dist) {
        serving->live = live_site_new(&what, serving->journal, error);
        return serving->live ? live_site_current(serving->live) : NULL;
    }
    serving->site = site_new(&what, error);
    if (serving->site)
        site_prepare_in_background(serving->site);
    return serving->site;
}

static bool write_authority(Serving *serving, const char *path, GError **error)
{
    g_autofree char *pem = server_add_authority(serving->server, error);
    g_autoptr(Draft) draft = pem ? draft_new(path, 0644, error) : NULL;
    if (!draft || !draft_write(draft, pem, strlen(pem), error) || !draft_commit(draft, error))
        return false;
    serving->ca_cert = g_strdup(draft_path(draft));
    return true;
}

static GPtrArray *list_chrome_flags(const Serving *serving, const char *rating)
{
    GPtrArray *flags = browser_replay_flags(serving->address.port, server_spki(serving->server), rating);
    g_autofree char *loopback = listener_authority(&(ListenAddress){.port = serving->address.port});
    for (guint i = 0; i < flags->len; i++) {
        g_autofree char *usual = flags->pdata[i];
        GString *flag = g_string_new(usual);
        g_string_replace(flag, loopback, serving->authority, 1);
        flags->pdata[i] = g_string_free(flag, FALSE);
    }
    return flags;
}

static void warn_of_reach(Serving *serving, const ServingOptions *options)
{
    g_autofree char *authority = listener_authority(&serving->address);
    char *warning = g_strdup_printf("%s is not a loopback address: anyone who can reach it can read the %s, with no "
                                    "password; drop --listen unless you trust the network",
                                    authority, options->archive ? "recording" : "dist");
    journal_say(serving->journal, "warning: %s", warning);
    g_ptr_array_add(serving->warnings, warning);
}

static void list_warnings(Serving *serving, const ServingOptions *options, const Site *site)
{
    serving->warnings = options->archive ? archive_warnings(options->archive, g_get_real_time() / G_USEC_PER_SEC)
                                         : g_ptr_array_new_with_free_func(g_free);
    const GPtrArray *of_site = site_warnings(site);
    for (guint i = 0; i < of_site->len; i++)
        g_ptr_array_add(serving->warnings, g_strdup(of_site->pdata[i]));
    if (serving->live && live_site_warning(serving->live))
        g_ptr_array_add(serving->warnings, g_strdup(live_site_warning(serving->live)));
    if (!listener_is_private(&serving->address))
        warn_of_reach(serving, options);
}

Serving *serving_start(const ServingOptions *options, GError **error)
{
    allow_many_connections();
    g_autoptr(Serving) serving = g_new0(Serving, 1);
    serving->journal = journal_new(STDERR_FILENO, options->archive, !options->is_quiet);
    serving->store = body_store_new(error);
    Site *site = serving->store ? open_site(serving, options, error) : NULL;
    if (!site)
        return NULL;
    ServerOptions how = {.address = options->address,
                         .network = options->archive ? options->archive->network : NULL,
                         .conditions = options->conditions,
                         .restarts_with_page = true,
                         .journal = serving->journal,
                         .live = serving->live};
    serving->server = server_new(&how, error);
    if (!serving->server || (options->ca_cert && !write_authority(serving, options->ca_cert, error)))
        return NULL;
    serving->address = options->address;
    serving->address.port = server_port(serving->server);
    serving->authority = listener_local_authority(&serving->address);
    serving->chrome_flags = list_chrome_flags(serving, options->rating);
    list_warnings(serving, options, site);
    server_start(serving->server, site, options->seed);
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
    server_free(serving->server);
    g_clear_pointer(&serving->live, live_site_free);
    g_clear_pointer(&serving->site, site_free);
    g_clear_pointer(&serving->store, body_store_free);
    journal_free(serving->journal);
    g_clear_pointer(&serving->chrome_flags, g_ptr_array_unref);
    g_clear_pointer(&serving->warnings, g_ptr_array_unref);
    g_free(serving->authority);
    g_free(serving->ca_cert);
    g_free(serving);
}
