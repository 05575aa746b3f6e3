/* How many segments a sender may have in flight, and how fast it may send them. Both controls follow Linux, which is
 * what most servers run: CUBIC (RFC 9438) with HyStart and proportional rate reduction (RFC 6937), and BBR version 1.
 */
#pragma once

#include "shaper/units.h"

#include <stdbool.h>

/* What one acknowledgement tells the sender. Counts are segments. */
typedef struct {
    int64_t now_ns;
    int64_t rtt_ns;
    uint32_t acked, lost; /* newly */
    uint32_t in_flight;   /* after both */
    uint64_t delivered;   /* in all, so far */
    bool round_start;     /* the first to cover a segment sent since the last round started */
    bool recovering;
    bool window_limited; /* the window, not the application, held the sender back of late */
    uint32_t most_in_flight;
    double delivery_per_s;
    bool application_limited; /* so delivery_per_s may understate the link */
} Ack;

typedef struct {
    double threshold; /* the window at which slow start ends */
    double peak, origin, reno, plateau_s;
    int64_t epoch_ns; /* 0: growth has not begun */
    int64_t least_rtt_ns, round_rtt_ns, round_start_ns, train_end_ns;
    uint32_t round_samples;
    bool left_slow_start;
    double window_at_loss, delivered_since_loss, in_flight_before;
    double sent_since_loss;
} Cubic;

enum { BBR_RATE_ROUNDS = 10 };

typedef struct {
    enum { BBR_STARTUP, BBR_DRAIN, BBR_PROBE } mode;
    double rates_per_s[BBR_RATE_ROUNDS];
    uint32_t round;
    double full_rate_per_s;
    uint32_t flat_rounds;
    int64_t least_rtt_ns, phase_start_ns;
    uint32_t phase;
    double window_before_loss;
    bool conserving;
} Bbr;

typedef struct Congestion Congestion;

typedef struct {
    void (*start)(Congestion *control, int64_t rtt_ns);
    void (*on_ack)(Congestion *control, const Ack *ack);
    void (*on_loss)(Congestion *control, uint32_t in_flight); /* a recovery begins */
    void (*on_recovered)(Congestion *control);
    void (*on_timeout)(Congestion *control);
    /* The sender starts again after `idle_ns` with nothing in flight. */
    void (*on_restart)(Congestion *control, int64_t idle_ns, int64_t timeout_ns);
} CongestionRules;

struct Congestion {
    const CongestionRules *rules;
    double initial_window;
    double window;
    double pace_per_s; /* 0: send as the window allows */
    union {
        Cubic cubic;
        Bbr bbr;
    };
};

extern const CongestionRules cubic_rules, bbr_rules;
