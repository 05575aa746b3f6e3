/* What every fuzz target needs. An input is sections with a line of "%%" between them, so that a corpus is readable. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Each target defines it. It returns 0, or aborts. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts unless the invariant holds. */
#define REQUIRE(invariant) ((invariant) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #invariant))
_Noreturn void fuzz_fail(const char *file, int line, const char *invariant);

/* That a call either succeeded or gave a message, and not both. */
void fuzz_require_outcome(bool succeeded, const GError *error);

/* What is left of an input. */
typedef struct {
    const uint8_t *data;
    size_t size;
} FuzzInput;

/* These take from the start of `input`. Once it is used up they give 0, or an empty section. The caller owns a section,
 * which is a copy of its exact size, so that reading past it is seen. As text, it ends at its first NUL. */
uint8_t fuzz_take_byte(FuzzInput *input);
GBytes *fuzz_take_bytes(FuzzInput *input);
char *fuzz_take_text(FuzzInput *input);

/* The path of `name` in a folder that is removed when the program exits. The caller frees it. */
char *fuzz_path(const char *name);

/* The same, after writing the file and making the folders above it. */
char *fuzz_write(const char *name, const void *data, size_t size);
