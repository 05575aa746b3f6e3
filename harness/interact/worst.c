#include "harness/interact/outcome.h"
#include "harness/interact/readings.h"
#include "harness/interact/result.h"

/* How far a user would feel it. */
static double badness(const Variant *variant, guint phase)
{
    const double felt_ms[FIGURE_COUNT] = {
        [FIGURE_FRAME_GAP] = 50, [FIGURE_INP] = 200, [FIGURE_BLOCKING] = 200, [FIGURE_MAIN_THREAD] = 2000};
    double sum = 0;
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double median = readings_quantile(variant, phase, figure, 0.5);
        sum += felt_ms[figure] > 0 && median > 0 ? median / felt_ms[figure] : 0;
    }
    return sum;
}

static guint heaviest_phase(const Workload *workload, const Variant *variant)
{
    guint heaviest = 0;
    for (guint phase = 1; phase < workload->phases->len; phase++)
        if (g_array_index(workload->phases, Phase, phase).is_measured &&
            (!g_array_index(workload->phases, Phase, heaviest).is_measured ||
             badness(variant, phase) > badness(variant, heaviest)))
            heaviest = phase;
    return heaviest;
}

bool interaction_worst(const Interaction *interaction, guint *build, guint *phase)
{
    const GPtrArray *variants = interaction->trial->variants;
    for (*build = 1; *build < variants->len; ++*build)
        if (interaction->outcomes->pdata[*build] &&
            outcome_worst_phase(interaction->outcomes->pdata[*build], interaction->workload, phase))
            return true;
    *build = variants->len - 1;
    while (*build && !interaction_has_figures(interaction, *build))
        --*build;
    if (!interaction_has_figures(interaction, *build) || (*build == 0 && variants->len > 1))
        return false;
    *phase = heaviest_phase(interaction->workload, variants->pdata[*build]);
    return true;
}
