#include "harness/pairing/rounds.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "harness/pairing/comparison.h"

typedef struct {
    Trial *trial;
    RoundsOptions options;
    double start_s, warm_s; /* when the warm-ups began and ended */
} Rounds;

static uint64_t seed_of(const Rounds *rounds, guint round)
{
    return (uint64_t)round << 32 | rounds->options.seed;
}

/* NULL with `failure` if the load was invalid, and with `error` if no other load can work either. */
static Sample *try_load(const Rounds *rounds, guint index, guint round, bool warm_up, char **failure, GError **error)
{
    if (!interrupt_check(error))
        return NULL;
    g_autoptr(GError) problem = NULL;
    Sample *sample = rounds->options.loader(rounds->options.data, index, seed_of(rounds, round), warm_up, &problem);
    if (g_error_matches(problem, REPRISE_ERROR, ERROR_INVALID_LOAD))
        *failure = g_strdup(problem->message);
    else if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return sample;
}

static bool warm_up(const Rounds *rounds, guint index, GError **error)
{
    const Variant *variant = rounds->trial->variants->pdata[index];
    log_progress("Warming up %s", variant->name);
    g_autofree char *failure = NULL;
    g_autoptr(Sample) sample = try_load(rounds, index, 0, true, &failure, error);
    if (failure)
        log_line("The warm-up load of %s failed: %s", variant->name, failure);
    return sample || failure;
}

static void note_void(Trial *trial, const Variant *variant, guint round, const char *reason)
{
    VoidLoad load = {variant, round + 1, g_strdup(reason)};
    g_ptr_array_add(trial->void_loads, g_memdup2(&load, sizeof load));
    log_line("Round %u of %s is void: %s", load.round, variant->name, reason);
}

static void give_up_on_quiet(Trial *trial, const Variant *variant, const char *reason)
{
    char *line = g_strdup_printf("the machine stayed busy through %d loads of %s (%s); stop other programs and run "
                                 "again, or accept the noise with --allow-busy",
                                 ROUNDS_DISTURBED_ATTEMPTS, variant->name, reason);
    g_ptr_array_add(trial->invalid_reasons, line);
    log_line("This run is not valid: %s", line);
}

static void show_progress(const Rule *rule, const Variant *variant, guint round)
{
    if (rule->rounds)
        log_progress("Round %u of %u: loading %s", round + 1, rule->first_round + rule->rounds, variant->name);
    else
        log_progress("Round %u, until the answer is known: loading %s", round + 1, variant->name);
}

static bool measure(const Rounds *rounds, guint index, guint round, GError **error)
{
    Trial *trial = rounds->trial;
    Variant *variant = trial->variants->pdata[index];
    for (int failures = 0, disturbances = 0;;) {
        show_progress(&trial->rule, variant, round);
        g_autofree char *failure = NULL;
        g_autoptr(Sample) sample = try_load(rounds, index, round, false, &failure, error);
        if (sample && sample->compressed)
            failure = g_strdup("a response waited for compression");
        if (failure && ++failures == LOAD_ATTEMPTS)
            return error_set(error, "%d loads of %s could not be measured: %s", failures, variant->name, failure);
        if (failure) {
            note_void(trial, variant, round, failure);
            continue;
        }
        if (!sample)
            return false;

        g_autofree char *disturbance = disturbance_reason(&sample->disturbance, trial->cores);
        if (disturbance && !rounds->options.allow_busy && trial_is_valid(trial)) {
            if (++disturbances < ROUNDS_DISTURBED_ATTEMPTS) {
                note_void(trial, variant, round, disturbance);
                continue;
            }
            give_up_on_quiet(trial, variant, disturbance);
        }
        trial->disturbed_loads += disturbance != NULL;
        sample->round = round + 1;
        g_ptr_array_add(variant->samples, g_steal_pointer(&sample));
        return true;
    }
}

static bool is_out(const Rounds *rounds, guint index)
{
    return rounds->options.is_out && rounds->options.is_out(rounds->options.data, index);
}

static bool is_abandoned(const Rounds *rounds)
{
    guint count = rounds->trial->variants->len, index = 1;
    while (index < count && is_out(rounds, index))
        index++;
    return is_out(rounds, 0) || (count > 1 && index == count);
}

static bool play_round(const Rounds *rounds, guint round, GError **error)
{
    guint count = rounds->trial->variants->len;
    for (guint place = 0; place < count && !is_abandoned(rounds); place++) {
        guint index = (round / 2 + (round % 2 ? count - 1 - place : place)) % count;
        if (!is_out(rounds, index) && !measure(rounds, index, round, error))
            return false;
    }
    return true;
}

static double now_s(const Rounds *rounds)
{
    return (double)(rounds->options.clock_us ? rounds->options.clock_us() : g_get_monotonic_time()) / 1e6;
}

static bool is_known(const Rounds *rounds, guint index)
{
    if (rounds->options.is_known)
        return rounds->options.is_known(rounds->options.data, index);
    Evidence evidence = comparison_evidence(rounds->trial, rounds->trial->variants->pdata[index], NULL);
    return verdict_is_known(&evidence);
}

static bool all_are_known(const Rounds *rounds)
{
    for (guint i = 1; i < rounds->trial->variants->len; i++)
        if (!is_out(rounds, i) && !is_known(rounds, i))
            return false;
    return true;
}

/* Whether there will be no more rounds, and then why. */
static bool is_over(const Rounds *rounds, guint played, Stop *stop)
{
    const Trial *trial = rounds->trial;
    const Rule *rule = &trial->rule;
    *stop = is_abandoned(rounds) ? STOP_REJECTED : STOP_RUNS;
    if (*stop == STOP_REJECTED)
        return true;
    if (rule->rounds)
        return played == rule->rounds;
    bool is_due = looks_is_due(played);
    if (!is_due && !(rule->time_is_firm && played && played % 2 == 0))
        return false;
    double at_s = now_s(rounds), block_s = 2 * (at_s - rounds->warm_s) / played;
    if (!trial_is_valid(trial))
        *stop = STOP_INVALID;
    else if (is_due && all_are_known(rounds))
        *stop = STOP_KNOWN;
    else if (played >= RULE_MAX_ROUNDS)
        *stop = STOP_MOST;
    else if (at_s + block_s > rounds->start_s + rule->time_s)
        *stop = STOP_TIME;
    return *stop != STOP_RUNS;
}

bool rounds_play(Trial *trial, const RoundsOptions *options, GError **error)
{
    Rounds rounds = {.trial = trial, .options = *options};
    rounds.start_s = now_s(&rounds);
    for (guint i = 0; i < trial->variants->len; i++)
        if (!warm_up(&rounds, i, error))
            return false;
    rounds.warm_s = now_s(&rounds);
    for (guint played = 0; !is_over(&rounds, played, &trial->stop); played++)
        if (!play_round(&rounds, trial->rule.first_round + played, error))
            return false;
    return true;
}
