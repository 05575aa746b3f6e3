/* The files of an archive and the JSON in them, as docs/archive.md describes both. Private to this layer. */
#pragma once

#include "archives/archive.h"

#define FORMAT_ARCHIVE_FILE "archive.json"
#define FORMAT_TIMING_FILE "timing.json"
#define FORMAT_HANDOFF_FILE "HANDOFF.txt"
#define FORMAT_BODIES_FOLDER "bodies"
#define FORMAT_BUILD_FOLDER "build"
#define FORMAT_BODY_SUFFIX ".zst"
#define FORMAT_TOOL "reprise"
#define FORMAT_HANDOFF_TITLE "# A Reprise archive"

/* Whether `text` is a SHA-256 in lower-case hex. */
bool format_is_hash(const char *text);

/* The path of a body within the archive. The caller frees it. */
char *format_body_name(const char *hash);

json_t *format_write_archive(const Archive *archive);
json_t *format_write_timing(const Archive *archive);

/* These fill a new archive. An error names the place and the cause, as ".entries[3].status must be ...". */
bool format_read_archive(const json_t *json, Archive *archive, GError **error);
bool format_read_timing(const json_t *json, Archive *archive, GError **error);

/* The texts of the files, which the caller frees. The JSON is NULL if there is no memory for it. */
char *format_archive_text(const Archive *archive);
char *format_timing_text(const Archive *archive);
char *format_handoff(const Archive *archive);

/* The HANDOFF.txt in the pack called `file_name`, which has no path of this machine. */
char *format_pack_handoff(const Archive *archive, const char *file_name);
