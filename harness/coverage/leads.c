#include "harness/coverage/leads.h"

#include "harness/lab/check.h"
#include "modules/coverage/siblings.h"

/* 30 kB of script is some 10 kB on the wire, or 50 ms of a slow link: about the least that a comparison can show. */
enum {
    CANDIDATE_BYTES = 3000,
    CANDIDATE_PERCENT = 2,
    CANDIDATES_OPEN_BYTES = 30000,
    COLD_BYTES = 1000,
    COLD_ROWS = 50,
    COLD_OPEN_BYTES = 30000,
    LARGE_BYTES = 20000,
    LARGE_OPEN_BYTES = 50000,
    SIBLINGS = 3,
    SIBLINGS_OPEN_BYTES = 20000,
    EARLY_OPEN_BYTES = 100000,
};

typedef struct {
    json_t *result;
    const Rows *rows;
    const char *paint;
    GPtrArray *eager; /* ModuleRow *: of the chunks that came before the paint, and ran */
    Sizes unknown;    /* what no map names, in those */
    const Loaded *most_unknown;
} Leads;

static int by_member(const void *a, const void *b, void *key)
{
    double one = json_number_at(*(json_t *const *)a, key, 0), other = json_number_at(*(json_t *const *)b, key, 0);
    return (one < other) - (one > other);
}

void leads_sort(json_t *array, const char *key)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        g_ptr_array_add(items, json_incref(json_array_get(array, i)));
    g_ptr_array_sort_with_data(items, by_member, (void *)key);
    for (guint i = 0; i < items->len; i++)
        json_array_set_new(array, i, items->pdata[i]);
}

static json_t *add_list(const Leads *leads, const char *key)
{
    json_t *list = json_array();
    json_object_set_new(leads->result, key, list);
    return list;
}

static bool can_move(const ModuleRow *row)
{
    return row->source && !row->source->is_runtime;
}

/* A chunk that begins only after the paint, as a server-rendered page's does, needs whatever it goes on to run. */
static Sizes sizes_to_judge(const ModuleRow *row)
{
    Sizes sizes = row->sizes;
    sizes.cold_bytes = sizes.total_bytes - sizes.run_bytes[row->loaded->timing == RAN_BEFORE ? AT_LEAD : AT_SETTLE];
    return sizes;
}

static char *cure_unknown(const Loaded *loaded)
{
    const char *reason = rows_why_no_map(loaded);
    if (!reason)
        return g_strdup_printf("The map of %s leaves code out, as Vite's and webpack's do with JSON; "
                               "'reprise graph' lists such modules",
                               loaded->name);
    if (loaded->match == MATCH_PATH && loaded->chunk->map_state == MAP_ABSENT)
        return g_strdup("Build with source maps, then: reprise coverage");
    return g_strdup_printf("Most is in %s, and %s", loaded->name, reason);
}

/* With no lead found: clear, unless the lead could be among the bytes that no source is known for. */
static void add_none(const Leads *leads, const char *id, uint64_t hidden_bytes, uint64_t open_bytes,
                     const char *summary)
{
    g_autofree char *cure = hidden_bytes >= open_bytes ? cure_unknown(leads->most_unknown) : NULL;
    if (leads->rows->lacks_own)
        check_add(leads->result, id, CHECK_UNKNOWN, "Save the build's files as UTF-8, then: reprise coverage",
                  "a file of the build could not be counted");
    else if (cure)
        check_add(leads->result, id, CHECK_UNKNOWN, cure,
                  "no source map explains %.1f kB of the script that is there at %s", in_kb(leads->unknown.total_bytes),
                  leads->paint);
    else
        check_add(leads->result, id, CHECK_CLEAR, NULL, "%s %s", summary, leads->paint);
}

static void add_candidates(const Leads *leads)
{
    json_t *list = add_list(leads, "candidates");
    uint64_t bytes = 0;
    for (guint i = 0; i < leads->eager->len; i++) {
        const ModuleRow *row = leads->eager->pdata[i];
        if (can_move(row) && row->sizes.total_bytes >= CANDIDATE_BYTES &&
            sizes_to_judge(row).cold_bytes * 100 > row->sizes.total_bytes * (100 - CANDIDATE_PERCENT)) {
            json_array_append_new(list, rows_row_json(row));
            bytes += row->sizes.total_bytes;
        }
    }
    size_t count = json_array_size(list);
    g_autofree char *few = count ? g_strdup_printf("only %.1f kB, too little to show in a comparison, is in modules "
                                                   "that are idle at",
                                                   in_kb(bytes))
                                 : g_strdup("no sizeable module is known to be idle at");
    if (bytes >= CANDIDATES_OPEN_BYTES)
        check_add(leads->result, "defer-candidates", CHECK_OPEN,
                  "Load them with import() where they are used; 'reprise why MODULE' shows what imports one",
                  "%.1f kB in %zu module%s is loaded but next to none of it is run by %s; the largest is %s",
                  in_kb(bytes), count, count == 1 ? "" : "s", leads->paint,
                  json_text_at(json_array_get(list, 0), "source"));
    else
        add_none(leads, "defer-candidates", leads->unknown.cold_bytes, CANDIDATES_OPEN_BYTES, few);
}

