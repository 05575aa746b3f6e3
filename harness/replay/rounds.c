#include "harness/replay/rounds.h"

#include "base/interrupt.h"
#include "base/log.h"

typedef struct {
    Replay *replay;
    Loader loader;
    void *data;
} Rounds;

static uint64_t seed_of(const Replay *replay, guint round)
{
    return (uint64_t)round << 32 | replay->options.seed;
}

/* NULL with `failure` if the load was invalid, and with `error` if no other load can work either. */
static Sample *try_load(const Rounds *rounds, guint index, guint round, bool warm_up, char **failure, GError **error)
{
    if (!interrupt_check(error))
        return NULL;
    g_autoptr(GError) problem = NULL;
    Sample *sample = rounds->loader(rounds->data, index, seed_of(rounds->replay, round), warm_up, &problem);
    if (g_error_matches(problem, REPRISE_ERROR, ERROR_INVALID_LOAD))
        *failure = g_strdup(problem->message);
    else if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return sample;
}

static bool warm_up(const Rounds *rounds, guint index, GError **error)
{
    const Variant *variant = rounds->replay->variants->pdata[index];
    log_progress("Warming up %s", variant->name);
    g_autofree char *failure = NULL;
    g_autoptr(Sample) sample = try_load(rounds, index, 0, true, &failure, error);
    if (failure)
        log_line("The warm-up load of %s failed: %s", variant->name, failure);
    return sample || failure;
}

static void note_void(Replay *replay, const Variant *variant, guint round, const char *reason)
{
    VoidLoad load = {variant, round + 1, g_strdup(reason)};
    g_ptr_array_add(replay->void_loads, g_memdup2(&load, sizeof load));
    log_line("Round %u of %s is void: %s", load.round, variant->name, reason);
}

static void give_up_on_quiet(Replay *replay, const Variant *variant, const char *reason)
{
    char *line = g_strdup_printf("the machine stayed busy through %d loads of %s (%s); stop other programs and run "
                                 "again, or accept the noise with --allow-busy",
                                 ROUNDS_DISTURBED_ATTEMPTS, variant->name, reason);
    g_ptr_array_add(replay->invalid_reasons, line);
    log_line("This replay is not valid: %s", line);
}

static bool measure(const Rounds *rounds, guint index, guint round, GError **error)
{
    Replay *replay = rounds->replay;
    Variant *variant = replay->variants->pdata[index];
    for (int failures = 0, disturbances = 0;;) {
        log_progress("Round %u of %u: loading %s", round + 1, replay->options.runs, variant->name);
        g_autofree char *failure = NULL;
        g_autoptr(Sample) sample = try_load(rounds, index, round, false, &failure, error);
        if (sample && sample->compressed)
            failure = g_strdup("a response waited for compression");
        if (failure && ++failures == LOAD_ATTEMPTS)
            return error_set(error, "%d loads of %s could not be measured: %s", failures, variant->name, failure);
        if (failure) {
            note_void(replay, variant, round, failure);
            continue;
        }
        if (!sample)
            return false;

        g_autofree char *disturbance = disturbance_reason(&sample->disturbance, replay->cores);
        if (disturbance && !replay->options.allow_busy && replay_is_valid(replay)) {
            if (++disturbances < ROUNDS_DISTURBED_ATTEMPTS) {
                note_void(replay, variant, round, disturbance);
                continue;
            }
            give_up_on_quiet(replay, variant, disturbance);
        }
        replay->disturbed_loads += disturbance != NULL;
        g_ptr_array_add(variant->samples, g_steal_pointer(&sample));
        return true;
    }
}

bool rounds_play(Replay *replay, Loader loader, void *data, GError **error)
{
    const Rounds rounds = {replay, loader, data};
    guint count = replay->variants->len;
    for (guint i = 0; i < count; i++)
        if (!warm_up(&rounds, i, error))
            return false;
    for (guint round = 0; round < replay->options.runs; round++)
        for (guint i = 0; i < count; i++)
            if (!measure(&rounds, round % 2 ? count - 1 - i : i, round, error))
                return false;
    return true;
}
