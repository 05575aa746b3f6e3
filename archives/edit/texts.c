#include "archives/edit/texts.h"

#include "archives/socket.h"

typedef struct {
    TextVisitor *visit;
    void *data;
    guint entry;
    GError *error;
} Walk;

static void text(Walk *walk, char **place, TextKind kind)
{
    if (*place && !walk->error)
        walk->visit(walk->data, place, kind, walk->entry, &walk->error);
}

static void texts(Walk *walk, GPtrArray *list, TextKind kind)
{
    for (guint i = 0; i < list->len; i++)
        text(walk, (char **)&list->pdata[i], kind);
}

static void headers(Walk *walk, GArray *list)
{
    for (guint i = 0; i < list->len; i++)
        text(walk, &g_array_index(list, Header, i).value, TEXT_HEADER);
}

static void walk_entries(Walk *walk, Archive *archive)
{
    for (guint i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        walk->entry++;
        text(walk, &entry->url, TEXT_URL);
        headers(walk, entry->headers);
        headers(walk, entry->hints);
        text(walk, &entry->build_path, TEXT_BUILD_PATH);
    }
    for (guint i = 0; i < archive->sockets->len; i++) {
        walk->entry++;
        text(walk, &((Socket *)archive->sockets->pdata[i])->url, TEXT_URL);
    }
    walk->entry = 0;
}

static void walk_load(Walk *walk, Archive *archive)
{
    text(walk, &archive->url, TEXT_URL);
    text(walk, &archive->final_url, TEXT_URL);
    texts(walk, archive->mounts, TEXT_URL);
    texts(walk, archive->given_mounts, TEXT_URL);
    text(walk, &archive->build_folder, archive->carries_build ? TEXT_OTHER : TEXT_BUILD_PATH);
    text(walk, &archive->time_zone, TEXT_SETTING);
    text(walk, &archive->languages, TEXT_SETTING);
    char **others[] = {&archive->gate, &archive->ignore_lcp, &archive->variant, &archive->chrome_version};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        text(walk, others[i], TEXT_OTHER);
    GPtrArray *lists[] = {archive->block,         archive->cookie_names,   archive->given_cookies,
                          archive->given_headers, archive->ignored_params, archive->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        texts(walk, lists[i], TEXT_OTHER);
}

static void walk_stand_ins(Walk *walk, SiteState *state)
{
    for (guint i = 0; i < state->cookies->len; i++) {
        Cookie *cookie = state->cookies->pdata[i];
        text(walk, &cookie->name, TEXT_OTHER);
        text(walk, &cookie->value, TEXT_STAND_IN);
        text(walk, &cookie->domain, TEXT_HOST);
        text(walk, &cookie->path, TEXT_OTHER);
        text(walk, &cookie->partition_key, TEXT_HOST);
    }
    for (guint i = 0; i < state->items->len; i++) {
        StoredItem *item = state->items->pdata[i];
        text(walk, &item->origin, TEXT_URL);
        text(walk, &item->key, TEXT_OTHER);
        text(walk, &item->value, TEXT_STAND_IN);
    }
}

static void walk_matching(Walk *walk, Archive *archive)
{
    for (guint i = 0; i < archive->gaps->len; i++) {
        Gap *gap = archive->gaps->pdata[i];
        text(walk, &gap->url, TEXT_URL);
        text(walk, &gap->reason, TEXT_OTHER);
    }
    for (guint i = 0; i < archive->volatile_params->len; i++) {
        VolatileParam *param = archive->volatile_params->pdata[i];
        text(walk, &param->endpoint, TEXT_URL);
        text(walk, &param->name, TEXT_OTHER);
    }
    for (guint i = 0; i < archive->volatile_fields->len; i++)
        text(walk, &((VolatileField *)archive->volatile_fields->pdata[i])->endpoint, TEXT_URL);
}

static void walk_evidence(Walk *walk, void *owner, const FittedField *fields)
{
    for (const FittedField *field = fields; field->key; field++)
        text(walk, &((Fitted *)fitted_member(owner, field))->evidence, TEXT_OTHER);
}

static void walk_network(Walk *walk, Network *network)
{
    walk_evidence(walk, network, network_fields);
    for (guint i = 0; i < network->groups->len; i++) {
        HostGroup *group = network->groups->pdata[i];
        texts(walk, group->hosts, TEXT_HOST);
        walk_evidence(walk, group, host_group_fields);
    }
}

static void walk_run(Walk *walk, Run *run)
{
    text(walk, &run->gate_url, TEXT_URL);
    text(walk, &run->lcp_element, TEXT_OTHER);
    for (guint i = 0; i < run->requests->len; i++) {
        RunRequest *request = &g_array_index(run->requests, RunRequest, i);
        text(walk, &request->url, TEXT_URL);
        text(walk, &request->initiator_url, TEXT_URL);
    }
}

bool texts_visit(Archive *archive, TextVisitor *visit, void *data, GError **error)
{
    Walk walk = {.visit = visit, .data = data};
    walk_entries(&walk, archive);
    walk_load(&walk, archive);
    walk_stand_ins(&walk, archive->stand_ins);
    walk_matching(&walk, archive);
    walk_network(&walk, archive->network);
    for (guint i = 0; i < archive->runs->len; i++)
        walk_run(&walk, archive->runs->pdata[i]);
    if (!walk.error)
        return true;
    g_propagate_error(error, walk.error);
    return false;
}
