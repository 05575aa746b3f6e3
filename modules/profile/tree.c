#include "modules/profile/tree.h"

#include <math.h>
#include <string.h>

/* Past it a double no longer counts microseconds. */
#define MAX_US 9e15

typedef struct {
    CallTree *tree;
    bool is_nested;
    GPtrArray *objects;  /* the JSON of each node, as in tree->nodes */
    GHashTable *listed;  /* of the flat form: from id to JSON */
    GHashTable *indexes; /* from id to its index in the tree, plus one */
} Reading;

void tree_free(CallTree *tree)
{
    g_array_unref(tree->nodes);
    g_array_unref(tree->ticks);
    g_array_unref(tree->samples);
    g_string_chunk_free(tree->texts);
    g_free(tree);
}

/* -1 unless it is a whole number that is not negative, and fits. */
static int32_t natural(const json_t *number)
{
    json_int_t value = json_is_integer(number) ? json_integer_value(number) : -1;
    return value >= 0 && value <= INT32_MAX ? (int32_t)value : -1;
}

static int32_t natural_at(const json_t *object, const char *key)
{
    return natural(json_object_get(object, key));
}

static const char *keep_text(CallTree *tree, const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return g_string_chunk_insert_const(tree->texts, text ? text : "");
}

static int by_line(const void *left, const void *right)
{
    const LineTicks *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

static void read_ticks(CallTree *tree, const json_t *list, CallNode *node)
{
    node->first_tick = tree->ticks->len;
    for (size_t i = 0; i < json_array_size(list); i++) {
        int32_t line = natural_at(json_array_get(list, i), "line");
        int32_t count = natural_at(json_array_get(list, i), "ticks");
        if (line > 0 && count > 0)
            g_array_append_vals(tree->ticks, &(LineTicks){(uint32_t)line - 1, (uint32_t)count}, 1);
    }
    node->tick_count = tree->ticks->len - node->first_tick;
    if (node->tick_count)
        qsort(&g_array_index(tree->ticks, LineTicks, node->first_tick), node->tick_count, sizeof(LineTicks), by_line);
}

/* The nested form counts from 1. */
static int32_t read_position(const Reading *reading, const json_t *frame, const char *key)
{
    int32_t position = natural_at(frame, key);
    return reading->is_nested && position >= 0 ? position - 1 : position;
}

static bool add_node(Reading *reading, json_t *object, uint32_t parent, GError **error)
{
    CallTree *tree = reading->tree;
    const json_t *frame = reading->is_nested ? object : json_object_get(object, "callFrame");
    int32_t id = natural_at(object, "id");
    if (id < 0 || !json_text_at(frame, "functionName"))
        return error_set(error, "it names a call that it does not describe");
    if (!g_hash_table_insert(reading->indexes, GINT_TO_POINTER(id), GUINT_TO_POINTER(tree->nodes->len + 1)))
        return error_set(error, "its calls are not a tree: node %d is reached twice", id);
    const char *script = json_text_at(frame, "scriptId");
    CallNode node = {.name = keep_text(tree, frame, "functionName"),
                     .url = keep_text(tree, frame, "url"),
                     .line = read_position(reading, frame, "lineNumber"),
                     .column = read_position(reading, frame, "columnNumber"),
                     .has_script = script ? *script && strcmp(script, "0") != 0 : natural_at(frame, "scriptId") > 0,
                     .parent = parent};
    read_ticks(tree, json_object_get(object, "positionTicks"), &node);
    g_array_append_val(tree->nodes, node);
    g_ptr_array_add(reading->objects, object);
    return true;
}

static bool read_nodes(Reading *reading, const json_t *profile, GError **error)
{
    const json_t *list = json_object_get(profile, "nodes");
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *object = json_array_get(list, i);
        int32_t id = natural_at(object, "id");
        if (id < 0 || !g_hash_table_insert(reading->listed, GINT_TO_POINTER(id), object))
            return error_set(error, "node %zu of its list has no id of its own", i + 1);
    }
    if (!add_node(reading, reading->is_nested ? json_object_get(profile, "head") : json_array_get(list, 0), 0, error))
        return false;
    for (uint32_t parent = 0; parent < reading->objects->len; parent++) {
        const json_t *children = json_object_get(reading->objects->pdata[parent], "children");
        for (size_t i = 0; i < json_array_size(children); i++) {
            json_t *child = json_array_get(children, i);
            if (!reading->is_nested)
                child = g_hash_table_lookup(reading->listed, GINT_TO_POINTER(natural(child)));
            if (!add_node(reading, child, parent, error))
                return false;
        }
    }
    return true;
}

