#include "support/fuzz.h"

#include "base/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char separator[] = "\n%%\n";
static char *scratch;

static void on_complaint(const char *domain, G_GNUC_UNUSED GLogLevelFlags level, const char *message,
                         G_GNUC_UNUSED void *data)
{
    fprintf(stderr, "%s: %s\n", domain ? domain : "reprise", message);
    abort();
}

/* GLib would stop at a breakpoint, for which libFuzzer saves no input. */
__attribute__((constructor)) static void heed_glib(void)
{
    g_log_set_default_handler(on_complaint, NULL);
}

void fuzz_fail(const char *file, int line, const char *invariant)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, invariant);
    abort();
}

void fuzz_require_outcome(bool succeeded, const GError *error)
{
    REQUIRE(succeeded ? !error : error && *error->message);
}

static void skip(FuzzInput *input, size_t size)
{
    input->data += size;
    input->size -= size;
}

uint8_t fuzz_take_byte(FuzzInput *input)
{
    if (!input->size)
        return 0;
    skip(input, 1);
    return input->data[-1];
}

GBytes *fuzz_take_bytes(FuzzInput *input)
{
    if (!input->size)
        return g_bytes_new_static("", 0);
    const uint8_t *end = memmem(input->data, input->size, separator, strlen(separator));
    size_t size = end ? (size_t)(end - input->data) : input->size;
    GBytes *section = size ? g_bytes_new(input->data, size) : g_bytes_new_static("", 0);
    skip(input, end ? size + strlen(separator) : size);
    return section;
}

char *fuzz_take_text(FuzzInput *input)
{
    g_autoptr(GBytes) section = fuzz_take_bytes(input);
    const char *text = g_bytes_get_data(section, NULL);
    return g_strndup(text, strnlen(text, g_bytes_get_size(section)));
}

static void remove_scratch(void)
{
    files_remove_tree(scratch);
}

char *fuzz_path(const char *name)
{
    if (!scratch) {
        scratch = g_dir_make_tmp("reprise-fuzz-XXXXXX", NULL);
        REQUIRE(scratch && atexit(remove_scratch) == 0);
    }
    return g_build_filename(scratch, name, NULL);
}

char *fuzz_write(const char *name, const void *data, size_t size)
{
    char *path = fuzz_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    REQUIRE(g_mkdir_with_parents(folder, 0700) == 0);
    /* A file system may flush a file that is written over. */
    remove(path);
    REQUIRE(g_file_set_contents_full(path, size ? data : "", (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}
