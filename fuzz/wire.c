/* What a client sends, in pieces of any size. The first byte says what it is taken for: '1' HTTP/1.1, '2' HTTP/2 after
 * its preface, 'w' a WebSocket after its handshake, 'o' the opening of a plain connection. The second sets the size of
 * the pieces. */
#include "proxy/http1.h"
#include "proxy/http2.h"
#include "proxy/opening.h"
#include "proxy/site_request.h"
#include "proxy/websocket.h"
#include "support/fuzz.h"
#include "support/sample.h"

#include <string.h>

enum { RECORD_BYTES = 1400, MOST_RECORDS = 100000 };

static Site *site;

typedef struct {
    Conversations *conversations;
    GArray *alarms; /* int32_t; time jumps to each */
    guint records;
} Peers;

static void answer(G_GNUC_UNUSED void *owner, const SiteRequest *request, SiteResponse *response)
{
    g_autofree char *url = site_request_url(request);
    REQUIRE(*request->method && !strpbrk(request->method, " \r\n") && !strpbrk(url, "\r\n"));
    site_answer(site, request, response);
    sample_check_headers(response->headers, response->header_count);
}

static Conversation *converse(void *owner, const SiteRequest *request)
{
    g_autofree char *url = site_request_url(request);
    return conversations_open(((Peers *)owner)->conversations, url);
}

static void set_alarm(void *owner, int64_t delay_us, int32_t id)
{
    REQUIRE(delay_us >= 0);
    g_array_append_val(((Peers *)owner)->alarms, id);
}

/* Until it has nothing more to say, which must come. */
static void listen_to(Protocol *protocol, Peers *peers)
{
    g_autofree uint8_t *record = g_malloc(RECORD_BYTES);
    for (size_t length = 1; length || peers->alarms->len;) {
        REQUIRE(++peers->records < MOST_RECORDS);
        if (peers->alarms->len) {
            int32_t id = g_array_index(peers->alarms, int32_t, 0);
            g_array_remove_index(peers->alarms, 0);
            protocol->wake(protocol, id);
        }
        length = protocol->fill(protocol, record, RECORD_BYTES).length;
        REQUIRE(length <= RECORD_BYTES);
    }
}

static Protocol *open_protocol(uint8_t kind, const ProtocolOptions *options, Peers *peers)
{
    static const uint8_t preface[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0";
    if (kind == 'w')
        return websocket_new(options, conversations_open(peers->conversations, SAMPLE_URL "feed"));
    if (kind != '2')
        return http1_new(options);
    Protocol *protocol = http2_new(options);
    REQUIRE(protocol->receive(protocol, preface, sizeof preface - 1));
    return protocol;
}

static void talk(uint8_t kind, size_t piece_bytes, FuzzInput input)
{
    g_autoptr(Conversations) conversations = conversations_new(sample_archive(), NULL);
    g_autoptr(GArray) alarms = g_array_new(false, false, sizeof(int32_t));
    Peers peers = {conversations, alarms, 0};
    ProtocolOptions options = {.order = (Order)(piece_bytes % (ORDER_INTERLEAVED + 1)),
                               .max_streams = 8,
                               .scheme = "https",
                               .converse = converse,
                               .answer = answer,
                               .set_alarm = piece_bytes % 3 ? set_alarm : NULL,
                               .owner = &peers};
    Protocol *protocol = open_protocol(kind, &options, &peers);
    for (size_t at = 0; at < input.size && !protocol->is_over(protocol); at += piece_bytes) {
        size_t size = MIN(piece_bytes, input.size - at);
        g_autofree uint8_t *piece = g_memdup2(input.data + at, size);
        if (!protocol->receive(protocol, piece, size))
            break;
        peers.records = 0;
        listen_to(protocol, &peers);
    }
    protocol->free(protocol);
}

static void read_opening(size_t piece_bytes, FuzzInput input)
{
    Opening *opening = opening_new();
    Call call = {0};
    bool is_whole = false;
    for (size_t at = 0; at < input.size && !is_whole; at += piece_bytes)
        is_whole = opening_read(opening, input.data + at, MIN(piece_bytes, input.size - at), &call);
    REQUIRE(!is_whole || (call.host && !strpbrk(call.host, "\r\n")));
    opening_free(opening);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!site)
        site = sample_site(true, true, DOCUMENT_MERGED);
    site_begin_load(site, 1);
    FuzzInput input = {data, size};
    uint8_t kind = fuzz_take_byte(&input);
    size_t piece_bytes = fuzz_take_byte(&input) + 1U;
    if (kind == 'o')
        read_opening(piece_bytes, input);
    else
        talk(kind, piece_bytes, input);
    return 0;
}
