#include "harness/interact/work.h"

#include "base/budget.h"
#include "harness/interact/readings.h"
#include "harness/pairing/breakage.h"

#include <math.h>
#include <string.h>

/* Less than this is a wheel's rounding or a line of text. */
enum { SLACK_PX = 50 };

static const double doubted_beyond = 0.02;

typedef struct {
    Figure figure;
    const char *words;
    double least_share, slack; /* a load falls short if it is below both the base's share and the base less the slack */
} Work;

static const Work works[] = {
    {FIGURE_SCROLLED, "it scrolled", 0.9, SLACK_PX},
    {FIGURE_HEIGHT, "its height was", 0.9, SLACK_PX},
    {FIGURE_FILLED, "text and pictures filled", 0.5, 20},
};

typedef struct {
    const Variant *base, *candidate;
    guint phase;
    bool height_may_change;
    const Work *work;
} Tally;

/* Not the median, which would hide a few loads that did less. */
static double mean(Tally tally, const Variant *variant)
{
    guint pairs = readings_pairs(tally.base, tally.candidate);
    double sum = 0;
    for (guint round = 0; round < pairs; round++)
        sum += readings_value(variant, round, tally.phase, tally.work->figure);
    return sum / pairs;
}

static char *describe(Tally tally, const Phase *phase)
{
    const char *unit = figure_kinds[tally.work->figure].unit;
    bool may_be_meant = tally.work->figure == FIGURE_HEIGHT && !tally.height_may_change;
    return g_strdup_printf("in the phase \"%s\" %s %.0f%s, against %.0f%s in %s%s", phase->name, tally.work->words,
                           mean(tally, tally.candidate), unit, mean(tally, tally.base), unit, tally.base->name,
                           may_be_meant ? " (if that is meant, give the phase heightMayChange)" : "");
}

static bool always_falls_short(Tally tally)
{
    const Work *work = tally.work;
    if (work->figure == FIGURE_HEIGHT && tally.height_may_change)
        return false;
    for (guint round = 0; round < readings_pairs(tally.base, tally.candidate); round++) {
        double asked = readings_value(tally.base, round, tally.phase, work->figure);
        double done = readings_value(tally.candidate, round, tally.phase, work->figure);
        if (!(done < fmin(asked * work->least_share, asked - work->slack)))
            return false;
    }
    return true;
}

/* How much is filled depends too much on the layout to be held so close. */
static bool differs(Tally tally)
{
    double asked = mean(tally, tally.base);
    return tally.work->figure != FIGURE_FILLED &&
           fabs(mean(tally, tally.candidate) - asked) > fmax(asked * doubted_beyond, SLACK_PX);
}

static bool differs_unasked(Tally tally)
{
    return !tally.height_may_change && differs(tally);
}

/* The first figure of work that passes `test`, in words; else NULL. */
static char *find_work(const Interaction *interaction, const Variant *candidate, bool (*test)(Tally))
{
    const GArray *phases = interaction->workload->phases;
    for (guint index = 0; index < phases->len; index++) {
        const Phase *phase = &g_array_index(phases, Phase, index);
        for (const Work *work = works; phase->is_measured && work < works + G_N_ELEMENTS(works); work++) {
            Tally tally = {interaction->trial->variants->pdata[0], candidate, index, phase->height_may_change, work};
            if (test(tally))
                return describe(tally, phase);
        }
    }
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

/* Its URL, if the build ended at a login page and the recording did not; else NULL. */
static const char *login_reached(const Interaction *interaction, const Variant *variant)
{
    const Archive *archive = interaction->options.archive;
    const char *url = variant_median_sample(variant)->final_url;
    return !archive->is_blank && place_is_login(url) && !place_is_login(archive->final_url) ? url : NULL;
}

void work_doubt_alone(const Interaction *interaction, Variant *variant)
{
    Trial *trial = interaction->trial;
    doubt_answers(trial, variant, variant->unrecorded, CONCERN_UNRECORDED);
    doubt_answers(trial, variant, variant->stubbed, CONCERN_STUB);
    if (variant == trial->variants->pdata[0] && variant->errors->len)
        trial_warn(trial, "%s: %u page error%s, such as: %s", variant->name, variant->errors->len,
                   variant->errors->len == 1 ? "" : "s", (const char *)variant->errors->pdata[0]);
    const char *url = login_reached(interaction, variant);
    if (url)
        trial_add_concern(trial, variant, CONCERN_LOGIN_PAGE, "the page ended at %s, which seems to be a login", url);
}

/* Without the query, in which a beacon differs from load to load. */
static char *miss_key(const Unrecorded *request)
{
    return g_strdup_printf("%s %.*s %s", request->method, (int)strcspn(request->url, "?"), request->url,
                           request->operation ? request->operation : "");
}

static bool has_new_miss(const Variant *base, const Variant *candidate)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < base->unrecorded->len; i++)
        g_hash_table_add(known, miss_key(base->unrecorded->pdata[i]));
    for (guint i = 0; i < candidate->unrecorded->len; i++)
        if (g_hash_table_add(known, miss_key(candidate->unrecorded->pdata[i])))
            return true;
    return false;
}

/* A load that crashed or hung was repeated, so the figures are those of the better ones. */
static bool doubt_failures(const Interaction *interaction, Variant *candidate)
{
    const Variant *base = interaction->trial->variants->pdata[0];
    const char *failure = g_hash_table_lookup(interaction->failures, candidate);
    if (!failure || g_hash_table_contains(interaction->failures, base))
        return false;
    trial_add_concern(interaction->trial, candidate, CONCERN_PAGE_ERROR,
                      "a load failed, as none of %s did, and the figures leave it out: %s", base->name, failure);
    return true;
}

bool work_doubt(const Interaction *interaction, Variant *candidate)
{
    Trial *trial = interaction->trial;
    const Variant *base = trial->variants->pdata[0];
    g_autofree char *unasked = find_work(interaction, candidate, differs_unasked);
    g_autofree char *other_work = find_work(interaction, candidate, differs);
    if (other_work)
        trial_add_concern(trial, candidate, CONCERN_OTHER_WORK, "the work was not the same: %s",
                          unasked ? unasked : other_work);
    g_autofree char *ending = breakage_other_ending(base, candidate);
    if (ending)
        trial_add_concern(trial, candidate, CONCERN_FINAL_URL, "%s, so two different pages were compared", ending);
    bool has_new_error = trial_warn_of_errors(trial, candidate), has_failed = doubt_failures(interaction, candidate);
    return unasked || ending || has_new_error || has_failed || has_new_miss(base, candidate) ||
           login_reached(interaction, base);
}

void work_doubt_gains(const Interaction *interaction, Variant *candidate, const Outcome *outcome)
{
    const GArray *phases = interaction->workload->phases;
    for (guint index = phases->len; index-- > 0;) {
        const Phase *phase = &g_array_index(phases, Phase, index);
        if (phase_waits_for_page(phase))
            return;
        if (outcome->phases[index].verdict == VERDICT_FASTER &&
            (phase_has_step(phase, STEP_CLICK) || phase_has_step(phase, STEP_TYPE) || phase_has_step(phase, STEP_KEY)))
            trial_add_concern(interaction->trial, candidate, CONCERN_UNCHECKED,
                              "nothing checks that the page answered in the phase \"%s\", and a lost handler is fast "
                              "too; end the phase with an assert or a wait",
                              phase->name);
    }
}
