#include "archives/edit/doomed.h"
#include "archives/edit/steps.h"
#include "archives/selection.h"
#include "base/interrupt.h"
#include "base/url.h"

#include <string.h>

/* As many as one command line may have. */
enum { MOST_BLOCKED = 200 };

typedef struct {
    Archive *archive;
    const Doomed *doomed;
    guint number;        /* of the entry that was judged last */
    guint of_build;      /* dropped entries that the build has too */
    guint unblocked;     /* dropped entries that a replay will miss */
    GHashTable *origins; /* "://host/" of what --drop-host took, to the domain that was given */
    GHashTable *cookies; /* the names of dropped cookies */
    bool before_lcp, had_gate;
} Drop;

typedef bool Verdict(Drop *drop, void *item);

/* In one pass, and in order. Returns how many went. */
static guint sift(Drop *drop, GPtrArray *list, Verdict *goes)
{
    guint kept = 0, count = list->len;
    for (guint i = 0; i < count; i++) {
        void *item = list->pdata[i];
        if (!goes(drop, item)) {
            list->pdata[i] = list->pdata[kept];
            list->pdata[kept++] = item;
        }
    }
    g_ptr_array_set_size(list, (int)kept);
    return count - kept;
}

/* False unless --drop-host covers it. */
static bool note_origin(Drop *drop, const char *url)
{
    g_autofree char *host = url_host(url), *origin = url_origin(url);
    const char *domain = doomed_domain(drop->doomed, host);
    if (domain)
        g_hash_table_insert(drop->origins, g_strconcat(strstr(origin, "://"), "/", NULL), (char *)domain);
    return domain;
}

static bool entry_goes(Drop *drop, void *item)
{
    const Entry *entry = item;
    if (!doomed_entry(drop->doomed, ++drop->number))
        return false;
    drop->of_build += entry->build_path != NULL;
    drop->unblocked += !note_origin(drop, entry->url) && !entry->build_path;
    return true;
}

static bool socket_goes(Drop *drop, void *item)
{
    if (!doomed_entry(drop->doomed, ++drop->number))
        return false;
    drop->unblocked += !note_origin(drop, ((const Socket *)item)->url);
    return true;
}

static bool gap_goes(Drop *drop, void *item)
{
    const Gap *gap = item;
    return note_origin(drop, gap->url) || doomed_url(drop->doomed, gap->method, gap->url);
}

static bool param_goes(Drop *drop, void *item)
{
    return doomed_url(drop->doomed, NULL, ((const VolatileParam *)item)->endpoint);
}

/* A dist's files are served from a mount whether or not they were recorded, so only its host takes it along. */
static bool origin_goes(Drop *drop, void *url)
{
    g_autofree char *host = url_host(url);
    return host && doomed_host(drop->doomed, host);
}

static bool host_goes(Drop *drop, void *host)
{
    return doomed_host(drop->doomed, host);
}

static bool group_goes(Drop *drop G_GNUC_UNUSED, void *group)
{
    return ((const HostGroup *)group)->hosts->len == 0;
}

/* One for a whole domain also serves the hosts that stay. */
static bool cookie_goes(Drop *drop, void *item)
{
    const Cookie *cookie = item;
    bool goes = *cookie->domain == '.' ? doomed_domain(drop->doomed, cookie->domain + 1) != NULL
                                       : doomed_host(drop->doomed, cookie->domain);
    if (goes)
        g_hash_table_add(drop->cookies, g_strdup(cookie->name));
    return goes;
}

static bool cookie_name_goes(Drop *drop, void *name)
{
    return g_hash_table_contains(drop->cookies, name);
}

static bool item_goes(Drop *drop, void *item)
{
    return origin_goes(drop, ((const StoredItem *)item)->origin);
}

static bool note_goes(Drop *drop, void *note)
{
    return doomed_is_named_in(drop->doomed, note);
}

