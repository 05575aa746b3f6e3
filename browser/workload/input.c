#include "browser/workload/input.h"

#include <math.h>

enum {
    HOVER_MS = 200, /* longer than pages wait for a pointer that only passes */
    AIM_MS = 80,
    BUTTON_DOWN_MS = 60,
    AFTER_CLICK_MS = 100,
    KEY_DOWN_MS = 40,
    KEY_UP_MS = 60,
};

static json_t *mouse_event(const char *type, const json_t *point)
{
    return json_pack("{ss sf sf}", "type", type, "x", json_number_at(point, "x", 0), "y",
                     json_number_at(point, "y", 0));
}

void input_point_at(Probe *probe, const json_t *point)
{
    probe_send_input(probe, "Input.dispatchMouseEvent", mouse_event("mouseMoved", point));
}

bool input_hover(Probe *probe, const json_t *point, GError **error)
{
    input_point_at(probe, point);
    return devtools_wait(probe->tab->devtools, HOVER_MS, error);
}

static bool move_button(Probe *probe, const json_t *point, bool is_down, GError **error)
{
    json_t *event = mouse_event(is_down ? "mousePressed" : "mouseReleased", point);
    json_object_update_new(event, json_pack("{ss si si}", "button", "left", "buttons", is_down, "clickCount", 1));
    probe_send_input(probe, "Input.dispatchMouseEvent", event);
    return devtools_wait(probe->tab->devtools, is_down ? BUTTON_DOWN_MS : AFTER_CLICK_MS, error);
}

bool input_click(Probe *probe, const json_t *point, GError **error)
{
    input_point_at(probe, point);
    return devtools_wait(probe->tab->devtools, AIM_MS, error) && move_button(probe, point, true, error) &&
           move_button(probe, point, false, error);
}

bool input_stroke(Probe *probe, json_t *events, GError **error)
{
    g_autoptr(json_t) taken = events;
    bool is_down = true;
    for (size_t i = 0; i < json_array_size(taken); i++) {
        json_t *event = json_array_get(taken, i);
        if (is_down && message_says(event, "type", "keyUp")) {
            is_down = false;
            if (!devtools_wait(probe->tab->devtools, KEY_DOWN_MS, error))
                return false;
        }
        probe_send_input(probe, "Input.dispatchKeyEvent", json_incref(event));
    }
    return devtools_wait(probe->tab->devtools, KEY_UP_MS, error);
}

/* Single wheel events would each wait for a frame of the page, and each be a gesture of its own, which scroll snapping
 * undoes and any inner scroller that passes under the pointer takes. Chrome's own gesture runs on its own clock. */
bool input_wheel(Probe *probe, const json_t *point, double distance_px, double speed_px_s, GError **error)
{
    input_point_at(probe, point);
    probe_send_input(probe, "Input.synthesizeScrollGesture",
                     json_pack("{sf sf sf si ss}", "x", json_number_at(point, "x", 0), "y",
                               json_number_at(point, "y", 0), "yDistance", -distance_px, "speed",
                               (int)fmax(1, round(speed_px_s)), "gestureSourceType", "mouse"));
    return probe_await_input(probe, 1000 * fabs(distance_px) / speed_px_s, error);
}

/* A gesture, even one of no length, ends when a frame that it forces has been presented. */
bool input_await_screen(Probe *probe, GError **error)
{
    probe_send_input(probe, "Input.synthesizeScrollGesture",
                     json_pack("{si si si ss}", "x", 1, "y", 1, "yDistance", 0, "gestureSourceType", "mouse"));
    return probe_await_input(probe, 0, error);
}
