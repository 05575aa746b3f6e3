/* Which requests of different loads are the same call: those with one method and URL, less what is volatile, and with
 * one body. A body tells calls apart only if another load sent the same. The rest, which are new each time or were not
 * seen, are told apart by their order alone. */
#pragma once

#include "recorder/capture.h"

typedef struct CallKeys CallKeys;

/* The archive must have its volatile parameters and fields. The capture must outlive the result. */
CallKeys *call_keys_new(const Archive *archive, const Capture *capture);
void call_keys_free(CallKeys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallKeys, call_keys_free)

/* Owned by `keys`. NULL for a request that a replay's server would not see. Without a body, it is request_key. */
const char *call_key(const CallKeys *keys, const LoadRequest *request);
