#include "harness/replay/stage.h"

#include "base/log.h"
#include "harness/replay/login.h"
#include "harness/replay/usage.h"

#include <string.h>

struct Stage {
    ReplayOptions options;
    BodyStore *store;
    char **dists;
    GPtrArray *sites;  /* Site *, one for each dist */
    GPtrArray *usages; /* Usage *, likewise */
    Server *server;
    Browser *browser;
    Login *login;
    char **block;

    /* The load under way. */
    Site *site;
    uint64_t seed;
    char *problem;
    ServerLog served; /* only its counts, since stage_end_serving */
};

static char **to_strv(const GPtrArray *texts)
{
    char **strv = g_new0(char *, texts->len + 1);
    for (guint i = 0; i < texts->len; i++)
        strv[i] = g_strdup(texts->pdata[i]);
    return strv;
}

static ServerLog *stop_server(Stage *stage)
{
    ServerLog *log = server_stop(stage->server);
    if (log && log->problem && !stage->problem)
        stage->problem = g_strdup(log->problem);
    for (Source source = 0; log && source < SOURCE_COUNT; source++)
        stage->served.answers[source] += log->answers[source];
    stage->served.dist_code += log ? log->dist_code : 0;
    return log;
}

/* Every navigation meets a cold network and a fresh call order, also the second one of a load with warm storage. */
static void restart_server(void *data, G_GNUC_UNUSED bool measured)
{
    Stage *stage = data;
    g_autoptr(ServerLog) log = stop_server(stage);
    server_start(stage->server, stage->site, stage->seed);
}

/* Never 0, which means none, and with every bit depending on the round. */
static uint64_t page_seed(uint64_t seed)
{
    uint64_t mixed = (seed + 1) * 0x9e3779b97f4a7c15;
    return mixed ^ (mixed >> 32);
}

LoadOptions stage_load_options(Stage *stage, uint64_t seed)
{
    stage->seed = seed;
    const ReplayOptions *options = &stage->options;
    const Archive *archive = options->archive;
    return (LoadOptions){
        .url = archive->url,
        .cookies = (const char *const *)stage->login->cookies->pdata,
        .state = stage->login->state,
        .block = (const char *const *)stage->block,
        .ignore_lcp = archive->ignore_lcp,
        .gate = archive->gate,
        .settle_ms = options->settle_ms,
        .timeout_ms = options->timeout_ms,
        .cpu_slowdown = options->cpu_slowdown,
        .width = archive->viewport_width,
        .height = archive->viewport_height,
        .warm_storage = options->warm_storage,
        .ready = options->ready,
        .clock_ms = archive->clock_ms > 0 ? archive->clock_ms : 1000 * (double)archive->recorded_at_s,
        .random_seed = page_seed(stage->seed),
        .time_zone = archive->time_zone,
        .languages = archive->languages,
        /* The user's Chrome had them installed, so the recording neither has nor paid for what they fetch. */
        .empty_service_workers = archive->attached,
        .before_navigation = restart_server,
        .data = stage,
    };
}

/* A page that never paints has most often asked for something that is not there. */
static void add_servers_view(GError *failure, const ServerLog *log)
{
    GString *message = g_string_new(failure->message);
    if (log->answers[SOURCE_DIST] == 0)
        g_string_append(
            message,
            "; no file of the dist was served beside the document (if they are deployed elsewhere, give --mount)");
    for (guint i = 0; i < log->misses->len; i++) {
        const Miss *miss = log->misses->pdata[i];
        if (!g_str_has_suffix(miss->url, "/favicon.ico")) {
            g_string_append_printf(message, "; %s %.*s is in neither the dist nor the recording", miss->method,
                                   (int)strcspn(miss->url, "?"), miss->url);
            break;
        }
    }
    g_free(failure->message);
    failure->message = g_string_free(message, FALSE);
}

/* From here on the load reads as if it had run on the stand-ins: comparable with the recording, and fit to print. */
static void mask_login(const Login *login, Load *load, ServerLog *log)
{
    login_mask(login, &load->final_url);
    login_mask(login, &load->lcp_url);
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *request = load->requests->pdata[i];
        login_mask(login, &request->url);
        login_mask(login, &request->initiator_url);
        for (char **url = request->initiator_stack; url && *url; url++)
            login_mask(login, url);
    }
    for (guint i = 0; i < load->service_workers->len; i++)
        login_mask(login, (char **)&load->service_workers->pdata[i]);
    for (guint i = 0; i < load->errors->len; i++)
        login_mask(login, (char **)&load->errors->pdata[i]);
    const GPtrArray *const lists[] = {log->misses, log->stubbed, log->synthesised};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; i < lists[list]->len; i++) {
            Miss *miss = lists[list]->pdata[i];
            login_mask(login, &miss->url);
            login_mask(login, &miss->difference);
        }
}

