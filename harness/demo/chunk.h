/* One script of the demo's build, with its source map. Each module becomes a function that runs once and leaves its
 * exports in a table that all chunks share. */
#pragma once

#include "base/json.h"
#include "harness/demo/module.h"

typedef struct {
    char *path; /* in the dist, with a hash of the code */
    GString *code;
    json_t *map;
    json_t *module_bytes; /* for the path of each module in it */
} Linked;

/* `modules` (Module *) are in the order in which they run. The chunk exports what `facade` does. `chunks` maps the path
 * of each module that they import dynamically to its Linked. */
Linked *linked_new(const Module *facade, const GPtrArray *modules, GHashTable *chunks);
void linked_free(Linked *linked);
