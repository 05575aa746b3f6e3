#include "harness/parity/judge/causes.h"

#include "base/budget.h"
#include "base/json.h"
#include "harness/parity/judge/pairs.h"
#include "harness/parity/judge/styles.h"

#include <string.h>

enum { ELEMENTS_SHOWN = 3, SHADOW_REACH = 16 };

/* The surest first. */
typedef enum { RANK_FILE, RANK_OWN, RANK_TEXT, RANK_RESIZED, RANK_OTHER_FILE, RANK_MOVED } Rank;

typedef struct {
    Rank rank;
    const char *sentence;
    CaptureBox before, after;
    bool pushes; /* it takes up other room than it did */
} Cause;

struct Causes {
    Findings *findings;
    const Capture *before, *after;
    const Image *pictures[2]; /* the full ones, before and after */
    GHashTable *strays[2];    /* before and after: by content_key, a CaptureElement whose text has left its place */
    GArray *list;             /* Cause, in document order */
    int *to_after;            /* for each element of `before`, its index in `after` or -1 */
    int *to_before;           /* and the other way round */
    GHashTable *sentences;    /* the first for each way to change */
};

static bool is_shown(const Capture *capture, int index)
{
    return index >= 0 && element_at(capture, (guint)index)->visible;
}

/* Its own, or the first that is in it. */
static const char *text_of(const Capture *capture, guint index)
{
    const char *text = element_at(capture, index)->text;
    if (selector_same_tag(element_at(capture, index)->selector, "body") || element_at(capture, index)->parent < 0)
        return text;
    for (guint i = index + 1; !*text && i < capture->elements->len && element_at(capture, i)->parent >= (int)index; i++)
        text = element_at(capture, i)->text;
    return text;
}

static const char *name_of(const Causes *causes, const Capture *capture, guint index)
{
    return findings_element(causes->findings, element_at(capture, index)->selector, text_of(capture, index));
}

static const CaptureImage *image_of(const Capture *capture, const CaptureElement *element)
{
    for (guint i = 0; i < capture->images->len; i++) {
        const CaptureImage *image = &g_array_index(capture->images, CaptureImage, i);
        if (box_equal(image->box, element->box) && g_str_equal(image->selector, element->selector))
            return image;
    }
    return NULL;
}

static const char *first_sentence(Causes *causes, const char *way, const char *sentence)
{
    if (!g_hash_table_contains(causes->sentences, way))
        g_hash_table_insert(causes->sentences, (void *)way, (void *)sentence);
    return g_hash_table_lookup(causes->sentences, way);
}

/* A wrapper, whose content is still there, is no loss. */
static const char *only_in(const Causes *causes, const Capture *capture, guint index, const int *to_other,
                           const Capture *other)
{
    const CaptureElement *element = element_at(capture, index);
    int parent = element->parent;
    if (parent >= 0 && is_shown(capture, parent) && !is_shown(other, to_other[parent]) &&
        only_in(causes, capture, (guint)parent, to_other, other))
        return NULL;
    for (guint i = index + 1; i < capture->elements->len && element_at(capture, i)->parent >= (int)index; i++)
        if (is_shown(other, to_other[i]))
            return NULL;
    const CaptureImage *image = image_of(capture, element);
    const char *name = name_of(causes, capture, index);
    if (image)
        name = findings_format(causes->findings, "%s (%s)", name, findings_file(causes->findings, image->url));
    return findings_format(causes->findings, "%s, %dx%d at %d,%d,", name, element->box.width, element->box.height,
                           element->box.x, element->box.y);
}

static bool has_loaded(const Capture *capture, const char *family)
{
    for (guint i = 0; i < capture->faces->len; i++) {
        const CaptureFace *face = &g_array_index(capture->faces, CaptureFace, i);
        if (face->loaded && g_str_equal(face->family, family))
            return true;
    }
    return false;
}

static const char *lost_face(const Causes *causes, const CaptureElement *element)
{
    const char *families = json_text_at(element->styles, "font-family");
    for (guint i = 0; families && *element->text && i < causes->before->faces->len; i++) {
        const CaptureFace *face = &g_array_index(causes->before->faces, CaptureFace, i);
        if (face->loaded && strstr(families, face->family) && !has_loaded(causes->after, face->family))
            return face->family;
    }
    return NULL;
}

