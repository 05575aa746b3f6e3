#include "browser/workload/scrolling.h"

#include "browser/workload/input.h"

#include <math.h>

enum {
    ROUNDING_PX = 2,
    HEADER_PX = 64, /* by which a header that shrinks may change the height */
    JUMP_MS = 150,
    SCROLLER_WITHIN_MS = 1000,
    GROWS_WITHIN_MS = 5000,
    TO_END_MAX_S = 120,
};
static const double HEIGHT_SHARE = 0.005, WHEEL_SHARE = 0.05, JUMP_SHARE = 0.01;

static Stand stand_from(const json_t *seen)
{
    Stand stand = {.offset = json_number_at(seen, "offset", 0),
                   .range = json_number_at(seen, "range", 0),
                   .height = json_number_at(seen, "height", 0),
                   .moves = json_number_at(seen, "moves", 0),
                   .snaps = message_flag(seen, "snaps")};
    g_strlcpy(stand.name, message_text(seen, "name"), sizeof stand.name);
    return stand;
}

static bool check_height(const Scrolling *scrolling, GError **error)
{
    double before = scrolling->first_height, now = scrolling->stand.height;
    return scrolling->height_may_change || fabs(now - before) <= fmax(HEADER_PX, HEIGHT_SHARE * before) ||
           probe_reject(error,
                        "the height of %s changed from %.0f to %.0f px as it was scrolled; if it is meant to, give the "
                        "phase \"heightMayChange\": true",
                        scrolling->stand.name, before, now);
}

static bool look(Scrolling *scrolling, bool at_rest, GError **error)
{
    g_autoptr(json_t) seen = probe_call(scrolling->probe, "standing", json_pack("{sb}", "atRest", at_rest), error);
    if (seen)
        scrolling->stand = stand_from(seen);
    return seen && check_height(scrolling, error);
}

/* How far `now` is past `target`, which was set at `then`; negative if it is above. What has been added or removed
 * meanwhile may have been above the viewport, and Chrome then moves the offset with it. */
static double miss_px(const Stand *then, const Stand *now, double target)
{
    double growth = now->height - then->height;
    double miss = now->offset - CLAMP(now->offset, target + fmin(growth, 0), target + fmax(growth, 0));
    bool snapped = now->snaps && now->moves > then->moves && fabs(miss) < now->height - now->range;
    return snapped ? 0 : miss;
}

static bool check_held(Scrolling *scrolling, GError **error)
{
    Stand left = scrolling->stand;
    if (!scrolling->is_held)
        return true;
    if (!look(scrolling, false, error))
        return false;
    return fabs(miss_px(&left, &scrolling->stand, left.offset)) <= HEADER_PX ||
           probe_reject(error, "%s was pulled from %.0f to %.0f px after it had been scrolled", left.name, left.offset,
                        scrolling->stand.offset);
}

bool scrolling_release(Scrolling *scrolling, GError **error)
{
    bool stayed = check_held(scrolling, error);
    scrolling->is_held = false;
    scrolling->follows_input = true;
    return stayed;
}

static void hold(Scrolling *scrolling, const Step *step, const json_t *seen)
{
    Stand stand = stand_from(seen);
    if (!scrolling->is_held || g_strcmp0(scrolling->scroller, step->scroller) != 0 ||
        !g_str_equal(stand.name, scrolling->stand.name))
        scrolling->first_height = stand.height;
    scrolling->stand = stand;
    scrolling->scroller = step->scroller;
    scrolling->is_held = true;
    scrolling->follows_input = false;
}

static bool choose_scroller(Scrolling *scrolling, const Step *step, GError **error)
{
    json_t *argument = json_pack("{ss? sf sb}", "selector", step->scroller, "timeoutMs",
                                 step->duration_ms > 0 ? step->duration_ms : SCROLLER_WITHIN_MS, "afterInput",
                                 scrolling->follows_input);
    g_autoptr(json_t) seen = probe_call(scrolling->probe, "chooseScroller", argument, error);
    if (seen)
        hold(scrolling, step, seen);
    return seen != NULL;
}

static double room_px(const Stand *stand, double direction)
{
    return fmax(0, direction > 0 ? stand->range - stand->offset : stand->offset);
}

