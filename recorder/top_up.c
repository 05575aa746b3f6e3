#include "recorder/top_up.h"

#include "archives/request.h"
#include "archives/request_body.h"
#include "archives/socket.h"
#include "base/url.h"

#include <string.h>

Additions *additions_new(void)
{
    Additions *additions = g_new(Additions, 1);
    *additions = (Additions){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                             g_ptr_array_new_with_free_func(g_free), 0};
    return additions;
}

void additions_free(Additions *additions)
{
    if (!additions)
        return;
    g_ptr_array_unref(additions->calls);
    g_ptr_array_unref(additions->hosts);
    g_ptr_array_unref(additions->refused);
    g_free(additions);
}

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Adds those of `found` (VolatileParam *) whose "endpoint name" is not in `settled`, which may be NULL. */
static void copy_volatile(Archive *archive, const GPtrArray *found, GHashTable *settled,
                          void (*add)(Archive *, const char *endpoint, const char *name))
{
    for (guint i = 0; i < found->len; i++) {
        const VolatileParam *param = found->pdata[i];
        g_autofree char *key = g_strjoin(" ", param->endpoint, param->name, NULL);
        if (!settled || !g_hash_table_contains(settled, key))
            add(archive, param->endpoint, param->name);
    }
}

Archive *top_up_prepare(const Archive *archive)
{
    Archive *extra = archive_new();
    g_free(extra->salt);
    extra->salt = g_strdup(archive->salt);
    for (guint i = 0; i < archive->ignored_params->len; i++)
        g_ptr_array_add(extra->ignored_params, g_strdup(archive->ignored_params->pdata[i]));
    copy_volatile(extra, archive->volatile_params, NULL, archive_add_volatile_param);
    copy_volatile(extra, archive->volatile_fields, NULL, archive_add_volatile_field);
    return extra;
}

static void move_url(char **url, const char *from, const char *to)
{
    const char *rest = g_str_has_prefix(*url, from) ? *url + strlen(from) : NULL;
    if (rest && strchr("/?#", *rest)) {
        g_autofree char *old = *url;
        *url = g_strconcat(to, old + strlen(from), NULL);
    }
}

static void move_origin(Archive *extra, const char *from, const char *to)
{
    for (guint i = 0; i < extra->entries->len; i++) {
        Entry *entry = extra->entries->pdata[i];
        move_url(&entry->url, from, to);
        for (guint k = 0; k < entry->headers->len; k++)
            move_url(&g_array_index(entry->headers, Header, k).value, from, to);
    }
    for (guint i = 0; i < extra->sockets->len; i++)
        move_url(&((Socket *)extra->sockets->pdata[i])->url, from, to);
    const GPtrArray *lists[] = {extra->volatile_params, extra->volatile_fields};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint k = 0; k < lists[i]->len; k++)
            move_url(&((VolatileParam *)lists[i]->pdata[k])->endpoint, from, to);
}

static char *page_origin(const Archive *archive)
{
    return url_origin(archive->final_url ? archive->final_url : archive->url);
}

/* A parameter or field that an entry already has keeps its meaning, or two old answers might become one. */
static void learn_volatile(Archive *archive, const Archive *extra)
{
    g_autoptr(GHashTable) params = set_new(), fields = set_new();
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        g_autoptr(RequestParts) parts = request_parts_new(archive, entry->url);
        for (guint k = 0; k < parts->params->len; k++)
            g_hash_table_add(params,
                             g_strjoin(" ", parts->endpoint, g_array_index(parts->params, QueryParam, k).name, NULL));
        if (entry->has_request_body)
            g_hash_table_add(fields, g_strjoin(" ", parts->endpoint, REQUEST_BODY_WHOLE, NULL));
        for (guint k = 0; k < entry->request_fields->len; k++) {
            const char *field = entry->request_fields->pdata[k];
            g_hash_table_add(
                fields, g_strdup_printf("%s %.*s", parts->endpoint, (int)hashed_field_read(field).name_bytes, field));
        }
    }
    copy_volatile(archive, extra->volatile_params, params, archive_add_volatile_param);
    copy_volatile(archive, extra->volatile_fields, fields, archive_add_volatile_field);
}

/* Equal for two entries that answer one question. Without `by_fields`, bodies are compared as wholes, as those of an
 * entry from before fields were kept must be. */
static char *question_of(const Archive *archive, const Entry *entry, bool by_fields)
{
    g_autofree char *key = request_key(archive, entry->method, entry->url);
    g_autoptr(RequestParts) parts = request_parts_new(archive, entry->url);
    if (by_fields && entry->request_fields->len) {
        g_autofree char *fields = hashed_fields_key(archive, parts->endpoint, entry->request_fields);
        return g_strjoin(" ", key, fields, NULL);
    }
    bool never_repeats =
        !entry->request_fields->len && archive_field_is_volatile(archive, parts->endpoint, REQUEST_BODY_WHOLE);
    return g_strjoin(" ", key, never_repeats ? NULL : entry->request_normal_hash, NULL);
}

