#include "manuals.h"

#include <string.h>

typedef enum { TAKES_NOTHING, TAKES_TEXT, TAKES_PATH, TAKES_CHOICE } Takes;

/* What help calls a value says what it is. */
static Takes what_it_takes(const Flag *flag)
{
    if (!flag->value || flag->value_is_optional)
        return TAKES_NOTHING;
    if (flag->choices)
        return TAKES_CHOICE;
    return g_regex_match_simple("^(\\[NAME=\\])?(DIR|DIST|FILE|PATH|ARCHIVE)\\b", flag->value, 0, 0) ? TAKES_PATH
                                                                                                     : TAKES_TEXT;
}

static char *join_choices(const Flag *flag)
{
    return flag->choices ? g_strjoinv(" ", (char **)flag->choices) : g_strdup("");
}

void completion_write_bash(GString *out, const Command *command)
{
    static const char *const marks[] = {"", "@text", "@path", ""};
    g_string_append_printf(out, "  commands+=(%s)\n  [[ $command == %s ]] && takes=(", command->name, command->name);
    for (const FlagId *id = command->flags; *id; id++) {
        const Flag *flag = &flags[*id];
        g_autofree char *choices = join_choices(flag);
        if (flag->is_operand)
            g_string_append(out, " [operand]=@path");
        else
            g_string_append_printf(out, " [%s]='%s%s'", flag->name, marks[what_it_takes(flag)], choices);
    }
    g_string_append(out, " )\n");
}

static void add_quoted(GString *out, const char *before, const char *text)
{
    g_autofree char *quoted = g_shell_quote(text);
    g_string_append_printf(out, "%s%s", before, quoted);
}

/* In the language of _arguments. */
static char *zsh_specification(const Flag *flag)
{
    if (flag->is_operand)
        return g_strconcat(flag->repeats ? "*:" : ":", flag->name, ":_files", NULL);
    g_autoptr(GString) help = g_string_new(flag->help);
    g_string_replace(help, "]", "\\]", 0);
    Takes takes = what_it_takes(flag);
    g_autofree char *choices = join_choices(flag), *list = g_strdup_printf(":choice:(%s)", choices);
    const char *const values[] = {"", ":value: ", ":path:{compset -P '[^/]#='; _files}", list};
    return g_strdup_printf("%s%s%s[%s]%s", flag->repeats ? "*" : "", flag->name, takes == TAKES_NOTHING ? "" : "=",
                           help->str, values[takes]);
}

void completion_write_zsh(GString *out, const Command *command)
{
    g_autofree char *described = g_strconcat(command->name, ":", command->summary, NULL);
    add_quoted(out, "commands+=(", described);
    g_string_append_printf(out, ")\n[[ $words[2] == %s ]] && flags=(", command->name);
    for (const FlagId *id = command->flags; *id; id++) {
        g_autofree char *specification = zsh_specification(&flags[*id]);
        add_quoted(out, "\n  ", specification);
    }
    g_string_append(out, "\n)\n");
}

void completion_write_fish(GString *out, const Command *command)
{
    static const char *const options[] = {"", " -x", " -rF", " -x"};
    g_string_append_printf(out, "complete -c reprise -n __reprise_wants_command -a %s", command->name);
    add_quoted(out, " -d ", command->summary);
    for (const FlagId *id = command->flags; *id; id++) {
        const Flag *flag = &flags[*id];
        g_autofree char *choices = join_choices(flag);
        g_string_append_printf(out, "\ncomplete -c reprise -n '__reprise_runs %s'", command->name);
        if (flag->is_operand) {
            g_string_append(out, " -F");
            continue;
        }
        g_string_append_printf(out, " -l %s%s", flag->name + strlen("--"), options[what_it_takes(flag)]);
        if (*choices)
            add_quoted(out, " -a ", choices);
        add_quoted(out, " -d ", flag->help);
    }
    g_string_append_c(out, '\n');
}
