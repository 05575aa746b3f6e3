#include "harness/replay/stage.h"

#include "archives/request.h"
#include "base/json.h"
#include "base/log.h"
#include "harness/pairing/rounds.h"
#include "harness/replay/answers.h"
#include "harness/replay/login.h"
#include "harness/replay/usage.h"

#include <string.h>

/* A warm-up load compresses all that it fetches. */
enum { WARM_UP_PATIENCE = 3 };

enum { FILM_MOST_BYTES = 500000, FILMS_MOST_BYTES = 3000000 };

typedef struct {
    Replay *replay;
    BodyStore *store;
    GPtrArray *sites;  /* Site *, one for each variant */
    GPtrArray *usages; /* Usage *, one for each variant */
    Server *server;
    Browser *browser;
    Login *login;
    char **block;

    /* The load under way. */
    Site *site;
    uint64_t seed;
    char *problem;
} Stage;

static void stage_clear(Stage *stage)
{
    g_clear_pointer(&stage->browser, browser_free);
    g_clear_pointer(&stage->server, server_free);
    g_ptr_array_unref(stage->sites);
    g_ptr_array_unref(stage->usages);
    g_clear_pointer(&stage->store, body_store_free);
    login_free(stage->login);
    g_strfreev(stage->block);
    g_free(stage->problem);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stage, stage_clear)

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

