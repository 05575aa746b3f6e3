#include "shaper/trace.h"

#include "shaper/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TIME_MS = 24 * 3600 * 1000, MAX_LINE_BYTES = 64 };

struct LinkTrace {
    GArray *times_ms; /* uint32_t, never falling; the last is above 0 */
};

static uint32_t time_ms(const LinkTrace *trace, guint line)
{
    return g_array_index(trace->times_ms, uint32_t, line);
}

static int64_t period_ns(const LinkTrace *trace)
{
    return time_ms(trace, trace->times_ms->len - 1) * NS_PER_MS;
}

static bool add_line(LinkTrace *trace, const char *text, size_t length, guint number, GError **error)
{
    if (memchr(text, '\0', length))
        return error_set(error, "line %u is not plain text; save the trace as UTF-8 or ASCII", number);
    char line[MAX_LINE_BYTES] = "";
    memcpy(line, text, MIN(length, sizeof line - 1));
    g_strstrip(line);
    if (*line == '#' || (!*line && length < sizeof line))
        return true;
    guint64 value = 0;
    if (length >= sizeof line || !g_ascii_string_to_unsigned(line, 10, 0, MAX_TIME_MS, &value, NULL))
        return error_set(error,
                         "line %u, \"%s\", is not a whole number of milliseconds from 0 to %d; "
                         "give one delivery time on each line",
                         number, line, MAX_TIME_MS);
    if (trace->times_ms->len && value < time_ms(trace, trace->times_ms->len - 1))
        return error_set(error, "line %u goes back in time, to %s ms; sort the lines", number, line);
    g_array_append_val(trace->times_ms, (uint32_t){(uint32_t)value});
    return true;
}

LinkTrace *link_trace_parse(const char *text, size_t length, GError **error)
{
    g_autoptr(LinkTrace) trace = g_new(LinkTrace, 1);
    trace->times_ms = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    size_t start = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (guint number = 1; start < length; number++) {
        size_t end = start;
        while (end < length && text[end] != '\n' && text[end] != '\r')
            end++;
        if (!add_line(trace, text + start, end - start, number, error))
            return NULL;
        start = end + (end + 1 < length && text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
    }
    if (trace->times_ms->len == 0 || period_ns(trace) == 0) {
        error_set(error, "it has no time above 0; give one delivery time, in milliseconds, on each line");
        return NULL;
    }
    return g_steal_pointer(&trace);
}

LinkTrace *link_trace_read(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    g_autofree char *text = g_try_malloc(TRACE_MAX_FILE_BYTES + 1);
    size_t length = file && text ? fread(text, 1, TRACE_MAX_FILE_BYTES + 1, file) : 0;
    LinkTrace *trace = NULL;
    if (!file || ferror(file))
        error_set(error, "%s; check the path", g_strerror(errno));
    else if (!text)
        error_set(error, "there is no memory to read it; raise ulimit -v");
    else if (length > TRACE_MAX_FILE_BYTES)
        error_set(error, "it is over %d MB; cut it short, since it loops", TRACE_MAX_FILE_BYTES >> 20);
    else
        trace = link_trace_parse(text, length, error);
    if (file)
        fclose(file);
    g_prefix_error(error, "link trace %s: ", path);
    return trace;
}

void link_trace_free(LinkTrace *trace)
{
    if (trace)
        g_array_unref(trace->times_ms);
    g_free(trace);
}

double link_trace_mean_mbps(const LinkTrace *trace)
{
    return 8e3 * TRACE_PACKET_BYTES * trace->times_ms->len / (double)period_ns(trace);
}

int64_t link_trace_time_ns(const LinkTrace *trace, uint64_t index)
{
    guint lines = trace->times_ms->len;
    return (int64_t)(index / lines) * period_ns(trace) + time_ms(trace, (guint)(index % lines)) * NS_PER_MS;
}

uint64_t link_trace_index(const LinkTrace *trace, int64_t time_ns)
{
    /* A loop's last chances fall on the very time at which the next loop starts. */
    uint64_t loop = time_ns > 0 ? (uint64_t)((time_ns - 1) / period_ns(trace)) : 0;
    uint64_t low = loop * trace->times_ms->len, high = low + trace->times_ms->len - 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (link_trace_time_ns(trace, middle) < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
