/* An interaction's loads on a stage. */
#include "harness/interact/interaction.h"
#include "harness/replay/answers.h"

#include <math.h>

typedef struct {
    const Interaction *interaction;
    Stage *stage;
} Play;

static void mask_playing(const Stage *stage, Playing *playing)
{
    stage_mask(stage, &playing->rejection);
    for (guint phase = 0; phase < playing->phases->len; phase++) {
        PhaseReading *reading = &g_array_index(playing->phases, PhaseReading, phase);
        stage_mask(stage, &reading->inp_target);
        for (guint i = 0; i < reading->measures->len; i++)
            stage_mask(stage, &g_array_index(reading->measures, PageMeasure, i).name);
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
    mask_playing(play->stage, sample->playing);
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
