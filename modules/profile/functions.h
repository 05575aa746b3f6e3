/* The distinct functions of a call tree, named through source maps. Two frames are of one function if they have the
 * same name, script and place. Functions owns all that it points to, but for what a ScriptFinder gave it. */
#pragma once

#include "modules/profile/work.h"

enum { FUNCTION_MAX_TEXT_BYTES = 300 }; /* a longer name or file is cut */

typedef struct {
    Script script;
    uint32_t functions;
    uint32_t misfits; /* those that its text or its map does not have in their place; with any, the map is not used */
} SampledScript;

typedef struct {
    const char *name;     /* never empty */
    const char *file;     /* its source, else its script; NULL if it has none */
    int32_t line, column; /* in that file, from 0; -1 if not known */
    bool is_mapped;
    bool is_native;              /* of the engine or the browser: it has no script */
    const CallNode *frame;       /* as it was sampled */
    const SampledScript *script; /* NULL if it has no URL */
} Function;

typedef struct {
    GArray *list;       /* Function */
    uint32_t *of_node;  /* for each node of the tree, its index in `list` */
    GPtrArray *scripts; /* SampledScript * */
    bool is_unfinished; /* naming took too long, and some are left as they were sampled */
    GStringChunk *texts;
} Functions;

/* The finder's chunks need origins. It borrows the tree. */
Functions *functions_new(const CallTree *tree, ScriptFinder *find, void *data);
void functions_free(Functions *functions);

/* Whether it has no name but a minifier's, which in another build is another function's. */
bool function_is_minified(const Function *function);
