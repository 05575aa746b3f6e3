#include "harness/why/series.h"

#include "base/budget.h"
#include "base/samples.h"
#include "harness/why/kinship.h"

#include <math.h>

/* The series of each build that share a key. */
typedef struct {
    GPtrArray *sides[SIDE_COUNT];
    guint rounds[SIDE_COUNT]; /* in how many the key was seen */
    const Run *last_run;      /* where it was seen last, */
    guint repeats;            /* and how often before in that run */
} Group;

static void free_group(void *data)
{
    Group *group = data;
    for (guint side = 0; side < SIDE_COUNT; side++)
        g_ptr_array_unref(group->sides[side]);
    g_free(group);
}

static GHashTable *groups_new(void)
{
    return g_hash_table_new_full(text_hash, g_str_equal, g_free, free_group);
}

/* It takes `key`. */
static Group *group_for(GHashTable *groups, char *key)
{
    Group *group = g_hash_table_lookup(groups, key);
    if (group) {
        g_free(key);
        return group;
    }
    group = g_new(Group, 1);
    *group = (Group){.sides = {g_ptr_array_new(), g_ptr_array_new()}};
    g_hash_table_insert(groups, key, group);
    return group;
}

static char *exact_key(const RunRequest *request)
{
    return g_strjoin(" ", request->method, request->url, NULL);
}

static void free_series(void *data)
{
    Series *series = data;
    g_array_unref(series->sightings);
    g_free(series);
}

static void count_urls(GHashTable *by_url, const Variant *variant, guint side)
{
    for (guint round = 0; round < variant->samples->len; round++) {
        const Run *run = variant_sample(variant, round)->run;
        for (guint i = 0; i < run->requests->len; i++) {
            Group *group = group_for(by_url, exact_key(&g_array_index(run->requests, RunRequest, i)));
            group->rounds[side] += group->last_run != run;
            group->last_run = run;
        }
    }
}

/* A URL that most loads of either build ask for is followed as it is. Any other may hold a time or a random id. */
static GPtrArray *follow(GHashTable *by_url, GHashTable *by_loose_key, const Variant *variant, guint side)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(free_series);
    const Sample *median = variant_median_sample(variant);
    for (guint round = 0; round < variant->samples->len; round++) {
        const Sample *sample = variant_sample(variant, round);
        for (guint i = 0; i < sample->run->requests->len; i++) {
            const RunRequest *request = &g_array_index(sample->run->requests, RunRequest, i);
            Group *group = group_for(by_url, exact_key(request));
            if (2 * MAX(group->rounds[SIDE_BASE], group->rounds[SIDE_CANDIDATE]) <= variant->samples->len)
                group = group_for(by_loose_key, kinship_loose_key(request));
            group->repeats = group->last_run == sample->run ? group->repeats + 1 : 0;
            group->last_run = sample->run;
            if (group->repeats == group->sides[side]->len) {
                Series *fresh = g_new(Series, 1);
                *fresh = (Series){.sightings = g_array_new(FALSE, FALSE, sizeof(Sighting)), .face = request};
                g_ptr_array_add(group->sides[side], fresh);
                g_ptr_array_add(all, fresh);
            }
            Series *series = group->sides[side]->pdata[group->repeats];
            g_array_append_vals(series->sightings, &(Sighting){round, request}, 1);
            series->face = sample == median ? request : series->face;
        }
    }
    return all;
}

static void sum_up(Series *series, guint rounds)
{
    g_autoptr(GArray) bytes = samples_new();
    for (guint i = 0; i < series->sightings->len; i++)
        samples_add(bytes, (double)g_array_index(series->sightings, Sighting, i).request->transfer_bytes);
    series->bytes = samples_median(bytes);
    series->is_steady = 10 * series->sightings->len >= 9 * rounds;
}

static void marry(Series *one, Series *other)
{
    one->match = other;
    other->match = one;
}

static int larger_first(const void *left, const void *right)
{
    double a = (*(Series *const *)left)->bytes, b = (*(Series *const *)right)->bytes;
    return (a < b) - (a > b);
}