static const char *font_change(Causes *causes, const char *name, const CaptureElement *before,
                               const CaptureElement *after)
{
    Findings *findings = causes->findings;
    const char *face = lost_face(causes, after), *drawn = NULL;
    if (before->fonts && after->fonts && !g_str_equal(before->fonts, after->fonts) &&
        g_str_equal(before->text, after->text))
        drawn = findings_format(findings, "is drawn in %s (was %s)", after->fonts, before->fonts);
    if (face)
        return first_sentence(causes, face,
                              findings_format(findings, "the font %s did not load, so %s %s", face, name,
                                              drawn ? drawn : "is drawn in another"));
    bool asks_for_same =
        json_equal(json_object_get(before->styles, "font-family"), json_object_get(after->styles, "font-family"));
    return drawn && asks_for_same ? first_sentence(causes, drawn, findings_format(findings, "%s %s", name, drawn))
                                  : NULL;
}

static Cause change_of(Causes *causes, Pair pair)
{
    Findings *findings = causes->findings;
    const CaptureElement *before = element_at(causes->before, (guint)pair.before);
    const CaptureElement *after = element_at(causes->after, (guint)pair.after);
    const CaptureImage *then = image_of(causes->before, before), *now = image_of(causes->after, after);
    const char *name = name_of(causes, causes->before, (guint)pair.before);
    Cause cause = {RANK_FILE, NULL, before->box, after->box, !box_same_size(before->box, after->box)};
    const char *font = font_change(causes, name, before, after),
               *styles = styles_changed(findings, causes->before, before, causes->after, after);
    if (then && now && now->broken && !then->broken) {
        cause.sentence =
            findings_format(findings, "the image %s in %s did not load", findings_file(findings, now->url), name);
    } else if (font) {
        cause.sentence = font;
    } else if (styles) {
        cause.rank = RANK_OWN;
        cause.pushes |= strstr(styles, "margin") || strstr(styles, "position");
        cause.sentence = first_sentence(causes, styles, findings_format(findings, "%s has %s", name, styles));
    } else if (!g_str_equal(before->text, after->text)) {
        cause.rank = RANK_TEXT;
        cause.sentence = findings_format(findings, "%s has %s text", name, *after->text ? "another" : "lost its");
    } else if (cause.pushes) {
        cause.rank = RANK_RESIZED;
        cause.sentence = findings_format(findings, "%s is %dx%d (was %dx%d)", name, after->box.width, after->box.height,
                                         before->box.width, before->box.height);
    } else if (before->box.x != after->box.x || before->box.y != after->box.y) {
        cause.rank = RANK_MOVED;
        cause.sentence = findings_format(findings, "%s is at %d,%d (was at %d,%d)", name, after->box.x, after->box.y,
                                         before->box.x, before->box.y);
    } else if (then && now) { /* its file may be renamed, or changed under the same name */
        cause.rank = RANK_OTHER_FILE;
        bool is_alike = pixels_resemble(causes->pictures[0], causes->pictures[1], before->box);
        cause.sentence = findings_format(findings, "%s shows %s: %s, %dx%d (was %s, %dx%d)", name,
                                         is_alike ? "the same picture in another quality" : "another picture",
                                         findings_file(findings, now->url), now->natural_width, now->natural_height,
                                         findings_file(findings, then->url), then->natural_width, then->natural_height);
    }
    return cause;
}

static const char *hidden_by(Causes *causes, Pair pair)
{
    static const char *const properties[] = {"display", "visibility", "opacity"};
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        const char *then = json_text_at(element_at(causes->before, (guint)pair.before)->styles, properties[i]);
        const char *now = json_text_at(element_at(causes->after, (guint)pair.after)->styles, properties[i]);
        if (then && now && !g_str_equal(then, now))
            return findings_format(causes->findings, " by %s: %s (was %s)", properties[i], now, then);
    }
    return "";
}

