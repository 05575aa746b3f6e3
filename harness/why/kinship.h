/* Keys by which a request is known again when its URL has changed. The caller frees each result. */
#pragma once

#include "archives/archive.h"

/* From the closest to the loosest. */
typedef enum {
    KIN_UNHASHED, /* the URL but for content hashes */
    KIN_VERSION,  /* and but for the parameters that are a number or a hash, as in ?v=3 */
    KIN_PATH,     /* the path alone, but for content hashes */
    KIN_NAME,     /* the file's name alone, in whatever folder */
    KIN_SHAPE,    /* the path of a script or style without ids: for numbered chunks, and names that are all hash */
    KIN_COUNT
} Kin;

/* NULL if such a request has no relatives of that kind. */
char *kinship_key(const RunRequest *request, Kin kin);

/* One hash of Vite's in 750 has no capital and no digit, and reads as a word. This is the KIN_SHAPE key of a name that
 * may end in one, and else NULL. It is for comparing with names whose hash is certain. */
char *kinship_bold_key(const RunRequest *request);

/* Equal for requests that differ only in what a page may make up anew in each load: the query and any id. */
char *kinship_loose_key(const RunRequest *request);

/* A short name for people, with no content hash unless the name is nothing else. */
char *kinship_name(const RunRequest *request);
