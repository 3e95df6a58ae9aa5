#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "views/cost/state.h"
#include "views/native/view.h"
#include "views/page/code_text.h"

#define NOTABLE_CHANGE 0.01

static Cost cost_of(const Page *page, RowId row)
{
    return cost_row_cost(page->state, row);
}

static const Center *center_of_row(const Page *page, RowId row)
{
    const CostState *state = page->state;
    return &state->tree.centers.list.items[cost_row_center(state, row)];
}

static const Branch *branch_of(const Page *page, RowId row)
{
    return &((const CostState *)page->state)->branches.list.items[(uint32_t)row];
}

static void label_version(const Page *page, VersionId id, const Center *center, Text *out)
{
    const CostSide *subject = &((const CostState *)page->state)->tree.sides[SIDE_SUBJECT];
    const CodeVersion *version = &subject->trace->versions.items[id];
    Cell method = code_method_cell(subject->trace, trace_method_of(subject->trace, id));
    text_add(out, code_kind_name(platform_kind(&subject->platform, version)));
    if (!slice_is(slice_of(method.text), center->name))
        text_printf(out, ": %s", method.brief);
    else if (version->loaded != TIME_UNKNOWN)
        text_printf(out, ", from %s", show_duration((double)version->loaded).text);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const Center *center = center_of_row(page, row);
    Cell cell = {.type = CELL_TEXT,
                 .text = center->name,
                 .brief = center->name + center->parts.type,
                 .tone = center->kind >= METHOD_UNRESOLVED ? TONE_DOUBT : TONE_PLAIN};
    bool is_neighbours_root = cost_row_kind(row) == ROW_BRANCH && branch_of(page, row)->is_root &&
                              cost_asks_for_neighbours(&page->query);
    if (center->kind == METHOD_NATIVE && !center->parts.member && !is_neighbours_root)
        return native_symbol_cell(center->store, center->name, scratch);
    if (cost_row_kind(row) == ROW_VERSION)
        label_version(page, (uint32_t)row, center, scratch);
    else if (is_neighbours_root)
        text_printf(scratch, "%s of %s",
                    branch_of(page, row)->direction == TOWARD_CALLERS ? "callers" : "callees",
                    cell.brief);
    if (scratch->len)
        cell = (Cell){.type = CELL_TEXT,
                      .text = center->name,
                      .shown = text_str(scratch),
                      .tone = cost_row_kind(row) == ROW_BRANCH ? TONE_STRONG : TONE_PLAIN};
    return cell;
}

static Cell get_managed(const Page *page, RowId row, Text *scratch)
{
    return native_managed_cell(center_of_row(page, row)->store, center_of_row(page, row)->name,
                               scratch);
}

static Cell get_managed_evidence(const Page *page, RowId row, Text *scratch)
{
    const Center *center = center_of_row(page, row);
    return native_evidence_cell(center->store, center->name, scratch);
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    static const char *const names[] = {[METHOD_MANAGED] = "managed",
                                        [METHOD_NATIVE] = "native",
                                        [METHOD_STUB] = "stub",
                                        [METHOD_UNRESOLVED] = "unresolved",
                                        [METHOD_MARKER] = "marker"};
    const Center *center = center_of_row(page, row);
    return cell_text(center->is_label ? "label" : center->is_group ? "group" : names[center->kind]);
}

static Cell get_cause(const Page *page, RowId row, Text *scratch)
{
    return cell_text(cost_center_cause(page->state, center_of_row(page, row)));
}

static Cell get_toward(const Page *page, RowId row, Text *scratch)
{
    return cell_text(branch_of(page, row)->direction == TOWARD_CALLERS ? "callers" : "callees");
}

static Cell weight_cell(const Page *page, const double weights[SIDE_COUNT], int side, Text *scratch)
{
    const CostState *state = page->state;
    return state->unrecorded[side]
               ? UNKNOWN_CELL
               : cell_weight(weights[side], state->tree.sides[side].whole, scratch);
}

