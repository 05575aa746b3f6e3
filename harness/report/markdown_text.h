/* Any text, written into GitHub's Markdown so that it stays text. A backslash does not stop a mention, an issue
 * number or a bare address from becoming a link, so all but plain words and numbers goes into code spans.
 * A long text is cut short, and NULL reads as "?". */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One code span. */
void markdown_add_code(GString *out, const char *text, bool in_table);

/* A sentence, outside a table. */
void markdown_add_prose(GString *out, const char *text);
