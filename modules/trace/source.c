#include "modules/trace/source.h"

#include "modules/trace/trace.h"

#include <errno.h>
#include <sys/stat.h>
#include <zlib.h>

/* Traces shrink ten to twenty times. */
enum { BOMB_BYTES = 250 * 1000 * 1000, BOMB_RATIO = 100 };

static bool refuse_size(GError **error)
{
    return error_set(error, "it has more than %d GB: trace a shorter time, or fewer categories",
                     TRACE_MAX_BYTES / 1000000000);
}

Source *source_open(const char *path, GError **error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        error_set(error, "it is a folder: name a trace or a .cpuprofile in it");
        return NULL;
    }
    if (exists && status.st_size > TRACE_MAX_BYTES) {
        refuse_size(error);
        return NULL;
    }
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        error_set(error, "%s", g_strerror(errno));
        return NULL;
    }
    gzbuffer(file, SOURCE_FIRST_BYTES / 4);
    g_autoptr(Source) source = g_new(Source, 1);
    char *window = g_malloc(SOURCE_FIRST_BYTES);
    *source = (Source){.rest = {window, 0}, .file = file, .window = window, .capacity = SOURCE_FIRST_BYTES};
    return source_extend(source, error) ? g_steal_pointer(&source) : NULL;
}

void source_free(Source *source)
{
    gzclose(source->file);
    g_free(source->window);
    g_free(source);
}

Span source_window(const Source *source)
{
    return (Span){source->window, (size_t)(source->rest.start - source->window) + source->rest.length};
}

size_t source_offset(const Source *source, const char *at)
{
    return source->dropped_bytes + (size_t)(at - source->window);
}

/* Doubling keeps the cost of reading a long value again and again in proportion to its length. */
static bool make_room(Source *source, GError **error)
{
    size_t taken = (size_t)(source->rest.start - source->window);
    if (!source->is_held) {
        memmove(source->window, source->rest.start, source->rest.length);
        source->dropped_bytes += taken;
        taken = 0;
    }
    size_t used = taken + source->rest.length;
    if (used > source->capacity / 2) {
        source->capacity = MIN(source->capacity * 2, SOURCE_MAX_WINDOW_BYTES);
        source->window = g_realloc(source->window, source->capacity);
    }
    source->rest.start = source->window + taken;
    return used < source->capacity ||
           error_set(error, "it has more than %d MB in one piece", SOURCE_MAX_WINDOW_BYTES / 1000000);
}

bool source_extend(Source *source, GError **error)
{
    if (!make_room(source, error))
        return false;
    size_t used = source_window(source).length, room = source->capacity - used;
    int count = gzread(source->file, source->window + used, (unsigned)room), problem;
    gzerror(source->file, &problem);
    if (problem == Z_ERRNO)
        return error_set(error, "%s", g_strerror(errno));
    if (problem != Z_OK)
        return error_set(error, "its gzip data is %s: save or copy it again",
                         problem == Z_BUF_ERROR ? "cut short" : "damaged");
    source->rest.length += (size_t)count;
    source->is_whole = (size_t)count < room;
    size_t total = source->dropped_bytes + used + (size_t)count;
    z_off_t packed = gzoffset(source->file);
    if (total >= BOMB_BYTES && packed > 0 && total / (size_t)packed > BOMB_RATIO)
        return error_set(error,
                         "it unpacks to over %d times its size, unlike a trace: if you trust it, gunzip it first",
                         BOMB_RATIO);
    return total <= TRACE_MAX_BYTES || refuse_size(error);
}
