#include "modules/coverage/takes.h"

/* A function is known by its range. */
typedef struct {
    Stretch range;
    bool is_named;
} Function;

typedef struct {
    Stretch range;
    guint order; /* the later of two with one range is the inner */
    bool has_run;
    Function function;
    double taken_ms;
} Piece;

struct Takes {
    GArray *functions; /* Piece: each, once for every take that named it */
    GArray *open;      /* Piece: the last function and its blocks */
    GArray *run;       /* Piece: what has run, inner functions and all */
    GArray *owned;     /* Piece: the script, by innermost function; NULL until it is needed */
};

static GArray *pieces_new(void)
{
    return g_array_new(false, false, sizeof(Piece));
}

Takes *takes_new(void)
{
    Takes *takes = g_new(Takes, 1);
    *takes = (Takes){.functions = pieces_new(), .open = pieces_new(), .run = pieces_new()};
    return takes;
}

void takes_free(Takes *takes)
{
    g_array_unref(takes->functions);
    g_array_unref(takes->open);
    g_array_unref(takes->run);
    g_clear_pointer(&takes->owned, g_array_unref);
    g_free(takes);
}

static int compare(uint32_t one, uint32_t other)
{
    return (one > other) - (one < other);
}

static int compare_ranges(Stretch one, Stretch other)
{
    return one.start != other.start ? compare(one.start, other.start) : compare(other.end, one.end);
}

static int outer_first(const void *a, const void *b)
{
    const Piece *one = a, *other = b;
    int order = compare_ranges(one->range, other->range);
    return order ? order : compare(one->order, other->order);
}

static int compare_functions(const Piece *one, const Piece *other)
{
    int order = compare_ranges(one->function.range, other->function.range);
    return order ? order : compare(one->function.is_named, other->function.is_named);
}

static int by_function(const void *a, const void *b)
{
    int order = compare_functions(a, b);
    return order ? order : outer_first(a, b);
}

/* Cuts `nested` into the parts where each is the innermost, and adds those that have run to `flat`. */
static void flatten(GArray *nested, GArray *flat)
{
    g_array_sort(nested, outer_first);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    uint32_t at = 0;
    for (guint i = 0; i <= nested->len; i++) {
        Piece *next = i < nested->len ? &g_array_index(nested, Piece, i) : NULL;
        uint32_t until = next ? next->range.start : UINT32_MAX;
        while (stack->len) {
            Piece part = *(Piece *)stack->pdata[stack->len - 1];
            uint32_t end = part.range.end;
            part.range = (Stretch){at, MIN(end, until)};
            if (part.has_run && part.range.end > at)
                g_array_append_val(flat, part);
            at = MAX(at, part.range.end);
            if (end > until)
                break;
            g_ptr_array_set_size(stack, (int)stack->len - 1);
        }
        at = until;
        g_ptr_array_add(stack, next);
    }
}

static void close_function(Takes *takes)
{
    flatten(takes->open, takes->run);
    g_array_set_size(takes->open, 0);
}

void takes_add_function(Takes *takes, Stretch range, bool is_named, bool has_run, double taken_ms)
{
    close_function(takes);
    g_clear_pointer(&takes->owned, g_array_unref);
    Piece whole = {range, 0, has_run, {range, is_named}, taken_ms}, known = {range, is_named, true, whole.function, 0};
    g_array_append_val(takes->open, whole);
    g_array_append_val(takes->functions, known);
}

void takes_add_block(Takes *takes, Stretch range, bool has_run)
{
    Piece block = g_array_index(takes->open, Piece, 0);
    block.range = (Stretch){MAX(range.start, block.range.start), MIN(range.end, block.range.end)};
    block.order = takes->open->len;
    block.has_run = has_run;
    if (block.range.start < block.range.end)
        g_array_append_val(takes->open, block);
}

GArray *takes_until(Takes *takes, double until_ms)
{
    if (!takes->owned) {
        close_function(takes);
        flatten(takes->functions, takes->owned = pieces_new());
        g_array_sort(takes->owned, by_function);
        g_array_sort(takes->run, by_function);
    }
    GArray *stretches = g_array_new(false, false, sizeof(Stretch));
    guint next = 0;
    uint32_t done = 0; /* of the piece at `next` */
    for (guint i = 0; i < takes->run->len; i++) {
        const Piece *run = &g_array_index(takes->run, Piece, i);
        for (; run->taken_ms <= until_ms && next < takes->owned->len; next++, done = 0) {
            const Piece *own = &g_array_index(takes->owned, Piece, next);
            int order = compare_functions(own, run);
            Stretch both = {MAX(done, MAX(own->range.start, run->range.start)), MIN(own->range.end, run->range.end)};
            if (order == 0 && both.start < both.end) {
                g_array_append_val(stretches, both);
                done = both.end;
            }
            if (order > 0 || (order == 0 && own->range.end > run->range.end))
                break;
        }
    }
    return stretches;
}
