#include "harness/cli/amend.h"

#include "archives/mounts.h"

Archive *amend_open_archive(const Arguments *arguments, GError **error)
{
    g_autoptr(Archive) archive = archive_open(arguments_text(arguments, FLAG_ARCHIVE), error);
    if (!archive || !archive_add_mounts(archive, arguments_texts(arguments, FLAG_MOUNT), error))
        return NULL;
    for (const char *const *name = arguments_texts(arguments, FLAG_IGNORE_PARAM); *name; name++)
        g_ptr_array_add(archive->ignored_params, g_strdup(*name));
    return g_steal_pointer(&archive);
}
