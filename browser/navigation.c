#include "browser/navigation.h"

#include "base/log.h"
#include "base/url.h"

#include <string.h>

/* The first row whose `part` is in the failure applies. */
static const struct {
    const char *part, *cure;
    ErrorCode code;
} cures[] = {
    {"NETWORK_CHANGED", "stay on one network", ERROR_INVALID_LOAD},
    {"CERT_VERIFIER_CHANGED", "try again", ERROR_INVALID_LOAD},
    {"PROXY", "check the proxy variables, such as https_proxy", ERROR_FAILED},
    {"TUNNEL", "check the proxy variables, such as https_proxy", ERROR_FAILED},
    {"ERR_NAME_", "check the host's spelling and your connection", ERROR_FAILED},
    {"CONNECTION_REFUSED", "check the port, and that the server is running", ERROR_FAILED},
    {"ERR_CERT_", "make Chrome trust the certificate, or add --chrome-arg=--ignore-certificate-errors", ERROR_FAILED},
    {"ERR_SSL_", "check that the server speaks HTTPS on that port", ERROR_FAILED},
    {"UNSAFE_PORT", "Chrome bars that port, so use another", ERROR_FAILED},
    {"TOO_MANY_REDIRECTS", "if the site needs a login, use --attach, --storage-state or --cookie", ERROR_FAILED},
    {"AUTH", "the site needs a login, so use --attach, --header or --cookie", ERROR_FAILED},
    {"RESPONSE_CODE_FAILURE", "the server answered with an error, so check the URL", ERROR_FAILED},
    {NAVIGATION_DOWNLOAD, "give the URL of a page", ERROR_FAILED},
    {"", "check that the URL opens in a browser on this machine", ERROR_FAILED},
};

bool navigation_fail(const char *url, const char *failure, GError **error)
{
    size_t row = 0;
    while (!strstr(failure, cures[row].part))
        row++;
    g_autofree char *page = url_for_message(url);
    g_autofree char *printable = log_printable(page);
    g_set_error(error, REPRISE_ERROR, (int)cures[row].code, "cannot load %s: %s; %s", printable, failure,
                cures[row].cure);
    return false;
}
