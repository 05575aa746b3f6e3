#include "browser/capture/capture.h"

#include "base/log.h"
#include "browser/capture/facts.h"
#include "browser/capture/reels.h"
#include "browser/capture/sitting.h"

#include <math.h>
#include <string.h>

enum { RETRY_MS = 10 };

/* What one document gave. None of it counts if the page moves on to another before the end. */
typedef struct {
    GBytes *screen, *full;
    json_t *lcp, *moving, *size, *page, *fonts, *tree, *snapshot;
    int hidden; /* the height that the page's scroller still hides */
} Take;

static void take_clear(Take *take)
{
    g_bytes_unref(take->screen);
    g_bytes_unref(take->full);
    json_t *values[] = {take->lcp, take->moving, take->size, take->page, take->fonts, take->tree, take->snapshot};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        json_decref(values[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Take, take_clear)

static bool done(json_t *result)
{
    json_decref(result);
    return result != NULL;
}

/* Freezes the page, and pictures as many screens of it as it has, up to `screens`. */
static GBytes *shoot(Sitting *sitting, Take *take, int screens, GError **error)
{
    g_autoptr(json_t) moving = sitting_tell(sitting, "freeze()", error);
    json_decref(take->size);
    if (!(take->size = moving ? sitting_ask(sitting, "view.cover()", error) : NULL))
        return NULL;
    json_array_extend(take->moving, moving);
    double screen = json_number_at(take->size, "screen", 1);
    double height = fmin(json_number_at(take->size, "height", 1), screens * screen);
    json_t *params = json_pack("{sb sb}", "optimizeForSpeed", true, "captureBeyondViewport", height > screen);
    if (height > screen || sitting->options->phone)
        json_object_set_new(params, "clip",
                            json_pack("{si si sf sf si}", "x", 0, "y", 0, "width",
                                      json_number_at(take->size, "width", 1), "height", height, "scale", 1));
    g_autoptr(json_t) shot = sitting_call(sitting, "Page.captureScreenshot", params, error);
    if (!shot || !done(sitting_ask(sitting, "view.uncover()", error)))
        return NULL;
    gsize size = 0;
    guchar *png = g_base64_decode(message_text(shot, "data"), &size);
    return g_bytes_new_take(png, size);
}

static bool scroll_to(Sitting *sitting, int screen, bool *moved, GError **error)
{
    g_autofree char *call = g_strdup_printf("view.scroll(%d)", screen);
    g_autoptr(json_t) result = sitting_ask(sitting, call, error);
    *moved = json_is_true(result);
    return result != NULL;
}

static bool measure_hidden(Sitting *sitting, Take *take, GError **error)
{
    g_autoptr(json_t) hidden = sitting_ask(sitting, "view.measure()", error);
    take->hidden = (int)json_number_value(hidden);
    return hidden != NULL;
}

/* What an inner scroller hides can be pictured only in a taller window. */
static bool take_full(Sitting *sitting, Take *take, GError **error)
{
    bool moved = false;
    if (!scroll_to(sitting, 1, &moved, error))
        return false;
    if (!moved) {
        take->full = g_bytes_ref(take->screen);
        return true;
    }
    if (!done(sitting_tell(sitting, "thaw()", error)))
        return false;
    for (int screen = 2; moved; screen++) {
        if (!sitting_rest(sitting, true, error) || !scroll_to(sitting, screen, &moved, error))
            return false;
        /* More may come once the end is in view. */
        if (!moved && (!sitting_rest(sitting, false, error) || !scroll_to(sitting, screen, &moved, error)))
            return false;
    }
    if (!scroll_to(sitting, 0, &moved, error) || !measure_hidden(sitting, take, error))
        return false;
    int height = sitting->tab->options->height;
    bool grows = take->hidden > 0;
    if ((grows && !sitting_resize(sitting, MIN(height + take->hidden, CAPTURE_SCREENS_MAX * height), error)) ||
        (grows && !done(sitting_ask(sitting, "view.frame()", error))) || !sitting_rest(sitting, false, error) ||
        !measure_hidden(sitting, take, error))
        return false;
    take->full = shoot(sitting, take, grows ? 1 : CAPTURE_SCREENS_MAX, error);
    return take->full != NULL;
}

/* The families that the font sample is drawn in. */
static json_t *read_font(Sitting *sitting, size_t sample, GError **error)
{
    g_autofree char *expression = g_strdup_printf("facts.fontSamples[%zu]", sample);
    g_autoptr(json_t) element =
        sitting_call(sitting, "Runtime.evaluate",
                     json_pack("{ss sI}", "expression", expression, "contextId", sitting->world), error);
    const char *id = message_text(json_object_get(element, "result"), "objectId");
    g_autoptr(json_t) node =
        element ? sitting_call(sitting, "DOM.requestNode", json_pack("{ss}", "objectId", id), error) : NULL;
    g_autoptr(json_t) drawn =
        node ? sitting_call(sitting, "CSS.getPlatformFontsForNode", json_incref(node), error) : NULL;
    const json_t *fonts = json_object_get(drawn, "fonts");
    g_autoptr(GPtrArray) families = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(fonts); i++) {
        const char *family = message_text(json_array_get(fonts, i), "familyName");
        if (!g_ptr_array_find_with_equal_func(families, family, g_str_equal, NULL))
            g_ptr_array_add(families, (void *)family);
    }
    g_ptr_array_add(families, NULL);
    g_autofree char *text = g_strjoinv(", ", (char **)families->pdata);
    return *text ? json_string(text) : json_null();
}

static bool read_fonts(Sitting *sitting, Take *take, GError **error)
{
    if (!done(sitting_call(sitting, "DOM.getDocument", json_pack("{si}", "depth", 0), error)) ||
        !done(sitting_call(sitting, "CSS.enable", NULL, error)))
        return false;
    size_t samples = (size_t)json_number_at(take->page, "fontSamples", 0);
    for (size_t i = 0; i < samples && !*error; i++)
        json_array_append_new(take->fonts, read_font(sitting, i, error));
    return !*error;
}

static bool find_reels(Sitting *sitting, Take *take, GError **error)
{
    g_autoptr(json_t) images = json_copy(sitting->images), urls = json_array();
    for (void *at = json_object_iter(images); at && !*error; at = json_object_iter_next(images, at)) {
        g_autoptr(json_t) body = sitting_call(sitting, "Network.getResponseBody",
                                              json_pack("{ss}", "requestId", json_object_iter_key(at)), error);
        g_autoptr(GBytes) image = body ? requests_decode(body, "body") : NULL;
        if (image && reels_is_animated(image))
            json_array_append(urls, json_object_iter_value(at));
    }
    if (*error || !json_array_size(urls))
        return !*error;
    g_autofree char *call = tab_call_text("view.showing", urls);
    g_autoptr(json_t) boxes = sitting_ask(sitting, call, error);
    return json_array_extend(take->moving, boxes) == 0;
}

static bool read_facts(Sitting *sitting, Take *take, GError **error)
{
    g_autoptr(json_t) text = sitting_ask(sitting, "facts.read()", error);
    g_autofree char *copy = g_strdup(json_string_value(text));
    return copy && (take->page = json_parse_from_script(copy, 0, NULL)) &&
           (take->tree = sitting_call(sitting, "Accessibility.getFullAXTree", NULL, error)) &&
           (take->snapshot =
                sitting_call(sitting, "DOMSnapshot.captureSnapshot", json_pack("{s[]}", "computedStyles"), error));
}

static void keep(Capture *capture, Take *take)
{
    capture->screen = g_steal_pointer(&take->screen);
    capture->full = g_steal_pointer(&take->full);
    capture->height = (int)json_number_at(take->size, "height", 0) + take->hidden;
    facts_add_boxes(capture->moving, take->moving);
    facts_add_boxes(capture->masked, json_object_get(take->size, "boxes"));
    facts_set_lcp(capture, take->lcp);
    facts_add_page(capture, take->page, take->fonts);
    facts_add_names(capture, take->tree, take->snapshot);
}

/* Fails without an error if the page went on to another document. */
static bool take_document(Sitting *sitting, GError **error)
{
    g_auto(Take) take = {.moving = json_array(), .fonts = json_array()};
    bool moved = false;
    if (!sitting_rest(sitting, false, error))
        return false;
    guint documents = sitting->documents;
    if (!scroll_to(sitting, 0, &moved, error) || (moved && !sitting_rest(sitting, false, error)) ||
        !(take.screen = shoot(sitting, &take, 1, error)) || !(take.lcp = sitting_ask(sitting, "facts.lcp()", error)) ||
        !take_full(sitting, &take, error) || !find_reels(sitting, &take, error) || !read_facts(sitting, &take, error))
        return false;
    /* To name fonts, Chrome may fetch style sheets again. */
    g_autoptr(GPtrArray) requests = g_ptr_array_copy(sitting->load->requests, NULL, NULL);
    g_ptr_array_set_free_func(requests, NULL);
    if (!read_fonts(sitting, &take, error) || documents != sitting->documents)
        return false;
    const LoadRequest *page = requests_last_hop(sitting->requests->page);
    sitting->capture->status = page ? page->status : 0;
    facts_add_failures(sitting->capture, requests);
    keep(sitting->capture, &take);
    return true;
}

static bool take_page(Sitting *sitting, GError **error)
{
    while (!take_document(sitting, error)) {
        if (!*error)
            sitting_resize(sitting, sitting->tab->options->height, error);
        if (*error || !devtools_wait(sitting->tab->devtools, RETRY_MS, error))
            return false;
        if (devtools_now_ms() >= sitting->deadline_ms) {
            g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "%s; check it in a browser",
                        sitting->documents > 1 ? "the page keeps navigating" : "Chrome could not picture the page");
            return false;
        }
    }
    return true;
}

