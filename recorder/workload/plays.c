#include "recorder/workload/plays.h"

#include "base/log.h"
#include "recorder/volatile.h"
#include "recorder/workload/passwords.h"

bool plays_observe(const SequelSetup *setup, const LoadOptions *bodies, const LoadOptions *timing, Capture *capture,
                   GError **error)
{
    g_auto(Sequel) first = {0}, second = {0};
    const char *name = setup->workload->name;
    log_progress("Body run, with the workload");
    if (!(capture->bodies = sequel_play(setup, bodies, &first, error)))
        return false;
    if (first.rejection)
        return error_set(error, "nothing was recorded, as the workload was rejected: %s: %s", name, first.rejection);
    log_line("Workload: %u requests after the load", first.load->requests->len);

    log_progress("Timing the workload's requests");
    g_autoptr(Load) load = sequel_play(setup, timing, &second, error);
    if (!load)
        return false;
    if (second.rejection)
        log_line("warning: the second play of %s was rejected, perhaps as the first had changed the site, so later "
                 "requests get their host's usual server time and may not match: %s",
                 name, second.rejection);
    passwords_mask(first.passwords, capture->bodies, first.load);
    passwords_mask(first.passwords, capture->bodies, second.load);
    capture->played = g_steal_pointer(&first.load);
    capture->timed_play = g_steal_pointer(&second.load);
    return true;
}

static char *gap_name(const Gap *gap)
{
    return g_strjoin(" ", gap->method, gap->url, NULL);
}

static void turn_gaps_to_warnings(GPtrArray *gaps, guint of_load)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < gaps->len; i++) {
        const Gap *gap = gaps->pdata[i];
        if (!g_hash_table_add(known, gap_name(gap)) || i < of_load)
            continue;
        g_autoptr(GString) reason = g_string_new(gap->reason);
        g_string_replace(reason, "the timing runs", "the second play", 1);
        g_string_replace(reason, "the body run", "the first", 1);
        log_line("warning: the workload has no answer to %s %s: %s", gap->method, gap->url, reason->str);
    }
    g_ptr_array_set_size(gaps, (int)of_load);
}

bool plays_add_entries(Archive *archive, const EntrySource *source, bool *redacted, GError **error)
{
    const Capture *capture = source->capture;
    /* The timed play is a whole visit, so its nth call is the nth of the body run and the workload together. */
    g_autoptr(GPtrArray) requests = g_ptr_array_new(), runs = g_ptr_array_new(), times = g_ptr_array_new();
    g_ptr_array_extend(requests, capture->bodies->requests, NULL, NULL);
    g_ptr_array_extend(requests, capture->played->requests, NULL, NULL);
    Load visit = *capture->bodies;
    visit.requests = requests;
    g_ptr_array_add(runs, capture->timed_play);
    g_ptr_array_add(times, capture->play_times);
    Capture whole = {.runs = runs, .server_times = times, .bodies = &visit};
    g_autoptr(GPtrArray) loads = capture_loads(&whole);
    volatile_learn(archive, loads);

    guint entries = archive->entries->len, gaps = archive->gaps->len;
    EntrySource later = *source;
    later.capture = &whole;
    if (!entries_add_from(archive, &later, capture->played, redacted, error))
        return false;
    for (guint i = entries; i < archive->entries->len; i++)
        ((Entry *)archive->entries->pdata[i])->appended = true;
    turn_gaps_to_warnings(archive->gaps, gaps);
    return true;
}
