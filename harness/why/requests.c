#include "harness/why/requests.h"

#include "base/budget.h"
#include "base/samples.h"
#include "base/url.h"
#include "harness/why/kinship.h"

#include <math.h>

/* The chance that noise passes one of the tests, shared among all the requests that take it. The LCP's image, which
 * anyone would look at first, has as much to itself. */
static const double risk = 0.01;

enum { LEAST_SHIFT_MS = 30 };

typedef struct {
    const Variant *variants[SIDE_COUNT];
    const RunRequest **images[SIDE_COUNT]; /* the LCP's of each round */
    GHashTable *fickle;                    /* from source_of to how many of its series are not steady */
    double risk_each;
    bool with_times;
} Study;

static double bytes_of(const RunRequest *request)
{
    return request->status && !isnan(request->end_ms) ? (double)request->transfer_bytes : NAN;
}

static double start_of(const RunRequest *request)
{
    return request->start_ms;
}

static double end_of(const RunRequest *request)
{
    return request->end_ms;
}

static const Sighting *sighting_at(const Series *series, guint index)
{
    return &g_array_index(series->sightings, Sighting, index);
}

/* Candidate less base, in each round that has both. */
static GArray *differences_of(const Series *base, double (*value_of)(const RunRequest *))
{
    GArray *differences = samples_new();
    for (guint b = 0, c = 0; b < base->sightings->len && c < base->match->sightings->len;) {
        const Sighting *before = sighting_at(base, b), *after = sighting_at(base->match, c);
        if (before->round == after->round)
            samples_add(differences, value_of(after->request) - value_of(before->request));
        b += before->round <= after->round;
        c += after->round <= before->round;
    }
    return differences;
}

/* The mean, or 0 if it may be chance. */
static double sure_mean(const GArray *differences, double step, double own_risk)
{
    Paired paired = paired_sum_up((const double *)differences->data, differences->len, step);
    Difference difference = paired_difference(paired, own_risk);
    return difference.low > 0 || difference.high < 0 ? difference.delta : 0;
}

/* A file's size hardly varies, so even one pair tells. */
static double growth_of(const Series *base, double own_risk)
{
    g_autoptr(GArray) differences = differences_of(base, bytes_of);
    double bytes = samples_median(differences);
    if (!(fabs(bytes) >= SERIES_HEADER_BYTES) || 2 * differences->len <= base->sightings->len)
        return 0;
    double spread_bytes = samples_quantile(differences, 0.9) - samples_quantile(differences, 0.1);
    bool is_exact = spread_bytes <= fmax(SERIES_HEADER_BYTES / 5.0, fabs(bytes) / 50);
    return is_exact ? bytes : sure_mean(differences, 0, own_risk);
}

static double shift_of(const Series *base, double (*time_of)(const RunRequest *), double own_risk)
{
    g_autoptr(GArray) differences = differences_of(base, time_of);
    double ms = sure_mean(differences, VERDICT_PAINT_STEP_MS, own_risk);
    return fabs(ms) >= LEAST_SHIFT_MS ? ms : 0;
}

static char *source_of(const Series *series)
{
    g_autofree char *origin = url_origin(series->face->url);
    return g_strdup_printf("%s %s", origin ? origin : "", series->face->type ? series->face->type : "");
}

/* Where a source's requests come and go, one of them may by luck be in every load of one build and none of the other.
 */
static bool is_luck(const Study *study, const Series *series)
{
    g_autofree char *source = source_of(series);
    guint fickle = GPOINTER_TO_UINT(g_hash_table_lookup(study->fickle, source));
    return fickle * pow(0.25, series->sightings->len) > risk / 10;
}

static RequestSide side_of(const Study *study, const Series *series, guint side)
{
    if (!series)
        return (RequestSide){0};
    g_autoptr(GArray) starts = samples_new(), ends = samples_new();
    guint count = series->sightings->len, before_lcp = 0, as_lcp = 0;
    for (guint i = 0; i < count; i++) {
        const Sighting *seen = sighting_at(series, i);
        samples_add(starts, seen->request->start_ms);
        samples_add(ends, seen->request->end_ms);
        before_lcp += seen->request->start_ms < variant_sample(study->variants[side], seen->round)->metrics[METRIC_LCP];
        as_lcp += seen->request == study->images[side][seen->round];
    }
    return (RequestSide){series->face,         series->bytes,          samples_median(starts),
                         samples_median(ends), 2 * before_lcp > count, 2 * as_lcp > count};
}

/* One of the two may be NULL. */
static void examine(const Study *study, GArray *changes, const Series *base, const Series *candidate)
{
    RequestChange change = {0};
    if ((base && !base->is_steady) || (candidate && !candidate->is_steady))
        return;
    change.sides[SIDE_BASE] = side_of(study, base, SIDE_BASE);
    change.sides[SIDE_CANDIDATE] = side_of(study, candidate, SIDE_CANDIDATE);
    change.is_lcp = change.sides[SIDE_BASE].is_lcp || change.sides[SIDE_CANDIDATE].is_lcp;
    if (base && candidate) {
        double own_risk = change.is_lcp ? risk : study->risk_each;
        change.growth_bytes = growth_of(base, own_risk);
        change.shift_ms = study->with_times ? shift_of(base, start_of, own_risk) : 0;
        /* A larger file that ends later is not thereby delayed. */
        change.resized_end_ms = study->with_times && change.growth_bytes != 0 ? shift_of(base, end_of, own_risk) : 0;
        change.shift_is_of_end = study->with_times && change.shift_ms == 0 && change.growth_bytes == 0;
        change.shift_ms = change.shift_is_of_end ? shift_of(base, end_of, own_risk) : change.shift_ms;
        if (change.growth_bytes == 0 && change.shift_ms == 0)
            return;
    } else {
        if (is_luck(study, base ? base : candidate))
            return;
        change.growth_bytes = base ? -base->bytes : candidate->bytes;
    }
    change.name = kinship_name(request_change_face(&change));
    g_array_append_val(changes, change);
}

