/* A zstd file as a run of frames, which any zstd reads as one stream. Reprise gives the data of each tar member a frame
 * of its own, so that a reader can step over it and come back when it is wanted:
 *
 *   [header] [data] [padding, header] [data] ... [padding, end of the tar]
 *
 * Private to this layer. The errors of reading are only the cause; G_FILE_ERROR_NOMEM is no fault of the file's. */
#pragma once

#include "base/draft.h"

#include <stdint.h>

enum {
    FRAMES_MAX_WINDOW_LOG = 27, /* 128 MiB: zstd --long and --ultra -22 */
    FRAMES_FREE_BYTES = 100 * 1000 * 1000,
    FRAMES_MAX_RATIO = 100,
    FRAMES_MAX_GB = 32,
};

/* The most that a file of this size may unpack to. */
uint64_t frames_allowance(uint64_t file_bytes);

typedef struct {
    uint64_t offset_bytes, length_bytes;
} Extent;

/* All of `extent`, in a new buffer. */
GBytes *frames_read_extent(int fd, Extent extent, GError **error);

/* `frame` must unpack to exactly `size_bytes`. */
GBytes *frames_unpack(GBytes *frame, size_t size_bytes, GError **error);

bool frames_is_zstd(int fd);

typedef struct FrameReader FrameReader;

/* It borrows `fd`. */
FrameReader *frame_reader_new(int fd, uint64_t file_bytes);
void frame_reader_free(FrameReader *reader);

/* The next unpacked bytes, which last until the next call and never span two frames. 0 at the end; -1 on an error. */
ssize_t frame_reader_read(FrameReader *reader, const void **bytes, GError **error);

/* If a frame that holds `size_bytes` starts here, steps over it and says where it is. */
bool frame_reader_step_over(FrameReader *reader, uint64_t size_bytes, Extent *frame);

typedef struct FrameWriter FrameWriter;

/* It borrows `draft`. */
FrameWriter *frame_writer_new(Draft *draft);
void frame_writer_free(FrameWriter *writer);

bool frame_writer_add(FrameWriter *writer, const void *bytes, size_t size_bytes, GError **error);

/* Pads a file that packed so well that it is past its allowance. */
bool frame_writer_finish(FrameWriter *writer, GError **error);
