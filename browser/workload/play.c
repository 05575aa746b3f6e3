#include "browser/workload/play.h"

#include "base/log.h"
#include "browser/workload/elements.h"
#include "browser/workload/input.h"
#include "browser/workload/reading.h"
#include "browser/workload/scrolling.h"

#include <math.h>

/* One phase, as it is played. */
typedef struct {
    const Phase *phase;
    Probe *probe;
    Playing *playing;
    Scrolling scrolling;
    guint step;           /* the last that sent input or failed, from 1; 0 before the first */
    double input_ms;      /* when the last input ended */
    double resting_share; /* how busy the page was before it */
} Act;

void playing_free(Playing *playing)
{
    if (!playing)
        return;
    g_clear_pointer(&playing->phases, g_array_unref);
    g_clear_pointer(&playing->passwords, g_ptr_array_unref);
    g_free(playing->rejection);
    g_free(playing);
}

void player_clear(Player *player)
{
    g_clear_pointer(&player->playing, playing_free);
}

static bool sends_input(const Step *step)
{
    return step->kind != STEP_WAIT && step->kind != STEP_PAUSE && step->kind != STEP_ASSERT;
}

static bool scrolls(const Step *step)
{
    return step->kind == STEP_SCROLL || step->kind == STEP_REVERSE || step->kind == STEP_JUMP;
}

static bool play_step(Act *act, const Step *step, GError **error)
{
    if (scrolls(step))
        return scrolling_play(&act->scrolling, step, error);
    for (guint i = 0; i < step->times; i++)
        if (!elements_play(act->probe, step, act->playing->passwords, error))
            return false;
    return (step->kind != STEP_KEY && step->kind != STEP_TYPE) || scrolling_follow_keys(&act->scrolling, error);
}

static bool play_steps(Act *act, GError **error)
{
    for (guint i = 0; i < act->phase->steps->len; i++) {
        const Step *step = &g_array_index(act->phase->steps, Step, i);
        if (sends_input(step) && !scrolls(step) && !scrolling_release(&act->scrolling, error))
            return false;
        bool played = play_step(act, step, error);
        if (!played || sends_input(step))
            act->step = i + 1;
        if (sends_input(step))
            act->input_ms = devtools_now_ms();
        if (!played)
            return false;
    }
    return true;
}

static bool play_and_read(Act *act, GError **error)
{
    Probe *probe = act->probe;
    Totals before, after;
    double filled_percent;
    if (!probe_run(probe, "beginPhase", NULL, error) || !totals_read(probe, &before, error) ||
        !play_steps(act, error) || !probe_run(probe, "endFrames", NULL, error) ||
        !totals_read_when_done(probe, act->input_ms, act->resting_share, &after, error) ||
        !probe_run(probe, "endPhase", NULL, error) || !input_await_screen(probe, error))
        return false;
    g_autoptr(json_t) noted = probe_call(probe, "readPhase", NULL, error);
    if (!noted || !scrolling_release(&act->scrolling, error) ||
        !scrolling_read_fill(&act->scrolling, &filled_percent, error))
        return false;
    PhaseReading reading = reading_from(noted, &before, &after);
    reading.filled_percent = filled_percent;
    reading.scrolled_px = act->scrolling.scrolled_px;
    if (act->scrolling.stand.height > 0)
        reading.height_px = act->scrolling.stand.height;
    g_array_append_val(act->playing->phases, reading);
    return true;
}

/* Takes `cause`, and says where it came. A rejection is kept, and is no failure. */
static bool account_for(const Act *act, GError *cause, GError **error)
{
    g_autoptr(GError) taken = cause;
    g_autoptr(GString) place = g_string_new(NULL);
    g_string_printf(place, "phase \"%s\"", act->phase->name);
    if (act->step)
        g_string_append_printf(place, ", step %u (%s)", act->step,
                               step_kind_name(g_array_index(act->phase->steps, Step, act->step - 1).kind));
    g_autofree char *whole = g_strconcat(place->str, ": ", taken->message, NULL);
    g_autofree char *valid = g_utf8_make_valid(whole, -1), *words = log_printable(valid);
    if (taken->domain == PROBE_REJECTION) {
        act->playing->rejection = g_steal_pointer(&words);
        return true;
    }
    bool is_of_page = taken->code == ERROR_INVALID_LOAD;
    g_set_error_literal(error, taken->domain, taken->code, is_of_page ? words : taken->message);
    return false;
}

static bool play_phase(Player *player, Probe *probe, guint index, GError **error)
{
    const Phase *phase = &g_array_index(player->workload->phases, Phase, index);
    Act act = {.phase = phase,
               .probe = probe,
               .playing = player->playing,
               .scrolling = {.probe = probe, .height_may_change = phase->height_may_change || !phase->is_measured}};
    GError *cause = NULL;
    probe->may_leave = true;
    Totals before, after;
    if (!totals_read(probe, &before, &cause) || !probe_run(probe, "rest", NULL, &cause) ||
        !totals_read(probe, &after, &cause))
        return account_for(&act, cause, error);
    act.resting_share = totals_busy_share(&before, &after);
    probe->may_leave = !phase->is_measured;
    return (!player->before_phase || player->before_phase(player->data, probe->tab, index, error)) &&
           (play_and_read(&act, &cause) || account_for(&act, cause, error)) &&
           (!player->after_phase || player->after_phase(player->data, probe->tab, index, error));
}

static bool play(void *data, Tab *tab, GError **error)
{
    Player *player = data;
    player_clear(player);
    Playing *playing = player->playing = g_new(Playing, 1);
    *playing = (Playing){.phases = g_array_new(false, false, sizeof(PhaseReading)),
                         .passwords = g_ptr_array_new_with_free_func(g_free),
                         .spare_cores = NAN};
    g_array_set_clear_func(playing->phases, reading_clear);
    if (!tab_run(tab, "Performance.enable", NULL, error))
        return false;
    g_autoptr(Probe) probe = probe_open(tab);
    CpuReading at_start = browser_read_cpu(tab->context->browser);
    guint all = player->workload->phases->len, phases = player->phases ? MIN(player->phases, all) : all;
    for (guint i = 0; i < phases && !playing->rejection; i++)
        if (!play_phase(player, probe, i, error))
            return false;
    CpuReading at_end = browser_read_cpu(tab->context->browser);
    playing->spare_cores = cpu_spare_cores(&at_start, &at_end);
    return true;
}

Instrument player_instrument(Player *player)
{
    return (Instrument){.use = play, .data = player};
}
