/* A replay's loads on a stage: its rounds, then its films. */
#include "archives/request.h"
#include "base/log.h"
#include "harness/pairing/rounds.h"
#include "harness/replay/answers.h"
#include "harness/replay/stage.h"

enum { FILM_MOST_BYTES = 500000, FILMS_MOST_BYTES = 3000000 };

typedef struct {
    Replay *replay;
    Stage *stage;
    uint64_t seed; /* of the last round */
} Play;

static Sample *load_variant(void *data, guint index, uint64_t seed, bool warm_up, GError **error)
{
    Play *play = data;
    const Variant *variant = play->replay->trial->variants->pdata[index];
    play->seed = seed;
    LoadOptions how = stage_load_options(play->stage, seed);
    how.timeout_ms *= warm_up ? STAGE_WARM_UP_PATIENCE : 1;
    g_autoptr(GError) failure = NULL;
    g_autoptr(ServerLog) log = NULL;
    g_autoptr(Load) load = stage_load(play->stage, index, &how, &log, &failure);
    if (load)
        return answers_sample(play->replay->options.archive, load, log);
    if (g_error_matches(failure, REPRISE_ERROR, ERROR_FAILED))
        g_prefix_error(&failure, "in the replay of %s: ", variant->name);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static void add_site_warnings(Trial *trial, const Stage *stage)
{
    for (guint i = 0; i < trial->variants->len; i++) {
        const Variant *variant = trial->variants->pdata[i];
        const GPtrArray *lines = site_warnings(stage_site(stage, i));
        for (guint line = 0; line < lines->len; line++)
            g_ptr_array_add(trial->warnings, g_strconcat(variant->name, ": ", lines->pdata[line], NULL));
    }
}

static void warn_of_idle_stubs(Trial *trial, const ReplayOptions *options, const Stage *stage)
{
    for (size_t stub = 0; stub < options->stub_count; stub++) {
        bool was_asked = false;
        for (guint i = 0; i < trial->variants->len; i++)
            was_asked |= site_stub_was_asked(stage_site(stage, i), stub);
        g_autofree char *url = request_scrub_url(options->archive, options->stubs[stub].url);
        if (!was_asked)
            trial_warn(trial, "no build asked for the stub %s %s; check its method and URL",
                       options->stubs[stub].method, url);
    }
}

void stage_warn(const Stage *stage, const ReplayOptions *options, Trial *trial)
{
    add_site_warnings(trial, stage);
    warn_of_idle_stubs(trial, options, stage);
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

static bool add_film(const Play *play, guint index, GError **error)
{
    const GPtrArray *variants = play->replay->trial->variants;
    const Variant *variant = variants->pdata[index];
    log_progress("Filming %s", variant->name);
    LoadOptions how = stage_load_options(play->stage, play->seed);
    how.film = true;
    g_autoptr(Load) load = stage_load(play->stage, index, &how, NULL, error);
    if (!load)
        return false;
    if (load->film->frames->len == 0)
        return error_set(error, "Chrome took no picture");
    film_thin(load->film, MIN(FILM_MOST_BYTES, FILMS_MOST_BYTES / variants->len), load->fcp_ms, load->lcp_ms);
    json_array_append_new(play->replay->films, film_to_json(variant->name, load));
    return true;
}

/* The result is in hand by now, so only Ctrl-C makes this fail. */
static bool add_films(const Play *play, GError **error)
{
    Trial *trial = play->replay->trial;
    play->replay->films = json_array();
    for (guint i = 0; i < trial->variants->len; i++) {
        g_autoptr(GError) failure = NULL;
        if (add_film(play, i, &failure))
            continue;
        if (g_error_matches(failure, REPRISE_ERROR, ERROR_INTERRUPTED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        trial_warn(trial, "%s has no filmstrip: %s", ((const Variant *)trial->variants->pdata[i])->name,
                   failure->message);
    }
    return true;
}

bool replay_measure_on(Replay *replay, Stage *stage, GError **error)
{
    const ReplayOptions *options = &replay->options;
    Play play = {replay, stage, 0};
    const RoundsOptions rounds = {
        .seed = options->seed, .allow_busy = options->allow_busy, .loader = load_variant, .data = &play};
    Browser *browser = stage_browser(stage);
    /* The score comes last: a Chrome that has just started is still busy with itself. */
    if (!rounds_play(replay->trial, &rounds, error) || !browser_cpu_score(browser, &replay->cpu_score, error) ||
        !(replay->renderer = browser_renderer(browser, error)))
        return false;
    replay->chrome_version = g_strdup(browser_version(browser));
    stage_warn(stage, options, replay->trial);
    return !options->films || add_films(&play, error);
}

bool replay_measure(Replay *replay, GError **error)
{
    const GPtrArray *variants = replay->trial->variants;
    g_autofree const char **dists = g_new0(const char *, variants->len + 1);
    for (guint i = 0; i < variants->len; i++)
        dists[i] = ((const Variant *)variants->pdata[i])->dist;
    g_autoptr(Stage) stage = stage_open(&replay->options, dists, error);
    return stage && replay_measure_on(replay, stage, error);
}
