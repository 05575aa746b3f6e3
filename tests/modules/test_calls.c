#include "check.h"
#include "modules/profile/calls.h"
#include "modules/profile/original.h"

static Script find_none(void *data G_GNUC_UNUSED, const char *url)
{
    return (Script){url, NULL, WORK_NO_MAP};
}

typedef struct {
    const char *name, *url;
    int line;
} Kind;

/* The first is the root. */
static const Kind kinds[] = {
    {"(root)", "", -1}, {"a", "x.js", 1}, {"a", "x.js", 2},  {"a", "y.js", 1},   {"", "x.js", 3},
    {"b", "y.js", 4},   {"now", "", -1},  {"query", "", -1}, {"(idle)", "", -1}, {"(program)", "", -1},
};
enum { KINDS = G_N_ELEMENTS(kinds), FIRST_NATIVE = 6, IDLE = 8, PROGRAM = 9 };

static void add_node(CallTree *tree, int kind, uint32_t parent)
{
    CallNode node = {.name = kinds[kind].name,
                     .url = g_string_chunk_insert_const(tree->texts, kinds[kind].url),
                     .line = kinds[kind].line,
                     .column = kinds[kind].line,
                     .has_script = kinds[kind].line >= 0,
                     .parent = parent};
    g_array_append_val(tree->nodes, node);
}

static void add_sample(CallTree *tree, uint32_t node, double time_us)
{
    g_array_append_vals(tree->samples, &(CallSample){tree->end_us, node}, 1);
    tree->end_us += time_us;
}

static int kind_of(const Calls *calls, uint32_t function)
{
    const CallNode *frame = calls_function(calls, function)->frame;
    int kind = 0;
    while (strcmp(frame->name, kinds[kind].name) != 0 || frame->line != kinds[kind].line ||
           strcmp(frame->url, kinds[kind].url) != 0)
        kind++;
    return kind;
}

/* Worked out a sample at a time. A path is a letter for each frame. */
typedef struct {
    double self[KINDS], native[KINDS], total[KINDS], all;
    GHashTable *down, *up, *up_total; /* from a path to its time */
} Expected;

static void add_time(GHashTable *times, char *path, int time_us)
{
    g_hash_table_insert(times, path, GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(times, path)) + time_us));
}

static void add_paths(GHashTable *times, const char *path, int time_us)
{
    for (size_t length = 1; length <= strlen(path); length++)
        add_time(times, g_strndup(path, length), time_us);
}

/* `up` is the stack from its leaf. */
static void expect_sample(Expected *expected, const char *up, int time_us)
{
    size_t length = strlen(up), scripted = strspn(up, (const char[]){'a' + FIRST_NATIVE, 'b' + FIRST_NATIVE, 0});
    const char *owner = scripted < length ? up + scripted : up;
    expected->all += time_us;
    expected->self[*owner - 'a'] += time_us;
    expected->native[*owner - 'a'] += owner == up ? 0 : time_us;
    bool is_on[KINDS] = {0}, has_script = false;
    for (size_t i = length; i-- > 0;) {
        has_script |= up[i] - 'a' < FIRST_NATIVE;
        is_on[up[i] - 'a'] |= up[i] - 'a' < FIRST_NATIVE || !has_script;
    }
    for (int kind = 0; kind < KINDS; kind++)
        expected->total[kind] += is_on[kind] ? time_us : 0;
    g_autofree char *down = g_strreverse(g_strdup(up));
    add_paths(expected->down, down, time_us);
    add_paths(expected->up, owner, time_us);
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *at = up; *at; at++)
        if (*at - 'a' < FIRST_NATIVE || !strpbrk(at, "bcdef"))
            add_paths(paths, at, 1);
    GHashTableIter each;
    g_hash_table_iter_init(&each, paths);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        add_time(expected->up_total, g_strdup(path), time_us);
}

