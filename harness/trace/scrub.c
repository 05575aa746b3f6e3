#include "harness/trace/scrub.h"

#include "archives/edit/needles.h"
#include "archives/request.h"
#include "base/url.h"
#include "browser/message.h"
#include "modules/profile/calls.h"
#include "recorder/values.h"

#include <string.h>

/* A page may send what has been typed so far, at each key. */
enum { MOST_PREFIX_BYTES = 64 };

/* A larger stored item is a cache, in which the login has looked for credentials already. */
enum { MOST_VALUE_BYTES = 4096 };

struct Scrubber {
    const Dist *dist;
    Needles *needles;
};

Scrubber *scrubber_new(const Dist *dist)
{
    return g_memdup2(&(Scrubber){dist, needles_new()}, sizeof(Scrubber));
}

void scrubber_free(Scrubber *scrubber)
{
    if (scrubber)
        needles_free(scrubber->needles);
    g_free(scrubber);
}

/* Also as a form sends it. */
static void add(Scrubber *scrubber, const char *text, size_t size)
{
    g_autofree char *sent = g_strdelimit(g_strndup(text, size), " ", '+');
    needles_add(scrubber->needles, text, size);
    needles_add(scrubber->needles, sent, size);
}

static void add_value(Scrubber *scrubber, const char *value)
{
    if (strlen(value) <= MOST_VALUE_BYTES && !value_is_public(value))
        add(scrubber, value, strlen(value));
}

void scrubber_add_login(Scrubber *scrubber, const Archive *archive, const char *const *cookies, const SiteState *state)
{
    g_autoptr(Login) login = login_new(archive, cookies, state);
    for (guint i = 0; i < login->aliases->len; i++) {
        const char *value = g_array_index(login->aliases, Alias, i).value;
        add(scrubber, value, strlen(value));
    }
    for (guint i = 0; i < login->hidden->len; i++)
        add(scrubber, login->hidden->pdata[i], strlen(login->hidden->pdata[i]));
    for (; cookies && *cookies; cookies++) {
        const char *equals = strchr(*cookies, '=');
        g_autofree char *value = g_strstrip(g_strdup(equals ? equals + 1 : *cookies));
        add_value(scrubber, value);
    }
    for (guint i = 0; state && i < state->cookies->len; i++)
        add_value(scrubber, ((const Cookie *)state->cookies->pdata[i])->value);
    for (guint i = 0; state && i < state->items->len; i++)
        add_value(scrubber, ((const StoredItem *)state->items->pdata[i])->value);
}

static void add_typed(Scrubber *scrubber, const char *text)
{
    size_t size = strlen(text);
    add(scrubber, text, size);
    for (const char *end = text; *end && end - text <= MOST_PREFIX_BYTES; end = g_utf8_next_char(end))
        add(scrubber, text, (size_t)(end - text));
    /* A PIN is too short to be sought but as a parameter's value. */
    g_autofree char *parameter = size < NEEDLES_LEAST_BYTES ? g_strconcat("=", text, NULL) : NULL;
    if (parameter)
        add(scrubber, parameter, size + 1);
}

void scrubber_add_typed(Scrubber *scrubber, const Workload *workload)
{
    for (guint i = 0; i < workload->phases->len; i++) {
        const GArray *steps = g_array_index(workload->phases, Phase, i).steps;
        for (guint at = 0; at < steps->len; at++)
            if (g_array_index(steps, Step, at).kind == STEP_TYPE)
                add_typed(scrubber, g_array_index(steps, Step, at).text);
    }
}

static bool mark(const Scrubber *scrubber, GString **text)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Extent));
    needles_find(scrubber->needles, (*text)->str, (*text)->len, found);
    if (!found->len)
        return false;
    GString *marked = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < found->len; i++) {
        Extent extent = g_array_index(found, Extent, i);
        g_string_append_len(marked, (*text)->str + done, (gssize)(extent.start - done));
        g_string_append(marked, (*text)->str[extent.start] == '=' ? "=" SCRUB_MARK : SCRUB_MARK);
        done = extent.end;
    }
    g_string_append_len(marked, (*text)->str + done, (gssize)((*text)->len - done));
    g_string_free(*text, TRUE);
    *text = marked;
    return true;
}

/* A text that holds a secret under escapes loses those escapes; NULL if it holds none. The deepest layer goes first, so
 * that the plain start of an escaped secret is not taken for all of it. */
