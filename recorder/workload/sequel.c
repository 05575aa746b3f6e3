#include "recorder/workload/sequel.h"

#include "browser/bodies.h"
#include "browser/netlog.h"
#include "browser/secrets.h"
#include "browser/settle.h"
#include "browser/snapshot.h"
#include "browser/sockets.h"
#include "browser/wire_filter.h"
#include "browser/witness.h"
#include "browser/workload/play.h"

enum { STEP_MS = 20 };

typedef struct {
    Sequel *sequel;
    Player player;

    /* Of the visit in hand. */
    Tab *tab;
    Requests *requests;
    Sockets *sockets;
    Settle *settle;
    Snapshot *snapshot;
    Witness *witness; /* with bodies */
    Netlog *netlog;   /* without */
    GHashTable *secrets;
    bool takes_requests, is_playing;
} Watch;

void sequel_clear(Sequel *sequel)
{
    g_clear_pointer(&sequel->load, load_free);
    g_clear_pointer(&sequel->rejection, g_free);
    g_clear_pointer(&sequel->passwords, g_ptr_array_unref);
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Watch *watch = data;
    if (!tab_owns(watch->tab, event))
        return;
    snapshot_note_event(watch->snapshot, event);
    if (g_str_has_prefix(event->method, "Page.") && !g_str_equal(event->session, watch->tab->session))
        return;
    /* However long the page has been up, what a step sets off counts as much as what follows a paint. */
    if (watch->is_playing)
        settle_note_lcp(watch->settle, devtools_now_ms());
    settle_note_event(watch->settle, event, devtools_now_ms());
    sockets_note_event(watch->sockets, event);
    secrets_note_event(watch->secrets, event);
    if (watch->takes_requests)
        requests_note_event(watch->requests, event);
}

static bool start(void *data, Tab *tab, GError **error)
{
    Watch *watch = data;
    const LoadOptions *options = tab->options;
    sequel_clear(watch->sequel);
    Load *load = watch->sequel->load = load_new();
    watch->tab = tab;
    watch->requests = requests_new(load, tab->id, options->bodies);
    watch->sockets = sockets_new(load);
    watch->settle = settle_new(tab->id, options->settle_ms > 0 ? options->settle_ms : LOAD_SETTLE_MS, NULL);
    watch->secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    watch->takes_requests = !options->bodies;
    /* The next play cannot be made again if a frame that the workload opens turns out to match --block. */
    tab->context->browser->intercepts_frames = true;
    if (!(watch->snapshot = snapshot_begin_in_tab(tab, error)))
        return false;
    devtools_listen(tab->devtools, on_event, watch);
    if (options->bodies)
        return (watch->witness = witness_open(tab, error)) != NULL;
    return (watch->netlog = netlog_start(tab->devtools, error)) != NULL;
}

static void end(void *data, Tab *tab)
{
    Watch *watch = data;
    devtools_unlisten(tab->devtools, watch);
    g_clear_pointer(&watch->witness, witness_close);
    g_clear_pointer(&watch->netlog, netlog_free);
    g_clear_pointer(&watch->snapshot, snapshot_free);
    g_clear_pointer(&watch->secrets, g_hash_table_unref);
    g_clear_pointer(&watch->settle, settle_free);
    g_clear_pointer(&watch->sockets, sockets_free);
    g_clear_pointer(&watch->requests, requests_free);
}

static bool fetch_bodies(void *data, Tab *tab, G_GNUC_UNUSED guint phase, GError **error)
{
    return bodies_fetch_finished(tab, ((Watch *)data)->requests, error);
}

/* What is still open at the timeout is kept as that. */
static bool await_answers(Watch *watch, GError **error)
{
    watch->is_playing = false;
    settle_note_lcp(watch->settle, devtools_now_ms());
    double deadline_ms = devtools_now_ms() + tab_timeout_ms(watch->tab);
    while (devtools_now_ms() < deadline_ms && !settle_is_done(watch->settle, devtools_now_ms()))
        if (!devtools_wait(watch->tab->devtools, STEP_MS, error) ||
            !bodies_fetch_finished(watch->tab, watch->requests, error))
            return false;
    return true;
}

static bool read_wire(Watch *watch, Load *load, GError **error)
{
    if (!(load->wire = netlog_finish(watch->netlog, error)))
        return false;
    sockets_take_frames(load, netlog_frames(watch->netlog));
    if (browser_is_attached(watch->tab->context->browser))
        wire_filter_by_load(load->wire, load);
    return true;
}

static bool gather(Watch *watch, const Load *before, GError **error)
{
    Load *load = watch->sequel->load;
    devtools_unlisten(watch->tab->devtools, watch);
    if (watch->witness && (!witness_fetch(watch->witness, watch->requests, error) ||
                           !bodies_fetch_rest(watch->tab, watch->requests, error)))
        return false;
    if (!snapshot_finish(watch->snapshot, watch->tab, load, error))
        return false;
    GHashTableIter secrets;
    g_hash_table_iter_init(&secrets, watch->secrets);
    for (void *secret; g_hash_table_iter_next(&secrets, &secret, NULL);)
        g_ptr_array_add(load->secrets, g_strdup(secret));
    load->origin_us = before->origin_us;
    load->final_url = g_strdup(before->final_url);
    /* A page that the workload went on to is not the recorded one. */
    watch->requests->page = NULL;
    requests_finish(watch->requests);
    return !watch->netlog || read_wire(watch, load, error);
}

static bool play(Watch *watch, const Load *before, GError **error)
{
    watch->takes_requests = watch->is_playing = true;
    Instrument player = player_instrument(&watch->player);
    if (!player.use(player.data, watch->tab, error))
        return false;
    Playing *playing = watch->player.playing;
    watch->sequel->rejection = g_steal_pointer(&playing->rejection);
    watch->sequel->passwords = g_ptr_array_ref(playing->passwords);
    if (watch->sequel->rejection && watch->witness)
        return true;
    return await_answers(watch, error) && gather(watch, before, error);
}

static bool finish(void *data, G_GNUC_UNUSED Tab *tab, const Load *before, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (play(data, before, &cause))
        return true;
    /* An invalid load would be made again, and the clicks with it. */
    if (g_error_matches(cause, REPRISE_ERROR, ERROR_INVALID_LOAD))
        return error_set(error, "the workload could not be played: %s", cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

Load *sequel_play(const SequelSetup *setup, const LoadOptions *options, Sequel *sequel, GError **error)
{
    Watch watch = {.sequel = sequel, .player = {setup->workload, .after_phase = fetch_bodies, .data = &watch}};
    LoadOptions watched = *options;
    watched.instrument = &(Instrument){.start = start, .finish = finish, .end = end, .data = &watch};
    Load *load = setup->loader(setup->browser, &watched, setup->data, error);
    player_clear(&watch.player);
    return load;
}
