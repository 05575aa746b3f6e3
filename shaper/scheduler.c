#include "shaper/scheduler.h"

int scheduler_urgency_of_weight(int weight)
{
    /* Chrome spreads its eight priorities evenly over the weights: 256, 220, 183, 147, 110, ... */
    return ((256 - CLAMP(weight, 1, 256)) * 7 + 128) / 256;
}

static Turn *turn_at(const GList *place)
{
    return place->data;
}

static void insert_by_urgency(Scheduler *scheduler, Turn *turn, Turn *parent)
{
    GList *ahead = parent && parent != turn ? &parent->place : NULL;
    for (; ahead && turn_at(ahead)->urgency > turn->urgency; ahead = ahead->prev)
        turn_at(ahead)->urgency = turn->urgency;

    for (ahead = scheduler->turns.tail; ahead && turn_at(ahead)->urgency > turn->urgency;)
        ahead = ahead->prev;
    g_queue_insert_after_link(&scheduler->turns, ahead, &turn->place);
}

static bool heeds_urgency(const Scheduler *scheduler)
{
    return scheduler->order == ORDER_PRIORITY || scheduler->order == ORDER_FIRST_PRIORITY;
}

static void move_to_end(Scheduler *scheduler, Turn *turn)
{
    g_queue_unlink(&scheduler->turns, &turn->place);
    g_queue_push_tail_link(&scheduler->turns, &turn->place);
}

void scheduler_add(Scheduler *scheduler, Turn *turn, void *stream, int urgency, Turn *parent)
{
    *turn = (Turn){.place.data = turn, .stream = stream, .urgency = urgency};
    if (heeds_urgency(scheduler))
        insert_by_urgency(scheduler, turn, parent);
    else
        g_queue_push_tail_link(&scheduler->turns, &turn->place);
}

void scheduler_remove(Scheduler *scheduler, Turn *turn)
{
    g_queue_unlink(&scheduler->turns, &turn->place);
}

void scheduler_change(Scheduler *scheduler, Turn *turn, int urgency, Turn *parent)
{
    /* A frame with the old weight only mends the chain around another stream's move. */
    if (scheduler->order != ORDER_PRIORITY || urgency == turn->urgency)
        return;
    g_queue_unlink(&scheduler->turns, &turn->place);
    turn->urgency = urgency;
    insert_by_urgency(scheduler, turn, parent);
}

void scheduler_set_ready(Scheduler *scheduler, Turn *turn, bool ready)
{
    if (ready && !turn->ready && !heeds_urgency(scheduler))
        move_to_end(scheduler, turn);
    turn->ready = ready;
}

static bool has_had_its_share(const Scheduler *scheduler, const Turn *turn)
{
    return scheduler->order == ORDER_FIRST_PRIORITY && turn->round == scheduler->round &&
           turn->round_bytes >= SCHEDULER_SHARE_BYTES;
}

void *scheduler_next(const Scheduler *scheduler)
{
    void *first_ready = NULL;
    for (const GList *place = scheduler->turns.head; place; place = place->next) {
        const Turn *turn = turn_at(place);
        if (turn->ready && !has_had_its_share(scheduler, turn))
            return turn->stream;
        if (turn->ready && !first_ready)
            first_ready = turn->stream;
    }
    return first_ready;
}

void scheduler_sent(Scheduler *scheduler, Turn *turn, uint64_t bytes)
{
    if (has_had_its_share(scheduler, turn))
        scheduler_end_round(scheduler);
    turn->round_bytes = bytes + (turn->round == scheduler->round ? turn->round_bytes : 0);
    turn->round = scheduler->round;
    if (scheduler->order == ORDER_INTERLEAVED)
        move_to_end(scheduler, turn);
}

void scheduler_end_round(Scheduler *scheduler)
{
    scheduler->round++;
}
