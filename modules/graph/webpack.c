/* The stats of webpack 4 and 5. A module lists its importers as `reasons`, and its place as the ids of chunks. One file
 * may be there several times (under loaders, or within a concatenation), and is one Module all the same. */
#include "base/budget.h"
#include "modules/graph/readers.h"

#define STATS_CURE                                                                      \
    "write them with stats.toJson({ all: true, source: false, modulesSpace: Infinity, " \
    "nestedModulesSpace: Infinity, reasonsSpace: Infinity, assetsSpace: Infinity })"

/* A chunk of webpack's has at most one script and one style sheet. */
typedef struct {
    guint script, style;
    bool is_named_split, is_initial, is_entry;
} Group;

/* A module, or webpack's runtime for NET_NONE, in a chunk. */
typedef struct {
    guint module;
    Group *group;
    uint64_t script_bytes, style_bytes;
} Placing;

typedef struct {
    guint module;
    Span entry; /* its name */
} Start;

typedef struct {
    Span importer;
    guint kind;        /* 0 for an entry, whose name is `importer` */
    bool is_statement; /* each import statement has one such */
} Reason;

typedef struct {
    Cursor *cursor;
    Graph *graph;
    GString *text;
    GHashTable *groups;  /* Group * by id */
    GHashTable *entries; /* by name, a GPtrArray of Group *, with the entry's own last */
    GArray *placings, *starts;
    GArray *reasons;  /* Reason: a stack, for the modules that are being read */
    GPtrArray *homes; /* Group *: likewise */
    GArray *inner;    /* Placing: likewise, their nested modules */
    Group *listing;   /* the chunk whose own list of modules is being read; or NULL */
    bool has_modules, has_reasons;
    const char *missing; /* the option that hid something */
} Reading;

static bool has(Span span, const char *text)
{
    return memmem(span.start, span.length, text, strlen(text));
}

/* Such as "./src/locales/ sync ^\.\/.*$", for the files that an expression may name. */
static bool is_context(const char *name)
{
    return strchr(name, ' ') && (strstr(name, " sync") || strstr(name, " lazy") || strstr(name, " eager"));
}

/* "src/x.css" for "css ./node_modules/css-loader/dist/cjs.js??ruleSet[1]!./src/x.css?query + 2 modules". */
static guint name_module(Reading *reading, Span word)
{
    char *name = cursor_decode(word, reading->text), *plus = strstr(name, " + ");
    if (plus && (g_str_has_suffix(plus, " modules") || g_str_has_suffix(plus, " module")))
        *plus = '\0';
    if (!is_context(name) && !g_str_has_prefix(name, "multi ") && !g_str_has_prefix(name, "data:")) {
        char *bang = strrchr(name, '!');
        name = bang ? bang + 1 : name + (g_str_has_prefix(name, "css ") ? strlen("css ") : 0);
        name[strcspn(name, "?")] = '\0';
    }
    return graph_name_module(reading->graph, name + (g_str_has_prefix(name, "./") ? 2 : 0));
}

static Group *take_group(Reading *reading)
{
    const char *id = cursor_decode(cursor_word(reading->cursor), reading->text);
    Group *group = g_hash_table_lookup(reading->groups, id);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){.script = NET_NONE, .style = NET_NONE};
        g_hash_table_insert(reading->groups, g_strdup(id), group);
    }
    return group;
}

static void take_groups(Reading *reading, GPtrArray *groups)
{
    for (EACH_ITEM(reading->cursor))
        g_ptr_array_add(groups, take_group(reading));
}

static void take_filtered(Reading *reading, const char *option)
{
    if (cursor_number(reading->cursor))
        reading->missing = option;
}

static guint reason_kind(Span type, Span importer)
{
    if (has(type, "weak") || has(type, "hot") || has(type, "require.resolve") || has(type, "loader"))
        return 0;
    bool is_dynamic = span_is(type, "import()") || has(type, "require.ensure") || has(type, "Worker") ||
                      (has(type, "context element") && has(importer, " lazy"));
    return is_dynamic ? IMPORT_DYNAMIC : IMPORT_FIRM;
}

