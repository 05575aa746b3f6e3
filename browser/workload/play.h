/* Plays a workload on a loaded page with real input events, checks that each step did its work, and reads what each
 * phase cost. */
#pragma once

#include "browser/instrument.h"
#include "browser/workload/workload.h"

/* The page's own performance.measure entries of one name that ended in a phase. */
typedef struct {
    char *name;
    guint count;
    double total_ms;
} PageMeasure;

/* A figure that the phase has no ground for is NAN. */
typedef struct {
    double duration_ms;
    guint frames;
    double frame_gap_p95_ms, frame_gap_worst_ms; /* between animation frame callbacks */
    guint long_tasks;
    double long_tasks_ms;
    guint interactions;
    double inp_ms;    /* from Event Timing, which reports in steps of 8 ms; 8 if none reached its least, 16 */
    char *inp_target; /* the event and its element, in words; or NULL */
    double script_ms, layout_ms, style_ms, task_ms; /* of the main thread */
    GArray *measures;                               /* PageMeasure */

    /* The work that was done, which must be the same in builds that are compared. */
    double scrolled_px;    /* by the steps that scroll, and by keys */
    double height_px;      /* of what they scrolled last, or else of the document */
    double filled_percent; /* how much of what they scrolled last showed text or a picture in the end */
} PhaseReading;

typedef struct {
    GArray *phases;  /* PhaseReading, one for each phase that was played to its end, measured or not */
    char *rejection; /* the phase, the step and the work that it skipped; NULL if all was done */

    GPtrArray *passwords; /* char *: each text that went into a password field */
    double spare_cores;   /* as Load.spare_cores, while it played */
} Playing;

void playing_free(Playing *playing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Playing, playing_free)

/* The client fills in what is above `playing`, and clears it when it is done. */
typedef struct {
    const Workload *workload;
    guint phases; /* how many to play; 0 for all */

    /* Around each phase, outside its reading, and also one that is rejected. Either may be NULL. */
    bool (*before_phase)(void *data, Tab *tab, guint phase, GError **error);
    bool (*after_phase)(void *data, Tab *tab, guint phase, GError **error);
    void *data;

    Playing *playing; /* of the last load */
} Player;

void player_clear(Player *player);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Player, player_clear)

/* For LoadOptions.instrument: plays once the load has settled. A rejection does not fail the load; a page that crashes
 * or hangs does, with ERROR_INVALID_LOAD. */
Instrument player_instrument(Player *player);
