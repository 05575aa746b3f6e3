/* The start of a plain connection, read only to learn whom it is for. */
#pragma once

#include "proxy/route.h"

typedef struct Opening Opening;

Opening *opening_new(void);
void opening_free(Opening *opening);

/* False while the first request's headers are not whole. Else it sets `call`, whose host the opening owns; that is ""
 * if the bytes are no request. */
bool opening_read(Opening *opening, const uint8_t *bytes, size_t length, Call *call);