static void take_reasons(Reading *reading)
{
    Cursor *cursor = reading->cursor;
    for (EACH_ITEM(cursor)) {
        Span type = {"", 0}, outer = type, importer = type, place = type;
        bool is_active = true;
        for (EACH_MEMBER(cursor)) {
            if (cursor_at(cursor, "type"))
                type = cursor_word(cursor);
            else if (cursor_at(cursor, "moduleName") || cursor_at(cursor, "module"))
                outer = cursor_word(cursor);
            else if (cursor_at(cursor, "resolvedModule"))
                importer = cursor_word(cursor);
            else if (cursor_at(cursor, "loc"))
                place = cursor_word(cursor);
            else if (cursor_at(cursor, "active"))
                is_active = cursor_is_true(cursor);
            else if (cursor_at(cursor, "children"))
                take_reasons(reading);
            else if (cursor_at(cursor, "filteredChildren"))
                take_filtered(reading, "reasonsSpace");
            else
                cursor_skip(cursor);
        }
        Reason reason = {importer.length ? importer : outer, 0, has(type, "side effect") || has(type, "require")};
        if (!reason.importer.length && has(type, "entry")) {
            reason.importer = place;
        } else if (!is_active || !reason.importer.length || !(reason.kind = reason_kind(type, reason.importer))) {
            continue;
        } else if (reason.kind == IMPORT_FIRM && !importer.length && has(outer, " + ")) {
            reason.kind = IMPORT_LOOSE; /* webpack 4 does not say which module of a concatenation it was */
        }
        reading->has_reasons = true;
        g_array_append_val(reading->reasons, reason);
    }
}

static void take_sizes(Cursor *cursor, Placing *placing)
{
    placing->script_bytes = 0;
    for (EACH_MEMBER(cursor)) {
        if (has(cursor->key, "css"))
            placing->style_bytes = cursor_number(cursor);
        else if (cursor_at(cursor, "javascript") || cursor_at(cursor, "runtime"))
            placing->script_bytes = cursor_number(cursor);
        else
            cursor_skip(cursor);
    }
}

/* The issuer is one of the importers. If it is none that is named, and one statement is hidden, that is the issuer's.
 */
static bool is_hidden_issuer(const Reading *reading, guint first, Span issuer)
{
    guint hidden = 0;
    for (guint i = first; i < reading->reasons->len; i++) {
        const Reason *reason = &g_array_index(reading->reasons, Reason, i);
        if (reason->importer.length == issuer.length &&
            memcmp(reason->importer.start, issuer.start, issuer.length) == 0)
            return false;
        hidden += reason->kind == IMPORT_LOOSE && reason->is_statement;
    }
    return issuer.length && hidden == 1;
}

static void add_reasons(Reading *reading, guint module, guint first, Span issuer)
{
    bool is_issuers = is_hidden_issuer(reading, first, issuer);
    for (guint i = first; i < reading->reasons->len; i++) {
        const Reason *reason = &g_array_index(reading->reasons, Reason, i);
        Start start = {module, reason->importer};
        if (reason->kind == IMPORT_LOOSE && is_issuers)
            graph_add_import(reading->graph, name_module(reading, issuer), module, IMPORT_FIRM);
        else if (reason->kind)
            graph_add_import(reading->graph, name_module(reading, reason->importer), module, reason->kind);
        else
            g_array_append_val(reading->starts, start);
        if (reason->kind == IMPORT_LOOSE && issuer.length)
            graph_add_import(reading->graph, name_module(reading, issuer), module, IMPORT_LOOSE);
    }
}

static void take_modules(Reading *reading, bool is_nested);

