#include "harness/sweep/sweep.h"

#include "base/budget.h"
#include "base/interrupt.h"
#include "base/log.h"

static Cell new_cell(ReplayOptions options, const char *network, double cpu)
{
    if (axes_is_preset(network))
        conditions_apply_preset(&options.conditions, network, NULL);
    options.cpu_slowdown = cpu;
    options.calibrate &= g_str_equal(network, AXES_RECORDED) && cpu == 1;
    return (Cell){network, cpu, g_strdup_printf("%s at %gx", network, cpu), .replay = replay_new(&options)};
}

Sweep *sweep_new(const ReplayOptions *options, Axes *axes)
{
    Sweep *sweep = g_new(Sweep, 1);
    guint count = axes ? axes->networks->len * axes->cpus->len : 1;
    *sweep = (Sweep){*options, axes, g_new(Cell, count), count};
    for (guint i = 0; i < count; i++)
        sweep->cells[i] = axes ? new_cell(*options, axes->networks->pdata[i / axes->cpus->len],
                                          g_array_index(axes->cpus, double, i % axes->cpus->len))
                               : (Cell){.cpu = options->cpu_slowdown, .replay = replay_new(options)};
    return sweep;
}

void sweep_free(Sweep *sweep)
{
    if (!sweep)
        return;
    for (guint i = 0; i < sweep->cell_count; i++) {
        g_free(sweep->cells[i].name);
        g_free(sweep->cells[i].failure);
        replay_free(sweep->cells[i].replay);
    }
    g_free(sweep->cells);
    axes_free(sweep->axes);
    g_free(sweep);
}

void sweep_add_variant(Sweep *sweep, const char *name, const char *dist)
{
    for (guint i = 0; i < sweep->cell_count; i++)
        trial_add_variant(sweep->cells[i].replay->trial, name, dist);
}

const GPtrArray *sweep_variants(const Sweep *sweep)
{
    return sweep->cells[0].replay->trial->variants;
}

static bool has_loads(const Trial *trial)
{
    return trial_rounds(trial) || trial->void_loads->len;
}

bool sweep_measure(Sweep *sweep, Measurer *measure, GError **error)
{
    g_autoptr(GError) first_failure = NULL;
    bool has_result = false;
    for (guint i = 0; i < sweep->cell_count; i++) {
        Cell *cell = &sweep->cells[i];
        if (cell->is_elsewhere)
            continue;
        if (cell->name)
            log_line("Cell %u of %u: %s", i + 1, sweep->cell_count, cell->name);
        g_autoptr(GError) failure = NULL;
        if (measure(cell->replay, &failure)) {
            has_result = true;
            continue;
        }
        if (!interrupt_check(error))
            return false;
        /* No load came to anything, so the fault is in the input and not in the cell. */
        if (!has_result && !first_failure && !has_loads(cell->replay->trial)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        cell->failure = g_strdup(failure->message);
        if (cell->name)
            log_line("The cell %s failed: %s", cell->name, cell->failure);
        if (!first_failure)
            first_failure = g_steal_pointer(&failure);
    }
    if (!has_result)
        g_propagate_error(error, g_steal_pointer(&first_failure));
    return has_result;
}

void sweep_conclude(Sweep *sweep)
{
    for (guint i = 0; i < sweep->cell_count; i++)
        if (!sweep->cells[i].failure)
            replay_conclude(sweep->cells[i].replay);
}

Verdict cell_verdict(const Cell *cell, guint variant)
{
    const Variant *candidate = cell->replay->trial->variants->pdata[variant];
    return cell->failure ? VERDICT_INCONCLUSIVE : candidate->comparison.verdict;
}

bool cell_is_fcp_only(const Cell *cell, guint variant)
{
    Verdict verdict = cell_verdict(cell, variant);
    FigureChange lcp = ((const Variant *)cell->replay->trial->variants->pdata[variant])->comparison.evidence.lcp;
    return (verdict == VERDICT_FASTER || verdict == VERDICT_SLOWER) && ABS(lcp.paired.mean) <= lcp.threshold_ms;
}

/* Along `count` cells that are `step` apart. */
static void add_changes(GArray *changes, guint variant, const Cell *cells, size_t count, size_t step)
{
    Change change = {.variant = variant};
    for (size_t i = 0; i < count; i++) {
        change.to = &cells[i * step];
        if (cell_verdict(change.to, variant) == VERDICT_INCONCLUSIVE)
            continue;
        if (change.from && (cell_verdict(change.from, variant) != cell_verdict(change.to, variant) ||
                            cell_is_fcp_only(change.from, variant) != cell_is_fcp_only(change.to, variant)))
            g_array_append_val(changes, change);
        change.from = change.to;
    }
}

GArray *sweep_changes(const Sweep *sweep)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    size_t rows = sweep->axes->networks->len, columns = sweep->axes->cpus->len;
    for (guint variant = 1; variant < sweep_variants(sweep)->len; variant++) {
        for (size_t column = 0; column < columns; column++)
            add_changes(changes, variant, &sweep->cells[column], rows, columns);
        for (size_t row = 0; row < rows; row++)
            add_changes(changes, variant, &sweep->cells[row * columns], columns, 1);
    }
    return changes;
}

/* Each of the cells' warnings once, or each of their reasons to be invalid. */
static GPtrArray *gather(const Sweep *sweep, bool warnings)
{
    g_autoptr(GHashTable) places =
        g_hash_table_new_full(text_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    guint measured = 0;
    for (const Cell *cell = sweep->cells; cell < sweep->cells + sweep->cell_count; cell++) {
        const GPtrArray *own = warnings ? cell->replay->trial->warnings : cell->replay->trial->invalid_reasons;
        measured += !cell->failure;
        for (guint i = 0; !cell->failure && i < own->len; i++) {
            GPtrArray *names = g_hash_table_lookup(places, own->pdata[i]);
            if (!names) {
                names = g_ptr_array_new();
                g_hash_table_insert(places, own->pdata[i], names);
                g_ptr_array_add(order, own->pdata[i]);
            }
            if (!g_ptr_array_find(names, cell->name, NULL))
                g_ptr_array_add(names, cell->name);
        }
    }
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < order->len; i++) {
        GPtrArray *names = g_hash_table_lookup(places, order->pdata[i]);
        bool is_everywhere = names->len == measured;
        g_ptr_array_add(names, NULL);
        g_autofree char *where = g_strjoinv(", ", (char **)names->pdata);
        g_ptr_array_add(lines,
                        is_everywhere ? g_strdup(order->pdata[i]) : g_strconcat(where, ": ", order->pdata[i], NULL));
    }
    return lines;
}

GPtrArray *sweep_invalid_reasons(const Sweep *sweep)
{
    GPtrArray *lines = gather(sweep, false);
    for (guint i = 0; i < sweep->cell_count; i++)
        if (sweep->cells[i].failure)
            g_ptr_array_add(lines, g_strdup_printf("%s failed: %s", sweep->cells[i].name, sweep->cells[i].failure));
    return lines;
}

GPtrArray *sweep_warnings(const Sweep *sweep)
{
    GPtrArray *lines = gather(sweep, true);
    const char *rating = sweep->options.rating;
    if (sweep->axes->networks->len > 1 && rating && !g_str_equal(rating, "4g"))
        g_ptr_array_add(lines, g_strdup_printf("Chrome is told that every network is %s, and so holds requests back on "
                                               "the fast ones too; --ect 4g lifts that",
                                               rating));
    return lines;
}
