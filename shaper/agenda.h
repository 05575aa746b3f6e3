/* Events on a virtual clock. They run in order of time, and those of one time in the order in which they were added. */
#pragma once

#include "shaper/units.h"

#include <glib.h>

typedef void AgendaCall(void *target, uint64_t argument);

typedef struct {
    int64_t now_ns; /* while an event runs, its own time */
    GArray *heap;
    uint64_t added;
} Agenda;

Agenda agenda_make(int64_t now_ns);
void agenda_clear(Agenda *agenda);

/* A time that has passed counts as now; `call` may be NULL. `target` must stay valid until the event has run or the
 * agenda is cleared. */
void agenda_add(Agenda *agenda, int64_t at_ns, AgendaCall *call, void *target, uint64_t argument);

/* The time of the next event, or TIME_NEVER. */
int64_t agenda_deadline_ns(const Agenda *agenda);

/* Runs every event up to `now_ns`, also those that they add. */
void agenda_advance(Agenda *agenda, int64_t now_ns);
