/* A small recording and a dist that is a newer build of it, made on first use and kept until the program exits. */
#pragma once

#include "proxy/site.h"

#define SAMPLE_URL "https://app.test/"

/* What the file `outside.txt` beside the dist holds. No answer may. */
#define SAMPLE_PRIVATE "private text beside the dist"

/* A target may add to its lists, if it takes that out again. */
Archive *sample_archive(void);
const char *sample_dist(void);

/* The dist, with one stub and one alias. Each part may be left out. NULL if it is refused. The caller owns it. */
Site *sample_site(bool with_archive, bool with_dist, DocumentMode mode);

/* That each is fit to be sent. */
void sample_check_headers(const Header *headers, size_t count);
