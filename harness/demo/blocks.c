#include "harness/demo/demo.h"

#include "harness/demo/files.h"

#include <string.h>

#define MAIN "src/main.js"

extern const char harness_demo_app_src_main_js[];

static const char *const features[] = {"charts", "markdown", "analytics", "badges", "hero_data", NULL};

/* What is between the lines that mark a feature. */
typedef struct {
    const char *start, *end; /* NULL unless it is marked once */
} Block;

static Block find_block(const char *text, const char *feature)
{
    g_autofree char *opening = g_strdup_printf("// <feature %s>", feature);
    g_autofree char *closing = g_strdup_printf("// </feature %s>", feature);
    const char *mark = strstr(text, opening), *start = mark ? strchr(mark, '\n') : NULL;
    const char *end = start ? strstr(start, closing) : NULL;
    return end && !strstr(start, opening) ? (Block){start + 1, end} : (Block){0};
}

static char *block_text(const char *feature, bool is_deferred)
{
    Block first = find_block(harness_demo_app_src_main_js, feature);
    if (!is_deferred)
        return g_strndup(first.start, (size_t)(first.end - first.start));
    return g_strdup_printf("afterPaint(() => import('./features/%s.js').then(({ start }) => start()));\n", feature);
}

/* What a formatter changes does not count. */
static bool is_block(Block block, const char *feature, bool is_deferred)
{
    g_autofree char *text = block_text(feature, is_deferred);
    for (const char *a = block.start, *b = text; a; a++, b++) {
        a += strspn(a, " \t\r\n;");
        b += strspn(b, " \t\r\n;");
        if (a == block.end || !*b)
            return a == block.end && !*b;
        if ((*a == '"' ? '\'' : *a) != *b)
            break;
    }
    return false;
}

json_t *demo_modes(const char *app)
{
    g_autofree char *text = demo_is_at(app) ? demo_read(app, MAIN, NULL) : NULL;
    json_t *modes = text ? json_object() : json_null();
    for (const char *const *feature = features; text && *feature; feature++) {
        Block block = find_block(text, *feature);
        const char *other = is_block(block, *feature, true) ? "deferred" : "edited";
        json_object_set_new(modes, *feature, json_string(is_block(block, *feature, false) ? "static" : other));
    }
    return modes;
}

void demo_modes_text(Text *text, const json_t *modes)
{
    if (!json_is_object(modes))
        return;
    text_add(text, TONE_PLAIN, "Features:");
    for (const char *const *feature = features; *feature; feature++)
        text_add(text, TONE_PLAIN, "%s %s %s", feature == features ? "" : ",", *feature, json_text_at(modes, *feature));
    text_break(text);
}

static const char *find_feature(const char *given, GError **error)
{
    g_autofree char *name = g_path_get_basename(given);
    if (g_str_has_suffix(name, ".js"))
        name[strlen(name) - 3] = '\0';
    for (const char *const *feature = features; *feature; feature++)
        if (g_str_equal(name, *feature))
            return *feature;
    g_autofree char *names = g_strjoinv(", ", (char **)features);
    if (g_str_equal(name, "i18n"))
        error_set(error, "i18n gives the heading its text, so it is always static; name one of: %s", names);
    else
        error_set(error, "the demo app has no feature '%s'; name one of: %s", given, names);
    return NULL;
}

const char *demo_set_mode(const char *app, const char *feature, bool is_deferred, bool *has_changed, GError **error)
{
    const char *name = find_feature(feature, error);
    g_autofree char *text = name ? demo_read(app, MAIN, error) : NULL;
    if (!text)
        return NULL;
    Block block = find_block(text, name);
    *has_changed = !is_block(block, name, is_deferred);
    if (!*has_changed)
        return name;
    if (!block.start || !is_block(block, name, !is_deferred)) {
        error_set(error,
                  "the block of %s in %s/" MAIN " has been edited; change it by hand, or undo every edit with: "
                  "reprise gen --force",
                  name, app);
        return NULL;
    }
    g_autofree char *lines = block_text(name, is_deferred);
    g_autoptr(GString) changed = g_string_new(lines);
    if (block.start[-2] == '\r')
        g_string_replace(changed, "\n", "\r\n", 0);
    g_string_prepend_len(changed, text, block.start - text);
    g_string_append(changed, block.end);
    return demo_write(app, MAIN, changed->str, error) ? name : NULL;
}