/* A dist has these, and one that it lacks must stay missing. */
static bool is_of_build(const Archive *archive, const Entry *entry)
{
    static const char *const types[] = {"Script", "Stylesheet", "Font", "Manifest", NULL};
    g_autofree char *location = g_strndup(entry->url, strcspn(entry->url, "?"));
    bool is_code =
        g_strv_contains(types, entry->type) || g_regex_match_simple("\\.(m?js|css|wasm)$", location, G_REGEX_RAW, 0);
    for (guint i = 0; is_code && i < archive->mounts->len; i++)
        if (g_str_has_prefix(entry->url, archive->mounts->pdata[i]))
            return true;
    return entry->build_path;
}

typedef struct {
    Archive *archive;
    Additions *additions;
    GHashTable *answered; /* questions that the archive had an answer to */
    GHashTable *served;   /* their request keys */
    GHashTable *gaps;     /* request keys */
    GHashTable *added;    /* the questions and the request keys of new entries */
    GHashTable *hosts;    /* of what is new */
    GHashTable *spare;    /* for each question, how many of the archive's answers `extra` has yet to use up */
    bool has_workload;
    bool is_same_build; /* as far as is known */
} TopUp;

static void note_call(GPtrArray *calls, const char *method, const char *url)
{
    g_ptr_array_add(calls, g_strjoin(" ", method, url, NULL));
}

/* The server wanted a login, or was not well. */
static bool is_passing(int status)
{
    return status == 401 || status == 403 || status == 408 || status == 429 || status >= 500;
}

static int add_to_count(GHashTable *counts, const char *key, int more)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) + more;
    g_hash_table_insert(counts, g_strdup(key), GINT_TO_POINTER(count));
    return count;
}

/* Whether the workload asked this more often than the archive has answers. Call it for each entry, in order. */
static bool is_further_answer(const TopUp *top, const Entry *entry)
{
    g_autofree char *question = question_of(top->archive, entry, true);
    return entry->status && add_to_count(top->spare, question, -1) < 0 && entry->appended;
}

static bool is_wanted(const TopUp *top, const Entry *entry, bool is_further)
{
    g_autofree char *question = question_of(top->archive, entry, true),
                    *whole = question_of(top->archive, entry, false);
    g_autofree char *key = request_key(top->archive, entry->method, entry->url);
    bool is_answered = g_hash_table_contains(top->answered, question) || g_hash_table_contains(top->answered, whole);
    bool is_left_to_dist = is_of_build(top->archive, entry) && !g_hash_table_contains(top->gaps, key) &&
                           !(is_further && top->is_same_build);
    if (entry->status == 0 || (is_answered && !is_further) || is_left_to_dist)
        return false;
    /* It would stay for good, in the way of the real answer. */
    if (is_passing(entry->status)) {
        note_call(top->additions->refused, entry->method, entry->url);
        return false;
    }
    g_hash_table_add(top->added, g_steal_pointer(&question));
    /* Where calls differ by their bodies, a gap whose body is not known may be for any of them. */
    if (!entry->has_request_body || !g_hash_table_contains(top->served, key))
        g_hash_table_add(top->added, g_steal_pointer(&key));
    return true;
}

/* The place after the page and the redirects that led to it. */
static guint after_page(const Archive *extra)
{
    guint place;
    return g_ptr_array_find(extra->entries, archive_page(extra), &place) ? place + 1 : 0;
}

static void add_entries(const TopUp *top, Archive *extra)
{
    guint first = after_page(extra);
    gsize count;
    g_autofree Entry **entries = (Entry **)g_ptr_array_steal(extra->entries, &count);
    for (gsize i = 0; i < count; i++) {
        Entry *entry = entries[i];
        bool is_further = is_further_answer(top, entry);
        entry->appended = i >= first && is_wanted(top, entry, is_further);
        g_ptr_array_add(entry->appended ? top->archive->entries : extra->entries, entry);
        if (!entry->appended)
            continue;
        if (!is_further || !top->is_same_build || !top->archive->build_folder)
            g_clear_pointer(&entry->build_path, g_free);
        note_call(top->additions->calls, entry->method, entry->url);
        g_hash_table_add(top->hosts, url_host(entry->url));
    }
}

/* Swaps `*socket` for the first in `places` if it has more messages. */
static void extend_socket(const TopUp *top, GQueue *places, Socket **socket)
{
    if (g_queue_is_empty(places))
        return;
    Socket **place = (Socket **)&top->archive->sockets->pdata[GPOINTER_TO_UINT(g_queue_pop_head(places))];
    Socket *old = *place;
    if ((*socket)->client_messages->len <= old->client_messages->len)
        return;
    note_call(top->additions->calls, "WebSocket", old->url);
    *place = *socket;
    *socket = old;
}

