/* archive.json and timing.json, in two sections. What is read must be written as something that reads again. */
#include "archives/format.h"
#include "archives/pieces.h"
#include "support/fuzz.h"

#include <string.h>

typedef bool Reader(const json_t *json, Archive *archive, GError **error);

static bool read_into(Archive *archive, GBytes *file, Reader *read)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) json = pieces_parse(file, "network", &error);
    bool is_read = json && read(json, archive, &error);
    fuzz_require_outcome(is_read, error);
    return is_read;
}

/* Takes `text`. */
static void require_readable(char *text, Reader *read)
{
    g_autoptr(GBytes) file = g_bytes_new_take(text, strlen(text));
    g_autoptr(Archive) again = archive_new();
    REQUIRE(read_into(again, file, read));
}

/* There is nothing to compare on an archive with no page and no times. */
static void require_our_commands(const Archive *archive)
{
    g_autofree char *handoff = format_pack_handoff(archive, "a.tar.zst");
    g_auto(GStrv) lines = g_strsplit_set(handoff, "\r\n", 0);
    int commands = 0;
    for (char **line = lines; *line; line++)
        commands += **line && **line != '#';
    REQUIRE(commands == (archive_can_calibrate(archive) || archive_page(archive) ? 2 : 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FuzzInput input = {data, size};
    g_autoptr(GBytes) main_file = fuzz_take_bytes(&input);
    g_autoptr(GBytes) timing_file = fuzz_take_bytes(&input);
    g_autoptr(Archive) archive = archive_new();
    if (read_into(archive, main_file, format_read_archive)) {
        require_readable(format_archive_text(archive), format_read_archive);
        require_our_commands(archive);
    }
    if (read_into(archive, timing_file, format_read_timing))
        require_readable(format_timing_text(archive), format_read_timing);
    return 0;
}
