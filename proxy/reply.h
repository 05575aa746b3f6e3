/* A response that is worked out once for each encoding, and then only copied. */
#pragma once

#include "proxy/content.h"

typedef struct Reply Reply;

typedef struct {
    Source source;
    int status;
    const GArray *headers;    /* Header, without content-length and content-encoding; the strings are borrowed */
    const char *content_type; /* to add to them, or NULL */
    uint32_t header_bytes;
    Content *content;     /* borrowed; NULL if there is no body */
    int64_t length_bytes; /* the content-length if there is no content; negative for none */
    const char *encoding; /* likewise the content-encoding, or NULL */
    bool stays_open;      /* as its content does, if it has one */
} ReplyPlan;

Reply *reply_new(const ReplyPlan *plan);
void reply_free(Reply *reply);

/* Sets all of `response` but its server time. Fails if the body cannot be read. */
bool reply_fill(Reply *reply, const SiteRequest *request, BodyStore *store, const Archive *archive,
                SiteResponse *response, GError **error);

/* Sets all of `response` to one with no body. */
void reply_bare(SiteResponse *response, Source source, int status);

/* A recorded time as a response has it; 0 if it was not measured. */
int64_t reply_us(double ms);
