#include "proxy/reply.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Body *body;
    uint64_t sent_bytes; /* of the body */
    const GArray *pauses;
    guint pause_count;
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

static void set_body(Variant *variant, const Content *content, Encoding encoding, Body *body)
{
    variant->body = body;
    variant->sent_bytes = body->size_bytes;
    variant->pauses = encoding == ENCODING_NONE ? content->pauses : body->pauses;
    variant->pause_count = variant->pauses ? variant->pauses->len : 0;
    /* What follows the last flush would end the encoded stream. */
    if (content->stays_open && encoding != ENCODING_NONE && variant->pause_count)
        variant->sent_bytes = g_array_index(variant->pauses, Pause, --variant->pause_count).offset_bytes;
}

static Variant *variant_new(const ReplyPlan *plan, Encoding encoding, Body *body)
{
    Variant *variant = g_malloc0(sizeof(Variant) + (plan->headers->len + 3) * sizeof(Header));
    if (body)
        set_body(variant, plan->content, encoding, body);
    int64_t length_bytes = body ? (int64_t)body->size_bytes : plan->length_bytes;
    g_snprintf(variant->length, sizeof variant->length, "%" PRId64, length_bytes);

    add_header(variant, "content-type", plan->content_type);
    for (guint i = 0; i < plan->headers->len; i++)
        variant->headers[variant->header_count++] = g_array_index(plan->headers, Header, i);
    add_header(variant, "content-encoding",
               encoding == ENCODING_NONE ? plan->encoding : encoding_traits[encoding].name);
    add_header(variant, "content-length", length_bytes < 0 || plan->stays_open ? NULL : variant->length);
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
        .stays_open = plan->stays_open && !g_str_equal(request->method, "HEAD"),
        .compressed_now = job.was_slow,
    };
    if (!variant->body || g_str_equal(request->method, "HEAD"))
        return true;
    if (variant->pause_count) {
        response->pauses = &g_array_index(variant->pauses, Pause, 0);
        response->pause_count = variant->pause_count;
    }
    g_autoptr(GBytes) body = body_store_read(store, variant->body, error);
    if (body)
        response->body = plan->stays_open ? g_bytes_new_from_bytes(body, 0, variant->sent_bytes) : g_bytes_ref(body);
    return body != NULL;
}

void reply_bare(SiteResponse *response, Source source, int status)
{
    static const Header headers[] = {{"content-length", "0"}};
    *response = (SiteResponse){.source = source, .status = status, .headers = headers, .header_count = status != 204};
}

int64_t reply_us(double ms)
{
    return ms > 0 ? llround(ms * 1000) : 0;
}
