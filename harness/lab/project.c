#include "harness/lab/project.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* A later group is looked at only if the ones before hold no page. */
static const char *const outputs[] = {
    "{dist,build,out,_site,www,.output/public}",
    "{dist,build,out}/{client,public,browser,spa,web,*/browser}",
    "dist/*",
};

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool project_is_at(const char *folder)
{
    return holds(folder, "package.json") && holds(folder, "node_modules");
}

/* The real paths (char *) of the folders that match, each once. */
static GPtrArray *find_folders(const char *app, const char *pattern, bool with_page)
{
    g_autoptr(GString) full = g_string_new(NULL);
    for (const char *at = app; *at; at++)
        g_string_append_printf(full, "%s%c", strchr("\\*?[]{},", *at) ? "\\" : "", *at);
    g_string_append_printf(full, "/%s/", pattern);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    glob_t found = {0};
    glob(full->str, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *real = realpath(found.gl_pathv[i], NULL);
        if (real && g_file_test(real, G_FILE_TEST_IS_DIR) && (!with_page || holds(real, "index.html")) &&
            !g_ptr_array_find_with_equal_func(folders, real, g_str_equal, NULL))
            g_ptr_array_add(folders, g_steal_pointer(&real));
    }
    globfree(&found);
    return folders;
}

char *project_find_build(const char *app, const char *known, GError **error)
{
    if (holds(app, "index.html") && !holds(app, "package.json") && !holds(app, "dist/index.html"))
        return g_strdup(app);
    for (size_t i = 0; i <= G_N_ELEMENTS(outputs); i++) {
        bool with_page = i < G_N_ELEMENTS(outputs);
        g_autoptr(GPtrArray) builds = find_folders(app, outputs[with_page ? i : 0], with_page);
        if (builds->len == 1)
            return g_strdup(builds->pdata[0]);
        if (known && g_ptr_array_find_with_equal_func(builds, known, g_str_equal, NULL))
            return g_strdup(known);
        if (builds->len) {
            error_set(error, "both %s and %s may be the build; name one with --dist", (char *)builds->pdata[0],
                      (char *)builds->pdata[1]);
            return NULL;
        }
    }
    error_set(error, "%s has no build in dist, build or out; build the app first, or name its output with --dist", app);
    return NULL;
}
