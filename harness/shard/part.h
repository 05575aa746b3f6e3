/* What was measured in one cell, to JSON and back. */
#pragma once

#include "harness/sweep/sweep.h"

/* The caller owns it. */
json_t *part_to_json(const Cell *cell);

/* Fills a new cell, and refuses any rounds but those that its rule asks for. An error starts with the place of the
 * fault. */
bool part_read(const json_t *json, Cell *cell, GError **error);
