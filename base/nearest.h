#pragma once

/* The one of `names` (NULL-terminated) that `word` is most likely a slip for. Leading dashes do not count. */
const char *nearest_name(const char *word, const char *const *names);
