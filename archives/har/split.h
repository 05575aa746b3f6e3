/* Finds the entries of a HAR in one pass that builds no tree, and that stops where a limit is passed. Private to this
 * folder. */
#pragma once

#include "base/error.h"
#include "base/outline.h"

/* Outlined: the items of log.entries. They, and the `creator` object, which may be empty, point into `text`. */
GArray *har_split(Span text, Span *creator, GError **error);

/* The number of the line that holds `at`, from 1. */
size_t har_line_of(Span text, const char *at);
