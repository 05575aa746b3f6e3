/* One navigation in a tab of its own, watched until the page has settled. */
#pragma once

#include "browser/context.h"

/* Fills in `load`, which must be new. `measured` is passed on to options->before_navigation. */
bool visit_page(Context *context, const LoadOptions *options, bool measured, Load *load, GError **error);
