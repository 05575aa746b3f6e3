#include "proxy/delivery.h"

#include "proxy/mapping.h"

#include <string.h>

enum { BULK_AFTER_BYTES = 256 << 10, RELEASED_BYTES = 1 << 20 };

static bool owes_hints(const Delivery *delivery)
{
    return delivery->response.hint_count && !delivery->hinted;
}

int64_t delivery_delay_us(const Delivery *delivery)
{
    const SiteResponse *response = &delivery->response;
    if (owes_hints(delivery))
        return MAX(response->hints_us, 0);
    if (!delivery->responded)
        return MAX(response->server_us - (delivery->hinted ? response->hints_us : 0), 0);
    if (delivery->pauses_over == response->pause_count)
        return -1;
    double last_ms = delivery->pauses_over ? response->pauses[delivery->pauses_over - 1].at_ms : 0;
    return MAX((int64_t)((response->pauses[delivery->pauses_over].at_ms - last_ms) * 1000), 0);
}

Step delivery_step(Delivery *delivery)
{
    if (owes_hints(delivery)) {
        delivery->hinted = true;
        return STEP_HINTS;
    }
    if (delivery->responded) {
        delivery->pauses_over++;
        return STEP_BODY;
    }
    delivery->responded = true;
    if (delivery->response.body)
        delivery->body = g_bytes_get_data(delivery->response.body, &delivery->body_bytes);
    return STEP_HEADERS;
}

size_t delivery_available_bytes(const Delivery *delivery)
{
    const SiteResponse *response = &delivery->response;
    size_t end = delivery->body_bytes;
    if (delivery->pauses_over < response->pause_count)
        end = MIN(response->pauses[delivery->pauses_over].offset_bytes, end);
    return end > delivery->sent_bytes ? end - delivery->sent_bytes : 0;
}

void delivery_send(Delivery *delivery, uint8_t *out, size_t size_bytes)
{
    memcpy(out, delivery->body + delivery->sent_bytes, size_bytes);
    size_t from = delivery->sent_bytes / RELEASED_BYTES * RELEASED_BYTES;
    delivery->sent_bytes += size_bytes;
    if (delivery->sent_bytes - from >= RELEASED_BYTES)
        mapping_release(delivery->body + from, delivery->sent_bytes - from);
}

bool delivery_ends_after(const Delivery *delivery, size_t more_bytes)
{
    return !delivery->response.stays_open && delivery->sent_bytes + more_bytes == delivery->body_bytes;
}

bool delivery_is_bulk(const Delivery *delivery)
{
    return delivery->sent_bytes > BULK_AFTER_BYTES && delivery_available_bytes(delivery);
}

void delivery_clear(Delivery *delivery)
{
    site_response_clear(&delivery->response);
    *delivery = (Delivery){0};
}
