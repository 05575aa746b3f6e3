#include "harness/demo/chunk.h"

#include <string.h>

typedef struct {
    GString *code, *mappings;
    int source, number, column; /* of the last segment */
} Writer;

static void add_vlq(GString *mappings, int value)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    guint bits = (guint)ABS(value) << 1 | (value < 0);
    do
        g_string_append_c(mappings, digits[(bits & 31) | (bits > 31 ? 32 : 0)]);
    while (bits >>= 5);
}

/* Ends a line of the code. From `column` on, it maps to `line` of the source with that index, unless that is NULL. */
static void end_line(Writer *writer, size_t column, guint source, const Line *line)
{
    if (line) {
        add_vlq(writer->mappings, (int)column);
        add_vlq(writer->mappings, (int)source - writer->source);
        add_vlq(writer->mappings, (int)line->number - writer->number);
        add_vlq(writer->mappings, (int)line->column - writer->column);
        *writer = (Writer){writer->code, writer->mappings, (int)source, (int)line->number, (int)line->column};
    }
    g_string_append_c(writer->code, '\n');
    g_string_append_c(writer->mappings, ';');
}

static void add_quoted(GString *code, const char *before, const char *text, const char *after)
{
    g_autoptr(json_t) json = json_from_text(text);
    g_autofree char *quoted = json_dumps(json, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_append_printf(code, "%s%s%s", before, quoted, after);
}

static void add_line(GString *code, const Line *line, GHashTable *chunks)
{
    if (line->rest) {
        g_autofree char *name = g_path_get_basename(((const Linked *)g_hash_table_lookup(chunks, line->import))->path);
        g_autofree char *relative = g_strconcat("./", name, NULL);
        add_quoted(code, line->code, relative, line->rest);
    } else if (!line->import) {
        g_string_append(code, line->code);
    } else if (*line->code) {
        g_string_append_printf(code, "const %s", line->code);
        add_quoted(code, " = __modules[", line->import, "];");
    }
}

static void add_module(Writer *writer, guint source, const Module *module, GHashTable *chunks)
{
    size_t start = writer->code->len;
    add_quoted(writer->code, "__modules[", module->path, "] ||= await (");
    size_t column = writer->code->len - start;
    /* A profile names the module's top level by where this function starts. */
    g_string_append(writer->code, "async () => {");
    end_line(writer, column, source, &(Line){0});
    for (guint i = 0; i < module->lines->len; i++) {
        const Line *line = &g_array_index(module->lines, Line, i);
        add_line(writer->code, line, chunks);
        end_line(writer, 0, source, line);
    }
    g_string_append_printf(writer->code, "return {%s}; })();", module->exports->str);
    end_line(writer, 0, source, NULL);
}

static char *hashed_name(const Module *facade, const GString *code)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, code->str, (gssize)code->len);
    g_autofree char *name = g_path_get_basename(facade->path);
    name[strlen(name) - strlen(".js")] = '\0';
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    return g_strdup_printf("%s-%.8s.js", name, hash);
}

Linked *linked_new(const Module *facade, const GPtrArray *modules, GHashTable *chunks)
{
    g_autoptr(GString) mappings = g_string_new(NULL);
    Linked linked = {.code = g_string_new("const __modules = globalThis.__modules ||= {};"),
                     .module_bytes = json_object()};
    Writer writer = {.code = linked.code, .mappings = mappings};
    json_t *sources = json_array(), *contents = json_array();
    end_line(&writer, 0, 0, NULL);
    for (guint i = 0; i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        g_autofree char *source = g_strconcat("../../", module->path, NULL);
        size_t before = linked.code->len;
        add_module(&writer, i, module, chunks);
        json_object_set_new(linked.module_bytes, module->path, json_integer((json_int_t)(linked.code->len - before)));
        json_array_append_new(sources, json_from_text(source));
        json_array_append_new(contents, json_from_text(module->text));
    }
    g_string_append_printf(linked.code, "export const {%s}", facade->exports->str);
    add_quoted(linked.code, " = __modules[", facade->path, "];\n");
    g_autofree char *name = hashed_name(facade, linked.code);
    g_string_append_printf(linked.code, "//# sourceMappingURL=%s.map\n", name);
    linked.path = g_strconcat("assets/", name, NULL);
    linked.map = json_pack("{si ss so so s[] ss}", "version", 3, "file", name, "sources", sources, "sourcesContent",
                           contents, "names", "mappings", mappings->str);
    return g_memdup2(&linked, sizeof linked);
}

void linked_free(Linked *linked)
{
    if (!linked)
        return;
    g_free(linked->path);
    g_string_free(linked->code, TRUE);
    json_decref(linked->map);
    json_decref(linked->module_bytes);
    g_free(linked);
}
