/* What the user asks of a trial: how large a change counts, how many rounds to play, and which limits to keep. */
#pragma once

#include "harness/pairing/sample.h"
#include "harness/stats/looks.h"

enum { RULE_THRESHOLD_MS = 30, RULE_THRESHOLD_PERCENT = 2, RULE_TIME_S = 120, RULE_MAX_ROUNDS = LOOKS_LAST };

/* The least change that counts is the larger of the two. */
typedef struct {
    double ms, percent;
} Threshold;

typedef struct {
    Threshold threshold;
    guint rounds;                 /* 0: until the answer is known, which takes two builds */
    guint first_round;            /* from 0; later for a share of a trial */
    double time_s;                /* with no `rounds`, how long they may take */
    bool time_is_firm;            /* it holds even before the first look */
    double budgets[METRIC_COUNT]; /* the most that a median may be; NAN for no limit */
} Rule;

Rule rule_default(void);

double rule_threshold_ms(const Rule *rule, double base_ms);

Looks rule_looks(const Rule *rule, guint builds);

/* The --runs to advise where about that many pairs are needed. */
guint rule_rounds_for(guint pairs);