static bool knows_both_sides(const Page *page)
{
    const CostState *state = page->state;
    return !state->unrecorded[SIDE_SUBJECT] && !state->unrecorded[SIDE_BASE];
}

/* Defines the getters that self and total have alike. */
#define WEIGHT_GETTERS(weights)                                                                    \
    static Cell get_##weights(const Page *page, RowId row, Text *scratch)                          \
    {                                                                                              \
        Cost cost = cost_of(page, row);                                                            \
        return weight_cell(page, cost.weights, SIDE_SUBJECT, scratch);                             \
    }                                                                                              \
    static Cell get_base_##weights(const Page *page, RowId row, Text *scratch)                     \
    {                                                                                              \
        Cost cost = cost_of(page, row);                                                            \
        return weight_cell(page, cost.weights, SIDE_BASE, scratch);                                \
    }                                                                                              \
    static Cell get_##weights##_share(const Page *page, RowId row, Text *scratch)                  \
    {                                                                                              \
        Cost cost = cost_of(page, row);                                                            \
        return cell_of(CELL_SHARE, cost_share(page->state, cost.weights, SIDE_SUBJECT));           \
    }                                                                                              \
    static Cell get_##weights##_delta(const Page *page, RowId row, Text *scratch)                  \
    {                                                                                              \
        Cost cost = cost_of(page, row);                                                            \
        bool comparable = ((const CostState *)page->state)->same_unit && knows_both_sides(page);   \
        return cell_of(CELL_COUNT,                                                                 \
                       comparable ? cost.weights[SIDE_SUBJECT] - cost.weights[SIDE_BASE] : NAN);   \
    }                                                                                              \
    static Cell get_##weights##_share_delta(const Page *page, RowId row, Text *scratch)            \
    {                                                                                              \
        Cost cost = cost_of(page, row);                                                            \
        return cell_of(CELL_SHARE, cost_share_change(page->state, cost.weights));                  \
    }

WEIGHT_GETTERS(self)
WEIGHT_GETTERS(total)

static const Measure *measure_of(const Page *page)
{
    return ((const CostState *)page->state)->profile.measure;
}

Cell cost_amount_cell(const Page *page, double amount, Text *scratch)
{
    return cell_shown_as(cell_of(CELL_COUNT, amount), scratch, "%s",
                         amount == 0 ? "0" : cost_show_amount(measure_of(page), amount).text);
}

const char *cost_amount_title(const Measure *measure)
{
    static const char *const titles[] = {
        [UNIT_SAMPLE] = "Samples",   [UNIT_MS] = "Time",        [UNIT_CYCLE] = "Cycles",
        [UNIT_EVENT] = "Events",     [UNIT_PERCENT] = "Amount", [UNIT_BYTE] = "Bytes",
        [UNIT_EXCEPTION] = "Thrown", [UNIT_UNKNOWN] = "Weight"};
    return titles[measure->unit];
}

static Cell get_amount(const Page *page, RowId row, Text *scratch)
{
    Cost cost = cost_of(page, row);
    if (((const CostState *)page->state)->unrecorded[SIDE_SUBJECT])
        return UNKNOWN_CELL;
    return cost_amount_cell(page, (cost_goes_by_total(page) ? cost.total : cost.self)[SIDE_SUBJECT],
                            scratch);
}

void cost_add_points(Text *out, double share_change)
{
    text_printf(out, fabs(share_change) < 0.0005 ? "0.0" : "%+.1f", share_change * 100);
}

static Cell get_shown_share_delta(const Page *page, RowId row, Text *scratch)
{
    Cell cell = (cost_goes_by_total(page) ? get_total_share_delta : get_self_share_delta)(page, row,
                                                                                          scratch);
    if (cell.type == CELL_UNKNOWN)
        return cell;
    cost_add_points(scratch, cell.number);
    Tone tone = cell.number >= NOTABLE_CHANGE    ? TONE_BAD
                : cell.number <= -NOTABLE_CHANGE ? TONE_GOOD
                                                 : TONE_PLAIN;
    return (Cell){
        .type = CELL_SHARE, .tone = tone, .number = fabs(cell.number), .shown = text_str(scratch)};
}

