/* The bodies of one entry: what the file has of them, and whether that is all. Private to this folder. */
#pragma once

#include "archives/har/har.h"
#include "archives/har/side_files.h"
#include "base/outline.h"

/* The entry has its headers and status. Each call fails only for want of memory. */
typedef struct {
    HarEntry *entry;
    HarDialect dialect;
    SideFiles *sides;
} ContentReader;

bool content_read_request(const ContentReader *reader, const json_t *request, GError **error);

/* `text` stands for response.content.text; its start is NULL if there is none. Also sets the sizes. */
bool content_read_response(const ContentReader *reader, const json_t *response, Span text, GError **error);

/* `json` is the whole entry. */
bool content_read_messages(const ContentReader *reader, const json_t *json, GError **error);
