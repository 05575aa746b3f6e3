#include "archives/build_files.h"
#include "archives/edit/digests.h"
#include "archives/edit/marks.h"
#include "archives/edit/steps.h"
#include "archives/edit/texts.h"
#include "archives/hash.h"
#include "archives/selection.h"
#include "base/interrupt.h"
#include "base/url.h"

#include <string.h>

#define NOTE "edit has redacted parts of this archive, so the page may not run quite as it did when it was timed"

/* A chunk's hash is in a script, whose hash is in the page. */
enum { MAX_HASH_CHAIN = 8, MAX_CHECKED_JSON_BYTES = 8 * 1000 * 1000 };

typedef struct {
    char *old, *new;      /* hashes; `new` is NULL while it is unchanged */
    const Socket *socket; /* whose messages it holds, or NULL */
    GPtrArray *namers;    /* char **: the places that have its hash */
    bool is_of_build, names_digests;
    bool is_binary, broke_json;
    uint64_t places;
} Body;

typedef struct {
    Archive *archive;
    Censor *censor;
    ArchiveWriter *writer;
    Edit *edit;
    Digests *digests;
    GHashTable *marks; /* made when the first is met */
    GPtrArray *bodies;
    bool has_stale_digest, broke_digest, changed_build_path;
} Redaction;

static void free_body(void *data)
{
    Body *body = data;
    g_free(body->old);
    g_free(body->new);
    g_ptr_array_unref(body->namers);
    g_free(body);
}

static void add_body(GPtrArray *bodies, GHashTable *by_hash, char **namer, const Socket *socket, bool is_of_build)
{
    if (!*namer)
        return;
    Body *body = socket ? NULL : g_hash_table_lookup(by_hash, *namer);
    if (!body) {
        body = g_memdup2(&(Body){.old = g_strdup(*namer), .socket = socket, .namers = g_ptr_array_new()}, sizeof(Body));
        g_ptr_array_add(bodies, body);
        if (!socket)
            g_hash_table_insert(by_hash, body->old, body);
    }
    g_ptr_array_add(body->namers, namer);
    body->is_of_build |= is_of_build;
}

static GPtrArray *list_bodies(Archive *archive)
{
    GPtrArray *bodies = g_ptr_array_new_with_free_func(free_body);
    g_autoptr(GHashTable) by_hash = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        add_body(bodies, by_hash, &entry->body, NULL, entry->build_path);
    }
    for (guint i = 0; i < archive->sockets->len; i++) {
        Socket *socket = archive->sockets->pdata[i];
        add_body(bodies, by_hash, &socket->body, socket, false);
    }
    add_body(bodies, by_hash, &archive->build_document, NULL, true);
    return bodies;
}

/* Each message of a WebSocket is a text of its own. */
static guint count_parts(const Body *body)
{
    return body->socket ? body->socket->server_messages->len : 1;
}

static Extent part_of(const Body *body, size_t size, guint index)
{
    const ServerMessage *message = body->socket ? body->socket->server_messages->pdata[index] : NULL;
    return message ? (Extent){message->offset_bytes, message->offset_bytes + message->length_bytes} : (Extent){0, size};
}

static bool learn_body(Redaction *redaction, Body *body, GError **error)
{
    g_autoptr(GBytes) bytes = archive_read_body(redaction->archive, body->old, error);
    if (!bytes)
        return false;
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    body->names_digests = digests_learn(redaction->digests, data, size);
    for (guint i = 0; size && i < count_parts(body); i++) {
        Extent part = part_of(body, size, i);
        if (!censor_learn(redaction->censor, data + part.start, part.end - part.start, true, error))
            return false;
    }
    return true;
}

static bool learn_text(void *data, char **text, TextKind kind, guint entry G_GNUC_UNUSED, GError **error)
{
    Redaction *redaction = data;
    digests_learn(redaction->digests, *text, strlen(*text));
    return censor_learn(redaction->censor, *text, strlen(*text), kind == TEXT_STAND_IN, error);
}

