/* A result as a comment for a GitHub pull request. */
#pragma once

#include "base/json.h"

/* GitHub refuses a comment of more than 65,536 characters. This leaves room for a few lines of the poster's own. */
enum { MARKDOWN_MOST_BYTES = 64000 };

/* `result` is the JSON of a replay, a field run, a merge or a sweep. Nothing in it is trusted: whatever it holds, the
 * comment is within MARKDOWN_MOST_BYTES, and its texts make no link, mention or markup. The caller frees it. */
char *report_markdown(const json_t *result);
