#include "harness/shard/merge.h"

#include "base/interrupt.h"
#include "harness/cli/outlet.h"

/* A shard may be another person's, so its command is parsed and written anew, and names no program to run. */
static char *repeat_safely(const char *command)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(Arguments) arguments = NULL;
    if (g_shell_parse_argv(command, NULL, &words, NULL) && words[1])
        arguments = arguments_parse(replay_command.name, replay_command.flags, (const char *const *)words + 2, NULL);
    if (!arguments)
        return g_strdup("reprise replay FLAGS");
    return arguments_repeat(arguments, (const FlagId[]){FLAG_CHROME, FLAG_CHROME_ARG, FLAG_REPORT, FLAG_NONE});
}

static Status run_merge(const Arguments *arguments, GError **error)
{
    g_autoptr(Outlet) outlet = outlet_new(arguments, error);
    if (!outlet || !arguments_require(arguments, FLAG_SHARDS, error))
        return STATUS_ERROR;
    g_autoptr(GPtrArray) shards = g_ptr_array_new_with_free_func((GDestroyNotify)shard_free);
    for (const char *const *path = arguments_texts(arguments, FLAG_SHARDS); *path; path++) {
        Shard *shard = interrupt_check(error) ? shard_read(*path, error) : NULL;
        if (!shard)
            return STATUS_ERROR;
        g_ptr_array_add(shards, shard);
    }
    Shard *whole = merge_shards(shards, error);
    if (!whole)
        return STATUS_ERROR;
    sweep_conclude(whole->sweep);
    if (arguments_has(arguments, FLAG_LABEL)) {
        g_free(whole->provenance->label);
        whole->provenance->label = g_strdup(arguments_text(arguments, FLAG_LABEL));
    }
    g_autofree char *again = repeat_safely(whole->command);
    return outlet_send_sweep(outlet, whole->provenance, whole->sweep, again, error);
}

const Command merge_command = {
    .name = "merge",
    .summary = "pool the shards of a replay or a sweep into one result",
    .usage = "SHARD.json... [FLAG...]",
    .about =
        (const char *const[]){
            "Takes what each 'replay --shard I/N' printed, and gives the result of the whole, as replay",
            "would. It needs no archive, build or Chrome, and refuses shards that do not belong together.", NULL},
    .examples =
        (const char *const[]){"reprise replay --archive /tmp/example --dist ./old --dist ./dist --shard 1/2 > 1.json",
                              "reprise merge 1.json 2.json --report report.html --exit-code", NULL},
    .flags = (const FlagId[]){FLAG_SHARDS, FLAG_EXIT_CODE, OUTLET_FLAGS, FLAG_HELP, FLAG_NONE},
    .run = run_merge,
};
