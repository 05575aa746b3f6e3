#include "harness/shard/share.h"

enum { BLOCK_ROUNDS = 2, USUAL_ROUNDS = 12 };

guint share_usual_rounds(Share share)
{
    guint each = share.count * BLOCK_ROUNDS;
    return MIN((USUAL_ROUNDS + each - 1) / each * each, RULE_MAX_ROUNDS);
}

/* How many of `total` things the first `shards` shards have. */
static guint taken_by(guint shards, Share share, guint total)
{
    return shards * total / share.count;
}

bool share_narrow(Share share, Sweep *sweep, GError **error)
{
    guint rounds = sweep->options.rule.rounds, total = sweep->axes ? sweep->cell_count : rounds;
    if (total < share.count)
        return error_set(error, "%u shards cannot share %u %s%s; use fewer shards, or %s", share.count, total,
                         sweep->axes ? "cell" : "round", total == 1 ? "" : "s",
                         sweep->axes ? "a larger --sweep" : "more --runs");
    if (sweep->axes) {
        for (guint i = 0; i < total; i++)
            sweep->cells[i].is_elsewhere =
                i < taken_by(share.index - 1, share, total) || i >= taken_by(share.index, share, total);
        return true;
    }
    guint unit = (rounds + 1) / BLOCK_ROUNDS >= share.count ? BLOCK_ROUNDS : 1, units = (rounds + unit - 1) / unit;
    Replay *replay = sweep->cells[0].replay;
    Rule *rule = &replay->options.rule;
    rule->first_round = unit * taken_by(share.index - 1, share, units);
    rule->rounds = MIN(unit * taken_by(share.index, share, units), rounds) - rule->first_round;
    replay->trial->rule = *rule;
    replay->options.films &= share.index == 1;
    return true;
}
