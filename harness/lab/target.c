#include "harness/lab/target.h"

#include "archives/sketch.h"
#include "harness/ledger/provenance.h"
#include "harness/report/parts.h"

#include <string.h>

enum { TRACE_CHANCES_HASHED = 100000 };

void target_free(Target *target)
{
    if (!target)
        return;
    char *texts[] = {target->dist, target->app, target->entry, target->folder, target->digest, target->no_page};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(target->features);
    g_clear_pointer(&target->archive, archive_free);
    g_clear_pointer(&target->trace, link_trace_free);
    g_clear_pointer(&target->state, site_state_free);
    g_clear_pointer(&target->stubs, g_array_unref);
    g_clear_pointer(&target->texts, g_string_chunk_free);
    json_decref(target->settings);
    store_unlock(target->lock);
    g_free(target);
}

Stage *target_stage(const Target *target, GError **error)
{
    if (target->no_page) {
        error_set(error, "%s", target->no_page);
        return NULL;
    }
    if (!store_check_writable(target->folder, error))
        return NULL;
    return stage_open(&target->options, (const char *const[]){target->dist, NULL}, error);
}

bool target_check_unchanged(const Target *target, GError **error)
{
    g_autofree char *now = provenance_digest(target->dist, NULL);
    return g_strcmp0(now, target->digest) == 0 ||
           error_set(error, "%s changed while it was measured; let the build end, and run again", target->dist);
}

char *target_path(const Target *target, const char *name)
{
    return g_build_filename(target->folder, name, NULL);
}

bool target_remember(const Target *target, GError **error)
{
    g_autofree char *path = target_path(target, TARGET_FILE);
    g_autoptr(json_t) json =
        json_pack("{so so so}", "dist", store_path_to_json(target->dist), "app", store_path_to_json(target->app),
                  "flags", target->settings ? json_incref(target->settings) : json_object());
    bool is_stored = !target->is_changed && g_file_test(path, G_FILE_TEST_EXISTS);
    return (is_stored || store_write(path, json, error)) &&
           (!target->is_named || store_set_current(target->dist, error));
}

static json_t *hash_trace(const LinkTrace *trace)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (uint64_t i = 0; trace && i < TRACE_CHANCES_HASHED; i++) {
        int64_t time_ns = GINT64_TO_LE(link_trace_time_ns(trace, i));
        g_checksum_update(sum, (const guchar *)&time_ns, sizeof time_ns);
    }
    return json_from_text(trace ? g_checksum_get_string(sum) : NULL);
}

/* A query may hold a credential, so it is left out. */
static json_t *hash_stubs(const ReplayOptions *options)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < options->stub_count; i++) {
        const Stub *stub = &options->stubs[i];
        g_autoptr(GMappedFile) file = g_mapped_file_new(stub->file, FALSE, NULL);
        size_t size = file ? g_mapped_file_get_length(file) : 0;
        g_autofree char *head =
            g_strdup_printf("%s %.*s %zu\n", stub->method, (int)strcspn(stub->url, "?"), stub->url, size);
        g_checksum_update(sum, (const guchar *)head, -1);
        if (size)
            g_checksum_update(sum, (const guchar *)g_mapped_file_get_contents(file), (gssize)size);
    }
    return json_from_text(options->stub_count ? g_checksum_get_string(sum) : NULL);
}

json_t *target_conditions(const Target *target)
{
    const ReplayOptions *options = &target->options;
    g_autofree char *archive_hash = target->is_recorded ? sketch_digest(target->archive) : NULL;
    json_t *json = conditions_to_json(&options->conditions, target->archive, options->rating);
    json_object_set_new(json, "cpu", json_from_number(options->cpu_slowdown));
    json_object_set_new(json, "storage", json_string(options->warm_storage ? "warm" : "empty"));
    json_object_set_new(json, "document", json_string(document_mode_names[options->document]));
    json_object_set_new(json, "settleMs", json_from_number(options->settle_ms));
    json_object_set_new(json, "page", json_from_text(target->archive->url));
    json_object_set_new(json, "archiveHash", json_from_text(archive_hash));
    json_object_set_new(json, "linkTraceHash", hash_trace(options->conditions.trace));
    json_object_set_new(json, "stubsHash", hash_stubs(options));
    return json;
}

static char *show_value(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_number(value))
        return g_strdup_printf("%g", json_number_value(value));
    return g_strdup(json_is_true(value) ? "on" : json_is_false(value) ? "off" : "none");
}

char *target_other_conditions(const Target *target, const json_t *then)
{
    /* A cause stands ahead of what follows from it. */
    static const struct {
        const char *key, *name;
    } parts[] = {
        {"archiveHash", "the archive"},
        {"page", "the page"},
        {"throttled", "throttling"},
        {"linkTraceHash", "the link's trace"},
        {"bandwidthMbps", "--bandwidth"},
        {"rttMs", "--rtt"},
        {"uplinkMbps", "--uplink"},
        {"queueMs", "--queue"},
        {"lossPercent", "--loss"},
        {"ect", "--ect"},
        {"cpu", "--cpu"},
        {"storage", "--storage"},
        {"document", "--document"},
        {"settleMs", "--settle"},
        {"stubsHash", "a --stub"},
    };
    g_autoptr(json_t) now = target_conditions(target);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *old = show_value(json_object_get(then, parts[i].key));
        g_autofree char *new = show_value(json_object_get(now, parts[i].key));
        int length = g_str_has_suffix(parts[i].key, "Hash") ? 8 : 200;
        if (!g_str_equal(old, new))
            return g_strdup_printf("%s has changed (%.*s then, %.*s now)", parts[i].name, length, old, length, new);
    }
    return NULL;
}

bool target_save(const Target *target, const char *name, json_t *result, GError **error)
{
    g_autofree char *path = target_path(target, name);
    json_object_set_new(result, "at", store_now());
    json_object_set_new(result, "dist", json_from_text(target->dist));
    json_object_set_new(result, "digest", json_from_text(target->digest));
    json_t *conditions = target_conditions(target);
    json_object_update_missing(conditions, json_object_get(result, "conditions"));
    json_object_set_new(result, "conditions", conditions);
    return store_write(path, result, error) && target_remember(target, error);
}

void saved_clear(Saved *saved)
{
    g_clear_pointer(&saved->json, json_decref);
    g_clear_pointer(&saved->stale, g_free);
}

bool target_read(const Target *target, const char *name, Saved *saved, GError **error)
{
    g_autofree char *path = target_path(target, name);
    if (!store_read(path, &saved->json, error))
        return false;
    if (!saved->json)
        return true;
    const char *digest = json_text_at(saved->json, "digest");
    const json_t *conditions = json_object_get(saved->json, "conditions");
    if (!digest || !json_is_object(conditions))
        return store_damaged(path, "it does not say what was measured", error);
    saved->stale = g_str_equal(digest, target->digest) ? target_other_conditions(target, conditions)
                                                       : g_strdup("the build has changed");
    return true;
}
