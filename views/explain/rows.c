/* A row for each method that accounts for a part of a change. */
#include <math.h>

#include "model/core/sort.h"
#include "views/cost/view.h"
#include "views/explain/state.h"
#include "views/method/options.h"
#include "views/page/benchmark_choice.h"

static const ExplainRow *row_of(const Page *page, RowId row)
{
    return &((const ExplainState *)page->state)->rows.items[row];
}

static const Suspect *method_of(const Page *page, RowId row)
{
    return row_suspect(row_of(page, row), row_of(page, row)->blame->method);
}

static const Difference *difference_of(const Page *page, RowId row)
{
    return &row_of(page, row)->blame->difference;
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
    return method_jump(jump, method_of(page, row)->name);
}

static void describe_certainty(const ExplainRow *row, Lines *out)
{
    static const char *const meanings[] = {
        [POSSIBLE] = "other causes would look the same",
        [LIKELY] = "the evidence points to it, and does not rule out all else",
        [SURE] = "the runtime's own records show it",
    };
    const Explanation *explanation = &row->contest->explanation;
    lines_add_fact(out, "Cause", "%s, %s: %s", why_name(why_of(row->blame->ground)),
                   confidence_name(row->blame->confidence), meanings[row->blame->confidence]);
    bool is_by_elimination =
        row->blame->ground == GROUND_SAME_CODE || row->blame->ground == GROUND_SPREAD;
    if (is_by_elimination && !explanation->audit.comparer.profiles[SIDE_BASE])
        lines_add_fact(out, "Untested",
                       "its branches and receivers; record with --profile pgo too");
}

void explain_describe_row(const ExplainRow *row, Lines *out)
{
    const Difference *difference = &row->blame->difference;
    const Explanation *explanation = &row->contest->explanation;
    Text text = {0};
    if (*row->contest->name) {
        text_printf(&text, "%s ", row->contest->short_name);
        explain_add_change(row->contest, &text);
        text_add(&text, ". ");
    }
    explain_add_sentence(row, &text);
    lines_add(out, TONE_PLAIN, "%s", text_str(&text));
    text_free(&text);
    describe_certainty(row, out);
    double chance = difference_chance(difference, &explanation->yardstick);
    lines_add_fact(out, "Share", "%s of %s before, %s of %s now; ",
                   show_share(difference->shares[SIDE_BASE]).text,
                   show_counted(round(explanation->ledger.count[SIDE_BASE]), "sample").text,
                   show_share(difference->shares[SIDE_SUBJECT]).text,
                   show_count(round(explanation->ledger.count[SIDE_SUBJECT])).text);
    lines_extend(out, TONE_PLAIN, chance < 1e-9 ? "p < 1e-9" : "p = %.1g", chance);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    lines_add(out, TONE_STRONG, "%s", method_of(page, row)->name);
    explain_describe_row(row_of(page, row), out);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const Suspect *method = method_of(page, row);
    return (Cell){
        .type = CELL_TEXT, .text = method->name, .brief = method->name + method->parts.type};
}

static Cell get_points(const Page *page, RowId row, Text *scratch)
{
    double points = difference_of(page, row)->points;
    text_add(scratch, explain_show_points(points).text);
    return (Cell){CELL_SHARE, row_of(page, row)->blame->sign > 0 ? TONE_BAD : TONE_GOOD, points,
                  .shown = text_str(scratch)};
}

static Cell get_delta_share(const Page *page, RowId row, Text *scratch)
{
    const Difference *difference = difference_of(page, row);
    return cell_of(CELL_SHARE,
                   row_of(page, row)->contest->is_timed
                       ? difference->points
                       : difference->shares[SIDE_SUBJECT] - difference->shares[SIDE_BASE]);
}

static Cell get_time(const Page *page, RowId row, Text *scratch)
{
    const Contest *contest = row_of(page, row)->contest;
    Cell cell = cell_of(
        CELL_NS, contest->is_timed ? difference_of(page, row)->points * contest->base_ns : NAN);
    return cell_shown_as(cell, scratch, "%c%s", cell.number < 0 ? '-' : '+',
                         show_duration(fabs(cell.number)).text);
}

static Cell get_cause(const Page *page, RowId row, Text *scratch)
{
    return cell_text(why_name(why_of(row_of(page, row)->blame->ground)));
}

static Cell get_confidence(const Page *page, RowId row, Text *scratch)
{
    Confidence confidence = row_of(page, row)->blame->confidence;
    Cell cell = cell_text(confidence_name(confidence));
    cell.tone = confidence == POSSIBLE ? TONE_DOUBT : TONE_PLAIN;
    return cell;
}

static Cell get_chance(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_NUMBER,
                   difference_chance(difference_of(page, row),
                                     &row_of(page, row)->contest->explanation.yardstick));
}

static Cell get_caller(const Page *page, RowId id, Text *scratch)
{
    const ExplainRow *row = row_of(page, id);
    return cell_text(
        row->blame->host == row->blame->method ? NULL : row_suspect(row, row->blame->host)->name);
}

static Cell get_inner(const Page *page, RowId id, Text *scratch)
{
    const ExplainRow *row = row_of(page, id);
    return cell_text(row->blame->inner == NO_ID ? NULL : row_suspect(row, row->blame->inner)->name);
}

