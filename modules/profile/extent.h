/* Where a JavaScript function ends. A profile says only where it starts, and that cannot tell a module's function from
 * a bundler's wrapper round many modules. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a byte can be part of a name. */
bool extent_is_word(char c);

/* The byte past the function whose parameters begin at `start`; `length` if it does not close. It matches brackets
 * outside strings, templates, comments and regular expressions, and judges a slash by what stands before it. */
size_t extent_of_function(const char *text, size_t length, size_t start);

/* Likewise, past the bracket that closes the one at `start`. */
size_t extent_of_parameters(const char *text, size_t length, size_t start);
