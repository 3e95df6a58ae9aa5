/* A row for each method that accounts for a part of a change. */
#include <math.h>

#include "model/core/sort.h"
#include "model/explain/places.h"
#include "views/cost/view.h"
#include "views/explain/state.h"
#include "views/method/options.h"
#include "views/page/benchmark_choice.h"

static const ExplainRow *row_of(const Page *page, RowId row)
{
    return &((const ExplainState *)page->state)->rows.items[row];
}

static const CandidateMethod *method_of(const Page *page, RowId row)
{
    return row_method(row_of(page, row), row_of(page, row)->change->method);
}

static const MethodChange *change_at(const Page *page, RowId row)
{
    return row_of(page, row)->change;
}

static const Explanation *explanation_at(const Page *page, RowId row)
{
    return &row_of(page, row)->comparison->explanation;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    for (size_t i = 0; i < ((const ExplainState *)page->state)->rows.count; i++)
        if (!filter || method_name_matches(filter, slice_of(method_of(page, i)->name),
                                           method_of(page, i)->parts))
            ARRAY_PUSH(*out, i);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return row_of(page, row)->identity;
}

static bool open_method(const Page *page, RowId row, Jump *jump)
{
    return !method_of(page, row)->is_placeholder && method_jump(jump, method_of(page, row)->name);
}

static void describe_certainty(const ExplainRow *row, Lines *out)
{
    static const char *const meanings[] = {
        [POSSIBLE] = "other causes would look the same",
        [LIKELY] = "points to this cause, without ruling out others",
        [SURE] = "the runtime's own events show this cause",
    };
    const MethodChange *change = row->change;
    lines_add_fact(out, "Evidence", "%s; the change has ", meanings[change->confidence]);
    lines_extend(out, TONE_PLAIN, change->chance < 1e-9 ? "p < 1e-9" : "p = %.1g", change->chance);
    if (change->ground == GROUND_SAME_CODE &&
        !row->comparison->explanation.audit.comparer.profiles[SIDE_BASE])
        lines_add_fact(out, "Untested",
                       "whether branches or call targets changed; `--profile pgo` records them");
}

void explain_describe_row(const ExplainRow *row, bool names_comparison, Lines *out)
{
    const Work *work = &row->comparison->explanation.table.work;
    Text text = {0};
    if (names_comparison) {
        text_printf(&text, "%s ", row->comparison->short_name);
        explain_add_change(row->comparison, &text);
        text_add(&text, ". ");
    }
    explain_add_sentence(row, &text);
    lines_add(out, TONE_PLAIN, "%s", text_str(&text));
    text_clear(&text);
    size_t kinds = 0;
    for (Spent spent = 0; spent < COUNTED_BYTES; spent++) {
        if (!(fabs(row->change->by_kind[spent]) > fabs(change_of(row->change)) / 100))
            continue;
        text_printf(&text, "%s%s %s", kinds++ ? ", " : "", explain_kind_words(spent),
                    explain_show_change(work, row->change->by_kind[spent]).text);
    }
    if (kinds > 1)
        lines_add_fact(out, "Made of", "%s", text_str(&text));
    text_free(&text);
    if (explain_remedy(row))
        lines_add(out, TONE_ACCENT, "%s", explain_remedy(row));
    lines_start_extras(out);
    describe_certainty(row, out);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    lines_add(out, TONE_STRONG, "%s", method_of(page, row)->name);
    explain_describe_row(row_of(page, row),
                         ((const ExplainState *)page->state)->comparisons.count > 1, out);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const CandidateMethod *method = method_of(page, row);
    return (Cell){
        .type = CELL_TEXT, .text = method->name, .brief = method->name + method->parts.type};
}

static Cell get_points(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_share(change_of(change_at(page, row)),
                           explanation_at(page, row)->rules.wholes[SIDE_BASE]);
    return cell_shown_as(cell, scratch, "%+.0f%%", 100 * cell.number);
}

static Cell get_share(const Page *page, RowId row, size_t side, Text *scratch)
{
    return cell_share(change_at(page, row)->amounts[side],
                      explanation_at(page, row)->rules.wholes[side]);
}

static Cell get_delta_share(const Page *page, RowId row, Text *scratch)
{
    return row_of(page, row)->comparison->is_timed
               ? get_points(page, row, scratch)
               : cell_of(CELL_SHARE, get_share(page, row, SIDE_SUBJECT, scratch).number -
                                         get_share(page, row, SIDE_BASE, scratch).number);
}

