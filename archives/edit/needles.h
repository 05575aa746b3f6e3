/* Many texts, all sought in one pass. A short one, and one of digits, counts only where it stands alone. */
#pragma once

#include "archives/spelling.h"

/* Shorter texts occur by chance, and are not taken. */
enum { NEEDLES_LEAST_BYTES = 5 };

typedef struct Needles Needles;

Needles *needles_new(void);
void needles_free(Needles *needles);

/* Copies the text. */
void needles_add(Needles *needles, const char *text, size_t size);
guint needles_count(const Needles *needles);

/* Appends an Extent for each, the longest where several start. */
void needles_find(const Needles *needles, const char *text, size_t size, GArray *extents);