static Cell get_contest(const Page *page, RowId row, Text *scratch)
{
    const Contest *contest = row_of(page, row)->contest;
    Slice name = slice_of(contest->short_name);
    size_t dot = slice_find_last(slice_until(name, slice_find(name, "(")), '.');
    Cell cell = cell_text(contest->name);
    cell.shown = contest->short_name;
    cell.brief = dot < slice_find(name, "(") ? name.data + dot + 1 : NULL;
    return cell;
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_SHARE, row_of(page, row)->contest->explanation.yardstick.ratio - 1);
}

static Cell get_remainder(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_SHARE, row_of(page, row)->contest->explanation.remainder);
}

FIELDS_OF(method_of)
FIELDS_OF(difference_of)
FIELDS_OF(row_of)

static void add_columns(Page *page, const ExplainState *state)
{
    bool several = state->contests.count > 1;
    bool timed = false;
    for (size_t i = 0; i < state->rows.count; i++)
        timed |= state->rows.items[i].contest->is_timed;
    const Column columns[] = {
        {"name", "Method", get_name, .left = true, .is_name = true},
        {"module", TEXT_FIELD(method_of, module)},
        {"points", "Points", get_points, .width = 6,
         .help = "its change, in percent of the base's whole time"},
        {"delta_ns", "Time", get_time, .width = 9, .drop_rank = 1,
         .audience = timed ? FOR_ALL : FOR_SCRIPTS, .help = "its change in one operation"},
        {"delta_share", .get = get_delta_share},
        {"base_share", "Before", FIELD(CELL_SHARE, difference_of, shares[SIDE_BASE]), .width = 6,
         .drop_rank = 4, .help = "its share of the base's samples"},
        {"share", "Now", FIELD(CELL_SHARE, difference_of, shares[SIDE_SUBJECT]), .width = 6,
         .drop_rank = 3},
        {"cause", "Cause", get_cause, .width = 7, .left = true,
         .help = "tier, profile, work, new or unknown"},
        {"confidence", "How sure", get_confidence, .width = 8, .left = true,
         .help = "of the cause: sure, likely or possible"},
        {"comparison", "In", get_contest, .width = 18, .left = true,
         .audience = several ? FOR_ALL : FOR_SCRIPTS, .help = "the benchmark or program"},
        {"p_value", .get = get_chance},
        {"evidence", TEXT_FIELD(row_of, evidence)},
        {"caller", .get = get_caller, .left = true},
        {"inner", .get = get_inner, .left = true},
        {"total_points", .get = get_change},
        {"remainder", .get = get_remainder},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
}

/* Slowdowns first, the worst at the top; then the gains, the best at the top. */
static int by_change(const void *context, uint32_t a, uint32_t b)
{
    Contest *const *contests = context;
    double logs[2];
    for (int i = 0; i < 2; i++) {
        const Contest *contest = contests[i ? b : a];
        logs[i] = !contest_has_changed(contest)
                      ? 0
                      : log(contest->is_timed ? contest->timing.ratio
                                              : contest->explanation.yardstick.ratio);
    }
    return (logs[0] > 0) != (logs[1] > 0) ? COMPARE(logs[1], logs[0])
                                          : COMPARE(fabs(logs[1]), fabs(logs[0]));
}

static void sort_contests(Page *page, ExplainState *state)
{
    size_t count = state->contests.count;
    uint32_t *order = sort_new_ids(count, by_change, (const void *)state->contests.items);
    Contest **unsorted = (Contest **)arena_copy(&page->arena, (const void *)state->contests.items,
                                                count * sizeof(Contest *));
    for (size_t i = 0; i < count; i++)
        state->contests.items[i] = unsorted[order[i]];
    free(order);
}

static void free_state(void *pointer)
{
    ExplainState *state = pointer;
    for (size_t i = 0; i < state->contests.count; i++)
        explanation_free(&state->contests.items[i]->explanation);
    ARRAY_FREE(state->contests);
    ARRAY_FREE(state->rows);
}

ExplainState *explain_compute(Page *page, Error *error)
{
    ExplainState *state = page_new_state(page, sizeof *state, free_state);
    if (!explain_find_contests(page, state, error))
        return NULL;
    if (!state->contests.count)
        return state;
    Contest *first = state->contests.items[0];
    if (state->contests.count == 1 && !first->benchmark)
        first->name = first->short_name = "";
    sort_contests(page, state);
    Text text = {0};
    for (size_t i = 0; i < state->contests.count; i++) {
        Contest *contest = state->contests.items[i];
        for (size_t n = 0; n < contest->explanation.blames.count; n++) {
            ExplainRow row = {contest, .blame = &contest->explanation.blames.items[n]};
            text_clear(&text);
            explain_add_evidence(contest, row.blame, &text);
            row.evidence = arena_strdup(&page->arena, text_str(&text));
            row.identity = row_suspect(&row, row.blame->method)->name;
            if (state->contests.count > 1)
                row.identity = arena_printf(&page->arena, "%s in %s", row.identity, contest->name);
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
    page->names_methods = state->contests.count == 1;
    page->shows_details = true;
}

bool explain_open_tree(const Page *page, RowId id, Jump *jump, Text *message)
{
    if (id == ROOT_ROW)
        return false;
    const ExplainRow *row = row_of(page, id);
    if (row->contest->benchmark)
        cost_jump_to_benchmark(jump, row->contest->benchmark);
    else
        cost_jump(jump, COST_AS_TREE, NULL);
    jump->select =
        row_suspect(row, row->blame->is_unsampled ? row->blame->host : row->blame->method)->name;
    return true;
}
