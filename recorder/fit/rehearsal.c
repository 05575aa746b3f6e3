#include "recorder/fit/rehearsal.h"

#include "shaper/link.h"
#include "shaper/scheduler.h"

#include <math.h>

/* Usual sizes on the wire, for what the wire log does not count. */
enum { FIRST_REQUEST_BYTES = 470, REQUEST_BYTES = 110, PRIORITY_BYTES = 36, FINISHED_BYTES = 156, HEADERS_BYTES = 100 };

typedef struct Line Line;

typedef struct {
    Exchange *exchange;
    Turn turn;
    bool has_turn;
    uint64_t unsent_bytes, held_bytes; /* the second are released after the last pause */
} Stream;

/* Something that the browser sends and the server acts on; or, from ANSWER on, something that only falls due. */
typedef struct {
    enum { HELLO, FINISHED, REQUEST, PRIORITY, ANSWER, RELEASE, CONNECT } kind;
    uint64_t bytes, link_end;
    Stream *stream;
    const WirePriority *priority;
} Message;

/* A frame on its way down: headers count as arrived with the first byte of their record, data with the last. */
typedef struct {
    uint64_t link_offset;
    Exchange *exchange;
    uint32_t data_bytes;
} Frame;

/* A connection. */
struct Line {
    Link *link;
    Flow *flow;
    double origin_us, mbps;
    bool is_plain;
    Exchange *opener;
    const HostGroup *group;
    Scheduler scheduler;
    GPtrArray *streams;  /* owned */
    GHashTable *by_id;   /* HTTP/2 stream id -> Stream * */
    GPtrArray *messages; /* owned; an alarm's argument is an index */
    GQueue going_up;     /* Message * */
    GQueue answered;     /* Stream * whose headers are to go */
    GArray *frames;
    guint frames_arrived;
    uint64_t arrived_bytes;
};

/* Returns the argument of its alarm. */
static uint64_t keep(Line *line, Message message)
{
    g_ptr_array_add(line->messages, g_memdup2(&message, sizeof message));
    return line->messages->len - 1;
}

static void plan(Line *line, double at_us, Message message)
{
    flow_set_alarm(line->flow, (int64_t)((at_us - line->origin_us) * 1000), keep(line, message));
}

static void update(Line *line, Stream *stream)
{
    scheduler_set_ready(&line->scheduler, &stream->turn, stream->unsent_bytes > 0);
    stream->has_turn = stream->unsent_bytes || stream->held_bytes;
    if (!stream->has_turn)
        scheduler_remove(&line->scheduler, &stream->turn);
}

static uint64_t overhead_bytes(const Line *line)
{
    return line->is_plain ? 0 : RECORD_OVERHEAD_BYTES;
}

/* Fills one record as the server does, and returns its plaintext's size. */
static uint64_t fill_record(Line *line)
{
    uint64_t start = flow_written_bytes(line->flow, DOWN), used = 0;
    uint64_t capacity = line->is_plain ? PLAIN_RECORD_BYTES : flow_record_bytes(line->flow);
    guint first_head = line->frames->len;
    for (Stream *stream; used < capacity && (stream = g_queue_pop_head(&line->answered));) {
        const LoadRequest *page = stream->exchange->page;
        used += page && page->header_bytes ? page->header_bytes : HEADERS_BYTES;
        g_array_append_val(line->frames, ((Frame){start + 1, stream->exchange, 0}));
        const GArray *pauses = stream->exchange->pauses;
        if (stream->held_bytes)
            flow_work(line->flow, (int64_t)(g_array_index(pauses, Pause, pauses->len - 1).at_ms * 1e6),
                      keep(line, (Message){.kind = RELEASE, .stream = stream}));
        update(line, stream);
    }
    guint first_at_end =
        line->opener->observation->sees_whole_records && !line->is_plain ? first_head : line->frames->len;
    for (Stream *stream; used + FRAME_HEADER_BYTES < capacity && (stream = scheduler_next(&line->scheduler));) {
        uint64_t bytes = MIN(stream->unsent_bytes, capacity - used - FRAME_HEADER_BYTES);
        used += FRAME_HEADER_BYTES + bytes;
        g_array_append_val(line->frames, ((Frame){0, stream->exchange, (uint32_t)bytes}));
        stream->unsent_bytes -= bytes;
        scheduler_sent(&line->scheduler, &stream->turn, bytes);
        update(line, stream);
    }
    for (guint i = first_at_end; i < line->frames->len; i++)
        g_array_index(line->frames, Frame, i).link_offset = start + used + overhead_bytes(line);
    return used;
}

