/* JSONP: the parameter in which a page names the function that a script is to call. */
#pragma once

#include "archives/request.h"

/* The request_key without that parameter's value; NULL if the request has none. The caller frees it. */
char *callback_free_key(const Archive *archive, const char *method, const RequestParts *parts, bool is_script);

bool callback_entry_is_script(const Entry *entry);
