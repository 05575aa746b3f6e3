/* Reads a .cpuprofile straight from its text, as jansson's tree would be twenty times the size. */
#include "modules/profile/tree.h"
#include "modules/trace/scan.h"

#include <math.h>
#include <string.h>

enum { NO_ID = -1, MAX_LAST_GAPS = 10 };
#define NOWHERE UINT32_MAX

/* A node, as the file has it. */
typedef struct {
    CallNode node; /* its parent is an entry, or NOWHERE */
    int32_t id, parent_id, hits;
    uint32_t index; /* in the tree; NOWHERE until it is placed */
} Entry;

typedef struct {
    uint32_t parent;
    int32_t child_id;
} Edge;

typedef struct {
    CallTree *tree;
    Span rest;
    bool is_nested;
    Span samples, deltas, timestamps, start, end;
    GArray *entries, *edges;
    GHashTable *by_id; /* to an entry, plus one */
    GString *scratch;
} Reading;

static Entry *entry_at(const Reading *reading, uint32_t index)
{
    return &g_array_index(reading->entries, Entry, index);
}

static uint32_t find_entry(const Reading *reading, int32_t id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(reading->by_id, GINT_TO_POINTER(id))) - 1;
}

static int32_t natural(double number)
{
    return number >= 0 && number <= INT32_MAX && number == floor(number) ? (int32_t)number : NO_ID;
}

/* --- The text */

