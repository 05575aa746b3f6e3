/* BBR version 1, without the probe of the round trip that it makes every ten seconds. */
#include "shaper/congestion.h"

#include <glib.h>
#include <math.h>

#define STARTUP_GAIN 2.885

enum { LEAST_WINDOW = 4, SPARE_SEGMENTS = 6 };

static const double phase_gains[] = {1.25, 0.75, 1, 1, 1, 1, 1, 1};

static void start(Congestion *control, int64_t rtt_ns)
{
    control->bbr = (Bbr){.least_rtt_ns = MAX(rtt_ns, NS_PER_MS / 10)};
    control->pace_per_s = STARTUP_GAIN * control->window * 1e9 / (double)control->bbr.least_rtt_ns;
}

static double best_rate_per_s(const Bbr *bbr)
{
    double best = 0;
    for (int i = 0; i < BBR_RATE_ROUNDS; i++)
        best = MAX(best, bbr->rates_per_s[i]);
    return best;
}

/* The segments that fill the path, times `gain`. */
static double path_segments(const Bbr *bbr, double gain)
{
    return ceil(gain * best_rate_per_s(bbr) * (double)bbr->least_rtt_ns / 1e9) + SPARE_SEGMENTS;
}

static void measure(Bbr *bbr, const Ack *ack)
{
    if (ack->application_limited && ack->delivery_per_s < best_rate_per_s(bbr))
        return;
    if (ack->round_start)
        bbr->rates_per_s[++bbr->round % BBR_RATE_ROUNDS] = 0;
    double *rate = &bbr->rates_per_s[bbr->round % BBR_RATE_ROUNDS];
    *rate = MAX(*rate, ack->delivery_per_s);
}

static bool phase_is_over(const Bbr *bbr, const Ack *ack)
{
    bool full_length = ack->now_ns - bbr->phase_start_ns > bbr->least_rtt_ns;
    double gain = phase_gains[bbr->phase];
    if (gain > 1)
        return full_length && (ack->lost || ack->in_flight + ack->acked >= path_segments(bbr, gain));
    return full_length || (gain < 1 && ack->in_flight <= path_segments(bbr, 1));
}

static void change_mode(Bbr *bbr, const Ack *ack)
{
    if (bbr->mode == BBR_STARTUP && ack->round_start && !ack->application_limited) {
        if (best_rate_per_s(bbr) >= 1.25 * bbr->full_rate_per_s) {
            bbr->full_rate_per_s = best_rate_per_s(bbr);
            bbr->flat_rounds = 0;
        } else if (++bbr->flat_rounds == 3) {
            bbr->mode = BBR_DRAIN;
        }
    }
    if (bbr->mode == BBR_DRAIN && ack->in_flight <= path_segments(bbr, 1)) {
        bbr->mode = BBR_PROBE;
        bbr->phase = G_N_ELEMENTS(phase_gains) / 2; /* Linux draws it; this is the middle */
        bbr->phase_start_ns = ack->now_ns;
    } else if (bbr->mode == BBR_PROBE && phase_is_over(bbr, ack)) {
        bbr->phase = (bbr->phase + 1) % G_N_ELEMENTS(phase_gains);
        bbr->phase_start_ns = ack->now_ns;
    }
}

static void set_window(Congestion *control, const Ack *ack)
{
    Bbr *bbr = &control->bbr;
    control->window = MAX(control->window - ack->lost, 1);
    if (bbr->conserving) {
        control->window = MAX(control->window, ack->in_flight + ack->acked);
        return;
    }
    double target = path_segments(bbr, bbr->mode == BBR_PROBE ? 2 : STARTUP_GAIN);
    if (bbr->mode != BBR_STARTUP)
        control->window = MIN(control->window + ack->acked, target);
    else if (control->window < target || (double)ack->delivered < control->initial_window)
        control->window += ack->acked;
    control->window = MAX(control->window, LEAST_WINDOW);
}

static void on_ack(Congestion *control, const Ack *ack)
{
    Bbr *bbr = &control->bbr;
    if (ack->round_start && !ack->lost)
        bbr->conserving = false;
    measure(bbr, ack);
    change_mode(bbr, ack);
    double gain = bbr->mode == BBR_STARTUP ? STARTUP_GAIN
                  : bbr->mode == BBR_DRAIN ? 1 / STARTUP_GAIN
                                           : phase_gains[bbr->phase];
    double pace_per_s = 0.99 * gain * best_rate_per_s(bbr);
    if (bbr->mode != BBR_STARTUP || pace_per_s > control->pace_per_s)
        control->pace_per_s = pace_per_s;
    set_window(control, ack);
}

static void on_loss(Congestion *control, uint32_t in_flight)
{
    control->bbr.window_before_loss = control->window;
    control->bbr.conserving = true;
    control->window = in_flight;
}

static void on_recovered(Congestion *control)
{
    control->bbr.conserving = false;
    control->window = MAX(control->window, control->bbr.window_before_loss);
}

static void on_timeout(Congestion *control)
{
    control->bbr.conserving = false;
    control->window = 1;
}

static void on_restart(Congestion *control, G_GNUC_UNUSED int64_t idle_ns, G_GNUC_UNUSED int64_t timeout_ns)
{
    if (control->bbr.mode == BBR_PROBE)
        control->pace_per_s = best_rate_per_s(&control->bbr);
}

const CongestionRules bbr_rules = {start, on_ack, on_loss, on_recovered, on_timeout, on_restart};
