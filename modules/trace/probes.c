#include "modules/trace/probes.h"

#include "modules/profile/calls.h"

#include <math.h>

/* Some minutes of them. Past it, only events tell. */
enum { MAX_SAMPLES = 1000 * 1000 };

typedef enum { OWNER_UNKNOWN, OWNER_PROBE, OWNER_PAGE } Owner;

/* That a script was running. */
typedef struct {
    double at_us;
    Owner owner;
    guint probes, pages; /* how many of the signs before it are of each */
} Sign;

static Owner owner_of(const char *url)
{
    return !*url ? OWNER_UNKNOWN : g_str_has_prefix(url, CALLS_PROBE_SCHEME) ? OWNER_PROBE : OWNER_PAGE;
}

static void add_sign(GArray *signs, double at_us, Owner owner)
{
    if (owner != OWNER_UNKNOWN)
        g_array_append_vals(signs, &(Sign){.at_us = at_us, .owner = owner}, 1);
}

static void add_samples(GArray *signs, const Profile *profile)
{
    double start_us, end_us;
    profile_span(profile, &start_us, &end_us);
    Strip *strip = strip_new(-INFINITY, INFINITY, 1);
    profile_write(profile, strip, false);
    g_autoptr(CallTree) tree = strip_finish(strip, end_us);
    g_autofree Owner *owners = g_new0(Owner, tree->nodes->len);
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        const CallNode *node = tree_node(tree, i);
        owners[i] = *node->url ? owner_of(node->url) : owners[node->parent];
    }
    for (guint i = 0; i < tree->samples->len; i++) {
        CallSample sample = g_array_index(tree->samples, CallSample, i);
        add_sign(signs, sample.at_us, owners[sample.node]);
    }
}

static int by_time(const void *left, const void *right)
{
    const Sign *a = left, *b = right;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

/* In order of time, and closed by one that is after all. */
static GArray *find_signs(const Intake *intake, const Track *track, const Profile *profile)
{
    GArray *signs = g_array_new(false, false, sizeof(Sign));
    for (guint i = 0; i < track->slices->len; i++) {
        const Slice *slice = &g_array_index(track->slices, Slice, i);
        add_sign(signs, slice->start_us, owner_of(intake_label(intake, slice)->url));
    }
    if (profile && profile_sample_count(profile) <= MAX_SAMPLES)
        add_samples(signs, profile);
    add_sign(signs, INFINITY, OWNER_PAGE);
    g_array_sort(signs, by_time);
    for (guint i = 1; i < signs->len; i++) {
        Sign *sign = &g_array_index(signs, Sign, i);
        sign->probes = sign[-1].probes + (sign[-1].owner == OWNER_PROBE);
        sign->pages = sign[-1].pages + (sign[-1].owner == OWNER_PAGE);
    }
    return signs;
}

static const Sign *first_from(const GArray *signs, double at_us)
{
    guint low = 0;
    for (guint high = signs->len - 1; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(signs, Sign, middle).at_us < at_us)
            low = middle + 1;
        else
            high = middle;
    }
    return &g_array_index(signs, Sign, low);
}

void probes_mark(const Intake *intake, Track *track, const Profile *profile)
{
    g_autoptr(GArray) signs = find_signs(intake, track, profile);
    double until_us = -INFINITY;
    for (guint i = 0; i < track->slices->len; i++) {
        Slice *slice = &g_array_index(track->slices, Slice, i);
        const Label *label = intake_label(intake, slice);
        if (label->role == ROLE_NONE || label->role == ROLE_WAIT || label->activity != ACTIVITY_SCRIPT)
            continue;
        const Sign *first = first_from(signs, slice->start_us), *after = first_from(signs, slice->end_us);
        if (after->probes > first->probes && after->pages == first->pages)
            until_us = MAX(until_us, slice->end_us);
        slice->is_probe = slice->end_us <= until_us;
    }
}
