#include "shaper/congestion.h"

#include <glib.h>
#include <math.h>

#define BETA 0.7
#define CURVE 0.4

enum { HYSTART_LEAST_WINDOW = 16, HYSTART_SAMPLES = 8 };

static void start(Congestion *control, G_GNUC_UNUSED int64_t rtt_ns)
{
    control->cubic = (Cubic){.threshold = INFINITY, .least_rtt_ns = TIME_NEVER};
}

/* Slow start ends when a train of acknowledgements fills half the round trip, or when the round trip grows. */
static bool queue_is_building(Cubic *cubic, const Ack *ack)
{
    if (ack->now_ns - cubic->train_end_ns <= 2 * NS_PER_MS) {
        cubic->train_end_ns = ack->now_ns;
        if (ack->now_ns - cubic->round_start_ns > (cubic->least_rtt_ns + NS_PER_MS) / 2)
            return true;
    }
    cubic->round_rtt_ns = MIN(cubic->round_rtt_ns, ack->rtt_ns);
    int64_t margin_ns = CLAMP(cubic->least_rtt_ns / 8, 4 * NS_PER_MS, 16 * NS_PER_MS);
    return ++cubic->round_samples > HYSTART_SAMPLES && cubic->round_rtt_ns > cubic->least_rtt_ns + margin_ns;
}

static void watch_slow_start(Congestion *control, const Ack *ack)
{
    Cubic *cubic = &control->cubic;
    if (ack->round_start) {
        cubic->round_start_ns = cubic->train_end_ns = ack->now_ns;
        cubic->round_rtt_ns = TIME_NEVER;
        cubic->round_samples = 0;
    }
    if (!cubic->left_slow_start && control->window >= HYSTART_LEAST_WINDOW && queue_is_building(cubic, ack)) {
        cubic->left_slow_start = true;
        cubic->threshold = control->window;
    }
}

static void grow_on_curve(Congestion *control, const Ack *ack)
{
    Cubic *cubic = &control->cubic;
    if (!cubic->epoch_ns) {
        cubic->epoch_ns = ack->now_ns;
        cubic->reno = control->window;
        cubic->origin = MAX(cubic->peak, control->window);
        cubic->plateau_s = cbrt((cubic->origin - control->window) / CURVE);
    }
    double past_s = (double)(ack->now_ns - cubic->epoch_ns + cubic->least_rtt_ns) / 1e9 - cubic->plateau_s;
    double target = cubic->origin + CURVE * past_s * past_s * past_s;
    cubic->reno += ack->acked * 3 * (1 - BETA) / (1 + BETA) / control->window;
    double per_ack = (MAX(target, cubic->reno) - control->window) / control->window;
    double least = cubic->peak > 0 ? 0.01 / control->window : 0.05; /* before any loss, at least 5% a round */
    control->window += ack->acked * CLAMP(per_ack, least, 0.5);
}

/* Spreads the reduction over a round trip, so that the link does not fall idle. */
static void reduce(Congestion *control, const Ack *ack)
{
    Cubic *cubic = &control->cubic;
    cubic->sent_since_loss += MAX(ack->in_flight + ack->acked + ack->lost - cubic->in_flight_before, 0);
    cubic->in_flight_before = ack->in_flight;
    cubic->delivered_since_loss += ack->acked;
    double room = floor(cubic->threshold) - ack->in_flight, allowed;
    if (room < 0)
        allowed = ceil(cubic->threshold * cubic->delivered_since_loss / cubic->window_at_loss) - cubic->sent_since_loss;
    else
        allowed =
            MIN(room, MAX(cubic->delivered_since_loss - cubic->sent_since_loss, ack->acked) + (ack->lost ? 0 : 1));
    control->window = ack->in_flight + MAX(allowed, cubic->sent_since_loss > 0 && ack->in_flight ? 0 : 1);
}

static void on_ack(Congestion *control, const Ack *ack)
{
    Cubic *cubic = &control->cubic;
    cubic->least_rtt_ns = MIN(cubic->least_rtt_ns, ack->rtt_ns);
    if (ack->recovering) {
        reduce(control, ack);
        return;
    }
    if (control->window < cubic->threshold)
        watch_slow_start(control, ack);
    if (control->window >= cubic->threshold) {
        if (ack->window_limited)
            grow_on_curve(control, ack);
    } else if (ack->window_limited || control->window < 2.0 * ack->most_in_flight) {
        control->window = MIN(control->window + ack->acked, cubic->threshold);
    }
}

static void on_loss(Congestion *control, uint32_t in_flight)
{
    Cubic *cubic = &control->cubic;
    cubic->peak = control->window < cubic->peak ? control->window * (1 + BETA) / 2 : control->window;
    cubic->threshold = MAX(control->window * BETA, 2);
    cubic->epoch_ns = 0;
    cubic->window_at_loss = control->window;
    cubic->in_flight_before = in_flight;
    cubic->delivered_since_loss = cubic->sent_since_loss = 0;
}

static void on_recovered(Congestion *control)
{
    control->window = control->cubic.threshold;
}

static void on_timeout(Congestion *control)
{
    Cubic *cubic = &control->cubic;
    double threshold = control->window > 1 ? MAX(control->window * BETA, 2) : cubic->threshold;
    *cubic = (Cubic){.threshold = threshold, .least_rtt_ns = cubic->least_rtt_ns};
    control->window = 1;
}

/* The window halves for each timeout spent idle (RFC 2861). */
static void on_restart(Congestion *control, int64_t idle_ns, int64_t timeout_ns)
{
    Cubic *cubic = &control->cubic;
    if (cubic->epoch_ns)
        cubic->epoch_ns += idle_ns;
    if (idle_ns <= timeout_ns || control->window <= control->initial_window)
        return;
    cubic->threshold = MAX(cubic->threshold, control->window * 0.75);
    int halvings = (int)MIN((idle_ns - 1) / timeout_ns, 30);
    control->window = MAX(floor(ldexp(control->window, -halvings)), control->initial_window);
}

const CongestionRules cubic_rules = {start, on_ack, on_loss, on_recovered, on_timeout, on_restart};
