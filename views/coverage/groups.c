/* A row for each assembly, namespace, type, or reason to have no R2R code. */
#include <string.h>

#include "model/core/number.h"
#include "views/coverage/state.h"
#include "views/page/code_text.h"

enum { BAR_WIDTH = 10, DETAIL_BAR_WIDTH = 20 };

Slice coverage_group_of(const Trace *trace, const Method *method, const char *grouping)
{
    if (!grouping || strcmp(grouping, "assembly") == 0)
        return method->module ? names_slice(trace->names, method->module) : slice_of("(unknown)");
    size_t end = strcmp(grouping, "type") == 0 ? method->parts.member : method->parts.type;
    return end ? slice_until(names_slice(trace->names, method->name), end - 1) : slice_of("(none)");
}

static const CoverageGroup *group_of(const Page *page, RowId row)
{
    return &((const CoverageState *)page->state)->groups.items[(uint32_t)row];
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return group_of(page, row)->name;
}

static Cell get_self(const Page *page, RowId row, Text *scratch)
{
    const CoverageState *state = page->state;
    return cell_weight(group_of(page, row)->totals.self, state->coverage.work, scratch);
}

static Cell get_method_share(const Page *page, RowId row, Text *scratch)
{
    const CoverageTotals *totals = &group_of(page, row)->totals;
    if (!coverage_can_show_r2r(&((const CoverageState *)page->state)->coverage))
        return UNKNOWN_CELL;
    Cell cell = cell_share((double)totals->r2r_methods, (double)totals->methods);
    lines_add_bar_to(scratch, cell.number, BAR_WIDTH);
    text_printf(scratch, " %6s", show_share(cell.number).text);
    cell.shown = text_str(scratch);
    return cell;
}

static Cell get_sample_share(const Page *page, RowId row, Text *scratch)
{
    const CoverageTotals *totals = &group_of(page, row)->totals;
    bool known = coverage_can_show_r2r(&((const CoverageState *)page->state)->coverage);
    return known ? cell_share(totals->self_by_kind[CODE_R2R], totals->self) : UNKNOWN_CELL;
}

static Reason hottest_reason(const Page *page, RowId row)
{
    return reason_of_method(&((const CoverageState *)page->state)->images,
                            group_of(page, row)->hottest);
}

static Cell get_reason(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_text(group_of(page, row)->name);
    cell.shown = reason_title(hottest_reason(page, row).kind);
    return cell;
}

static Cell get_example(const Page *page, RowId row, Text *scratch)
{
    const Trace *trace = ((const CoverageState *)page->state)->coverage.trace;
    return code_method_cell(trace, &trace->methods.items[group_of(page, row)->hottest]);
}

static Cell get_why(const Page *page, RowId row, Text *scratch)
{
    Reason reason = hottest_reason(page, row);
    return coverage_why_cell(&reason, scratch);
}

FIELDS_OF(group_of)

static const Column reason_columns[] = {
    {"name", "Why no R2R", get_reason, .width = 17, .left = true,
     .help = "why these methods got no precompiled code; the detail says what to change"},
    {"self", "Self", get_self, .width = 6,
     .help = "share of the samples in these methods' own code, without waits"},
    {"methods", "Methods", FIELD(CELL_COUNT, group_of, totals.methods), .width = 8,
     .help = "how many of its methods ran"},
    {"guessed_methods", "Reason unsure", FIELD(CELL_COUNT, group_of, guessed), .width = 13,
     .help = "methods for which the reason is a guess"},
    {"example", "Such as", get_example, .left = true, .is_name = true,
     .help = "the method with most samples"},
    {"why", NULL, get_why, .audience = FOR_SCRIPTS, .left = true},
};

static const Column columns[] = {
    {"name", "Name", TEXT_FIELD(group_of, name), .is_name = true,
     .help = "the assembly, namespace or type; Enter lists its methods"},
    {"self", "Self", get_self, .width = 6,
     .help = "share of the samples in these methods' own code, without waits"},
    {"methods", "Methods", FIELD(CELL_COUNT, group_of, totals.methods), .width = 8,
     .help = "how many of its methods ran"},
    {"r2r_methods", "R2R", FIELD(CELL_COUNT, group_of, totals.r2r_methods), .width = 7,
     .drop_rank = 4, .help = "those that got precompiled (ReadyToRun) code"},
    {"jit_methods", "Jitted", FIELD(CELL_COUNT, group_of, totals.jit_methods), .width = 7,
     .drop_rank = 3, .help = "those that the JIT compiled"},
    {"interpreted_methods", "Interp", FIELD(CELL_COUNT, group_of, totals.interpreted_methods),
     .width = 7, .drop_rank = 5, .help = "those that the interpreter ran"},
    {"r2r_method_share", "R2R, of methods", get_method_share, .width = 17, .drop_rank = 1,
     .help = "the share of its methods that got precompiled code"},
    {"r2r_sample_share", "R2R, of samples", get_sample_share, .width = 16, .drop_rank = 6,
     .help = "the share of its samples that ran in precompiled code"},
};