static bool is_json(const char *data, size_t size)
{
    g_autoptr(json_t) json =
        size <= MAX_CHECKED_JSON_BYTES ? json_loadb(data, size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    return json;
}

/* It always starts from the recorded bytes, so it can be done again once a hash in them has a newer value. */
static bool change_body(Redaction *redaction, Body *body, GError **error)
{
    g_autoptr(GBytes) bytes = archive_read_body(redaction->archive, body->old, error);
    if (!bytes || !g_bytes_get_size(bytes))
        return bytes;
    size_t size;
    const char *old = g_bytes_get_data(bytes, &size);
    char *new = g_memdup2(old, size);
    g_autoptr(GBytes) changed = g_bytes_new_take(new, size);
    body->places = 0;
    for (guint i = 0; i < count_parts(body); i++) {
        Extent part = part_of(body, size, i);
        if (!censor_apply(redaction->censor, new + part.start, part.end - part.start, &body->places, error))
            return false;
    }
    redaction->broke_digest |= !digests_apply(redaction->digests, old, new, size);
    if (memcmp(old, new, size) == 0)
        return true;
    redaction->has_stale_digest |= digests_follow(redaction->digests, old, new, size);
    body->is_binary = memchr(old, '\0', size);
    body->broke_json = !is_json(new, size) && is_json(old, size);
    g_free(body->new);
    body->new = redaction->writer ? archive_writer_add_body(redaction->writer, changed, error) : hash_of_bytes(changed);
    return body->new;
}

static bool change_bodies(Redaction *redaction, GError **error)
{
    for (int round = 0; round == 0 || (redaction->has_stale_digest && round < MAX_HASH_CHAIN); round++) {
        redaction->has_stale_digest = false;
        for (guint i = 0; i < redaction->bodies->len; i++) {
            Body *body = redaction->bodies->pdata[i];
            if ((round == 0 || body->names_digests) && !change_body(redaction, body, error))
                return false;
        }
    }
    return true;
}

static bool keeps_host(const char *old, const char *new, TextKind kind)
{
    g_autofree char *before = kind == TEXT_URL ? url_origin(old) : NULL, *after = before ? url_origin(new) : NULL;
    return kind != TEXT_HOST && g_strcmp0(before, after) == 0;
}

static bool change_text(void *data, char **text, TextKind kind, guint entry, GError **error)
{
    Redaction *redaction = data;
    Redacted *redacted = &redaction->edit->redacted;
    g_autofree char *old = g_strdup(*text);
    uint64_t places = 0;
    if (!censor_apply(redaction->censor, *text, strlen(old), &places, error))
        return false;
    redaction->broke_digest |= !digests_apply(redaction->digests, old, *text, strlen(old));
    if (!places)
        return true;
    if (!keeps_host(old, *text, kind)) {
        g_autofree char *whose = entry ? g_strdup_printf("entry %u", entry) : g_strdup("a request or cookie");
        return error_set(error,
                         "--redact would change the scheme or host of %s, so nothing was changed; narrow the pattern, "
                         "or use --drop-host",
                         whose);
    }
    redacted->places += places;
    ++*(kind == TEXT_URL ? &redacted->urls : kind == TEXT_HEADER ? &redacted->headers : &redacted->others);
    redaction->changed_build_path |= kind == TEXT_BUILD_PATH;
    if (kind == TEXT_SETTING)
        g_clear_pointer(text, g_free);
    return true;
}

static bool change_marks(void *data, char **text, TextKind kind G_GNUC_UNUSED, guint entry G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    Redaction *redaction = data;
    if (!marks_occur(*text))
        return true;
    if (!redaction->marks)
        redaction->marks = marks_after(redaction->archive, censor_changes(redaction->censor));
    marks_replace(redaction->marks, *text);
    return true;
}

static int by_endpoint_and_name(const void *left, const void *right)
{
    const VolatileParam *a = *(VolatileParam *const *)left, *b = *(VolatileParam *const *)right;
    int order = strcmp(a->endpoint, b->endpoint);
    return order ? order : strcmp(a->name, b->name);
}

static void adopt_bodies(Redaction *redaction)
{
    Edit *edit = redaction->edit;
    guint of_build = 0, binary = 0, broken = 0;
    for (guint i = 0; i < redaction->bodies->len; i++) {
        const Body *body = redaction->bodies->pdata[i];
        for (guint j = 0; body->new &&j < body->namers->len; j++) {
            char **namer = body->namers->pdata[j];
            g_free(*namer);
            *namer = g_strdup(body->new);
        }
        edit->redacted.places += body->places;
        edit->redacted.bodies += body->places > 0;
        of_build += body->places && body->is_of_build;
        binary += body->is_binary;
        broken += body->broke_json;
    }
    if (of_build)
        edit_warn(edit,
                  "%u of the redacted bodies came from the build, whose own files still have the text; a replay serves "
                  "those, and misses any URL that they build from it",
                  of_build);
    if (binary)
        edit_warn(
            edit,
            "%u of the redacted bodies are binary, and may no longer decode; narrow the pattern, or drop those entries",
            binary);
    if (broken)
        edit_warn(edit, "%u of the redacted bodies are no longer JSON; match only within a string or a number", broken);
}

/* Its files stay as they are: changed, it would not be the recorded build. */
static bool warn_of_carried_build(Redaction *redaction, GError **error)
{
    g_autoptr(BuildFiles) files = build_files_carried(redaction->archive, error);
    guint count = 0;
    for (guint i = 0; files && i < files->paths->len; i++) {
        g_autofree char *path = g_strdup(files->paths->pdata[i]);
        GBytes *bytes = build_files_read(files, path, error);
        size_t size = 0;
        g_autofree char *data = bytes ? g_bytes_unref_to_data(bytes, &size) : NULL;
        uint64_t places = 0;
        if (!bytes || !censor_apply(redaction->censor, data, size, &places, error) ||
            !censor_apply(redaction->censor, path, strlen(path), &places, error))
            return false;
        count += places > 0;
    }
    if (count)
        edit_warn(redaction->edit,
                  "the carried build still has a match, in %u of its files, which edit does not change; hand over a "
                  "pack without the build",
                  count);
    return files;
}

static void report_patterns(const Censor *censor, Edit *edit)
{
    const GArray *yields = censor_yields(censor);
    for (guint i = 0; i < yields->len; i++) {
        const Yield *yield = &g_array_index(yields, Yield, i);
        g_array_append_val(edit->redacted.matches, yield->matches);
        if (!yield->matches)
            edit_note_unmatched(edit, g_strdup_printf("--redact number %u", i + 1),
                                "check its case and quoting against inspect --body");
        else if (yield->has_group)
            edit_warn(
                edit,
                "--redact number %u has a group, so only what the group matched was replaced; (?:...) does not capture",
                i + 1);
        if (yield->has_short)
            edit_warn(
                edit,
                "--redact number %u matched a very short text, which was replaced only where the pattern found it",
                i + 1);
        if (yield->has_punctuation)
            edit_warn(edit, "--redact number %u matched a text with no letter or digit, which stays as it is", i + 1);
    }
}

/* A short word has few placeholders, so two URLs may end up as one. */
static guint count_urls(const Archive *archive)
{
    g_autoptr(GHashTable) urls = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint number = 1; number <= selection_count(archive); number++)
        g_hash_table_add(urls, (char *)selection_at(archive, number).url);
    return g_hash_table_size(urls);
}

