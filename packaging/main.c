/* manuals KIND FRAME OUTPUT: copies FRAME, with every command in place of its line "#@COMMANDS@". */
#include "manuals.h"

#include <stdio.h>

static const struct {
    const char *name;
    CommandWriter *write;
} kinds[] = {{"man", man_write},
             {"bash", completion_write_bash},
             {"zsh", completion_write_zsh},
             {"fish", completion_write_fish}};

static bool write_manual(CommandWriter *write, const char *frame_path, const char *path, GError **error)
{
    g_autofree char *frame = NULL;
    if (!g_file_get_contents(frame_path, &frame, NULL, error))
        return false;
    g_autoptr(GString) all = g_string_new(NULL), out = g_string_new(frame);
    for (const Command *const *command = commands; *command; command++)
        write(all, *command);
    g_string_replace(out, "@VERSION@", REPRISE_VERSION, 0);
    if (g_string_replace(out, "#@COMMANDS@\n", all->str, 1) == 0)
        return error_set(error, "%s has no line #@COMMANDS@", frame_path);
    return g_file_set_contents(path, out->str, (gssize)out->len, error);
}

int main(int count, char **words)
{
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; count == 4 && i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(words[1], kinds[i].name) && write_manual(kinds[i].write, words[2], words[3], &error))
            return 0;
    fprintf(stderr, "%s\n", error ? error->message : "usage: manuals man|bash|zsh|fish FRAME OUTPUT");
    return 2;
}