/* NULL unless it has a text, which its partner in the other capture lacks. */
static const char *content_key(const Causes *causes, const Capture *capture, int index, const Capture *other,
                               int partner)
{
    const char *text = is_shown(capture, index) ? text_of(capture, (guint)index) : "";
    if (!*text || (is_shown(other, partner) && g_str_equal(text, text_of(other, (guint)partner))))
        return NULL;
    const CaptureElement *element = element_at(capture, (guint)index);
    return findings_format(causes->findings, "%s %d %s", element->selector, element->box.height, text);
}

static void add_strays(Causes *causes, Pair pair)
{
    const char *then = content_key(causes, causes->before, pair.before, causes->after, pair.after);
    const char *now = content_key(causes, causes->after, pair.after, causes->before, pair.before);
    if (then)
        g_hash_table_insert(causes->strays[0], (void *)then, (void *)element_at(causes->before, (guint)pair.before));
    if (now)
        g_hash_table_insert(causes->strays[1], (void *)now, (void *)element_at(causes->after, (guint)pair.after));
}

/* Lost here and new there is a change of order. All such share the sentence of the first. */
static Cause change_of_order(Causes *causes, Pair pair)
{
    const char *key = content_key(causes, causes->before, pair.before, causes->after, pair.after);
    const Capture *capture = key ? causes->before : causes->after;
    key = key ? key : content_key(causes, causes->after, pair.after, causes->before, pair.before);
    const CaptureElement *before = key ? g_hash_table_lookup(causes->strays[0], key) : NULL;
    const CaptureElement *after = key ? g_hash_table_lookup(causes->strays[1], key) : NULL;
    if (!before || !after || box_same_spot(before->box, after->box))
        return (Cause){0};
    const char *name = name_of(causes, capture, (guint)(capture == causes->before ? pair.before : pair.after));
    const char *sentence = findings_format(causes->findings, "%s has changed places: it is at %d,%d (was at %d,%d)",
                                           name, after->box.x, after->box.y, before->box.x, before->box.y);
    return (Cause){RANK_OWN, first_sentence(causes, "order", sentence), before->box, after->box, true};
}

static Cause cause_of(Causes *causes, Pair pair)
{
    Cause reordered = change_of_order(causes, pair);
    if (reordered.sentence)
        return reordered;
    bool was_shown = is_shown(causes->before, pair.before), shows = is_shown(causes->after, pair.after);
    if (was_shown == shows)
        return shows ? change_of(causes, pair) : (Cause){0};
    bool is_in_both = pair.before >= 0 && pair.after >= 0;
    const char *name = shows ? only_in(causes, causes->after, (guint)pair.after, causes->to_before, causes->before)
                             : only_in(causes, causes->before, (guint)pair.before, causes->to_after, causes->after);
    CaptureBox box = element_at(shows ? causes->after : causes->before, (guint)(shows ? pair.after : pair.before))->box;
    if (!name || box_area(box) == 0)
        return (Cause){0};
    const char *fate = shows ? "new" : "missing";
    if (is_in_both)
        fate =
            findings_format(causes->findings, "%s%s", shows ? "no longer hidden," : "hidden", hidden_by(causes, pair));
    return (Cause){RANK_OWN, findings_format(causes->findings, "%s is %s", name, fate), box, box, true};
}

Causes *causes_find(Findings *findings, const Render *then, const Render *now, const Mask *noise)
{
    const Capture *before = then->capture, *after = now->capture;
    Causes *causes = g_new(Causes, 1);
    *causes = (Causes){findings,
                       before,
                       after,
                       {then->shots[SHOT_FULL], now->shots[SHOT_FULL]},
                       {g_hash_table_new(text_hash, g_str_equal), g_hash_table_new(text_hash, g_str_equal)},
                       g_array_new(FALSE, FALSE, sizeof(Cause)),
                       g_new0(int, before->elements->len + 1),
                       g_new0(int, after->elements->len + 1),
                       g_hash_table_new(text_hash, g_str_equal)};
    g_autoptr(GArray) pairs = pairs_find(before, after);
    for (guint i = 0; i < pairs->len; i++) {
        Pair pair = g_array_index(pairs, Pair, i);
        if (pair.before >= 0)
            causes->to_after[pair.before] = pair.after;
        if (pair.after >= 0)
            causes->to_before[pair.after] = pair.before;
        add_strays(causes, pair);
    }
    for (guint i = 0; i < pairs->len; i++) {
        Cause cause = cause_of(causes, g_array_index(pairs, Pair, i));
        if (cause.sentence && 2 * (double)mask_count_in(noise, box_pixels(cause.before)) <= box_area(cause.before))
            g_array_append_val(causes->list, cause);
    }
    return causes;
}

