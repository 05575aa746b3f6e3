#include "modules/profile/calls.h"

#include "base/budget.h"

#include <math.h>
#include <string.h>

/* A tree under construction, in which a parent has one child for each function. */
typedef struct {
    GArray *twigs;      /* Twig; the first is the root */
    uint32_t *first_of; /* by function, its first twig or 0; most have no other */
    GHashTable *by_key; /* from parent and function to the index of any other */
} Growth;

typedef struct {
    uint32_t function, parent, depth;
    bool is_cut;
    uint32_t counted_to; /* bottom-up: the end of the last stack in `total_us` */
    double self_us, total_us;
    double weight_us; /* it is sorted and kept by this, and has no more of it than its parent */
} Twig;

static guint hash_key(const void *key)
{
    return pair_hash((uint32_t)((uintptr_t)key >> 32), (uint32_t)(uintptr_t)key);
}

static Growth growth_new(const Calls *calls)
{
    Growth growth = {g_array_new(FALSE, TRUE, sizeof(Twig)), g_new0(uint32_t, calls->functions->list->len),
                     g_hash_table_new(hash_key, NULL)};
    g_array_set_size(growth.twigs, 1);
    return growth;
}

static void growth_clear(Growth *growth)
{
    g_array_unref(growth->twigs);
    g_free(growth->first_of);
    g_hash_table_unref(growth->by_key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Growth, growth_clear)

static Twig *twig_at(const Growth *growth, uint32_t index)
{
    return &g_array_index(growth->twigs, Twig, index);
}

static uint32_t add_twig(Growth *growth, uint32_t parent, uint32_t function)
{
    Twig twig = {.function = function, .parent = parent, .depth = twig_at(growth, parent)->depth + 1};
    return g_array_append_val(growth->twigs, twig)->len - 1;
}

static uint32_t grow(Growth *growth, uint32_t parent, uint32_t function)
{
    uint32_t *first = &growth->first_of[function];
    if (!*first)
        *first = add_twig(growth, parent, function);
    if (twig_at(growth, *first)->parent == parent)
        return *first;
    G_STATIC_ASSERT(sizeof(void *) >= sizeof(uint64_t));
    void *key = GSIZE_TO_POINTER((uint64_t)parent << 32 | function);
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(growth->by_key, key));
    if (!index) {
        index = add_twig(growth, parent, function);
        g_hash_table_insert(growth->by_key, key, GUINT_TO_POINTER(index));
    }
    return index;
}

static int by_weight(const void *left, const void *right, void *growth)
{
    const Twig *a = twig_at(growth, *(const uint32_t *)left), *b = twig_at(growth, *(const uint32_t *)right);
    int order = (a->weight_us < b->weight_us) - (a->weight_us > b->weight_us);
    return order ? order : (a > b) - (a < b);
}

/* Where each twig comes if it is followed by all below it, heaviest first; 0 for one without time or under `min_us`.
 * `count` is set to how many have a place, with the root. */
static uint32_t *place_twigs(Growth *growth, double min_us, uint32_t *count)
{
    uint32_t all = growth->twigs->len, *places = g_new0(uint32_t, all);
    g_autofree uint32_t *sizes = g_new0(uint32_t, all), *used = g_new0(uint32_t, all);
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = all - 1; i > 0; i--) {
        const Twig *twig = twig_at(growth, i);
        if (sizes[i] || (twig->weight_us > 0 && twig->weight_us >= min_us)) {
            sizes[twig->parent] += ++sizes[i];
            g_array_append_val(kept, i);
        }
    }
    g_array_sort_with_data(kept, by_weight, growth);
    for (guint i = 0; i < kept->len; i++) {
        uint32_t index = g_array_index(kept, uint32_t, i), parent = twig_at(growth, index)->parent;
        places[index] = 1 + used[parent];
        used[parent] += sizes[index];
    }
    for (uint32_t i = 1; i < all; i++)
        places[i] += places[i] ? places[twig_at(growth, i)->parent] : 0;
    *count = kept->len + 1;
    return places;
}

/* Sets `of_node` to twigs. */
static void merge_nodes(Calls *calls, Growth *growth)
{
    const CallTree *tree = calls->tree;
    g_autofree NodeTime *times = tree_times(tree, INFINITY);
    g_autofree uint32_t *reached = g_new0(uint32_t, tree->nodes->len);
    g_autofree bool *is_probe = g_new0(bool, tree->nodes->len);
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        const CallNode *node = tree_node(tree, i);
        is_probe[i] = *node->url ? g_str_has_prefix(node->url, CALLS_PROBE_SCHEME) : is_probe[node->parent];
        reached[i] = reached[node->parent];
        if (tree_is_idle(node)) {
            calls->idle_us += times[i].self_us;
        } else if (tree_is_state(node, "(root)") || tree_is_state(node, "(program)")) {
            calls->program_us += times[i].self_us;
        } else if (is_probe[i]) {
            calls->probe_us += times[i].self_us;
        } else {
            calls->of_node[i] = reached[i] = grow(growth, reached[i], calls->functions->of_node[i]);
            twig_at(growth, reached[i])->self_us += times[i].self_us;
            calls->samples += times[i].samples;
        }
    }
    for (uint32_t i = growth->twigs->len - 1; i > 0; i--) {
        Twig *twig = twig_at(growth, i);
        twig->weight_us = twig->total_us += twig->self_us;
        twig_at(growth, twig->parent)->total_us += twig->total_us;
    }
}

