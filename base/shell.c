#include "base/shell.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

char *shell_word(const char *text)
{
    bool plain = *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./:=,+%@")];
    return plain ? g_strdup(text) : g_shell_quote(text);
}
