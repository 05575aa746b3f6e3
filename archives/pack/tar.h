/* The members of a .tar.zst, one after the other. Only this file's source sees libarchive, whose names are much like
 * ours. Private to archives/pack/. The errors of reading are only the cause. */
#pragma once

#include "archives/pack/frames.h"

/* With its pax or GNU extensions. */
enum { TAR_MAX_HEADER_BYTES = 256 * 1024 };

typedef struct {
    const char *name; /* as written, and until the next member; NULL at the end */
    bool is_folder;
    const char *oddity; /* such as "a symbolic link"; NULL for a folder or a regular file */
    uint64_t size_bytes;
} TarMember;

typedef struct TarReader TarReader;

/* It borrows `fd`. */
TarReader *tar_reader_new(int fd, uint64_t file_bytes, GError **error);
void tar_reader_free(TarReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarReader, tar_reader_free)

/* Refuses a member that would take the file past frames_allowance, before any of it is unpacked. */
bool tar_reader_next(TarReader *reader, TarMember *member, GError **error);

/* If the member's data is a frame of its own, steps over it and says where it is. */
bool tar_reader_step_over(TarReader *reader, Extent *frame);

typedef bool TarSink(const void *bytes, size_t size_bytes, void *data, GError **error);

bool tar_reader_copy(TarReader *reader, TarSink *sink, void *data, GError **error);

typedef struct TarWriter TarWriter;

/* Every member is owner-only, belongs to no one, and has this time. It borrows `draft`. */
TarWriter *tar_writer_new(Draft *draft, int64_t time_s);
void tar_writer_free(TarWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarWriter, tar_writer_free)

/* Without `bytes`, a folder. */
bool tar_writer_add(TarWriter *writer, const char *name, GBytes *bytes, GError **error);
bool tar_writer_finish(TarWriter *writer, GError **error);
