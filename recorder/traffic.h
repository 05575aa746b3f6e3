/* What the page sent, for telling which of its values a replay needs again. */
#pragma once

#include "recorder/capture.h"

typedef struct Traffic Traffic;

Traffic *traffic_of_capture(const Capture *capture);
void traffic_release(Traffic *traffic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Traffic, traffic_release)

/* Whether `value` is part of an origin that the page asked, or a URL or path that it asked, or a folder of one. */
bool traffic_has_address(const Traffic *traffic, const char *value);

/* Whether `value` is part of the page's own URL, before the query. */
bool traffic_names_page(const Traffic *traffic, const char *value);

/* Whether `value` was a path segment, a query's value, or a field of a body or of a client's WebSocket message. */
bool traffic_was_sent(const Traffic *traffic, const char *value);

/* char *: the values of body fields whose names say that they are credentials. The traffic owns them. */
const GPtrArray *traffic_sent_credentials(const Traffic *traffic);
