#include "modules/profile/work.h"

#include "modules/profile/owner.h"

#include <math.h>
#include <string.h>

/* With what has been worked out for it. The values are an owner, less SEVERAL_SOURCES, plus one. */
typedef struct {
    Script script;
    GHashTable *functions; /* by first byte */
    GHashTable *lines;
} Known;

typedef struct {
    const CallTree *tree;
    Work *work;
    ScriptFinder *find;
    void *data;
    GHashTable *scripts; /* from a URL of the tree to its Known */
    GHashTable *rows;    /* a set */
} Attribution;

const char *work_kind_key(WorkKind kind)
{
    static const char *const keys[] = {
        [WORK_SOURCE] = "source",     [WORK_ENGINE] = "engine", [WORK_TOP_LEVEL] = "top-level",
        [WORK_UNMAPPED] = "unmapped", [WORK_NO_MAP] = "no-map", [WORK_INLINE] = "inline",
        [WORK_EXTERNAL] = "external"};
    return keys[kind];
}

static void free_row(void *data)
{
    WorkRow *row = data;
    g_ptr_array_unref(row->scripts);
    g_free(row);
}

void work_free(Work *work)
{
    g_ptr_array_unref(work->rows);
    g_free(work);
}

static void free_known(void *data)
{
    Known *known = data;
    g_hash_table_unref(known->functions);
    g_hash_table_unref(known->lines);
    g_free(known);
}

static guint hash_row(const void *data)
{
    const WorkRow *row = data;
    return row->source ? g_direct_hash(row->source) : g_str_hash(row->name);
}

static gboolean is_same_row(const void *left, const void *right)
{
    const WorkRow *a = left, *b = right;
    return a->kind == b->kind && a->source == b->source && (a->source || g_str_equal(a->name, b->name));
}

static WorkRow *add(Attribution *attribution, WorkRow like, double time_us)
{
    WorkRow *row = g_hash_table_lookup(attribution->rows, &like);
    if (!row) {
        row = g_memdup2(&like, sizeof like);
        row->scripts = g_ptr_array_new();
        g_hash_table_add(attribution->rows, row);
        g_ptr_array_add(attribution->work->rows, row);
    }
    row->self_us += time_us;
    return row;
}

static void add_to_script(Attribution *attribution, const Script *script, WorkKind kind, double time_us)
{
    add(attribution, (WorkRow){.kind = kind, .name = script->name, .chunk = script->chunk}, time_us);
}

static void add_to_owner(Attribution *attribution, const Script *script, int32_t owner, double time_us)
{
    if (owner < 0) {
        add_to_script(attribution, script, owner == CHUNK_UNMAPPED ? WORK_UNMAPPED : WORK_TOP_LEVEL, time_us);
        return;
    }
    const SourceFile *source = g_array_index(script->chunk->sources, ChunkSource, owner).source;
    WorkRow *row = add(attribution, (WorkRow){.kind = WORK_SOURCE, .name = source->name, .source = source}, time_us);
    if (!g_ptr_array_find_with_equal_func(row->scripts, script->name, g_str_equal, NULL))
        g_ptr_array_add(row->scripts, (void *)script->name);
}

static int32_t recall(GHashTable *owners, int32_t (*find)(const Chunk *, uint32_t), const Chunk *chunk, uint32_t place)
{
    int32_t kept = GPOINTER_TO_INT(g_hash_table_lookup(owners, GUINT_TO_POINTER(place)));
    if (!kept) {
        kept = find(chunk, place) - SEVERAL_SOURCES + 1;
        g_hash_table_insert(owners, GUINT_TO_POINTER(place), GINT_TO_POINTER(kept));
    }
    return kept - 1 + SEVERAL_SOURCES;
}

