/* Recordings of a known world: a small server, written here, on the link model, as Chrome would log them. The kernel's
 * TCP is the subject of bench/. */
#include "check.h"
#include "recorder/fit.h"
#include "shaper/link.h"

#include <math.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

enum { RUNS = 3, HELLO_BYTES = 1900, CERTIFICATE_BYTES = 2500, HEADER_BYTES = 100, JITTER_US = 200 };

typedef struct {
    double mbps, uplink_mbps, rtt_ms, queue_ms, loss;
    Peer peer;
    bool late_api; /* the call's host is first reached while the images load */
} World;

typedef struct {
    WireRequest *wire;
    uint64_t unsent_bytes, pause_at_bytes;
    double server_ms, pause_ms;
    int weight, status;
    bool ready, headed;
    uint64_t link_end; /* of its request */
} Call;

typedef struct {
    uint64_t link_end;
    Call *call;
    uint32_t data_bytes;
    bool has_headers;
} Record;

typedef struct {
    Link *link;
    Flow *flow;
    GRand *random;
    Order order;
    WireLog *log;
    WireConnection *wire;
    GPtrArray *calls;
    GQueue records;
    guint calls_arrived;
    uint64_t read_bytes;
    bool greeted;
} Socket;

typedef enum { SEND, ANSWER, HELLO } Alarm;

static double now_us(const Socket *socket)
{
    return (double)link_now_ns(socket->link) / 1000;
}

static void set_alarm(Socket *socket, double at_us, Alarm alarm, guint call)
{
    flow_set_alarm(socket->flow, (int64_t)(at_us * 1000), 4 * (uint64_t)call + alarm);
}

static Call *next_call(const Socket *socket, guint *index)
{
    Call *best = NULL;
    for (guint i = 0; i < socket->calls->len; i++) {
        Call *call = socket->calls->pdata[i];
        if (call->ready &&
            (!best ||
             (best->headed && (!call->headed || (socket->order == ORDER_PRIORITY && call->weight > best->weight))))) {
            best = call;
            *index = i;
        }
    }
    return best;
}

static void produce(void *owner)
{
    Socket *socket = owner;
    guint index = 0;
    for (Call *call; flow_has_room(socket->flow) && (call = next_call(socket, &index));) {
        Record record = {.call = call, .has_headers = !call->headed};
        if (call->headed)
            record.data_bytes = (uint32_t)MIN(call->unsent_bytes - call->pause_at_bytes,
                                              flow_record_bytes(socket->flow) - FRAME_HEADER_BYTES);
        call->headed = true;
        call->unsent_bytes -= record.data_bytes;
        call->ready = call->unsent_bytes > call->pause_at_bytes;
        if (!call->ready && call->unsent_bytes) {
            call->pause_at_bytes = 0;
            set_alarm(socket, now_us(socket) + call->pause_ms * 1000, ANSWER, index);
        }
        flow_write(socket->flow, DOWN,
                   RECORD_OVERHEAD_BYTES +
                       (record.has_headers ? HEADER_BYTES : FRAME_HEADER_BYTES + record.data_bytes));
        record.link_end = flow_written_bytes(socket->flow, DOWN);
        g_queue_push_tail(&socket->records, g_memdup2(&record, sizeof record));
    }
}

static void add_chunk(GArray *chunks, double at_us, uint64_t bytes)
{
    g_array_append_val(chunks, ((WireChunk){at_us, (uint32_t)bytes}));
}

static void on_down(void *owner)
{
    Socket *socket = owner;
    GArray *reads = socket->wire->reads;
    uint64_t delivered = flow_delivered_bytes(socket->flow, DOWN);
    double last_us = reads->len ? g_array_index(reads, WireChunk, reads->len - 1).at_us : 0;
    double at_us = fmax(now_us(socket) + g_rand_double_range(socket->random, 0, JITTER_US), last_us + 2);
    add_chunk(reads, at_us, delivered - socket->read_bytes);
    socket->read_bytes = delivered;
    if (delivered == CERTIFICATE_BYTES)
        socket->wire->secure_us = at_us + 1;
    for (Record *record; (record = g_queue_peek_head(&socket->records)) && record->link_end <= delivered;) {
        WireRequest *wire = record->call->wire;
        add_chunk(socket->wire->records, at_us + 1, MAX(record->data_bytes, 1));
        if (record->has_headers) {
            wire->headers_us = at_us + 1;
            wire->status = record->call->status;
        } else {
            add_chunk(wire->data, at_us + 1, record->data_bytes);
            add_chunk(wire->decoded, at_us + 1, record->data_bytes);
        }
        wire->complete = !record->call->unsent_bytes;
        g_free(g_queue_pop_head(&socket->records));
    }
}

