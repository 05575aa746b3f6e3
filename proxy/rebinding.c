#include "proxy/rebinding.h"

#include "base/url.h"

#include <stdlib.h>
#include <string.h>

static bool can_be_bought(const char *host)
{
    static const char *const reserved[] = {".localhost", ".test", ".example", ".invalid", ".internal", ".local", NULL};
    const char *ending = strrchr(host, '.');
    return ending && !g_hostname_is_ip_address(host) && !g_strv_contains(reserved, ending);
}

/* A page cannot take accept-encoding away. It is "identity", as wget's and Python's is, only along with a range. */
static bool may_be_from_browser(const SiteRequest *request)
{
    return request->accept_encoding && (request->range || !g_str_equal(request->accept_encoding, "identity"));
}

bool rebinding_is_possible(const SiteRequest *request, int own_port)
{
    const char *colon = may_be_from_browser(request) ? strrchr(request->authority, ':') : NULL;
    if (!colon || strtol(colon + 1, NULL, 10) != own_port)
        return false;
    g_autofree char *origin = g_strconcat("http://", request->authority, NULL);
    g_autofree char *host = url_host(origin);
    return !host || can_be_bought(host);
}
