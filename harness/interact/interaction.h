/* A workload played on builds in turn, then compared phase by phase.
 *
 *   interaction_new -> trial_add_variant... -> interaction_measure -> interaction_conclude
 *
 * It is a Trial whose samples have a `playing`. A build that is rejected is loaded no more, so builds may differ in how
 * many samples they have.
 */
#pragma once

#include "harness/interact/figure.h"
#include "harness/pairing/rounds.h"
#include "harness/replay/stage.h"

enum { INTERACTION_RUNS = 5 };

/* It borrows the workload and what its options point to, and owns the rest. */
typedef struct {
    ReplayOptions options;
    const Workload *workload;
    bool has_threshold; /* the rule's stands for each figure's own */
    Trial *trial;
    GHashTable *failures; /* Variant * -> why one of its loads could not be measured, and was repeated */
    char *chrome_version;

    /* From interaction_conclude. */
    GPtrArray *rejections; /* char *, for each build: the work that it skipped, or NULL */
    GPtrArray *outcomes;   /* Outcome * (outcome.h), likewise; NULL for the first, and for one with no figures */
    bool is_refused;       /* the first build was rejected, or the renderer changed: nothing is compared */
} Interaction;

Interaction *interaction_new(const ReplayOptions *options, const Workload *workload);
void interaction_free(Interaction *interaction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Interaction, interaction_free)

/* Plays the rounds on `stage`, whose dists are the variants, in order. */
bool interaction_measure(Interaction *interaction, Stage *stage, GError **error);

/* The same with any loader. `clock_us` is as in RoundsOptions. */
bool interaction_play(Interaction *interaction, Loader loader, void *data, gint64 (*clock_us)(void), GError **error);

void interaction_conclude(Interaction *interaction);

/* That of the first measured load. */
const char *interaction_renderer(const Interaction *interaction);

/* Whether a concluded interaction has figures of that build that may be shown. */
bool interaction_has_figures(const Interaction *interaction, guint build);

/* Whether a later build was rejected, or regressed in a phase. */
bool interaction_failed(const Interaction *interaction);
