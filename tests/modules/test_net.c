/* Dominators and cuts, against brute force on seeded random graphs. */
#include "check.h"
#include "modules/graph/net.h"

enum { FOLLOWED = 1, PASSED_OVER = 2, MAX_NODES = 40 };

static guint below(GRand *random, guint limit)
{
    return (guint)g_rand_int_range(random, 0, (gint32)limit);
}

static Net *random_net(GRand *random, guint node_count)
{
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(Arc));
    for (guint left = below(random, 4 * node_count); left; left--) {
        Arc arc = {below(random, node_count), below(random, node_count), below(random, 8) ? FOLLOWED : PASSED_OVER};
        g_array_append_val(arcs, arc);
    }
    return net_new(node_count, 0, arcs);
}

/* The nodes that can be reached without `absent`, and without the arcs that are `gone`, as bits. */
static uint64_t reached(const Net *net, guint absent, const bool *gone)
{
    uint64_t nodes = absent != 0;
    for (guint round = 0; round < net->node_count; round++) {
        for (guint i = 0; i < net->arcs->len; i++) {
            const Arc *arc = net_arc(net, i);
            if (arc->kind == FOLLOWED && (nodes >> arc->from & 1) && arc->to != absent && !(gone && gone[i]))
                nodes |= UINT64_C(1) << arc->to;
        }
    }
    return nodes;
}

static void test_a_node_retains_what_is_lost_without_it(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t bits[MAX_NODES];
    for (guint node = 0; node < MAX_NODES; node++)
        bits[node] = UINT64_C(1) << node;
    for (int trial = 0; trial < 600; trial++) {
        g_autoptr(Net) net = random_net(random, 1 + below(random, MAX_NODES));
        g_autofree uint64_t *retained = g_memdup2(bits, sizeof bits);
        net_retain(net, FOLLOWED, &retained, 1);
        g_autofree guint *before = net_reach(net, FOLLOWED, NULL, NULL);
        uint64_t all = reached(net, NET_NONE, NULL);
        for (guint node = 0; node < net->node_count; node++) {
            assert_int_equal(retained[node], all & ~reached(net, node, NULL));
            assert_int_equal(before[node] != NET_NONE, all >> node & 1);
        }
    }
}

static uint64_t cost_into(const Net *net, const uint64_t *costs, guint side)
{
    uint64_t cost = 0;
    for (guint i = 0; i < net->arcs->len; i++)
        cost += !(side >> net_arc(net, i)->from & 1) && (side >> net_arc(net, i)->to & 1) ? costs[i] : 0;
    return cost;
}

static void test_a_cut_is_the_cheapest_and_the_nearest_to_the_sink(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 1500; trial++) {
        guint sink = 1 + (guint)trial % 9;
        g_autoptr(Net) net = random_net(random, sink + 1);
        uint64_t costs[MAX_NODES] = {0};
        for (guint i = 0; i < net->arcs->len; i++)
            costs[i] = net_arc(net, i)->kind == PASSED_OVER ? 0 : below(random, 4) ? 1 : 50;
        /* Of the sets of nodes with the sink and without the start, the cheapest all contain the nearest. */
        uint64_t least = UINT64_MAX;
        guint nearest = 0;
        for (guint side = 1U << sink; side < 2U << sink; side += 2) {
            uint64_t cost = cost_into(net, costs, side);
            nearest = cost < least ? side : cost == least ? nearest & side : nearest;
            least = MIN(least, cost);
        }
        g_autoptr(GArray) cut = net_cut(net, costs, sink);
        bool gone[MAX_NODES] = {0};
        uint64_t cost = 0;
        for (guint i = 0; i < cut->len; i++) {
            guint index = g_array_index(cut, guint, i);
            gone[index] = true;
            cost += costs[index];
            assert_true(nearest >> net_arc(net, index)->to & 1);
        }
        assert_int_equal(cost, least);
        assert_false(reached(net, NET_NONE, gone) >> sink & 1);
    }
}

static void test_a_long_chain_needs_no_stack(void **state)
{
    (void)state;
    enum { LENGTH = 200000 };
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(Arc));
    g_autofree uint64_t *ones = g_new(uint64_t, 2 * LENGTH);
    for (guint node = 0; node < LENGTH; node++) {
        Arc both[] = {{node, node + 1, FOLLOWED}, {LENGTH, node, FOLLOWED}};
        g_array_append_vals(arcs, both, 2);
        ones[node] = ones[LENGTH + node] = 1;
    }
    g_autoptr(Net) net = net_new(LENGTH + 1, 0, arcs);
    g_autofree uint64_t *retained = g_memdup2(ones, (LENGTH + 1) * sizeof *ones);
    net_retain(net, FOLLOWED, &retained, 1);
    assert_int_equal(retained[1], LENGTH);
    g_autoptr(GArray) cut = net_cut(net, ones, LENGTH);
    assert_int_equal(cut->len, 1);
    assert_int_equal(net_arc(net, g_array_index(cut, guint, 0))->from, LENGTH - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_node_retains_what_is_lost_without_it),
        cmocka_unit_test(test_a_cut_is_the_cheapest_and_the_nearest_to_the_sink),
        cmocka_unit_test(test_a_long_chain_needs_no_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