static bool can_be_changed(const Function *function)
{
    return !function->is_native && !g_str_has_prefix(function->frame->url, "node:");
}

Calls *calls_new(const CallTree *tree, ScriptFinder *find, void *data)
{
    Calls *calls = g_new(Calls, 1);
    *calls = (Calls){.tree = tree,
                     .functions = functions_new(tree, find, data),
                     .stacks = g_array_new(FALSE, TRUE, sizeof(Stack)),
                     .of_node = g_new0(uint32_t, tree->nodes->len)};
    g_auto(Growth) growth = growth_new(calls);
    merge_nodes(calls, &growth);
    uint32_t count;
    g_autofree uint32_t *places = place_twigs(&growth, 0, &count);
    g_array_set_size(calls->stacks, count);
    Stack *stacks = (Stack *)calls->stacks->data;
    stacks->total_us = calls->total_us = twig_at(&growth, 0)->total_us;
    if (tree->even_us > 0)
        calls->samples = (uint32_t)fmin(round(calls->total_us / tree->even_us), UINT32_MAX);
    for (uint32_t i = 1; i < growth.twigs->len; i++) {
        const Twig *twig = twig_at(&growth, i);
        if (!places[i])
            continue;
        uint32_t parent = places[twig->parent], above = stacks[parent].owner;
        bool is_lent = calls_function(calls, twig->function)->is_native && above &&
                       can_be_changed(calls_function(calls, stacks[above].function));
        stacks[places[i]] =
            (Stack){twig->function, parent,        is_lent ? above : places[i], twig->depth, places[i] + 1,
                    twig->self_us,  twig->total_us};
    }
    for (uint32_t i = count - 1; i > 0; i--)
        stacks[stacks[i].parent].end = MAX(stacks[stacks[i].parent].end, stacks[i].end);
    for (uint32_t i = 0; i < tree->nodes->len; i++)
        calls->of_node[i] = places[calls->of_node[i]];
    return calls;
}

void calls_free(Calls *calls)
{
    functions_free(calls->functions);
    g_array_unref(calls->stacks);
    g_free(calls->of_node);
    g_free(calls);
}

CallTime *calls_times(const Calls *calls, const uint32_t *group_of, uint32_t count)
{
    CallTime *times = g_new0(CallTime, count);
    g_autofree uint32_t *counted_to = g_new0(uint32_t, count);
    for (uint32_t i = 1; i < calls->stacks->len; i++) {
        const Stack *stack = calls_stack(calls, i);
        uint32_t function = calls_stack(calls, stack->owner)->function;
        uint32_t group = group_of ? group_of[function] : function;
        times[group].self_us += stack->self_us;
        if (stack->owner != i) {
            times[group].native_us += stack->self_us;
        } else if (i >= counted_to[group]) {
            times[group].total_us += stack->total_us;
            counted_to[group] = stack->end;
        }
    }
    return times;
}

/* A stack's times on their way up to the root. */
typedef struct {
    uint32_t origin, stack, twig;
    double self_us;
} Climber;

/* Climbers take their steps in the order of their origins, so that recursion counts once. */
static void climb(const Calls *calls, Growth *growth, Climber *climber)
{
    const Stack *origin = calls_stack(calls, climber->origin), *stack = calls_stack(calls, climber->stack);
    climber->twig = grow(growth, climber->twig, stack->function);
    climber->stack = stack->parent;
    Twig *twig = twig_at(growth, climber->twig);
    twig->weight_us += climber->self_us;
    if (climber->origin >= twig->counted_to) {
        twig->total_us += origin->total_us;
        twig->counted_to = origin->end;
    }
}

GArray *calls_bottom_up(const Calls *calls, uint32_t max_depth, double min_us)
{
    g_auto(Growth) growth = growth_new(calls);
    g_autofree Climber *climbers = g_new0(Climber, calls->stacks->len);
    for (uint32_t i = 1; i < calls->stacks->len; i++)
        climbers[calls_stack(calls, i)->owner].self_us += calls_stack(calls, i)->self_us;
    uint32_t left = 0;
    for (uint32_t i = 1; i < calls->stacks->len; i++)
        if (calls_stack(calls, i)->owner == i)
            climbers[left++] = (Climber){i, i, 0, climbers[i].self_us};
    for (uint32_t depth = 0; left && depth < MIN(max_depth, CALLERS_MAX_DEPTH); depth++) {
        if (growth.twigs->len > CALLERS_MAX_ROWS)
            break;
        for (uint32_t i = 0; i < left; i++)
            climb(calls, &growth, &climbers[i]);
        uint32_t going = 0;
        for (uint32_t i = 0; i < left; i++) {
            double weight_us = twig_at(&growth, climbers[i].twig)->weight_us;
            if (climbers[i].stack && weight_us > 0 && weight_us >= min_us)
                climbers[going++] = climbers[i];
        }
        left = going;
    }
    for (uint32_t i = 0; i < left; i++)
        twig_at(&growth, climbers[i].twig)->is_cut |= climbers[i].self_us > 0;
    uint32_t count;
    g_autofree uint32_t *places = place_twigs(&growth, min_us, &count);
    GArray *rows = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(CallerRow)), count);
    for (uint32_t i = 1; i < growth.twigs->len; i++) {
        const Twig *twig = twig_at(&growth, i);
        if (places[i])
            g_array_index(rows, CallerRow, places[i]) = (CallerRow){
                twig->function, places[twig->parent], twig->depth, twig->is_cut, twig->weight_us, twig->total_us};
    }
    return rows;
}
