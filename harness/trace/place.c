#include "harness/trace/place.h"

#include "harness/ledger/home.h"
#include "modules/trace/trace.h"

#include <glib/gstdio.h>
#include <string.h>

enum { MOST_WORD_BYTES = 60 };

/* Two names never give one word. */
static char *word_for(const char *name)
{
    g_autofree char *word = g_strndup(name, MOST_WORD_BYTES);
    g_strcanon(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_+", '_');
    return g_str_equal(word, name) ? g_steal_pointer(&word) : g_strdup_printf("%s-%08x", word, g_str_hash(name));
}

/* A trace of the build as it was is what the next one is compared with, so none is replaced here. */
static char *path_at_home(const char *name)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *folder = home_path("traces");
    char *path = g_strdup_printf("%s/%s-%s.json", folder, time, name);
    for (int copy = 2; g_file_test(path, G_FILE_TEST_EXISTS); copy++) {
        g_free(path);
        path = g_strdup_printf("%s/%s-%s-%d.json", folder, time, name, copy);
    }
    return path;
}

static char *path_for(const char *out, const char *build, const char *phase, bool is_pair)
{
    g_autofree char *build_word = word_for(build), *phase_word = word_for(phase ? phase : "load");
    g_autofree char *name = g_strconcat(build_word, "-", phase_word, NULL), *file = g_strconcat(name, ".json", NULL);
    if (!out)
        return path_at_home(name);
    if (g_str_has_suffix(out, "/") || g_file_test(out, G_FILE_TEST_IS_DIR) ||
        (is_pair && !g_str_has_suffix(out, ".json")))
        return g_build_filename(out, file, NULL);
    return is_pair ? g_strdup_printf("%.*s.%s.json", (int)(strlen(out) - strlen(".json")), out, build_word)
                   : g_strdup(out);
}

static bool check_replaceable(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    g_autoptr(Trace) trace = NULL;
    g_autoptr(CallTree) profile = NULL;
    return (trace_read_any(path, &trace, &profile, NULL) && trace) ||
           error_set(error, "--out would replace %s, which is not a trace; name a new file", path);
}

Draft *place_trace(const char *out, const char *build, const char *phase, bool is_pair, GError **error)
{
    if (out && g_str_has_suffix(out, ".gz")) {
        error_set(error, "a trace is written as plain JSON; give --out a name that ends in .json, and gzip it then");
        return NULL;
    }
    g_autofree char *path = path_for(out, build, phase, is_pair);
    return (out ? check_replaceable(path, error) : home_prepare(error)) ? draft_new(path, 0600, error) : NULL;
}
