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

/* Freezes the page, and pictures the window, or the `whole` document. */
static GBytes *shoot(Sitting *sitting, Take *take, bool whole, GError **error)
{
    g_autoptr(json_t) moving = sitting_tell(sitting, "freeze()", error);
    json_decref(take->size);
    if (!(take->size = moving ? sitting_ask(sitting, "view.cover()", error) : NULL))
        return NULL;
    json_array_extend(take->moving, moving);
    double screen = json_number_at(take->size, "screen", 1);
    double height = whole ? fmin(json_number_at(take->size, "height", 1), CAPTURE_HEIGHT_MAX) : screen;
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

/* False also on failure, which is kept in `failed`. */
static bool says(json_t *answer, bool *failed)
{
    g_autoptr(json_t) owned = answer;
    *failed |= !owned;
    return json_is_true(owned);
}

static bool measure_hidden(Sitting *sitting, Take *take, GError **error)
{
    g_autoptr(json_t) hidden = sitting_ask(sitting, "tour.measure()", error);
    take->hidden = (int)json_number_value(hidden);
    return hidden != NULL;
}

static bool scroll_through(Sitting *sitting, GError **error)
{
    bool failed = false;
    /* More may come once the end is in view. */
    for (bool was_brief = true, moved; !failed; was_brief = moved) {
        traffic_note_scroll(sitting->traffic, devtools_now_ms());
        moved = says(sitting_ask(sitting, "tour.next()", error), &failed);
        if (!moved && !was_brief)
            break;
        failed = failed || !sitting_rest(sitting, moved, error);
    }
    return !failed && done(sitting_ask(sitting, "tour.home()", error));
}

/* What an inner scroller hides is pictured in a taller window, which a list of only the rows in view fills. Content
 * that grows with the window is let out of the scroller instead. */
static bool open_scroller(Sitting *sitting, Take *take, GError **error)
{
    if (!measure_hidden(sitting, take, error))
        return false;
    if (!take->hidden)
        return true;
    int height = sitting->tab->options->height, wanted = height + take->hidden;
    int given = MIN(wanted, CAPTURE_HEIGHT_MAX);
    if (!sitting_resize(sitting, given, error) || !measure_hidden(sitting, take, error))
        return false;
    if (given + take->hidden > wanted + height / 4 &&
        (!sitting_resize(sitting, height, error) || !done(sitting_ask(sitting, "tour.unfold()", error))))
        return false;
    return done(sitting_ask(sitting, "view.frame()", error));
}

/* The first screen has what a visitor sees first. This has what scrolling and the late timers bring, too. */
static bool take_full(Sitting *sitting, Take *take, GError **error)
{
    bool failed = false;
    bool scrolls = says(sitting_ask(sitting, "tour.begin()", error), &failed);
    if (failed || (scrolls && (!done(sitting_tell(sitting, "thaw()", error)) || !scroll_through(sitting, error))))
        return false;
    if (!says(sitting_tell(sitting, "endTour()", error), &failed) && !scrolls) {
        take->full = g_bytes_ref(take->screen);
        return !failed;
    }
    return !failed && done(sitting_tell(sitting, "thaw()", error)) && open_scroller(sitting, take, error) &&
           sitting_rest(sitting, false, error) && done(sitting_ask(sitting, "tour.keepShown()", error)) &&
           measure_hidden(sitting, take, error) && (take->full = shoot(sitting, take, true, error));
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
    bool failed = false;
    if (!sitting_rest(sitting, false, error))
        return false;
    guint documents = sitting->documents;
    bool moved = says(sitting_ask(sitting, "tour.home()", error), &failed);
    if (failed || (moved && !sitting_rest(sitting, false, error)) ||
        !(take.screen = shoot(sitting, &take, false, error)) ||
        !(take.lcp = sitting_ask(sitting, "facts.lcp()", error)) || !take_full(sitting, &take, error) ||
        !find_reels(sitting, &take, error) || !read_facts(sitting, &take, error))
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
