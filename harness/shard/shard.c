#include "harness/shard/shard.h"

#include "archives/fields.h"
#include "archives/sketch.h"
#include "base/log.h"
#include "harness/shard/part.h"
#include "harness/shard/plan.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* The films are parsed in one piece with the rest of the top level. */
enum { MOST_FILM_BYTES = PIECES_MAX_TREE_BYTES * 3 / 4, TRACE_PROBES = 4096 };

static const Field shard_fields[] = {
    FIELD("index", Shard, share.index, FIELD_UINT32, .required = true, .least = 1, .most = SHARE_MAX_COUNT),
    FIELD("count", Shard, share.count, FIELD_UINT32, .required = true, .least = 1, .most = SHARE_MAX_COUNT),
    FIELD("command", Shard, command, FIELD_TEXT, .usual = ""),
    {0},
};

static const Field provenance_fields[] = {
    FIELD("label", Provenance, label, FIELD_TEXT),
    FIELD("commit", Provenance, commit, FIELD_TEXT),
    FIELD("dirty", Provenance, is_dirty, FIELD_BOOL),
    {0},
};

/* Of a GPtrArray *. */
static const Field dist_fields[] = {
    {"dists", 0, FIELD_TEXTS, .required = true},
    {0},
};

static void add_to_sum(GChecksum *sum, const char *text, size_t length)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)length);
    g_checksum_update(sum, (const guchar *)"", 1);
}

/* No cookie's value goes in: machines may have logins of their own, and a hash can be searched. */
static char *digest_extras(const ReplayOptions *options)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (const Stub *stub = options->stubs; stub && stub < options->stubs + options->stub_count; stub++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(stub->file, FALSE, NULL);
        add_to_sum(sum, stub->method, strlen(stub->method));
        add_to_sum(sum, stub->url, strlen(stub->url));
        if (file)
            add_to_sum(sum, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    }
    for (const char *const *flag = options->browser.flags; flag && *flag; flag++)
        add_to_sum(sum, *flag, strlen(*flag));
    for (const char *const *cookie = options->cookies; cookie && *cookie; cookie++)
        add_to_sum(sum, *cookie, strcspn(*cookie, "="));
    add_to_sum(sum, "state", options->state ? strlen("state") : 0);
    return g_strdup(g_checksum_get_string(sum));
}

/* The times of chances that lie ever further apart, so that they reach through the longest trace. */
static char *digest_trace(const LinkTrace *trace)
{
    g_autoptr(GString) times = g_string_new(NULL);
    for (uint64_t i = 0; i < TRACE_PROBES; i++)
        g_string_append_printf(times, "%" G_GINT64_FORMAT " ", link_trace_time_ns(trace, i * i));
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, times->str, -1);
}

Shard *shard_new(Share share, Sweep *sweep, Provenance *provenance, const char *command)
{
    const LinkTrace *trace = sweep->options.conditions.trace;
    const Cell *measured = sweep->cells;
    while (measured->is_elsewhere || measured->failure)
        measured++;
    Shard shard = {.share = share,
                   .sweep = sweep,
                   .provenance = provenance,
                   .command = g_strdup(command),
                   .program_version = g_strdup(REPRISE_VERSION),
                   .chrome_version = g_strdup(measured->replay->chrome_version),
                   .renderer = g_strdup(measured->replay->renderer),
                   .extras_digest = digest_extras(&sweep->options),
                   .trace_digest = trace ? digest_trace(trace) : NULL};
    return g_memdup2(&shard, sizeof shard);
}

void shard_free(Shard *shard)
{
    if (!shard)
        return;
    sweep_free(shard->sweep);
    provenance_free(shard->provenance);
    g_clear_pointer(&shard->sketch, archive_free);
    g_clear_pointer(&shard->trace, link_trace_free);
    char *texts[] = {shard->command,       shard->program_version, shard->chrome_version, shard->renderer,
                     shard->extras_digest, shard->trace_digest,    shard->path,           shard->rating};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(shard);
}

json_t *shard_to_json(const Shard *shard)
{
    const Sweep *sweep = shard->sweep;
    g_autoptr(GPtrArray) dists = g_ptr_array_new();
    for (guint i = 0; i < sweep_variants(sweep)->len; i++)
        g_ptr_array_add(dists, ((Variant *)sweep_variants(sweep)->pdata[i])->dist);
    json_t *parts = json_array(), *films = json_array();
    size_t film_bytes = 0;
    for (const Cell *cell = sweep->cells; cell < sweep->cells + sweep->cell_count; cell++) {
        if (cell->is_elsewhere)
            continue;
        json_t *film = cell->replay->films;
        film_bytes += film ? json_dumpb(film, NULL, 0, JSON_ENSURE_ASCII) : 0;
        json_array_append_new(parts, part_to_json(cell));
        json_array_append(films, film && film_bytes <= MOST_FILM_BYTES ? film : json_null());
    }
    if (film_bytes > MOST_FILM_BYTES)
        log_line("Some filmstrips are left out of the shard, which has room for %d MB of them",
                 MOST_FILM_BYTES / 1000000);
    json_t *json = json_pack("{ss si}", "kind", SHARD_KIND, "version", SHARD_VERSION);
    fields_write(json, shard, shard_fields);
    fields_write(json, shard->provenance, provenance_fields);
    fields_write(json, &dists, dist_fields);
    json_object_set_new(json, "plan", plan_to_json(shard));
    json_object_set_new(json, "archive", sketch_write(sweep->options.archive));
    json_object_set_new(json, "parts", parts);
    json_object_set_new(json, "films", films);
    return json;
}

