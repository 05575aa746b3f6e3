/* One build beside the first, by their figures. */
#pragma once

#include "harness/interact/interaction.h"

typedef struct {
    Verdict verdict;
    bool decides[FIGURE_COUNT];
    Effect effects[FIGURE_COUNT]; /* of a figure that does not decide, only the difference */
} PhaseOutcome;

typedef struct {
    Verdict verdict;
    Verdict by_figures; /* before an invalid run or a broken page withheld it */
    bool is_withheld;   /* then no phase or figure has a verdict either */
    bool is_known;
    guint pairs;
    guint more_pairs;     /* about how many would settle an inconclusive one; else 0, also if too many */
    PhaseOutcome *phases; /* one for each of the workload's, measured or not */
} Outcome;

Outcome *outcome_new(const Interaction *interaction, const Variant *candidate);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* The figures behind the verdict, as in "Worse: INP in click (+80 ms).". The caller frees it. */
char *outcome_summary(const Outcome *outcome, const Workload *workload);

/* The phase with the largest loss, as a multiple of its threshold. False if no mean is a loss beyond that. */
bool outcome_worst_phase(const Outcome *outcome, const Workload *workload, guint *phase);
