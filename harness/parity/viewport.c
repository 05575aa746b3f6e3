#include "harness/parity/viewport.h"

#include "browser/load.h"
#include "harness/parity/pages.h"

enum { PHONE_WIDTH = 390, PHONE_HEIGHT = 844, LEAST_SIDE = 200, MOST_WIDTH = 3840, MOST_HEIGHT = 2160 };

bool viewport_read(const char *text, Viewport *viewport, GError **error)
{
    *viewport = (Viewport){PHONE_WIDTH, PHONE_HEIGHT};
    if (!*text || g_ascii_strcasecmp(text, "phone") == 0)
        return true;
    g_auto(GStrv) sides = g_strsplit_set(text, "xX", -1);
    guint64 width, height;
    if (g_strv_length(sides) != 2 || !g_ascii_string_to_unsigned(sides[0], 10, LEAST_SIDE, MOST_WIDTH, &width, NULL) ||
        !g_ascii_string_to_unsigned(sides[1], 10, LEAST_SIDE, MOST_HEIGHT, &height, NULL))
        return error_set(error, "--viewport cannot be '%s'; give phone, or a size from %dx%d to %dx%d", text,
                         LEAST_SIDE, LEAST_SIDE, MOST_WIDTH, MOST_HEIGHT);
    *viewport = (Viewport){(int)width, (int)height};
    return true;
}

static void add_name(GPtrArray *names, Viewport viewport)
{
    g_autofree char *name = g_strdup_printf("%dx%d", viewport.width, viewport.height);
    names_add(names, name);
}

bool viewports_read(const char *const *values, GPtrArray *names, GError **error)
{
    for (; values && *values; values++) {
        Viewport viewport;
        if (!viewport_read(*values, &viewport, error))
            return false;
        add_name(names, viewport);
    }
    return names->len <= VIEWPORTS_MAX ||
           error_set(error, "there are too many viewports; the limit is %d", VIEWPORTS_MAX);
}

GPtrArray *viewports_new(const Archive *archive)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    add_name(
        names,
        (Viewport){archive->viewport_width ? CLAMP(archive->viewport_width, LEAST_SIDE, MOST_WIDTH) : LOAD_WIDTH,
                   archive->viewport_height ? CLAMP(archive->viewport_height, LEAST_SIDE, MOST_HEIGHT) : LOAD_HEIGHT});
    return names;
}
