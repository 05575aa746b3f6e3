#include "harness/pairing/place.h"

#include "archives/request.h"

#include <string.h>

/* "#/", "#!/" and no fragment are all a hash router's home. */
static const char *route_of(const char *reference)
{
    const char *fragment = reference + strcspn(reference, "#");
    return fragment + strspn(fragment, "#!/");
}

char *place_key(const Archive *archive, const char *url, PlaceLevel level)
{
    g_autofree char *key = request_key(archive, "GET", url);
    g_autofree char *reference = request_scrub_reference(archive, url);
    const char *route = route_of(reference);
    if (level == PLACE_WHOLE)
        return g_strconcat(key, "#", route, NULL);
    int route_bytes = level == PLACE_ROUTE ? (int)strcspn(route, "?=") : 0;
    return g_strdup_printf("%.*s#%.*s", (int)strcspn(key, "?"), key, route_bytes, route);
}
