/* The pieces that several answers have. Private to this folder. Each json_t is a new one. */
#pragma once

#include "modules/graph/answers.h"

json_t *phrase_name(const Startup *startup, guint module);
void phrase_bytes(json_t *object, const char *key, uint64_t size_bytes);

/* Whether so much of a figure is estimated that it should say so. */
bool phrase_is_estimate(uint64_t estimated_bytes, uint64_t size_bytes);

/* Whether an import in this module can be made dynamic: it is a script of the app's own. */
bool phrase_is_editable(const Module *module);

/* The names on the way that `before`, of net_reach, has to `module`. A long one has null for its start. */
json_t *phrase_chain(const Startup *startup, const guint *before, guint module);

/* {from, to, isEditable, isLoose} */
json_t *phrase_import(const Startup *startup, const Arc *arc);

/* A flag for each node, set for `modules`. The caller frees it. */
bool *phrase_marks(const Startup *startup, const GArray *modules);

/* {module, matchedModules, state, bytes, inFiles, leadsTo} */
json_t *phrase_subject(const Startup *startup, const bool *marks);

/* Adds `importers` and `importerCount`: the static imports of the marked modules from the rest of the load. */
void phrase_importers(json_t *answer, const Startup *startup, const bool *marks, guint top);
