/* A module of the demo app, read line by line. It knows only the forms that the app uses, and refuses the others:
 *
 *   import { a, b as c } from './x.js';      import * as x from './x.js';      import './x.js';
 *   export function, export async function, export class, export const NAME =      import('./x.js')
 *
 * A Module owns all that it points to.
 */
#pragma once

#include "base/error.h"

typedef struct {
    guint number, column; /* in the source, from 0 */
    char *code;           /* without its indent and `export`; for a static import, the pattern that it binds, or "" */
    char *import;         /* the path in the app of what it imports; NULL if nothing */
    char *rest;           /* of a dynamic import, the code after the name; NULL for any other line */
} Line;

typedef struct {
    char *path; /* in the app */
    char *text;
    GArray *lines;    /* Line: those that hold code, the static imports first */
    GString *exports; /* the names, each followed by a comma */
} Module;

Module *module_read(const char *app, const char *path, GError **error);
void module_free(Module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Module, module_free)

/* Fails if `line`, a static import of `module`, asks for a name that `imported` does not export. */
bool module_check_names(const Module *module, const Line *line, const Module *imported, GError **error);
