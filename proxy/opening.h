/* The start of a plain connection, read only to learn whom it is for. It does no I/O. */
#pragma once

#include "proxy/route.h"

typedef struct Opening Opening;

Opening *opening_new(void);
void opening_free(Opening *opening);

/* False while the first request's headers are not whole. Else it sets `call`, whose host the opening owns; that is ""
 * if the bytes are no request. It must not be called again after that. */
bool opening_read(Opening *opening, const uint8_t *bytes, size_t length, Call *call);

typedef enum {
    OPENING_DIRECT,   /* a request as to the host itself, or no request at all */
    OPENING_ABSOLUTE, /* a request for a whole URL */
    OPENING_TUNNEL,   /* a CONNECT */
} OpeningKind;

typedef struct {
    OpeningKind kind;
    char *origin;      /* that was named, with "http" for a tunnel; NULL if none was */
    char *authority;   /* of a tunnel, as it was written; else NULL */
    size_t used_bytes; /* of the last read. What follows a CONNECT is inside the tunnel */
} Opened;

/* Once opening_read was true. The opening owns it. */
const Opened *opening_result(const Opening *opening);
