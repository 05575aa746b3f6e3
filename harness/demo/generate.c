#include "harness/demo/demo.h"

#include "harness/demo/files.h"
#include "harness/lab/store.h"

#include <stdlib.h>
#include <string.h>

extern const char harness_demo_app_index_html[], harness_demo_app_src_main_js[], harness_demo_app_src_page_js[],
    harness_demo_app_src_i18n_js[], harness_demo_app_src_features_hero_data_js[],
    harness_demo_app_src_features_charts_js[], harness_demo_app_src_features_markdown_js[],
    harness_demo_app_src_features_analytics_js[], harness_demo_app_src_features_badges_js[];

/* In the mark, as a file of its name may be anything, such as a command's saved output. */
#define SIGN "\"reprise build replaces dist and meta.json here\""

/* The mark comes first, so that a folder that was left half written is known again. */
static const struct {
    const char *path, *text;
} sources[] = {
    {DEMO_MARK, "{\"schemaVersion\": 1, \"note\": " SIGN "}\n"},
    {"index.html", harness_demo_app_index_html},
    {"src/main.js", harness_demo_app_src_main_js},
    {"src/page.js", harness_demo_app_src_page_js},
    {"src/i18n.js", harness_demo_app_src_i18n_js},
    {"src/features/hero_data.js", harness_demo_app_src_features_hero_data_js},
    {"src/features/charts.js", harness_demo_app_src_features_charts_js},
    {"src/features/markdown.js", harness_demo_app_src_features_markdown_js},
    {"src/features/analytics.js", harness_demo_app_src_features_analytics_js},
    {"src/features/badges.js", harness_demo_app_src_features_badges_js},
};

bool demo_is_at(const char *folder)
{
    g_autofree char *mark = folder ? demo_read(folder, DEMO_MARK, NULL) : NULL;
    return mark && strstr(mark, SIGN);
}

char *demo_find(GError **error)
{
    g_autofree char *dist = NULL;
    if (!store_current(&dist, error))
        return NULL;
    g_autofree char *project = dist ? g_path_get_dirname(dist) : NULL;
    const char *folders[] = {".", project, DEMO_FOLDER};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        char *real = demo_is_at(folders[i]) ? realpath(folders[i], NULL) : NULL;
        if (real)
            return real;
    }
    error_set(error, "there is no demo app here; write it with: reprise gen");
    return NULL;
}

/* Statements that all run, cost little CPU, and compress to about two fifths. Each path has its own. */
static void add_weight(GString *text, const char *path, size_t bytes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(path));
    for (size_t end = text->len + bytes; text->len < end;) {
        g_string_append_printf(text, "  value = (Math.imul(value, %d) + '", g_rand_int_range(random, 1000, 99999));
        for (int i = 0; i < 256; i++)
            g_string_append_c(text, "aeilnst "[g_rand_int_range(random, 0, 8)]);
        g_string_append(text, "'.charCodeAt(value & 255)) >>> 0;\n");
    }
}

/* The line "// <weight N kB>" becomes that much code. */
static char *expand(const char *path, const char *source)
{
    static const char opening[] = "  // <weight ";
    const char *mark = strstr(source, opening);
    if (!mark)
        return g_strdup(source);
    GString *text = g_string_new_len(source, mark - source);
    add_weight(text, path, 1000 * g_ascii_strtoull(mark + strlen(opening), NULL, 10));
    g_string_append(text, strchr(mark, '\n') + 1);
    return g_string_free(text, FALSE);
}

static bool is_unused(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    return listing ? !g_dir_read_name(listing) : !g_file_test(folder, G_FILE_TEST_EXISTS);
}

bool demo_generate(const char *app, bool force, json_t *written, json_t *kept, GError **error)
{
    if (!demo_is_at(app) && !is_unused(app))
        return error_set(error, "%s holds something else than the demo app; name a new folder with --app DIR", app);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        const char *path = sources[i].path;
        g_autofree char *text = expand(path, sources[i].text), *full = g_build_filename(app, path, NULL);
        g_autofree char *saved = demo_read(app, path, NULL), *plain = saved ? demo_plain(saved) : NULL;
        if (g_strcmp0(plain, text) == 0)
            continue;
        bool is_kept = !force && g_file_test(full, G_FILE_TEST_EXISTS);
        if (!is_kept && !demo_write(app, path, text, error))
            return false;
        json_array_append_new(is_kept ? kept : written, json_string(path));
    }
    return true;
}
