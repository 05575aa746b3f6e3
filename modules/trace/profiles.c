#include "modules/trace/profiles.h"

#include <math.h>

enum { NO_ID = -1 };

typedef struct {
    const char *name, *url;
    int32_t id, parent, line, column;
    bool has_script;
} Node;

typedef struct {
    int32_t child, parent;
} Edge;

typedef struct {
    int32_t node;
    float delta_us;
} Sample;

typedef struct {
    double at_us;
    guint first, count; /* in Profile.samples */
} Chunk;

struct Profile {
    const Track *track; /* NULL until its Profile event */
    double start_us;    /* NAN until then too */
    double end_us;      /* NAN unless it says */
    double length_us;   /* to its last sample */
    bool is_damaged;
    GArray *nodes, *edges, *samples, *chunks;
};

struct Profiles {
    GHashTable *by_key;
    GPtrArray *all;
    GStringChunk *texts;
    GString *scratch;
};

static void free_profile(void *data)
{
    Profile *profile = data;
    g_array_unref(profile->nodes);
    g_array_unref(profile->edges);
    g_array_unref(profile->samples);
    g_array_unref(profile->chunks);
    g_free(profile);
}

Profiles *profiles_new(void)
{
    Profiles *profiles = g_new(Profiles, 1);
    *profiles = (Profiles){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           g_ptr_array_new_with_free_func(free_profile), g_string_chunk_new(4096), g_string_new(NULL)};
    return profiles;
}

void profiles_free(Profiles *profiles)
{
    g_hash_table_unref(profiles->by_key);
    g_ptr_array_unref(profiles->all);
    g_string_chunk_free(profiles->texts);
    g_string_free(profiles->scratch, true);
    g_free(profiles);
}

/* --- Taking the events */

static int32_t natural(double number)
{
    return number >= 0 && number <= INT32_MAX ? (int32_t)number : NO_ID;
}

static void read_call_frame(Profiles *profiles, Span frame, Node *node)
{
    for (Span rest = frame, name, value; scan_next_member(&rest, &name, &value);) {
        if (scan_is(name, "functionName"))
            node->name = g_string_chunk_insert(profiles->texts, scan_text(value, profiles->scratch));
        else if (scan_is(name, "url"))
            node->url = g_string_chunk_insert_const(profiles->texts, scan_text(value, profiles->scratch));
        else if (scan_is(name, "lineNumber"))
            node->line = natural(scan_number(value));
        else if (scan_is(name, "columnNumber"))
            node->column = natural(scan_number(value));
        else if (scan_is(name, "scriptId"))
            node->has_script = scan_number(value) > 0;
    }
}

static void read_node(Profiles *profiles, Profile *profile, Span object)
{
    Node node = {"", "", NO_ID, NO_ID, -1, -1, false};
    Span children = {"", 0};
    for (Span rest = object, name, value; scan_next_member(&rest, &name, &value);) {
        if (scan_is(name, "callFrame"))
            read_call_frame(profiles, value, &node);
        else if (scan_is(name, "id"))
            node.id = natural(scan_number(value));
        else if (scan_is(name, "parent"))
            node.parent = natural(scan_number(value));
        else if (scan_is(name, "children"))
            children = value;
    }
    if (node.id == NO_ID)
        return;
    g_array_append_val(profile->nodes, node);
    for (double child; scan_next_number(&children, &child);)
        g_array_append_vals(profile->edges, &(Edge){natural(child), node.id}, 1);
}

static void read_samples(Profile *profile, Span ids, Span deltas, double at_us)
{
    Chunk chunk = {isnan(at_us) ? 0 : at_us, profile->samples->len, 0};
    Sample batch[256];
    guint held = 0;
    double id, delta_us;
    while (scan_next_number(&ids, &id)) {
        if (!scan_next_number(&deltas, &delta_us) || isnan(delta_us)) {
            profile->is_damaged = true;
            break;
        }
        batch[held++] = (Sample){natural(id), (float)delta_us};
        profile->length_us += (float)delta_us;
        if (held == G_N_ELEMENTS(batch)) {
            g_array_append_vals(profile->samples, batch, held);
            held = 0;
        }
    }
    g_array_append_vals(profile->samples, batch, held);
    chunk.count = profile->samples->len - chunk.first;
    if (chunk.count)
        g_array_append_val(profile->chunks, chunk);
}

