#include "harness/parity/judge/studio.h"

#include "base/log.h"
#include "harness/parity/judge/faults.h"

enum { ATTEMPTS = 2, PHONE_WIDTH_MAX = 600, HOUR_S = 3600, DAY_S = 24 * HOUR_S };

/* Half a turn makes each even choice by Math.random fall another way, which another seed does only by luck. */
static const struct {
    int clock_s;
    double turn;
} takes[RENDERS_MAX] = {
    {0, 0}, {DAY_S + HOUR_S + 61, 0.5}, {7 * HOUR_S + 17 * 60 + 23, 0.25}, {14 * HOUR_S + 38 * 60 + 47, 0.75}};

Studio studio_open(Stage *stage, const PageTask *task)
{
    return (Studio){
        .stage = stage,
        .task = task,
        .captures = g_ptr_array_new_with_free_func((GDestroyNotify)capture_free),
        .images = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, (GDestroyNotify)image_free),
    };
}

void studio_clear(Studio *studio)
{
    g_hash_table_unref(studio->images);
    g_ptr_array_unref(studio->captures);
}

static void mask_look(const Stage *stage, CaptureLook *look)
{
    stage_mask(stage, &look->text);
    stage_mask(stage, &look->image);
}

/* Before any of it is quoted in part. */
static void mask_credentials(const Stage *stage, Capture *capture)
{
    stage_mask(stage, &capture->final_url);
    stage_mask(stage, &capture->unsettled);
    for (guint i = 0; i < capture->lines->len; i++)
        stage_mask(stage, &g_array_index(capture->lines, CaptureLine, i).text);
    for (guint i = 0; i < capture->names->len; i++)
        stage_mask(stage, &g_array_index(capture->names, CaptureName, i).name);
    for (guint i = 0; i < capture->elements->len; i++)
        stage_mask(stage, &g_array_index(capture->elements, CaptureElement, i).text);
    for (guint i = 0; i < capture->images->len; i++)
        stage_mask(stage, &g_array_index(capture->images, CaptureImage, i).url);
    for (guint i = 0; i < capture->errors->len; i++) {
        stage_mask(stage, &g_array_index(capture->errors, CaptureError, i).text);
        stage_mask(stage, &g_array_index(capture->errors, CaptureError, i).url);
    }
    if (capture->lcp) {
        mask_look(stage, &capture->lcp->painted);
        mask_look(stage, &capture->lcp->settled);
    }
}

static Capture *capture_once(Studio *studio, guint dist, GError **error)
{
    const PageTask *task = studio->task;
    guint take = studio->renders[dist].count;
    LoadOptions load = stage_load_options(studio->stage, 0);
    load.url = task->url;
    load.width = task->width;
    load.height = task->height;
    load.clock_ms += 1000.0 * (studio->keeps_day ? takes[take].clock_s % HOUR_S : takes[take].clock_s);
    load.random_turn = takes[take].turn;
    CaptureOptions options = {.masks = task->masks, .phone = task->width <= PHONE_WIDTH_MAX};
    log_progress("Rendering %s", task->page);
    stage_serve(studio->stage, dist);
    studio->loads++;
    return capture_page(stage_browser(studio->stage), &load, &options, error);
}

static const Image *decoded(Studio *studio, GBytes *png, GError **error)
{
    Image *image = g_hash_table_lookup(studio->images, png);
    if (!image && (image = image_decode(png, error)))
        g_hash_table_insert(studio->images, png, image);
    return image;
}

static Capture *capture_valid(Studio *studio, guint dist, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;
        Capture *capture = capture_once(studio, dist, &failure);
        if (capture) {
            mask_credentials(studio->stage, capture);
            g_ptr_array_add(studio->captures, capture);
            return capture;
        }
        studio->failures[dist]++;
        if (attempt == ATTEMPTS || !g_error_matches(failure, REPRISE_ERROR, ERROR_INVALID_LOAD)) {
            stage_mask(studio->stage, &failure->message);
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
}

bool studio_take(Studio *studio, guint dist, GError **error)
{
    Renders *renders = &studio->renders[dist];
    const Capture *capture = capture_valid(studio, dist, error);
    /* A session that has run out by then sends the page to its login. */
    if (capture && dist == PAGE_ORIGINAL && renders->count == 1 &&
        !faults_same_route(renders->at[0].capture->final_url, capture->final_url)) {
        studio->keeps_day = true;
        capture = capture_valid(studio, dist, error);
    }
    const Image *screen = capture ? decoded(studio, capture->screen, error) : NULL;
    const Image *full = screen ? decoded(studio, capture->full, error) : NULL;
    if (full)
        renders->at[renders->count++] = (Render){capture, {screen, full}};
    return full != NULL;
}
