/* A build's output folder, and the URLs at which its files are found. Only what was listed on opening can be found,
 * so no path leads outside it. A Dist owns all that it returns, unless said otherwise. */
#pragma once

#include "archives/archive.h"
#include "proxy/mime.h"

enum { DIST_MAX_FILE_BYTES = 1 << 30 };

typedef struct {
    guint index;      /* in Dist.files */
    char *location;   /* on disk */
    const char *path; /* within the dist */
    const char *root; /* Dist.root */
    char *stem;       /* dist_unhashed(path) */
    const Mime *mime;
    uint64_t size_bytes;
    int64_t modified_s;
    uint64_t identity; /* the same in two builds for files that differ only in their content hash */
} DistFile;

typedef struct {
    guint index;              /* in Dist.mounts */
    char *scheme, *authority; /* NULL: any */
    char *prefix;             /* of the path; it ends in '/' */
    char *folder;             /* of the dist that is found there: empty, or it ends in '/' */
} Mount;

typedef struct {
    char *root;        /* the real path of the folder when it was listed */
    GPtrArray *files;  /* DistFile *, by path */
    GPtrArray *mounts; /* Mount *, the longest prefix first */
    GHashTable *by_path;
    GHashTable *by_stem; /* to a GPtrArray of DistFile *, the largest first */
    GHashTable *by_name; /* dist_name to a GPtrArray of DistFile * */
    GHashTable *folders; /* those below the top that hold a file */
} Dist;

/* Mounted where `archive` says; at every host if it is NULL. A folder with no files is an error. */
Dist *dist_open(const char *folder, const Archive *archive, GError **error);
void dist_free(Dist *dist);

/* Finds `folder` at `url` too, or at every host if that is NULL. A sub-folder is tried ahead of the whole. */
void dist_mount(Dist *dist, const char *url, const char *folder);

/* Where a URL leads. */
typedef struct {
    const Mount *mount;   /* NULL if the URL is under none */
    const DistFile *file; /* NULL if there is none */
    char path[4096];      /* within the dist, decoded; empty if the URL is under no mount */
} Place;

/* `path` may have a query. Does not allocate. */
void dist_locate(const Dist *dist, const char *scheme, const char *authority, const char *path, Place *place);
void dist_locate_url(const Dist *dist, const char *url, Place *place);

/* The file at `path` within the dist, or NULL. */
const DistFile *dist_file(const Dist *dist, const char *path);

/* The HTML file PATH, PATH.html or PATH/index.html, or NULL. */
const DistFile *dist_html(const Dist *dist, const char *path);

/* The only way to a file's bytes: it fails if the file has become a link out of the folder, or anything but a regular
 * file. The caller closes the result, which is -1 on failure. */
int dist_open_file(const DistFile *file, uint64_t *size_bytes, GError **error);

/* Fills `data` from that descriptor. */
bool dist_read_part(const DistFile *file, int fd, uint8_t *data, size_t size, GError **error);

/* The caller owns the result. */
GBytes *dist_read(const DistFile *file, GError **error);

/* The last segment of a path or URL, without query and content hashes. The caller frees it. */
char *dist_name(const char *url);

/* Whether that segment has a content hash. */
bool dist_is_hashed(const char *url);

/* `path` without the content hashes that bundlers put in names. The caller frees it. */
char *dist_unhashed(const char *path);