/* Ticks have no times. But such code runs once, from top to bottom, so those before the cut are on its first lines. */
static void split_by_lines(Attribution *attribution, Known *known, const CallNode *node, const NodeTime *time)
{
    const LineTicks *ticks = &g_array_index(attribution->tree->ticks, LineTicks, node->first_tick);
    double all = 0;
    for (uint32_t i = 0; i < node->tick_count; i++)
        all += ticks[i].count;
    double early = all * time->samples / (time->samples + time->later_samples), left = early;
    for (uint32_t i = 0; i < node->tick_count && left > 0; i++) {
        double count = fmin(ticks[i].count, left);
        int32_t owner = recall(known->lines, owner_of_line, known->script.chunk, ticks[i].line);
        add_to_owner(attribution, &known->script, owner, time->self_us * count / early);
        left -= count;
    }
}

static Known *know(Attribution *attribution, const char *url)
{
    Known *known = g_hash_table_lookup(attribution->scripts, url);
    if (!known) {
        known = g_new(Known, 1);
        *known = (Known){attribution->find(attribution->data, url), g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(attribution->scripts, (void *)url, known);
    }
    return known;
}

/* The nearest frame with a URL, from a node up. */
typedef struct {
    const CallNode *node; /* or NULL */
    bool shares_lines;    /* a builtin's ticks are lines of its caller; those of an eval are its own */
} Caller;

static void add_node(Attribution *attribution, const CallNode *node, const Caller *caller, const NodeTime *time)
{
    const CallNode *frame = caller->node;
    if (!frame) {
        bool is_named = tree_is_state(node, "(program)") || tree_is_state(node, "(garbage collector)");
        add(attribution, (WorkRow){.kind = WORK_ENGINE, .name = is_named ? node->name : "(other)"}, time->self_us);
        return;
    }
    Known *known = know(attribution, frame->url);
    const Chunk *chunk = known->script.chunk;
    if (!chunk || chunk->map_state != MAP_USED) {
        add_to_script(attribution, &known->script, known->script.otherwise, time->self_us);
        return;
    }
    int32_t owner = SEVERAL_SOURCES;
    if (frame->line >= 0 && frame->column >= 0 && !tree_is_top_level(frame))
        owner = recall(known->functions, owner_of_function, chunk,
                       chunk_byte_at(chunk, (uint32_t)frame->line, (uint32_t)frame->column));
    if (owner == SEVERAL_SOURCES && caller->shares_lines && node->tick_count)
        split_by_lines(attribution, known, node, time);
    else
        add_to_owner(attribution, &known->script, owner, time->self_us);
}

static int by_weight(const void *left, const void *right)
{
    const WorkRow *a = *(WorkRow *const *)left, *b = *(WorkRow *const *)right;
    int order = (a->self_us < b->self_us) - (a->self_us > b->self_us);
    return order ? order : strcmp(a->name, b->name);
}

Work *work_attribute(const CallTree *tree, double until_us, ScriptFinder *find, void *data)
{
    Work *work = g_new(Work, 1);
    *work = (Work){.rows = g_ptr_array_new_with_free_func(free_row)};
    g_autoptr(GHashTable) scripts = g_hash_table_new_full(NULL, NULL, NULL, free_known);
    g_autoptr(GHashTable) rows = g_hash_table_new(hash_row, is_same_row);
    Attribution attribution = {tree, work, find, data, scripts, rows};
    g_autofree NodeTime *times = tree_times(tree, until_us);
    g_autofree Caller *callers = g_new0(Caller, tree->nodes->len);
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        const CallNode *node = tree_node(tree, i);
        const Caller *above = &callers[node->parent];
        callers[i] =
            *node->url ? (Caller){node, true} : (Caller){above->node, above->shares_lines && !node->has_script};
        if (tree_is_idle(node)) {
            work->idle_us += times[i].self_us;
        } else if (times[i].self_us > 0) {
            work->total_us += times[i].self_us;
            work->samples += times[i].samples;
            add_node(&attribution, node, &callers[i], &times[i]);
        }
    }
    /* A chunk that was read later may have renamed a source. */
    for (guint i = 0; i < work->rows->len; i++) {
        WorkRow *row = work->rows->pdata[i];
        row->name = row->source ? row->source->name : row->name;
    }
    g_ptr_array_sort(work->rows, by_weight);
    return work;
}