static LoadOptions load_options(Stage *stage, bool warm_up)
{
    const ReplayOptions *options = &stage->replay->options;
    const Archive *archive = options->archive;
    return (LoadOptions){
        .url = archive->url,
        .cookies = (const char *const *)stage->login->cookies->pdata,
        .state = stage->login->state,
        .block = (const char *const *)stage->block,
        .ignore_lcp = archive->ignore_lcp,
        .gate = archive->gate,
        .settle_ms = options->settle_ms,
        .timeout_ms = options->timeout_ms * (warm_up ? WARM_UP_PATIENCE : 1),
        .cpu_slowdown = options->cpu_slowdown,
        .width = archive->viewport_width,
        .height = archive->viewport_height,
        .warm_storage = options->warm_storage,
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

static Sample *load_variant(void *data, guint index, uint64_t seed, bool warm_up, GError **error)
{
    Stage *stage = data;
    const ReplayOptions *options = &stage->replay->options;
    const Variant *variant = stage->replay->trial->variants->pdata[index];
    stage->site = stage->sites->pdata[index];
    stage->seed = seed;

    LoadOptions how = load_options(stage, warm_up);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Load) load = load_page(stage->browser, &how, &failure);
    g_autoptr(ServerLog) log = stop_server(stage);
    if (stage->problem) {
        error_set(error, "cannot replay %s: %s", variant->name, stage->problem);
        return NULL;
    }
    if (!load) {
        if (log && g_error_matches(failure, REPRISE_ERROR, ERROR_INVALID_LOAD))
            add_servers_view(failure, log);
        else if (g_error_matches(failure, REPRISE_ERROR, ERROR_FAILED))
            g_prefix_error(&failure, "in the replay of %s: ", variant->name);
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_autofree char *fault = usage_fault(stage->usages->pdata[index], options->document, load, log);
    if (fault) {
        error_set(error, "the dist %s (%s) was not measured: %s", variant->name, variant->dist, fault);
        return NULL;
    }
    mask_login(stage->login, load, log);
    return answers_sample(options->archive, load, log);
}

static bool add_site(Stage *stage, const Variant *variant, GError **error)
{
    const ReplayOptions *options = &stage->replay->options;
    Site *site = site_new(&(SiteOptions){.archive = options->archive,
                                         .dist = variant->dist,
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
    Usage *usage = usage_new(variant->dist, options->archive, error);
    if (usage)
        g_ptr_array_add(stage->usages, usage);
    return usage != NULL;
}

static bool open_server(Stage *stage, GError **error)
{
    const Replay *replay = stage->replay;
    stage->store = body_store_new(error);
    if (!stage->store)
        return false;
    for (guint i = 0; i < replay->trial->variants->len; i++)
        if (!add_site(stage, replay->trial->variants->pdata[i], error))
            return false;
    ServerOptions options = {.network = replay->options.archive->network, .conditions = replay->options.conditions};
    stage->server = server_new(&options, error);
    return stage->server != NULL;
}

static bool open_browser(Stage *stage, GError **error)
{
    const ReplayOptions *options = &stage->replay->options;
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

static void add_site_warnings(const Stage *stage)
{
    Replay *replay = stage->replay;
    for (guint i = 0; i < stage->sites->len; i++) {
        const Variant *variant = replay->trial->variants->pdata[i];
        const GPtrArray *lines = site_warnings(stage->sites->pdata[i]);
        for (guint line = 0; line < lines->len; line++)
            g_ptr_array_add(replay->trial->warnings, g_strconcat(variant->name, ": ", lines->pdata[line], NULL));
    }
}

static void warn_of_idle_stubs(const Stage *stage)
{
    const ReplayOptions *options = &stage->replay->options;
    for (size_t stub = 0; stub < options->stub_count; stub++) {
        bool was_asked = false;
        for (guint i = 0; i < stage->sites->len; i++)
            was_asked |= site_stub_was_asked(stage->sites->pdata[i], stub);
        g_autofree char *url = request_scrub_url(options->archive, options->stubs[stub].url);
        if (!was_asked)
            trial_warn(stage->replay->trial, "no build asked for the stub %s %s; check its method and URL",
                       options->stubs[stub].method, url);
    }
}

static json_t *film_to_json(const char *name, const Load *load)
{
    json_t *frames = json_array();
    for (guint i = 0; i < load->film->frames->len; i++) {
        const FilmFrame *frame = &g_array_index(load->film->frames, FilmFrame, i);
        json_array_append_new(frames,
                              json_pack("{so ss}", "atMs", json_from_number(frame->at_ms), "jpeg", frame->jpeg));
    }
    return json_pack("{so so so so so}", "name", json_from_text(name), "fcpMs", json_from_number(load->fcp_ms), "lcpMs",
                     json_from_number(load->lcp_ms), "cutMs", json_from_number(load->film->cut_ms), "frames", frames);
}

/* With the seed of the last round. */
static bool add_film(Stage *stage, guint index, GError **error)
{
    const GPtrArray *variants = stage->replay->trial->variants;
    const Variant *variant = variants->pdata[index];
    log_progress("Filming %s", variant->name);
    stage->site = stage->sites->pdata[index];
    LoadOptions how = load_options(stage, false);
    how.film = true;
    g_autoptr(Load) load = load_page(stage->browser, &how, error);
    g_autoptr(ServerLog) log = stop_server(stage);
    if (!load)
        return false;
    if (load->film->frames->len == 0)
        return error_set(error, "Chrome took no picture");
    film_thin(load->film, MIN(FILM_MOST_BYTES, FILMS_MOST_BYTES / variants->len), load->fcp_ms, load->lcp_ms);
    json_array_append_new(stage->replay->films, film_to_json(variant->name, load));
    return true;
}

/* The result is in hand by now, so only Ctrl-C makes this fail. */
static bool add_films(Stage *stage, GError **error)
{
    Trial *trial = stage->replay->trial;
    stage->replay->films = json_array();
    for (guint i = 0; i < trial->variants->len; i++) {
        g_autoptr(GError) failure = NULL;
        if (add_film(stage, i, &failure))
            continue;
        if (g_error_matches(failure, REPRISE_ERROR, ERROR_INTERRUPTED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        login_mask(stage->login, &failure->message);
        trial_warn(trial, "%s has no filmstrip: %s", ((const Variant *)trial->variants->pdata[i])->name,
                   failure->message);
    }
    return true;
}

bool replay_measure(Replay *replay, GError **error)
{
    g_auto(Stage) stage = {
        .replay = replay,
        .sites = g_ptr_array_new_with_free_func((GDestroyNotify)site_free),
        .usages = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free),
        .login = login_new(replay->options.archive, replay->options.cookies, replay->options.state),
        .block = to_strv(replay->options.archive->block),
    };
    const ReplayOptions *options = &replay->options;
    const RoundsOptions rounds = {
        .seed = options->seed, .allow_busy = options->allow_busy, .loader = load_variant, .data = &stage};
    /* The score comes last: a Chrome that has just started is still busy with itself. */
    if (!open_server(&stage, error) || !open_browser(&stage, error) || !rounds_play(replay->trial, &rounds, error) ||
        !browser_cpu_score(stage.browser, &replay->cpu_score, error) ||
        !(replay->renderer = browser_renderer(stage.browser, error)))
        return false;
    replay->chrome_version = g_strdup(browser_version(stage.browser));
    add_site_warnings(&stage);
    warn_of_idle_stubs(&stage);
    return !options->films || add_films(&stage, error);
}