typedef struct {
    const char *name;
    Sizes sizes;
    guint modules;
    bool is_runtime;
} Group;

/* Groups in the order of their first rows. */
typedef struct {
    GHashTable *by_name;
    GPtrArray *all;
} Groups;

static void groups_clear(Groups *groups)
{
    g_hash_table_unref(groups->by_name);
    g_ptr_array_unref(groups->all);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

static Groups groups_new(void)
{
    return (Groups){g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new_with_free_func(g_free)};
}

static void groups_add(Groups *groups, const char *name, const ModuleRow *row, Sizes sizes)
{
    Group *group = g_hash_table_lookup(groups->by_name, name);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){.name = name, .is_runtime = row->source->is_runtime};
        g_hash_table_insert(groups->by_name, (void *)name, group);
        g_ptr_array_add(groups->all, group);
    }
    sizes_add(&group->sizes, &sizes);
    group->modules++;
}

static void add_packages(const Leads *leads)
{
    g_auto(Groups) groups = groups_new();
    for (guint i = 0; i < leads->rows->rows->len; i++) {
        const ModuleRow *row = leads->rows->rows->pdata[i];
        if (row->source && row->source->package)
            groups_add(&groups, row->source->package, row, row->sizes);
    }
    json_t *list = add_list(leads, "packages");
    for (guint i = 0; i < groups.all->len; i++) {
        const Group *group = groups.all->pdata[i];
        json_t *item = json_pack("{so si sb}", "package", json_from_text(group->name), "modules", (int)group->modules,
                                 "framework", group->is_runtime);
        json_array_append_new(list, sizes_to_json(item, &group->sizes));
    }
    leads_sort(list, "coldBytes");
}

/* A package is judged as a whole, as it may be hundreds of small modules. */
static void check_cold(const Leads *leads)
{
    g_auto(Groups) groups = groups_new();
    for (guint i = 0; i < leads->eager->len; i++) {
        const ModuleRow *row = leads->eager->pdata[i];
        if (can_move(row))
            groups_add(&groups, row->source->package ? row->source->package : row->source->name, row,
                       sizes_to_judge(row));
    }
    const Group *coldest = NULL;
    guint count = 0;
    uint64_t bytes = 0;
    for (guint i = 0; i < groups.all->len; i++) {
        const Group *group = groups.all->pdata[i];
        if (group->sizes.cold_bytes < COLD_OPEN_BYTES || group->sizes.cold_bytes * 2 < group->sizes.total_bytes)
            continue;
        count++;
        bytes += group->sizes.cold_bytes;
        coldest = coldest && coldest->sizes.cold_bytes >= group->sizes.cold_bytes ? coldest : group;
    }
    if (!coldest) {
        add_none(leads, "cold-bytes", leads->unknown.cold_bytes, COLD_OPEN_BYTES,
                 "no large package or module, but for a framework, is mostly cold at");
        return;
    }
    g_autofree char *others = count == 1 ? g_strdup("")
                                         : g_strdup_printf("; so are %.1f kB of %u more",
                                                           in_kb(bytes - coldest->sizes.cold_bytes), count - 1);
    check_add(leads->result, "cold-bytes", CHECK_OPEN,
              "Defer it if the first screen can do without it, else import less of it; see 'reprise what-if MODULE'",
              "%.1f of the %.1f kB of %s are cold at %s%s", in_kb(coldest->sizes.cold_bytes),
              in_kb(coldest->sizes.total_bytes), coldest->name, leads->paint, others);
}

static void add_cold(const Leads *leads)
{
    json_t *list = add_list(leads, "coldAtPaint");
    for (guint i = 0; i < leads->eager->len; i++)
        if (((const ModuleRow *)leads->eager->pdata[i])->sizes.cold_bytes >= COLD_BYTES)
            json_array_append_new(list, rows_row_json(leads->eager->pdata[i]));
    leads_sort(list, "coldBytes");
    while (json_array_size(list) > COLD_ROWS)
        json_array_remove(list, json_array_size(list) - 1);
    check_cold(leads);
}

static void add_large(const Leads *leads)
{
    json_t *list = add_list(leads, "largeAtPaint");
    const ModuleRow *largest = NULL;
    for (guint i = 0; i < leads->eager->len; i++) {
        const ModuleRow *row = leads->eager->pdata[i];
        if (!row->source || row->sizes.total_bytes < LARGE_BYTES || row->sizes.cold_bytes * 2 > row->sizes.total_bytes)
            continue;
        json_array_append_new(list, rows_row_json(row));
        largest = largest || !can_move(row) ? largest : row;
    }
    if (largest && largest->sizes.total_bytes >= LARGE_OPEN_BYTES)
        check_add(leads->result, "large-at-paint", CHECK_OPEN,
                  "Data counts as run once it is imported: see whether the first screen reads it, and defer it if not",
                  "%s (%.1f kB) is mostly run by %s, which may not need it", largest->source->name,
                  in_kb(largest->sizes.total_bytes), leads->paint);
    else
        add_none(leads, "large-at-paint", leads->unknown.run_bytes[AT_LEAD], LARGE_OPEN_BYTES,
                 "no very large module, but for a framework, is run by");
}