static void on_up(void *owner)
{
    Socket *socket = owner;
    uint64_t delivered = flow_delivered_bytes(socket->flow, UP);
    if (!socket->greeted && (socket->greeted = delivered >= HELLO_BYTES))
        flow_write(socket->flow, DOWN, CERTIFICATE_BYTES);
    for (; socket->calls_arrived < socket->calls->len; socket->calls_arrived++) {
        const Call *call = socket->calls->pdata[socket->calls_arrived];
        if (!call->link_end || call->link_end > delivered)
            break;
        set_alarm(socket, now_us(socket) + call->server_ms * 1000, ANSWER, socket->calls_arrived);
    }
}

static void on_alarm(void *owner, uint64_t argument)
{
    Socket *socket = owner;
    Call *call = argument % 4 == HELLO ? NULL : socket->calls->pdata[argument / 4];
    if (!call) {
        flow_write(socket->flow, UP, HELLO_BYTES);
    } else if (argument % 4 == SEND) {
        flow_write(socket->flow, UP, argument / 4 ? 110 : 470);
        call->link_end = flow_written_bytes(socket->flow, UP);
    } else {
        call->ready = true;
        produce(socket);
    }
}

typedef struct {
    const World *world;
    Link *link;
    Load *load;
    GPtrArray *sockets;
} Take;

static void free_socket(void *data)
{
    Socket *socket = data;
    g_rand_free(socket->random);
    g_ptr_array_unref(socket->calls);
    g_queue_clear_full(&socket->records, g_free);
    g_free(socket);
}

static void free_request(void *data)
{
    g_free(((LoadRequest *)data)->url);
    g_free(data);
}

static Take begin_run(const World *world, guint seed)
{
    int64_t queue_ns = (int64_t)(world->queue_ms * 1e6);
    Load *load = g_new0(Load, 1);
    load->wire = wire_log_new();
    load->requests = g_ptr_array_new_with_free_func(free_request);
    Link *link = link_new(&(BottleneckOptions){world->mbps, NULL, queue_ns, world->loss},
                          &(BottleneckOptions){world->uplink_mbps, NULL, queue_ns, 0}, seed, 0);
    return (Take){world, link, load, g_ptr_array_new_with_free_func(free_socket)};
}

static Socket *connect_to(Take *run, double at_ms, double rtt_ms)
{
    static const FlowEvents events = {on_down, on_up, produce, on_alarm};
    Socket *socket = g_new(Socket, 1);
    Peer peer = run->world->peer;
    peer.rtt_ns = (int64_t)(rtt_ms * 1e6);
    *socket = (Socket){.link = run->link,
                       .random = g_rand_new_with_seed(run->sockets->len),
                       .order = peer.order,
                       .log = run->load->wire,
                       .wire = wire_log_add_connection(run->load->wire),
                       .calls = g_ptr_array_new_with_free_func(g_free)};
    socket->flow = flow_open(run->link, &peer, 0, run->sockets->len, &events, socket);
    WireConnection *wire = socket->wire;
    wire->dns_us = 12000;
    wire->connect_start_us = at_ms * 1000;
    wire->hello_us = wire->connect_end_us = (at_ms + rtt_ms) * 1000;
    wire->hello_bytes = HELLO_BYTES;
    wire->tls_version = 1.3;
    wire->verify_us = 4000;
    wire->http2 = true;
    set_alarm(socket, wire->hello_us, HELLO, 0);
    g_ptr_array_add(run->sockets, socket);
    return socket;
}

/* Calls must be made in the order of their times. */
static void ask(Take *run, Socket *socket, double at_ms, const char *type, const char *url, Call call)
{
    call.wire = wire_log_add_request(socket->log, "GET", url);
    call.status = call.status ? call.status : 200;
    call.wire->connection = socket->wire;
    call.wire->stream = 2 * socket->calls->len + 1;
    call.wire->sent_us = at_ms * 1000;
    g_array_append_val(call.wire->priorities, ((WirePriority){at_ms * 1000, call.weight, 0}));
    set_alarm(socket, at_ms * 1000, SEND, socket->calls->len);
    g_ptr_array_add(socket->calls, g_memdup2(&call, sizeof call));
    LoadRequest request = {.method = "GET",
                           .url = g_strdup(url),
                           .type = (char *)type,
                           .on_network = true,
                           .is_page = !run->load->requests->len};
    g_ptr_array_add(run->load->requests, g_memdup2(&request, sizeof request));
}

