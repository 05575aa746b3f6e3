/* Command lines that people and agents paste into a shell. */
#pragma once

/* `text` as one word, quoted only if it has to be. The caller frees it. */
char *shell_word(const char *text);