static guint drop_from_run(Drop *drop, Run *run)
{
    guint kept = 0, count = run->requests->len;
    RunRequest *requests = (RunRequest *)(void *)run->requests->data;
    for (guint i = 0; i < count; i++) {
        RunRequest request = requests[i];
        if (doomed_url(drop->doomed, request.method, request.url)) {
            note_origin(drop, request.url);
            drop->before_lcp |= request.start_ms < run->rows_ms[ROW_LCP];
            continue;
        }
        if (doomed_url(drop->doomed, NULL, request.initiator_url))
            g_clear_pointer(&request.initiator_url, g_free);
        requests[i] = requests[kept];
        requests[kept++] = request;
    }
    g_array_set_size(run->requests, kept);
    if (doomed_url(drop->doomed, NULL, run->gate_url)) {
        g_clear_pointer(&run->gate_url, g_free);
        drop->had_gate = true;
    }
    if (doomed_is_named_in(drop->doomed, run->lcp_element))
        g_clear_pointer(&run->lcp_element, g_free);
    return count - kept;
}

static void drop_evidence(const Drop *drop, void *owner, const FittedField *fields)
{
    for (const FittedField *field = fields; field->key; field++) {
        Fitted *fitted = (Fitted *)fitted_member(owner, field);
        if (doomed_is_named_in(drop->doomed, fitted->evidence))
            fitted_set(fitted, fitted->value, fitted->basis, "a request that was dropped");
    }
}

static guint drop_hosts(Drop *drop, Network *network)
{
    guint count = 0;
    drop_evidence(drop, network, network_fields);
    for (guint i = 0; i < network->groups->len; i++) {
        HostGroup *group = network->groups->pdata[i];
        count += sift(drop, group->hosts, host_goes);
        drop_evidence(drop, group, host_group_fields);
    }
    if (count)
        sift(drop, network->groups, group_goes);
    return count;
}

static guint drop_stand_ins(Drop *drop, SiteState *state)
{
    guint count = sift(drop, state->cookies, cookie_goes) + sift(drop, state->items, item_goes);
    for (guint i = 0; i < state->cookies->len; i++)
        g_hash_table_remove(drop->cookies, ((const Cookie *)state->cookies->pdata[i])->name);
    sift(drop, drop->archive->cookie_names, cookie_name_goes);
    return count;
}

static Dropped drop_all(Drop *drop)
{
    Archive *archive = drop->archive;
    Dropped dropped = {.entries = sift(drop, archive->entries, entry_goes)};
    dropped.sockets = sift(drop, archive->sockets, socket_goes);
    dropped.gaps = sift(drop, archive->gaps, gap_goes);
    for (guint i = 0; i < archive->runs->len; i++)
        dropped.timing_requests += drop_from_run(drop, archive->runs->pdata[i]);
    dropped.hosts = drop_hosts(drop, archive->network);
    dropped.stand_ins = drop_stand_ins(drop, archive->stand_ins);
    dropped.notes = sift(drop, archive->notes, note_goes);
    sift(drop, archive->mounts, origin_goes);
    sift(drop, archive->given_mounts, origin_goes);
    if (drop->had_gate)
        g_clear_pointer(&archive->gate, g_free);
    /* Last, as they say which URLs are one call. */
    sift(drop, archive->volatile_fields, param_goes);
    sift(drop, archive->volatile_params, param_goes);
    return dropped;
}

static bool headers_name(const GArray *headers, const char *domain)
{
    for (guint i = 0; i < headers->len; i++)
        if (strstr(g_array_index(headers, Header, i).value, domain))
            return true;
    return false;
}

