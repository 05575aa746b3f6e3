#include "check.h"
#include "shaper/transfer.h"

#define TEST(name) static void name(G_GNUC_UNUSED void **state)
#define SEGMENTS(count) ((uint64_t)(count)*SEGMENT_BYTES)

/* At 12 Mbit/s a packet takes 1 ms. */
TEST(slow_start_doubles_each_round_trip)
{
    g_autoptr(Link) link = link_of(12, 1000, 0, 1);
    g_autoptr(Transfer) transfer = transfer_open(link, peer_at(200), 0);
    transfer_send(transfer, SEGMENTS(70));
    link_run(link);
    static const struct {
        double ms;
        int segments;
    } rows[] = {{100.9, 0}, {101, 1}, {110, 10}, {301.9, 10}, {302, 11}, {321, 30}, {502.9, 30}, {542, 70}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_int_equal(transfer_bytes_by(transfer, rows[i].ms), SEGMENTS(rows[i].segments));
}

TEST(nothing_crosses_before_the_connection_is_set_up)
{
    g_autoptr(Link) link = link_of(12, 1000, 0, 1);
    static const FlowEvents none = {0};
    Peer peer = peer_at(100);
    Flow *flow = flow_open(link, &peer, 130 * NS_PER_MS, 1, &none, NULL);
    flow_write(flow, UP, 100);
    assert_int_equal(link_deadline_ns(link), 130 * NS_PER_MS);
}

/* How many segments of a burst at `at_ms` arrive in its first flight. */
static uint64_t first_flight(Link *link, Transfer *transfer, double at_ms)
{
    link_advance(link, (int64_t)(at_ms * 1e6));
    uint64_t before = flow_delivered_bytes(transfer->flow, DOWN);
    transfer_send(transfer, SEGMENTS(500));
    link_run(link);
    return (transfer_bytes_by(transfer, at_ms + 140) - before) / SEGMENT_BYTES;
}

TEST(the_window_grows_only_while_it_is_the_limit)
{
    g_autoptr(Link) link = link_of(1000, 1000, 0, 1);
    g_autoptr(Transfer) transfer = transfer_open(link, peer_at(100), 0);
    for (int i = 0; i < 20; i++)
        flow_set_alarm(transfer->flow, 150 * i * NS_PER_MS, SEGMENTS(2));
    assert_int_equal(first_flight(link, transfer, 3000), 10);
}

TEST(the_window_shrinks_with_idling)
{
    static const struct {
        double at_ms;
        uint64_t segments;
    } rows[] = {{350, 80}, {650, 40}, {950, 20}, {9000, 10}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Link) link = link_of(1000, 1000, 0, 1);
        g_autoptr(Transfer) transfer = transfer_open(link, peer_at(100), 0);
        transfer_send(transfer, SEGMENTS(70));
        assert_int_equal(first_flight(link, transfer, rows[i].at_ms), rows[i].segments);
    }
}

TEST(a_long_download_runs_at_the_rate_less_packet_headers)
{
    static const double rates_mbps[] = {0.4, 1.6, 9, 50, 500};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(rates_mbps); i++) {
        double mbps = rates_mbps[i / 2], seconds = MIN(2000 / mbps / 2, 60);
        uint64_t bytes = (uint64_t)(mbps * 1e6 / 8 * seconds);
        g_autoptr(Link) link = link_of(mbps, 200, 0, 1);
        Peer peer = peer_at(20);
        peer.congestion = i % 2 ? CONGESTION_BBR : CONGESTION_CUBIC;
        g_autoptr(Transfer) transfer = transfer_open(link, peer, 0);
        transfer_send(transfer, bytes);
        link_run(link);
        double took_ms = transfer_ms(transfer, bytes) - transfer_ms(transfer, bytes / 4);
        assert_near(0.75 * (double)bytes * 8e-3 / took_ms / (mbps * SEGMENT_BYTES / PACKET_BYTES), 1, 0.01);
    }
}

