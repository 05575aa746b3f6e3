#include "harness/interact/interaction.h"

#include "harness/interact/outcome.h"
#include "harness/interact/work.h"

/* A list that grows as it is scrolled may fall short once by chance. */
enum { SHORTFALL_PAIRS = 3 };

typedef struct {
    Interaction *interaction;
    Loader loader;
    void *data;
} Game;

Interaction *interaction_new(const ReplayOptions *options, const Workload *workload)
{
    Interaction *interaction = g_new(Interaction, 1);
    *interaction = (Interaction){.options = *options,
                                 .workload = workload,
                                 .trial = trial_new(&options->rule),
                                 .failures = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                 .rejections = g_ptr_array_new_with_free_func(g_free),
                                 .outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free)};
    return interaction;
}

void interaction_free(Interaction *interaction)
{
    if (!interaction)
        return;
    g_ptr_array_unref(interaction->rejections);
    g_ptr_array_unref(interaction->outcomes);
    g_hash_table_unref(interaction->failures);
    trial_free(interaction->trial);
    g_free(interaction->chrome_version);
    g_free(interaction);
}

const char *interaction_renderer(const Interaction *interaction)
{
    const Variant *base = interaction->trial->variants->pdata[0];
    return base->samples->len ? variant_sample(base, 0)->renderer : NULL;
}

/* That of a load which had another than the first; else NULL. */
static const char *other_renderer(const Interaction *interaction)
{
    const GPtrArray *variants = interaction->trial->variants;
    for (guint i = 0; i < variants->len; i++) {
        const Variant *variant = variants->pdata[i];
        for (guint round = 0; round < variant->samples->len; round++)
            if (g_strcmp0(variant_sample(variant, round)->renderer, interaction_renderer(interaction)) != 0)
                return variant_sample(variant, round)->renderer;
    }
    return NULL;
}

static Sample *load(void *data, guint build, uint64_t seed, bool warm_up, GError **error)
{
    const Game *game = data;
    GError *failure = NULL;
    Sample *sample = game->loader(game->data, build, seed, warm_up, &failure);
    if (!failure)
        return sample;
    if (!warm_up)
        g_hash_table_insert(game->interaction->failures, game->interaction->trial->variants->pdata[build],
                            g_strdup(failure->message));
    g_propagate_error(error, failure);
    return NULL;
}

static bool is_out(void *data, guint build)
{
    const Interaction *interaction = ((const Game *)data)->interaction;
    g_autofree char *rejection = work_rejection(interaction, build, SHORTFALL_PAIRS);
    return rejection || other_renderer(interaction);
}

static bool is_known(void *data, guint build)
{
    const Interaction *interaction = ((const Game *)data)->interaction;
    g_autoptr(Outcome) outcome = outcome_new(interaction, interaction->trial->variants->pdata[build]);
    return outcome->is_known;
}

bool interaction_play(Interaction *interaction, Loader loader, void *data, gint64 (*clock_us)(void), GError **error)
{
    const RoundsOptions rounds = {.seed = interaction->options.seed,
                                  .allow_busy = interaction->options.allow_busy,
                                  .loader = load,
                                  .data = &(Game){interaction, loader, data},
                                  .clock_us = clock_us,
                                  .is_known = is_known,
                                  .is_out = is_out};
    return rounds_play(interaction->trial, &rounds, error);
}

static void refuse_if_unfit(Interaction *interaction)
{
    Trial *trial = interaction->trial;
    const char *other = other_renderer(interaction), *rejection = interaction->rejections->pdata[0];
    if (other)
        g_ptr_array_add(trial->invalid_reasons,
                        g_strdup_printf("the renderer changed from '%s' to '%s', and figures of two renderers cannot "
                                        "be compared; run again, with --chrome-arg=--disable-gpu if it recurs",
                                        interaction_renderer(interaction), other));
    if (rejection)
        g_ptr_array_add(
            trial->invalid_reasons,
            g_strdup_printf("%s was rejected: %s", ((const Variant *)trial->variants->pdata[0])->name, rejection));
    interaction->is_refused = other || rejection;
}

static Outcome *compare(const Interaction *interaction, Variant *candidate)
{
    Trial *trial = interaction->trial;
    Outcome *outcome = outcome_new(interaction, candidate);
    bool seems_broken = work_doubt(interaction, candidate);
    bool withholds = seems_broken && outcome->verdict != VERDICT_SLOWER && outcome->verdict != VERDICT_MIXED;
    if (withholds)
        trial_add_concern(trial, candidate, CONCERN_WITHHELD,
                          "inconclusive whatever its figures, as a page that skips work looks fast");
    outcome->is_withheld = withholds || !trial_is_valid(trial);
    if (outcome->is_withheld) {
        outcome->more_pairs = 0;
        outcome->verdict = VERDICT_INCONCLUSIVE;
        for (guint phase = 0; phase < interaction->workload->phases->len; phase++)
            outcome->phases[phase].verdict = VERDICT_INCONCLUSIVE;
    }
    work_doubt_gains(interaction, candidate, outcome);
    return outcome;
}

void interaction_conclude(Interaction *interaction)
{
    Trial *trial = interaction->trial;
    for (guint i = 0; i < trial->variants->len; i++)
        g_ptr_array_add(interaction->rejections, work_rejection(interaction, i, 1));
    refuse_if_unfit(interaction);
    for (guint i = 0; i < trial->variants->len; i++) {
        Variant *variant = trial->variants->pdata[i];
        if (variant->samples->len) {
            variant_summarise(variant);
            work_doubt_alone(interaction, variant);
        }
        /* An error most often is why a step failed. */
        if (i && interaction->rejections->pdata[i])
            trial_warn_of_errors(trial, variant);
        bool is_compared = i && interaction_has_figures(interaction, i);
        g_ptr_array_add(interaction->outcomes, is_compared ? compare(interaction, variant) : NULL);
    }
    trial_sum_disturbances(trial);
}

bool interaction_has_figures(const Interaction *interaction, guint build)
{
    return !interaction->is_refused && !interaction->rejections->pdata[build];
}

bool interaction_failed(const Interaction *interaction)
{
    for (guint i = 1; i < interaction->outcomes->len; i++) {
        const Outcome *outcome = interaction->outcomes->pdata[i];
        if (!outcome || outcome->verdict == VERDICT_SLOWER || outcome->verdict == VERDICT_MIXED)
            return true;
    }
    return false;
}
