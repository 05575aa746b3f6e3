#include "base/nearest.h"
#include "modules/graph/graph.h"

#include <string.h>

enum { MAX_CANDIDATES = 8, MAX_GUESSES = 5000 };

/* From the best to the worst. */
typedef enum { FIT_WHOLE, FIT_PACKAGE, FIT_END, FIT_STEM, FIT_WITHIN, FIT_NONE } Fit;

/* Whether the first `length` bytes of `path` end with whole segments that spell `end`. */
static bool ends_with(const char *path, size_t length, const char *end)
{
    size_t size = strlen(end);
    return size <= length && memcmp(path + length - size, end, size) == 0 &&
           (size == length || path[length - size - 1] == '/');
}

static Fit fit(const Module *module, const char *word)
{
    const char *name = module->name, *dot = strrchr(name, '.');
    if (g_str_equal(name, word))
        return FIT_WHOLE;
    if (g_strcmp0(module->package, word + (g_str_has_prefix(word, "node_modules/") ? strlen("node_modules/") : 0)) == 0)
        return FIT_PACKAGE;
    if (ends_with(name, strlen(name), word) || (*word == '/' && ends_with(word, strlen(word), name)))
        return FIT_END;
    if (dot && ends_with(name, (size_t)(dot - name), word))
        return FIT_STEM;
    return strcasestr(name, word) ? FIT_WITHIN : FIT_NONE;
}

/* The app's own come first. */
static char *list_candidates(const Graph *graph, const GArray *found)
{
    GString *list = g_string_new(NULL);
    guint count = 0;
    for (int in_package = 0; in_package < 2; in_package++) {
        for (guint i = 0; i < found->len && count < MAX_CANDIDATES; i++) {
            const Module *module = graph_module(graph, g_array_index(found, guint, i));
            if ((module->package != NULL) == in_package)
                g_string_append_printf(list, "%s%s", count++ ? ", " : "", module->name);
        }
    }
    if (count < found->len)
        g_string_append_printf(list, " and %u more", found->len - count);
    return g_string_free(list, false);
}

static const char *guess(const Graph *graph, const char *word)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < graph->modules->len && names->len < MAX_GUESSES; i++) {
        const Module *module = graph_module(graph, i);
        char *slash = strchr(word, '/') ? NULL : strrchr(module->name, '/');
        char *name = module->package ? module->package : slash ? slash + 1 : module->name;
        if (!names->len || !g_str_equal(name, names->pdata[names->len - 1]))
            g_ptr_array_add(names, name);
    }
    g_ptr_array_add(names, NULL);
    return nearest_name(word, (const char *const *)names->pdata);
}

GArray *graph_find(const Graph *graph, const char *word, GError **error)
{
    g_autofree char *path = g_strdelimit(g_strdup(word + (g_str_has_prefix(word, "./") ? 2 : 0)), "\\", '/');
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(guint));
    Fit best = FIT_WITHIN;
    for (guint i = 0; i < graph->modules->len; i++) {
        const Module *module = graph_module(graph, i);
        Fit its = g_str_equal(module->name, word) ? FIT_WHOLE : fit(module, path);
        if (its < best)
            g_array_set_size(found, 0);
        if (its <= best)
            g_array_append_val(found, i);
        best = MIN(best, its);
    }
    if (best == FIT_PACKAGE || (best != FIT_WITHIN && found->len == 1))
        return g_steal_pointer(&found);
    g_autofree char *list = list_candidates(graph, found);
    if (best != FIT_WITHIN)
        error_set(error, "'%s' could be %s; give more of its path", word, list);
    else
        error_set(error, "the build has no module or package '%s'; did you mean %s?", word,
                  found->len ? list : guess(graph, path));
    return NULL;
}