static bool check_masks(Tab *tab, const char *const *masks, GError **error)
{
    for (; masks && *masks; masks++) {
        g_autoptr(json_t) mask = json_from_text(*masks);
        g_autoptr(json_t) valid = tab_evaluate(
            tab, "(mask) => { try { document.querySelector(mask); return true; } catch { return false; } }", mask,
            error);
        g_autofree char *printable = log_printable(*masks);
        if (!json_is_true(valid))
            return valid &&
                   error_set(error, "--mask \"%s\" is not a CSS selector; write one such as '.clock'", printable);
    }
    return true;
}

bool capture_check_masks(Browser *browser, const char *const *masks, GError **error)
{
    if (!masks || !*masks)
        return true;
    LoadOptions blank = {0};
    g_autoptr(Context) context = context_open(browser, &blank, error);
    g_autoptr(Tab) tab = context ? tab_open(context, &blank, error) : NULL;
    return tab && check_masks(tab, masks, error);
}

static LoadOptions for_capture(LoadOptions load)
{
    load.bodies = false;
    load.cpu_slowdown = 0;
    load.width = load.width ? load.width : LOAD_WIDTH;
    load.height = load.height ? load.height : LOAD_HEIGHT;
    load.timeout_ms = load.timeout_ms > 0 ? load.timeout_ms : CAPTURE_TIMEOUT_MS;
    /* A second ago, as a clock that is not shifted is not pinned either. */
    load.clock_ms = round(load.clock_ms > 0 ? load.clock_ms : (double)g_get_real_time() / 1000 - 1000);
    return load;
}

Capture *capture_page(Browser *browser, const LoadOptions *load, const CaptureOptions *options, GError **error)
{
    double start_ms = devtools_now_ms();
    LoadOptions how = for_capture(*load);
    g_autoptr(Capture) capture = capture_new();
    g_autoptr(Context) context = context_open(browser, &how, error);
    g_autoptr(Tab) tab = context ? tab_open(context, &how, error) : NULL;
    if (!tab || !check_masks(tab, options->masks, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Sitting) sitting = sitting_open(tab, options, capture, &cause);
    if (!sitting || !take_page(sitting, &cause)) {
        if (cause->code == ERROR_FAILED)
            cause->code = ERROR_INVALID_LOAD;
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    g_clear_pointer(&sitting, sitting_close);
    capture->ms = devtools_now_ms() - start_ms;
    return g_steal_pointer(&capture);
}
