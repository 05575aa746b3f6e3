#include "base/error.h"

GQuark error_domain(void)
{
    return g_quark_from_static_string("reprise");
}

void error_put(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(REPRISE_ERROR, ERROR_FAILED, format, arguments));
    va_end(arguments);
}