typedef struct {
    Shard *shard;
    const json_t *films;
    Cell *next;
    size_t parts; /* that have been read */
} Reading;

static bool read_part(const json_t *item, void *data, GError **error)
{
    Reading *reading = data;
    while (reading->next->is_elsewhere)
        reading->next++;
    Cell *cell = reading->next++;
    json_t *film = json_array_get(reading->films, reading->parts++);
    cell->replay->films = json_is_null(film) ? NULL : json_incref(film);
    return part_read(item, cell, error);
}

static bool read_parts(const json_t *json, Shard *shard, GError **error)
{
    Sweep *sweep = shard->sweep;
    if (shard->share.index > shard->share.count || !share_narrow(shard->share, sweep, NULL))
        return error_set(error, ".index and .count give it no share of the work");
    size_t own = 0, failed = 0;
    for (guint i = 0; i < sweep->cell_count; i++) {
        own += !sweep->cells[i].is_elsewhere;
        sweep->cells[i].replay->chrome_version = g_strdup(shard->chrome_version);
        sweep->cells[i].replay->renderer = g_strdup(shard->renderer);
    }
    Reading reading = {shard, json_object_get(json, "films"), sweep->cells, 0};
    if (!fields_read_list(json, "parts", own, read_part, &reading, error))
        return false;
    for (guint i = 0; i < sweep->cell_count; i++)
        failed += sweep->cells[i].failure != NULL;
    return (reading.parts == own && failed < own) || error_set(error, ".parts lacks a part of its share");
}

static bool fail_at(const char *key, GError **error)
{
    g_prefix_error(error, ".%s", key);
    return false;
}

static bool read_members(const json_t *json, Shard *shard, GError **error)
{
    g_autoptr(GPtrArray) dists = g_ptr_array_new_with_free_func(g_free);
    if (!fields_read(json, shard, shard_fields, error) ||
        !fields_read(json, shard->provenance, provenance_fields, error) ||
        !fields_read(json, &dists, dist_fields, error))
        return false;
    shard->sketch = sketch_read(json_object_get(json, "archive"), error);
    if (!shard->sketch)
        return fail_at("archive", error);
    if (!plan_read(json_object_get(json, "plan"), dists, shard, error))
        return fail_at("plan", error);
    return read_parts(json, shard, error);
}

static bool check_kind(const json_t *json, const char *path, GError **error)
{
    if (json_text_at(json, "error"))
        return error_set(error, "%s is of a shard that failed (%.500s); run that shard again", path,
                         json_text_at(json, "error"));
    if (g_strcmp0(json_text_at(json, "kind"), SHARD_KIND) != 0)
        return error_set(error, "%s is not a shard; give what 'reprise replay --shard I/N' printed", path);
    return json_number_at(json, "version", 0) == SHARD_VERSION ||
           error_set(error, "%s is not in version %d of the shard format; merge it with the Reprise that wrote it",
                     path, SHARD_VERSION);
}

Shard *shard_parse(GBytes *file, const char *path, GError **error)
{
    if (g_bytes_get_size(file) == 0) {
        error_set(error, "%s is empty, as that of a shard that failed or is still running; run that shard to its end",
                  path);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) json = pieces_parse(file, "films", &cause);
    if (json && !check_kind(json, path, error))
        return NULL;
    g_autoptr(Shard) shard = g_new0(Shard, 1);
    shard->path = g_strdup(path);
    shard->provenance = provenance_new();
    if (json && read_members(json, shard, &cause))
        return g_steal_pointer(&shard);
    error_set(error, "%s is not a whole shard: %s; give its stdout alone, unchanged and as UTF-8, or run it again",
              path, cause->message + (cause->message[0] == '.'));
    return NULL;
}

Shard *shard_read(const char *path, GError **error)
{
    FILE *file = fopen(path, "rbe");
    g_autoptr(GByteArray) text = g_byte_array_new();
    struct stat status;
    bool is_large = file && fstat(fileno(file), &status) == 0 && status.st_size > SHARD_MAX_BYTES;
    guint8 block[64 * 1024];
    while (file && !is_large && !feof(file) && !ferror(file)) {
        g_byte_array_append(text, block, (guint)fread(block, 1, sizeof block, file));
        is_large = text->len > SHARD_MAX_BYTES;
    }
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (failure)
        error_set(error, "cannot read %s: %s; name the file of a shard", path, g_strerror(failure));
    else if (is_large)
        error_set(error, "%s is past the limit of %d MB; use more shards", path, SHARD_MAX_BYTES / 1000000);
    if (failure || is_large)
        return NULL;
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(g_steal_pointer(&text));
    return shard_parse(bytes, path, error);
}
