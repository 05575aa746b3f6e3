/* The files that a build was made from, under names that do not depend on the bundler or on where a chunk lies. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* "src/x.js" for webpack://app/./src/x.js, ../../src/x.js, loader!./src/x.js?query and src\x.js; and
 * "node_modules/NAME/x.js" wherever the package is installed. Valid UTF-8 without control characters, and never empty.
 * Two files may have the same plain name: Sources tells them apart. The caller frees it. */
char *source_plain_name(const char *path);

/* The npm package of a path or plain name, such as "chart.js" or "@scope/name"; NULL for the app's own code. The caller
 * frees it. */
char *source_package(const char *path);

/* Whether a plain name is part of a UI framework's runtime or a bundler's: code that no import can defer. */
bool source_is_runtime(const char *name);

typedef struct {
    /* Its plain name. Of several files with one, the shortest path has it and the rest have their paths, so it may
     * change as files are added. The text that it had stays valid. */
    char *name;
    char *package; /* or NULL */
    bool is_runtime;
} SourceFile;

/* The sources of one build. It has one SourceFile for each file, so chunks can be joined by pointer or by name. */
typedef struct Sources Sources;

Sources *sources_new(void);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/* Has the chunks that are made from now on keep their origins, which cost as much memory as a map. */
void sources_keep_origins(Sources *sources);
bool sources_keeps_origins(const Sources *sources);

/* The file that the map at `map_path`, within the build, calls `url`. `sources` owns it. */
const SourceFile *sources_add(Sources *sources, const char *map_path, const char *url);
