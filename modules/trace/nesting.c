#include "modules/trace/nesting.h"

#include <math.h>

/* How many open slices an E may pass to find its own: events of one instant come in any order. */
enum { MAX_PASSED = 8 };

#define top_of(stack, Type) (&g_array_index(stack, Type, (stack)->len - 1))

/* --- Order */

static int by_start(const void *left, const void *right)
{
    const Slice *a = left, *b = right;
    return (a->start_us > b->start_us) - (a->start_us < b->start_us);
}

static int outer_first(const void *left, const void *right)
{
    const Slice *a = left, *b = right;
    return a->start_us != b->start_us ? by_start(a, b) : (a->end_us < b->end_us) - (a->end_us > b->end_us);
}

static void sort_slices(GArray *slices, GCompareFunc compare)
{
    for (guint i = 1; i < slices->len; i++) {
        if (compare(&g_array_index(slices, Slice, i - 1), &g_array_index(slices, Slice, i)) > 0) {
            g_array_sort(slices, compare);
            return;
        }
    }
}

static void close_slice(const Intake *intake, GPtrArray *open, const Slice *end)
{
    guint at = open->len - 1;
    for (guint passed = 0; end->label && passed < MIN(open->len, MAX_PASSED); passed++) {
        if (intake_label(intake, open->pdata[at - passed])->event == intake_label(intake, end)->event) {
            at -= passed;
            break;
        }
    }
    Slice *begin = g_ptr_array_remove_index(open, at);
    begin->end_us = end->start_us;
    begin->cpu_us = end->cpu_us - begin->cpu_us;
}

/* An older Chrome loses the last E of a helper thread, which then sleeps. */
static bool may_have_ended(const Label *label)
{
    return label->role != ROLE_NONE &&
           (label->activity == ACTIVITY_RASTER || label->activity == ACTIVITY_DECODE || label->activity == ACTIVITY_GC);
}

void nesting_order(const Intake *intake, Track *track)
{
    GArray *slices = track->slices;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    sort_slices(slices, by_start);
    guint kept = 0;
    double last_us = -INFINITY;
    for (guint i = 0; i < slices->len; i++) {
        Slice slice = g_array_index(slices, Slice, i);
        last_us = MAX(last_us, slice.end_us);
        if (slice.phase != 'E')
            g_array_index(slices, Slice, kept++) = slice;
        if (slice.phase == 'B')
            g_ptr_array_add(open, &g_array_index(slices, Slice, kept - 1));
        else if (slice.phase == 'E' && open->len)
            close_slice(intake, open, &slice);
    }
    while (open->len) {
        bool is_over = may_have_ended(intake_label(intake, open->pdata[open->len - 1]));
        close_slice(intake, open, &(Slice){.start_us = is_over ? last_us : track->process->last_us, .cpu_us = NAN});
    }
    g_array_set_size(slices, kept);
    sort_slices(slices, outer_first);
}

/* Clocks are rounded, so a slice may outlast one that is open. It then takes that one's place. */
static bool holds(const Slice *outer, const Slice *inner)
{
    return inner->start_us < outer->end_us && inner->end_us <= outer->end_us;
}

/* --- Sums */

typedef struct {
    const Slice *slice;
    double self_us, counted_us; /* the second is the part of the first from from_us to to_us */
    double inner_cpu_us;
    unsigned tasks; /* a bit for each activity of which it is a task, or within one */
    bool is_foreign;
} Open;

typedef struct {
    const Intake *intake;
    ActivitySum *sums;
    GArray *stack; /* Open */
    double from_us, to_us, now_us;
} Summing;

static void pass_time(Summing *summing, double until_us)
{
    if (summing->stack->len) {
        Open *top = top_of(summing->stack, Open);
        double from_us = MAX(summing->now_us, summing->from_us);
        top->self_us += until_us - summing->now_us;
        top->counted_us += MAX(MIN(until_us, summing->to_us) - from_us, 0);
    }
    summing->now_us = until_us;
}

/* Chrome leaves the thread's clock out of the shortest events. */
static double cpu_of(const Slice *slice)
{
    return isnan(slice->cpu_us) ? slice->end_us - slice->start_us : slice->cpu_us;
}

static void leave(Summing *summing, double latest_us)
{
    pass_time(summing, MIN(top_of(summing->stack, Open)->slice->end_us, latest_us));
    Open left = *top_of(summing->stack, Open);
    g_array_set_size(summing->stack, summing->stack->len - 1);
    if (summing->stack->len)
        top_of(summing->stack, Open)->inner_cpu_us += cpu_of(left.slice);
    const Label *label = intake_label(summing->intake, left.slice);
    if (left.is_foreign || left.counted_us <= 0 || (label->role != ROLE_TASK && label->role != ROLE_STEP))
        return;
    double cpu_us = cpu_of(left.slice) - left.inner_cpu_us;
    summing->sums[label->activity].wall_us += left.counted_us;
    summing->sums[label->activity].cpu_us += CLAMP(cpu_us, 0, left.self_us) * (left.counted_us / left.self_us);
}

