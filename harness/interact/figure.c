#include "harness/interact/figure.h"

#include <math.h>

#define FRAME_MS (1000.0 / 60)

enum { LONG_TASK_MS = 50, EVENT_STEP_MS = 8 };

/* Script, layout and style do not decide, as work may only move between them. Nor does the time in long tasks, which
 * leaps by 50 ms when a task grows from 49 to 51. */
const FigureKind figure_kinds[FIGURE_COUNT] = {
    [FIGURE_FRAME_GAP] = {"frameGapP95Ms",
                          "p95 frame gap",
                          " ms",
                          1,
                          FRAME_MS,
                          {12, 10},
                          "19 in 20 gaps between animation frame callbacks were no longer; 16.7 ms is smooth. It shows "
                          "when callbacks ran, not what a display showed"},
    [FIGURE_INP] = {"inpMs",
                    "INP",
                    " ms",
                    0,
                    EVENT_STEP_MS,
                    {20, 5},
                    "the slowest click or key (but for one in 50), from its input to the next paint, by Event Timing: "
                    "in steps of 8 ms, and 8 for any under 16. It holds none of the automation's time"},
    [FIGURE_BLOCKING] = {"blockingMs",
                         "blocking time",
                         " ms",
                         0,
                         1,
                         {30, 5},
                         "what the long tasks took beyond 50 ms each, summed over the phase"},
    [FIGURE_MAIN_THREAD] = {"mainThreadMs",
                            "main thread",
                            " ms",
                            0,
                            0,
                            {30, 5},
                            "all tasks of the page's main thread, summed over the phase; raster, image decode and "
                            "workers run elsewhere, and only a trace shows them. It does not decide where it "
                            "only follows the frame rate"},
    [FIGURE_DURATION] = {"durationMs",
                         "duration",
                         " ms",
                         0,
                         FRAME_MS,
                         {100, 10},
                         "the phase from start to end, with the automation's time and the workload's own pace; it "
                         "decides only in a phase that waits or asserts"},
    [FIGURE_SCRIPT] = {"scriptMs", "script", " ms", 0,
                       .meaning = "the part of the main thread's time in JavaScript; promise callbacks count here only "
                                  "in frames over 50 ms"},
    [FIGURE_LAYOUT] = {"layoutMs", "layout", " ms", 0, .meaning = "the part of the main thread's time in layout"},
    [FIGURE_STYLE] = {"styleMs", "style", " ms", 0,
                      .meaning = "the part of the main thread's time in recalculating styles"},
    [FIGURE_LONG_TASKS] = {"longTasks", "long tasks", "", 0,
                           .meaning = "how many tasks held the main thread for over 50 ms"},
    [FIGURE_LONG_TASK_TIME] = {"longTasksMs", "in long tasks", " ms", 0, .meaning = "the sum of those tasks, in full"},
    [FIGURE_WORST_GAP] = {"frameGapWorstMs", "worst frame gap", " ms", 1, FRAME_MS,
                          .meaning = "the longest gap between two animation frame callbacks"},
    [FIGURE_FRAMES] = {"frames", "frames", "", 0, .meaning = "how many animation frame callbacks ran"},
    [FIGURE_SCROLLED] = {"scrolledPx", "scrolled", " px", 0,
                         .meaning = "the distance that scrolls and jumps covered, both ways; builds must match in it"},
    [FIGURE_HEIGHT] = {"heightPx", "height", " px", 0,
                       .meaning = "that of what was scrolled, or else of the document; builds must match in it"},
    [FIGURE_FILLED] = {"filledPercent", "filled", "%", 0,
                       .meaning = "how much of what was scrolled showed text or a picture at the phase's end; a build "
                                  "must not leave it blank"},
};

const char figure_measures_meaning[] =
    "the page's own performance.measure entries of that name that ended in the phase, summed. They explain and never "
    "decide, as a build may change what they span";

double figure_read(const PhaseReading *reading, Figure figure)
{
    const double values[FIGURE_COUNT] = {
        [FIGURE_FRAME_GAP] = reading->frame_gap_p95_ms,
        [FIGURE_INP] = reading->inp_ms,
        [FIGURE_BLOCKING] = fdim(reading->long_tasks_ms, (double)LONG_TASK_MS * reading->long_tasks),
        [FIGURE_MAIN_THREAD] = reading->task_ms,
        [FIGURE_DURATION] = reading->duration_ms,
        [FIGURE_SCRIPT] = reading->script_ms,
        [FIGURE_LAYOUT] = reading->layout_ms,
        [FIGURE_STYLE] = reading->style_ms,
        [FIGURE_LONG_TASKS] = reading->long_tasks,
        [FIGURE_LONG_TASK_TIME] = reading->long_tasks_ms,
        [FIGURE_WORST_GAP] = reading->frame_gap_worst_ms,
        [FIGURE_FRAMES] = reading->frames,
        [FIGURE_SCROLLED] = reading->scrolled_px,
        [FIGURE_HEIGHT] = reading->height_px,
        [FIGURE_FILLED] = reading->filled_percent,
    };
    return values[figure];
}

bool phase_has_step(const Phase *phase, StepKind kind)
{
    for (guint i = 0; i < phase->steps->len; i++)
        if (g_array_index(phase->steps, Step, i).kind == kind)
            return true;
    return false;
}

bool phase_waits_for_page(const Phase *phase)
{
    return phase_has_step(phase, STEP_WAIT) || phase_has_step(phase, STEP_ASSERT);
}

bool figure_decides(Figure figure, const Phase *phase)
{
    return phase->is_measured && figure_kinds[figure].least.ms > 0 &&
           (figure != FIGURE_DURATION || phase_waits_for_page(phase));
}
