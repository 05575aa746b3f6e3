/* Small pictures of a page as it loads. They come from Chrome's trace, which stamps each with the time of its display
 * on the clock of the paints; a screencast has only the wall time at which a picture reached the browser.
 *
 * Filming slows the page, so the times of such a load are not to be used. A Film owns all that it points to. */
#pragma once

#include "browser/devtools.h"

typedef struct {
    double at_ms; /* from the start of navigation; it shows until the next */
    char *jpeg;   /* in base64 */
} FilmFrame;

typedef struct {
    GArray *frames; /* FilmFrame, by time; each differs from the one before */
    double cut_ms;  /* when Chrome ran out of pictures; NAN if it did not */
} Film;

typedef struct Camera Camera;

/* Films the tab of `session`, which must outlive the camera. */
Camera *camera_start(Devtools *devtools, const char *session, GError **error);
void camera_free(Camera *camera);

/* At most once. `origin_us` is the start of navigation. The caller owns the film. */
Film *camera_finish(Camera *camera, double origin_us, GError **error);

/* Of the events of a trace. */
Film *film_from_trace(const json_t *events, double origin_us);
void film_free(Film *film);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Film, film_free)

/* Drops the frames that showed most briefly until the rest fit, so nothing appears earlier than it did. The first, the
 * last and those of the two paints stay in any case. */
void film_thin(Film *film, size_t most_bytes, double fcp_ms, double lcp_ms);
