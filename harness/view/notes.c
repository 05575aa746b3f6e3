/* What became of each script's map, and what else a reader of the names has to know. */
#include "harness/view/rows.h"

#include <string.h>

enum { MAX_WARNED_SCRIPTS = 5, MIN_WARNED_PERCENT = 1, MAX_NOTED = 10, MAX_NOTED_BYTES = 1000, MINIFIED_LINE = 300 };

typedef struct {
    const SampledScript *script;
    double self_us;
    bool is_minified;
} Share;

static int by_time(const void *left, const void *right)
{
    const Share *a = left, *b = right;
    return (a->self_us < b->self_us) - (a->self_us > b->self_us);
}

static GArray *list_shares(const Calls *calls)
{
    const GPtrArray *scripts = calls->functions->scripts;
    GArray *shares = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Share)), scripts->len);
    g_autoptr(GHashTable) by_script = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < scripts->len; i++) {
        g_array_index(shares, Share, i).script = scripts->pdata[i];
        g_hash_table_insert(by_script, scripts->pdata[i], &g_array_index(shares, Share, i));
    }
    for (uint32_t i = 1; i < calls->stacks->len; i++) {
        const Stack *stack = calls_stack(calls, i);
        const Function *owner = calls_function(calls, calls_stack(calls, stack->owner)->function);
        Share *share = g_hash_table_lookup(by_script, owner->script);
        if (share) {
            share->self_us += stack->self_us;
            share->is_minified |= function_is_minified(owner) || owner->column >= MINIFIED_LINE;
        }
    }
    g_array_sort(shares, by_time);
    return shares;
}

static const char *state_of(const SampledScript *script)
{
    const Chunk *chunk = script->script.chunk;
    return !chunk ? "no-script" : script->misfits ? "stale" : map_state_key(chunk->map_state);
}

/* NULL if all is well. */
static char *problem_of(const SampledScript *script, bool is_own_trace)
{
    const Chunk *chunk = script->script.chunk;
    if (!chunk && is_own_trace)
        return g_strdup("the trace holds no source map for it; if it is of your build, build with source maps on");
    if (!chunk)
        return g_strdup("no source map was looked for, as its file was not found; if a build has it, use --dist");
    if (!script->misfits)
        return g_strdup(chunk->map_problem);
    return g_strdup_printf("it or its source map is of another build, as %u of its %u sampled functions are not where "
                           "the profile has them, so the map is not used; use the build that was profiled",
                           script->misfits, script->functions);
}

static void warn(json_t *warnings, char *sentence)
{
    json_array_append_new(warnings, json_from_text(sentence));
    g_free(sentence);
}

static void warn_of_file(json_t *warnings, const View *view, const json_t *facts)
{
    const json_t *noted = json_object_get(facts, "warnings");
    for (size_t i = 0; i < MIN(json_array_size(noted), MAX_NOTED); i++)
        if (json_is_string(json_array_get(noted, i)))
            warn(warnings, g_strndup(json_string_value(json_array_get(noted, i)), MAX_NOTED_BYTES));
    if (view->thread && !view->thread->is_sampled)
        warn(warnings, g_strdup("The trace has no JavaScript samples of this thread, so its events stand for calls."));
    if (view->calls->tree->even_us > 0)
        warn(warnings, g_strdup("The profile has no times, so its length is shared out evenly among its samples, and "
                                "a flame chart may not be in order."));
    if (view->calls->total_us <= 0)
        warn(warnings, g_strdup("No call was sampled."));
    if (view->calls->functions->is_unfinished)
        warn(warnings, g_strdup("Naming the functions took too long, so some are not mapped."));
}

void rows_add_notes(json_t *result, const View *view)
{
    json_t *rows = json_array(), *warnings = json_from_texts(view->trace ? view->trace->warnings : NULL);
    g_autoptr(json_t) facts = rows_facts(view);
    warn_of_file(warnings, view, facts);
    g_autoptr(GArray) shares = list_shares(view->calls);
    guint troubled = 0;
    for (guint i = 0; i < shares->len; i++) {
        const Share *share = &g_array_index(shares, Share, i);
        const Script *script = &share->script->script;
        if (script->otherwise != WORK_NO_MAP)
            continue;
        g_autofree char *problem = problem_of(share->script, facts != NULL);
        g_autofree char *name = g_strndup(script->name, FUNCTION_MAX_TEXT_BYTES);
        json_array_append_new(rows, json_pack("{so so ss so}", "script", json_from_text(name), "selfMs",
                                              rows_ms(share->self_us), "map", state_of(share->script), "reason",
                                              json_from_text(problem)));
        bool is_broken = script->chunk && script->chunk->map_state != MAP_ABSENT;
        /* A script that runs as it was written needs no map. */
        bool is_wanted = share->is_minified || (!script->chunk && strstr(script->name, "://"));
        bool is_heavy = share->self_us * 100 > view->calls->total_us * MIN_WARNED_PERCENT;
        bool matters = share->script->misfits || (is_heavy && (is_broken || is_wanted));
        if (problem && matters && troubled++ < MAX_WARNED_SCRIPTS)
            warn(warnings, g_strdup_printf("%s: %s.", name, problem));
    }
    if (troubled > MAX_WARNED_SCRIPTS)
        warn(warnings, g_strdup_printf("%u more scripts have no map of use: see `scripts` in the JSON.",
                                       troubled - MAX_WARNED_SCRIPTS));
    json_object_set_new(result, "scripts", rows);
    json_object_set_new(result, "warnings", warnings);
}
