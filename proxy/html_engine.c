/* Gumbo has no way to be stopped, but all that it holds comes from our allocator. So we jump out of it, and free that.
 */
#include "proxy/html_engine.h"

#include "base/budget.h"

#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_HELD_BYTES = 1 << 30, SPARE_BYTES = 16 << 20, BLOCKS_PER_CLOCK_READING = 256 };

/* Gumbo's time follows what it allocates, unless it has turned quadratic: that shows long before the text's own
 * allowance is used up. Each is several times what ordinary HTML takes. */
static const double LEAST_S = 0.5, S_PER_MB_OF_TEXT = 1, S_PER_MB_ALLOCATED = 0.15;
static const char NO_MEMORY[] = "needs more memory to parse than there is, or over 1 GB";

typedef struct {
    GList link;
    size_t size;
} Block;
static_assert(sizeof(Block) % _Alignof(max_align_t) == 0, "what follows a block must be aligned");

struct HtmlEngine {
    GQueue blocks;
    size_t text_bytes, held_bytes, assured_bytes;
    uint64_t allocations, allocated_bytes;
    Deadline start;
    jmp_buf way_out;
    const char *cause;
};

static _Thread_local HtmlEngine *running;

HtmlEngine *html_engine_new(void)
{
    return g_new0(HtmlEngine, 1);
}

void html_engine_free(HtmlEngine *engine)
{
    for (GList *link; (link = g_queue_pop_tail_link(&engine->blocks));)
        free(link);
    g_free(engine);
}

static _Noreturn void give_up(HtmlEngine *engine, const char *cause)
{
    engine->cause = cause;
    longjmp(engine->way_out, 1);
}

/* Distributions build gumbo with its assertions on. This takes the place of the C library's function. */
_Noreturn void __assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
{
    if (running)
        give_up(running, "has tags in an order that the HTML parser cannot take");
    fprintf(stderr, "%s:%u: %s: assertion `%s' failed\n", file, line, function, assertion);
    abort();
}

static bool is_late(const HtmlEngine *engine)
{
    double allowed_us =
        MIN(S_PER_MB_OF_TEXT * (double)engine->text_bytes, S_PER_MB_ALLOCATED * (double)engine->allocated_bytes);
    return deadline_has_passed((Deadline){engine->start.thread_us + (int64_t)(LEAST_S * 1e6 + allowed_us)});
}

/* It leaves room for the caller's copy of the tree, and for other threads. */
static bool may_hold(HtmlEngine *engine, size_t size)
{
    size_t total_bytes = engine->held_bytes + size;
    if (total_bytes <= engine->assured_bytes)
        return true;
    engine->assured_bytes = MIN(total_bytes + SPARE_BYTES / 4, MOST_HELD_BYTES);
    return total_bytes <= MOST_HELD_BYTES && budget_has_memory(size + 2 * total_bytes + SPARE_BYTES);
}

static void *allocate(void *data, size_t size)
{
    HtmlEngine *engine = data;
    engine->allocated_bytes += size;
    if (++engine->allocations % BLOCKS_PER_CLOCK_READING == 0 && is_late(engine))
        give_up(engine, "takes too long to parse, as with thousands of nested tags or attributes");
    Block *block = may_hold(engine, size) ? malloc(sizeof(Block) + size) : NULL;
    if (!block)
        give_up(engine, NO_MEMORY);
    *block = (Block){.size = size};
    g_queue_push_tail_link(&engine->blocks, &block->link);
    engine->held_bytes += size;
    return block + 1;
}

static void release(void *data, void *address)
{
    if (!address)
        return;
    HtmlEngine *engine = data;
    Block *block = (Block *)address - 1;
    engine->held_bytes -= block->size;
    g_queue_unlink(&engine->blocks, &block->link);
    free(block);
}

static const GumboOutput *run(HtmlEngine *engine, const char *text, size_t size)
{
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = release;
    options.userdata = engine;
    options.max_errors = 0;
    if (setjmp(engine->way_out))
        return NULL;
    return gumbo_parse_with_options(&options, text, size);
}

const GumboOutput *html_engine_parse(HtmlEngine *engine, const char *text, size_t size, GError **error)
{
    engine->text_bytes = size;
    engine->start = deadline_in(0);
    running = engine;
    const GumboOutput *output = run(engine, text, size);
    running = NULL;
    if (!output)
        error_set(error, "%s", engine->cause);
    return output;
}
