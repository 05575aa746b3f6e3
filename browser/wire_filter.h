/* The net log is of the whole browser. In the user's own, these take out the requests of all but our tab, and the
 * connections that only those used. No I/O. */
#pragma once

#include "browser/load.h"

/* Keeps the requests of `load`, whose times must be final. Returns the bytes of the bodies that were taken out. */
uint64_t wire_filter_by_load(WireLog *log, const Load *load);

/* Keeps the requests to the origin of `url`. */
void wire_filter_by_origin(WireLog *log, const char *url);
