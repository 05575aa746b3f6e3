#include "harness/shard/merge.h"

#include "base/budget.h"
#include "base/samples.h"
#include "harness/shard/plan.h"

#include <math.h>

static const double speed_margin = 0.15;

static bool check_kin(const Shard *one, const Shard *other, GError **error)
{
    g_autofree char *difference =
        one->share.count == other->share.count
            ? plan_difference(one, other)
            : g_strdup_printf("the number of shards (%u and %u)", one->share.count, other->share.count);
    return !difference ||
           error_set(
               error,
               "%s and %s do not belong together: they differ in %s; run every shard with the same command, files "
               "and programs",
               one->path, other->path, difference);
}

static bool check_whole(const GPtrArray *shards, GError **error)
{
    const Shard *first = shards->pdata[0], *found[SHARE_MAX_COUNT + 1] = {0};
    for (guint i = 0; i < shards->len; i++) {
        const Shard *shard = shards->pdata[i], *twin = found[shard->share.index];
        if (!check_kin(first, shard, error))
            return false;
        if (twin)
            return error_set(error, "%s and %s are both shard %u/%u; keep one", twin->path, shard->path,
                             shard->share.index, shard->share.count);
        found[shard->share.index] = shard;
    }
    g_autoptr(GString) missing = g_string_new(NULL);
    for (guint index = 1; index <= first->share.count; index++)
        if (!found[index])
            g_string_append_printf(missing, "%s%u/%u", missing->len ? ", " : "", index, first->share.count);
    bool is_one = shards->len + 1 == first->share.count;
    return missing->len == 0 || error_set(error, "%s %s %s missing; give the file of every shard",
                                          is_one ? "shard" : "shards", missing->str, is_one ? "is" : "are");
}

static int by_index(const void *left, const void *right)
{
    return (int)(*(Shard *const *)left)->share.index - (int)(*(Shard *const *)right)->share.index;
}

static void move_items(GPtrArray *to, GPtrArray *from)
{
    gsize count;
    g_autofree void **items = g_ptr_array_steal(from, &count);
    for (gsize i = 0; i < count; i++)
        g_ptr_array_add(to, items[i]);
}

static void add_new_lines(GPtrArray *to, const GPtrArray *from)
{
    g_autoptr(GHashTable) known = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < to->len; i++)
        g_hash_table_add(known, to->pdata[i]);
    for (guint i = 0; i < from->len; i++)
        if (!g_hash_table_contains(known, from->pdata[i]))
            g_ptr_array_add(to, g_strdup(from->pdata[i]));
}

static void pour(Cell *cell, Cell *from)
{
    Trial *trial = cell->replay->trial, *more = from->replay->trial;
    if (cell->is_elsewhere) {
        cell->is_elsewhere = false;
        cell->failure = g_steal_pointer(&from->failure);
        cell->replay->cpu_score = from->replay->cpu_score;
        cell->replay->films = g_steal_pointer(&from->replay->films);
        trial->stop = more->stop;
        trial->cores = more->cores;
    }
    for (guint i = 0; i < trial->variants->len; i++)
        move_items(((Variant *)trial->variants->pdata[i])->samples, ((Variant *)more->variants->pdata[i])->samples);
    for (guint i = 0, index = 0; i < more->void_loads->len; i++) {
        VoidLoad *load = more->void_loads->pdata[i];
        g_ptr_array_find(more->variants, load->variant, &index);
        load->variant = trial->variants->pdata[index];
    }
    move_items(trial->void_loads, more->void_loads);
    move_items(trial->invalid_reasons, more->invalid_reasons);
    add_new_lines(trial->warnings, more->warnings);
    trial->cores = MIN(trial->cores, more->cores);
    trial->disturbed_loads += more->disturbed_loads;
}

static double speed_of(const Shard *shard)
{
    g_autoptr(GArray) scores = samples_new();
    for (guint i = 0; i < shard->sweep->cell_count; i++)
        samples_add(scores, shard->sweep->cells[i].replay->cpu_score);
    return samples_median(scores);
}

/* NULL if the machines are alike. Adds the speed of each to `speeds`. */
static char *speed_warning(const GPtrArray *shards, GArray *speeds)
{
    const Shard *slowest = NULL, *fastest = NULL;
    for (guint i = 0; i < shards->len; i++) {
        const Shard *shard = shards->pdata[i];
        double speed = speed_of(shard);
        if (!(speed > 0))
            continue;
        samples_add(speeds, speed);
        slowest = !slowest || speed < speed_of(slowest) ? shard : slowest;
        fastest = !fastest || speed > speed_of(fastest) ? shard : fastest;
    }
    if (!slowest || !fastest || speed_of(fastest) / speed_of(slowest) <= 1 + speed_margin)
        return NULL;
    return g_strdup_printf("the machine of shard %u is %.0f%% faster than that of shard %u, so %s",
                           fastest->share.index, 100 * (speed_of(fastest) / speed_of(slowest) - 1),
                           slowest->share.index,
                           fastest->sweep->axes ? "cells may differ by their machine alone"
                                                : "the medians and the changes in script time are a blend of the two");
}

/* So that the user knows which to run again. In a sweep, the cell's name says so. */
static void name_shard_in_reasons(const Shard *shard)
{
    GPtrArray *reasons = shard->sweep->cells[0].replay->trial->invalid_reasons;
    for (guint i = 0; !shard->sweep->axes && i < reasons->len; i++) {
        g_autofree char *reason = reasons->pdata[i];
        reasons->pdata[i] = g_strdup_printf("shard %u/%u: %s", shard->share.index, shard->share.count, reason);
    }
}

Shard *merge_shards(GPtrArray *shards, GError **error)
{
    if (!check_whole(shards, error))
        return NULL;
    g_ptr_array_sort(shards, by_index);
    g_autoptr(GArray) speeds = samples_new();
    g_autofree char *warning = speed_warning(shards, speeds);
    Shard *first = shards->pdata[0];
    Sweep *sweep = first->sweep;
    for (guint i = 0; i < shards->len; i++) {
        const Shard *shard = shards->pdata[i];
        name_shard_in_reasons(shard);
        for (guint c = 0; shard != first && c < sweep->cell_count; c++)
            if (!shard->sweep->cells[c].is_elsewhere)
                pour(&sweep->cells[c], &shard->sweep->cells[c]);
    }
    for (guint c = 0; c < sweep->cell_count; c++) {
        Replay *replay = sweep->cells[c].replay;
        replay->trial->rule = replay->options.rule = sweep->options.rule;
        if (!sweep->axes)
            replay->cpu_score = samples_median(speeds);
        if (warning)
            trial_warn(replay->trial, "%s", warning);
    }
    return first;
}
