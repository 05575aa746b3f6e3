/* Made-up loads, and a scripted stand-in for Chrome and the server. */
#pragma once

#include "harness/replay/replay.h"

#define PAGE "https://site.test/"

/* What each load takes on the virtual clock. */
enum { PLAY_LOAD_S = 2 };

/* Says how one load goes. `load` and `log` come as those of a quiet load that paints at 500 and 1000 ms. `count` is
 * how many loads came before, without the warm-ups. */
typedef void (*Script)(Load *load, ServerLog *log, guint variant, guint count);

typedef struct {
    Archive *archive;
    Replay *replay;
    Script script;
    guint count;
    GString *order; /* a letter for each load: lower case for a warm-up */
    GArray *seeds;  /* uint64_t, of the measured loads */
    GError *error;
} Play;

/* A replay of `dists` builds named A, B, ... on four cores, against an archive that gives no warning and whose field
 * paints at 500 and 1000 ms. */
Play *play_new(guint dists);
void play_free(Play *play);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Play, play_free)

/* Plays the rounds and concludes; false with play->error. A load whose script makes its LCP NAN is invalid. */
bool play_run(Play *play, Script script);

const Variant *play_variant(const Play *play, guint index);

/* The warnings, joined by newlines. The caller frees them. */
char *play_warnings(const Play *play);

Load *fixture_load(void);
ServerLog *fixture_log(void);
LoadRequest *fixture_request(Load *load, const char *url, const char *type, double start_ms);
Miss *fixture_miss(ServerLog *log, const char *url);
void fixture_end_at(Load *load, const char *url);

/* Scripts that several tests use. */
void script_quiet(Load *load, ServerLog *log, guint variant, guint count);
void script_busy(Load *load, ServerLog *log, guint variant, guint count);
void script_b_slower(Load *load, ServerLog *log, guint variant, guint count);

void fixture_gap(Archive *archive);
