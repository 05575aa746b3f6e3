/* A replay: builds loaded in turn against one recording, then compared.
 *
 *   replay_new -> trial_add_variant... -> replay_measure (stage.h) -> replay_conclude
 *
 * A Replay owns all that it points to, but for what its options borrow.
 */
#pragma once

#include "base/json.h"
#include "harness/pairing/trial.h"
#include "harness/replay/calibration.h"
#include "proxy/server.h"

enum { REPLAY_RUNS = 5, REPLAY_MAX_SETTLE_MS = 60000, REPLAY_SEED = 1 };

typedef struct {
    const Archive *archive;
    BrowserOptions browser;
    Conditions conditions;
    DocumentMode document;
    const char *rating;         /* the effectiveType to force, or NULL */
    const char *const *cookies; /* "name=value", in place of placeholders; NULL-terminated, or NULL */
    const SiteState *state;     /* real cookies and stored items, likewise; or NULL */
    const Stub *stubs;
    size_t stub_count;
    Rule rule;
    uint32_t seed;
    bool warm_storage;
    double cpu_slowdown;          /* 1 for none */
    double settle_ms, timeout_ms; /* as in LoadOptions */
    bool allow_busy;
    bool calibrate;
    bool films; /* load each build once more, untimed, for its filmstrip */
    bool ready; /* as in LoadOptions */
    Tolerance tolerance;
} ReplayOptions;

typedef struct {
    ReplayOptions options;
    Trial *trial;
    double cpu_score;
    char *chrome_version, *renderer;
    json_t *films;            /* NULL unless asked for */
    json_t *discoveries;      /* from replay_conclude: the chunk discovery of each build, by its name */
    json_t *parities;         /* NULL unless asked for: the parity of each later build with the first, by its name */
    Calibration *calibration; /* from replay_conclude; NULL unless asked for */
} Replay;

/* Options that replay `archive` as it was recorded. */
ReplayOptions replay_options_recorded(const Archive *archive);

Replay *replay_new(const ReplayOptions *options);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* Whether the network or Chrome's rating of it is other than the recorded one. */
bool replay_overrides_network(const ReplayOptions *options);

/* Summarises, compares, calibrates and warns, once all loads are in. */
void replay_conclude(Replay *replay);
