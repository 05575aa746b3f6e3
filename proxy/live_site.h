/* A Site that is made anew when its dist is rebuilt. A build that cannot be used leaves the last one in place. One
 * thread at a time may use it. */
#pragma once

#include "proxy/journal.h"

typedef struct LiveSite LiveSite;

/* `options` has a dist, whose links are resolved anew for each build. All that it points to must outlive the result,
 * as must `journal`, which is told of each rebuild. Each site is prepared in the background. */
LiveSite *live_site_new(const SiteOptions *options, Journal *journal, GError **error);

/* No response may still be held. */
void live_site_free(LiveSite *live);

/* Valid until a refresh returns true. */
Site *live_site_current(const LiveSite *live);

/* Why changes may go unseen, or NULL. The live site owns it. */
const char *live_site_warning(const LiveSite *live);

/* Whether there is a new site. The first is for before an answer, and is quick if nothing has changed. The second is
 * for a timer: it waits for a build to end, so that no request has to wait for the new site. */
bool live_site_refresh(LiveSite *live);
bool live_site_refresh_if_settled(LiveSite *live);

/* Keeps the current site until `response`, which it gave, is cleared. The response must not be amended afterwards. */
void live_site_hold(LiveSite *live, SiteResponse *response);
