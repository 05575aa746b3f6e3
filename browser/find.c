#include "browser/find.h"

static const char *const usual_names[] = {"chromium", "chromium-browser", "google-chrome-stable", "google-chrome",
                                          "chrome"};

static char *find_named(const char *name, const char *source, GError **error)
{
    char *program = g_find_program_in_path(name);
    if (!program)
        error_set(error, "%s names \"%s\", which is not a program; give the path of Chrome or Chromium", source, name);
    return program;
}

char *find_chrome(const char *path, GError **error)
{
    if (path)
        return find_named(path, "--chrome", error);
    const char *variable = g_getenv("CHROME_PATH");
    if (variable && *variable)
        return find_named(variable, "CHROME_PATH", error);
    for (size_t i = 0; i < G_N_ELEMENTS(usual_names); i++) {
        char *program = g_find_program_in_path(usual_names[i]);
        if (program)
            return program;
    }
    error_set(error, "no Chrome or Chromium is on PATH; install one, or name it with --chrome or CHROME_PATH");
    return NULL;
}
