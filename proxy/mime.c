#include "proxy/mime.h"

#include <glib.h>
#include <string.h>

static const Mime types[] = {
    {"js", "text/javascript", KIND_SCRIPT},
    {"mjs", "text/javascript", KIND_SCRIPT},
    {"cjs", "text/javascript", KIND_SCRIPT},
    {"css", "text/css", KIND_STYLE},
    {"html", "text/html", KIND_HTML},
    {"htm", "text/html", KIND_HTML},
    {"json", "application/json", KIND_JSON},
    {"map", "application/json", KIND_JSON},
    {"webmanifest", "application/manifest+json", KIND_JSON},
    {"gltf", "model/gltf+json", KIND_JSON},
    {"svg", "image/svg+xml", KIND_SVG},
    {"txt", "text/plain", KIND_TEXT},
    {"md", "text/markdown", KIND_TEXT},
    {"csv", "text/csv", KIND_TEXT},
    {"vtt", "text/vtt", KIND_TEXT},
    {"xml", "application/xml", KIND_TEXT},
    {"xhtml", "application/xhtml+xml", KIND_TEXT},
    {"wasm", "application/wasm", KIND_WASM},
    {"ttf", "font/ttf", KIND_RAW_FONT},
    {"otf", "font/otf", KIND_RAW_FONT},
    {"eot", "application/vnd.ms-fontobject", KIND_RAW_FONT},
    {"woff", "font/woff", KIND_PACKED},
    {"woff2", "font/woff2", KIND_PACKED},
    {"png", "image/png", KIND_PACKED},
    {"apng", "image/apng", KIND_PACKED},
    {"jpg", "image/jpeg", KIND_PACKED},
    {"jpeg", "image/jpeg", KIND_PACKED},
    {"gif", "image/gif", KIND_PACKED},
    {"webp", "image/webp", KIND_PACKED},
    {"avif", "image/avif", KIND_PACKED},
    {"jxl", "image/jxl", KIND_PACKED},
    {"bmp", "image/bmp", KIND_PACKED},
    {"ico", "image/x-icon", KIND_PACKED},
    {"mp4", "video/mp4", KIND_PACKED},
    {"webm", "video/webm", KIND_PACKED},
    {"mp3", "audio/mpeg", KIND_PACKED},
    {"m4a", "audio/mp4", KIND_PACKED},
    {"ogg", "audio/ogg", KIND_PACKED},
    {"wav", "audio/wav", KIND_PACKED},
    {"glb", "model/gltf-binary", KIND_PACKED},
    {"pdf", "application/pdf", KIND_PACKED},
    {"zip", "application/zip", KIND_PACKED},
};

const Mime *mime_of_path(const char *path)
{
    static const Mime unknown = {"", "application/octet-stream", KIND_UNKNOWN};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < G_N_ELEMENTS(types); i++)
        if (g_ascii_strcasecmp(dot + 1, types[i].extension) == 0)
            return &types[i];
    return &unknown;
}

bool mime_is_image(const Mime *mime)
{
    return g_str_has_prefix(mime->content_type, "image/");
}

bool mime_is_code(const Mime *mime)
{
    return mime->kind == KIND_SCRIPT || mime->kind == KIND_STYLE;
}
