/* What loads of a build run on: one server, one store of bodies, one Chrome, and a site for each dist. */
#pragma once

#include "harness/replay/replay.h"

typedef struct Stage Stage;

/* A warm-up load compresses all that it fetches, so it may take this many times as long. */
enum { STAGE_WARM_UP_PATIENCE = 3 };

/* Checks each of `dists`, which end with NULL, and launches Chrome. It copies `options`; what they point to must
 * outlive it. */
Stage *stage_open(const ReplayOptions *options, const char *const *dists, GError **error);
void stage_close(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_close)

/* That dist and the first change places. */
void stage_put_first(Stage *stage, guint dist);

/* The stage owns these. */
Browser *stage_browser(const Stage *stage);
const Site *stage_site(const Stage *stage, guint dist);

/* How the recorded page is loaded. `seed` fixes its random numbers, and the server times of the loads from now on. */
LoadOptions stage_load_options(Stage *stage, uint64_t seed);

/* One cold load of that dist, from stage_load_options, with no real credential left in it. It fails if the page did
 * not use the dist. The caller owns the load and, unless `seen` is NULL, what the server saw. */
Load *stage_load(Stage *stage, guint dist, const LoadOptions *how, ServerLog **seen, GError **error);

/* For a client that drives a tab of its own: serves that dist from a cold network, until the next load. */
void stage_serve(Stage *stage, guint dist);

/* Ends that, and says why the loads since the last call show nothing of the dists: a body could not be read, or none of
 * their files was used. NULL if they do. `is_own_page`: they were of the archive's page. The caller frees it. */
char *stage_end_serving(Stage *stage, bool is_own_page);

/* Takes the real credentials out of `*text`, which may be NULL. */
void stage_mask(const Stage *stage, char **text);

/* After the loads: adds the warnings of the sites, and of stubs that were not asked for. The variants are the dists. */
void stage_warn(const Stage *stage, const ReplayOptions *options, Trial *trial);

/* Plays the rounds of `replay`, whose variants are the stage's dists, in order. */
bool replay_measure_on(Replay *replay, Stage *stage, GError **error);

/* The same on a stage of its own. */
bool replay_measure(Replay *replay, GError **error);