static int by_time(const void *left, const void *right)
{
    const CallSample *a = left, *b = right;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

/* V8 takes samples on two threads, so a delta can be negative. Timestamps may have one more, for the end. */
static bool read_samples(Reading *reading, const json_t *profile, GError **error)
{
    CallTree *tree = reading->tree;
    const json_t *ids = json_object_get(profile, "samples"), *deltas = json_object_get(profile, "timeDeltas");
    const json_t *times = deltas ? deltas : json_object_get(profile, "timestamps");
    bool has_end = !deltas && json_array_size(times) == json_array_size(ids) + 1;
    if (!json_is_array(ids) || !json_is_array(times) || json_array_size(ids) + has_end != json_array_size(times))
        return error_set(error, "it does not have a time for each sample");
    double at_us = tree->start_us;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const json_t *time = json_array_get(times, i);
        uint32_t index =
            GPOINTER_TO_UINT(g_hash_table_lookup(reading->indexes, GINT_TO_POINTER(natural(json_array_get(ids, i)))));
        at_us = json_number_value(time) + (deltas ? at_us : 0);
        if (!index)
            return error_set(error, "its sample %zu is of no call in its tree", i + 1);
        if (!json_is_number(time) || fabs(at_us) > MAX_US)
            return error_set(error, "its sample %zu has no usable time", i + 1);
        g_array_append_vals(tree->samples, &(CallSample){at_us, index - 1}, 1);
    }
    g_array_sort(tree->samples, by_time);
    double end_us = json_number_value(json_array_get(times, json_array_size(ids)));
    if (reading->is_nested)
        tree->end_us = fabs(end_us) <= MAX_US ? end_us : 0;
    return true;
}

/* The nested form has its start and end in seconds, often whole ones, so its samples say more. */
static void fit_span(CallTree *tree, bool is_nested)
{
    const GArray *samples = tree->samples;
    double first_us = samples->len ? g_array_index(samples, CallSample, 0).at_us : tree->start_us;
    double last_us = samples->len ? g_array_index(samples, CallSample, samples->len - 1).at_us : tree->start_us;
    tree->start_us = is_nested ? first_us : fmin(tree->start_us, first_us);
    tree->end_us = fmax(tree->end_us, last_us);
}

CallTree *tree_from_json(const json_t *profile, GError **error)
{
    bool is_nested = json_is_object(json_object_get(profile, "head"));
    double unit_us = is_nested ? 1e6 : 1;
    double start_us = json_number_at(profile, "startTime", NAN) * unit_us;
    double end_us = json_number_at(profile, "endTime", NAN) * unit_us;
    if ((!is_nested && !json_array_size(json_object_get(profile, "nodes"))) || !(fabs(start_us) <= MAX_US) ||
        !(fabs(end_us) <= MAX_US)) {
        error_set(error, "it is not a CPU profile: it lacks a call tree, or a start and an end");
        return NULL;
    }
    g_autoptr(CallTree) tree = g_new(CallTree, 1);
    *tree = (CallTree){.nodes = g_array_new(false, false, sizeof(CallNode)),
                       .ticks = g_array_new(false, false, sizeof(LineTicks)),
                       .samples = g_array_new(false, false, sizeof(CallSample)),
                       .start_us = start_us,
                       .end_us = end_us,
                       .texts = g_string_chunk_new(4096)};
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL), indexes = g_hash_table_new(NULL, NULL);
    Reading reading = {tree, is_nested, objects, listed, indexes};
    if (!read_nodes(&reading, profile, error) || !read_samples(&reading, profile, error))
        return NULL;
    fit_span(tree, is_nested);
    return g_steal_pointer(&tree);
}

/* No fewer than there are: jansson's tree may be twenty times the size of its text. */
static size_t count_values(const char *text, size_t length)
{
    size_t values = 0;
    for (size_t i = 0; i < length; i++)
        values += text[i] == ',' || text[i] == '[' || text[i] == '{';
    return values;
}

CallTree *tree_parse(const char *text, size_t length, GError **error)
{
    if (length > TREE_MAX_BYTES || count_values(text, length) > TREE_MAX_VALUES) {
        error_set(error, "it has more than %d MB, or more than %d million values", TREE_MAX_BYTES / 1000000,
                  TREE_MAX_VALUES / 1000000);
        return NULL;
    }
    g_autofree char *copy = g_strndup(length ? text : "", length);
    json_error_t problem;
    g_autoptr(json_t) json =
        json_parse_from_script(copy + (g_str_has_prefix(copy, "\xEF\xBB\xBF") ? 3 : 0), 0, &problem);
    if (json)
        return tree_from_json(json, error);
    if (json_error_code(&problem) == json_error_premature_end_of_input)
        error_set(error, "it is cut short");
    else
        error_set(error, "it is not JSON, or is cut short, at line %d, column %d", problem.line, problem.column);
    return NULL;
}

bool tree_is_idle(const CallNode *node)
{
    return !node->has_script && g_str_equal(node->name, "(idle)");
}

bool tree_is_top_level(const CallNode *node)
{
    return *node->url && !*node->name && node->line == 0 && node->column == 0;
}

NodeTime *tree_times(const CallTree *tree, double until_us)
{
    NodeTime *times = g_new0(NodeTime, tree->nodes->len);
    for (guint i = 0; i < tree->samples->len; i++) {
        const CallSample *sample = &g_array_index(tree->samples, CallSample, i);
        double end_us = i + 1 < tree->samples->len ? sample[1].at_us : tree->end_us;
        NodeTime *time = &times[sample->node];
        if (sample->at_us < until_us) {
            time->self_us += fmin(end_us, until_us) - sample->at_us;
            time->samples++;
        } else {
            time->later_samples++;
        }
    }
    return times;
}
