/* An interaction's loads on a stage. */
#include "harness/interact/interaction.h"
#include "harness/replay/answers.h"
#include "harness/trace/scrub.h"

#include <math.h>

typedef struct {
    const Interaction *interaction;
    Stage *stage;
} Play;

typedef struct {
    const Stage *stage;
    const Scrubber *typed; /* or NULL */
} Mask;

static void hide(Mask mask, char **text)
{
    stage_mask(mask.stage, text);
    if (!mask.typed || !*text)
        return;
    g_autoptr(json_t) clean = scrubber_text(mask.typed, *text);
    g_free(*text);
    *text = g_strdup(json_string_value(clean));
}

static void hide_in_requests(Mask mask, const GPtrArray *requests)
{
    for (guint i = 0; i < requests->len; i++) {
        Unrecorded *request = requests->pdata[i];
        hide(mask, &request->url);
        hide(mask, &request->difference);
    }
}

/* In all that a result quotes of the page. Where a password was typed, no typed text stays. */
static void hide_secrets(const Play *play, Sample *sample)
{
    Playing *playing = sample->playing;
    g_autoptr(Scrubber) typed = playing->passwords->len ? scrubber_new(NULL) : NULL;
    if (typed)
        scrubber_add_typed(typed, play->interaction->workload);
    const Mask mask = {play->stage, typed};
    hide(mask, &sample->final_url);
    hide_in_requests(mask, sample->unrecorded);
    hide_in_requests(mask, sample->stubbed);
    for (guint i = 0; i < sample->errors->len; i++)
        hide(mask, (char **)&sample->errors->pdata[i]);
    hide(mask, &playing->rejection);
    for (guint phase = 0; phase < playing->phases->len; phase++) {
        PhaseReading *reading = &g_array_index(playing->phases, PhaseReading, phase);
        hide(mask, &reading->inp_target);
        for (guint i = 0; i < reading->measures->len; i++)
            hide(mask, &g_array_index(reading->measures, PageMeasure, i).name);
    }
}

static Sample *play_once(const Play *play, guint build, uint64_t seed, bool warm_up, GError **error)
{
    g_auto(Player) player = {.workload = play->interaction->workload};
    const Instrument instrument = player_instrument(&player);
    LoadOptions how = stage_load_options(play->stage, seed);
    how.timeout_ms *= warm_up ? STAGE_WARM_UP_PATIENCE : 1;
    how.instrument = &instrument;
    g_autoptr(ServerLog) log = NULL;
    g_autoptr(Load) load = stage_load(play->stage, build, &how, &log, error);
    if (!load)
        return NULL;
    Sample *sample = answers_sample(play->interaction->options.archive, load, log);
    sample->playing = g_steal_pointer(&player.playing);
    sample->disturbance.spare_cores = fmin(load->spare_cores, sample->playing->spare_cores);
    hide_secrets(play, sample);
    return sample;
}

/* Chrome falls back to software, and says nothing, when its GPU process has crashed too often. */
static Sample *load_build(void *data, guint build, uint64_t seed, bool warm_up, GError **error)
{
    const Play *play = data;
    Browser *browser = stage_browser(play->stage);
    g_autoptr(GError) failure = NULL;
    g_autofree char *before = browser_renderer(browser, &failure);
    g_autoptr(Sample) sample = before ? play_once(play, build, seed, warm_up, &failure) : NULL;
    if (sample && (sample->renderer = browser_renderer(browser, &failure))) {
        if (g_str_equal(before, sample->renderer))
            return g_steal_pointer(&sample);
        g_set_error(&failure, REPRISE_ERROR, ERROR_INVALID_LOAD, "the renderer changed from '%s' to '%s'", before,
                    sample->renderer);
    }
    if (g_error_matches(failure, REPRISE_ERROR, ERROR_FAILED))
        g_prefix_error(&failure,
                       "in a load of %s: ", ((const Variant *)play->interaction->trial->variants->pdata[build])->name);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

bool interaction_measure(Interaction *interaction, Stage *stage, GError **error)
{
    if (!interaction_play(interaction, load_build, &(Play){interaction, stage}, NULL, error))
        return false;
    interaction->chrome_version = g_strdup(browser_version(stage_browser(stage)));
    stage_warn(stage, &interaction->options, interaction->trial);
    return true;
}
