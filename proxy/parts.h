/* What a recording holds of the resources that were fetched by range. Responses are parts of one resource if they have
 * one URL, length and validator.
 *
 *   recorded   0-99      50-199          900-999, cut short
 *   held       |0 ........... 199|       |900 .. 949|          of 1000
 */
#pragma once

#include "proxy/content.h"

typedef struct Parts Parts;

/* `contents` has one for each entry. Both must outlive the result. */
Parts *parts_new(const Archive *archive, Content *contents);
void parts_free(Parts *parts);

/* Whether the entry answers one range only, so that any request for it must go through parts_answer. */
bool parts_has(const Parts *parts, guint index);

/* Turns `response`, which has the entry's headers and no body, into what `request` asks for; into a miss if that is not
 * held. Fails if a body cannot be read. */
bool parts_answer(const Parts *parts, guint index, const SiteRequest *request, BodyStore *store, SiteResponse *response,
                  GError **error);
