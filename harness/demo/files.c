#include "harness/demo/files.h"

#include "base/draft.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

char *demo_read(const char *app, const char *path, GError **error)
{
    g_autofree char *full = g_build_filename(app, path, NULL), *text = NULL;
    struct stat status;
    size_t size;
    if (stat(full, &status) != 0)
        error_set(error, "cannot read %s: %s; put it back, or run: reprise gen", full, g_strerror(errno));
    else if (!S_ISREG(status.st_mode) || status.st_size > DEMO_MAX_FILE_BYTES)
        error_set(error, "%s is not a file of up to %d MB; replace it", full, DEMO_MAX_FILE_BYTES / 1000000);
    else if (!g_file_get_contents(full, &text, &size, error))
        return NULL;
    else if (!g_utf8_validate_len(text, size, NULL))
        error_set(error, "%s is not text in UTF-8; save it as that", full);
    else
        return g_steal_pointer(&text);
    return NULL;
}

char *demo_plain(const char *text)
{
    char *plain = g_malloc(strlen(text) + 1), *end = plain;
    for (const char *at = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *end++ = *at;
    *end = '\0';
    return plain;
}

bool demo_write(const char *app, const char *path, const char *text, GError **error)
{
    g_autofree char *full = g_build_filename(app, path, NULL);
    g_autoptr(Draft) draft = draft_new(full, 0644, error);
    return draft && draft_write(draft, text, strlen(text), error) && draft_commit(draft, error);
}
