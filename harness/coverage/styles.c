#include "harness/coverage/leads.h"
#include "harness/lab/check.h"
#include "modules/coverage/sheet.h"

enum { UNUSED_OPEN_BYTES = 50000 };

typedef struct {
    uint64_t total_bytes;
    uint64_t bytes[RULE_STATE_COUNT];
} Usage;

static void usage_add(Usage *sum, const Usage *more)
{
    sum->total_bytes += more->total_bytes;
    for (RuleState state = 0; state < RULE_STATE_COUNT; state++)
        sum->bytes[state] += more->bytes[state];
}

static json_t *usage_to_json(json_t *object, const Usage *usage)
{
    json_int_t total = (json_int_t)usage->total_bytes, used = (json_int_t)usage->bytes[RULE_USED];
    json_int_t unused = (json_int_t)usage->bytes[RULE_UNUSED], waiting = (json_int_t)usage->bytes[RULE_CONDITIONAL];
    json_object_update_new(object,
                           json_pack("{sI sI sI sI sI}", "totalBytes", total, "usedBytes", used, "unusedBytes", unused,
                                     "conditionalBytes", waiting, "otherBytes", total - used - unused - waiting));
    return object;
}

static GArray *judge(const Loaded *loaded)
{
    g_autoptr(GArray) used = g_array_new(false, false, sizeof(uint32_t));
    bool is_idle = true;
    for (guint i = 0; i < loaded->files->len; i++) {
        const CoverageFile *file = loaded->files->pdata[i];
        is_idle &= file->is_idle || file->is_prefetch;
        for (guint j = 0; j < file->used->len; j++) {
            uint32_t byte = rows_byte_at(loaded->chunk, file, g_array_index(file->used, uint32_t, j));
            g_array_append_val(used, byte);
        }
    }
    return sheet_judge(g_bytes_get_data(loaded->chunk->text, NULL), loaded->chunk->size_bytes, used, is_idle);
}

/* Adds a row to `sources` for each part of the sheet, if it has a map. */
static Usage count_sheet(const Loaded *loaded, json_t *sources)
{
    const Chunk *chunk = loaded->chunk;
    size_t parts = chunk->sources->len + 1;
    g_autofree uint64_t *counts = g_new0(uint64_t, parts * RULE_STATE_COUNT);
    g_autoptr(GArray) rules = judge(loaded);
    for (guint i = 0; i < rules->len; i++) {
        const SheetRule *rule = &g_array_index(rules, SheetRule, i);
        chunk_count(chunk, rule->range.start, rule->range.end, counts + parts * rule->state);
    }
    Usage sum = {0};
    for (size_t i = 0; i < parts; i++) {
        const ChunkSource *part = i + 1 < parts ? &g_array_index(chunk->sources, ChunkSource, i) : NULL;
        Usage usage = {.total_bytes = part ? part->size_bytes : chunk->unmapped_bytes};
        for (RuleState state = 0; state < RULE_STATE_COUNT; state++)
            usage.bytes[state] = counts[parts * state + i];
        usage_add(&sum, &usage);
        if (parts == 1 || !usage.total_bytes)
            continue;
        g_autofree char *unmapped = g_strdup_printf("(unmapped in %s)", loaded->name);
        json_t *row =
            json_pack("{so so so}", "source", json_from_text(part ? part->source->name : unmapped), "sheet",
                      json_from_text(loaded->name), "package", json_from_text(part ? part->source->package : NULL));
        json_array_append_new(sources, usage_to_json(row, &usage));
    }
    return sum;
}

void leads_add_styles(json_t *result, const Rows *rows, const char *paint)
{
    json_t *sheets = json_array(), *sources = json_array();
    Usage own = {0};
    uint64_t early_bytes = 0, worst_bytes = 0;
    const char *worst = NULL;
    for (guint i = 0; i < rows->sheets->len; i++) {
        const Loaded *loaded = rows->sheets->pdata[i];
        Usage usage = count_sheet(loaded, sources);
        bool is_early = rows_came_before(rows, loaded);
        json_t *sheet = json_pack("{so sb sb ss}", "file", json_from_text(loaded->name), "ofBuild", loaded->is_own,
                                  "beforePaint", is_early, "map", map_state_key(loaded->chunk->map_state));
        json_array_append_new(sheets, usage_to_json(sheet, &usage));
        if (loaded->is_own)
            usage_add(&own, &usage);
        uint64_t unused_bytes = loaded->is_own && is_early ? usage.bytes[RULE_UNUSED] : 0;
        early_bytes += unused_bytes;
        worst = unused_bytes > worst_bytes ? loaded->name : worst;
        worst_bytes = MAX(worst_bytes, unused_bytes);
    }
    leads_sort(sheets, "unusedBytes");
    leads_sort(sources, "unusedBytes");
    json_t *css = usage_to_json(json_object(), &own);
    json_object_update_new(css, json_pack("{so so}", "sheets", sheets, "sources", sources));
    json_object_set_new(result, "css", css);
    if (early_bytes >= UNUSED_OPEN_BYTES)
        check_add(
            result, "unused-css", CHECK_OPEN,
            "Split the sheet by route, or purge it; other pages, and menus that were closed, may need these rules",
            "%.1f kB of the CSS that is fetched before %s matches nothing; most is in %s", in_kb(early_bytes), paint,
            worst);
    else
        check_add(result, "unused-css", CHECK_CLEAR, NULL,
                  "%.1f kB of the CSS that is fetched before %s matches nothing", in_kb(early_bytes), paint);
}
