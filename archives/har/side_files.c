#include "archives/har/side_files.h"

#include "archives/har/har.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_HASH_DIGITS = 32, MOST_NAME_BYTES = 1024 };

static const char absent[] = "its side file is not beside the HAR, or is not a regular file";

struct SideFiles {
    int folder;
    GHashTable *members;
    GHashTable *tried; /* "device inode" to GBytes, or to NULL after a wrong size */
    GPtrArray *named;
};

SideFiles *side_files_new(const char *folder, GHashTable *members)
{
    SideFiles sides = {folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1, members,
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
                       g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&sides, sizeof sides);
}

void side_files_free(SideFiles *sides)
{
    if (sides->folder >= 0)
        close(sides->folder);
    g_hash_table_unref(sides->tried);
    g_ptr_array_unref(sides->named);
    g_free(sides);
}

GPtrArray *side_files_named(const SideFiles *sides)
{
    return sides->named;
}

static bool stays_inside(const char *name)
{
    return *name && strlen(name) <= MOST_NAME_BYTES && !strchr("./", *name) && !strstr(name, "/.") &&
           !strpbrk(name, "\\%");
}

static bool is_named_by_hash(const char *name)
{
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    size_t digits = strspn(last, "0123456789abcdef");
    return digits >= LEAST_HASH_DIGITS && (!last[digits] || last[digits] == '.');
}

/* A descriptor, or -1. Opening a device can have effects, so each step is looked at first. */
static int open_below(int folder, const char *name)
{
    g_auto(GStrv) steps = g_strsplit(name, "/", -1);
    int fd = folder;
    for (char **step = steps; fd >= 0 && *step; step++) {
        struct stat status;
        bool is_right = fstatat(fd, *step, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                        (step[1] ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode));
        int next = is_right ? openat(fd, *step, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
        if (fd != folder)
            close(fd);
        fd = next;
    }
    return fd;
}

/* A copy, as a process can map only so many files. */
static GBytes *read_all(int fd)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    return file ? g_bytes_new(g_mapped_file_get_contents(file), g_mapped_file_get_length(file)) : NULL;
}

static bool read_open_file(SideFiles *sides, int fd, const char *name, double declared_bytes, GBytes **bytes,
                           const char **lack, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (status.st_size > ARCHIVE_MAX_BODY_BYTES) {
        *lack = "it is past the size limit";
        return true;
    }
    g_autofree char *identity = g_strdup_printf("%lu %lu", status.st_dev, status.st_ino);
    GBytes *known = NULL;
    if (!g_hash_table_lookup_extended(sides->tried, identity, NULL, (void **)&known)) {
        if (is_named_by_hash(name) || (double)status.st_size == declared_bytes) {
            if (!har_check_room(3 * (uint64_t)status.st_size, error))
                return false;
            known = read_all(fd);
        }
        if (known && !is_named_by_hash(name))
            g_ptr_array_add(sides->named, g_strdup(name));
        g_hash_table_insert(sides->tried, g_steal_pointer(&identity), known);
    }
    *bytes = known ? g_bytes_ref(known) : NULL;
    *lack = "its side file has neither a hash for a name nor the size that the HAR gives, so it may be none of the "
            "HAR's; if it is, import a zip of both";
    return true;
}

bool side_files_read(SideFiles *sides, const char *name, double declared_bytes, GBytes **bytes, const char **lack,
                     GError **error)
{
    name += g_str_has_prefix(name, "./") ? 2 : 0;
    *bytes = NULL;
    *lack = stays_inside(name) ? absent : "its side file is hidden, or outside the HAR's folder";
    if (*lack != absent)
        return true;
    GBytes *member = sides->members ? g_hash_table_lookup(sides->members, name) : NULL;
    *bytes = member ? g_bytes_ref(member) : NULL;
    int fd = open_below(sides->folder, name);
    if (fd < 0)
        return true;
    bool done = read_open_file(sides, fd, name, declared_bytes, bytes, lack, error);
    close(fd);
    return done;
}
