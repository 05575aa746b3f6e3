#include "harness/replay/divergence.h"

#include "harness/replay/timeline.h"
#include "recorder/waterfall.h"

#include <math.h>

enum { MAX_STEPS_BACK = 32 };

typedef struct {
    const Track *track; /* NULL for none */
    Moment moment;
} Point;

const char *cause_name(Cause cause)
{
    static const char *const names[] = {"unknown", "network", "server", "cpu", "only-in-field", "only-in-replay"};
    return names[cause];
}

static double at_ms(Point point, Side side)
{
    return point.track->at_ms[side][point.moment];
}

static double drift_ms(Point point)
{
    return at_ms(point, SIDE_REPLAY) - at_ms(point, SIDE_FIELD);
}

/* How long the phase that ends at `point` took. */
static double phase_ms(Point point, Side side)
{
    double before = point.moment == MOMENT_START ? 0 : point.track->at_ms[side][point.moment - 1];
    return at_ms(point, side) - before;
}

static bool is_one_sided(const Track *track)
{
    return isnan(drift_ms((Point){track, MOMENT_START}));
}

/* Nothing after this can have moved a row. */
static double horizon_ms(const double rows_ms[ROW_COUNT])
{
    return fmax(fmax(rows_ms[ROW_LCP], rows_ms[ROW_DOCUMENT_END]), rows_ms[ROW_GATE_START] + rows_ms[ROW_GATE_TTFB]);
}

static Point first_parting(const GArray *tracks, const double horizons_ms[SIDE_COUNT], double margin_ms)
{
    Point first = {0};
    double first_ms = INFINITY;
    for (guint i = 0; i < tracks->len; i++) {
        const Track *track = &g_array_index(tracks, Track, i);
        if (!track->usual[SIDE_FIELD] && !track->usual[SIDE_REPLAY])
            continue;
        for (Point point = {track, 0}; point.moment < MOMENT_COUNT; point.moment++) {
            double field = at_ms(point, SIDE_FIELD), replay = at_ms(point, SIDE_REPLAY);
            bool parts = is_one_sided(track) || fabs(replay - field) > margin_ms;
            bool matters = field <= horizons_ms[SIDE_FIELD] || replay <= horizons_ms[SIDE_REPLAY];
            if (parts && matters && fmin(field, replay) < first_ms) {
                first = point;
                first_ms = fmin(field, replay);
            }
        }
    }
    return first;
}

/* The phase, up to `point`, that added most to its drift. */
static Point largest_phase(Point point)
{
    Point largest = point;
    double most = 0;
    for (Point phase = {point.track, 0}; phase.moment <= point.moment; phase.moment++) {
        double share = (phase_ms(phase, SIDE_REPLAY) - phase_ms(phase, SIDE_FIELD)) / drift_ms(point);
        if (share > most) {
            most = share;
            largest = phase;
        }
    }
    return largest;
}

/* The arrival before `start`, on both sides, that already had most of its drift; no track if there is none. */
static Point late_before(const GArray *tracks, Point start)
{
    Point latest = {0};
    double most = 0.5;
    for (guint i = 0; i < tracks->len; i++) {
        for (Point point = {&g_array_index(tracks, Track, i), MOMENT_FIRST_BYTE}; point.moment < MOMENT_COUNT;
             point.moment++) {
            double share = drift_ms(point) / drift_ms(start);
            if (share > most && at_ms(point, SIDE_FIELD) <= at_ms(start, SIDE_FIELD) &&
                at_ms(point, SIDE_REPLAY) <= at_ms(start, SIDE_REPLAY)) {
                most = share;
                latest = point;
            }
        }
    }
    return latest;
}

static Point trace_back(const GArray *tracks, Point point)
{
    Point phase = largest_phase(point);
    for (int step = 0; step < MAX_STEPS_BACK && phase.moment == MOMENT_START; step++) {
        Point earlier = late_before(tracks, phase);
        if (!earlier.track)
            break;
        phase = largest_phase(earlier);
    }
    return phase;
}

