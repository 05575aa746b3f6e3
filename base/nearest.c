#include "base/nearest.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum { COMPARED_BYTES = 64 };

/* Edit distance, with a swap of neighbours as one edit. */
static size_t distance(const char *word, const char *name)
{
    size_t rows = strnlen(word, COMPARED_BYTES), columns = strnlen(name, COMPARED_BYTES);
    size_t cost[COMPARED_BYTES + 1][COMPARED_BYTES + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (word[i - 1] != name[j - 1]));
            if (i > 1 && j > 1 && word[i - 1] == name[j - 2] && word[i - 2] == name[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *nearest_name(const char *word, const char *const *names)
{
    g_autofree char *bare = g_ascii_strdown(word + strspn(word, "-"), -1);
    const char *nearest = names[0];
    size_t least = SIZE_MAX;
    for (; *names; names++) {
        const char *name = *names + strspn(*names, "-");
        size_t edits = distance(bare, name);
        if (g_str_has_prefix(name, bare))
            edits = MIN(edits, 1);
        if (edits < least) {
            least = edits;
            nearest = *names;
        }
    }
    return nearest;
}
