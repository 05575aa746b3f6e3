#include "proxy/meter.h"

#include "shaper/units.h"

struct Meter {
    int64_t start_ns;
    GArray *bytes; /* uint64_t, for each ms */
};

Meter *meter_new(int64_t start_ns)
{
    Meter *meter = g_new(Meter, 1);
    *meter = (Meter){start_ns, g_array_new(FALSE, TRUE, sizeof(uint64_t))};
    return meter;
}

void meter_free(Meter *meter)
{
    if (!meter)
        return;
    g_array_unref(meter->bytes);
    g_free(meter);
}

void meter_add(Meter *meter, int64_t at_ns, uint64_t bytes)
{
    int64_t ms = (at_ns - meter->start_ns) / NS_PER_MS;
    if (ms < 0 || ms >= METER_MOST_MS)
        return;
    if (ms >= meter->bytes->len)
        g_array_set_size(meter->bytes, (guint)ms + 1);
    g_array_index(meter->bytes, uint64_t, ms) += bytes;
}

void meter_read(const Meter *meter, double origin_us, guint step_ms, GArray *steps)
{
    double offset_ms = ((double)meter->start_ns / NS_PER_US - origin_us) / 1000;
    for (guint ms = 0; ms < meter->bytes->len; ms++) {
        double at_ms = offset_ms + ms + 0.5;
        if (!(at_ms >= 0 && at_ms < METER_MOST_MS))
            continue;
        guint step = (guint)at_ms / step_ms;
        if (step >= steps->len)
            g_array_set_size(steps, step + 1);
        g_array_index(steps, double, step) += (double)g_array_index(meter->bytes, uint64_t, ms);
    }
}