typedef struct {
    Span inner, nodes, ids, deltas, start, end;
} Parts;

static void find_parts(Span object, Parts *parts)
{
    for (Span rest = object, name, value; scan_next_member(&rest, &name, &value);) {
        Span *into = scan_is(name, "cpuProfile")   ? &parts->inner
                     : scan_is(name, "nodes")      ? &parts->nodes
                     : scan_is(name, "samples")    ? &parts->ids
                     : scan_is(name, "timeDeltas") ? &parts->deltas
                     : scan_is(name, "startTime")  ? &parts->start
                     : scan_is(name, "endTime")    ? &parts->end
                                                   : NULL;
        if (into)
            *into = value;
    }
}

static Profile *find_profile(Profiles *profiles, const Track *track, const Event *event)
{
    g_autofree char *key =
        scan_is(event->name, "\"CpuProfile\"")
            ? g_strdup_printf("%u", profiles->all->len)
            : g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, track->pid, scan_id(event->id));
    Profile *profile = g_hash_table_lookup(profiles->by_key, key);
    if (profile || profiles->all->len == INTAKE_MAX_THREADS)
        return profile;
    profile = g_new(Profile, 1);
    *profile = (Profile){.start_us = NAN,
                         .end_us = NAN,
                         .nodes = g_array_new(false, false, sizeof(Node)),
                         .edges = g_array_new(false, false, sizeof(Edge)),
                         .samples = g_array_new(false, false, sizeof(Sample)),
                         .chunks = g_array_new(false, false, sizeof(Chunk))};
    g_ptr_array_add(profiles->all, profile);
    g_hash_table_insert(profiles->by_key, g_steal_pointer(&key), profile);
    return profile;
}

bool profiles_add(Profiles *profiles, const Track *track, const Event *event, GError **error)
{
    Parts parts = {0};
    find_parts(scan_member(event->args, "data"), &parts);
    if (!parts.inner.length && !parts.start.length && !parts.end.length && !event->id.length)
        return true;
    find_parts(parts.inner, &parts);
    Profile *profile = find_profile(profiles, track, event);
    if (!profile)
        return error_set(error, "it has more than %d profiles: trace one page", INTAKE_MAX_THREADS);
    double at_us = scan_number(event->ts), start_us = scan_number(parts.start);
    if (!scan_is(event->name, "\"ProfileChunk\"")) {
        profile->track = track;
        profile->start_us = isnan(start_us) ? at_us : start_us;
    }
    profile->end_us = fmax(profile->end_us, scan_number(parts.end));
    for (Span rest = parts.nodes, value; scan_next_item(&rest, &value);)
        read_node(profiles, profile, value);
    read_samples(profile, parts.ids, parts.deltas, at_us);
    return true;
}

/* --- Giving them back */

static int by_chunk_time(const void *left, const void *right)
{
    const Chunk *a = left, *b = right;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

guint profile_sample_count(const Profile *profile)
{
    return profile->samples->len;
}

void profile_span(const Profile *profile, double *start_us, double *end_us)
{
    *start_us = profile->start_us;
    *end_us = fmax(profile->start_us + fmax(profile->length_us, 0), profile->end_us);
}

GHashTable *profiles_by_track(Profiles *profiles, GPtrArray *warnings)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    guint unusable = 0, passed_over = 0;
    for (guint i = 0; i < profiles->all->len; i++) {
        Profile *profile = profiles->all->pdata[i];
        bool is_usable = !profile->is_damaged && !isnan(profile->start_us) && profile->nodes->len;
        unusable += !is_usable && (profile->samples->len || profile->is_damaged);
        if (!is_usable || !profile->samples->len)
            continue;
        g_array_sort(profile->chunks, by_chunk_time);
        const Profile *rival = g_hash_table_lookup(chosen, profile->track);
        passed_over += rival != NULL;
        if (!rival || rival->length_us < profile->length_us)
            g_hash_table_insert(chosen, (void *)profile->track, profile);
    }
    if (unusable)
        g_ptr_array_add(warnings, g_strdup_printf("JavaScript profiles that lack their start, their calls or their "
                                                  "times are left out: %u.",
                                                  unusable));
    if (passed_over)
        g_ptr_array_add(warnings, g_strdup("A thread has several JavaScript profiles; only its longest is shown."));
    return chosen;
}