/* Removes from `unnamed` each domain that a header or body has. */
static bool find_named(const Archive *archive, GHashTable *unnamed, GError **error)
{
    for (guint number = 1; number <= selection_count(archive) && g_hash_table_size(unnamed); number++) {
        Listed listed = selection_at(archive, number);
        g_autoptr(GBytes) body = listed.body_bytes ? archive_read_body(archive, listed.body, error) : NULL;
        if ((listed.body_bytes && !body) || !interrupt_check(error))
            return false;
        GHashTableIter each;
        g_hash_table_iter_init(&each, unnamed);
        for (void *domain; g_hash_table_iter_next(&each, &domain, NULL);)
            if ((body && memmem(g_bytes_get_data(body, NULL), g_bytes_get_size(body), domain, strlen(domain))) ||
                (listed.entry &&
                 (headers_name(listed.entry->headers, domain) || headers_name(listed.entry->hints, domain))))
                g_hash_table_iter_remove(&each);
    }
    return true;
}

static bool would_block_others(const Archive *archive, const char *origin)
{
    for (guint number = 1; number <= selection_count(archive); number++)
        if (strstr(selection_at(archive, number).url, origin))
            return true;
    return false;
}

/* A replay then treats the host as --block would have. That keeps its name, so it is only for a host that the responses
 * give away in any case. */
static bool block_hosts(Drop *drop, Edit *edit, GError **error)
{
    Archive *archive = drop->archive;
    g_autoptr(GHashTable) unnamed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GList) origins = g_list_sort(g_hash_table_get_keys(drop->origins), (GCompareFunc)strcmp);
    for (const GList *origin = origins; origin; origin = origin->next)
        g_hash_table_add(unnamed, g_hash_table_lookup(drop->origins, origin->data));
    if (!find_named(archive, unnamed, error))
        return false;
    guint count = 0;
    for (const GList *origin = origins; origin && archive->block->len < MOST_BLOCKED; origin = origin->next) {
        if (g_hash_table_contains(unnamed, g_hash_table_lookup(drop->origins, origin->data)) ||
            would_block_others(archive, origin->data))
            continue;
        g_ptr_array_add(archive->block, g_strdup(origin->data));
        count++;
    }
    if (count)
        edit_warn(edit, "the responses that stay still name a dropped host, so it is now in the archive's block list: "
                        "a replay will not ask it");
    return true;
}

static void tell_of_numbers(const Drop *drop, Edit *edit)
{
    guint count = edit->dropped.entries + edit->dropped.sockets;
    if (count || edit->dropped.timing_requests) {
        archive_add_note(
            drop->archive, "edit dropped %s that the field times were measured with%s",
            drop->had_gate ? "the gate, a request" : "requests",
            drop->before_lcp
                ? ", some before the LCP; a replay may be faster than the site is, and fail its calibration for that"
                : "; a replay has less to load than the site has");
        char *note = drop->archive->notes->pdata[drop->archive->notes->len - 1];
        edit_warn(edit, "%s", note);
        guint first = 0;
        g_ptr_array_find_with_equal_func(drop->archive->notes, note, g_str_equal, &first);
        if (first < drop->archive->notes->len - 1)
            g_ptr_array_remove_index(drop->archive->notes, first);
    }
    if (drop->unblocked)
        edit_warn(
            edit,
            "if the page still asks for a dropped entry, a replay answers 404 and reports it; --stub can answer it");
    if (drop->of_build)
        edit_warn(edit, "%u of the dropped entries are files of the build, which still has them%s", drop->of_build,
                  drop->archive->carries_build ? ", and which this archive carries" : "");
}

static bool has_any(const char *const *texts)
{
    return texts && *texts;
}

bool drop_from_archive(Archive *archive, const EditOptions *options, Edit *edit, GError **error)
{
    if (!has_any(options->drop_texts) && !has_any(options->drop_hosts) && !options->drop_entry_count)
        return true;
    g_autoptr(Doomed) doomed = doomed_new(archive, options, edit, error);
    if (!doomed)
        return false;
    g_autoptr(GHashTable) origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) cookies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Drop drop = {archive, doomed, .origins = origins, .cookies = cookies};
    edit->dropped = drop_all(&drop);
    edit->changed = memcmp(&edit->dropped, &(Dropped){0}, sizeof(Dropped)) != 0;
    tell_of_numbers(&drop, edit);
    return block_hosts(&drop, edit, error);
}