/* Without times, people see shares, and scripts null. */
static Cell amount_cell(const Work *work, double amount, Shown shown, Text *scratch)
{
    Cell cell = cell_of(CELL_NS, work->unit == PER_SAMPLE ? NAN : amount);
    text_add(scratch, shown.text);
    cell.shown = text_str(scratch);
    return cell;
}

static Cell get_amount(const Page *page, RowId row, size_t side, Text *scratch)
{
    const Work *work = &explanation_at(page, row)->table.work;
    double amount = change_at(page, row)->amounts[side];
    return amount_cell(work, amount, explain_show_amount(work, amount), scratch);
}

static Cell get_time(const Page *page, RowId row, Text *scratch)
{
    const Work *work = &explanation_at(page, row)->table.work;
    double change = change_of(change_at(page, row));
    Cell cell = amount_cell(work, change, explain_show_change(work, change), scratch);
    cell.tone = change_at(page, row)->sign > 0 ? TONE_BAD
                : work_has_unit(work)          ? TONE_GOOD
                                               : TONE_PLAIN;
    return cell;
}

static Cell get_cause(const Page *page, RowId row, Text *scratch)
{
    Why why = why_of(change_at(page, row)->ground);
    Cell cell = cell_text(why_name(why));
    cell.shown = why == WHY_TIER ? "JIT tier" : NULL;
    return cell;
}

static Cell get_confidence(const Page *page, RowId row, Text *scratch)
{
    Confidence confidence = row_of(page, row)->change->confidence;
    Cell cell = cell_text(confidence_name(confidence));
    cell.shown = confidence_level(confidence);
    cell.tone = confidence == POSSIBLE ? TONE_DOUBT : TONE_PLAIN;
    return cell;
}

static Cell get_caller(const Page *page, RowId id, Text *scratch)
{
    const ExplainRow *row = row_of(page, id);
    return cell_text(
        row->change->host == row->change->method ? NULL : row_method(row, row->change->host)->name);
}

static Cell get_inner(const Page *page, RowId id, Text *scratch)
{
    const MethodChange *change = change_at(page, id);
    CandidateId inner = change->inner != NO_ID ? change->inner : change->helper;
    return cell_text(inner == NO_ID ? NULL : row_method(row_of(page, id), inner)->name);
}

static Cell get_comparison(const Page *page, RowId row, Text *scratch)
{
    const Comparison *comparison = row_of(page, row)->comparison;
    Slice name = slice_of(comparison->short_name);
    size_t dot = slice_find_last(slice_until(name, slice_find(name, "(")), '.');
    Cell cell = cell_text(comparison->name);
    cell.shown = comparison->short_name;
    cell.brief = dot < slice_find(name, "(") ? name.data + dot + 1 : NULL;
    return cell;
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_SHARE, comparison_ratio(row_of(page, row)->comparison) - 1);
}

static Cell get_remainder(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_SHARE, comparison_remainder(row_of(page, row)->comparison));
}

FIELDS_OF(method_of)
FIELDS_OF(change_at)
FIELDS_OF(row_of)

