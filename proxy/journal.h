/* A line for each answer, written by a thread of its own. Adding one costs a copy, and never waits for the reader:
 * when that falls behind, lines are dropped and counted. Hits have little room and misses much, so hits go first. */
#pragma once

#include "proxy/site.h"

typedef struct Journal Journal;

enum { JOURNAL_HIT_BYTES = 512 << 10, JOURNAL_MISS_BYTES = 8 << 20 };

/* `archive`, in which a miss's nearest request is found, may be NULL. It and `fd` must outlive the journal. */
Journal *journal_new(int fd, const Archive *archive, bool has_hits);

/* Writes what is left, but gives up after a second or two. */
void journal_free(Journal *journal);

void journal_add(Journal *journal, const SiteRequest *request, const SiteResponse *response);

/* Any other line. It has a miss's right to room. */
void journal_say(Journal *journal, const char *format, ...) G_GNUC_PRINTF(2, 3);