/* Checks a row against `times`, and that the rows before it were its parent's chain. */
static void check_row(GHashTable *times, GString *path, uint32_t depth, int kind, double time_us)
{
    assert_true(depth >= 1 && depth <= path->len + 1);
    g_string_append_c(g_string_truncate(path, depth - 1), (char)('a' + kind));
    assert_near(time_us, GPOINTER_TO_INT(g_hash_table_lookup(times, path->str)), 0);
    assert_true(g_hash_table_remove(times, path->str));
}

static void check_calls(const Calls *calls, const Expected *expected)
{
    assert_near(calls->total_us, expected->all, 0);
    assert_near(calls->total_us + calls->idle_us + calls->program_us, calls->tree->end_us, 0);
    g_autofree CallTime *times = calls_times(calls, NULL, calls->functions->list->len);
    for (uint32_t i = 0; i < calls->functions->list->len; i++) {
        assert_near(times[i].self_us, expected->self[kind_of(calls, i)], 0);
        assert_near(times[i].native_us, expected->native[kind_of(calls, i)], 0);
        assert_near(times[i].total_us, expected->total[kind_of(calls, i)], 0);
    }
    g_autoptr(GString) path = g_string_new(NULL);
    g_autofree double *last_child = g_new0(double, calls->stacks->len);
    for (uint32_t i = 1; i < calls->stacks->len; i++) {
        const Stack *stack = calls_stack(calls, i);
        check_row(expected->down, path, stack->depth, kind_of(calls, stack->function), stack->total_us);
        assert_true(!last_child[stack->parent] || last_child[stack->parent] >= stack->total_us);
        last_child[stack->parent] = stack->total_us;
    }
    g_autoptr(GArray) callers = calls_bottom_up(calls, CALLERS_MAX_DEPTH, 0);
    for (uint32_t i = 1; i < callers->len; i++) {
        const CallerRow *row = &g_array_index(callers, CallerRow, i);
        check_row(expected->up, path, row->depth, kind_of(calls, row->function), row->self_us);
        assert_near(row->total_us, GPOINTER_TO_INT(g_hash_table_lookup(expected->up_total, path->str)), 0);
        assert_int_equal(g_array_index(callers, CallerRow, row->parent).depth + 1, row->depth);
    }
    assert_int_equal(g_hash_table_size(expected->down) + g_hash_table_size(expected->up), 0);
}

static void times_are_those_of_each_sample_counted_alone(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (int round = 0; round < 200; round++) {
        g_autoptr(CallTree) tree = tree_new();
        int kind_at[40] = {0, IDLE, PROGRAM}, count = g_rand_int_range(random, 4, G_N_ELEMENTS(kind_at));
        for (int i = 1; i < count; i++) {
            int parent = i < 3 ? 0 : g_rand_int_range(random, round % 2 ? 0 : i - 3, i);
            kind_at[i] = i < 3 ? kind_at[i] : g_rand_int_range(random, 1, IDLE);
            add_node(tree, kind_at[i], parent < 3 ? 0 : (uint32_t)parent);
        }
        g_autoptr(GHashTable) down = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_autoptr(GHashTable) up = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_autoptr(GHashTable) up_total = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        Expected expected = {.down = down, .up = up, .up_total = up_total};
        for (int i = g_rand_int_range(random, 0, 40); i > 0; i--) {
            uint32_t node = (uint32_t)g_rand_int_range(random, 0, count);
            int time_us = g_rand_int_range(random, 1, 1000);
            add_sample(tree, node, time_us);
            g_autoptr(GString) stack = g_string_new(NULL);
            for (; node >= 3; node = tree_node(tree, node)->parent)
                g_string_append_c(stack, (char)('a' + kind_at[node]));
            if (stack->len)
                expect_sample(&expected, stack->str, time_us);
        }
        g_autoptr(Calls) calls = calls_new(tree, find_none, NULL);
        check_calls(calls, &expected);
    }
}

