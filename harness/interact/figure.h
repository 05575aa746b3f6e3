/* The figures of one phase: what each means, and which of them decide a comparison. */
#pragma once

#include "browser/workload/play.h"
#include "harness/pairing/rule.h"

typedef enum {
    FIGURE_FRAME_GAP,
    FIGURE_INP,
    FIGURE_BLOCKING,
    FIGURE_MAIN_THREAD,
    FIGURE_DURATION,
    FIGURE_SCRIPT,
    FIGURE_LAYOUT,
    FIGURE_STYLE,
    FIGURE_LONG_TASKS,
    FIGURE_LONG_TASK_TIME,
    FIGURE_WORST_GAP,
    FIGURE_FRAMES,
    FIGURE_SCROLLED,
    FIGURE_HEIGHT,
    FIGURE_FILLED,
    FIGURE_COUNT
} Figure;

typedef struct {
    const char *id, *label, *unit;
    int decimals;
    double grain;    /* the steps in which it comes, or 0 */
    Threshold least; /* the least change that counts; 0 ms for a figure that only explains */
    const char *meaning;
} FigureKind;

extern const FigureKind figure_kinds[FIGURE_COUNT];

/* Of the page's own measures. */
extern const char figure_measures_meaning[];

/* NAN if the phase has no ground for it. */
double figure_read(const PhaseReading *reading, Figure figure);

bool phase_has_step(const Phase *phase, StepKind kind);

/* Whether it has a wait or an assert. */
bool phase_waits_for_page(const Phase *phase);

bool figure_decides(Figure figure, const Phase *phase);
