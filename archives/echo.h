/* An answer may repeat an id that the question made up, and a client that checks it would drop the recorded answer.
 * So the places of such ids are kept, and a replay writes the new question's ids there. */
#pragma once

#include "archives/archive.h"

/* A request's body, or a client's message. It owns nothing. */
typedef struct {
    const char *content_type; /* may be NULL */
    GBytes *body;             /* NULL if there is none, or it is not at hand */
    uint32_t source;          /* as in Echo */
} Question;

/* Fills the empty `echoes` with the places where `answer` repeats an id of one of the questions. */
void echoes_find(const Archive *archive, const Question *questions, size_t count, GBytes *answer, GArray *echoes);

/* A new reference: to `answer` itself if the questions have the recorded ids, else to a copy with theirs. */
GBytes *echoes_apply(const Archive *archive, const Question *questions, size_t count, GBytes *answer,
                     const GArray *echoes);

/* The same, and moves the answer's `pauses` (Pause) to their places in the result. */
GBytes *echoes_apply_paced(const Archive *archive, const Question *questions, size_t count, GBytes *answer,
                           const GArray *echoes, GArray *pauses);
