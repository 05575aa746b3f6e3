#include "archives/sensitive.h"

#include "archives/socket.h"
#include "archives/suspects.h"
#include "base/shell.h"
#include "base/url.h"

#include <string.h>

enum { MAX_PATTERNS = 50 };

/* Where a text is. */
typedef struct {
    Sensitive *sensitive;
    guint entry;
    const char *url, *file, *place;
    bool skips_emails;
    const Socket *socket; /* whose messages the body holds, or NULL */
} Place;

struct Sensitive {
    GPtrArray *findings, *patterns;
    guint token_findings;             /* the first of `findings` */
    guint64 more_tokens, more_emails; /* past the limit */
    GHashTable *bodies;               /* hash to Place *, until the body has been seen */
    GHashTable *urls;                 /* those that have been seen */
};

static void free_finding(void *data)
{
    Finding *finding = data;
    g_free(finding->name);
    g_free(finding->url);
    g_free(finding->file);
    g_free(finding->pattern);
    g_free(finding);
}

static void note_any(void *found, const Suspect *suspect G_GNUC_UNUSED)
{
    *(bool *)found = true;
}

static bool has_suspect(const char *text)
{
    bool found = false;
    suspects_find(text, strlen(text), note_any, &found);
    return found;
}

static char *url_to_show(const char *url)
{
    g_autofree char *shown = url_for_message(url);
    bool found = has_suspect(shown);
    g_autofree char *origin = found ? url_origin(shown) : NULL;
    return found ? g_strconcat(origin ? origin : "", "/...", NULL) : g_steal_pointer(&shown);
}

/* A token takes the place of the last email address. */
static bool make_room(Sensitive *sensitive, bool is_email)
{
    GPtrArray *findings = sensitive->findings;
    if (findings->len < SENSITIVE_MAX_FINDINGS)
        return true;
    if (is_email || sensitive->token_findings == findings->len)
        return false;
    sensitive->more_emails += ((const Finding *)findings->pdata[findings->len - 1])->count;
    g_ptr_array_remove_index(findings, findings->len - 1);
    return true;
}

static void add_suspect(void *data, const Suspect *suspect)
{
    const Place *place = data;
    Sensitive *sensitive = place->sensitive;
    if (suspect->is_email && place->skips_emails)
        return;
    for (guint i = 0; i < sensitive->findings->len; i++) {
        Finding *finding = sensitive->findings->pdata[i];
        if (finding->entry == place->entry && g_str_equal(finding->place, place->place) &&
            g_strcmp0(finding->file, place->file) == 0 && g_str_equal(finding->pattern, suspect->pattern)) {
            finding->count++;
            return;
        }
    }
    if (!place->file && sensitive->patterns->len < MAX_PATTERNS &&
        !g_ptr_array_find_with_equal_func(sensitive->patterns, suspect->pattern, g_str_equal, NULL))
        g_ptr_array_add(sensitive->patterns, g_strdup(suspect->pattern));
    if (!make_room(sensitive, suspect->is_email)) {
        ++*(suspect->is_email ? &sensitive->more_emails : &sensitive->more_tokens);
        return;
    }
    Finding finding = {.kind = suspect->kind,
                       .name = g_strdup(suspect->name),
                       .entry = place->entry,
                       .url = place->url ? url_to_show(place->url) : NULL,
                       .file = g_strdup(place->file),
                       .place = place->place,
                       .count = 1,
                       .pattern = g_strdup(suspect->pattern)};
    g_ptr_array_insert(sensitive->findings, suspect->is_email ? -1 : (int)sensitive->token_findings++,
                       g_memdup2(&finding, sizeof finding));
}

static void scan_text(Place place, const char *where, const char *text)
{
    place.place = where;
    if (text)
        suspects_find(text, strlen(text), add_suspect, &place);
}

/* Each timing run repeats the URLs of the entries. */
static void scan_url(Place place, const char *where, const char *url)
{
    if (url && g_hash_table_add(place.sensitive->urls, (char *)url))
        scan_text(place, where, url);
}