static Cell get_shown_delta(const Page *page, RowId row, Text *scratch)
{
    Cell cell = (cost_goes_by_total(page) ? get_total_delta : get_self_delta)(page, row, scratch);
    if (cell.type == CELL_UNKNOWN)
        return cell;
    text_printf(scratch, "%s%s", cell.number > 0 ? "+" : "",
                cell.number == 0 ? "0" : measure_show(measure_of(page), cell.number).text);
    return (Cell){.type = CELL_COUNT, .number = fabs(cell.number), .shown = text_str(scratch)};
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    Cost cost = cost_of(page, row);
    if (cost_row_kind(row) == ROW_VERSION || !knows_both_sides(page))
        return BLANK_CELL;
    bool present[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        present[side] = cost.self[side] != 0 || fabs(cost.total[side]) > 0;
    if (present[SIDE_SUBJECT] != present[SIDE_BASE])
        return (Cell){.type = CELL_TEXT,
                      .text = present[SIDE_SUBJECT] ? "added" : "removed",
                      .shown = present[SIDE_SUBJECT] ? "new" : "gone",
                      .tone = TONE_DOUBT};
    return (Cell){.type = CELL_TEXT, .text = "both", .shown = ""};
}

static Cell get_tier(const Page *page, RowId row, Text *scratch)
{
    double by_kind[CODE_KIND_COUNT];
    double sum = cost_row_kinds(page->state, row, by_kind);
    CodeKind most = code_kind_with_most(by_kind);
    if (!(sum > 0) || most == CODE_UNKNOWN)
        return BLANK_CELL;
    /* As many of the largest as the column has room for. */
    for (int listed = 0; listed < 2; listed++) {
        CodeKind kind = code_kind_with_most(by_kind);
        if (by_kind[kind] >= 0.005 * sum) {
            text_printf(scratch, "%s%s", listed ? " " : "", code_kind_brief(kind));
            if (by_kind[kind] < 0.995 * sum)
                text_printf(scratch, " %.0f%%", 100 * by_kind[kind] / sum);
        }
        by_kind[kind] = 0;
    }
    return (Cell){.type = CELL_TEXT,
                  .text = code_kind_key(most),
                  .shown = text_str(scratch),
                  .brief = code_kind_brief(most),
                  .tone = code_kind_tone(most)};
}

static Cell get_tiers(const Page *page, RowId row, Text *scratch)
{
    double by_kind[CODE_KIND_COUNT];
    cost_row_kinds(page->state, row, by_kind);
    for (CodeKind kind = 0; kind < CODE_UNKNOWN; kind++)
        if (fabs(by_kind[kind]) > 0)
            text_printf(scratch, "%s%s=%s", scratch->len ? " " : "", code_kind_key(kind),
                        show_exact(by_kind[kind]).text);
    return cell_text(text_str(scratch));
}

FIELDS_OF(center_of_row)

static const Column change_columns[] = {
    {"delta", "Δ share", get_shown_share_delta, .width = 8, .audience = FOR_PEOPLE,
     .help =
         "change from the baseline in percentage points: of Self in the list, of Total in a tree"},
    {"delta_amount", "Δ amount", get_shown_delta, .width = 9, .audience = FOR_PEOPLE,
     .help = "the same change in samples, or in the measure's own unit"},
};

static const Column columns[] = {
    {"name", "Method", get_name, .left = true, .is_name = true,
     .help = "what the cost is added up by; a name in [brackets] is no method, and its detail "
             "explains it"},
    {"module", "Module", TEXT_FIELD(center_of_row, module), .width = 24, .drop_rank = 5,
     .help = "the assembly or native library that holds it"},
    {"self", "Self", get_self, .width = 6,
     .help = "share of the cost in its own code (PerfView's Exc)"},
    {"total", "Total", get_total, .width = 6, .drop_rank = 1,
     .help = "share of the cost in it and all that it calls (PerfView's Inc)"},
    {"amount", "Amount", get_amount, .width = 9, .drop_rank = 4, .audience = FOR_PEOPLE,
     .help = "Self in the list, and Total in a tree, as an amount instead of a share"},
    {"self_share", .get = get_self_share},
    {"total_share", .get = get_total_share},
    {"tier", "Tiers", get_tier, .width = 15, .least_width = 6, .drop_rank = 3, .left = true,
     .help = "how the sampled code was compiled: R2R is precompiled, T0 unoptimised, T1 optimised, "
             "and i instrumented. A narrow screen gives only the largest"},
    {"tiers", .get = get_tiers, .left = true},
    {"kind", .get = get_kind, .left = true},
    {"cause", .get = get_cause, .left = true},
    {"managed", .get = get_managed, .left = true},
    {"managed_evidence", .get = get_managed_evidence, .left = true},
};

static const Column tree_column = {"toward", .get = get_toward, .left = true};

static const Column baseline_columns[] = {
    {"change", "", get_change, .width = 4, .left = true,
     .help = "new or gone: only one of the two traces has it"},
    {"base_self", .get = get_base_self},
    {"base_total", .get = get_base_total},
    {"delta_self", .get = get_self_delta},
    {"delta_total", .get = get_total_delta},
    {"delta_self_share", .get = get_self_share_delta},
    {"delta_total_share", .get = get_total_share_delta},
};

static const char *group_title(Grouping grouping)
{
    return grouping == GROUP_BY_NAMESPACE ? "Namespace"
           : grouping == GROUP_BY_TYPE    ? "Type"
           : grouping == GROUP_BY_TIER    ? "Tier"
                                          : "Group";
}

void cost_add_columns(Page *page)
{
    bool by_total = cost_goes_by_total(page);
    bool of_events = measure_is_of_events(measure_of(page));
    bool of_labels = cost_lists_labels(page);
    const CostState *state = page->state;
    bool compares = cost_has_baseline(state);
    page_add_columns(page, change_columns, compares ? COUNT_OF(change_columns) : 0);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        Column column = columns[i];
        if (column.get == get_name && state->tree.centers.grouping != GROUP_BY_METHOD)
            column.title = of_labels ? measure_label_title(measure_of(page))
                                     : group_title(state->tree.centers.grouping);
        if (column.get == (by_total ? get_self : get_total))
            column.drop_rank = 1;
        else if (column.get == get_total)
            column.drop_rank = 0;
        if ((column.get == get_tier &&
             (of_events || !code_knows_tiers(state->tree.sides[SIDE_SUBJECT].trace))) ||
            (of_labels && (column.get == get_self || strcmp(column.key, "module") == 0)))
            column.audience = FOR_SCRIPTS;
        if (column.get == get_name && of_labels && measure_of(page)->kind == MEASURE_LOCK)
            column.needs = 24; /* leaves room for its owner */
        if (column.get == get_amount && of_events)
            column.drop_rank = 0;
        if (column.get == get_amount)
            column.title = cost_amount_title(measure_of(page));
        page_add_columns(page, &column, 1);
        if (column.get == get_amount && of_events)
            cost_add_event_columns(page);
    }
    page_add_columns(page, &tree_column, page->is_tree);
    page_add_columns(page, baseline_columns, compares ? COUNT_OF(baseline_columns) : 0);
    /* The same share of ten times the waiting is a change, so events go by their amounts. */
    const char *change = of_events ? "delta_amount" : "delta";
    page->sort_key =
        compares && knows_both_sides(page) && !query_has(&page->query, &OPTION_COST_FLAME) ? change
        : by_total                                                                         ? "total"
                                                                                           : "self";
}
