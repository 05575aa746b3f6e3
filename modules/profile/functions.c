#include "modules/profile/functions.h"

#include "base/budget.h"
#include "modules/profile/original.h"

#include <string.h>

enum { MAX_NAMING_S = 10, MINIFIED_COLUMN = 80 };

static guint hash_frame(const void *data)
{
    const CallNode *frame = data;
    guint place = pair_hash((uint32_t)frame->line, (uint32_t)frame->column);
    return text_hash(frame->name) ^ pair_hash(g_direct_hash(frame->url), place);
}

static gboolean is_same_frame(const void *left, const void *right)
{
    const CallNode *a = left, *b = right;
    return a->url == b->url && a->line == b->line && a->column == b->column && a->has_script == b->has_script &&
           g_str_equal(a->name, b->name);
}

static const char *keep(Functions *functions, const char *text)
{
    size_t length = strnlen(text, FUNCTION_MAX_TEXT_BYTES + 1);
    if (length <= FUNCTION_MAX_TEXT_BYTES)
        return g_string_chunk_insert_len(functions->texts, text, (gssize)length);
    for (length = FUNCTION_MAX_TEXT_BYTES; length && (text[length] & 0xc0) == 0x80;)
        length--;
    g_autofree char *cut = g_strdup_printf("%.*s...", (int)length, text);
    return g_string_chunk_insert(functions->texts, cut);
}

static bool has_map(const SampledScript *script)
{
    return script && script->script.chunk && script->script.chunk->map_state == MAP_USED;
}

static void add_function(Functions *functions, const CallNode *frame, SampledScript *script)
{
    const char *name = *frame->name ? frame->name : tree_is_top_level(frame) ? "(top level)" : "(anonymous)";
    Function function = {.name = keep(functions, name),
                         .file = script ? keep(functions, script->script.name) : NULL,
                         .line = frame->line,
                         .column = frame->column,
                         .is_native = !script && !frame->has_script,
                         .frame = frame,
                         .script = script};
    g_array_append_val(functions->list, function);
    if (!has_map(script))
        return;
    script->functions++;
    script->misfits += !original_fits(script->script.chunk, frame) || original_is_astray(script->script.chunk, frame);
}

/* Only once all chunks are read, as a later one may rename a source. */
static void map_functions(Functions *functions)
{
    Deadline deadline = deadline_in(MAX_NAMING_S);
    for (guint i = 0; i < functions->list->len && !functions->is_unfinished; i++) {
        Function *function = &g_array_index(functions->list, Function, i);
        const SampledScript *script = function->script;
        if (!has_map(script) || script->misfits)
            continue;
        Original original = original_of(script->script.chunk, function->frame);
        if (original.source) {
            function->name = original.name ? keep(functions, original.name) : function->name;
            function->file = keep(functions, original.source->name);
            function->line = original.line;
            function->column = original.column;
            function->is_mapped = true;
        }
        g_free(original.name);
        functions->is_unfinished = deadline_has_passed(deadline);
    }
}

Functions *functions_new(const CallTree *tree, ScriptFinder *find, void *data)
{
    Functions *functions = g_new(Functions, 1);
    *functions = (Functions){.list = g_array_new(FALSE, FALSE, sizeof(Function)),
                             .of_node = g_new(uint32_t, tree->nodes->len),
                             .scripts = g_ptr_array_new_with_free_func(g_free),
                             .texts = g_string_chunk_new(4096)};
    g_autoptr(GHashTable) indexes = g_hash_table_new(hash_frame, is_same_frame);
    g_autoptr(GHashTable) scripts = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        const CallNode *frame = tree_node(tree, i);
        guint index = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, frame));
        if (!index) {
            SampledScript *script = g_hash_table_lookup(scripts, frame->url);
            if (!script && *frame->url) {
                script = g_memdup2(&(SampledScript){.script = find(data, frame->url)}, sizeof *script);
                g_hash_table_insert(scripts, (void *)frame->url, script);
                g_ptr_array_add(functions->scripts, script);
            }
            add_function(functions, frame, script);
            index = functions->list->len;
            g_hash_table_insert(indexes, (void *)frame, GUINT_TO_POINTER(index));
        }
        functions->of_node[i] = index - 1;
    }
    map_functions(functions);
    return functions;
}

void functions_free(Functions *functions)
{
    g_array_unref(functions->list);
    g_free(functions->of_node);
    g_ptr_array_unref(functions->scripts);
    g_string_chunk_free(functions->texts);
    g_free(functions);
}

bool function_is_minified(const Function *function)
{
    return !function->is_mapped && function->file && strlen(function->name) <= ORIGINAL_MINIFIED_BYTES &&
           (function->line == 0 || function->column >= MINIFIED_COLUMN);
}
