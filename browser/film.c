#include "browser/film.h"

#include "browser/tracing.h"

#include <math.h>
#include <string.h>

enum {
    CHROMES_MOST_FRAMES = 450,
    PAINT_SLACK_MS = 20, /* a paint's time and its frame's may be one frame apart */
};

struct Camera {
    Devtools *devtools;
    const char *session;
    bool finished;
};

Camera *camera_start(Devtools *devtools, const char *session, GError **error)
{
    if (!tracing_start(devtools, session, "disabled-by-default-devtools.screenshot", error))
        return NULL;
    Camera *camera = g_new(Camera, 1);
    *camera = (Camera){.devtools = devtools, .session = session};
    return camera;
}

static void keep_events(void *all, const json_t *events)
{
    json_array_extend(all, (json_t *)events);
}

Film *camera_finish(Camera *camera, double origin_us, GError **error)
{
    g_autoptr(json_t) events = json_array();
    camera->finished = true;
    if (!tracing_end(camera->devtools, camera->session, keep_events, events, "pictures", error))
        return NULL;
    return film_from_trace(events, origin_us);
}

void camera_free(Camera *camera)
{
    if (!camera->finished)
        film_free(camera_finish(camera, 0, NULL));
    g_free(camera);
}

static FilmFrame *frame_at(const Film *film, guint index)
{
    return &g_array_index(film->frames, FilmFrame, index);
}

static void clear_frame(void *frame)
{
    g_free(((FilmFrame *)frame)->jpeg);
}

static int by_time(const void *left, const void *right)
{
    double difference_ms = ((const FilmFrame *)left)->at_ms - ((const FilmFrame *)right)->at_ms;
    return (difference_ms > 0) - (difference_ms < 0);
}

Film *film_from_trace(const json_t *events, double origin_us)
{
    Film *film = g_new(Film, 1);
    *film = (Film){g_array_new(FALSE, FALSE, sizeof(FilmFrame)), NAN};
    g_array_set_clear_func(film->frames, clear_frame);
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i), *arguments = json_object_get(event, "args");
        /* `ts` is when the picture was encoded, some 20 ms later. */
        double at_us = json_number_at(arguments, "expected_display_time", json_number_at(event, "ts", NAN));
        if (!message_says(event, "name", "Screenshot") || !json_text_at(arguments, "snapshot") || isnan(at_us))
            continue;
        FilmFrame frame = {fmax((at_us - origin_us) / 1000, 0), g_strdup(json_text_at(arguments, "snapshot"))};
        g_array_append_val(film->frames, frame);
    }
    g_array_sort(film->frames, by_time);
    guint count = film->frames->len;
    if (count >= CHROMES_MOST_FRAMES)
        film->cut_ms = frame_at(film, count - 1)->at_ms;
    for (guint i = count; i-- > 1;)
        if (g_str_equal(frame_at(film, i)->jpeg, frame_at(film, i - 1)->jpeg))
            g_array_remove_index(film->frames, i);
    return film;
}

void film_free(Film *film)
{
    if (!film)
        return;
    g_array_unref(film->frames);
    g_free(film);
}

static bool shows_paint(const FilmFrame *frame, double paint_ms)
{
    return frame[0].at_ms <= paint_ms + PAINT_SLACK_MS && frame[1].at_ms > paint_ms + PAINT_SLACK_MS;
}

/* 0 if none may go. */
static guint briefest_frame(const Film *film, double fcp_ms, double lcp_ms)
{
    guint briefest = 0;
    double least = INFINITY;
    for (guint i = 1; i + 1 < film->frames->len; i++) {
        const FilmFrame *frame = frame_at(film, i);
        /* For how long the frame before would stand in, times how stale it would get: an animation thins evenly. */
        double loss = (frame[1].at_ms - frame[0].at_ms) * (frame[1].at_ms - frame[-1].at_ms);
        if (loss < least && !shows_paint(frame, fcp_ms) && !shows_paint(frame, lcp_ms)) {
            least = loss;
            briefest = i;
        }
    }
    return briefest;
}

void film_thin(Film *film, size_t most_bytes, double fcp_ms, double lcp_ms)
{
    size_t bytes = 0;
    for (guint i = 0; i < film->frames->len; i++)
        bytes += strlen(frame_at(film, i)->jpeg);
    for (guint index; bytes > most_bytes && (index = briefest_frame(film, fcp_ms, lcp_ms));) {
        bytes -= strlen(frame_at(film, index)->jpeg);
        g_array_remove_index(film->frames, index);
    }
}
