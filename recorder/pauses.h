/* The pauses that a timing run saw in its copy of a body, moved into the copy that the archive keeps. The two may
 * differ in length, and a page sees an event or a line only once it is whole. So in text a pause goes to the end of
 * one: a few bytes too early, it would hold that event back until the next. */
#pragma once

#include "archives/archive.h"

typedef struct {
    const GArray *pauses;   /* Pause; may be NULL */
    uint64_t decoded_bytes; /* of the copy that they were seen in; 0 if unknown */
} SeenPauses;

/* Fills the pauses of `entry`, which has its headers and stays_open, and whose body is `body`. */
void pauses_place(SeenPauses seen, GBytes *body, Entry *entry);
