#include "recorder/import.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "recorder/assemble.h"
#include "recorder/import/steps.h"
#include "recorder/record.h"

#include <math.h>

static Archive *assemble(const Har *har, const Visit *visit, const ImportOptions *options, Build *build,
                         ArchiveWriter *writer, GError **error)
{
    g_autoptr(Archive) archive = archive_new();
    record_ignore_params(archive, options->ignored_params);
    if (!isnan(visit->first->started_ms))
        archive->recorded_at_s = (int64_t)(visit->first->started_ms / 1000);

    log_progress("Fitting the network");
    g_autoptr(Trips) trips = trips_new(har, visit);
    import_fit_hosts(archive->network, trips);
    import_fit_bandwidth(archive->network, trips);
    network_clamp(archive->network);
    g_autoptr(GArray) times = import_fit_waits(archive->network, trips);
    import_add_notes(archive, har, visit, trips);

    log_progress("Writing the archive");
    g_autoptr(GPtrArray) runs = g_ptr_array_new(), server_times = g_ptr_array_new();
    g_ptr_array_add(runs, trips->load);
    g_ptr_array_add(server_times, times);
    Capture capture = {.runs = runs, .server_times = server_times, .bodies = trips->load};
    Assembly assembly = {&(LoadOptions){.url = visit->url}, &capture, writer, build, options->mounts, NULL};
    bool written = assemble_archive(archive, &assembly, error) && interrupt_check(error) &&
                   archive_writer_commit(writer, archive, error);
    return written ? g_steal_pointer(&archive) : NULL;
}

Archive *import_har(const Har *har, const ImportOptions *options, GError **error)
{
    g_autoptr(Visit) visit = visit_new(har, options->url, error);
    g_autoptr(Build) build = visit && options->build ? build_open(options->build, error) : NULL;
    if (!visit || (options->build && !build))
        return NULL;
    /* Named apart, so that it never replaces a recording of the same page. */
    g_autofree char *out = options->out ? g_strdup(options->out) : archive_variant_folder(visit->url, "har", error);
    g_autoptr(ArchiveWriter) writer = out ? archive_writer_new(out, error) : NULL;
    Archive *archive = writer ? assemble(har, visit, options, build, writer, error) : NULL;
    log_progress_clear();
    return archive;
}