Load *stage_load(Stage *stage, guint dist, const LoadOptions *how, ServerLog **seen, GError **error)
{
    stage->site = stage->sites->pdata[dist];
    g_autoptr(GError) failure = NULL;
    g_autoptr(Load) load = load_page(stage->browser, how, &failure);
    g_autoptr(ServerLog) log = stop_server(stage);
    if (stage->problem) {
        error_set(error, "%s", stage->problem);
        return NULL;
    }
    if (!load) {
        if (log && g_error_matches(failure, REPRISE_ERROR, ERROR_INVALID_LOAD))
            add_servers_view(failure, log);
        stage_mask(stage, &failure->message);
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_autofree char *fault = usage_fault(stage->usages->pdata[dist], stage->options.document, load, log);
    if (fault) {
        error_set(error, "the dist %s was not measured: %s", stage->dists[dist], fault);
        return NULL;
    }
    mask_login(stage->login, load, log);
    if (seen)
        *seen = g_steal_pointer(&log);
    return g_steal_pointer(&load);
}

void stage_serve(Stage *stage, guint dist)
{
    stage->site = stage->sites->pdata[dist];
    restart_server(stage, false);
}

char *stage_end_serving(Stage *stage, bool is_own_page)
{
    g_autoptr(ServerLog) log = stop_server(stage);
    g_autoptr(Load) no_load = load_new();
    ServerLog served = stage->served;
    stage->served = (ServerLog){0};
    if (stage->problem)
        return g_steal_pointer(&stage->problem);
    if (is_own_page)
        return usage_fault(stage->usages->pdata[0], stage->options.document, no_load, &served);
    return served.answers[SOURCE_DIST] || served.answers[SOURCE_DOCUMENT]
               ? NULL
               : g_strdup("no file was served from it, as the recording has all of this page");
}

static bool add_site(Stage *stage, const char *dist, GError **error)
{
    const ReplayOptions *options = &stage->options;
    Site *site = site_new(&(SiteOptions){.archive = options->archive,
                                         .dist = dist,
                                         .document = options->document,
                                         .store = stage->store,
                                         .stubs = options->stubs,
                                         .stub_count = options->stub_count,
                                         .aliases = (const Alias *)stage->login->aliases->data,
                                         .alias_count = stage->login->aliases->len},
                          error);
    if (!site)
        return false;
    g_ptr_array_add(stage->sites, site);
    Usage *usage = usage_new(dist, options->archive, error);
    if (usage)
        g_ptr_array_add(stage->usages, usage);
    return usage != NULL;
}

static bool open_server(Stage *stage, const char *const *dists, GError **error)
{
    stage->store = body_store_new(error);
    if (!stage->store)
        return false;
    for (; *dists; dists++)
        if (!add_site(stage, *dists, error))
            return false;
    ServerOptions options = {.network = stage->options.archive->network, .conditions = stage->options.conditions};
    stage->server = server_new(&options, error);
    return stage->server != NULL;
}

static bool open_browser(Stage *stage, GError **error)
{
    const ReplayOptions *options = &stage->options;
    g_autoptr(GPtrArray) ours =
        browser_replay_flags(server_port(stage->server), server_spki(stage->server), options->rating);
    /* Of two flags with one name Chrome takes the last, and ours keep its traffic on this machine. */
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (options->browser.flags)
        g_strv_builder_addv(builder, (const char **)options->browser.flags);
    g_strv_builder_addv(builder, (const char **)ours->pdata);
    g_auto(GStrv) flags = g_strv_builder_end(builder);
    log_progress("Starting Chrome");
    stage->browser =
        browser_launch(&(BrowserOptions){.path = options->browser.path, .flags = (const char *const *)flags}, error);
    return stage->browser != NULL;
}

Stage *stage_open(const ReplayOptions *options, const char *const *dists, GError **error)
{
    g_autoptr(Stage) stage = g_new(Stage, 1);
    *stage = (Stage){
        .options = *options,
        .dists = g_strdupv((char **)dists),
        .sites = g_ptr_array_new_with_free_func((GDestroyNotify)site_free),
        .usages = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free),
        .login = login_new(options->archive, options->cookies, options->state),
        .block = to_strv(options->archive->block),
    };
    return open_server(stage, dists, error) && open_browser(stage, error) ? g_steal_pointer(&stage) : NULL;
}

void stage_close(Stage *stage)
{
    if (!stage)
        return;
    g_clear_pointer(&stage->browser, browser_free);
    g_clear_pointer(&stage->server, server_free);
    g_ptr_array_unref(stage->sites);
    g_ptr_array_unref(stage->usages);
    g_clear_pointer(&stage->store, body_store_free);
    login_free(stage->login);
    g_strfreev(stage->dists);
    g_strfreev(stage->block);
    g_free(stage->problem);
    g_free(stage);
}

static void swap(void **items, guint one, guint other)
{
    void *item = items[one];
    items[one] = items[other];
    items[other] = item;
}

void stage_put_first(Stage *stage, guint dist)
{
    char *first = stage->dists[0];
    stage->dists[0] = stage->dists[dist];
    stage->dists[dist] = first;
    swap(stage->sites->pdata, 0, dist);
    swap(stage->usages->pdata, 0, dist);
}

Browser *stage_browser(const Stage *stage)
{
    return stage->browser;
}

const Site *stage_site(const Stage *stage, guint dist)
{
    return stage->sites->pdata[dist];
}

void stage_mask(const Stage *stage, char **text)
{
    login_mask(stage->login, text);
}