TEST(one_flow_waits_behind_the_queue_of_another)
{
    g_autoptr(Link) link = link_of(12, 1000, 0, 1);
    Peer eager = peer_at(20);
    eager.initial_window = 100;
    g_autoptr(Transfer) bulk = transfer_open(link, eager, 0);
    g_autoptr(Transfer) small = transfer_open(link, peer_at(20), 1);
    transfer_send(bulk, SEGMENTS(100));
    flow_set_alarm(small->flow, 5 * NS_PER_MS, SEGMENTS(1));
    link_advance(link, 5 * NS_PER_MS);
    assert_int_equal(link_queue_delay_ns(link), 96 * NS_PER_MS);
    link_run(link);
    assert_near(transfer_ms(small, 1), 100 + 1 + 10, 0.01);
}

TEST(an_upload_takes_the_uplinks_time_and_delays_acknowledgements)
{
    double download_ms[2];
    for (int uploading = 0; uploading < 2; uploading++) {
        g_autoptr(Link) link =
            link_new(&(BottleneckOptions){120, NULL, NS_PER_S, 0}, &(BottleneckOptions){1.2, NULL, NS_PER_S, 0}, 1, 0);
        g_autoptr(Transfer) transfer = transfer_open(link, peer_at(40), 0);
        flow_write(transfer->flow, UP, uploading ? SEGMENTS(10) : 0);
        transfer_send(transfer, SEGMENTS(11));
        link_run(link);
        assert_int_equal(transfer->upload_done_ns, uploading ? 120 * NS_PER_MS : 0);
        download_ms[uploading] = transfer_ms(transfer, SEGMENTS(11));
    }
    assert_near(download_ms[0], 60.2, 0.01);
    assert_near(download_ms[1], 140.1, 0.01);
}

TEST(a_full_queue_drops_and_all_behind_the_hole_waits)
{
    g_autoptr(Link) link = link_of(12, 5, 0, 1);
    g_autoptr(Transfer) transfer = transfer_open(link, peer_at(100), 0);
    transfer_send(transfer, SEGMENTS(14));
    link_run(link);
    /* Six fit. The next flight shows the loss of four, which come in the one after. */
    assert_int_equal(transfer_bytes_by(transfer, 250), SEGMENTS(6));
    assert_near(transfer_ms(transfer, SEGMENTS(14)), 256, 5);
}

TEST(the_loss_of_the_last_packets_waits_for_a_timer)
{
    g_autoptr(Link) link = link_of(12, 5, 0, 1);
    g_autoptr(Transfer) transfer = transfer_open(link, peer_at(100), 0);
    transfer_send(transfer, SEGMENTS(8));
    link_run(link);
    /* The last acknowledgement at 106 ms, a probe two round trips later, a quarter in doubt, and one for the rest. */
    assert_near(transfer_ms(transfer, SEGMENTS(8)), 490, 10);
}

TEST(random_loss_slows_cubic_far_more_than_bbr)
{
    double mbps[2];
    for (CongestionKind kind = CONGESTION_CUBIC; kind <= CONGESTION_BBR; kind++) {
        g_autoptr(Link) link = link_of(30, 200, 0.01, 7);
        Peer peer = peer_at(80);
        peer.congestion = kind;
        g_autoptr(Transfer) transfer = transfer_open(link, peer, 0);
        transfer_send(transfer, 20000000);
        link_run(link);
        mbps[kind] = 20000000 * 8e-3 / transfer_ms(transfer, 20000000);
    }
    /* Mathis et al.: 1.22 MSS / (RTT sqrt p) is 1.8 Mbit/s. */
    assert_near(mbps[CONGESTION_CUBIC], 1.9, 0.5);
    assert_true(mbps[CONGESTION_BBR] > 20);
}

