#include "harness/cli/describe.h"

#include "harness/cli/output.h"
#include "harness/report/additions.h"
#include "harness/report/next.h"
#include "harness/report/report.h"

bool describe_archive(const Arguments *arguments, const Archive *archive, const Additions *additions, const char *again,
                      GError **error)
{
    int64_t now_s = g_get_real_time() / G_USEC_PER_SEC;
    g_autoptr(json_t) next = next_for_archive(archive, again);
    if (arguments_has(arguments, FLAG_JSON)) {
        g_autoptr(json_t) json = report_archive_json(archive, now_s, next);
        if (additions)
            json_object_set_new(json, "added", report_additions_json(additions));
        return output_json(json, error);
    }
    g_autoptr(Text) text = output_new_text();
    if (additions) {
        report_additions_text(text, archive, additions);
        next_to_text(text, next);
    } else {
        report_archive_text(text, archive, now_s, next);
    }
    return output_text(text, error);
}