static void produce(void *owner)
{
    Line *line = owner;
    for (uint64_t bytes; flow_has_room(line->flow) && (bytes = fill_record(line));)
        flow_write(line->flow, DOWN, bytes + overhead_bytes(line));
    scheduler_end_round(&line->scheduler);
}

static void act_on(Line *line, const Message *message)
{
    Stream *stream = message->stream;
    const WirePriority *priority = message->priority;
    int urgency = priority ? scheduler_urgency_of_weight(priority->weight) : URGENCY_USUAL;
    Stream *parent = priority ? g_hash_table_lookup(line->by_id, GUINT_TO_POINTER(priority->parent_stream)) : NULL;
    Turn *parent_turn = parent && parent->has_turn ? &parent->turn : NULL;
    if (message->kind == HELLO) {
        flow_write(line->flow, DOWN, (uint64_t)line->group->handshake_bytes.value);
    } else if (message->kind == FINISHED) {
        for (int i = 0; i < (int)line->group->greeting_segments.value; i++)
            flow_write(line->flow, DOWN, GREETING_SEGMENT_BYTES);
    } else if (message->kind == REQUEST) {
        scheduler_add(&line->scheduler, &stream->turn, stream, urgency, parent_turn);
        stream->has_turn = true;
        flow_work(line->flow, (int64_t)(stream->exchange->server_us * 1000),
                  keep(line, (Message){.kind = ANSWER, .stream = stream}));
    } else if (stream->has_turn) {
        scheduler_change(&line->scheduler, &stream->turn, urgency, parent_turn);
    }
}

static void on_alarm(void *owner, uint64_t index)
{
    Line *line = owner;
    Message *message = line->messages->pdata[index];
    Stream *stream = message->stream;
    if (message->kind == CONNECT) {
        line->opener->model_connect_queue_us = (double)link_queue_delay_ns(line->link) / 1000;
    } else if (message->kind == ANSWER) {
        g_queue_push_tail(&line->answered, stream);
        produce(line);
    } else if (message->kind == RELEASE) {
        stream->unsent_bytes += stream->held_bytes;
        stream->held_bytes = 0;
        update(line, stream);
        produce(line);
    } else {
        flow_write(line->flow, UP, message->bytes);
        message->link_end = flow_written_bytes(line->flow, UP);
        g_queue_push_tail(&line->going_up, message);
    }
}

static void on_delivered_up(void *owner)
{
    Line *line = owner;
    for (const Message *message;
         (message = g_queue_peek_head(&line->going_up)) && message->link_end <= flow_delivered_bytes(line->flow, UP);)
        act_on(line, g_queue_pop_head(&line->going_up));
}

static void on_delivered_down(void *owner)
{
    Line *line = owner;
    double now_us = line->origin_us + (double)link_now_ns(line->link) / 1000;
    double packet_bytes = (double)MIN(flow_delivered_bytes(line->flow, DOWN) - line->arrived_bytes, SEGMENT_BYTES);
    line->arrived_bytes = flow_delivered_bytes(line->flow, DOWN);
    for (; line->frames_arrived < line->frames->len; line->frames_arrived++) {
        const Frame *frame = &g_array_index(line->frames, Frame, line->frames_arrived);
        if (frame->link_offset > flow_delivered_bytes(line->flow, DOWN))
            break;
        if (frame->data_bytes)
            g_array_append_val(frame->exchange->model_data, ((WireChunk){now_us, frame->data_bytes}));
        else if (line->opener->observation->sees_whole_records)
            frame->exchange->model_first_byte_us = now_us;
        else /* as if its packet had been as long as the real one */
            frame->exchange->model_first_byte_us =
                now_us + 8 * (frame->exchange->first_packet_bytes - packet_bytes) / line->mbps;
    }
}

