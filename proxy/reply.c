#include "proxy/reply.h"

#include <inttypes.h>

typedef struct {
    Body *body;
    const GArray *pauses;
    char length[24];
    size_t header_count;
    Header headers[];
} Variant;

struct Reply {
    ReplyPlan plan;
    Variant *variants[ENCODING_COUNT];
};

Reply *reply_new(const ReplyPlan *plan)
{
    Reply *reply = g_new0(Reply, 1);
    reply->plan = *plan;
    return reply;
}

void reply_free(Reply *reply)
{
    if (!reply)
        return;
    for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++)
        g_free(reply->variants[encoding]);
    g_free(reply);
}

static void add_header(Variant *variant, const char *name, const char *value)
{
    if (value)
        variant->headers[variant->header_count++] = (Header){(char *)name, (char *)value};
}

static Variant *variant_new(const ReplyPlan *plan, Encoding encoding, Body *body)
{
    Variant *variant = g_malloc0(sizeof(Variant) + (plan->headers->len + 3) * sizeof(Header));
    variant->body = body;
    if (body)
        variant->pauses = encoding == ENCODING_NONE ? plan->content->pauses : body->pauses;
    int64_t length_bytes = body ? (int64_t)body->size_bytes : plan->length_bytes;
    g_snprintf(variant->length, sizeof variant->length, "%" PRId64, length_bytes);

    add_header(variant, "content-type", plan->content_type);
    for (guint i = 0; i < plan->headers->len; i++)
        variant->headers[variant->header_count++] = g_array_index(plan->headers, Header, i);
    add_header(variant, "content-encoding",
               encoding == ENCODING_NONE ? plan->encoding : encoding_traits[encoding].name);
    add_header(variant, "content-length", length_bytes < 0 ? NULL : variant->length);
    return variant;
}

bool reply_fill(Reply *reply, const SiteRequest *request, BodyStore *store, const Archive *archive,
                SiteResponse *response, GError **error)
{
    const ReplyPlan *plan = &reply->plan;
    Encoding encoding =
        plan->content ? encoding_negotiate(plan->content->recipe.encoding, request->accept_encoding) : ENCODING_NONE;
    Job job = {0};
    if (!reply->variants[encoding]) {
        Body *body = plan->content ? content_body(plan->content, encoding, store, archive, &job, error) : NULL;
        if (plan->content && !body)
            return false;
        reply->variants[encoding] = variant_new(plan, encoding, body);
    }
    const Variant *variant = reply->variants[encoding];
    *response = (SiteResponse){
        .source = plan->source,
        .status = plan->status,
        .headers = variant->headers,
        .header_count = variant->header_count,
        .header_bytes = plan->header_bytes,
        .compressed_now = job.was_slow,
    };
    if (!variant->body || g_str_equal(request->method, "HEAD"))
        return true;
    if (variant->pauses && variant->pauses->len) {
        response->pauses = &g_array_index(variant->pauses, Pause, 0);
        response->pause_count = variant->pauses->len;
    }
    response->body = body_store_read(store, variant->body, error);
    return response->body != NULL;
}