/* One way of the wheel. */
typedef struct {
    const Step *step;
    double direction; /* 1 is down, -1 up */
    double wanted_px, gone_px;
} Leg;

static bool is_short(const Leg *leg)
{
    return leg->wanted_px - leg->gone_px > fmax(ROUNDING_PX, WHEEL_SHARE * leg->wanted_px);
}

/* Turns the wheel by what is left of the leg. A page that eases its scrolling is waited for only if it is behind. */
static bool turn(Scrolling *scrolling, Leg *leg, bool is_last, GError **error)
{
    Stand from = scrolling->stand;
    double distance_px = leg->direction * (leg->wanted_px - leg->gone_px);
    g_autoptr(json_t) point = probe_call(scrolling->probe, "wheelPoint", NULL, error);
    if (!point || !input_wheel(scrolling->probe, point, distance_px, leg->step->speed_px_s, error))
        return false;
    for (int looks = is_last; looks < 2; looks++) {
        if (!look(scrolling, looks > 0, error))
            return false;
        double miss = leg->direction * miss_px(&from, &scrolling->stand, from.offset + distance_px);
        leg->gone_px = leg->wanted_px + fmin(miss, 0);
        if (!is_short(leg))
            break;
    }
    scrolling->scrolled_px += fabs(scrolling->stand.offset - from.offset);
    return true;
}

/* A list that is fetched as it is scrolled has no more room until its next part has come. */
static bool await_room(Scrolling *scrolling, const Leg *leg, GError **error)
{
    double deadline_ms = devtools_now_ms() + GROWS_WITHIN_MS;
    while (room_px(&scrolling->stand, leg->direction) <= ROUNDING_PX && devtools_now_ms() < deadline_ms)
        if (!look(scrolling, true, error))
            return false;
    return true;
}

static bool reject_leg(const Stand *stand, const Leg *leg, GError **error)
{
    if (room_px(stand, leg->direction) <= ROUNDING_PX)
        return probe_reject(error, "%s reached its %s after %.0f of %.0f px; scroll less far", stand->name,
                            leg->direction > 0 ? "bottom" : "top", fmax(leg->gone_px, 0), leg->wanted_px);
    return probe_reject(
        error, "the wheel moved %s by %.0f of %.0f px; the page cancels the wheel, locks its scrolling or scrolls back",
        stand->name, fmax(leg->gone_px, 0), leg->wanted_px);
}

static bool play_leg(Scrolling *scrolling, Leg *leg, double distance_px, bool is_last, GError **error)
{
    const Stand *stand = &scrolling->stand;
    bool stops_at_end = leg->step->stops_at_end || isinf(distance_px);
    leg->wanted_px = stops_at_end ? fmin(distance_px, room_px(stand, leg->direction)) : distance_px;
    leg->gone_px = 0;
    if (stops_at_end && leg->wanted_px < 1)
        return probe_reject(error, "%s is at its %s already; scroll the other way, or jump first", stand->name,
                            leg->direction > 0 ? "bottom" : "top");
    if (isinf(distance_px) && leg->wanted_px / leg->step->speed_px_s > TO_END_MAX_S)
        return probe_reject(error,
                            "the end of %s is %.0f px away, over %d s at this speed; scroll faster, or by a distance",
                            stand->name, leg->wanted_px, TO_END_MAX_S);
    for (;;) {
        double end_px = leg->gone_px + room_px(stand, leg->direction);
        if (!turn(scrolling, leg, is_last, error))
            return false;
        if (!is_short(leg))
            return true;
        bool may_grow = scrolling->height_may_change && leg->gone_px >= end_px - ROUNDING_PX;
        if (may_grow && !await_room(scrolling, leg, error))
            return false;
        if (!may_grow || room_px(stand, leg->direction) <= ROUNDING_PX)
            return reject_leg(stand, leg, error);
    }
}

