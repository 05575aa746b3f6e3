/* The JavaScript samples in a trace. A Profile event names the thread, and the ProfileChunk events of its process and
 * id, which another thread writes, bring the nodes and samples. An older Chrome has all in one CpuProfile event. */
#pragma once

#include "modules/trace/intake.h"
#include "modules/trace/strip.h"

typedef struct Profiles Profiles;
typedef struct Profile Profile;

Profiles *profiles_new(void);
void profiles_free(Profiles *profiles);

/* Takes one of those events. Fails only past a limit, with the cause. */
bool profiles_add(Profiles *profiles, const Track *track, const Event *event, GError **error);

/* A new table from each sampled Track to its Profile: the longest, if it has several. Warns of what is lost. */
GHashTable *profiles_by_track(Profiles *profiles, GPtrArray *warnings);

guint profile_sample_count(const Profile *profile);
void profile_span(const Profile *profile, double *start_us, double *end_us);

/* Adds the nodes and the samples, in order of time unless `is_thinned`. Returns how many samples are of no known node.
 */
guint profile_write(const Profile *profile, Strip *strip, bool is_thinned);