static Load *end_run(Take *run, double until_ms)
{
    link_advance(run->link, (int64_t)(until_ms * 1e6));
    link_free(run->link);
    g_ptr_array_unref(run->sockets);
    return run->load;
}

enum { DOCUMENT, FIRST_IMAGE, URGENT_SCRIPT = FIRST_IMAGE + 6, API_CALL };

/* A document that pauses, six images, an urgent script behind them, and a call to a farther host while they load. */
static Load *load_the_page(const World *world, guint seed)
{
    double rtt = world->rtt_ms;
    Take run = begin_run(world, seed);
    Socket *site = connect_to(&run, 0, rtt), *api = world->late_api ? NULL : connect_to(&run, 2 * rtt + 60, rtt + 30);
    ask(&run, site, 2 * rtt + 50, "Document", "https://www.a.test/",
        (Call){.unsent_bytes = 3000, .pause_at_bytes = 2000, .server_ms = 70, .pause_ms = 150, .weight = 256});
    for (int i = FIRST_IMAGE; i < URGENT_SCRIPT; i++) {
        g_autofree char *url = g_strdup_printf("https://img.a.test/%d.png", i);
        ask(&run, site, 3 * rtt + 350, "Image", url, (Call){.unsent_bytes = 60000, .server_ms = 5, .weight = 147});
    }
    ask(&run, site, 4 * rtt + 360, "Script", "https://www.a.test/a.js",
        (Call){.unsent_bytes = 40000, .server_ms = 5, .weight = 220});
    double call_ms = 5 * rtt + 370;
    if (!api) {
        call_ms += 300;
        link_advance(run.link, (int64_t)((call_ms + rtt) * 1e6));
        double queue_ms = (double)link_queue_delay_ns(run.link) / 1e6;
        api = connect_to(&run, call_ms + rtt / 2 + queue_ms, rtt + 30);
        api->wire->connect_start_us -= queue_ms * 1000;
        call_ms += 900;
    }
    ask(&run, api, call_ms, "Fetch", "https://api.b.test/items",
        (Call){.unsent_bytes = 500, .server_ms = 120, .weight = 220});
    return end_run(&run, 60000);
}

static Load *run_the_probe(const World *world)
{
    double start_ms = 2 * world->rtt_ms + 80;
    Take run = begin_run(world, 99);
    Socket *bulk = connect_to(&run, 0, world->rtt_ms), *pings = connect_to(&run, 1, world->rtt_ms);
    for (int i = 0; i < 40; i++)
        ask(&run, bulk, start_ms, "Fetch", "https://www.a.test/a.js",
            (Call){.unsent_bytes = 1000000, .server_ms = 5, .weight = 147});
    for (int i = 0; i < 150; i++)
        ask(&run, pings, start_ms + i * 25, "Fetch", "https://www.a.test/a.js",
            (Call){.unsent_bytes = 1, .server_ms = 5, .status = 206, .weight = 220});
    return end_run(&run, 4000);
}

typedef struct {
    GPtrArray *loads;
    Load *probe;
    ServerTimes times[API_CALL + 1];
    Pause pause;
    Network *network;
    const HostGroup *site, *api;
} Result;

static Result fit_world(World world, bool probe)
{
    Result result = {.loads = g_ptr_array_new_with_free_func((GDestroyNotify)load_free),
                     .probe = run_the_probe(&world)};
    for (guint run = 0; run < RUNS; run++)
        g_ptr_array_add(result.loads, load_the_page(&world, run));
    g_autoptr(Fit) fit = fit_new(result.loads, NULL, probe ? result.probe->wire : NULL);
    for (int i = 0; i <= API_CALL; i++)
        result.times[i] = fit_server_times(fit, 0, ((Load *)result.loads->pdata[0])->requests->pdata[i]);
    if (result.times[DOCUMENT].pauses)
        result.pause = g_array_index(result.times[DOCUMENT].pauses, Pause, 0);
    result.network = fit_steal_network(fit);
    result.site = network_find_group(result.network, "www.a.test");
    result.api = network_find_group(result.network, "api.b.test");
    return result;
}