static Line *open_line(Link *link, double origin_us, const Network *network, Exchange *opener)
{
    static const FlowEvents events = {on_delivered_down, on_delivered_up, produce, on_alarm};
    Line *line = g_new(Line, 1);
    *line = (Line){.link = link,
                   .origin_us = origin_us,
                   .mbps = network->bandwidth_mbps.value,
                   .is_plain = g_str_has_prefix(opener->wire->url, "http:"),
                   .opener = opener,
                   .group = opener->group,
                   .streams = g_ptr_array_new_with_free_func(g_free),
                   .by_id = g_hash_table_new(NULL, NULL),
                   .messages = g_ptr_array_new_with_free_func(g_free),
                   .frames = g_array_new(FALSE, FALSE, sizeof(Frame))};
    Peer peer = host_group_peer(opener->group);
    line->scheduler.order = peer.order;
    line->flow = flow_open(link, &peer, 0, 0, &events, line);
    const WireConnection *connection = opener->wire->connection;
    if (!isnan(connection->connect_start_us))
        plan(line, connection->connect_start_us + fmin(opener->group->rtt_ms.value, network_rtt_ms(network)) * 1000 / 2,
             (Message){.kind = CONNECT});
    if (!isnan(connection->hello_us + connection->secure_us)) {
        plan(line, connection->hello_us, (Message){.kind = HELLO, .bytes = connection->hello_bytes});
        plan(line, connection->secure_us, (Message){.kind = FINISHED, .bytes = FINISHED_BYTES});
    }
    return line;
}

static void add_stream(Line *line, Exchange *exchange)
{
    const WireRequest *request = exchange->wire;
    exchange->model_first_byte_us = NAN;
    g_array_set_size(exchange->model_data, 0);
    if (isnan(request->headers_us) && !exchange->whole_bytes)
        return;
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){.exchange = exchange,
                       .unsent_bytes = exchange->whole_bytes - exchange->held_bytes,
                       .held_bytes = exchange->held_bytes};
    uint64_t request_bytes =
        request->upload_bytes + (line->streams->len && request->stream ? REQUEST_BYTES : FIRST_REQUEST_BYTES);
    const WirePriority *priorities = (const WirePriority *)(void *)request->priorities->data;
    plan(line, request->sent_us,
         (Message){REQUEST, request_bytes, 0, stream, request->priorities->len ? priorities : NULL});
    for (guint i = 1; i < request->priorities->len; i++)
        plan(line, priorities[i].at_us, (Message){PRIORITY, PRIORITY_BYTES, 0, stream, &priorities[i]});
    g_ptr_array_add(line->streams, stream);
    if (request->stream)
        g_hash_table_insert(line->by_id, GUINT_TO_POINTER(request->stream), stream);
}

static void free_line(void *data)
{
    Line *line = data;
    g_ptr_array_unref(line->streams);
    g_hash_table_unref(line->by_id);
    g_ptr_array_unref(line->messages);
    g_queue_clear(&line->going_up);
    g_queue_clear(&line->answered);
    g_array_unref(line->frames);
    g_free(line);
}

void rehearse(const Network *network, const Observation *observation, double until_us)
{
    if (!observation->openers->len)
        return;
    double origin_us = INFINITY;
    for (guint i = 0; i < observation->openers->len; i++) {
        const WireRequest *request = ((Exchange *)observation->openers->pdata[i])->wire;
        origin_us = fmin(origin_us, fmin(request->sent_us, request->connection->hello_us));
    }
    int64_t queue_ns = (int64_t)(network_queue_ms(network) * 1e6);
    g_autoptr(Link) link = link_new(&(BottleneckOptions){network->bandwidth_mbps.value, NULL, queue_ns, 0},
                                    &(BottleneckOptions){network->uplink_mbps.value, NULL, queue_ns, 0}, 0, 0);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(NULL, NULL, NULL, free_line);
    for (guint i = 0; i < observation->exchanges->len; i++) {
        Exchange *exchange = observation->exchanges->pdata[i];
        Line *line = g_hash_table_lookup(lines, exchange->wire->connection);
        if (!line)
            g_hash_table_insert(lines, exchange->wire->connection,
                                line = open_line(link, origin_us, network, exchange));
        add_stream(line, exchange);
    }
    link_advance(link, (int64_t)CLAMP((until_us - origin_us) * 1000, 0, 3600e9));
}
