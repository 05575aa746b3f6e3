#include "harness/cli/settings.h"
#include "harness/config/storage_state.h"

bool settings_storage_state(const Arguments *arguments, SiteState **state, GError **error)
{
    const char *path = arguments_text(arguments, FLAG_STORAGE_STATE);
    if (path)
        *state = storage_state_read(path, error);
    return !path || *state;
}
