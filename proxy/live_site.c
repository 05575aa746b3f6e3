#include "proxy/live_site.h"

#include "proxy/watch.h"

#include <stdlib.h>

/* One build's site. The live site holds it while it is current, and so does each response in flight. */
typedef struct {
    Site *site;
    char *folder;
    guint holders;
    GThreadPool *disposal; /* the live site's */
} Edition;

struct LiveSite {
    SiteOptions options;
    Journal *journal;
    Watch *watch;
    Edition *current;
    GThreadPool *disposal;
    char *warning;
};

static void edition_free(void *data, G_GNUC_UNUSED void *context)
{
    Edition *edition = data;
    site_free(edition->site);
    g_free(edition->folder);
    g_free(edition);
}

/* Freeing a site waits for its preparation, which has the lowest priority: on a busy machine, for seconds. */
static void edition_release(void *data)
{
    Edition *edition = data;
    if (!--edition->holders)
        g_thread_pool_push(edition->disposal, edition, NULL);
}

/* The watch is reset first, so that whatever the site misses is a change. */
static Edition *edition_new(LiveSite *live, GError **error)
{
    g_autoptr(GError) blind = NULL;
    watch_reset(live->watch, &blind);
    g_free(live->warning);
    live->warning = blind ? g_strdup(blind->message) : NULL;

    g_autofree char *folder = realpath(live->options.dist, NULL);
    SiteOptions options = live->options;
    options.dist = folder ? folder : options.dist;
    Site *site = site_new(&options, error);
    if (!site)
        return NULL;
    site_prepare_in_background(site);
    return g_memdup2(&(Edition){site, g_steal_pointer(&folder), 1, live->disposal}, sizeof(Edition));
}

LiveSite *live_site_new(const SiteOptions *options, Journal *journal, GError **error)
{
    LiveSite *live = g_new(LiveSite, 1);
    *live = (LiveSite){.options = *options,
                       .journal = journal,
                       .watch = watch_new(options->dist),
                       .disposal = g_thread_pool_new(edition_free, NULL, -1, FALSE, NULL)};
    live->current = edition_new(live, error);
    if (!live->current)
        g_clear_pointer(&live, live_site_free);
    return live;
}

void live_site_free(LiveSite *live)
{
    g_clear_pointer(&live->current, edition_release);
    g_thread_pool_free(live->disposal, FALSE, TRUE);
    watch_free(live->watch);
    g_free(live->warning);
    g_free(live);
}

Site *live_site_current(const LiveSite *live)
{
    return live->current->site;
}

const char *live_site_warning(const LiveSite *live)
{
    return live->warning;
}

static bool rebuild(LiveSite *live)
{
    g_autoptr(GError) error = NULL;
    Edition *edition = edition_new(live, &error);
    if (live->warning)
        journal_say(live->journal, "warning: %s", live->warning);
    if (!edition) {
        journal_say(live->journal, "the dist has changed, but the last build is still served: %s", error->message);
        return false;
    }
    edition_release(live->current);
    live->current = edition;
    journal_say(live->journal, "the dist has changed; the new build is served from now on");
    const GPtrArray *warnings = site_warnings(edition->site);
    for (guint i = 0; i < warnings->len; i++)
        journal_say(live->journal, "warning: %s", (const char *)warnings->pdata[i]);
    return true;
}

bool live_site_refresh(LiveSite *live)
{
    WatchState state = watch_look(live->watch, g_get_monotonic_time());
    return (state == WATCH_CHANGING || state == WATCH_CHANGED) && rebuild(live);
}

bool live_site_refresh_if_settled(LiveSite *live)
{
    return watch_look(live->watch, g_get_monotonic_time()) == WATCH_CHANGED && rebuild(live);
}

/* For a response that holds something already. */
typedef struct {
    Edition *edition;
    void *held;
    GDestroyNotify release;
} Both;

static void release_both(void *data)
{
    Both *both = data;
    both->release(both->held);
    edition_release(both->edition);
    g_free(both);
}

void live_site_hold(LiveSite *live, SiteResponse *response)
{
    live->current->holders++;
    if (response->held) {
        response->held = g_memdup2(&(Both){live->current, response->held, response->release}, sizeof(Both));
        response->release = release_both;
    } else {
        response->held = live->current;
        response->release = edition_release;
    }
}
