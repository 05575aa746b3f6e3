/* Shards, one in each section. Whatever merges must conclude, and give each kind of report. */
#include "harness/html/html.h"
#include "harness/report/next.h"
#include "harness/report/remedies.h"
#include "harness/report/report.h"
#include "harness/report/sweep.h"
#include "harness/shard/merge.h"
#include "support/fuzz.h"

static void describe(const Replay *replay)
{
    g_autoptr(json_t) next = next_for_replay(replay, "reprise replay");
    remedies_add(next, replay, "reprise replay");
    g_autoptr(json_t) json = report_replay_json(replay, next), pictures = html_pictures_of_replay(replay);
    g_autoptr(Text) text = text_new(false);
    report_replay_text(text, replay, next);
    REQUIRE(json && pictures && g_utf8_validate(text->out->str, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FuzzInput input = {data, size};
    g_autoptr(GPtrArray) shards = g_ptr_array_new_with_free_func((GDestroyNotify)shard_free);
    g_autoptr(GError) error = NULL;
    do {
        g_autoptr(GBytes) file = fuzz_take_bytes(&input);
        Shard *shard = shard_parse(file, "shard.json", &error);
        fuzz_require_outcome(shard, error);
        if (!shard)
            return 0;
        g_ptr_array_add(shards, shard);
    } while (input.size);
    const Shard *whole = merge_shards(shards, &error);
    fuzz_require_outcome(whole, error);
    if (!whole)
        return 0;
    Sweep *sweep = whole->sweep;
    sweep_conclude(sweep);
    for (guint i = 0; i < sweep->cell_count; i++)
        if (!sweep->cells[i].failure)
            describe(sweep->cells[i].replay);
    if (sweep->axes) {
        g_autoptr(json_t) json = report_sweep_json(sweep, "reprise replay");
        g_autoptr(Text) text = text_new(false);
        REQUIRE(json);
        report_sweep_text(text, sweep, json_object_get(json, "next"));
    }
    return 0;
}
