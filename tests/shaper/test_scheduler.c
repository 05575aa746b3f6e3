#include "check.h"
#include "shaper/scheduler.h"

/* Streams are letters. A script's steps: "a3" adds a at urgency 3; "a=1" changes it; a letter after either is the
 * parent. All are then made ready, last first, and each sends two frames. */
static char *run(Order order, const char *script)
{
    static char letters[] = "abcdef";
    Scheduler scheduler = {.order = order};
    Turn turns[sizeof letters];
    int count = 0, frames[sizeof letters] = {0};
    g_auto(GStrv) steps = g_strsplit(script, " ", -1);
    for (char **step = steps; *step; step++) {
        bool change = (*step)[1] == '=';
        const char *rest = *step + (change ? 2 : 1);
        Turn *parent = rest[1] ? &turns[rest[1] - 'a'] : NULL;
        if (change)
            scheduler_change(&scheduler, &turns[**step - 'a'], *rest - '0', parent);
        else
            scheduler_add(&scheduler, &turns[**step - 'a'], &letters[count++], *rest - '0', parent);
    }
    assert_null(scheduler_next(&scheduler));
    while (count-- > 0)
        scheduler_set_ready(&scheduler, &turns[count], true);
    GString *sent = g_string_new(NULL);
    for (const char *letter; (letter = scheduler_next(&scheduler));) {
        g_string_append_c(sent, *letter);
        if (++frames[*letter - 'a'] == 2)
            scheduler_remove(&scheduler, &turns[*letter - 'a']);
        else
            scheduler_sent(&scheduler, &turns[*letter - 'a'], 1000);
    }
    return g_string_free(sent, FALSE);
}

static void streams_go_in_the_servers_order(G_GNUC_UNUSED void **state)
{
    static const struct {
        Order order;
        const char *script, *sent;
    } rows[] = {
        {ORDER_PRIORITY, "a3 b1 c3 d1", "bbddaacc"},
        {ORDER_PRIORITY, "a3 b3a c3b c=1", "ccaabb"},
        {ORDER_PRIORITY, "a1 b1a c3b a=4c", "bbccaa"},
        {ORDER_PRIORITY, "a3 b3a c3b d3c d=1b", "aabbddcc"}, /* a and b were raised without a frame */
        {ORDER_PRIORITY, "a3 b3a c3b b=3", "aabbcc"},
        {ORDER_FIRST_PRIORITY, "a3 b3a c1 b=0", "ccaabb"},
        {ORDER_ARRIVAL, "a0 b1 c3 a=0", "ccbbaa"},
        {ORDER_INTERLEAVED, "a0 b1 c3", "cbacba"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *sent = run(rows[i].order, rows[i].script);
        assert_string_equal(sent, rows[i].sent);
    }
}

static void nginx_gives_each_stream_a_share_of_a_large_buffer(G_GNUC_UNUSED void **state)
{
    static const struct {
        int frames_per_round;
        const char *sent;
    } rows[] = {{1, "aaaaaa"}, {3, "aabaab"}, {6, "aabbaa"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Scheduler scheduler = {.order = ORDER_FIRST_PRIORITY};
        Turn turns[2];
        for (int t = 0; t < 2; t++) {
            scheduler_add(&scheduler, &turns[t], &turns[t], t, NULL);
            scheduler_set_ready(&scheduler, &turns[t], true);
        }
        for (int frame = 0; frame < 6; frame++) {
            Turn *turn = scheduler_next(&scheduler);
            assert_int_equal('a' + turn->urgency, rows[i].sent[frame]);
            scheduler_sent(&scheduler, turn, SCHEDULER_SHARE_BYTES / 2);
            if ((frame + 1) % rows[i].frames_per_round == 0)
                scheduler_end_round(&scheduler);
        }
    }
}

static void chromes_weights_are_its_urgencies(G_GNUC_UNUSED void **state)
{
    static const int weights[] = {256, 220, 183, 147, 110};
    for (int urgency = 0; urgency < (int)G_N_ELEMENTS(weights); urgency++)
        assert_int_equal(scheduler_urgency_of_weight(weights[urgency]), urgency);
    assert_int_equal(scheduler_urgency_of_weight(1), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_go_in_the_servers_order),
        cmocka_unit_test(nginx_gives_each_stream_a_share_of_a_large_buffer),
        cmocka_unit_test(chromes_weights_are_its_urgencies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
