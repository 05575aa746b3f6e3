#include "harness/interact/work.h"

#include "base/budget.h"
#include "harness/interact/readings.h"
#include "harness/pairing/breakage.h"

#include <math.h>

/* Less than this is a wheel's rounding or a line of text. */
enum { SLACK_PX = 50 };

static const double rejected_below = 0.9, doubted_beyond = 0.02;
static const Figure work_figures[] = {FIGURE_SCROLLED, FIGURE_HEIGHT};

static char *describe(const Interaction *interaction, const Variant *candidate, guint phase, Figure figure)
{
    const Variant *base = interaction->trial->variants->pdata[0];
    return g_strdup_printf("in the phase \"%s\" %s %.0f px, against %.0f px in %s",
                           g_array_index(interaction->workload->phases, Phase, phase).name,
                           figure == FIGURE_SCROLLED ? "it scrolled" : "its height was",
                           readings_quantile(candidate, phase, figure, 0.5),
                           readings_quantile(base, phase, figure, 0.5), base->name);
}

static bool always_falls_short(const Interaction *interaction, const Variant *candidate, guint phase, Figure figure)
{
    const Variant *base = interaction->trial->variants->pdata[0];
    if (figure == FIGURE_HEIGHT && g_array_index(interaction->workload->phases, Phase, phase).height_may_change)
        return false;
    for (guint round = 0; round < readings_pairs(base, candidate); round++) {
        double asked = readings_value(base, round, phase, figure);
        if (!(readings_value(candidate, round, phase, figure) < fmin(asked * rejected_below, asked - SLACK_PX)))
            return false;
    }
    return true;
}

static bool differs(const Interaction *interaction, const Variant *candidate, guint phase, Figure figure)
{
    double asked = readings_quantile(interaction->trial->variants->pdata[0], phase, figure, 0.5);
    return fabs(readings_quantile(candidate, phase, figure, 0.5) - asked) > fmax(asked * doubted_beyond, SLACK_PX);
}

/* The first figure of work that passes `test`, in words; else NULL. */
static char *find_work(const Interaction *interaction, const Variant *candidate,
                       bool (*test)(const Interaction *, const Variant *, guint, Figure))
{
    const GArray *phases = interaction->workload->phases;
    for (guint phase = 0; phase < phases->len; phase++)
        for (size_t i = 0; g_array_index(phases, Phase, phase).is_measured && i < G_N_ELEMENTS(work_figures); i++)
            if (test(interaction, candidate, phase, work_figures[i]))
                return describe(interaction, candidate, phase, work_figures[i]);
    return NULL;
}

char *work_rejection(const Interaction *interaction, guint build, guint least_pairs)
{
    const GPtrArray *variants = interaction->trial->variants;
    const Variant *variant = variants->pdata[build];
    for (guint round = 0; round < variant->samples->len; round++)
        if (variant_sample(variant, round)->playing->rejection)
            return g_strdup(variant_sample(variant, round)->playing->rejection);
    if (build == 0 || readings_pairs(variants->pdata[0], variant) < least_pairs)
        return NULL;
    g_autofree char *shortfall = find_work(interaction, variant, always_falls_short);
    return shortfall ? g_strconcat("it did less work: ", shortfall, NULL) : NULL;
}

static void doubt_answers(Trial *trial, Variant *variant, const GPtrArray *requests, ConcernKind kind)
{
    if (requests->len == 0)
        return;
    g_autofree char *call = unrecorded_name(requests->pdata[requests->len - 1]);
    trial_add_concern(trial, variant, kind, "%u unrecorded request%s got a %s, such as %s, so %s", requests->len,
                      requests->len == 1 ? "" : "s", kind == CONCERN_STUB ? "stub" : "404", call,
                      kind == CONCERN_STUB ? "the figures rest on a made-up answer"
                                           : "the page may have skipped work; 'reprise record --workload' captures "
                                             "what the interactions ask for");
}

void work_doubt_alone(const Interaction *interaction, Variant *variant)
{
    Trial *trial = interaction->trial;
    doubt_answers(trial, variant, variant->unrecorded, CONCERN_UNRECORDED);
    doubt_answers(trial, variant, variant->stubbed, CONCERN_STUB);
    if (variant == trial->variants->pdata[0] && variant->errors->len)
        trial_warn(trial, "%s: %u page error%s, such as: %s", variant->name, variant->errors->len,
                   variant->errors->len == 1 ? "" : "s", (const char *)variant->errors->pdata[0]);
    const Archive *archive = interaction->options.archive;
    const char *url = variant_median_sample(variant)->final_url;
    if (!archive->is_blank && place_is_login(url) && !place_is_login(archive->final_url))
        trial_add_concern(trial, variant, CONCERN_LOGIN_PAGE, "the page ended at %s, which seems to be a login", url);
}

static bool has_new_miss(const Variant *base, const Variant *candidate)
{
    g_autoptr(GHashTable) known = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < base->unrecorded->len; i++)
        g_hash_table_add(known, ((Unrecorded *)base->unrecorded->pdata[i])->key);
    for (guint i = 0; i < candidate->unrecorded->len; i++)
        if (!g_hash_table_contains(known, ((Unrecorded *)candidate->unrecorded->pdata[i])->key))
            return true;
    return false;
}

bool work_doubt(const Interaction *interaction, Variant *candidate)
{
    Trial *trial = interaction->trial;
    const Variant *base = trial->variants->pdata[0];
    g_autofree char *other_work = find_work(interaction, candidate, differs);
    if (other_work)
        trial_add_concern(trial, candidate, CONCERN_OTHER_WORK, "%s, so the work was not the same", other_work);
    g_autofree char *ending = breakage_other_ending(base, candidate);
    if (ending)
        trial_add_concern(trial, candidate, CONCERN_FINAL_URL, "%s, so two different pages were compared", ending);
    bool has_new_error = trial_warn_of_errors(trial, candidate);
    return ending || has_new_error || has_new_miss(base, candidate);
}
