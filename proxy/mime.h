/* What a file is, by its extension. */
#pragma once

#include <stdbool.h>

/* Files that a server's compression rules treat alike. Those before KIND_PACKED are worth compressing. */
typedef enum {
    KIND_SCRIPT,
    KIND_STYLE,
    KIND_JSON,
    KIND_SVG,
    KIND_TEXT,
    KIND_WASM,
    KIND_RAW_FONT,
    KIND_HTML,
    KIND_PACKED, /* images, media, WOFF */
    KIND_UNKNOWN,
    KIND_COUNT
} FileKind;

typedef struct {
    const char *extension;
    const char *content_type;
    FileKind kind;
} Mime;

/* Never NULL, and static. */
const Mime *mime_of_path(const char *path);

bool mime_is_image(const Mime *mime);

/* A script or a style sheet. */
bool mime_is_code(const Mime *mime);