static void detail(const Page *page, RowId row, Lines *out)
{
    const CoverageTotals *totals = &group_of(page, row)->totals;
    lines_add(out, TONE_STRONG, "%s", group_of(page, row)->name);
    lines_add_fact(out, "Methods", "%s: %s got R2R code, %s jitted, %s interpreted",
                   show_count((double)totals->methods).text,
                   show_count((double)totals->r2r_methods).text,
                   show_count((double)totals->jit_methods).text,
                   show_count((double)totals->interpreted_methods).text);
    lines_add_fact(out, "Samples", "%s", totals->self > 0 ? "" : "none");
    if (totals->self > 0) {
        code_add_tiers(out, totals->self_by_kind, totals->self, DETAIL_BAR_WIDTH);
        lines_add_fact(out, "", "of the group's %s", show_counted(totals->self, "sample").text);
    }
}

static void reason_detail(const Page *page, RowId row, Lines *out)
{
    Reason reason = hottest_reason(page, row);
    lines_add(out, TONE_STRONG, "%s, such as %s",
              show_counted((double)group_of(page, row)->totals.methods, "method").text,
              get_example(page, row, NULL).text);
    coverage_describe_reason(&reason, out);
}

static bool open_group(const Page *page, RowId row, Jump *jump)
{
    query_set(&jump->query, &OPTION_COVERAGE_WITHIN, group_of(page, row)->name);
    return true;
}

static void add_to_group(CoverageState *state, CoverageGroup *group, MethodId id, bool is_guess)
{
    const MethodCoverage *methods = state->coverage.methods;
    if (!group->totals.methods || methods[id].self > methods[group->hottest].self)
        group->hottest = id;
    group->guessed += is_guess;
    coverage_add_to_totals(&state->coverage, id, &group->totals);
}

void coverage_list_groups(Page *page, CoverageState *state)
{
    static const RowSource rows = {coverage_first_level, identity, .detail = detail,
                                   .open = open_group};
    static const RowSource reason_rows = {coverage_first_level, identity, .detail = reason_detail,
                                          .open = open_group};
    const Trace *trace = state->coverage.trace;
    const char *grouping = query_text(&page->query, &OPTION_COVERAGE_GROUP);
    bool by_reason = strcmp(grouping, "reason") == 0;
    Names *names = names_new();
    Map group_by_name = {0};
    for (size_t i = 0; i < state->kept.count; i++) {
        MethodId id = state->kept.items[i];
        Reason reason = by_reason ? reason_of_method(&state->images, id) : (Reason){0};
        if ((by_reason && !reason.kind) || !coverage_lists_method(page, id))
            continue;
        Slice name = by_reason ? slice_of(reason_key(reason.kind))
                               : coverage_group_of(trace, &trace->methods.items[id], grouping);
        uint32_t *group = map_slot(&group_by_name, names_intern(names, name));
        if (*group == NO_ID) {
            *group = (uint32_t)state->groups.count;
            ARRAY_PUSH(state->rows, coverage_row(ROW_GROUP, *group));
            ARRAY_PUSH(state->groups,
                       (CoverageGroup){.name = arena_copy(&page->arena, name.data, name.len)});
        }
        add_to_group(state, &state->groups.items[*group], id, reason.is_guess);
    }
    map_free(&group_by_name);
    names_free(names);
    coverage_add_columns(page, by_reason ? reason_columns : columns,
                         by_reason ? COUNT_OF(reason_columns) : COUNT_OF(columns));
    page->rows = by_reason ? &reason_rows : &rows;
    page->sort_key = by_reason && state->totals.self <= 0 ? "methods" : "self";
    if (by_reason && state->kept.count)
        page->empty = "No method here is known to have had no R2R code.";
}
