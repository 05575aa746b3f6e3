#include "modules/coverage/siblings.h"

#include <glib.h>
#include <string.h>

/* Folders that hold nothing but variants. */
static const char *const folders[] = {"locale",       "locales", "locale-data", "lang",     "langs", "languages",
                                      "translations", "themes",  "skins",       "grammars", NULL};

/* What lies beside them. */
static const char *const helpers[] = {"index", "utils", "util", "types", "common", "shared", NULL};

/* Not those that are also words of programs, as "id", "is" and "to" are. */
static const char *const languages[] = {"ar", "bg", "ca", "cs", "da", "de", "el", "en", "es", "et", "fa", "fi", "fr",
                                        "he", "hi", "hr", "hu", "it", "ja", "ko", "lt", "lv", "nb", "nl", "pl", "pt",
                                        "ro", "ru", "sk", "sl", "sr", "sv", "th", "tr", "uk", "vi", "zh", NULL};

static bool is_locale(const char *stem)
{
    g_autofree char *language = g_strndup(stem, strcspn(stem, "-_"));
    return g_strv_contains(languages, language) && strlen(stem) <= strlen("zh-Hant");
}

bool siblings_split(const char *name, char **group, char **variant)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    size_t length = 0;
    for (guint i = 0; parts[i]; i++) {
        g_autofree char *stem = g_strndup(parts[i], strcspn(parts[i], "."));
        bool is_listed =
            i > 0 && g_strv_contains(folders, parts[i - 1]) && *stem && *stem != '_' && !g_strv_contains(helpers, stem);
        if (is_listed || (i > 0 && is_locale(stem) && !g_str_equal(parts[i - 1], "node_modules"))) {
            *group = g_strndup(name, length);
            *variant = g_steal_pointer(&stem);
            return true;
        }
        length += strlen(parts[i]) + 1;
    }
    return false;
}
