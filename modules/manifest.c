#include "modules/manifest.h"

#include "base/budget.h"
#include "base/json.h"
#include "base/outline.h"

#include <string.h>

static void file_free(void *data)
{
    ManifestFile *file = data;
    g_free(file->path);
    g_free(file->source);
    g_ptr_array_unref(file->imports);
    g_ptr_array_unref(file->dynamic_imports);
    g_free(file);
}

void manifest_free(Manifest *manifest)
{
    if (!manifest)
        return;
    g_hash_table_unref(manifest->by_path);
    g_ptr_array_unref(manifest->files);
    g_free(manifest);
}

const ManifestFile *manifest_file(const Manifest *manifest, const char *path)
{
    return g_hash_table_lookup(manifest->by_path, path);
}

static ManifestFile *file_for(Manifest *manifest, const char *path)
{
    ManifestFile *file = g_hash_table_lookup(manifest->by_path, path);
    if (file)
        return file;
    file = g_new(ManifestFile, 1);
    *file = (ManifestFile){.path = g_strdup(path), .imports = g_ptr_array_new(), .dynamic_imports = g_ptr_array_new()};
    g_ptr_array_add(manifest->files, file);
    g_hash_table_insert(manifest->by_path, file->path, file);
    return file;
}

/* `names` are keys of `chunks` or, if that is NULL, paths. */
static void link_files(Manifest *manifest, GPtrArray *links, const json_t *names, const json_t *chunks)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *path = name && chunks ? json_text_at(json_object_get(chunks, name), "file") : name;
        if (path)
            g_ptr_array_add(links, file_for(manifest, path));
    }
}

static json_t *parse_json(GBytes *text, GError **error)
{
    Span all = {0};
    all.start = g_bytes_get_data(text, &all.length);
    if (all.length >= 3 && memcmp(all.start, "\xef\xbb\xbf", 3) == 0)
        all = (Span){all.start + 3, all.length - 3};
    Span rest = all;
    Outlined outline;
    if (all.length == 0 || outline_value(&rest, &outline) != OUTLINE_VALUE) {
        error_set(error, "it is not whole JSON in UTF-8");
        return NULL;
    }
    if (outline.values > MANIFEST_MAX_VALUES) {
        error_set(error, "it is past the limit of %d values", MANIFEST_MAX_VALUES);
        return NULL;
    }
    json_error_t problem;
    json_t *json = json_loadb(all.start, all.length, JSON_DECODE_ANY, &problem);
    if (!json)
        error_set(error, "it is not JSON in UTF-8, at line %d", problem.line);
    return json;
}

Manifest *manifest_parse(GBytes *text, GError **error)
{
    g_autoptr(json_t) chunks = parse_json(text, error);
    g_autoptr(Manifest) manifest = g_new(Manifest, 1);
    *manifest = (Manifest){g_ptr_array_new_with_free_func(file_free), g_hash_table_new(text_hash, g_str_equal)};
    for (void *each = json_object_iter(chunks); each; each = json_object_iter_next(chunks, each)) {
        const json_t *chunk = json_object_iter_value(each);
        const char *path = json_text_at(chunk, "file");
        if (!path)
            return NULL;
        ManifestFile *file = file_for(manifest, path);
        if (!file->source)
            file->source = g_strdup(json_text_at(chunk, "src"));
        file->is_entry |= json_is_true(json_object_get(chunk, "isEntry"));
        link_files(manifest, file->imports, json_object_get(chunk, "imports"), chunks);
        link_files(manifest, file->imports, json_object_get(chunk, "css"), NULL);
        link_files(manifest, file->dynamic_imports, json_object_get(chunk, "dynamicImports"), chunks);
    }
    return manifest->files->len ? g_steal_pointer(&manifest) : NULL;
}
