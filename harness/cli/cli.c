#include "harness/cli/cli.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/nearest.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"

#include <signal.h>

const Command *const commands[] = {
    /* A deployed site */
    &record_command, &replay_command, &field_command, &merge_command, &history_command, &serve_command,
    /* Archives */
    &inspect_command, &edit_command, &pack_command, &import_command, &export_command,
    /* The lab */
    &scan_command, &measure_command, &baseline_command, &parity_command, &verdict_command, &target_command,
    &status_command, &coverage_command, &profile_command, &graph_command, &what_if_command, &cut_command, &why_command,
    &graph_diff_command,
    /* After the load */
    &interact_command, &trace_command, &view_command,
    /* Its demo app */
    &gen_command, &build_command, &defer_command, &undefer_command, NULL};

/* Each runs up to the first command of the next. */
static const struct {
    const Command *first;
    const char *title;
} groups[] = {
    {&record_command, "Commands that compare builds of a deployed site"},
    {&inspect_command, "Commands for archives"},
    {&scan_command, "The lab: why one build is slow, and what to change"},
    {&interact_command, "After the load: how interactions run, and where the time went"},
    {&gen_command, "A demo app, to try the lab on"},
    {NULL, NULL},
};

static void show_lines(Text *text, const char *indent, const char *const *lines)
{
    for (; *lines; lines++)
        text_line(text, TONE_PLAIN, "%s%s", indent, *lines);
}

static void show_section(Text *text, const char *title)
{
    text_break(text);
    text_line(text, TONE_STRONG, "%s", title);
}

static void show_overview(Text *text)
{
    text_line(text, TONE_PLAIN, "Usage: reprise COMMAND [FLAG...]");
    text_break(text);
    text_line(text, TONE_PLAIN,
              "Will this build load faster than that one? Record the deployed site once, then replay it");
    text_line(text, TONE_PLAIN, "with local builds in place of the deployed files.");
    const Command *const *command = commands;
    for (size_t i = 0; groups[i].first; i++) {
        show_section(text, groups[i].title);
        g_autoptr(Table) table = table_new("ll");
        for (; *command != groups[i + 1].first; command++) {
            table_cell(table, TONE_PLAIN, "%-10s", (*command)->name);
            table_cell(table, TONE_PLAIN, "%s", (*command)->summary);
        }
        text_table(text, table);
    }
    show_section(text, "Example");
    show_lines(text, "  ", record_command.examples);
    show_lines(text, "  ", replay_command.examples);
    text_break(text);
    text_line(text, TONE_PLAIN, "'reprise help COMMAND' shows a command's flags, and 'reprise --version' the version.");
}

static void show_command(Text *text, const Command *command)
{
    text_line(text, TONE_PLAIN, "Usage: reprise %s %s", command->name, command->usage);
    text_break(text);
    show_lines(text, "", command->about);
    show_section(text, "Flags");
    g_autoptr(Table) table = table_new("ll");
    for (const FlagId *id = command->flags; *id; id++) {
        const Flag *flag = &flags[*id];
        table_cell(table, TONE_PLAIN, "%s %s", flag->name, flag->value ? flag->value : "");
        table_cell(table, TONE_PLAIN, "%s%s", flag->help, flag->repeats ? " (repeatable)" : "");
    }
    text_table(text, table);
    show_section(text, "Example");
    show_lines(text, "  ", command->examples);
}

/* `command` is NULL for the overview. */
static Status print_help(const Command *command, GError **error)
{
    g_autoptr(Text) text = output_new_text();
    if (command)
        show_command(text, command);
    else
        show_overview(text);
    return output_text(text, error) ? STATUS_DONE : STATUS_ERROR;
}

static Status print_version(bool as_json, GError **error)
{
    g_autoptr(json_t) json = json_pack("{ss}", "version", REPRISE_VERSION);
    g_autoptr(Text) text = output_new_text();
    text_line(text, TONE_PLAIN, "reprise %s", REPRISE_VERSION);
    return (as_json ? output_json(json, error) : output_text(text, error)) ? STATUS_DONE : STATUS_ERROR;
}

static const Command *find_command(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 2] = {"help", "--version"};
    for (size_t i = 0; commands[i]; i++) {
        if (g_str_equal(name, commands[i]->name))
            return commands[i];
        names[i + 2] = commands[i]->name;
    }
    error_set(error, "there is no command '%s'; did you mean '%s'? See 'reprise help'", name,
              nearest_name(name, names));
    return NULL;
}

static bool is_help(const char *word)
{
    return g_str_equal(word, "help") || g_str_equal(word, "--help") || g_str_equal(word, "-h");
}

static Status dispatch(const char *const *words, bool as_json, GError **error)
{
    if (!words[0] || g_str_equal(words[0], "--json")) {
        error_set(error, "the command is missing; start with record, replay or scan, or see 'reprise help'");
        return STATUS_ERROR;
    }
    if (g_str_equal(words[0], "--version"))
        return print_version(as_json, error);
    bool wants_help = is_help(words[0]);
    if (wants_help && (!words[1] || words[1][0] == '-' || is_help(words[1])))
        return print_help(NULL, error);

    /* These actions of parity need not be led by its name. */
    bool is_action =
        g_strv_contains((const char *const[]){"anchor", "approve", "recover", "strategy", NULL}, words[wants_help]);
    const Command *command = is_action ? &parity_command : find_command(words[wants_help], error);
    if (!command)
        return STATUS_ERROR;
    if (wants_help)
        return print_help(command, error);
    g_autoptr(Arguments) arguments = arguments_parse(command->name, command->flags, words + !is_action, error);
    if (!arguments)
        return STATUS_ERROR;
    return arguments_has(arguments, FLAG_HELP) ? print_help(command, error) : command->run(arguments, error);
}

static void report_failure(const char *message, bool as_json)
{
    g_autofree char *line = log_printable(message);
    log_line("reprise: %s", line);
    if (as_json) {
        g_autoptr(json_t) json = json_pack("{ss}", "error", line);
        output_json(json, NULL);
    }
}

int cli_run(const char *const *words)
{
    /* Looked for ahead of parsing, which may fail before it gets there. */
    bool as_json = g_strv_contains(words, "--json");
    g_autoptr(GError) error = NULL;
    Status status = dispatch(words, as_json, &error);
    if (!error)
        return (int)status;

    /* A signal reaches Chrome too, so whatever failed after it is only its echo. */
    int signal_number = interrupt_signal();
    report_failure(signal_number ? "interrupted" : error->message, as_json);
    if (signal_number) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
    return STATUS_ERROR;
}