/* A module, a concatenation of them, or a heading with `children`. */
static void take_module(Reading *reading, bool is_nested)
{
    Cursor *cursor = reading->cursor;
    guint first_reason = reading->reasons->len, first_home = reading->homes->len, first_inner = reading->inner->len;
    Span name = {"", 0}, type = name, issuer = name;
    Placing own = {.module = NET_NONE};
    uint64_t size_bytes = 0, hidden = 0;
    bool has_sizes = false, is_concatenation = false;
    for (EACH_MEMBER(cursor)) {
        if (cursor_at(cursor, "name")) {
            name = cursor_word(cursor);
        } else if (cursor_at(cursor, "type")) {
            type = cursor_word(cursor);
        } else if (cursor_at(cursor, "issuerName")) {
            issuer = cursor_word(cursor);
        } else if (cursor_at(cursor, "size")) {
            size_bytes = cursor_number(cursor);
        } else if (cursor_at(cursor, "sizes")) {
            has_sizes = true;
            take_sizes(cursor, &own);
        } else if (cursor_at(cursor, "chunks")) {
            take_groups(reading, reading->homes);
        } else if (cursor_at(cursor, "reasons")) {
            take_reasons(reading);
        } else if (cursor_at(cursor, "modules")) {
            is_concatenation = true;
            take_modules(reading, true);
        } else if (cursor_at(cursor, "children")) {
            take_modules(reading, is_nested);
        } else if (cursor_at(cursor, "filteredChildren")) {
            hidden = cursor_number(cursor);
        } else if (cursor_at(cursor, "filteredModules")) {
            take_filtered(reading, "nestedModulesSpace");
        } else if (cursor_at(cursor, "filteredReasons")) {
            take_filtered(reading, "reasonsSpace");
        } else {
            cursor_skip(cursor);
        }
    }
    if (hidden && !has(type, "runtime"))
        reading->missing = has(type, "orphan") ? "orphanModules" : is_nested ? "nestedModulesSpace" : "modulesSpace";
    if (name.length && (!type.length || span_is(type, "module"))) {
        if (!has_sizes)
            *(name.length > 4 && memcmp(name.start, "css ", 4) == 0 ? &own.style_bytes : &own.script_bytes) =
                size_bytes;
        if (!is_concatenation && has(name, " + ") && has(name, " modules"))
            reading->missing = "nestedModules";
        if (!has(name, "webpack/runtime/")) {
            own.module = name_module(reading, name);
            add_reasons(reading, own.module, first_reason, issuer);
        }
        /* A nested module with chunks of its own is listed again at the top. */
        if (!is_concatenation && !(is_nested && reading->homes->len > first_home))
            g_array_append_val(reading->inner, own);
        if (reading->listing && reading->homes->len == first_home)
            g_ptr_array_add(reading->homes, reading->listing);
        for (guint i = first_home; i < reading->homes->len && !is_nested; i++) {
            for (guint k = first_inner; k < reading->inner->len && reading->placings->len <= GRAPH_MAX_ITEMS; k++) {
                Placing placing = g_array_index(reading->inner, Placing, k);
                placing.group = reading->homes->pdata[i];
                if (!reading->listing || reading->listing == placing.group)
                    g_array_append_val(reading->placings, placing);
            }
        }
    }
    g_array_set_size(reading->reasons, first_reason);
    g_ptr_array_set_size(reading->homes, (gint)first_home);
    if (!is_nested)
        g_array_set_size(reading->inner, first_inner);
}

static void take_modules(Reading *reading, bool is_nested)
{
    for (EACH_ITEM(reading->cursor))
        take_module(reading, is_nested);
}

/* The output of that name, or NULL, as a file of each of `groups`. */
static Output *add_file(Reading *reading, Span name, Group *const *groups, guint count)
{
    guint index =
        has(name, ".hot-update.") ? NET_NONE : graph_name_output(reading->graph, cursor_decode(name, reading->text));
    Output *output = index == NET_NONE ? NULL : graph_output(reading->graph, index);
    for (guint i = 0; output && i < count; i++)
        *(graph_is_style(output->name) ? &groups[i]->style : &groups[i]->script) = index;
    return output;
}

/* One of no chunk, such as a copied script, counts only if a chunk has already named it. */
static void take_assets(Reading *reading)
{
    Cursor *cursor = reading->cursor;
    for (EACH_ITEM(cursor)) {
        g_autoptr(GPtrArray) groups = g_ptr_array_new();
        Span name = {"", 0};
        Cursor size = {.rest = name};
        for (EACH_MEMBER(cursor)) {
            if (cursor_at(cursor, "name"))
                name = cursor_word(cursor);
            else if (cursor_at(cursor, "size"))
                size = cursor_keep(cursor);
            else if (cursor_at(cursor, "chunks"))
                take_groups(reading, groups);
            else if (cursor_at(cursor, "children"))
                take_assets(reading);
            else
                cursor_skip(cursor);
        }
        if (!groups->len && !g_hash_table_contains(reading->graph->output_indexes, cursor_decode(name, reading->text)))
            continue;
        Output *output = add_file(reading, name, (Group **)groups->pdata, groups->len);
        if (output && size.rest.length)
            graph_set_size(output, cursor_number(&size));
    }
}

