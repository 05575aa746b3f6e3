#include "harness/graph/search.h"

#include "base/json.h"
#include "harness/graph/survey.h"

static GPtrArray *list_folders(const char *dist, const char *app)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(dist));
    g_ptr_array_add(folders, g_path_get_dirname(dist));
    if (app && !g_ptr_array_find_with_equal_func(folders, app, g_str_equal, NULL))
        g_ptr_array_add(folders, g_strdup(app));
    return folders;
}

GPtrArray *search_graphs(const char *dist, const char *app)
{
    static const char *const names[] = {SURVEY_FILE,          "meta.json",         "metafile.json",
                                        "esbuild-meta.json",  "stats.json",        "webpack-stats.json",
                                        "webpack.stats.json", "bundle-stats.json", "compilation-stats.json"};
    g_autoptr(GPtrArray) folders = list_folders(dist, app);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < folders->len; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
            g_autofree char *path = g_build_filename(folders->pdata[i], names[k], NULL);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    return paths;
}

#define PLUGIN_ADVICE(config)                                                                                   \
    "run 'reprise graph --plugin > reprise-graph.mjs', add \"import repriseGraph from './reprise-graph.mjs'\" " \
    "and \"plugins: [repriseGraph()]\" to " config ", and build again"
#define VITE_ADVICE PLUGIN_ADVICE("vite.config.js")
#define WEBPACK_ADVICE "build with 'npx webpack --json=stats.json'"
#define ESBUILD_ADVICE                                                                \
    "build with 'esbuild --metafile=meta.json', or set \"metafile: true\" and write " \
    "JSON.stringify(result.metafile) to meta.json"

char *search_advice(const char *dist, const char *app)
{
    /* Those that bring another come before it. */
    static const struct {
        const char *package, *advice;
    } bundlers[] = {{"@angular/cli", "build with 'ng build --stats-json'"},
                    {"react-scripts", "build with 'react-scripts build --stats'"},
                    {"@vue/cli-service", "build with 'vue-cli-service build --report-json', and give report.json"},
                    {"vite", VITE_ADVICE},
                    {"webpack", WEBPACK_ADVICE},
                    {"rolldown", PLUGIN_ADVICE("rolldown.config.js")},
                    {"rollup", PLUGIN_ADVICE("rollup.config.js")},
                    {"esbuild", ESBUILD_ADVICE}};
    g_autoptr(GPtrArray) folders = list_folders(dist, app);
    for (guint i = folders->len; i--;) {
        g_autofree char *path = g_build_filename(folders->pdata[i], "package.json", NULL);
        g_autoptr(json_t) project = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
        for (size_t k = 0; k < G_N_ELEMENTS(bundlers); k++)
            if (json_object_get(json_object_get(project, "devDependencies"), bundlers[k].package) ||
                json_object_get(json_object_get(project, "dependencies"), bundlers[k].package))
                return g_strdup(bundlers[k].advice);
    }
    g_autofree char *manifest = g_build_filename(dist, ".vite", NULL);
    if (g_file_test(manifest, G_FILE_TEST_IS_DIR))
        return g_strdup(VITE_ADVICE);
    return g_strdup("for Vite, Rollup or Rolldown, " PLUGIN_ADVICE("the config") "; for webpack, " WEBPACK_ADVICE
                                                                                 "; for esbuild, " ESBUILD_ADVICE);
}
