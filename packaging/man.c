#include "manuals.h"

/* One line of `text` after `request`, such that roff prints each character as it is. */
static void add_line(GString *out, const char *request, const char *text)
{
    g_autoptr(GString) line = g_string_new(text);
    g_string_replace(line, "\\", "\\e", 0);
    g_string_replace(line, "-", "\\-", 0);
    g_string_replace(line, "'", "\\(aq", 0);
    g_string_replace(line, "\"", "\\(dq", 0);
    g_string_append_printf(out, "%s\\&%s\n", request, line->str);
}

static void add_flag(GString *out, const Flag *flag)
{
    g_autofree char *form = g_strjoin(" ", flag->name, flag->value, NULL);
    g_autofree char *help = g_strconcat(flag->help, flag->repeats ? " (repeatable)" : "", NULL);
    add_line(out, ".TP\n.B ", g_strchomp(form));
    add_line(out, "", help);
}

void man_write(GString *out, const Command *command)
{
    g_autofree char *usage = g_strjoin(" ", "reprise", command->name, command->usage, NULL);
    add_line(out, ".SS ", usage);
    for (const char *const *line = command->about; *line; line++)
        add_line(out, "", *line);
    for (const FlagId *id = command->flags; *id; id++)
        if (*id != FLAG_HELP && *id != FLAG_JSON)
            add_flag(out, &flags[*id]);
    for (const char *const *line = command->examples; *line; line++)
        add_line(out, ".IP $ 2\n", *line);
}
