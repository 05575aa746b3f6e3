/* The files of an archive in a .tar.zst, read without trust. No name in it ever becomes a path here: a member is read
 * where it lies if it has a frame of its own, as in what `pack` writes, and else from one temporary file that has no
 * name. So nothing is left behind however the program ends, and nothing goes on in the background. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    PACK_MAX_MEMBERS = 500 * 1000,
    PACK_MAX_NAME_BYTES = 2048,
    PACK_MAX_ALL_NAMES_BYTES = 64 * 1000 * 1000,
};

typedef struct Pack Pack;

/* Names are relative to the folder that holds archive.json, wherever in the tar that is. */
Pack *pack_open(const char *path, GError **error);
void pack_free(Pack *pack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pack, pack_free)

/* Whether the regular file at `path` starts as a pack does. */
bool pack_is_zstd(const char *path);

/* -1 if there is no such file. */
int64_t pack_size(const Pack *pack, const char *name);

/* Any thread may call it. An error is only the cause. */
GBytes *pack_load(const Pack *pack, const char *name, GError **error);

/* Where a file lies, for reading it piece by piece. */
typedef struct {
    int fd; /* the pack's own */
    uint64_t offset_bytes, length_bytes;
    bool is_frame; /* those bytes are a zstd frame that holds the file; else the file itself */
    uint64_t size_bytes;
} PackPlace;

/* False if there is no such file. */
bool pack_locate(const Pack *pack, const char *name, PackPlace *place);

/* Whether it is an archive and nothing else, unlike a backup that has one among its files. */
bool pack_is_only_archive(const Pack *pack);

/* The names (char *) that start with `prefix`, without it, and sorted. The caller owns the array and its strings. */
GPtrArray *pack_list(const Pack *pack, const char *prefix);

/* Whether `path` is one of the files that macOS adds to a folder or a tar. */
bool pack_is_litter(const char *path);
