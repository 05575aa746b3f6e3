/* Runs a target once on each file of a corpus, where there is no libFuzzer. */
#include "support/fuzz.h"

#include "base/files.h"

#include <stdio.h>

static void run_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    fprintf(stderr, "%s\n", path);
    g_autofree char *contents = NULL;
    size_t size = 0;
    REQUIRE(g_file_get_contents(path, &contents, &size, NULL));
    /* Without the NUL that GLib adds, which would hide a read past the end. */
    g_autofree uint8_t *exact = size ? g_memdup2(contents, size) : g_malloc(1);
    LLVMFuzzerTestOneInput(exact, size);
}

int main(int count, char **arguments)
{
    g_autoptr(GPtrArray) names = count == 2 ? files_list(arguments[1], NULL) : NULL;
    if (!names || names->len == 0) {
        fprintf(stderr, "%s: name a folder that holds at least one input\n", arguments[0]);
        return 1;
    }
    for (guint i = 0; i < names->len; i++)
        run_file(arguments[1], names->pdata[i]);
    return 0;
}
