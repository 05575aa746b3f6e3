#include "harness/ledger/ledger.h"

#include "base/interrupt.h"
#include "base/outline.h"
#include "harness/ledger/home.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

char *ledger_path(void)
{
    return home_path("ledger.jsonl");
}

/* The folder may have come with a checkout, so a link in it is not followed. -1 with errno on failure. */
static int open_ledger(const char *path, int how)
{
    int fd = open(path, how | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    close(fd);
    errno = EINVAL;
    return -1;
}

static bool append_locked(int fd, GString *line)
{
    if (flock(fd, LOCK_EX) != 0)
        return false;
    /* What a killed writer left stays a line of its own. */
    off_t size = lseek(fd, 0, SEEK_END);
    char last = '\n';
    if (size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n')
        g_string_prepend_c(line, '\n');
    for (size_t done = 0; done < line->len;) {
        ssize_t written = write(fd, line->str + done, line->len - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

bool ledger_append(const char *kind, json_t *facts, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *at = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ"), *path = ledger_path();
    g_autoptr(json_t) json = json_pack("{si ss ss}", "version", LEDGER_VERSION, "kind", kind, "at", at);
    json_object_update_missing(json, facts);
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_PLAIN_NUMBERS | JSON_ENSURE_ASCII);
    g_autoptr(GString) line = g_string_append_c(g_string_new(text), '\n');
    if (!home_prepare(error))
        return false;
    int fd = open_ledger(path, O_RDWR | O_APPEND | O_CREAT);
    bool is_written =
        (fd >= 0 && append_locked(fd, line)) || error_set(error, "cannot write %s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return is_written;
}

/* NULL unless it is a line of a version that this program knows. */
static json_t *parse_line(Span text)
{
    Outlined value;
    if (text.length > LEDGER_MAX_LINE_BYTES ||
        outline_value(&(Span){text.start, text.length}, &value) != OUTLINE_VALUE ||
        value.values > LEDGER_MAX_LINE_VALUES)
        return NULL;
    g_autoptr(json_t) line = json_loadb(text.start, text.length, 0, NULL);
    return json_number_at(line, "version", 0) == LEDGER_VERSION ? g_steal_pointer(&line) : NULL;
}

static GMappedFile *map_ledger(GError **error)
{
    g_autofree char *path = ledger_path();
    int fd = open_ledger(path, O_RDONLY);
    if (fd < 0) {
        if (errno != ENOENT)
            error_set(error, "cannot read %s: %s; set REPRISE_STATE to the folder that has the ledger", path,
                      g_strerror(errno));
        return NULL;
    }
    GMappedFile *file = g_mapped_file_new_from_fd(fd, FALSE, error);
    close(fd);
    return file;
}

/* Takes the last line off `rest`, without the white space at its end. */
static Span take_last_line(Span *rest)
{
    while (rest->length && g_ascii_isspace(rest->start[rest->length - 1]))
        rest->length--;
    size_t end = rest->length;
    while (rest->length && rest->start[rest->length - 1] != '\n')
        rest->length--;
    return (Span){rest->start + rest->length, end - rest->length};
}

static bool has_clues(Span text, const char *const *clues)
{
    while (*clues && memmem(text.start, text.length, *clues, strlen(*clues)))
        clues++;
    return !*clues;
}

json_t *ledger_read(const LedgerSearch *search, guint *unread, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GMappedFile) file = map_ledger(&problem);
    g_autoptr(json_t) lines = json_array();
    Span rest = {file ? g_mapped_file_get_contents(file) : "", file ? g_mapped_file_get_length(file) : 0};
    if (rest.length >= 3 && memcmp(rest.start, "\xef\xbb\xbf", 3) == 0)
        rest = (Span){rest.start + 3, rest.length - 3};
    *unread = 0;
    while (rest.length && json_array_size(lines) < search->most && interrupt_check(&problem)) {
        Span text = take_last_line(&rest);
        if (!has_clues(text, search->clues))
            continue;
        g_autoptr(json_t) line = parse_line(text);
        *unread += text.length && !line;
        if (g_strcmp0(json_text_at(line, "kind"), search->kind) == 0 && search->keeps(line, search->data))
            json_array_insert(lines, 0, line);
    }
    if (!problem)
        return g_steal_pointer(&lines);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}
