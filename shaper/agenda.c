#include "shaper/agenda.h"

#include <stdbool.h>

typedef struct {
    int64_t at_ns;
    uint64_t order;
    AgendaCall *call;
    void *target;
    uint64_t argument;
} Event;

static Event *events(const Agenda *agenda)
{
    return (Event *)(void *)agenda->heap->data;
}

static bool precedes(const Event *a, const Event *b)
{
    return a->at_ns != b->at_ns ? a->at_ns < b->at_ns : a->order < b->order;
}

Agenda agenda_make(int64_t now_ns)
{
    return (Agenda){now_ns, g_array_new(FALSE, FALSE, sizeof(Event)), 0};
}

void agenda_clear(Agenda *agenda)
{
    g_clear_pointer(&agenda->heap, g_array_unref);
}

void agenda_add(Agenda *agenda, int64_t at_ns, AgendaCall *call, void *target, uint64_t argument)
{
    Event event = {MAX(at_ns, agenda->now_ns), agenda->added++, call, target, argument};
    guint place = agenda->heap->len;
    g_array_append_val(agenda->heap, event);
    Event *heap = events(agenda);
    for (; place > 0 && precedes(&event, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = event;
}

static Event take_first(Agenda *agenda)
{
    Event *heap = events(agenda);
    guint count = agenda->heap->len - 1, place = 0;
    Event first = heap[0], last = heap[count];
    for (guint child; (child = 2 * place + 1) < count; place = child) {
        if (child + 1 < count && precedes(&heap[child + 1], &heap[child]))
            child++;
        if (precedes(&last, &heap[child]))
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    g_array_set_size(agenda->heap, count);
    return first;
}

int64_t agenda_deadline_ns(const Agenda *agenda)
{
    return agenda->heap->len ? events(agenda)->at_ns : TIME_NEVER;
}

void agenda_advance(Agenda *agenda, int64_t now_ns)
{
    while (agenda->heap->len && events(agenda)->at_ns <= now_ns) {
        Event event = take_first(agenda);
        agenda->now_ns = event.at_ns;
        if (event.call)
            event.call(event.target, event.argument);
    }
    agenda->now_ns = MAX(agenda->now_ns, now_ns);
}