/* {group: {variant: bytes}} */
static json_t *find_variants(const Leads *leads)
{
    json_t *groups = json_object();
    for (guint i = 0; i < leads->eager->len; i++) {
        const ModuleRow *row = leads->eager->pdata[i];
        g_autofree char *group = NULL, *variant = NULL;
        if (!can_move(row) || !siblings_split(row->source->name, &group, &variant))
            continue;
        if (!json_object_get(groups, group))
            json_object_set_new(groups, group, json_object());
        json_t *variants = json_object_get(groups, group);
        json_int_t bytes = json_integer_value(json_object_get(variants, variant)) + (json_int_t)row->sizes.total_bytes;
        json_object_set_new(variants, variant, json_integer(bytes));
    }
    return groups;
}

static json_t *describe_variants(const char *group, json_t *variants)
{
    json_t *names = json_array();
    json_int_t total = 0, most = 0;
    for (void *at = json_object_iter(variants); at; at = json_object_iter_next(variants, at)) {
        json_int_t bytes = json_integer_value(json_object_iter_value(at));
        json_array_append_new(names, json_from_text(json_object_iter_key(at)));
        total += bytes;
        most = MAX(most, bytes);
    }
    return json_pack("{so so sI sI}", "group", json_from_text(group), "variants", names, "totalBytes", total,
                     "spareBytes", total - most);
}

static void add_siblings(const Leads *leads)
{
    json_t *list = add_list(leads, "siblingGroups");
    g_autoptr(json_t) groups = find_variants(leads);
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at))
        if (json_object_size(json_object_iter_value(at)) >= SIBLINGS)
            json_array_append_new(list, describe_variants(json_object_iter_key(at), json_object_iter_value(at)));
    leads_sort(list, "spareBytes");
    const json_t *first = json_array_get(list, 0);
    if (json_number_at(first, "spareBytes", 0) >= SIBLINGS_OPEN_BYTES)
        check_add(leads->result, "sibling-variants", CHECK_OPEN, "Load only the one in use, with import()",
                  "%zu variants in %s (%.1f kB) are all loaded by %s",
                  json_array_size(json_object_get(first, "variants")), json_text_at(first, "group"),
                  json_number_at(first, "totalBytes", 0) / 1000, leads->paint);
    else
        add_none(leads, "sibling-variants", leads->unknown.total_bytes, CANDIDATES_OPEN_BYTES,
                 "no large set of locales or themes is loaded by");
}

static void check_early(const Leads *leads)
{
    const Loaded *largest = NULL;
    uint64_t bytes = 0;
    for (guint i = 0; i < leads->rows->scripts->len; i++) {
        const Loaded *loaded = leads->rows->scripts->pdata[i];
        if (!loaded->is_own || loaded->is_inline || loaded->timing != FETCHED_BEFORE)
            continue;
        bytes += loaded->sizes.total_bytes;
        largest = largest && largest->sizes.total_bytes >= loaded->sizes.total_bytes ? largest : loaded;
    }
    if (largest && bytes >= EARLY_OPEN_BYTES)
        check_add(leads->result, "prepaint-transfer", CHECK_OPEN,
                  "If it delays what the paint needs, drop its preload or ask for it later; 'reprise scan' will tell",
                  "%.1f kB of script is fetched before %s and run after it, or never; the largest is %s", in_kb(bytes),
                  leads->paint, largest->name);
    else
        add_none(leads, "prepaint-transfer", 0, EARLY_OPEN_BYTES,
                 "little or no script that runs later is fetched before");
}

void leads_add_scripts(json_t *result, const Rows *rows, const char *paint)
{
    g_autoptr(GPtrArray) eager = g_ptr_array_new();
    Leads leads = {.result = result, .rows = rows, .paint = paint, .eager = eager};
    uint64_t most_bytes = 0;
    for (guint i = 0; i < rows->rows->len; i++) {
        ModuleRow *row = rows->rows->pdata[i];
        if (row->loaded->timing == DEFERRED || !row->loaded->sizes.run_bytes[AT_SETTLE])
            continue;
        g_ptr_array_add(eager, row);
        if (row->source || row->loaded->is_inline)
            continue;
        /* An inline map is a comment, and hides no module. */
        Sizes code = sizes_to_judge(row);
        code.total_bytes -= row->loaded->chunk->inline_map_bytes;
        code.run_bytes[AT_LEAD] -= MIN(code.run_bytes[AT_LEAD], row->loaded->chunk->inline_map_bytes);
        sizes_add(&leads.unknown, &code);
        leads.most_unknown = code.total_bytes >= most_bytes ? row->loaded : leads.most_unknown;
        most_bytes = MAX(most_bytes, code.total_bytes);
    }
    add_packages(&leads);
    add_candidates(&leads);
    add_cold(&leads);
    add_large(&leads);
    add_siblings(&leads);
    check_early(&leads);
}