static void result_clear(Result *result)
{
    g_ptr_array_unref(result->loads);
    load_free(result->probe);
    network_free(result->network);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, result_clear)

static World world_of(double mbps, double rtt_ms, double queue_ms)
{
    return (World){mbps,
                   mbps / 3,
                   rtt_ms,
                   queue_ms,
                   0,
                   {.initial_window = 10,
                    .send_buffer_bytes = 3000,
                    .buffer_grows_at = GROWS_NEVER,
                    .record_bytes = RECORD_MOST_BYTES},
                   false};
}

TEST(a_survey_gives_the_round_trip_that_open_connections_hide)
{
    World world = world_of(9, 80, 200);
    g_autoptr(Load) load = load_the_page(&world, 0);
    for (guint i = 0; i < load->wire->connections->len; i++) {
        WireConnection *open = load->wire->connections->pdata[i];
        open->connect_start_us = open->connect_end_us = open->hello_us = open->secure_us = open->settings_trip_us = NAN;
    }
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    g_ptr_array_add(loads, load);
    g_autoptr(Network) before = fit_hosts_alone(loads);
    assert_int_equal(network_find_group(before, "api.b.test")->rtt_ms.basis, BASIS_GUESS);

    g_autoptr(WireLog) survey = wire_log_new();
    const char *const origins[] = {"https://api.b.test", "https://socket.b.test"};
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++) {
        WireRequest *request = wire_log_add_request(survey, "CONNECT", origins[i]);
        request->connection = wire_log_add_connection(survey);
        request->connection->connect_start_us = 1e6 * (double)i;
        request->sent_us = request->connection->connect_end_us = 1e6 * (double)i + 70000;
    }
    g_autoptr(Fit) fit = fit_new(loads, survey, NULL);
    g_autoptr(Network) after = fit_steal_network(fit);
    const HostGroup *api = network_find_group(after, "api.b.test"),
                    *socket = network_find_group(after, "socket.b.test");
    assert_true(api->rtt_ms.basis == BASIS_MEASURED && api->rtt_ms.value == 70 && socket->rtt_ms.value == 70);
    assert_true(api->already_open.value == 1 && api->open_connections.value == 1 && socket->already_open.value == 0);
}

TEST(the_link_and_each_hosts_round_trip_are_found)
{
    static const double rows[][3] = {{1.6, 150, 400}, {9, 80, 200}, {30, 28, 100}, {50, 200, 200}, {20, 60, 15}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(Result) result = fit_world(world_of(rows[i][0], rows[i][1], rows[i][2]), true);
        assert_near(result.network->bandwidth_mbps.value / rows[i][0], 1, 0.02);
        assert_int_equal(result.network->bandwidth_mbps.basis, BASIS_MEASURED);
        assert_near(result.network->uplink_mbps.value / (rows[i][0] / 3), 1, 0.2);
        assert_true(result.network->queue_ms.value < 1.1 * rows[i][2]);
        assert_near(result.network->loss_percent.value, 0, 0);
        assert_near(result.site->rtt_ms.value, rows[i][1], 0.5);
        assert_near(result.api->rtt_ms.value, rows[i][1] + 30, 0.5);
    }
}

TEST(hosts_that_shared_a_connection_are_one_group)
{
    g_auto(Result) result = fit_world(world_of(9, 80, 200), false);
    assert_int_equal(result.network->groups->len, 2);
    assert_ptr_equal(result.network->groups->pdata[0], result.site);
    assert_ptr_equal(network_find_group(result.network, "img.a.test"), result.site);
    assert_near(result.site->dns_ms.value, 12, 0.01);
    assert_near(result.site->handshake_bytes.value, CERTIFICATE_BYTES, 0);
    assert_near(result.site->handshake_ms.value, 4, 0.5);
    assert_near(result.site->already_open.value, 0, 0);
}

TEST(a_connect_that_queued_is_not_taken_for_a_far_host)
{
    World world = world_of(2, 80, 600);
    world.late_api = true;
    g_auto(Result) result = fit_world(world, true);
    const WireConnection *api = ((Load *)result.loads->pdata[0])->wire->connections->pdata[1];
    assert_true(api->connect_end_us - api->connect_start_us > 200000);
    assert_in_range(result.api->rtt_ms.value + 0.5, 80, 130); /* the site's own is 80, and this host's 110 */
    assert_int_equal(result.api->rtt_ms.basis, BASIS_GUESS);
    assert_near(result.api->handshake_ms.value, 4, 0.5);
}