static void scan_headers(Place place, const GArray *headers)
{
    for (guint i = 0; i < headers->len; i++)
        scan_text(place, "headers", g_array_index(headers, Header, i).value);
}

static bool is_media(const Entry *entry)
{
    static const char *const prefixes[] = {"image/", "video/",           "audio/",
                                           "font/",  "application/font", "application/x-font"};
    const char *type = entry_header(entry, "content-type");
    for (size_t i = 0; type && i < G_N_ELEMENTS(prefixes); i++)
        if (g_ascii_strncasecmp(type, prefixes[i], strlen(prefixes[i])) == 0)
            return !strcasestr(type, "svg") && !strcasestr(type, "mpegurl");
    return (!type || strcasestr(type, "octet-stream")) &&
           g_strv_contains((const char *const[]){"Image", "Media", "Font", NULL}, entry->type);
}

static void await_body(Place place, const char *where, const char *hash)
{
    place.place = where;
    if (hash && !g_hash_table_contains(place.sensitive->bodies, hash))
        g_hash_table_insert(place.sensitive->bodies, (char *)hash, g_memdup2(&place, sizeof place));
}

static void scan_entries(Sensitive *sensitive, const Archive *archive)
{
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        Place place = {sensitive, i + 1, .url = entry->url};
        scan_url(place, "URL", entry->url);
        scan_headers(place, entry->headers);
        scan_headers(place, entry->hints);
        place.skips_emails = entry->build_path && !entry->is_page; /* they are those of licences */
        await_body(place, "body", is_media(entry) ? NULL : entry->body);
    }
    for (guint i = 0; i < archive->sockets->len; i++) {
        const Socket *socket = archive->sockets->pdata[i];
        Place place = {sensitive, archive->entries->len + i + 1, .url = socket->url, .socket = socket};
        scan_url(place, "URL", socket->url);
        await_body(place, "messages", socket->body);
    }
}

static void scan_stand_in(Place place, const char *name, const char *value)
{
    g_autofree char *pair = g_strconcat(name ? name : "", " ", value, NULL);
    scan_text(place, "stand-ins", pair);
}

static void scan_rest(Sensitive *sensitive, const Archive *archive)
{
    Place place = {.sensitive = sensitive};
    scan_url(place, "page's address", archive->url);
    scan_url(place, "page's address", archive->final_url);
    for (guint i = 0; i < archive->stand_ins->cookies->len; i++) {
        const Cookie *cookie = archive->stand_ins->cookies->pdata[i];
        scan_stand_in(place, cookie->name, cookie->value);
    }
    for (guint i = 0; i < archive->stand_ins->items->len; i++) {
        const StoredItem *item = archive->stand_ins->items->pdata[i];
        scan_stand_in(place, item->key, item->value);
    }
    for (guint i = 0; i < archive->gaps->len; i++)
        scan_url(place, "gaps", ((const Gap *)archive->gaps->pdata[i])->url);
    for (guint i = 0; i < archive->notes->len; i++)
        scan_text(place, "notes", archive->notes->pdata[i]);
    for (guint i = 0; i < archive->runs->len; i++) {
        const Run *run = archive->runs->pdata[i];
        scan_text(place, "timing runs", run->lcp_element);
        for (guint j = 0; j < run->requests->len; j++)
            scan_url(place, "timing runs", g_array_index(run->requests, RunRequest, j).url);
    }
    await_body(place, "build's page", archive->build_document);
}

Sensitive *sensitive_new(const Archive *archive)
{
    Sensitive *sensitive = g_new0(Sensitive, 1);
    sensitive->findings = g_ptr_array_new_with_free_func(free_finding);
    sensitive->patterns = g_ptr_array_new_with_free_func(g_free);
    sensitive->bodies = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    sensitive->urls = g_hash_table_new(g_str_hash, g_str_equal);
    scan_entries(sensitive, archive);
    scan_rest(sensitive, archive);
    return sensitive;
}