/* Those of like size go first, so that a new chunk among many of one stem does not shift all the rest. */
static void match_by_size(G_GNUC_UNUSED void *key, void *value, G_GNUC_UNUSED void *context)
{
    static const double slacks_bytes[] = {0, 16, 64, 256, 1e3, 4e3, 16e3, 64e3, 256e3, INFINITY};
    GPtrArray *bases = ((Group *)value)->sides[SIDE_BASE], *candidates = ((Group *)value)->sides[SIDE_CANDIDATE];
    g_ptr_array_sort(bases, larger_first);
    g_ptr_array_sort(candidates, larger_first);
    for (size_t step = 0; step < G_N_ELEMENTS(slacks_bytes); step++)
        for (guint b = 0, c = 0; b < bases->len && c < candidates->len;) {
            Series *base = bases->pdata[b], *candidate = candidates->pdata[c];
            if (base->match || (!candidate->match && base->bytes - candidate->bytes > slacks_bytes[step]))
                b++;
            else if (candidate->match || candidate->bytes - base->bytes > slacks_bytes[step])
                c++;
            else
                marry(base, candidate);
        }
}

/* Repeats of a call keep their order. But redaction gives one URL to different files too, and a new one among those
 * must not shift the rest. */
static void match_repeats(void *key, void *value, void *context)
{
    GPtrArray **sides = ((Group *)value)->sides;
    for (guint i = 0; i < MIN(sides[SIDE_BASE]->len, sides[SIDE_CANDIDATE]->len); i++) {
        Series *base = sides[SIDE_BASE]->pdata[i], *candidate = sides[SIDE_CANDIDATE]->pdata[i];
        if (fabs(base->bytes - candidate->bytes) < SERIES_HEADER_BYTES)
            marry(base, candidate);
    }
    match_by_size(key, value, context);
}

/* `bold_side` goes by kinship_bold_key; SIDE_COUNT is neither. */
static void match_kin(GPtrArray *series[SIDE_COUNT], Kin kin, guint bold_side, bool steady_only)
{
    g_autoptr(GHashTable) groups = groups_new();
    for (guint side = 0; side < SIDE_COUNT; side++)
        for (guint i = 0; i < series[side]->len; i++) {
            Series *one = series[side]->pdata[i];
            if (one->match || (steady_only && !one->is_steady))
                continue;
            char *key = side == bold_side ? kinship_bold_key(one->face) : kinship_key(one->face, kin);
            if (key)
                g_ptr_array_add(group_for(groups, key)->sides[side], one);
        }
    g_hash_table_foreach(groups, match_by_size, NULL);
}

static void forget_run(G_GNUC_UNUSED void *key, void *value, G_GNUC_UNUSED void *context)
{
    ((Group *)value)->last_run = NULL;
}

void series_match(const Variant *const variants[SIDE_COUNT], GPtrArray *series[SIDE_COUNT])
{
    g_autoptr(GHashTable) by_url = groups_new(), by_loose_key = groups_new();
    for (guint side = 0; side < SIDE_COUNT; side++)
        count_urls(by_url, variants[side], side);
    g_hash_table_foreach(by_url, forget_run, NULL);
    for (guint side = 0; side < SIDE_COUNT; side++) {
        series[side] = follow(by_url, by_loose_key, variants[side], side);
        for (guint i = 0; i < series[side]->len; i++)
            sum_up(series[side]->pdata[i], variants[side]->samples->len);
    }
    g_hash_table_foreach(by_url, match_repeats, NULL);
    g_hash_table_foreach(by_loose_key, match_repeats, NULL);
    for (Kin kin = 0; kin < KIN_COUNT; kin++)
        match_kin(series, kin, SIDE_COUNT, true);
    for (guint side = 0; side < SIDE_COUNT; side++)
        match_kin(series, KIN_SHAPE, side, true);
    for (Kin kin = 0; kin < KIN_COUNT; kin++)
        match_kin(series, kin, SIDE_COUNT, false);
}
