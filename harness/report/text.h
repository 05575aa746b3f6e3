/* Text for people: lines and aligned tables. All of it passes through log_printable, so no caller has to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_GOOD, TONE_DOUBTFUL, TONE_BAD } Tone;

typedef struct {
    GString *out; /* owned */
    bool colour;
} Text;

Text *text_new(bool colour);
void text_free(Text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Text, text_free)

/* Whether what goes to `fd` may be coloured: it is a terminal, and neither NO_COLOR nor TERM says no. */
bool text_may_colour(int fd);

/* Adds to the current line. */
void text_add(Text *text, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds to the current line and ends it. */
void text_line(Text *text, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void text_break(Text *text);

/* A paragraph of one line for each of `lines` (char *), after `label`; nothing if there are none. */
void text_list(Text *text, Tone tone, const char *label, const GPtrArray *lines);

typedef struct Table Table;

/* One letter for each column: 'l' or 'r', the side that it is aligned to. */
Table *table_new(const char *alignments);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Cells fill the table row by row. */
void table_cell(Table *table, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A cell with a number and its unit, which may be ""; a dash for NAN. */
void table_number(Table *table, Tone tone, double value, int decimals, bool with_sign, const char *unit);

/* Faint cells, up to a NULL. */
void table_headings(Table *table, ...) G_GNUC_NULL_TERMINATED;

void text_table(Text *text, const Table *table);

/* `value` to so many decimals, and never "-0". */
double text_round(double value, int decimals);