static void add_sockets(const TopUp *top, Archive *extra)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < top->archive->sockets->len; i++) {
        g_autofree char *key = request_key(top->archive, "GET", ((Socket *)top->archive->sockets->pdata[i])->url);
        GQueue *places = g_hash_table_lookup(known, key);
        if (!places)
            g_hash_table_insert(known, g_steal_pointer(&key), places = g_queue_new());
        g_queue_push_tail(places, GUINT_TO_POINTER(i));
    }
    gsize count;
    g_autofree Socket **sockets = (Socket **)g_ptr_array_steal(extra->sockets, &count);
    for (gsize i = 0; i < count; i++) {
        g_autofree char *key = request_key(top->archive, "GET", sockets[i]->url);
        GQueue *places = g_hash_table_lookup(known, key);
        bool wanted = sockets[i]->status == SOCKET_OPENED && (!places || (top->has_workload && !places->length));
        if (places && top->has_workload)
            extend_socket(top, places, &sockets[i]);
        g_ptr_array_add(wanted ? top->archive->sockets : extra->sockets, sockets[i]);
        if (!wanted)
            continue;
        note_call(top->additions->calls, "WebSocket", sockets[i]->url);
        g_hash_table_add(top->hosts, url_host(sockets[i]->url));
    }
}

/* A failure that stood in for a missing answer would be served ahead of it. */
static void close_gaps(const TopUp *top)
{
    Archive *archive = top->archive;
    for (guint i = archive->entries->len; i-- > 0;) {
        const Entry *entry = archive->entries->pdata[i];
        g_autofree char *question = entry->status == 0 ? question_of(archive, entry, true) : NULL;
        if (question && g_hash_table_contains(top->added, question))
            g_ptr_array_remove_index(archive->entries, i);
    }
    for (guint i = archive->gaps->len; i-- > 0;) {
        const Gap *gap = archive->gaps->pdata[i];
        g_autofree char *key = request_key(archive, gap->method, gap->url);
        g_autofree char *question = g_strjoin(" ", key, gap->body_key, NULL);
        if (g_hash_table_contains(top->added, question)) {
            g_ptr_array_remove_index(archive->gaps, i);
            top->additions->closed_gaps++;
        }
    }
}

void top_up_hosts(Network *network, Network *found, GHashTable *wanted, GPtrArray *added)
{
    for (guint i = 0; i < found->groups->len;) {
        GPtrArray *hosts = ((HostGroup *)found->groups->pdata[i])->hosts;
        for (guint k = hosts->len; k-- > 0;)
            if ((wanted && !g_hash_table_contains(wanted, hosts->pdata[k])) ||
                network_find_group(network, hosts->pdata[k]))
                g_ptr_array_remove_index(hosts, k);
        for (guint k = 0; added && k < hosts->len; k++)
            g_ptr_array_add(added, g_strdup(hosts->pdata[k]));
        if (hosts->len)
            g_ptr_array_add(network->groups, g_ptr_array_steal_index(found->groups, i));
        else
            i++;
    }
}

static Additions *add_all(Archive *archive, Archive *extra, bool has_workload)
{
    g_autofree char *from = page_origin(extra), *to = page_origin(archive);
    move_origin(extra, from, to);
    learn_volatile(archive, extra);

    g_autoptr(GHashTable) answered = set_new(), served = set_new(), gaps = set_new(), added = set_new(),
                          hosts = set_new(), spare = set_new();
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (!entry->status)
            continue;
        char *question = question_of(archive, entry, true);
        add_to_count(spare, question, 1);
        g_hash_table_add(answered, question);
        g_hash_table_add(served, request_key(archive, entry->method, entry->url));
    }
    for (guint i = 0; i < archive->gaps->len; i++) {
        const Gap *gap = archive->gaps->pdata[i];
        g_hash_table_add(gaps, request_key(archive, gap->method, gap->url));
    }
    bool is_same_build =
        g_str_equal(from, to) &&
        (!archive->build_folder || (extra->build_digest && g_strcmp0(archive->build_digest, extra->build_digest) == 0));
    TopUp top = {archive, additions_new(), answered, served, gaps, added, hosts, spare, has_workload, is_same_build};
    add_entries(&top, extra);
    add_sockets(&top, extra);
    close_gaps(&top);
    top_up_hosts(archive->network, extra->network, hosts, top.additions->hosts);
    return top.additions;
}

Additions *top_up(Archive *archive, Archive *extra)
{
    return add_all(archive, extra, false);
}

Additions *top_up_with_workload(Archive *archive, Archive *extra)
{
    return add_all(archive, extra, true);
}
