/* One machine's share of a replay or a sweep: measured, and never concluded. docs/sweeps.md describes its file.
 *
 * A Shard owns all that it points to. One that was read borrows nothing, so it needs neither archive nor dist. */
#pragma once

#include "harness/ledger/provenance.h"
#include "harness/shard/share.h"

#define SHARD_KIND "reprise-shard"

enum { SHARD_VERSION = 1, SHARD_MAX_BYTES = 128 * 1000 * 1000, SHARD_MAX_BUILDS = 16 };

typedef struct {
    Share share;
    Sweep *sweep; /* narrowed to the share */
    Provenance *provenance;
    char *command; /* what was typed; in a shard that was read, anything */
    char *program_version, *chrome_version, *renderer;
    char *extras_digest; /* of the stubs, the cookies' names and Chrome's flags */
    char *trace_digest;  /* NULL without a link trace */

    /* Only in one that was read. */
    char *path;
    Archive *sketch;
    char *rating;
    LinkTrace *trace; /* a steady one, with the mean of the real one */
} Shard;

/* Takes `sweep`, which was measured, and `provenance`. */
Shard *shard_new(Share share, Sweep *sweep, Provenance *provenance, const char *command);
void shard_free(Shard *shard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shard, shard_free)

/* The caller owns it. */
json_t *shard_to_json(const Shard *shard);

/* `path` may be a pipe. The second takes its name for errors. */
Shard *shard_read(const char *path, GError **error);
Shard *shard_parse(GBytes *file, const char *path, GError **error);