TEST(a_server_commits_to_its_send_buffer_beyond_the_window)
{
    static const struct {
        uint64_t buffer_bytes;
        uint32_t grows_at;
        uint64_t committed_segments;
    } rows[] = {{3000, UINT32_MAX, 20}, {3000, 46, 20}, {3000, 0, 40}, {200000, UINT32_MAX, 150}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Link) link = link_of(12, 1000, 0, 1);
        Peer peer = peer_at(100);
        peer.send_buffer_bytes = rows[i].buffer_bytes;
        peer.buffer_grows_at = rows[i].grows_at;
        g_autoptr(Transfer) transfer = transfer_open(link, peer, 0);
        transfer_send(transfer, SEGMENTS(1000));
        assert_int_equal(flow_written_bytes(transfer->flow, DOWN), SEGMENTS(rows[i].committed_segments));
    }
}

TEST(a_job_overtakes_only_a_clearly_slower_one)
{
    g_autoptr(Link) link = link_of(1000, 1000, 0, 1);
    g_autoptr(Transfer) transfer = transfer_open(link, peer_at(20), 0);
    flow_work(transfer->flow, 50 * NS_PER_MS, 100);
    flow_work(transfer->flow, 6 * NS_PER_MS, 10);
    flow_work(transfer->flow, 0, 1);
    link_run(link);
    static const uint64_t totals[] = {10, 11, 111};
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
        assert_int_equal(g_array_index(transfer->deliveries, Delivery, i).delivered_bytes, totals[i]);
}

TEST(a_closed_flow_is_silent_but_its_packets_keep_their_place)
{
    g_autoptr(Link) link = link_of(12, 1000, 0, 1);
    g_autoptr(Transfer) cancelled = transfer_open(link, peer_at(20), 0);
    g_autoptr(Transfer) next = transfer_open(link, peer_at(20), 1);
    transfer_send(cancelled, SEGMENTS(1000));
    flow_set_alarm(cancelled->flow, NS_PER_S, 1);
    flow_close(cancelled->flow);
    transfer_send(next, SEGMENTS(1));
    link_run(link);
    assert_int_equal(cancelled->deliveries->len, 0);
    assert_near(transfer_ms(next, 1), 21, 0.01);
}

TEST(a_trace_delivers_only_at_its_times_and_loops)
{
    static const char text[] = "10\n10\n40\n100\n";
    g_autoptr(LinkTrace) trace = link_trace_parse(text, sizeof text - 1, NULL);
    g_autoptr(Link) link =
        link_new(&(BottleneckOptions){0, trace, NS_PER_S, 0}, &(BottleneckOptions){1000, NULL, NS_PER_S, 0}, 1, 0);
    g_autoptr(Transfer) transfer = transfer_open(link, peer_at(0), 0);
    transfer_send(transfer, SEGMENTS(5));
    flow_set_alarm(transfer->flow, 315 * NS_PER_MS, SEGMENTS(2)); /* chances that went unused are gone */
    link_run(link);
    static const double times_ms[] = {10, 10, 40, 100, 110, 340, 400};
    for (size_t i = 0; i < G_N_ELEMENTS(times_ms); i++)
        assert_near(transfer_ms(transfer, SEGMENTS(i + 1)), times_ms[i], 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_start_doubles_each_round_trip),
        cmocka_unit_test(nothing_crosses_before_the_connection_is_set_up),
        cmocka_unit_test(the_window_grows_only_while_it_is_the_limit),
        cmocka_unit_test(the_window_shrinks_with_idling),
        cmocka_unit_test(a_long_download_runs_at_the_rate_less_packet_headers),
        cmocka_unit_test(one_flow_waits_behind_the_queue_of_another),
        cmocka_unit_test(an_upload_takes_the_uplinks_time_and_delays_acknowledgements),
        cmocka_unit_test(a_full_queue_drops_and_all_behind_the_hole_waits),
        cmocka_unit_test(the_loss_of_the_last_packets_waits_for_a_timer),
        cmocka_unit_test(random_loss_slows_cubic_far_more_than_bbr),
        cmocka_unit_test(a_server_commits_to_its_send_buffer_beyond_the_window),
        cmocka_unit_test(a_job_overtakes_only_a_clearly_slower_one),
        cmocka_unit_test(a_closed_flow_is_silent_but_its_packets_keep_their_place),
        cmocka_unit_test(a_trace_delivers_only_at_its_times_and_loops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
