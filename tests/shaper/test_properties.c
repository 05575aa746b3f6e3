/* Random links, servers and traffic, from fixed seeds. */
#include "check.h"
#include "shaper/transfer.h"

#include <math.h>

enum { SEEDS = 300, FLOWS = 4 };

typedef struct {
    Link *link;
    double mbps, loss;
    Transfer *transfers[FLOWS];
    uint64_t down_bytes[FLOWS], up_bytes[FLOWS];
} World;

static double log_uniform(GRand *random, double least, double most)
{
    return exp(g_rand_double_range(random, log(least), log(most)));
}

static World world_make(guint32 seed, uint64_t link_seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    World world = {.mbps = log_uniform(random, 0.4, 500)};
    world.loss = g_rand_boolean(random) ? log_uniform(random, 0.001, 0.3) : 0;
    world.link = link_of(world.mbps, log_uniform(random, 1, 1000), world.loss, link_seed);
    double rtt_ms = seed % 10 ? log_uniform(random, 0.1, 600) : 0;
    for (int f = 0; f < FLOWS; f++) {
        Peer peer = peer_at(rtt_ms);
        peer.congestion = g_rand_boolean(random) ? CONGESTION_BBR : CONGESTION_CUBIC;
        peer.initial_window = (uint32_t)g_rand_int_range(random, 1, 50);
        peer.buffer_grows_at = (uint32_t)g_rand_int_range(random, 0, 100);
        Transfer *transfer = world.transfers[f] = transfer_open(world.link, peer, (uint64_t)f);
        flow_write(transfer->flow, UP, world.up_bytes[f] = (uint64_t)log_uniform(random, 1, 50000));
        for (int burst = 0; burst < 5; burst++) {
            uint64_t bytes = (uint64_t)log_uniform(random, 1, 400000);
            world.down_bytes[f] += bytes;
            flow_set_alarm(transfer->flow, g_rand_int_range(random, 0, 2000) * NS_PER_MS, bytes);
        }
    }
    return world;
}

static void world_clear(World *world)
{
    for (int f = 0; f < FLOWS; f++)
        transfer_free(world->transfers[f]);
    link_free(world->link);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

static const Delivery *delivery_at(const Transfer *transfer, guint index)
{
    return &g_array_index(transfer->deliveries, Delivery, index);
}

static void every_byte_arrives_once_and_in_order(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_make(seed, seed);
        link_run(world.link);
        for (int f = 0; f < FLOWS; f++) {
            const Transfer *transfer = world.transfers[f];
            assert_int_equal(flow_delivered_bytes(transfer->flow, DOWN), world.down_bytes[f]);
            assert_int_equal(flow_delivered_bytes(transfer->flow, UP), world.up_bytes[f]);
            for (guint i = 1; i < transfer->deliveries->len; i++) {
                assert_true(delivery_at(transfer, i)->delivered_bytes > delivery_at(transfer, i - 1)->delivered_bytes);
                assert_true(delivery_at(transfer, i)->at_ns >= delivery_at(transfer, i - 1)->at_ns);
            }
        }
    }
}

/* Bytes that wait behind a hole are released together, so for flows the bound is on all that has come since the start.
 */
static void flows_together_never_exceed_the_rate(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_make(seed, seed);
        while (link_deadline_ns(world.link) != TIME_NEVER) {
            link_advance(world.link, link_deadline_ns(world.link));
            double bytes = 0;
            for (int f = 0; f < FLOWS; f++)
                bytes += (double)flow_delivered_bytes(world.transfers[f]->flow, DOWN);
            assert_true(bytes * PACKET_BYTES / SEGMENT_BYTES <= world.mbps * (double)link_now_ns(world.link) / 8e3);
        }
    }
}

static void packets_never_leave_closer_than_the_rate_allows(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        double mbps = log_uniform(random, 0.4, 500), packet_ns = 8e3 * PACKET_BYTES / mbps;
        Bottleneck bottleneck = bottleneck_make(&(BottleneckOptions){mbps, NULL, (int64_t)(10 * packet_ns), 0}, 0);
        int64_t now_ns = 0, last_ns = 0;
        guint drops = 0;
        for (int i = 0; i < 500; i++) {
            now_ns += (int64_t)(packet_ns * (i % 100 ? g_rand_double(random) / 2 : 30));
            uint32_t bytes = (uint32_t)g_rand_int_range(random, PACKET_HEADER_BYTES, PACKET_BYTES + 1);
            int64_t leaves_ns = bottleneck_send(&bottleneck, now_ns, bytes);
            drops += leaves_ns == TIME_NEVER;
            if (leaves_ns == TIME_NEVER)
                continue;
            assert_true((double)(leaves_ns - MAX(last_ns, now_ns)) >= bytes * 8e3 / mbps);
            assert_true((double)(leaves_ns - now_ns) <= 11 * packet_ns + 1);
            last_ns = leaves_ns;
        }
        assert_true(drops > 0);
    }
}

static bool same_schedule(const World *a, const World *b)
{
    for (int f = 0; f < FLOWS; f++) {
        const GArray *left = a->transfers[f]->deliveries, *right = b->transfers[f]->deliveries;
        if (left->len != right->len || memcmp(left->data, right->data, left->len * sizeof(Delivery)) != 0)
            return false;
    }
    return true;
}

static void one_seed_gives_one_schedule_however_the_clock_is_read(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < SEEDS / 3; seed++) {
        g_auto(World) exact = world_make(seed, seed);
        g_auto(World) late = world_make(seed, seed);
        g_auto(World) other = world_make(seed, seed + 1);
        link_run(exact.link);
        link_run(other.link);
        while (link_deadline_ns(late.link) != TIME_NEVER)
            link_advance(late.link, link_deadline_ns(late.link) + 37 * NS_PER_MS);
        assert_true(same_schedule(&exact, &late));
        if (exact.loss > 0.05 || exact.loss == 0)
            assert_int_equal(same_schedule(&exact, &other), exact.loss == 0);
    }
}

static void waking_only_when_asked_delays_no_whole_write(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Link) link = link_of(log_uniform(random, 1, 200), log_uniform(random, 1, 300), seed % 2 * 0.05, seed);
        g_autoptr(Transfer) transfer = transfer_open(link, peer_at(log_uniform(random, 1, 300)), 0);
        const uint64_t write_bytes = 10 * SEGMENT_BYTES, writes = 20;
        transfer_send(transfer, writes * write_bytes);
        for (uint64_t seen = 0; seen < writes;) {
            assert_true(link_wake_ns(link) != TIME_NEVER);
            link_advance(link, link_wake_ns(link));
            for (; seen < flow_delivered_bytes(transfer->flow, DOWN) / write_bytes; seen++)
                assert_near(transfer_ms(transfer, (seen + 1) * write_bytes), (double)link_now_ns(link) / 1e6, 1e-6);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_arrives_once_and_in_order),
        cmocka_unit_test(flows_together_never_exceed_the_rate),
        cmocka_unit_test(packets_never_leave_closer_than_the_rate_allows),
        cmocka_unit_test(one_seed_gives_one_schedule_however_the_clock_is_read),
        cmocka_unit_test(waking_only_when_asked_delays_no_whole_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