void sensitive_free(Sensitive *sensitive)
{
    if (!sensitive)
        return;
    g_ptr_array_unref(sensitive->findings);
    g_ptr_array_unref(sensitive->patterns);
    g_hash_table_unref(sensitive->bodies);
    g_hash_table_unref(sensitive->urls);
    g_free(sensitive);
}

void sensitive_add_body(Sensitive *sensitive, const char *hash, GBytes *body)
{
    Place *place = g_hash_table_lookup(sensitive->bodies, hash);
    size_t size;
    const char *text = g_bytes_get_data(body, &size);
    if (!place || !size)
        return;
    if (!place->socket)
        suspects_find(text, size, add_suspect, place);
    for (guint i = 0; place->socket && i < place->socket->server_messages->len; i++) {
        const ServerMessage *message = place->socket->server_messages->pdata[i];
        if (message->offset_bytes + message->length_bytes <= size)
            suspects_find(text + message->offset_bytes, message->length_bytes, add_suspect, place);
    }
    g_hash_table_remove(sensitive->bodies, hash);
}

void sensitive_add_build_file(Sensitive *sensitive, const char *path, GBytes *bytes)
{
    enum { SNIFFED_BYTES = 1024 };
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    if (!size || memchr(text, '\0', MIN(size, SNIFFED_BYTES)))
        return;
    Place place = {sensitive, .file = has_suspect(path) ? "..." : path, .place = "build", .skips_emails = true};
    suspects_find(text, size, add_suspect, &place);
}

const GPtrArray *sensitive_findings(const Sensitive *sensitive)
{
    return sensitive->findings;
}

static char *describe(const Finding *finding)
{
    GString *line = g_string_new(NULL);
    g_string_printf(line, "possible %s", finding->kind);
    if (finding->name)
        g_string_append_printf(line, " named %s", finding->name);
    if (finding->count > 1)
        g_string_append_printf(line, " (%u times)", finding->count);
    g_string_append_printf(line, " in the %s", finding->place);
    if (finding->entry)
        g_string_append_printf(line, " of entry %u, %s", finding->entry, finding->url);
    g_autofree char *pattern = shell_word(finding->pattern);
    if (finding->file)
        g_string_append_printf(line, "'s file %s; if the receiver may not see it, pack without the build",
                               finding->file);
    else
        g_string_append_printf(line, "; to remove it, edit with --redact %s", pattern);
    return g_string_free(line, FALSE);
}

void sensitive_add_warnings(const Sensitive *sensitive, GPtrArray *warnings)
{
    for (guint i = 0; i < sensitive->findings->len; i++)
        g_ptr_array_add(warnings, describe(sensitive->findings->pdata[i]));
    if (sensitive->more_tokens || sensitive->more_emails)
        g_ptr_array_add(warnings, g_strdup_printf("more are not listed: %" G_GUINT64_FORMAT
                                                  " possible tokens and %" G_GUINT64_FORMAT " possible email addresses",
                                                  sensitive->more_tokens, sensitive->more_emails));
}

json_t *sensitive_to_json(const Sensitive *sensitive)
{
    json_t *list = json_array();
    for (guint i = 0; i < sensitive->findings->len; i++) {
        const Finding *finding = sensitive->findings->pdata[i];
        json_array_append_new(
            list, json_pack("{ss so so so so ss sI ss}", "kind", finding->kind, "name", json_from_text(finding->name),
                            "entry", finding->entry ? json_integer(finding->entry) : json_null(), "url",
                            json_from_text(finding->url), "file", json_from_text(finding->file), "place",
                            finding->place, "count", (json_int_t)finding->count, "pattern", finding->pattern));
    }
    return list;
}

char *sensitive_redact_flags(const Sensitive *sensitive)
{
    GString *flags = g_string_new(NULL);
    for (guint i = 0; i < sensitive->patterns->len; i++) {
        g_autofree char *pattern = shell_word(sensitive->patterns->pdata[i]);
        g_string_append_printf(flags, " --redact %s", pattern);
    }
    return g_string_free(flags, FALSE);
}
