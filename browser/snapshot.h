/* Load.state_before and state_after: the cookies that the load sent or set, and the localStorage of the origins of its
 * documents. Nothing else of the profile gets into the Load. */
#pragma once

#include "browser/tab.h"

typedef struct Snapshot Snapshot;

/* Call before the load's tab is opened. The arguments must outlive it. */
Snapshot *snapshot_begin(Context *context, const LoadOptions *options, GError **error);

/* The same in a tab that is open but has not navigated. It does not look for the items of the user's own profile. */
Snapshot *snapshot_begin_in_tab(const Tab *tab, GError **error);

void snapshot_free(Snapshot *snapshot);

void snapshot_note_event(Snapshot *snapshot, const DevtoolsEvent *event);

/* Call once the load is over, while its page is still open. */
bool snapshot_finish(Snapshot *snapshot, Tab *tab, Load *load, GError **error);
