#include "harness/cli/judging.h"
#include "harness/cli/outlet.h"
#include "harness/cli/output.h"
#include "harness/cli/venue.h"
#include "harness/config/workload_file.h"
#include "harness/interact/outcome.h"
#include "harness/interact/result.h"
#include "harness/report/next.h"

#include <string.h>

#define JUDGING_FLAGS FLAG_PAIRS, FLAG_MAX_TIME, FLAG_THRESHOLD, FLAG_EXIT_CODE, FLAG_ALLOW_BUSY

/* The folder that a pack's build is in will be gone by the time the result is read. */
static const char *lasting_path(const NamedDist *dist)
{
    return dist->pack_file ? dist->pack_file : dist->folder;
}

static void add_dist(GString *command, const NamedDist *dist)
{
    g_autofree char *value = g_strconcat(dist->name, "=", lasting_path(dist), NULL);
    command_add(command, "--dist");
    command_add(command, strchr(dist->name, '=') || *dist->name == '-' ? lasting_path(dist) : value);
}

/* NULL if there is nothing to explain. */
static char *trace_command_for(const Interaction *interaction, const Venue *venue, const Arguments *arguments)
{
    guint build, phase;
    if (!interaction_worst(interaction, &build, &phase))
        return NULL;
    g_autofree char *own =
        venue_repeat(venue, arguments, (const FlagId[]){FLAG_DISTS, JUDGING_FLAGS, OUTLET_FLAGS, FLAG_NONE});
    GString *command = g_string_new("reprise trace");
    if (arguments_has(arguments, FLAG_DISTS))
        add_dist(command, &g_array_index(venue->dists, NamedDist, 0));
    if (build)
        add_dist(command, &g_array_index(venue->dists, NamedDist, build));
    g_string_append(command, own + strlen("reprise interact"));
    const char *name = g_array_index(interaction->workload->phases, Phase, phase).name;
    g_autofree char *joined = g_strconcat("--phase=", name, NULL);
    if (*name != '-')
        command_add(command, "--phase");
    command_add(command, *name == '-' ? joined : name);
    return g_string_free(command, FALSE);
}

/* NULL unless another run may answer what this one did not. */
static char *other_try(const Interaction *interaction, const Venue *venue, const Arguments *arguments)
{
    g_autofree char *again = venue_repeat(venue, arguments, (const FlagId[]){FLAG_PAIRS, FLAG_MAX_TIME, FLAG_NONE});
    if (!trial_is_valid(interaction->trial))
        return interaction->rejections->pdata[0] ? NULL : next_same_rounds(interaction->trial, again);
    guint advised = 0;
    for (guint i = 1; i < interaction->outcomes->len; i++) {
        const Outcome *outcome = interaction->outcomes->pdata[i];
        if (outcome && outcome->more_pairs)
            advised = MAX(advised, rule_rounds_for(outcome->pairs + outcome->more_pairs));
    }
    return advised ? g_strdup_printf("%s --runs %u", again, advised) : NULL;
}

static Status report(const Outlet *outlet, const Provenance *provenance, const Interaction *interaction,
                     const Venue *venue, GError **error)
{
    g_autoptr(json_t) result = interaction_to_json(interaction);
    g_autofree char *again = other_try(interaction, venue, outlet->arguments);
    g_autofree char *trace = trace_command_for(interaction, venue, outlet->arguments);
    json_object_set_new(result, "next",
                        json_pack("{so* so*}", "interact", again ? json_from_text(again) : NULL, "trace",
                                  trace ? json_from_text(trace) : NULL));
    g_autoptr(Text) text = output_new_text();
    interaction_to_text(text, interaction, result);
    Status judged = !trial_is_valid(interaction->trial) ? STATUS_ERROR
                    : interaction_failed(interaction)   ? STATUS_FAILED
                                                        : STATUS_DONE;
    Status status = outlet_send(outlet, provenance, result, text, NULL, judged, error);
    return interaction->is_refused ? STATUS_ERROR : status;
}

static bool measure(Interaction *interaction, const Venue *venue, GError **error)
{
    g_autoptr(Stage) stage = venue_open(venue, error);
    return stage && interaction_measure(interaction, stage, error);
}

static Status run_interact(const Arguments *arguments, GError **error)
{
    g_autoptr(Workload) workload = workload_read(arguments_text(arguments, FLAG_WORKLOAD), error);
    g_autoptr(Outlet) outlet = workload ? outlet_new(arguments, error) : NULL;
    g_autoptr(Venue) venue = outlet ? venue_read(arguments, error) : NULL;
    if (!venue ||
        !judging_read(arguments, FLAG_PAIRS, venue->dists->len, INTERACTION_RUNS, &venue->options.rule, error))
        return STATUS_ERROR;

    g_autoptr(Interaction) interaction = interaction_new(&venue->options, workload);
    interaction->has_threshold = arguments_has(arguments, FLAG_THRESHOLD);
    g_autoptr(Provenance) provenance =
        provenance_take(arguments_text(arguments, FLAG_LABEL), venue->archive->is_blank ? NULL : venue->archive);
    for (guint i = 0; i < venue->dists->len; i++) {
        const NamedDist *dist = &g_array_index(venue->dists, NamedDist, i);
        trial_add_variant(interaction->trial, dist->name, lasting_path(dist));
        provenance_add_dist(provenance, dist->folder, NULL);
    }
    if (!measure(interaction, venue, error))
        return STATUS_ERROR;
    interaction_conclude(interaction);
    return report(outlet, provenance, interaction, venue, error);
}

const Command interact_command = {
    .name = "interact",
    .summary = "measure scrolling, clicks and typing on builds, and compare them",
    .usage = "--dist [NAME=]DIST... [--archive ARCHIVE] [--workload FILE] [FLAG...]",
    .about =
        (const char *const[]){
            "Loads each build in turn, plays a workload on it with real input, and gives each phase's frame gaps,",
            "INP, long tasks and main-thread time. Without --workload it scrolls. The verdict is faster, slower,",
            "mixed, same, inconclusive, or rejected for a build that skipped the work. With --exit-code, a",
            "rejection or a regression in any phase exits 1.", NULL},
    .examples = (const char *const[]){"reprise interact --dist ./dist",
                                      "reprise interact --dist base=./old --dist new=./dist --workload search.json "
                                      "--cpu 2 --exit-code",
                                      NULL},
    .flags = (const FlagId[]){FLAG_WORKLOAD, JUDGING_FLAGS, VENUE_FLAGS, OUTLET_FLAGS, FLAG_HELP, FLAG_NONE},
    .run = run_interact,
};