static void enter(Summing *summing, const Slice *slice, bool is_foreign)
{
    const Label *label = intake_label(summing->intake, slice);
    pass_time(summing, slice->start_us);
    Open outer = summing->stack->len ? *top_of(summing->stack, Open) : (Open){0};
    unsigned task = label->role == ROLE_TASK ? 1U << label->activity : 0;
    Open entered = {.slice = slice, .tasks = outer.tasks | task, .is_foreign = outer.is_foreign || is_foreign};
    if (entered.tasks != outer.tasks && !entered.is_foreign && slice->start_us < summing->to_us &&
        slice->end_us > summing->from_us)
        summing->sums[label->activity].events++;
    g_array_append_val(summing->stack, entered);
}

void nesting_sum(const Intake *intake, const Track *track, GHashTable *pids, double from_us, double to_us,
                 ActivitySum sums[ACTIVITY_COUNT])
{
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(Open));
    Summing summing = {intake, sums, stack, from_us, to_us, 0};
    for (guint i = 0; i < track->slices->len; i++) {
        const Slice *slice = &g_array_index(track->slices, Slice, i);
        const Label *label = intake_label(intake, slice);
        bool is_foreign = label->client_pid && !g_hash_table_contains(pids, &label->client_pid);
        if ((label->role == ROLE_NONE || slice->is_probe) && !is_foreign)
            continue;
        while (stack->len && !holds(top_of(stack, Open)->slice, slice))
            leave(&summing, slice->start_us);
        enter(&summing, slice, is_foreign);
    }
    while (stack->len)
        leave(&summing, INFINITY);
}

/* --- Frames */

typedef struct {
    const Slice *slice;
    uint32_t node;
} Frame;

typedef struct {
    uint32_t parent, label;
} Branch;

static guint hash_branch(const void *key)
{
    const Branch *branch = key;
    return branch->parent * 2654435761U + branch->label;
}

static gboolean same_branch(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(Branch)) == 0;
}

typedef struct {
    const Intake *intake;
    Strip *strip;
    GArray *stack;     /* Frame */
    GHashTable *nodes; /* from Branch */
    uint32_t idle;
    guint *spare_nodes;
} Framing;

static uint32_t find_node(Framing *framing, const Slice *slice)
{
    Branch branch = {framing->stack->len ? top_of(framing->stack, Frame)->node : 0, slice->label};
    uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(framing->nodes, &branch));
    if (node || !*framing->spare_nodes)
        return node ? node : branch.parent;
    const Label *label = intake_label(framing->intake, slice);
    /* These would take all the time of the EvaluateScript around them, which names the file. */
    if (branch.parent && (g_str_equal(label->event, "v8.run") || g_str_equal(label->event, "ScriptCompiled")))
        return branch.parent;
    --*framing->spare_nodes;
    node = strip_add_node(framing->strip, (CallNode){.name = label->name,
                                                     .url = label->url,
                                                     .line = label->line,
                                                     .column = label->column,
                                                     .has_script = *label->url != '\0',
                                                     .parent = branch.parent});
    g_hash_table_insert(framing->nodes, g_memdup2(&branch, sizeof branch), GUINT_TO_POINTER(node));
    return node;
}

static double pop_frame(Framing *framing, double latest_us)
{
    GArray *stack = framing->stack;
    double at_us = MIN(top_of(stack, Frame)->slice->end_us, latest_us);
    g_array_set_size(stack, stack->len - 1);
    strip_add_sample(framing->strip, at_us, stack->len ? top_of(stack, Frame)->node : framing->idle);
    return at_us;
}

double nesting_write(const Intake *intake, const Track *track, Strip *strip, guint *spare_nodes)
{
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(Frame));
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(hash_branch, same_branch, g_free, NULL);
    Framing framing = {intake, strip, stack, nodes, strip_add_state(strip, "(idle)"), spare_nodes};
    for (guint i = 0; i < track->slices->len; i++) {
        const Slice *slice = &g_array_index(track->slices, Slice, i);
        while (stack->len && !holds(top_of(stack, Frame)->slice, slice))
            pop_frame(&framing, slice->start_us);
        Frame frame = {slice, find_node(&framing, slice)};
        g_array_append_val(stack, frame);
        strip_add_sample(strip, slice->start_us, frame.node);
    }
    double end_us = 0;
    while (stack->len)
        end_us = pop_frame(&framing, INFINITY);
    return end_us;
}
