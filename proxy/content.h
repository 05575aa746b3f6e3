/* Something to send, read and encoded when it is first needed, at the level that gives the recorded sizes. */
#pragma once

#include "proxy/body_store.h"

enum {
    RECIPE_MAX_SAMPLES = 4,
    RECIPE_MAX_SAMPLE_BYTES = 128 * 1000 * 1000, /* the slow levels would work on a larger one for many minutes */
};

/* How the real server would encode a body. */
typedef struct {
    Encoding encoding;
    const Entry *samples[RECIPE_MAX_SAMPLES]; /* responses in that encoding to fit the level on; none: the usual one */
    guint sample_count;
} Recipe;

/* The recipe that reproduces one recorded response. */
Recipe recipe_of_entry(const Entry *entry);

/* It borrows all that it points to. */
typedef struct {
    const DistFile *file; /* the source is one of these three */
    GBytes *bytes;
    const Entry *recorded;

    Recipe recipe;
    const GArray *pauses;         /* Pause, or NULL */
    bool stays_open;              /* an encoded body then has one more pause, where all of it has been flushed */
    Body *bodies[ENCODING_COUNT]; /* those made so far */
} Content;

/* Plain, as far as is known without reading it. */
uint64_t content_size_bytes(const Content *content);

/* Any thread may call it. `archive` may be NULL if neither the source nor the recipe needs one. */
Body *content_body(Content *content, Encoding encoding, BodyStore *store, const Archive *archive, Job *job,
                   GError **error);