/* Where each node went in the strip. */
typedef struct {
    const Profile *profile;
    Strip *strip;
    GHashTable *positions; /* from id to its position in profile->nodes, plus one */
    int32_t *parents;      /* ids, by position */
    uint32_t *indexes;     /* in the strip, by position */
    uint32_t unknown;      /* the index of the node for samples of no other; 0 until there is one */
    guint unknown_samples;
} Placing;

#define UNPLACED UINT32_MAX

static guint position_of(const Placing *placing, int32_t id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(placing->positions, GINT_TO_POINTER(id))) - 1;
}

/* Ancestors first. A node whose parent is missing, or in a loop, goes under the root. */
static void place_node(Placing *placing, guint position, GArray *path)
{
    for (; position != UNPLACED && placing->indexes[position] == UNPLACED;
         position = position_of(placing, placing->parents[position])) {
        placing->indexes[position] = 0;
        g_array_append_val(path, position);
    }
    uint32_t parent = position == UNPLACED ? 0 : placing->indexes[position];
    for (; path->len; g_array_set_size(path, path->len - 1)) {
        position = g_array_index(path, guint, path->len - 1);
        const Node *node = &g_array_index(placing->profile->nodes, Node, position);
        if (parent && g_str_equal(node->url, TRACE_STAND_IN_URL))
            parent = strip_add_node(
                placing->strip, (CallNode){.name = node->name, .url = "", .line = -1, .column = -1, .parent = parent});
        else if (placing->parents[position] != NO_ID || !g_str_equal(node->name, "(root)"))
            parent = strip_add_node(placing->strip, (CallNode){.name = node->name,
                                                               .url = node->url,
                                                               .line = node->line,
                                                               .column = node->column,
                                                               .has_script = node->has_script || *node->url,
                                                               .parent = parent});
        placing->indexes[position] = parent;
    }
}

static void place_nodes(Placing *placing)
{
    const Profile *profile = placing->profile;
    for (guint i = 0; i < profile->nodes->len; i++) {
        const Node *node = &g_array_index(profile->nodes, Node, i);
        g_hash_table_insert(placing->positions, GINT_TO_POINTER(node->id), GUINT_TO_POINTER(i + 1));
        placing->parents[i] = node->parent;
        placing->indexes[i] = UNPLACED;
    }
    for (guint i = 0; i < profile->edges->len; i++) {
        Edge edge = g_array_index(profile->edges, Edge, i);
        guint position = position_of(placing, edge.child);
        if (position != UNPLACED)
            placing->parents[position] = edge.parent;
    }
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < profile->nodes->len; i++)
        place_node(placing, i, path);
}

static uint32_t index_of(Placing *placing, int32_t id)
{
    guint position = position_of(placing, id);
    if (position != UNPLACED)
        return placing->indexes[position];
    if (!placing->unknown_samples++)
        placing->unknown = strip_add_state(placing->strip, "(unknown)");
    return placing->unknown;
}

static int by_sample_time(const void *left, const void *right)
{
    const CallSample *a = left, *b = right;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

guint profile_write(const Profile *profile, Strip *strip, bool is_thinned)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    g_autofree int32_t *parents = g_new(int32_t, profile->nodes->len);
    g_autofree uint32_t *indexes = g_new(uint32_t, profile->nodes->len);
    Placing placing = {profile, strip, positions, parents, indexes, 0, 0};
    place_nodes(&placing);

    /* V8 takes samples on two threads, so a delta can be negative. */
    g_autoptr(GArray) unsorted = g_array_new(false, false, sizeof(CallSample));
    double at_us = profile->start_us;
    for (guint i = 0; i < profile->chunks->len; i++) {
        Chunk chunk = g_array_index(profile->chunks, Chunk, i);
        for (guint j = chunk.first; j < chunk.first + chunk.count; j++) {
            Sample sample = g_array_index(profile->samples, Sample, j);
            at_us += sample.delta_us;
            if (is_thinned)
                strip_add_sample(strip, at_us, index_of(&placing, sample.node));
            else
                g_array_append_vals(unsorted, &(CallSample){at_us, index_of(&placing, sample.node)}, 1);
        }
    }
    g_array_sort(unsorted, by_sample_time);
    for (guint i = 0; i < unsorted->len; i++)
        strip_add_sample(strip, g_array_index(unsorted, CallSample, i).at_us,
                         g_array_index(unsorted, CallSample, i).node);
    return placing.unknown_samples;
}
