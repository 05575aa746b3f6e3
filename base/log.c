#include "base/log.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* The second kind breaks a line, or has the rest of it shown in another order than a shell reads it. */
static bool is_control(gunichar character)
{
    return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *log_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(printable, is_control(character) ? ' ' : character);
    }
    return g_string_free(printable, FALSE);
}

void log_progress_clear(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

G_GNUC_PRINTF(2, 0) static void write_line(const char *before, const char *format, va_list values, const char *after)
{
    g_autofree char *text = g_strdup_vprintf(format, values);
    g_autofree char *printable = log_printable(text);
    log_progress_clear();
    fprintf(stderr, "%s%s%s", before, printable, after);
}

void log_line(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line("", format, values, "\n");
    va_end(values);
}

void log_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list values;
    va_start(values, format);
    write_line("\033[?7l", format, values, "\033[?7h"); /* a line that wraps could not be erased */
    va_end(values);
}
