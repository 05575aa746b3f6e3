/* The whole input is a trace or a CPU profile. Whatever it is, no thread does more than there was time for, and each
 * tree is a tree with its samples in order. */
#include "modules/trace/trace.h"
#include "support/fuzz.h"

#include <math.h>

static void check_tree(const CallTree *tree)
{
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        const CallNode *node = tree_node(tree, i);
        REQUIRE(node->parent < MAX(i, 1));
        REQUIRE(g_utf8_validate(node->name, -1, NULL) && g_utf8_validate(node->url, -1, NULL));
    }
    double at_us = tree->start_us;
    for (guint i = 0; i < tree->samples->len; i++) {
        CallSample sample = g_array_index(tree->samples, CallSample, i);
        REQUIRE(sample.node < tree->nodes->len && sample.at_us >= at_us);
        at_us = sample.at_us;
    }
    REQUIRE(isfinite(tree->start_us) && isfinite(tree->end_us) && at_us <= tree->end_us);
}

static void check_thread(const Trace *trace, const TraceThread *thread)
{
    check_tree(thread->calls);
    REQUIRE(*thread->name && g_utf8_validate(thread->name, -1, NULL));
    double busy_us = 0, rounding_us = 1 + (fabs(trace->start_us) + fabs(trace->end_us)) * 1e-9;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        const ActivitySum *sum = &thread->sums[activity];
        REQUIRE(sum->wall_us >= 0 && !(sum->cpu_us < 0) && !(sum->cpu_us > sum->wall_us + rounding_us));
        busy_us += sum->wall_us;
    }
    REQUIRE(busy_us <= trace->end_us - trace->start_us + rounding_us);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = fuzz_write("trace.json", data, size);
    g_autoptr(Trace) trace = NULL;
    g_autoptr(CallTree) profile = NULL;
    g_autoptr(GError) error = NULL;
    bool is_read = trace_read_any(path, &trace, &profile, &error);
    fuzz_require_outcome(is_read, error);
    REQUIRE(!!trace + !!profile == is_read);
    if (profile)
        check_tree(profile);
    if (trace) {
        REQUIRE(trace->threads->len);
        for (guint i = 0; i < trace->threads->len; i++)
            check_thread(trace, trace->threads->pdata[i]);
        json_decref(trace_metadata(trace, "reprise"));
    }
    return 0;
}
