/* A JSON, form or multipart body as a flat list of fields, in the clear. JSON inside a string or a form field is opened
 * too. `content_type` may be NULL. The caller frees every result. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A body past these has no fields, and is compared as a whole. The files of a multipart body may be of any size. */
enum { BODY_MAX_PARSED_BYTES = 1000 * 1000, BODY_MAX_FIELDS = 2000 };

typedef enum {
    BODY_DATA,
    BODY_OPERATION,  /* says what is called: a name, GraphQL text, the hash of a stored query */
    BODY_MADE_UP_ID, /* only tells this call from others, as a JSON-RPC id does */
    BODY_CREDENTIAL,
} BodyRole;

typedef enum { BODY_FORM_TEXT, BODY_JSON_STRING, BODY_JSON_LITERAL } BodyType;

typedef struct {
    char *name;       /* a form field's name, or the path to a JSON leaf, such as "/variables/id" */
    char *value;      /* decoded; for JSON other than a string, its text; for a file, its name and checksum */
    const char *path; /* the end of `name` that lies within its call: "variables/id" */
    guint call;       /* its call's place in a batch, from 1; 0 outside a batch */
    BodyType type;
    BodyRole role;
    char operation[65]; /* a checksum of what its call's BODY_OPERATION fields say; "" if there are none */
} BodyField;

/* BodyField, call by call. Empty for any other body, and for NULL. */
GArray *request_body_fields(const char *content_type, GBytes *body);

/* The same for the text of a form or a URL's query. */
GArray *request_form_fields(const char *form);

/* A key as it stands in a field's name, where '/' parts the keys. */
char *body_field_escape(const char *key);

/* The last key of the field's name. The field owns it. */
const char *body_field_key(const BodyField *field);
