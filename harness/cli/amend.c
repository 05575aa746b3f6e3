#include "harness/cli/amend.h"

#include "archives/mounts.h"

/* Takes `opened`, which may be NULL. */
static Archive *amend(Archive *opened, const Arguments *arguments, GError **error)
{
    g_autoptr(Archive) archive = opened;
    if (!archive || !archive_add_mounts(archive, arguments_texts(arguments, FLAG_MOUNT), error))
        return NULL;
    for (const char *const *name = arguments_texts(arguments, FLAG_IGNORE_PARAM); *name; name++)
        g_ptr_array_add(archive->ignored_params, g_strdup(*name));
    return g_steal_pointer(&archive);
}

Archive *amend_open_with_runs(const Arguments *arguments, GError **error)
{
    return amend(archive_open(arguments_text(arguments, FLAG_ARCHIVE), error), arguments, error);
}

Archive *amend_open_archive(const Arguments *arguments, GError **error)
{
    return amend(archive_open_without_runs(arguments_text(arguments, FLAG_ARCHIVE), error), arguments, error);
}

bool amend_check_none(const Arguments *arguments, GError **error)
{
    static const FlagId amendments[] = {FLAG_MOUNT, FLAG_IGNORE_PARAM, FLAG_DOCUMENT};
    for (size_t i = 0; i < G_N_ELEMENTS(amendments); i++)
        if (arguments_has(arguments, amendments[i]))
            return error_set(error, "%s needs a recording; add --archive DIR, or drop it", flags[amendments[i]].name);
    return true;
}
