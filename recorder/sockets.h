/* The body load's WebSockets, with the times of the timing runs. */
#pragma once

#include "recorder/entries.h"

/* Sets `*redacted` if a message held a credential. */
bool sockets_add(Archive *archive, const EntrySource *source, bool *redacted, GError **error);