static void take_chunks(Reading *reading, bool wants_modules)
{
    Cursor *cursor = reading->cursor;
    for (EACH_ITEM(cursor)) {
        Group *group = NULL;
        bool is_named_split = false, is_initial = false, is_entry = false;
        Cursor modules = {.rest = {"", 0}}, files = modules;
        for (EACH_MEMBER(cursor)) {
            if (cursor_at(cursor, "id"))
                group = take_group(reading);
            else if (cursor_at(cursor, "reason"))
                is_named_split = has(cursor_word(cursor), "(name: ");
            else if (cursor_at(cursor, "initial"))
                is_initial = cursor_is_true(cursor);
            else if (cursor_at(cursor, "entry"))
                is_entry = cursor_is_true(cursor);
            else if (cursor_at(cursor, "files"))
                files = cursor_keep(cursor);
            else if (cursor_at(cursor, "modules"))
                modules = cursor_keep(cursor);
            else
                cursor_skip(cursor);
        }
        if (!group)
            continue;
        *group = (Group){group->script, group->style, is_named_split, is_initial, is_entry};
        for (EACH_ITEM(&files))
            add_file(reading, cursor_word(&files), &group, 1);
        if (wants_modules) {
            reading->listing = group;
            reading->cursor = &modules;
            take_modules(reading, false);
            reading->cursor = cursor;
        }
    }
}

static void take_entrypoints(Reading *reading)
{
    Cursor *cursor = reading->cursor;
    for (EACH_MEMBER(cursor)) {
        GPtrArray *groups = g_ptr_array_new();
        g_hash_table_insert(reading->entries, g_strdup(cursor_decode(cursor->key, reading->text)), groups);
        for (EACH_MEMBER(cursor)) {
            if (cursor_at(cursor, "chunks"))
                take_groups(reading, groups);
            else
                cursor_skip(cursor);
        }
    }
}

static void place(Graph *graph, guint index, const Placing *placing, uint64_t size_bytes)
{
    if (index == NET_NONE)
        return;
    Output *output = graph_output(graph, index);
    output->is_fixed = placing->group->is_named_split;
    if (placing->module != NET_NONE && size_bytes)
        graph_add_part(output, placing->module, size_bytes, size_bytes);
}

/* The output that stands for an entry: the last script of its chunks, or else their last style sheet. */
static Output *entry_output(const Graph *graph, const GPtrArray *groups)
{
    for (int is_style = 0; groups && is_style < 2; is_style++) {
        for (guint i = groups->len; i--;) {
            const Group *group = groups->pdata[i];
            guint index = is_style ? group->style : group->script;
            if (index != NET_NONE)
                return graph_output(graph, index);
        }
    }
    return NULL;
}

/* Without `entrypoints`, the chunks still tell, if only one of them is an entry's. */
static void guess_entry(Reading *reading)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    g_autoptr(GList) all = g_hash_table_get_values(reading->groups);
    guint count = 0;
    for (const GList *item = all; item; item = item->next) {
        const Group *group = item->data;
        count += group->is_entry;
        if (group->is_entry || group->is_initial)
            g_ptr_array_insert(groups, group->is_entry ? -1 : 0, item->data);
    }
    if (count == 1 || groups->len == 1)
        g_hash_table_insert(reading->entries, g_strdup("main"), g_steal_pointer(&groups));
}

static bool join_entries(Reading *reading)
{
    if (!g_hash_table_size(reading->entries))
        guess_entry(reading);
    guint entry_count = g_hash_table_size(reading->entries);
    bool has_entry = false;
    g_autoptr(GHashTable) outputs = g_hash_table_new(text_hash, g_str_equal);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, reading->entries);
    for (void *name, *value; g_hash_table_iter_next(&entries, &name, &value);) {
        const GPtrArray *groups = value;
        Output *output = entry_output(reading->graph, groups);
        g_hash_table_insert(outputs, name, output);
        if (output && !reading->starts->len)
            has_entry = output->is_entry = true;
        for (guint i = 0; output && i < groups->len; i++) {
            const Group *group = groups->pdata[i];
            if (group->script != NET_NONE)
                g_array_append_val(output->imports, group->script);
            if (group->style != NET_NONE)
                g_array_append_val(output->imports, group->style);
        }
    }
    /* webpack 4 names no entry for a list of modules, but puts it in the entry's chunk. */
    g_autofree Group **homes = g_new0(Group *, reading->graph->modules->len + 1);
    for (guint i = 0; i < reading->placings->len; i++) {
        const Placing *placing = &g_array_index(reading->placings, Placing, i);
        if (placing->module != NET_NONE)
            homes[placing->module] = placing->group;
    }
    for (guint i = 0; i < reading->starts->len; i++) {
        const Start *start = &g_array_index(reading->starts, Start, i);
        Output *output = g_hash_table_lookup(outputs, cursor_decode(start->entry, reading->text));
        const Group *home = homes[start->module];
        bool is_sure = entry_count ? !start->entry.length || entry_count == 1 : reading->graph->outputs->len == 1;
        if (!output && is_sure && home && home->script != NET_NONE)
            output = graph_output(reading->graph, home->script);
        if (output) {
            g_array_append_val(output->roots, start->module);
            has_entry = output->is_entry = true;
        }
    }
    return has_entry;
}

