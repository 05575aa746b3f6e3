/* A JSON file, parsed piece by piece so that its whole tree never exists. A long list stays as text, and stands in the
 * tree as a value that only the functions below can read. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum {
    PIECES_MAX_VALUES = 8 * 1000 * 1000,
    PIECES_MAX_OBJECTS = 1000 * 1000,
    PIECES_MAX_TREE_VALUES = 300 * 1000, /* of one piece, without its long lists */
    PIECES_MAX_TREE_BYTES = 16 * 1000 * 1000,
};

/* The object that is all of `file`, which must outlive it. A file past a limit is refused before any of it is parsed.
 * The member `whole_key` is an ordinary tree, however long its lists. An error is only the cause. */
json_t *pieces_parse(GBytes *file, const char *whole_key, GError **error);

bool pieces_is_list(const json_t *json);

typedef bool ItemReader(const json_t *item, void *data, GError **error);

/* Calls `read` for each item until it fails, and then puts the item's index in front of the error. What is no list, or
 * one of more than `most_items`, fails too. */
bool pieces_read_list(const json_t *list, size_t most_items, ItemReader *read, void *data, GError **error);
