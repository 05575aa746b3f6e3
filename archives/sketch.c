#include "archives/sketch.h"

#include "archives/fields.h"
#include "archives/format.h"

#include <string.h>

static const Field location_fields[] = {
    FIELD("folder", Archive, folder, FIELD_TEXT),
    FIELD("pack", Archive, pack_file, FIELD_TEXT),
    {0},
};

static int add_to_sum(const char *text, size_t size, void *sum)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)size);
    return 0;
}

char *sketch_digest(const Archive *archive)
{
    g_autoptr(json_t) json = format_write_archive(archive);
    /* Packing changes the rest of what is known of the build. */
    json_object_set_new(json, "build", json_from_text(archive->build_document));
    json_object_set_new(json, "timing", format_write_timing(archive));
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    json_dump_callback(json, add_to_sum, sum, JSON_COMPACT | JSON_PLAIN_NUMBERS);
    return g_strdup(g_checksum_get_string(sum));
}

static void drop_from_each(const json_t *list, const char *key)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        json_object_del(json_array_get(list, i), key);
}

json_t *sketch_write(const Archive *archive)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autofree char *no_salt = g_strnfill(strlen(archive->salt), '0');
    Archive bare = *archive;
    bare.entries = bare.sockets = bare.volatile_fields = none;
    bare.salt = no_salt;
    json_t *json = fields_write(format_write_archive(&bare), archive, location_fields);
    json_object_update_new(json, format_write_timing(archive));
    json_object_del(json, "staticServerMs");
    drop_from_each(json_object_get(json, "cookies"), "placeholder");
    drop_from_each(json_object_get(json, "localStorage"), "placeholder");
    drop_from_each(json_object_get(json, "runs"), "requests");
    return json;
}

Archive *sketch_read(const json_t *json, GError **error)
{
    g_autoptr(Archive) archive = archive_new();
    bool is_read = fields_read(json, archive, location_fields, error) && format_read_archive(json, archive, error) &&
                   format_read_timing(json, archive, error) &&
                   (archive_location(archive) || error_set(error, ".folder is missing"));
    return is_read ? g_steal_pointer(&archive) : NULL;
}

json_t *sketch_write_run(Run *run)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, run);
    g_autoptr(json_t) timing = format_write_timing(&(Archive){.runs = runs});
    return json_incref(json_array_get(json_object_get(timing, "runs"), 0));
}

Run *sketch_read_run(const json_t *json, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(json_t) timing = json_pack("{s[O?]}", "runs", json);
    return format_read_timing(timing, &(Archive){.runs = runs}, error) ? g_ptr_array_steal_index(runs, 0) : NULL;
}
