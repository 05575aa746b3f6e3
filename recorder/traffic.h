/* What the page sent, for telling which of its values a replay needs again. */
#pragma once

#include "recorder/capture.h"

typedef struct Traffic Traffic;

Traffic *traffic_new(const Capture *capture);
void traffic_free(Traffic *traffic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Traffic, traffic_free)

/* Whether `value` is part of an origin that the page asked, or a path or URL that is part of the page's own. */
bool traffic_has_address(const Traffic *traffic, const char *value);

/* Whether `value` was a URL without its query, a path, a segment of one or a query's value. */
bool traffic_was_in_url(const Traffic *traffic, const char *value);

/* Whether `value` was a field of a request's body or of a client's WebSocket message. */
bool traffic_was_in_body(const Traffic *traffic, const char *value);

/* char *: the values of body fields whose names say that they are credentials. The traffic owns them. */
const GPtrArray *traffic_sent_credentials(const Traffic *traffic);