TEST(without_the_probe_the_bandwidth_is_not_called_measured)
{
    g_auto(Result) result = fit_world(world_of(9, 80, 200), false);
    assert_int_not_equal(result.network->bandwidth_mbps.basis, BASIS_MEASURED);
    assert_near(result.network->bandwidth_mbps.value, 9, 0.5);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    network_add_warnings(result.network, warnings);
    assert_contains(warnings->pdata[0], "--bandwidth");
}

TEST(a_shallow_queue_is_told_from_random_loss)
{
    World world = world_of(20, 60, 15);
    g_auto(Result) shallow = fit_world(world, true);
    assert_int_equal(shallow.network->queue_ms.basis, BASIS_MEASURED);
    assert_near(shallow.network->queue_ms.value, 15, 4);
    world.queue_ms = 200;
    world.loss = 0.01;
    g_auto(Result) lossy = fit_world(world, true);
    assert_int_not_equal(lossy.network->queue_ms.basis, BASIS_MEASURED);
    assert_near(lossy.network->loss_percent.value, 1, 0.6);
    assert_near(lossy.network->bandwidth_mbps.value, 20, 2);
}

TEST(how_the_server_sends_is_found)
{
    static const Peer peers[] = {
        {0, 10, CONGESTION_CUBIC, ORDER_PRIORITY, 3000, GROWS_NEVER, 1426, GROWS_NEVER},
        {0, 32, CONGESTION_CUBIC, ORDER_PRIORITY, 3000, GROWS_NEVER, 16384, 0},
        {0, 10, CONGESTION_CUBIC, ORDER_ARRIVAL, 3000, GROWS_NEVER, 16384, 0},
        {0, 10, CONGESTION_BBR, ORDER_PRIORITY, 3000, GROWS_NEVER, 4096, 100000},
        {0, 20, CONGESTION_CUBIC, ORDER_PRIORITY, 16 << 10, GROWS_NEVER, 16384, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(peers); i++) {
        World world = world_of(20, 80, 200);
        world.peer = peers[i];
        g_auto(Result) result = fit_world(world, true);
        Peer found = host_group_peer(result.site);
        assert_int_equal(found.initial_window, peers[i].initial_window);
        assert_int_equal(found.congestion, peers[i].congestion);
        assert_int_equal(found.order <= ORDER_FIRST_PRIORITY, peers[i].order == ORDER_PRIORITY);
        if (peers[i].order == ORDER_PRIORITY) /* in order of arrival, the buffer changes nothing */
            assert_near(found.send_buffer_bytes, peers[i].send_buffer_bytes, RECORD_MOST_BYTES);
        assert_int_equal(found.record_bytes, peers[i].record_bytes);
        assert_int_equal(result.site->order.basis, BASIS_MEASURED);
        assert_int_equal(result.api->order.basis, BASIS_GUESS);
    }
}

TEST(server_times_are_freed_of_the_networks)
{
    g_auto(Result) result = fit_world(world_of(3, 80, 400), true);
    assert_near(result.times[DOCUMENT].server_ms, 70, 2);
    assert_int_equal(result.pause.offset_bytes, 1000);
    assert_near(result.pause.at_ms, 150, 5);
    assert_true(result.times[FIRST_IMAGE].idle);
    assert_false(result.times[URGENT_SCRIPT].idle);
    for (int i = FIRST_IMAGE; i <= URGENT_SCRIPT; i++)
        assert_near(result.times[i].server_ms, 5, 5);
    assert_int_equal(result.times[URGENT_SCRIPT].encoded_bytes, 40000);
    /* It waited in the queue behind the images for about as long again. */
    assert_false(result.times[API_CALL].idle);
    assert_near(result.times[API_CALL].server_ms, 120, 15);
    assert_null(result.times[API_CALL].pauses);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_survey_gives_the_round_trip_that_open_connections_hide),
        cmocka_unit_test(the_link_and_each_hosts_round_trip_are_found),
        cmocka_unit_test(hosts_that_shared_a_connection_are_one_group),
        cmocka_unit_test(a_connect_that_queued_is_not_taken_for_a_far_host),
        cmocka_unit_test(without_the_probe_the_bandwidth_is_not_called_measured),
        cmocka_unit_test(a_shallow_queue_is_told_from_random_loss),
        cmocka_unit_test(how_the_server_sends_is_found),
        cmocka_unit_test(server_times_are_freed_of_the_networks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
