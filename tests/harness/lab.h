/* The lab's commands in a scratch folder, with made-up loads. */
#pragma once

#include "base/scratch.h"
#include "fixtures.h"
#include "harness/cli/aim.h"
#include "harness/lab/checklist.h"
#include "harness/lab/original.h"
#include "harness/lab/status.h"

#define SCRIPT(name)                                                                                      \
    static void name(G_GNUC_UNUSED Load *load, G_GNUC_UNUSED ServerLog *log, G_GNUC_UNUSED guint variant, \
                     G_GNUC_UNUSED guint count)

/* A command line, with the target that it names. */
typedef struct {
    char **words;
    Arguments *arguments;
    Target *target;
    GError *error;
} Aim;

static inline void aim_clear(Aim *aim)
{
    target_free(aim->target);
    arguments_free(aim->arguments);
    g_strfreev(aim->words);
    g_clear_error(&aim->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Aim, aim_clear)

static inline Aim parse(const Command *command, const char *line)
{
    Aim aim = {0};
    g_autofree char *full = g_strconcat("x ", line, NULL);
    assert_true(g_shell_parse_argv(full, NULL, &aim.words, NULL));
    aim.arguments = arguments_parse(command->name, command->flags, (const char *const *)aim.words + 1, NULL);
    assert_non_null(aim.arguments);
    return aim;
}

static inline Aim aim_at(const char *line)
{
    Aim aim = parse(&scan_command, line);
    aim.target = aim_target(aim.arguments, &aim.error);
    return aim;
}

/* `refusal` is part of its error, or NULL if it is to succeed. */
static inline void run(const Command *command, const char *line, const char *refusal)
{
    g_auto(Aim) aim = parse(command, line);
    assert_int_equal(command->run(aim.arguments, &aim.error), refusal ? STATUS_ERROR : STATUS_DONE);
    if (refusal)
        assert_error_says(aim.error, refusal);
}

static inline void build(const char *text)
{
    scratch_write("dist/index.html", text);
}

static inline json_t *measure_with(const char *line, MeasurementOptions options, Script script)
{
    g_auto(Aim) aim = aim_at(line);
    assert_non_null(aim.target);
    guint rounds = options.rule.rounds;
    options.rule = rule_default();
    options.rule.rounds = rounds;
    g_autoptr(Measurement) measurement = measurement_new(aim.target, &options, NULL);
    assert_non_null(measurement);
    measurement->replay->trial->cores = 4;
    g_autoptr(GString) order = g_string_new(NULL);
    g_autoptr(GArray) seeds = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Play play = {.archive = aim.target->archive, .replay = measurement->replay, .order = order, .seeds = seeds};
    assert_true(play_run(&play, script));
    measurement_describe(measurement);
    g_autoptr(ParityStanding) standing = standing_read(aim.target, NULL);
    Inspection inspection = {.scope = aim_scope(aim.arguments), .against = options.against};
    assert_true(original_relate(measurement, standing, inspection, false, NULL));
    assert_true(measurement_keep(measurement, NULL));
    g_autofree char *step = measurement_next(measurement);
    json_object_set_new(measurement->result, "step", json_string(step ? step : ""));
    return json_incref(measurement->result);
}

static inline json_t *scan(const char *line, Script script)
{
    return measure_with(line, (MeasurementOptions){.pin = PIN_IF_FIRST}, script);
}

static inline bool says(const json_t *json, const char *key)
{
    return json_is_true(json_object_get(json, key));
}

static inline const char *inner_text(const json_t *json, const char *key, const char *inner)
{
    return json_text_at(json_object_get(json, key), inner);
}

static inline const json_t *check_named(const json_t *result, const char *id)
{
    const json_t *checks = json_object_get(result, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (g_strcmp0(json_text_at(json_array_get(checks, i), "id"), id) == 0)
            return json_array_get(checks, i);
    return NULL;
}

static inline void assert_check(const json_t *result, const char *id, CheckState state, const char *part)
{
    assert_contains(json_text_at(check_named(result, id), "summary"), part);
    assert_int_equal(check_state(check_named(result, id)), state);
}

static inline void assert_pinned(const char *text)
{
    g_auto(Aim) aim = aim_at("");
    g_auto(Baseline) baseline = {0};
    assert_true(baseline_read(aim.target, &baseline, NULL));
    assert_true(baseline_check_copy(&baseline, NULL));
    g_autofree char *path = g_build_filename(baseline.build, "index.html", NULL);
    assert_new_string(scratch_read(path), text);
}

/* Pins "old", and then builds "new". */
static inline void start_loop(void)
{
    build("old");
    g_autoptr(json_t) first = scan("--dist dist", script_quiet);
    assert_true(says(first, "pinned"));
    assert_true(json_is_null(json_object_get(first, "keep")));
    assert_true(json_is_null(json_object_get(first, "delta")));
    build("new");
}

G_GNUC_UNUSED SCRIPT(faster)
{
    load->lcp_ms -= 400 * variant;
}