static void add_columns(Page *page, const ExplainState *state)
{
    bool several = state->comparisons.count > 1;
    const Column columns[] = {
        {"name", "Method", get_name, .left = true, .is_name = true,
         .help = "the method responsible: your own where possible, with the library code it calls"},
        {"module", TEXT_FIELD(method_of, module)},
        {"delta_ns", "Change", get_time, .width = 9,
         .help = "Now minus Before: the time that it added or saved"},
        {"base_ns", "Before", .get_nth = get_amount, .nth = SIDE_BASE, .width = 8, .drop_rank = 4,
         .help = "its time in the baseline, per request, operation, run or second"},
        {"ns", "Now", .get_nth = get_amount, .nth = SIDE_SUBJECT, .width = 8, .drop_rank = 3,
         .help = "its time in the new trace, in the same unit"},
        {"points", .get = get_points},
        {"delta_share", .get = get_delta_share},
        {"base_share", .get_nth = get_share, .nth = SIDE_BASE},
        {"share", .get_nth = get_share, .nth = SIDE_SUBJECT},
        {"cause", "Cause", get_cause, .width = 10, .left = true,
         .help = "work: the same code does more; new: added code; JIT tier: compiled differently; "
                 "profile: other PGO data; or the kind of time that grew"},
        {"confidence", "Confidence", get_confidence, .width = 10, .left = true,
         .help = "in the cause: high, medium or low (in JSON: sure, likely, possible)"},
        {"comparison", state->comparisons.items[0]->benchmark ? "Benchmark" : "Program",
         get_comparison, .width = 18, .left = true, .audience = several ? FOR_ALL : FOR_SCRIPTS,
         .help = "the benchmark or program in which it changed"},
        {"p_value", FIELD(CELL_NUMBER, change_at, chance)},
        {"evidence", TEXT_FIELD(row_of, evidence)},
        {"caller", .get = get_caller, .left = true},
        {"inner", .get = get_inner, .left = true},
        {"file", TEXT_FIELD(row_of, line.path)},
        {"line", FIELD(CELL_COUNT, row_of, line.line), .zero_is_unknown = true},
        {"total_points", .get = get_change},
        {"remainder", .get = get_remainder},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
}

/* Slowdowns first, the worst at the top; then the gains, the best at the top. */
static int by_change(const void *context, uint32_t a, uint32_t b)
{
    Comparison *const *comparisons = context;
    double logs[2];
    for (int i = 0; i < 2; i++) {
        const Comparison *comparison = comparisons[i ? b : a];
        double ratio = comparison_ratio(comparison);
        logs[i] = comparison_has_changed(comparison) && ratio > 0 ? log(ratio) : 0;
    }
    return (logs[0] > 0) != (logs[1] > 0) ? COMPARE(logs[1], logs[0])
                                          : COMPARE(fabs(logs[1]), fabs(logs[0]));
}

static void sort_comparisons(Page *page, ExplainState *state)
{
    size_t count = state->comparisons.count;
    uint32_t *order = sort_new_ids(count, by_change, (const void *)state->comparisons.items);
    Comparison **unsorted = (Comparison **)arena_copy(
        &page->arena, (const void *)state->comparisons.items, count * sizeof(Comparison *));
    for (size_t i = 0; i < count; i++)
        state->comparisons.items[i] = unsorted[order[i]];
    free(order);
}

static void free_state(void *pointer)
{
    ExplainState *state = pointer;
    for (size_t i = 0; i < state->comparisons.count; i++)
        explanation_free(&state->comparisons.items[i]->explanation);
    ARRAY_FREE(state->comparisons);
    ARRAY_FREE(state->rows);
}

ExplainState *explain_compute(Page *page, Error *error)
{
    ExplainState *state = page_new_state(page, sizeof *state, free_state);
    if (!explain_find_comparisons(page, state, error))
        return NULL;
    if (!state->comparisons.count)
        return state;
    Comparison *first = state->comparisons.items[0];
    if (state->comparisons.count == 1 && !first->benchmark)
        first->name = first->short_name = "";
    sort_comparisons(page, state);
    Text text = {0};
    for (size_t i = 0; i < state->comparisons.count; i++) {
        Comparison *comparison = state->comparisons.items[i];
        for (size_t n = 0; n < comparison->explanation.changes.rows.count; n++) {
            ExplainRow row = {comparison, .change = &comparison->explanation.changes.rows.items[n]};
            text_clear(&text);
            explain_add_evidence(comparison, row.change, &text);
            row.evidence = arena_strdup(&page->arena, text_str(&text));
            row.line = places_hot_line(&comparison->explanation.table, row.change);
            row.place = hot_line_text(row.line, &page->arena);
            row.identity = row_method(&row, row.change->method)->name;
            if (state->comparisons.count > 1)
                row.identity =
                    arena_printf(&page->arena, "%s in %s", row.identity, comparison->name);
            ARRAY_PUSH(state->rows, row);
        }
    }
    text_free(&text);
    return state;
}

void explain_list_rows(Page *page, const ExplainState *state)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_method};
    add_columns(page, state);
    page->rows = &rows;
    page->names_methods = state->comparisons.count == 1;
    page->shows_details = true;
}

bool explain_open_tree(const Page *page, RowId id, Jump *jump, Text *message)
{
    if (id == ROOT_ROW)
        return false;
    const ExplainRow *row = row_of(page, id);
    if (row->comparison->benchmark)
        cost_jump_to_benchmark(jump, row->comparison->benchmark);
    else
        cost_jump(jump, COST_AS_TREE, NULL);
    jump->select =
        row_method(row, row->change->is_unsampled ? row->change->host : row->change->method)->name;
    return true;
}

bool explain_open_lines(const Page *page, RowId id, Jump *jump, Text *message)
{
    if (!cost_toggle_lines(page, id, jump, message))
        return false;
    bool of_waits = false;
    const Measure *measure =
        places_measure(&explanation_at(page, id)->table, change_at(page, id), &of_waits);
    if (of_waits || (measure && measure->kind == MEASURE_BLOCKED))
        query_set(&jump->query, &OPTION_COST_WAITS, "");
    else if (measure && measure_is_of_events(measure) && measure->samples.count)
        query_set(&jump->query, &OPTION_COST_MEASURE, measure_key(measure));
    return true;
}
