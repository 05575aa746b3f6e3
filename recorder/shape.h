/* The strings and long integers inside a value, through the wrappings that sites put around them: percent-encoding,
 * JSON, a query, an authorization scheme, base64 around JSON, a JWT. A visitor may overwrite the letters and digits of
 * a string, and the value then has them in its own encoding, at its old length. */
#pragma once

#include <stdbool.h>

typedef enum {
    LEAF_TEXT,
    LEAF_KEY,    /* the name of a member */
    LEAF_JWT,    /* shape_walk_inside opens these two */
    LEAF_BASE64, /* JSON in base64 */
} LeafKind;

/* It is valid during the visit. */
typedef struct {
    LeafKind kind;
    char *text;         /* decoded */
    const char *given;  /* `text` as it was percent-encoded, or `text` */
    bool is_credential; /* by its name or its place */
    bool in_credential; /* it is somewhere in an object that is one */
} Leaf;

typedef void LeafVisitor(void *data, const Leaf *leaf);

void shape_walk(char *value, bool is_credential, LeafVisitor *visit, void *data);

/* Walks what a leaf of kind LEAF_JWT or LEAF_BASE64 holds. */
void shape_walk_inside(char *text, LeafVisitor *visit, void *data);

/* Writes `decoded` over the percent-encoded `given`, which stands for a text of the same length. */
void shape_write_percent(char *given, const char *decoded);

/* Overwrites `text` with random characters, each of the kind that was there. Punctuation stays. */
void shape_draw(char *text);