static bool play_wheel(Scrolling *scrolling, const Step *step, GError **error)
{
    const Stand *stand = &scrolling->stand;
    bool reverses = step->kind == STEP_REVERSE;
    double distance_px = fabs(step->distance_px);
    Leg leg = {.step = step, .direction = copysign(1, step->distance_px)};
    if (reverses && room_px(stand, leg.direction) < fmin(distance_px, room_px(stand, -leg.direction)))
        leg.direction = -leg.direction;
    guint legs = reverses ? 2 * step->times : step->times;
    for (guint i = 0; i < legs; i++) {
        if (i > 0 && step->stops_at_end && !reverses && room_px(stand, leg.direction) <= ROUNDING_PX)
            break;
        if (!play_leg(scrolling, &leg, distance_px, i + 1 == legs, error))
            return false;
        if (reverses) {
            leg.direction = -leg.direction;
            distance_px = leg.wanted_px;
        }
    }
    return true;
}

static bool jump(Scrolling *scrolling, double target_px, GError **error)
{
    Stand from = scrolling->stand;
    const Stand *now = &scrolling->stand;
    double slack_px =
        from.snaps ? (from.height - from.range) / 2 : ROUNDING_PX + JUMP_SHARE * fabs(target_px - from.offset);
    double next_ms = devtools_now_ms() + JUMP_MS;
    if (!probe_run(scrolling->probe, "jump", json_pack("{sf}", "offset", target_px), error) ||
        !devtools_wait(scrolling->probe->tab->devtools, next_ms - devtools_now_ms(), error))
        return false;
    for (int looks = 0; looks < 2; looks++) {
        if (!look(scrolling, looks > 0, error))
            return false;
        if (fabs(miss_px(&from, now, target_px)) <= slack_px) {
            scrolling->scrolled_px += fabs(now->offset - from.offset);
            return true;
        }
    }
    return probe_reject(error, "the jump to %.0f px did not land: %s is at %.0f px", target_px, now->name, now->offset);
}

static bool play_jumps(Scrolling *scrolling, const Step *step, GError **error)
{
    const Stand *stand = &scrolling->stand;
    if (step->place == JUMP_OFFSET && step->distance_px > stand->range + ROUNDING_PX && !step->stops_at_end)
        return probe_reject(error, "the jump to %.0f px cannot land, as %s scrolls only to %.0f px", step->distance_px,
                            stand->name, stand->range);
    for (guint i = 0; i < step->times; i++) {
        bool to_bottom = step->place == JUMP_BOTTOM || (step->place == JUMP_ENDS && i % 2 == 0);
        double offset_px = step->place == JUMP_OFFSET ? fmin(step->distance_px, stand->range) : 0;
        if (!jump(scrolling, to_bottom ? stand->range : offset_px, error))
            return false;
    }
    return true;
}

static bool jump_to_element(Scrolling *scrolling, const Step *step, GError **error)
{
    json_t *argument = json_pack("{ss sf}", "selector", step->selector, "timeoutMs", step->duration_ms);
    g_autoptr(json_t) seen = probe_call(scrolling->probe, "jumpToElement", argument, error);
    if (!seen)
        return false;
    hold(scrolling, step, seen);
    scrolling->scrolled_px += json_number_at(seen, "distance", 0);
    return look(scrolling, false, error);
}

bool scrolling_play(Scrolling *scrolling, const Step *step, GError **error)
{
    if (!check_held(scrolling, error))
        return false;
    if (step->kind == STEP_JUMP && step->place == JUMP_ELEMENT)
        return jump_to_element(scrolling, step, error);
    return choose_scroller(scrolling, step, error) &&
           (step->kind == STEP_JUMP ? play_jumps : play_wheel)(scrolling, step, error);
}

bool scrolling_follow_keys(Scrolling *scrolling, GError **error)
{
    g_autoptr(json_t) distance = probe_call(scrolling->probe, "followKeys", NULL, error);
    scrolling->scrolled_px += json_number_value(distance);
    return distance != NULL;
}

bool scrolling_read_fill(const Scrolling *scrolling, double *percent, GError **error)
{
    bool has_scrolled = scrolling->stand.height > 0;
    g_autoptr(json_t) fill = has_scrolled ? probe_call(scrolling->probe, "fill", NULL, error) : NULL;
    *percent = json_is_number(fill) ? json_number_value(fill) : NAN;
    return fill || !has_scrolled;
}