static int by_line(const void *left, const void *right)
{
    const LineTicks *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

static void read_ticks(CallTree *tree, Span list, CallNode *node)
{
    node->first_tick = tree->ticks->len;
    for (Span item; scan_next_item(&list, &item);) {
        int32_t line = natural(scan_number(scan_member(item, "line")));
        int32_t count = natural(scan_number(scan_member(item, "ticks")));
        if (line > 0 && count > 0)
            g_array_append_vals(tree->ticks, &(LineTicks){(uint32_t)line - 1, (uint32_t)count}, 1);
    }
    node->tick_count = tree->ticks->len - node->first_tick;
    if (node->tick_count)
        qsort(&g_array_index(tree->ticks, LineTicks, node->first_tick), node->tick_count, sizeof(LineTicks), by_line);
}

/* The nested form counts from 1. */
static int32_t read_position(const Reading *reading, Span value)
{
    return natural(scan_number(value) - reading->is_nested);
}

static void read_frame_member(Reading *reading, CallNode *node, Span key, Span value)
{
    if (scan_is(key, "functionName"))
        node->name = g_string_chunk_insert_const(reading->tree->texts, scan_text(value, reading->scratch));
    else if (scan_is(key, "url"))
        node->url = g_string_chunk_insert_const(reading->tree->texts, scan_text(value, reading->scratch));
    else if (scan_is(key, "lineNumber"))
        node->line = read_position(reading, value);
    else if (scan_is(key, "columnNumber"))
        node->column = read_position(reading, value);
    else if (scan_is(key, "scriptId"))
        node->has_script = scan_number(value) > 0;
}

/* Whether a list or an object was read to its end, or else is none. */
static bool is_used_up(Span rest)
{
    scan_take(&rest, '[');
    return scan_peek(&rest) < 0 || span_is(rest, "]") || span_is(rest, "}") || span_is(rest, "null");
}

/* False if its value is damaged. */
static bool read_node_member(Reading *reading, uint32_t at, Span key, Span value)
{
    Entry *entry = entry_at(reading, at);
    if (scan_is(key, "callFrame")) {
        for (Span inner; scan_next_member(&value, &key, &inner);)
            read_frame_member(reading, &entry->node, key, inner);
        return is_used_up(value);
    }
    if (scan_is(key, "children")) {
        for (double id; reading->edges->len <= TREE_MAX_NODES && scan_next_number(&value, &id);)
            g_array_append_vals(reading->edges, &(Edge){at, natural(id)}, 1);
        return is_used_up(value);
    }
    if (scan_is(key, "id"))
        entry->id = natural(scan_number(value));
    else if (scan_is(key, "parent"))
        entry->parent_id = natural(scan_number(value));
    else if (scan_is(key, "hitCount"))
        entry->hits = MAX(natural(scan_number(value)), 0);
    else if (scan_is(key, "positionTicks"))
        read_ticks(reading->tree, value, &entry->node);
    else
        read_frame_member(reading, &entry->node, key, value);
    return true;
}

/* One node, with those that are nested in it. */
static OutlineStep read_node(Reading *reading)
{
    Span *rest = &reading->rest, key, value;
    uint32_t at = NOWHERE;
    do {
        OutlineStep step = OUTLINE_VALUE;
        if (scan_take(rest, '{')) {
            Entry entry = {{.url = "", .line = -1, .column = -1, .parent = at}, NO_ID, NO_ID, 0, NOWHERE};
            at = g_array_append_val(reading->entries, entry)->len - 1;
        } else if (at == NOWHERE) {
            step = scan_expect(rest, '{');
        } else if (scan_take(rest, '}')) {
            at = entry_at(reading, at)->node.parent;
        } else if (!scan_take(rest, ',') && !scan_take(rest, ']') && (step = scan_key(rest, &key)) == OUTLINE_VALUE) {
            bool descends = reading->is_nested && scan_is(key, "children") && scan_take(rest, '[');
            if (!descends && (step = scan_value(rest, &value)) == OUTLINE_VALUE &&
                !read_node_member(reading, at, key, value))
                step = OUTLINE_MALFORMED;
        }
        if (step != OUTLINE_VALUE || reading->entries->len > TREE_MAX_NODES)
            return step == OUTLINE_VALUE ? OUTLINE_TOO_DEEP : step;
    } while (at != NOWHERE);
    return OUTLINE_VALUE;
}

static OutlineStep read_list_of_nodes(Reading *reading)
{
    OutlineStep step;
    while ((step = read_node(reading)) == OUTLINE_VALUE && scan_take(&reading->rest, ','))
        continue;
    return step == OUTLINE_VALUE ? scan_expect(&reading->rest, ']') : step;
}

/* OUTLINE_END if it shows that the text is no profile. */
static OutlineStep read_member(Reading *reading)
{
    Span *rest = &reading->rest, key, other;
    OutlineStep step = scan_key(rest, &key);
    if (step != OUTLINE_VALUE)
        return step;
    if (!reading->entries->len && scan_is(key, "nodes") && scan_take(rest, '['))
        return scan_peek(rest) == '{' || !rest->length ? read_list_of_nodes(reading) : OUTLINE_END;
    if (!reading->entries->len && scan_is(key, "head") && scan_peek(rest) == '{') {
        reading->is_nested = true;
        return read_node(reading);
    }
    return scan_value(rest, scan_is(key, "samples")      ? &reading->samples
                            : scan_is(key, "timeDeltas") ? &reading->deltas
                            : scan_is(key, "timestamps") ? &reading->timestamps
                            : scan_is(key, "startTime")  ? &reading->start
                            : scan_is(key, "endTime")    ? &reading->end
                                                         : &other);
}

static bool read_text(Reading *reading, const char *text, GError **error)
{
    OutlineStep step = scan_expect(&reading->rest, '{');
    while (step == OUTLINE_VALUE && (step = read_member(reading)) == OUTLINE_VALUE && scan_take(&reading->rest, ','))
        continue;
    step = step == OUTLINE_VALUE ? scan_expect(&reading->rest, '}') : step;
    if (MAX(reading->entries->len, reading->edges->len) > TREE_MAX_NODES)
        return error_set(error, "it has more than %d million calls: profile a shorter time", TREE_MAX_NODES / 1000000);
    if (step == OUTLINE_CUT_SHORT)
        return error_set(error, "it is cut short: save or copy it again");
    if (step != OUTLINE_END && (step != OUTLINE_VALUE || scan_peek(&reading->rest) >= 0))
        return error_set(error, "it is not valid JSON, at byte %td: save or copy it again", reading->rest.start - text);
    for (guint i = 0; i < reading->entries->len; i++)
        if (!entry_at(reading, i)->node.name)
            return error_set(error, "it is not a CPU profile: node %u of its list has no functionName", i + 1);
    return reading->entries->len || error_set(error, "it is not a CPU profile: it has no call tree");
}

/* --- The tree */

static bool link_entries(Reading *reading, uint32_t parent, uint32_t child, GError **error)
{
    if (parent == NOWHERE || child == NOWHERE)
        return error_set(error, "it names a call that it does not describe");
    Entry *entry = entry_at(reading, child);
    if (entry->node.parent != NOWHERE && entry->node.parent != parent)
        return error_set(error, "its calls are not a tree: node %d has two callers", entry->id);
    entry->node.parent = parent;
    return true;
}

/* A node of the flat form names its children, or its parent. */
static bool link_all(Reading *reading, GError **error)
{
    for (guint i = 0; i < reading->entries->len; i++) {
        int32_t id = entry_at(reading, i)->id;
        if (id == NO_ID ? !reading->is_nested
                        : !g_hash_table_insert(reading->by_id, GINT_TO_POINTER(id), GUINT_TO_POINTER(i + 1)))
            return error_set(error, "node %u of its list has no id of its own", i + 1);
    }
    for (guint i = 0; i < reading->edges->len; i++) {
        Edge edge = g_array_index(reading->edges, Edge, i);
        if (!link_entries(reading, edge.parent, find_entry(reading, edge.child_id), error))
            return false;
    }
    for (guint i = 0; i < reading->entries->len; i++) {
        int32_t id = entry_at(reading, i)->parent_id;
        uint32_t parent = find_entry(reading, id);
        bool is_root = id == NO_ID || (id == 0 && parent == NOWHERE);
        if (!is_root && !link_entries(reading, parent, i, error))
            return false;
    }
    return true;
}

/* Callers first. */
static bool place_all(Reading *reading, GError **error)
{
    GArray *nodes = reading->tree->nodes;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (guint i = 0; i < reading->entries->len; i++) {
        uint32_t at = i;
        for (; at != NOWHERE && entry_at(reading, at)->index == NOWHERE; at = entry_at(reading, at)->node.parent) {
            if (path->len == reading->entries->len)
                return error_set(error, "its calls are not a tree: node %d is its own caller",
                                 entry_at(reading, at)->id);
            g_ptr_array_add(path, entry_at(reading, at));
        }
        for (uint32_t parent = at == NOWHERE ? 0 : entry_at(reading, at)->index; path->len;) {
            Entry *entry = g_ptr_array_steal_index(path, path->len - 1);
            CallNode node = entry->node;
            node.has_script |= *node.url || node.line > 0;
            node.parent = parent;
            if (parent || !tree_is_state(&node, "(root)"))
                parent = g_array_append_val(nodes, node)->len - 1;
            entry->index = parent;
        }
    }
    return true;
}

/* --- The samples */

static int by_time(const void *left, const void *right)
{
    const CallSample *a = left, *b = right;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

/* Each has its number for a time. */
static bool read_samples(Reading *reading, GError **error)
{
    GArray *samples = reading->tree->samples;
    for (double id; scan_next_number(&reading->samples, &id);) {
        uint32_t at = find_entry(reading, natural(id));
        if (at == NOWHERE)
            return error_set(error, "its sample %u is of no call in its tree", samples->len + 1);
        if (samples->len == TREE_MAX_SAMPLES)
            return error_set(error, "it has more than %d million samples: profile a shorter time",
                             TREE_MAX_SAMPLES / 1000000);
        g_array_append_vals(samples, &(CallSample){samples->len, entry_at(reading, at)->index}, 1);
    }
    return is_used_up(reading->samples) || error_set(error, "its list of samples is damaged: save or copy it again");
}

/* The last sample lasts to the profile's end, if that is believable, and else as long as the others do on average. */
static void end_last_sample(CallTree *tree)
{
    const CallSample *samples = (const CallSample *)tree->samples->data;
    guint last = tree->samples->len - 1;
    double longest_us = 0, left_us = tree->end_us - samples[last].at_us;
    for (guint i = 0; i < last; i++)
        longest_us = fmax(longest_us, samples[i + 1].at_us - samples[i].at_us);
    if (!(left_us > 0) || (longest_us > 0 && left_us > MAX_LAST_GAPS * longest_us))
        left_us = (samples[last].at_us - (last ? samples->at_us : tree->start_us)) / MAX(last, 1);
    tree->start_us = fmin(tree->start_us, samples->at_us);
    tree->end_us = samples[last].at_us + fmax(left_us, 0);
}

/* V8 takes samples on two threads, so a delta can be negative. Timestamps may have one more, for the end. */
static bool read_times(Reading *reading, GError **error)
{
    CallTree *tree = reading->tree;
    bool are_deltas = !is_used_up(reading->deltas);
    Span times = are_deltas ? reading->deltas : reading->timestamps;
    double at_us = isnan(tree->start_us) ? 0 : tree->start_us, time = NAN;
    guint count = 0;
    for (; count < tree->samples->len && scan_next_number(&times, &time); count++) {
        g_array_index(tree->samples, CallSample, count).at_us = at_us = time + (are_deltas ? at_us : 0);
        if (!(fabs(at_us) <= SCAN_MAX_NUMBER))
            return error_set(error, "its sample %u has no usable time", count + 1);
    }
    /* The nested form has its end in seconds, often whole ones. */
    if (!are_deltas && (scan_next_number(&times, &time) || reading->is_nested))
        tree->end_us = time;
    if (count < tree->samples->len || !is_used_up(times))
        return error_set(error, "it does not have one time for each sample");
    g_array_sort(tree->samples, by_time);
    end_last_sample(tree);
    return true;
}

/* Older profiles have samples without times, or only a count for each node. */
static bool share_out(Reading *reading, GError **error)
{
    CallTree *tree = reading->tree;
    double hits = tree->samples->len, length_us = tree->end_us - tree->start_us;
    for (guint i = 0, listed = tree->samples->len; !listed && i < reading->entries->len; i++) {
        const Entry *entry = entry_at(reading, i);
        if (entry->hits)
            g_array_append_vals(tree->samples, &(CallSample){hits, entry->index}, 1);
        hits += entry->hits;
    }
    if (hits > 0 ? !(length_us > 0) : !(length_us >= 0))
        return error_set(error, "it has no times for its samples, and no length from its startTime to its endTime");
    for (guint i = 0; i < tree->samples->len; i++) {
        CallSample *sample = &g_array_index(tree->samples, CallSample, i);
        sample->at_us = tree->start_us + length_us * sample->at_us / hits;
    }
    tree->even_us = hits > 0 ? length_us / hits : 0;
    return true;
}

CallTree *tree_parse(const char *text, size_t length, GError **error)
{
    if (length > TREE_MAX_BYTES) {
        error_set(error, "it has more than %d MB: profile a shorter time", TREE_MAX_BYTES / 1000000);
        return NULL;
    }
    g_autoptr(CallTree) tree = tree_new();
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry)),
                      edges = g_array_new(false, false, sizeof(Edge));
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    size_t mark = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    Reading reading = {
        tree, {text + mark, length - mark}, .entries = entries, .edges = edges, .by_id = by_id, .scratch = scratch};
    if (!read_text(&reading, text, error) || !link_all(&reading, error) || !place_all(&reading, error) ||
        !read_samples(&reading, error))
        return NULL;
    double unit_us = reading.is_nested ? 1e6 : 1;
    tree->start_us = scan_number(reading.start) * unit_us;
    tree->end_us = scan_number(reading.end) * unit_us;
    bool has_times = !is_used_up(reading.deltas) || !is_used_up(reading.timestamps);
    if (has_times && !tree->samples->len) {
        error_set(error, "it has times, but no samples");
        return NULL;
    }
    return (has_times ? read_times : share_out)(&reading, error) ? g_steal_pointer(&tree) : NULL;
}
