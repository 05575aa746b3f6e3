/* A person's hands. Events go out on a clock of ours, whether or not the page keeps up, so a slow page gets the same
 * input as a fast one and the time that an event waits for it counts. */
#pragma once

#include "browser/workload/probe.h"

/* A `point` has x and y, in pixels of the viewport. */
void input_point_at(Probe *probe, const json_t *point);
bool input_hover(Probe *probe, const json_t *point, GError **error);
bool input_click(Probe *probe, const json_t *point, GError **error);

/* Takes `events`, one stroke of keys.h. */
bool input_stroke(Probe *probe, json_t *events, GError **error);

/* One unbroken turn of the wheel, which stays with what it began to scroll. Negative is up. Returns when it is over. */
bool input_wheel(Probe *probe, const json_t *point, double distance_px, double speed_px_s, GError **error);

/* Waits until all that the page has drawn is on the screen, when Event Timing has had its last word. Sends no event. */
bool input_await_screen(Probe *probe, GError **error);