static int rank_of(const RequestChange *change)
{
    return change->is_lcp ? 0 : 1 + 2 * !request_change_is_before_lcp(change) + !request_change_in_size(change);
}

/* Of those that only moved, the earliest goes first: it may have moved the others. */
static int by_importance(const void *left, const void *right)
{
    const RequestChange *a = left, *b = right;
    double order = rank_of(a) - rank_of(b);
    if (order == 0)
        order = fabs(b->growth_bytes) - fabs(a->growth_bytes);
    if (order == 0)
        order = fmin(a->sides[SIDE_BASE].start_ms, a->sides[SIDE_CANDIDATE].start_ms) -
                fmin(b->sides[SIDE_BASE].start_ms, b->sides[SIDE_CANDIDATE].start_ms);
    return (order > 0) - (order < 0);
}

static bool is_gate(const Variant *variant, const Series *series)
{
    guint count = 0;
    for (guint i = 0; series && i < series->sightings->len; i++) {
        const Sighting *seen = sighting_at(series, i);
        const Run *run = variant_sample(variant, seen->round)->run;
        count += seen->request->start_ms == run->rows_ms[ROW_GATE_START] &&
                 g_strcmp0(seen->request->url, run->gate_url) == 0;
    }
    return 10 * count >= 9 * variant->samples->len;
}

static void prepare(Study *study, guint side, const GPtrArray *all)
{
    const Variant *variant = study->variants[side];
    study->images[side] = g_new(const RunRequest *, variant->samples->len);
    for (guint round = 0; round < variant->samples->len; round++)
        study->images[side][round] = sample_lcp_request(variant_sample(variant, round));
    for (guint i = 0; i < all->len; i++) {
        if (((const Series *)all->pdata[i])->is_steady)
            continue;
        char *source = source_of(all->pdata[i]);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(study->fickle, source));
        g_hash_table_insert(study->fickle, source, GUINT_TO_POINTER(count + 1));
    }
}

static void clear_change(void *change)
{
    g_free(((RequestChange *)change)->name);
}

GArray *request_changes_find(const Variant *base, const Variant *candidate, bool with_times, bool *same_gate)
{
    g_autoptr(GHashTable) fickle = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    Study study = {.variants = {base, candidate}, .fickle = fickle, .with_times = with_times};
    GPtrArray *series[SIDE_COUNT];
    series_match(study.variants, series);
    for (guint side = 0; side < SIDE_COUNT; side++)
        prepare(&study, side, series[side]);
    guint matched = 1;
    for (guint i = 0; i < series[SIDE_BASE]->len; i++) {
        const Series *one = series[SIDE_BASE]->pdata[i];
        matched += one->is_steady && one->match;
    }
    study.risk_each = risk / matched;

    GArray *changes = g_array_new(FALSE, FALSE, sizeof(RequestChange));
    g_array_set_clear_func(changes, clear_change);
    *same_gate = false;
    for (guint i = 0; i < series[SIDE_BASE]->len; i++) {
        const Series *one = series[SIDE_BASE]->pdata[i];
        examine(&study, changes, one, one->match);
        *same_gate |= is_gate(base, one) && is_gate(candidate, one->match);
    }
    for (guint i = 0; i < series[SIDE_CANDIDATE]->len; i++)
        if (!((const Series *)series[SIDE_CANDIDATE]->pdata[i])->match)
            examine(&study, changes, NULL, series[SIDE_CANDIDATE]->pdata[i]);
    g_array_sort(changes, by_importance);
    for (guint side = 0; side < SIDE_COUNT; side++) {
        g_free(study.images[side]);
        g_ptr_array_unref(series[side]);
    }
    return changes;
}

const char *request_change_in_size(const RequestChange *change)
{
    if (!change->sides[SIDE_BASE].request || !change->sides[SIDE_CANDIDATE].request)
        return change->sides[SIDE_BASE].request ? "removed" : "added";
    return change->growth_bytes > 0 ? "grown" : change->growth_bytes < 0 ? "shrunk" : NULL;
}

const char *request_change_in_time(const RequestChange *change)
{
    return change->shift_ms > 0 ? "delayed" : change->shift_ms < 0 ? "earlier" : NULL;
}

bool request_change_is_before_lcp(const RequestChange *change)
{
    return change->sides[SIDE_BASE].before_lcp || change->sides[SIDE_CANDIDATE].before_lcp;
}

const RunRequest *request_change_face(const RequestChange *change)
{
    return change->sides[change->sides[SIDE_CANDIDATE].request ? SIDE_CANDIDATE : SIDE_BASE].request;
}
