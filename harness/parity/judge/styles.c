#include "harness/parity/judge/styles.h"

#include "base/json.h"
#include "proxy/dist.h"

#include <string.h>

enum { PROPERTIES_SHOWN = 3 };

static gboolean shorten_url(const GMatchInfo *match, GString *out, void *findings)
{
    g_autofree char *url = g_match_info_fetch(match, 1);
    g_autofree char *name = dist_unhashed(findings_file(findings, url));
    g_string_append_printf(out, "url(%s)", name);
    return FALSE;
}

static const char *plain_value(Findings *findings, const char *value)
{
    if (!strstr(value, "url("))
        return value;
    g_autoptr(GRegex) url = g_regex_new("url\\(\"([^\"]*+)\"?\\)?", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_eval(url, value, -1, 0, 0, shorten_url, findings, NULL);
    return findings_format(findings, "%s", plain ? plain : value);
}

/* Their computed values follow from the layout, so they change with any neighbour. */
static bool is_result(const char *property)
{
    static const char *const results[] = {
        "width", "height", "top", "right", "bottom", "left", "grid-template-rows", "transform-origin", NULL};
    return g_strv_contains(results, property);
}

static bool has_value(const Capture *capture, int index, const char *property, const char *value)
{
    return index >= 0 && g_strcmp0(json_text_at(element_at(capture, (guint)index)->styles, property), value) == 0;
}

/* Borders and outlines take the text's colour. */
static bool follows_colour(const CaptureElement *before, const CaptureElement *after, const char *then, const char *now)
{
    const char *old_colour = json_text_at(before->styles, "color"), *new_colour = json_text_at(after->styles, "color");
    g_autoptr(GString) recoloured = g_string_new(then);
    return old_colour && new_colour && g_string_replace(recoloured, old_colour, new_colour, 0) &&
           g_str_equal(recoloured->str, now);
}

const char *styles_changed(Findings *findings, const Capture *original, const CaptureElement *before,
                           const Capture *current, const CaptureElement *after)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint count = 0;
    for (void *at = json_object_iter(before->styles); at; at = json_object_iter_next(before->styles, at)) {
        const char *property = json_object_iter_key(at), *then = json_string_value(json_object_iter_value(at));
        const char *now = json_text_at(after->styles, property);
        if (!then || !now || g_str_equal(then, now) || is_result(property) ||
            (has_value(original, before->parent, property, then) && has_value(current, after->parent, property, now)))
            continue;
        if (!g_str_equal(property, "color") && follows_colour(before, after, then, now))
            continue;
        then = plain_value(findings, then);
        now = plain_value(findings, now);
        if (!g_str_equal(then, now) && ++count <= PROPERTIES_SHOWN)
            g_string_append_printf(text, "%s%s: %.100s (was %.100s)", count > 1 ? ", " : "", property, now, then);
    }
    if (count > PROPERTIES_SHOWN)
        g_string_append_printf(text, " and %u more", count - PROPERTIES_SHOWN);
    return count ? findings_format(findings, "%s", text->str) : NULL;
}
