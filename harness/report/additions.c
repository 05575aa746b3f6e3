#include "harness/report/additions.h"

enum { SHOWN = 40 };

json_t *report_additions_json(const Additions *additions)
{
    return json_pack("{so so so si}", "calls", json_from_texts(additions->calls), "hosts",
                     json_from_texts(additions->hosts), "refused", json_from_texts(additions->refused), "closedGaps",
                     (int)additions->closed_gaps);
}

static void show_list(Text *text, Tone tone, const char *title, const GPtrArray *lines)
{
    if (lines->len)
        text_line(text, tone, "%s", title);
    for (guint i = 0; i < MIN(lines->len, SHOWN); i++)
        text_line(text, TONE_PLAIN, "  %s", (const char *)lines->pdata[i]);
    if (lines->len > SHOWN)
        text_line(text, TONE_PLAIN, "  and %u more, which --json lists", lines->len - SHOWN);
}

void report_additions_text(Text *text, const Archive *archive, const Additions *additions)
{
    text_line(text, TONE_STRONG, "%s", archive_location(archive));
    if (additions->calls->len == 0)
        text_line(text, TONE_DOUBTFUL, "Nothing was added: the load had no answer that the archive lacks.");
    show_list(text, TONE_GOOD, "Added:", additions->calls);
    show_list(text, TONE_PLAIN, "New hosts:", additions->hosts);
    show_list(text, TONE_BAD,
              "Left out, as the server wanted a login (give --attach, --storage-state, --cookie or --header) or was "
              "not well (try again):",
              additions->refused);
    if (additions->closed_gaps || archive->gaps->len)
        text_line(text, archive->gaps->len ? TONE_BAD : TONE_GOOD, "Gaps closed: %u; left: %u", additions->closed_gaps,
                  archive->gaps->len);
}
