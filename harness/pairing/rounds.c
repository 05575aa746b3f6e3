#include "harness/pairing/rounds.h"

#include "base/interrupt.h"
#include "base/log.h"

typedef struct {
    Trial *trial;
    RoundsOptions options;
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

static bool measure(const Rounds *rounds, guint index, guint round, GError **error)
{
    Trial *trial = rounds->trial;
    Variant *variant = trial->variants->pdata[index];
    for (int failures = 0, disturbances = 0;;) {
        log_progress("Round %u of %u: loading %s", round + 1, rounds->options.runs, variant->name);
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
        g_ptr_array_add(variant->samples, g_steal_pointer(&sample));
        return true;
    }
}

bool rounds_play(Trial *trial, const RoundsOptions *options, GError **error)
{
    const Rounds rounds = {trial, *options};
    guint count = trial->variants->len;
    for (guint i = 0; i < count; i++)
        if (!warm_up(&rounds, i, error))
            return false;
    for (guint round = 0; round < options->runs; round++)
        for (guint i = 0; i < count; i++)
            if (!measure(&rounds, round % 2 ? count - 1 - i : i, round, error))
                return false;
    return true;
}
