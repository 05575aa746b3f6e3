#include "base/url.h"
#include "recorder/import/steps.h"

#include <math.h>

typedef struct {
    guint answered, timed, cached, failed, beacons, relabelled;
    bool times_connect; /* to the page's host */
} Counts;

static const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

static Counts count_trips(const Network *network, const Trips *trips)
{
    Counts counts = {0};
    for (guint i = 0; i < trips->list->len; i++) {
        const Trip *trip = trip_at(trips, i);
        const HarEntry *entry = trip->entry;
        counts.times_connect |=
            trip->group && trip->group == network->groups->pdata[0] && !isnan(entry->timings.tcp_ms);
        if (!trip->request || !trip->request->on_network)
            continue;
        counts.answered += trip->request->status && !entry->from_cache;
        counts.timed += trip->request->status && trip_is_timed(trip);
        counts.cached += entry->from_cache || entry->status == 304;
        counts.failed += trip->request->failure && !entry->status;
        counts.beacons += trip->request->failure && entry->status;
        counts.relabelled += entry->relabelled;
    }
    return counts;
}

static void note_pages(Archive *archive, const Visit *visit)
{
    if (!visit->page) {
        archive_add_note(archive, "the HAR has no HTML page, so serve answers its requests but replay has nothing to "
                                  "measure; save the HAR from before the page loads");
        return;
    }
    archive_add_note(archive,
                     "this is one load from a HAR, which has no paint times: replay compares builds on it, but "
                     "--calibrate can check only when the document ended, and never passes; record the "
                     "page for a calibrated result");
    guint others = visit->other_pages->len;
    g_autofree char *example = others ? url_for_message(((const HarEntry *)visit->other_pages->pdata[0])->url) : NULL;
    if (others)
        archive_add_note(archive,
                         "the HAR has %u other page load%s, such as %s; serve answers for all, and import --url "
                         "chooses the one that replay loads",
                         others, plural(others), example);
}

static void note_times(Archive *archive, const Counts *counts, const Trips *trips)
{
    guint paused = trips->pauses->len;
    if (!counts->timed)
        archive_add_note(archive, "the HAR has no timings, so the network is a guess and every server answers at once; "
                                  "give --network or --rtt, or save a HAR with timings");
    else if (counts->timed < counts->answered)
        archive_add_note(archive, "the HAR has no wait for %u of %u responses; each gets the usual time of its server",
                         counts->answered - counts->timed, counts->answered);
    if (counts->timed && !counts->times_connect)
        archive_add_note(archive, "the HAR times no connection to the page's host, which was open already or was made "
                                  "ahead of the request; a replay makes a new one, with a guessed handshake and no "
                                  "DNS time");
    if (counts->cached)
        archive_add_note(
            archive,
            "%u response%s came from a cache or had status 304, so server times and sizes on the wire may not "
            "be those of a first visit; save the HAR with the cache disabled",
            counts->cached, plural(counts->cached));
    if (trips->doubtful_waits)
        archive_add_note(archive,
                         "%u slow response%s came during a download, and a HAR cannot tell a slow server from a wait "
                         "behind other bytes; a build that frees the link may gain more than a replay shows",
                         trips->doubtful_waits, plural(trips->doubtful_waits));
    if (paused)
        archive_add_note(archive,
                         "%u response%s took longer to arrive than the network explains; a HAR does not say which part "
                         "was late, so a replay holds back only the end",
                         paused, plural(paused));
}

static void note_reading(Archive *archive, const Har *har, const Counts *counts)
{
    if (counts->failed)
        archive_add_note(archive, "the HAR has %u failed or cancelled request%s, which a replay fails too",
                         counts->failed, plural(counts->failed));
    if (counts->beacons)
        archive_add_note(archive, "the HAR lacks the answer to %u beacon%s, which a replay fails; no page can see that",
                         counts->beacons, plural(counts->beacons));
    if (counts->relabelled)
        archive_add_note(archive,
                         "the HAR has %u response%s in another charset as decoded text; the archive has UTF-8, and "
                         "its content-type says so",
                         counts->relabelled, plural(counts->relabelled));
    if (har->dialect == HAR_REPRISE)
        archive_add_note(archive, "the HAR is the export of an archive, and lacks that archive's gaps and failed "
                                  "requests, so this one may seem more complete than it is; pack hands over all");
    if (har->unreadable_count)
        archive_add_note(archive,
                         "%u of the HAR's entries had a URL or a method that cannot be sent, and were left out",
                         har->unreadable_count);
    if (har->named_files->len)
        archive_add_note(archive,
                         "the HAR took %u file%s from its folder by name and size, such as '%s'; if it is someone "
                         "else's, check that none is your own before you share the archive",
                         har->named_files->len, plural(har->named_files->len),
                         (const char *)har->named_files->pdata[0]);
}

void import_add_notes(Archive *archive, const Har *har, const Visit *visit, const Trips *trips)
{
    Counts counts = count_trips(archive->network, trips);
    note_pages(archive, visit);
    note_times(archive, &counts, trips);
    note_reading(archive, har, &counts);
}
