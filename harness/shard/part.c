#include "harness/shard/part.h"

#include "archives/fields.h"
#include "harness/pairing/rounds.h"
#include "harness/shard/sample_json.h"

enum { MOST_VOID_LOADS = RULE_MAX_ROUNDS * (LOAD_ATTEMPTS + ROUNDS_DISTURBED_ATTEMPTS) };

static const Field cell_fields[] = {
    FIELD("error", Cell, failure, FIELD_TEXT),
    {0},
};

static const Field replay_fields[] = {
    FIELD("cpuScore", Replay, cpu_score, FIELD_DOUBLE, .most = 1e12),
    {0},
};

G_STATIC_ASSERT(sizeof(Stop) == sizeof(uint32_t));

static const Field trial_fields[] = {
    FIELD("stop", Trial, stop, FIELD_UINT32, .required = true, .most = STOP_INVALID),
    FIELD("cores", Trial, cores, FIELD_UINT32, .required = true, .least = 1, .most = 1e6),
    FIELD("disturbedLoads", Trial, disturbed_loads, FIELD_UINT32, .required = true, .most = 1e6),
    FIELD("invalidReasons", Trial, invalid_reasons, FIELD_TEXTS, .required = true),
    FIELD("warnings", Trial, warnings, FIELD_TEXTS, .required = true),
    {0},
};

static const Field void_fields[] = {
    FIELD("round", VoidLoad, round, FIELD_UINT32, .required = true, .least = 1, .most = RULE_MAX_ROUNDS),
    FIELD("reason", VoidLoad, reason, FIELD_TEXT, .required = true),
    {0},
};

static json_t *build_to_json(const Trial *trial, const Variant *variant)
{
    json_t *samples = json_array(), *void_loads = json_array();
    for (guint i = 0; i < variant->samples->len; i++)
        json_array_append_new(samples, sample_to_json(variant_sample(variant, i)));
    for (guint i = 0; i < trial->void_loads->len; i++)
        if (((const VoidLoad *)trial->void_loads->pdata[i])->variant == variant)
            json_array_append_new(void_loads, fields_write_object(trial->void_loads->pdata[i], void_fields));
    return json_pack("{so so}", "voidLoads", void_loads, "samples", samples);
}

json_t *part_to_json(const Cell *cell)
{
    json_t *json = fields_write_object(cell, cell_fields);
    if (cell->failure)
        return json;
    const Trial *trial = cell->replay->trial;
    json_t *builds = json_array();
    for (guint i = 0; i < trial->variants->len; i++)
        json_array_append_new(builds, build_to_json(trial, trial->variants->pdata[i]));
    fields_write(json, cell->replay, replay_fields);
    json_object_set_new(fields_write(json, trial, trial_fields), "builds", builds);
    return json;
}

typedef struct {
    Trial *trial;
    guint builds;     /* that have been read */
    Variant *variant; /* the one that is being read */
} Reading;

static bool read_void_load(const json_t *item, void *data, GError **error)
{
    const Reading *reading = data;
    VoidLoad *load = g_new0(VoidLoad, 1);
    load->variant = reading->variant;
    g_ptr_array_add(reading->trial->void_loads, load);
    return fields_read(item, load, void_fields, error);
}

static bool read_sample(const json_t *item, void *data, GError **error)
{
    const Reading *reading = data;
    Sample *sample = sample_from_json(item, error);
    if (!sample)
        return false;
    g_ptr_array_add(reading->variant->samples, sample);
    guint round = reading->trial->rule.first_round + reading->variant->samples->len;
    return sample->round == round || error_set(error, " must be of round %u", round);
}

static bool read_build(const json_t *item, void *data, GError **error)
{
    Reading *reading = data;
    reading->variant = reading->trial->variants->pdata[reading->builds++];
    return fields_read_list(item, "voidLoads", MOST_VOID_LOADS, read_void_load, reading, error) &&
           fields_read_list(item, "samples", RULE_MAX_ROUNDS, read_sample, reading, error);
}

static int by_round(const void *left, const void *right)
{
    return (int)(*(VoidLoad *const *)left)->round - (int)(*(VoidLoad *const *)right)->round;
}

bool part_read(const json_t *json, Cell *cell, GError **error)
{
    Trial *trial = cell->replay->trial;
    if (!fields_read(json, cell, cell_fields, error))
        return false;
    if (cell->failure)
        return true;
    if (!fields_read(json, cell->replay, replay_fields, error) || !fields_read(json, trial, trial_fields, error) ||
        !fields_read_list(json, "builds", trial->variants->len, read_build, &(Reading){.trial = trial}, error))
        return false;
    g_ptr_array_sort(trial->void_loads, by_round);
    guint rounds = trial->rule.rounds ? trial->rule.rounds : MAX(trial_rounds(trial), 1);
    for (guint i = 0; i < trial->variants->len; i++)
        if (((const Variant *)trial->variants->pdata[i])->samples->len != rounds)
            return error_set(error, ".builds[%u] must have %u sample%s", i, rounds, rounds == 1 ? "" : "s");
    return true;
}
