#include "harness/pairing/place.h"

#include "archives/request.h"

#include <string.h>

static const char login_pattern[] =
    "^https?://(?:login|signin|sso|auth|accounts)\\."
    "|[/#!](?:log[-_]?[io]n|sign[-_]?in|sso|auth|oauth2?|authorize|sessions?/new|wp-login)(?![\\w-])";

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

bool place_is_login(const char *url)
{
    /* A query often names the page to go on to. */
    g_autofree char *path = g_strndup(url, strcspn(url, "?"));
    return g_regex_match_simple(login_pattern, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}
