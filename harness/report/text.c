#include "harness/report/text.h"

#include "base/log.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *content;
    Tone tone;
} Cell;

struct Table {
    char *alignments;
    GArray *cells; /* Cell */
};

Text *text_new(bool colour)
{
    Text *text = g_new(Text, 1);
    *text = (Text){g_string_new(NULL), colour};
    return text;
}

void text_free(Text *text)
{
    g_string_free(text->out, TRUE);
    g_free(text);
}

bool text_may_colour(int fd)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(fd) && !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

G_GNUC_PRINTF(1, 0) static char *format_printable(const char *format, va_list values)
{
    g_autofree char *raw = g_strdup_vprintf(format, values);
    return log_printable(raw);
}

static void append(Text *text, Tone tone, const char *printable)
{
    static const int codes[] = {
        [TONE_STRONG] = 1, [TONE_FAINT] = 2, [TONE_GOOD] = 32, [TONE_DOUBTFUL] = 33, [TONE_BAD] = 31};
    if (text->colour && tone != TONE_PLAIN && *printable)
        g_string_append_printf(text->out, "\033[%dm%s\033[0m", codes[tone], printable);
    else
        g_string_append(text->out, printable);
}

void text_add(Text *text, Tone tone, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *printable = format_printable(format, values);
    va_end(values);
    append(text, tone, printable);
}

void text_line(Text *text, Tone tone, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *printable = format_printable(format, values);
    va_end(values);
    append(text, tone, printable);
    text_break(text);
}

void text_break(Text *text)
{
    while (text->out->len && text->out->str[text->out->len - 1] == ' ')
        g_string_truncate(text->out, text->out->len - 1);
    g_string_append_c(text->out, '\n');
}

void text_list(Text *text, Tone tone, const char *label, const GPtrArray *lines)
{
    if (lines->len)
        text_break(text);
    for (guint i = 0; i < lines->len; i++) {
        text_add(text, tone, "%s:", label);
        text_line(text, TONE_PLAIN, " %s", (const char *)lines->pdata[i]);
    }
}

double text_round(double value, int decimals)
{
    double scale = pow(10, decimals), rounded = round(value * scale) / scale;
    return rounded == 0 ? 0 : rounded;
}

static void clear_cell(void *cell)
{
    g_free(((Cell *)cell)->content);
}

Table *table_new(const char *alignments)
{
    Table *table = g_new(Table, 1);
    *table = (Table){g_strdup(alignments), g_array_new(FALSE, FALSE, sizeof(Cell))};
    g_array_set_clear_func(table->cells, clear_cell);
    return table;
}

void table_free(Table *table)
{
    g_free(table->alignments);
    g_array_unref(table->cells);
    g_free(table);
}

void table_cell(Table *table, Tone tone, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    Cell cell = {format_printable(format, values), tone};
    va_end(values);
    g_array_append_val(table->cells, cell);
}

void table_number(Table *table, Tone tone, double value, int decimals, bool with_sign, const char *unit)
{
    double shown = text_round(value, decimals);
    if (isnan(value))
        table_cell(table, tone, "-");
    else
        table_cell(table, tone, "%s%.*f%s", with_sign && shown > 0 ? "+" : "", decimals, shown, unit);
}

void table_headings(Table *table, ...)
{
    va_list headings;
    va_start(headings, table);
    for (const char *heading; (heading = va_arg(headings, const char *));)
        table_cell(table, TONE_FAINT, "%s", heading);
    va_end(headings);
}

static int width_of(const char *printable)
{
    int width = 0;
    for (const char *at = printable; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

void text_table(Text *text, const Table *table)
{
    size_t columns = strlen(table->alignments);
    g_autofree int *widths = g_new0(int, columns);
    for (guint i = 0; i < table->cells->len; i++) {
        int width = width_of(g_array_index(table->cells, Cell, i).content);
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        size_t column = i % columns;
        int slack = widths[column] - width_of(cell->content);
        int before = table->alignments[column] == 'r' ? slack : 0;
        g_string_append_printf(text->out, "%*s", 2 + before, "");
        append(text, cell->tone, cell->content);
        if (column == columns - 1)
            text_break(text);
        else
            g_string_append_printf(text->out, "%*s", slack - before, "");
    }
}