static Cause cause_of(Point phase)
{
    if (is_one_sided(phase.track))
        return phase.track->usual[SIDE_FIELD] ? CAUSE_ONLY_IN_FIELD : CAUSE_ONLY_IN_REPLAY;
    if (phase.moment == MOMENT_START)
        return CAUSE_CPU;
    double by_server = phase.track->server_ms[SIDE_REPLAY] - phase.track->server_ms[SIDE_FIELD];
    double in_all = phase_ms(phase, SIDE_REPLAY) - phase_ms(phase, SIDE_FIELD);
    return phase.moment == MOMENT_FIRST_BYTE && by_server / in_all > 0.5 ? CAUSE_SERVER : CAUSE_NETWORK;
}

static Divergence at_request(Point phase)
{
    static const char *const phases[MOMENT_COUNT] = {"start", "connect", "wait", "download"};
    static const char *const verbs[MOMENT_COUNT] = {"started at", "had a connection in", "waited", "downloaded in"};
    const RunRequest *request = phase.track->request;
    Divergence found = {cause_of(phase),
                        request,
                        phases[phase.moment],
                        phase_ms(phase, SIDE_FIELD),
                        phase_ms(phase, SIDE_REPLAY),
                        NULL};
    if (is_one_sided(phase.track))
        found.summary =
            g_strdup_printf("only the %s requested %s %s", found.cause == CAUSE_ONLY_IN_FIELD ? "field" : "replay",
                            request->method, request->url);
    else
        found.summary = g_strdup_printf("%s %s %s %.0f ms in the field and %.0f ms in the replay: %s time explains it",
                                        request->method, request->url, verbs[phase.moment], found.field_ms,
                                        found.replay_ms, found.cause == CAUSE_CPU ? "CPU" : cause_name(found.cause));
    return found;
}

static Divergence at_paint(const GArray *tracks, Row paint, double field_ms, double replay_ms)
{
    const RunRequest *last = NULL;
    double last_ms = -INFINITY;
    for (guint i = 0; i < tracks->len; i++) {
        const Track *track = &g_array_index(tracks, Track, i);
        double end_ms = track->at_ms[SIDE_FIELD][MOMENT_END];
        if (track->usual[SIDE_FIELD] && end_ms > last_ms && end_ms <= field_ms) {
            last = track->request;
            last_ms = end_ms;
        }
    }
    char *summary =
        g_strdup_printf("the requests agree, but the %s came at %.0f ms in the field and %.0f ms in the "
                        "replay: CPU time after %s explains it",
                        paint == ROW_LCP ? "LCP" : "FCP", field_ms, replay_ms, last ? last->url : "the last request");
    return (Divergence){CAUSE_CPU, last, "paint", field_ms, replay_ms, summary};
}

static Divergence locate(const Archive *archive, const GPtrArray *runs, double margin_ms)
{
    g_autoptr(GArray) tracks = timeline_align(archive, runs);
    double replay_ms[ROW_COUNT];
    waterfall_medians(runs, replay_ms);
    const double horizons_ms[SIDE_COUNT] = {horizon_ms(archive->field_ms), horizon_ms(replay_ms)};
    Point first = first_parting(tracks, horizons_ms, margin_ms);
    if (first.track)
        return at_request(is_one_sided(first.track) ? first : trace_back(tracks, first));

    static const Row paints[] = {ROW_LCP, ROW_FCP};
    for (size_t i = 0; i < G_N_ELEMENTS(paints); i++)
        if (fabs(replay_ms[paints[i]] - archive->field_ms[paints[i]]) > margin_ms)
            return at_paint(tracks, paints[i], archive->field_ms[paints[i]], replay_ms[paints[i]]);
    return (Divergence){CAUSE_UNKNOWN,
                        NULL,
                        NULL,
                        NAN,
                        NAN,
                        g_strdup("the requests and the paints agree, so the two sides may have chosen different "
                                 "gates; name one with record --gate")};
}

Divergence *divergence_find(const Archive *archive, const GPtrArray *runs, double margin_ms)
{
    if (archive->runs->len == 0)
        return NULL;
    Divergence found = locate(archive, runs, margin_ms);
    return g_memdup2(&found, sizeof found);
}

void divergence_free(Divergence *divergence)
{
    if (!divergence)
        return;
    g_free(divergence->summary);
    g_free(divergence);
}
