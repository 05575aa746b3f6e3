/* The cookies and stored items that a replay starts with, so that the page is logged in with no login. */
#pragma once

#include "recorder/secrets.h"

/* Sets the archive's stand_ins, cookie_names, local_storage_keys and storage_was_warm from the body load.
 *
 * The cookies are those that the load began with and those that a response set, as an archive has no set-cookie. One
 * that a script set is left out: the script sets it again, and finding it there would make a first visit look like a
 * second. The items are those that the load began with, but for caches. */
void stand_ins_add(Archive *archive, const LoadOptions *options, const Load *load, Secrets *secrets);