static bool finish(Reading *reading, GError **error)
{
    if (reading->placings->len > GRAPH_MAX_ITEMS)
        return error_set(error, "its chunks have over %d modules together; build fewer entries", GRAPH_MAX_ITEMS);
    for (guint i = 0; i < reading->placings->len; i++) {
        const Placing *placing = &g_array_index(reading->placings, Placing, i);
        place(reading->graph, placing->group->script, placing, placing->script_bytes);
        place(reading->graph, placing->group->style, placing, placing->style_bytes);
    }
    const char *missing = reading->missing                ? reading->missing
                          : !reading->graph->modules->len ? "modules"
                          : !reading->has_reasons         ? "reasons"
                          : !reading->placings->len       ? "ids"
                          : !reading->graph->outputs->len ? "assets"
                          : !join_entries(reading)        ? "entrypoints"
                                                          : NULL;
    return !missing || error_set(error, "these stats leave out what the option '%s' gives; " STATS_CURE, missing);
}

bool webpack_read(Cursor *cursor, GPtrArray *graphs, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) entries =
        g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GArray) placings = g_array_new(false, false, sizeof(Placing));
    g_autoptr(GArray) inner = g_array_new(false, false, sizeof(Placing));
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(Start));
    g_autoptr(GArray) reasons = g_array_new(false, false, sizeof(Reason));
    g_autoptr(GPtrArray) homes = g_ptr_array_new();
    guint index = graphs->len;
    Graph *graph = graph_add(graphs, GRAPH_WEBPACK);
    Reading reading = {cursor,  graph, text,  groups, entries, placings, starts,
                       reasons, homes, inner, NULL,   false,   false,    NULL};
    Cursor children = {.rest = {"", 0}}, chunks = children, assets = children;
    for (EACH_MEMBER(cursor)) {
        if (cursor_at(cursor, "modules")) {
            reading.has_modules = true;
            take_modules(&reading, false);
        } else if (cursor_at(cursor, "assets")) {
            assets = cursor_keep(cursor);
        } else if (cursor_at(cursor, "chunks")) {
            chunks = *cursor;
            take_chunks(&reading, false);
        } else if (cursor_at(cursor, "entrypoints")) {
            take_entrypoints(&reading);
        } else if (cursor_at(cursor, "filteredModules")) {
            take_filtered(&reading, "modulesSpace");
        } else if (cursor_at(cursor, "outputPath") && !graph->folder) {
            graph->folder = g_path_get_basename(g_strdelimit(cursor_decode(cursor_word(cursor), text), "\\", '/'));
        } else if (cursor_at(cursor, "children")) {
            children = cursor_keep(cursor);
        } else {
            cursor_skip(cursor);
        }
    }
    reading.cursor = &assets;
    take_assets(&reading);
    /* The preset "verbose" lists modules only by chunk. */
    reading.cursor = &chunks;
    if (!reading.has_modules)
        take_chunks(&reading, true);
    /* The children of one compiler are its plugins' work. Those of several compilers are the builds. */
    if (reading.has_modules || graph->outputs->len || cursor->depth || cursor->fault != OUTLINE_VALUE)
        return finish(&reading, error);
    for (EACH_ITEM(&children))
        if (!webpack_read(&children, graphs, error))
            return false;
    if (graphs->len == index + 1)
        return finish(&reading, error);
    g_ptr_array_remove_index(graphs, index);
    return true;
}
