#include "modules/trace/foreign.h"

#include <glib.h>
#include <string.h>

enum { SNIFFED_BYTES = 512 };

#define UTF16 "it is UTF-16 text: save it as UTF-8"
#define V8_LOG "it is a V8 log, from --prof: run node with --cpu-prof instead"
#define PACKED(tool) "it is packed with " tool ": unpack it first"
#define SPEEDSCOPE "it is a speedscope file: give the profile that it was made from"
#define FIREFOX "it is a Firefox profile: open it in the Firefox Profiler, or record in Chrome"

typedef struct {
    const char *sign, *answer;
} Sign;

static const Sign starts[] = {
    {"\xFF\xFE", UTF16},
    {"\xFE\xFF", UTF16},
    {"PK\x03\x04", "it is a zip archive, such as Playwright's trace.zip, which holds no Chrome trace: " FOREIGN_CURE},
    {"\x28\xB5\x2F\xFD", PACKED("zstd")},
    {"\xFD\x37zXZ", PACKED("xz")},
    {"BZh", PACKED("bzip2")},
    {"\x1F\x8B", "it is gzipped twice: gunzip it first"},
    {"v8-version,", V8_LOG},
    {"shared-library,", V8_LOG},
    {"PERFILE2", "it is a recording of Linux perf: " FOREIGN_CURE},
    {"<", "it is HTML or XML: " FOREIGN_CURE},
};

static const Sign keys[] = {
    {"snapshot", "it is a heap snapshot, which shows memory and not time: " FOREIGN_CURE},
    {"log", "it is a HAR, which holds requests: `reprise import` reads those"},
    {"shared", SPEEDSCOPE},
    {"profiles", SPEEDSCOPE},
    {"libs", FIREFOX},
    {"markers", FIREFOX},
    {"pausedRanges", FIREFOX},
    {"lighthouseVersion", "it is a Lighthouse report: run Lighthouse with --save-assets, and give the .trace.json"},
    {"mappings", "it is a source map: " FOREIGN_CURE},
    {"ticks", V8_LOG},
};

static bool has_control_bytes(Span text)
{
    for (size_t i = 0; i < text.length; i++)
        if ((guchar)text.start[i] < ' ' && !g_ascii_isspace(text.start[i]))
            return true;
    return false;
}

const char *foreign_by_start(Span start)
{
    start.length = MIN(start.length, SNIFFED_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (span_is((Span){start.start, MIN(start.length, strlen(starts[i].sign))}, starts[i].sign))
            return starts[i].answer;
    if (start.length < 4)
        return NULL;
    const char *at = start.start;
    if ((at[0] && !at[1] && at[2] && !at[3]) || (!at[0] && at[1] && !at[2] && at[3]))
        return UTF16;
    /* The tag of a packet is a line feed. */
    if (at[0] == '\n' && has_control_bytes(start))
        return "it is a protobuf, such as a Perfetto trace: convert it with `traceconv json`";
    if (memmem(at, start.length, "\"selfSize\":", strlen("\"selfSize\":")))
        return "it is a heap profile, which shows memory and not time: " FOREIGN_CURE;
    return NULL;
}

const char *foreign_by_key(Span key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (span_is(key, keys[i].sign))
            return keys[i].answer;
    return NULL;
}
