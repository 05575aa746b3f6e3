/* A command turns its flags into one call to the layers below, and prints what comes back. */
#pragma once

#include "harness/cli/arguments.h"
#include "harness/replay/replay.h"

/* `git bisect run` skips a commit on 125, and blames it on any other failure. */
typedef enum { STATUS_DONE, STATUS_FAILED, STATUS_ERROR, STATUS_RECORD_AGAIN, STATUS_CANNOT_TELL = 125 } Status;

typedef struct {
    const char *name;
    const char *summary;
    const char *usage;
    const char *const *about;    /* lines, then NULL */
    const char *const *examples; /* lines, then NULL */
    const FlagId *flags;         /* ends with FLAG_NONE */
    Status (*run)(const Arguments *arguments, GError **error);
} Command;

extern const Command record_command, inspect_command, replay_command, serve_command, field_command, pack_command,
    edit_command, import_command, export_command, merge_command, history_command;

extern const Command gen_command, build_command, defer_command, undefer_command;
extern const Command coverage_command, profile_command, parity_command;
extern const Command interact_command, trace_command, view_command;
extern const Command graph_command, what_if_command, cut_command, why_command, graph_diff_command;
extern const Command target_command, scan_command, measure_command, baseline_command, status_command, verdict_command;

/* All of them, in the order of help, then NULL. */
extern const Command *const commands[];

/* What --exit-code makes of a concluded replay. */
Status command_judge(const Replay *replay);