static GString *without_secrets(const Scrubber *scrubber, const char *text, size_t size)
{
    GString *layers[SPELLING_MAX_LAYERS + 2] = {g_string_new_len(text, (gssize)size)}, *clean = NULL;
    size_t count = 1;
    while (count < G_N_ELEMENTS(layers) &&
           (layers[count] = spelling_decode(layers[count - 1]->str, layers[count - 1]->len)))
        count++;
    while (count--) {
        if (!clean && mark(scrubber, &layers[count]))
            clean = layers[count];
        else
            g_string_free(layers[count], TRUE);
    }
    return clean;
}

/* How much of its start can be nobody's secret. */
static size_t public_length(const Scrubber *scrubber, const char *text)
{
    /* Our marks and our scripts. */
    if (g_str_has_prefix(text, CALLS_PROBE_SCHEME))
        return strlen(text);
    g_autofree char *origin = g_str_has_prefix(text, "http") ? url_origin(text) : NULL;
    if (!origin || !g_str_has_prefix(text, origin))
        return 0;
    Place place = {0};
    if (scrubber->dist)
        dist_locate_url(scrubber->dist, text, &place);
    return place.file ? strcspn(text, "?#;") : strlen(origin);
}

static void scrub_text(const Scrubber *scrubber, json_t *value)
{
    const char *text = json_string_value(value);
    size_t kept = public_length(scrubber, text);
    g_autoptr(GString) clean = without_secrets(scrubber, text + kept, json_string_length(value) - kept);
    if (!clean)
        return;
    g_string_prepend_len(clean, text, (gssize)kept);
    g_autofree char *valid = g_utf8_make_valid(clean->str, (gssize)clean->len);
    json_string_set(value, valid);
}

json_t *scrubber_text(const Scrubber *scrubber, const char *text)
{
    json_t *value = json_from_text(text);
    scrub_text(scrubber, value);
    return value;
}

static void scrub_headers(const json_t *headers)
{
    for (size_t i = 0; i < json_array_size(headers); i++) {
        json_t *header = json_array_get(headers, i);
        g_autofree char *name = g_ascii_strdown(message_text(header, "name"), -1);
        if (strstr(name, "cookie") || g_str_has_suffix(name, "authorization") || request_names_credential(name))
            json_object_set_new(header, "value", json_string(SCRUB_MARK));
    }
}

static void scrub_args(const Scrubber *scrubber, json_t *args)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_add(waiting, args);
    while (waiting->len) {
        json_t *value = g_ptr_array_steal_index_fast(waiting, waiting->len - 1);
        if (json_is_string(value))
            scrub_text(scrubber, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            g_ptr_array_add(waiting, json_array_get(value, i));
        scrub_headers(json_object_get(value, "headers"));
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            if (!g_strv_contains((const char *const[]){"functionName", "type", NULL}, json_object_iter_key(at)))
                g_ptr_array_add(waiting, json_object_iter_value(at));
    }
}

/* As by performance.mark or console.time. The browser's own marks, such as navigationStart, are of phase R. */
static bool is_named_by_page(const json_t *event)
{
    const char *category = message_text(event, "cat");
    return (strstr(category, "blink.user_timing") || strstr(category, "blink.console")) &&
           !message_says(event, "ph", "R") && json_text_at(event, "name");
}

static bool is_suspect(const Scrubber *scrubber, Span event)
{
    if (g_strstr_len(event.start, (gssize)event.length, "\"headers\""))
        return true;
    g_autoptr(GString) clean =
        needles_count(scrubber->needles) ? without_secrets(scrubber, event.start, event.length) : NULL;
    return clean != NULL;
}

bool scrubber_write(const Scrubber *scrubber, Span event, GString *out)
{
    if (!is_suspect(scrubber, event)) {
        g_string_append_len(out, event.start, (gssize)event.length);
        return true;
    }
    g_autofree char *text = g_strndup(event.start, event.length);
    g_autoptr(json_t) json = json_parse_from_script(text, 0, NULL);
    /* An id may need all of 64 bits. */
    if (!json && !(json = json_parse_from_script(text, JSON_DECODE_INT_AS_REAL, NULL)))
        return false;
    if (!message_says(json, "name", "thread_name") && !message_says(json, "name", "process_name"))
        scrub_args(scrubber, json_object_get(json, "args"));
    if (is_named_by_page(json))
        scrub_text(scrubber, json_object_get(json, "name"));
    g_autofree char *clean = json_dumps(json, JSON_COMPACT);
    g_string_append(out, clean);
    return true;
}