static void warn_of_plain_words(const Redaction *redaction)
{
    const GArray *yields = censor_yields(redaction->censor);
    uint64_t matches = 0;
    for (guint i = 0; i < yields->len; i++)
        matches += g_array_index(yields, Yield, i).matches;
    for (guint i = 0; i < yields->len && redaction->edit->redacted.places > matches; i++)
        if (g_array_index(yields, Yield, i).has_plain_word)
            edit_warn(redaction->edit,
                      "--redact number %u matched a plain word, which is replaced everywhere, also in code and "
                      "headers; check that the page still loads",
                      i + 1);
}

static void warn_of_effects(const Redaction *redaction, guint urls_before)
{
    guint urls = count_urls(redaction->archive);
    if (urls < urls_before)
        edit_warn(redaction->edit,
                  "%u URLs are now the same as another, so a replay may give one call the answer to another; match "
                  "longer texts, or drop those entries",
                  urls_before - urls);
    warn_of_plain_words(redaction);
    bool has_posts = redaction->archive->sockets->len > 0;
    for (guint i = 0; i < redaction->archive->entries->len; i++)
        has_posts |= ((const Entry *)redaction->archive->entries->pdata[i])->request_hash != NULL;
    if (has_posts)
        edit_warn(redaction->edit, "what the page sent is kept as hashes, which cannot be redacted; if it sends a "
                                   "placeholder back in a request body or a message, a replay reports a miss");
    if (redaction->broke_digest || redaction->has_stale_digest)
        edit_warn(
            redaction->edit,
            "an integrity or CSP hash was redacted, so Chrome will refuse what it stands for; narrow the pattern");
    if (redaction->changed_build_path)
        edit_warn(redaction->edit,
                  "the path of the build or of one of its files was redacted, so a replay may not find it");
}

static bool redact(Redaction *redaction, GError **error)
{
    Archive *archive = redaction->archive;
    guint urls_before = count_urls(archive);
    if (!texts_visit(archive, learn_text, redaction, error))
        return false;
    for (guint i = 0; i < redaction->bodies->len; i++)
        if (!interrupt_check(error) || !learn_body(redaction, redaction->bodies->pdata[i], error))
            return false;
    report_patterns(redaction->censor, redaction->edit);
    if (!change_bodies(redaction, error) || !texts_visit(archive, change_text, redaction, error) ||
        !texts_visit(archive, change_marks, redaction, error) ||
        (archive->carries_build && !warn_of_carried_build(redaction, error)))
        return false;
    adopt_bodies(redaction);
    if (!redaction->edit->redacted.places)
        return true;
    redaction->edit->changed = true;
    g_ptr_array_sort(archive->volatile_params, by_endpoint_and_name);
    g_ptr_array_sort(archive->volatile_fields, by_endpoint_and_name);
    warn_of_effects(redaction, urls_before);
    if (!g_ptr_array_find_with_equal_func(archive->notes, NOTE, g_str_equal, NULL))
        archive_add_note(archive, NOTE);
    return true;
}

bool redact_archive(Archive *archive, Censor *censor, ArchiveWriter *writer, Edit *edit, GError **error)
{
    g_autoptr(Digests) digests = digests_new();
    g_autoptr(GPtrArray) bodies = list_bodies(archive);
    Redaction redaction = {archive, censor, writer, edit, digests, .bodies = bodies};
    bool done = redact(&redaction, error);
    g_clear_pointer(&redaction.marks, g_hash_table_unref);
    return done;
}
