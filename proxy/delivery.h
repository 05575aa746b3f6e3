/* How far a server has got with one response, whatever protocol carries it.
 *
 *   request --hints_us--> 103 --(server_us)--> headers, body --pause--> more body --pause--> ... */
#pragma once

#include "proxy/site.h"

typedef struct {
    SiteResponse response;
    const uint8_t *body;
    size_t body_bytes, sent_bytes;
    size_t pauses_over;
    bool hinted, responded;
} Delivery;

typedef enum { STEP_HINTS, STEP_HEADERS, STEP_BODY } Step;

/* The time from the last step to the next; negative if none is left. */
int64_t delivery_delay_us(const Delivery *delivery);

/* Takes the next step, and says which it was. */
Step delivery_step(Delivery *delivery);

/* What the server has produced of the body and not yet sent. */
size_t delivery_available_bytes(const Delivery *delivery);

/* Copies the next of those bytes to `out`. What was sent of a mapped body does not stay in memory. */
void delivery_send(Delivery *delivery, uint8_t *out, size_t size_bytes);

/* Whether the response ends once `more_bytes` of it are sent too. */
bool delivery_ends_after(const Delivery *delivery, size_t more_bytes);

/* Whether what was last sent is from the middle of a long body. */
bool delivery_is_bulk(const Delivery *delivery);

void delivery_clear(Delivery *delivery);
