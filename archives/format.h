/* The files of an archive and the JSON in them, as docs/archive.md describes both. Private to this layer. */
#pragma once

#include "archives/archive.h"

#define FORMAT_ARCHIVE_FILE "archive.json"
#define FORMAT_TIMING_FILE "timing.json"
#define FORMAT_HANDOFF_FILE "HANDOFF.txt"
#define FORMAT_BODIES_FOLDER "bodies"
#define FORMAT_BODY_SUFFIX ".zst"
#define FORMAT_TOOL "reprise"
#define FORMAT_HANDOFF_TITLE "# A Reprise archive"

/* Whether `text` is a SHA-256 in lower-case hex. */
bool format_is_hash(const char *text);

json_t *format_write_archive(const Archive *archive);
json_t *format_write_timing(const Archive *archive);

/* These fill a new archive. An error names the place and the cause, as ".entries[3].status must be ...". */
bool format_read_archive(const json_t *json, Archive *archive, GError **error);
bool format_read_timing(const json_t *json, Archive *archive, GError **error);

/* The text of HANDOFF.txt, which the caller frees. */
char *format_handoff(const Archive *archive);
