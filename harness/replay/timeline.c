#include "harness/replay/timeline.h"

#include "archives/request.h"
#include "base/samples.h"

#include <math.h>

/* The nth request with one key, in every run that made it. */
typedef struct {
    GPtrArray *requests[SIDE_COUNT]; /* const RunRequest * */
    const Entry *entry;              /* NULL if the archive has none */
} Match;

typedef struct {
    const Archive *archive;
    GPtrArray *matches; /* Match *, owned */
    GHashTable *by_key; /* key -> GPtrArray of Match *, by occurrence */
} Matcher;

static void free_match(void *data)
{
    Match *match = data;
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_ptr_array_unref(match->requests[side]);
    g_free(match);
}

/* How many requests of `series` came before this one, as counted in `seen`. */
static guint next_occurrence(GHashTable *seen, GPtrArray *series)
{
    guint occurrence = GPOINTER_TO_UINT(g_hash_table_lookup(seen, series));
    g_hash_table_insert(seen, series, GUINT_TO_POINTER(occurrence + 1));
    return occurrence;
}

static void add_run(Matcher *matcher, Side side, const Run *run)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->requests->len; i++) {
        RunRequest *request = &g_array_index(run->requests, RunRequest, i);
        g_autofree char *key = request_key(matcher->archive, request->method, request->url);
        GPtrArray *series = g_hash_table_lookup(matcher->by_key, key);
        if (!series) {
            series = g_ptr_array_new();
            g_hash_table_insert(matcher->by_key, g_steal_pointer(&key), series);
        }
        guint occurrence = next_occurrence(seen, series);
        if (occurrence == series->len) {
            Match *match = g_new0(Match, 1);
            *match = (Match){.requests = {g_ptr_array_new(), g_ptr_array_new()}};
            g_ptr_array_add(series, match);
            g_ptr_array_add(matcher->matches, match);
        }
        g_ptr_array_add(((Match *)series->pdata[occurrence])->requests[side], request);
    }
}

static void add_entries(Matcher *matcher)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < matcher->archive->entries->len; i++) {
        const Entry *entry = matcher->archive->entries->pdata[i];
        g_autofree char *key = request_key(matcher->archive, entry->method, entry->url);
        GPtrArray *series = g_hash_table_lookup(matcher->by_key, key);
        guint occurrence = series ? next_occurrence(seen, series) : 0;
        if (series && occurrence < series->len)
            ((Match *)series->pdata[occurrence])->entry = entry;
    }
    /* Once the recorded answers are used up, the last one repeats. */
    GHashTableIter all;
    g_hash_table_iter_init(&all, matcher->by_key);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const GPtrArray *series = value;
        for (guint i = 1; i < series->len; i++)
            if (!((Match *)series->pdata[i])->entry)
                ((Match *)series->pdata[i])->entry = ((Match *)series->pdata[i - 1])->entry;
    }
}

static double median_at(const GPtrArray *requests, size_t offset)
{
    g_autoptr(GArray) values = samples_new();
    for (guint i = 0; i < requests->len; i++)
        samples_add(values, G_STRUCT_MEMBER(double, requests->pdata[i], offset));
    return samples_median(values);
}

static Track track_of(const Match *match, const GPtrArray *const runs[SIDE_COUNT], double static_ms)
{
    static const size_t moments[MOMENT_COUNT] = {offsetof(RunRequest, start_ms), offsetof(RunRequest, sent_ms),
                                                 offsetof(RunRequest, first_byte_ms), offsetof(RunRequest, end_ms)};
    Track track = {0};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const GPtrArray *requests = match->requests[side];
        if (!track.request && requests->len)
            track.request = requests->pdata[0];
        track.usual[side] = requests->len * 2 > runs[side]->len;
        for (Moment moment = 0; moment < MOMENT_COUNT; moment++)
            track.at_ms[side][moment] = median_at(requests, moments[moment]);
    }
    const Entry *entry = match->entry;
    bool from_dist = !entry || (entry->build_path && !entry->is_page && !isnan(static_ms));
    track.server_ms[SIDE_FIELD] = median_at(match->requests[SIDE_FIELD], offsetof(RunRequest, server_ms));
    track.server_ms[SIDE_REPLAY] = from_dist ? static_ms : entry->server_ms;
    return track;
}

GArray *timeline_align(const Archive *archive, const GPtrArray *runs)
{
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(free_match);
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    Matcher matcher = {archive, matches, by_key};
    const GPtrArray *const sides[SIDE_COUNT] = {archive->runs, runs};
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (guint i = 0; i < sides[side]->len; i++)
            add_run(&matcher, side, sides[side]->pdata[i]);
    add_entries(&matcher);

    double static_ms = samples_median(archive->static_server_ms);
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(Track));
    for (guint i = 0; i < matches->len; i++) {
        Track track = track_of(matches->pdata[i], sides, static_ms);
        g_array_append_val(tracks, track);
    }
    return tracks;
}