static void a_very_deep_stack_has_a_bounded_bottom_up_tree(G_GNUC_UNUSED void **state)
{
    enum { DEPTH = 20000 };
    g_autoptr(CallTree) tree = tree_new();
    for (uint32_t i = 1; i <= DEPTH; i++) {
        add_node(tree, 1, i - 1);
        add_sample(tree, i, 1);
    }
    g_autoptr(Calls) calls = calls_new(tree, find_none, NULL);
    g_autofree CallTime *times = calls_times(calls, NULL, 2);
    assert_near(times[1].total_us, DEPTH, 0);
    g_autoptr(GArray) callers = calls_bottom_up(calls, UINT32_MAX, 0);
    assert_int_equal(callers->len, CALLERS_MAX_DEPTH + 1);
    assert_true(g_array_index(callers, CallerRow, CALLERS_MAX_DEPTH).is_cut);
}

/* Each character of `code` has a mapping to line 7. The word `m` was `original`, and any other was `wrong`. */
static Chunk *map_each_character(const char *code, Sources *sources)
{
    g_autoptr(GString) map =
        g_string_new("{\"version\":3,\"sources\":[\"a.js\"],\"names\":[\"wrong\",\"original\"],\"mappings\":\"AAOAA");
    for (size_t i = 1, name = 0; code[i]; i++) {
        size_t next = code[i] == 'm' && !g_ascii_isalpha(code[i + 1]);
        g_string_append_printf(map, ",CAAA%c", next == name ? 'A' : next ? 'C' : 'D');
        name = next;
    }
    g_string_append(map, "\"}");
    g_autofree char *encoded = g_base64_encode((const guchar *)map->str, map->len);
    char *text = g_strconcat(code, "\n//# sourceMappingURL=data:application/json;base64,", encoded, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    return chunk_new("app.js", CHUNK_SCRIPT, bytes, NULL, sources);
}

static void a_name_comes_only_from_the_word_that_named_the_function(G_GNUC_UNUSED void **state)
{
    /* The profile has the function at the '@'. */
    static const char *const cases[][3] = {
        {"function m@(){}", "m", "original"},
        {"async function* m @(){}", "m", "original"},
        {"var m=@()=>1", "m", "original"},
        {"var m = @async x => 1", "m", "original"},
        {"x={m:async function*@(){}}", "m", "original"},
        {"x={get m@(){}}", "get m", "get original"},
        {"x.m=function@(){}", "x.m", "original"},
        {"class m{a(){class c{}}constructor@(){}}", "m", "original"},
        {"x=m=class extends b{constructor@(){}}", "m", "original"},
        {";@class m{}", "m", "original"},
        {"f(@m=>1)", "", NULL},
        {"f(x?m:@()=>1)", "", NULL},
        {"x[m]=@()=>1", "from a string", NULL},
        {"x=y?m:@()=>1", "x", "(anonymous)"},
        {"x.y=f(function@(){})", "x.y", "(anonymous)"},
        {"function n@(){}", "m", "stale"},
        {"x={n@(){}}", "m", "stale"},
        {"x=f@(a,b);", "", "stale"},
        {"if@(a){}", "", "stale"},
        {"x={1e3@(a=')'){}}", "1000", NULL},
        {"f(a@b=>1)", "", "stale"},
        {"f(@a+1)", "", "stale"},
        {"f()@;", "m", "stale"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Sources) sources = sources_new();
        sources_keep_origins(sources);
        int32_t column = (int32_t)strcspn(cases[i][0], "@");
        g_autoptr(GString) code = g_string_erase(g_string_new(cases[i][0]), column, 1);
        g_autoptr(Chunk) chunk = map_each_character(code->str, sources);
        CallNode frame = {.name = cases[i][1], .url = "app.js", .column = column, .has_script = true};
        Original original = original_fits(chunk, &frame) ? original_of(chunk, &frame)
                                                         : (Original){.line = 7, .name = g_strdup("stale")};
        if (g_strcmp0(original.name, cases[i][2]) != 0 || original.line != 7)
            fail_msg("%s gives %s on line %d", cases[i][0], original.name ? original.name : "no name", original.line);
        g_free(original.name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_those_of_each_sample_counted_alone),
        cmocka_unit_test(a_very_deep_stack_has_a_bounded_bottom_up_tree),
        cmocka_unit_test(a_name_comes_only_from_the_word_that_named_the_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
