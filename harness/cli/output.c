#include "harness/cli/output.h"

#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

Text *output_new_text(void)
{
    return text_new(text_may_colour(STDOUT_FILENO));
}

static bool flush(GError **error)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_set(error, "cannot write the result: %s; check where stdout leads", g_strerror(errno));
    return true;
}

bool output_plain(const char *text, GError **error)
{
    log_progress_clear();
    fputs(text, stdout);
    return flush(error);
}

bool output_text(const Text *text, GError **error)
{
    return output_plain(text->out->str, error);
}

bool output_json(const json_t *json, GError **error)
{
    log_progress_clear();
    json_dumpf(json, stdout, JSON_PLAIN_NUMBERS | JSON_ENSURE_ASCII);
    putchar('\n');
    return flush(error);
}