void causes_free(Causes *causes)
{
    if (!causes)
        return;
    g_array_unref(causes->list);
    g_free(causes->to_after);
    g_free(causes->to_before);
    g_hash_table_unref(causes->sentences);
    g_hash_table_unref(causes->strays[0]);
    g_hash_table_unref(causes->strays[1]);
    g_free(causes);
}

static size_t changed_in(const Mask *changed, CaptureBox region, CaptureBox box)
{
    int x = MAX(region.x, box.x), y = MAX(region.y, box.y);
    if (box_overlap(region, box) == 0)
        return 0;
    return mask_count_in(changed, (ImageBox){x, y, MIN(region.x + region.width, box.x + box.width) - x,
                                             MIN(region.y + region.height, box.y + box.height) - y});
}

static bool touches(const Cause *cause, const Mask *changed, CaptureBox region)
{
    int reach = strstr(cause->sentence, "shadow") || strstr(cause->sentence, "outline") ? SHADOW_REACH : 0;
    return changed_in(changed, region, box_grown(cause->before, reach)) ||
           changed_in(changed, region, box_grown(cause->after, reach));
}

/* Of two that changed size, the inner one did so first. */
static bool is_likelier(const Cause *cause, const Cause *best)
{
    if (!best || cause->rank != best->rank)
        return !best || cause->rank < best->rank;
    return cause->rank == RANK_RESIZED && box_overlap(cause->before, best->before) >= box_area(cause->before);
}

const char *causes_explain(Causes *causes, const Mask *changed, CaptureBox region)
{
    const Cause *best = NULL, *pusher = NULL;
    bool has_moved = false;
    for (guint i = 0; i < causes->list->len; i++) {
        const Cause *cause = &g_array_index(causes->list, Cause, i);
        bool is_here = touches(cause, changed, region);
        has_moved |= is_here && (cause->rank == RANK_MOVED || cause->rank == RANK_RESIZED);
        if (is_here && is_likelier(cause, best))
            best = cause;
        if (cause->pushes && is_likelier(cause, pusher))
            pusher = cause;
    }
    if (pusher && has_moved && best->rank >= RANK_RESIZED)
        return pusher->sentence;
    return best ? best->sentence : NULL;
}

typedef struct {
    const Capture *capture;
    guint index;
    double share;
} Under;

static int by_share(const void *one, const void *other)
{
    double first = ((const Under *)one)->share, second = ((const Under *)other)->share;
    return (first < second) - (first > second);
}

json_t *causes_elements(Causes *causes, const Mask *changed, CaptureBox region)
{
    g_autoptr(GArray) under = g_array_new(FALSE, FALSE, sizeof(Under));
    const Capture *const captures[] = {causes->before, causes->after};
    for (size_t c = 0; c < G_N_ELEMENTS(captures); c++)
        for (guint i = 0; i < captures[c]->elements->len; i++) {
            const CaptureElement *element = element_at(captures[c], i);
            double pixels = element->visible ? (double)changed_in(changed, region, element->box) : 0;
            double weight = element_draws(captures[c], i) ? 1 : 0.5;
            if (pixels > 0)
                g_array_append_vals(under, &(Under){captures[c], i, weight * pixels * pixels / box_area(element->box)},
                                    1);
        }
    g_array_sort(under, by_share);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < under->len && names->len < ELEMENTS_SHOWN; i++) {
        const Under *one = &g_array_index(under, Under, i);
        const CaptureElement *element = element_at(one->capture, one->index);
        const char *name = findings_element(causes->findings, element->selector, element->text);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (void *)name);
    }
    return json_from_texts(names);
}
