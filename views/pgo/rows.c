/* One tree: assemblies, types, methods, and their branches and call sites. */
#include <math.h>
#include <string.h>

#include "model/core/sort.h"
#include "model/pgo/names.h"
#include "views/method/options.h"
#include "views/pgo/state.h"

enum { HEAT_WIDTH = 16 };
/* Beside a lower similarity, the word "same" would look like a contradiction. */
#define READS_AS_SAME 0.95

typedef enum { ROW_ASSEMBLY, ROW_TYPE, ROW_METHOD, ROW_POINT } PgoRowKind;

/* A point's row is past the kinds by its number. */
static RowId row_of(PgoRowKind kind, size_t index, size_t point)
{
    return map_pair(kind + (uint32_t)point, (uint32_t)index);
}

static PgoRowKind kind_of(RowId row)
{
    return (PgoRowKind)MIN(row >> 32, (RowId)ROW_POINT);
}

/* Each is NULL for a row of another kind. */
static const PgoGroup *group_of(const Page *page, RowId row)
{
    const PgoState *state = page->state;
    return kind_of(row) == ROW_ASSEMBLY ? &state->assemblies.items[(uint32_t)row]
           : kind_of(row) == ROW_TYPE   ? &state->types.items[(uint32_t)row]
                                        : NULL;
}

static const AuditedMethod *method_of(const Page *page, RowId row)
{
    const PgoState *state = page->state;
    return kind_of(row) == ROW_METHOD ? &state->audit.methods.items[(uint32_t)row] : NULL;
}

static const Point *point_of(const Page *page, RowId row)
{
    return kind_of(row) == ROW_POINT
               ? &pgo_points(page->state, (uint32_t)row)->items[(row >> 32) - ROW_POINT]
               : NULL;
}

typedef struct {
    const PgoState *state;
    const PgoGroup *groups;
} GroupOrder;

static int by_trouble(const void *context, uint32_t a, uint32_t b)
{
    const GroupOrder *order = context;
    return pgo_totals_order(order->state, &order->groups[a].totals, &order->groups[b].totals);
}

static void list_groups(const PgoState *state, PgoRowKind kind, size_t first, size_t count,
                        RowIds *out)
{
    if (!count)
        return;
    const PgoGroups *groups = kind == ROW_TYPE ? &state->types : &state->assemblies;
    uint32_t *ids = sort_new_ids(count, by_trouble, &(GroupOrder){state, groups->items + first});
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(*out, row_of(kind, first + ids[i], 0));
    free(ids);
}

static void list_methods(const PgoState *state, size_t first, size_t count, RowIds *out)
{
    uint32_t *ids = pgo_rank_places(state, first, count);
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(*out, row_of(ROW_METHOD, ids[i], 0));
    free(ids);
}

static int by_offset(const void *points, uint32_t a, uint32_t b)
{
    return COMPARE((uint32_t)((const Point *)points)[a].offset,
                   (uint32_t)((const Point *)points)[b].offset);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const PgoState *state = page->state;
    const PgoGroup *group = group_of(page, parent);
    if (parent == ROOT_ROW && query_is(&page->query, &OPTION_PGO_GROUP, "assembly")) {
        list_groups(state, ROW_ASSEMBLY, 0, state->assemblies.count, out);
    } else if (parent == ROOT_ROW && query_has(&page->query, &OPTION_PGO_GROUP)) {
        list_groups(state, ROW_TYPE, 0, state->types.count, out);
    } else if (parent == ROOT_ROW) {
        list_methods(state, 0, state->by_place.count, out);
    } else if (group && kind_of(parent) == ROW_ASSEMBLY) {
        list_groups(state, ROW_TYPE, group->first_type, group->type_count, out);
    } else if (group) {
        list_methods(state, group->first, group->count, out);
    } else if (kind_of(parent) == ROW_METHOD) {
        const Points *points = pgo_points(page->state, (uint32_t)parent);
        uint32_t *ids = sort_new_ids(points->count, by_offset, points->items);
        for (size_t i = 0; i < points->count; i++)
            ARRAY_PUSH(*out, row_of(ROW_POINT, (uint32_t)parent, ids[i]));
        free(ids);
    }
}

static bool has_children(const Page *page, RowId row)
{
    return kind_of(row) == ROW_METHOD ? pgo_points(page->state, (uint32_t)row)->count > 0
                                      : kind_of(row) != ROW_POINT;
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const PgoGroup *group = group_of(page, row);
    const AuditedMethod *method = method_of(page, row);
    if (group)
        return group->name;
    if (method)
        pgo_add_method_name(page->state, method, scratch);
    else
        pgo_add_point(&((const PgoState *)page->state)->audit, point_of(page, row), true, scratch);
    return text_str(scratch);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    if (kind_of(row) == ROW_METHOD)
        pgo_describe_method(page->state, (uint32_t)row, out);
    else if (kind_of(row) == ROW_POINT)
        pgo_describe_point(page->state, point_of(page, row), out);
    else
        pgo_describe_group(page->state, group_of(page, row), out);
}

static bool open_method(const Page *page, RowId row, Jump *jump)
{
    return kind_of(row) == ROW_METHOD && method_open_row(page, row, jump);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const char *full = identity(page, row, scratch);
    const PgoGroup *group = group_of(page, row);
    const AuditedMethod *method = method_of(page, row);
    if (group)
        return (Cell){.type = CELL_TEXT, .text = full, .brief = group->brief};
    if (!method) {
        size_t brief = scratch->len + 1;
        text_add_char(scratch, '\0');
        pgo_add_point(&((const PgoState *)page->state)->audit, point_of(page, row), false, scratch);
        return (Cell){.type = CELL_TEXT, .text = scratch->data, .brief = scratch->data + brief};
    }

    bool under_type = query_has(&page->query, &OPTION_PGO_GROUP);
    return (Cell){.type = CELL_TEXT,
                  .text = pgo_text(page->state, method->name),
                  .shown = full,
                  .brief = full + (under_type ? method->parts.member : method->parts.type)};
}

static Cell get_module(const Page *page, RowId row, Text *scratch)
{
    const PgoState *state = page->state;
    const PgoGroup *group = group_of(page, row);
    return cell_text(pgo_text(state, group ? group->assembly
                                           : state->audit.methods.items[(uint32_t)row].assembly));
}

static Cell get_arguments(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    return cell_text(method ? pgo_text(page->state, audit_method_at(method)->arguments) : NULL);
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    static const char *const kinds[] = {"assembly", "type",  "method", "branch",
                                        "edge",     "block", "site"};
    const Point *point = point_of(page, row);
    return cell_text(kinds[kind_of(row) + (point ? point->kind : 0)]);
}

static Cell get_overlap(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    const Point *point = point_of(page, row);
    if (!point)
        return cell_of(CELL_SHARE, method ? method->diff.overlap
                                          : audit_similarity(&group_of(page, row)->totals));
    bool has_rates =
        !isnan(rate_value(&point->rates[SIDE_BASE]) + rate_value(&point->rates[SIDE_SUBJECT]));
    return cell_of(CELL_SHARE, has_rates ? 1 - point->shift.size : point->overlap);
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    const Point *point = point_of(page, row);
    Change change = CHANGE_SAME;
    if (method) {
        change = method->diff.change;
    } else if (point) {
        change = !point->on[SIDE_BASE]      ? CHANGE_ADDED
                 : !point->on[SIDE_SUBJECT] ? CHANGE_REMOVED
                                            : point->shift.change;
    } else {
        const AuditTotals *totals = &group_of(page, row)->totals;
        for (Change each = CHANGE_UNSURE; each < CHANGE_COUNT; each++)
            if (totals->by_change[each])
                change =
                    totals->by_change[each] == totals->methods ? each : MIN(each, CHANGE_CHANGED);
    }
    Cell cell = {.type = CELL_TEXT, .text = change_name(change), .tone = pgo_change_tone(change)};
    Cell overlap = change == CHANGE_SAME ? get_overlap(page, row, scratch) : UNKNOWN_CELL;
    if (overlap.type == CELL_SHARE && overlap.number < READS_AS_SAME)
        cell.shown = "similar";
    return cell;
}

static Cell or_blank(Cell cell)
{
    cell.shown = cell.type == CELL_UNKNOWN ? "" : cell.shown;
    return cell;
}

static Cell get_what(const Page *page, RowId row, Text *scratch)
{
    if (kind_of(row) == ROW_METHOD)
        pgo_add_what_changed(page->state, (uint32_t)row, scratch);
    return or_blank(cell_text(text_str(scratch)));
}

static Cell get_fit(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    if (!method || !method->methods[SIDE_SUBJECT])
        return or_blank(UNKNOWN_CELL);
    Fit fit = fit_of(method->fit.cause);
    return (Cell){.type = CELL_TEXT, .text = fit_name(fit), .tone = pgo_fit_tone(fit)};
}

static Cell get_fit_reason(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    return cell_text(method && method->methods[SIDE_SUBJECT] ? fit_reason(method->fit.cause)
                                                             : NULL);
}

static Cell get_silent(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    return method && method->methods[SIDE_SUBJECT] ? cell_flag(fit_is_silent(method->fit.cause))
                                                   : UNKNOWN_CELL;
}

static Cell get_time(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    const PgoGroup *group = group_of(page, row);
    return or_blank(cell_of(CELL_SHARE, method  ? method->time_share
                                        : group ? group->totals.time
                                                : NAN));
}

static Cell get_count(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    const Point *point = point_of(page, row);
    if (point)
        return cell_of(CELL_COUNT, point->on[SIDE_SUBJECT] && point->kind != POINT_SITE
                                       ? point->rates[SIDE_SUBJECT].part.value
                                       : NAN);
    if (!method)
        return cell_of(CELL_COUNT, group_of(page, row)->totals.counts);
    return cell_of(CELL_COUNT, audit_count_of(method));
}

static Cell get_sites(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    const Profile *profile = ((const PgoState *)page->state)->sides.subject->profile;
    return method && method->methods[SIDE_SUBJECT]
               ? cell_count(profile_count_sites(profile, method->methods[SIDE_SUBJECT]))
               : BLANK_CELL;
}

static Cell get_heat(const Page *page, RowId row, Text *scratch)
{
    const PgoGroup *group = group_of(page, row);
    if (group)
        pgo_add_heat(page->state, group->first, group->count, HEAT_WIDTH, scratch);
    Cell cell = or_blank(cell_text(text_str(scratch)));
    cell.tone = strspn(text_str(scratch), "·") == scratch->len ? TONE_QUIET : TONE_BAD;
    return cell;
}

/* NULL unless the row is a group of which something could be judged. */
static const FitTotals *fit_totals_of(const Page *page, RowId row)
{
    const PgoGroup *group = group_of(page, row);
    return group && fit_judged(&group->totals.fit) ? &group->totals.fit : NULL;
}

static Cell get_rejected(const Page *page, RowId row, Text *scratch)
{
    const FitTotals *fit = fit_totals_of(page, row);
    return or_blank(fit ? cell_share((double)fit_rejected(fit), (double)fit_judged(fit))
                        : UNKNOWN_CELL);
}

static Cell get_rejected_counts(const Page *page, RowId row, Text *scratch)
{
    const FitTotals *fit = fit_totals_of(page, row);
    return or_blank(fit ? cell_share(fit->rejected_counts, fit->counts) : UNKNOWN_CELL);
}

static Cell get_lower_bound(const Page *page, RowId row, Text *scratch)
{
    const FitTotals *fit = fit_totals_of(page, row);
    return fit ? cell_flag(fit_is_lower_bound(fit)) : UNKNOWN_CELL;
}

static Cell get_target(const Page *page, RowId row, Text *scratch)
{
    const Point *point = point_of(page, row);
    return cell_of(CELL_NUMBER, point && point->kind <= POINT_EDGE ? (double)point->target : NAN);
}

static Cell get_rate(const Page *page, RowId row, Text *scratch)
{
    const Point *point = point_of(page, row);
    return cell_of(CELL_NUMBER, point ? rate_value(&point->rates[SIDE_SUBJECT]) : NAN);
}

static Cell get_base_rate(const Page *page, RowId row, Text *scratch)
{
    const Point *point = point_of(page, row);
    return cell_of(CELL_NUMBER, point ? rate_value(&point->rates[SIDE_BASE]) : NAN);
}

enum {
    BASED = 1,
    UNBASED = 2,
    FITTED = 4,
    TIMED = 8,
    GROUPED = 16,
    FLAT = 32,
    NESTED = 64,
    HOT = 128,
    UNTIMED = 256,
    IMAGED = 512
};

static Cell get_with_profile(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = method_of(page, row);
    return method && method->embedded ? cell_flag(method->embedded == EMBEDDED_YES) : BLANK_CELL;
}

FIELDS_OF(method_of)
FIELDS_OF(group_of)
FIELDS_OF(point_of)

static const struct {
    unsigned needs;
    Column column;
} columns[] = {
    {0,
     {"name", "Name", get_name, .left = true, .is_name = true,
      .help = "the assembly, type or method; unfold a method for its branches and call sites. M0 "
              "and T0 are the first generic parameters of the method and its type"}},
    {0, {"module", .get = get_module, .left = true}},
    {0, {"generic_arguments", .get = get_arguments, .left = true}},
    {NESTED, {"kind", .get = get_kind, .left = true}},
    {GROUPED | HOT,
     {"heat", "Heat map", get_heat, HEAT_WIDTH, .audience = FOR_PEOPLE, .left = true,
      .help = "the group's methods by name: · is unchanged or fresh, and ░▒▓█ are more and more "
              "changed or stale"}},
    {BASED,
     {"change", "Change", get_change, .width = 7, .left = true,
      .help = "changed: by more than sampling noise. same, similar: any difference is small or "
              "within noise. unsure: too few samples to tell. added, "
              "removed: in only one profile"}},
    {BASED,
     {"overlap", "Similarity", get_overlap, .width = 10, .drop_rank = 1, .rising = true,
      .help = "how far the two profiles agree on its branches and call targets; 100% is the same"}},
    {BASED,
     {"counter_overlap", FIELD(CELL_SHARE, method_of, diff.counter_overlap), .rising = true}},
    {BASED,
     {"histogram_overlap", FIELD(CELL_SHARE, method_of, diff.histogram_overlap), .rising = true}},
    {BASED | FITTED, {"solved", FIELD(CELL_FLAG, method_of, diff.solved)}},
    {FITTED,
     {"fit", "Fit", get_fit, .width = 7, .drop_rank = 3, .left = true,
      .help = "fresh: the profile fits the IL in --assemblies. stale: the IL changed since. "
              "missing: the method is gone. unknown: no IL to check"}},
    {FITTED, {"fit_reason", .get = get_fit_reason, .left = true}},
    {FITTED, {"silently_stale", .get = get_silent}},
    {IMAGED,
     {"with_profile", "In R2R", get_with_profile, .width = 6,
      .help = "its R2R code was compiled with profile data; blank if the image does not say"}},
    {GROUPED,
     {"methods", "Methods", FIELD(CELL_COUNT, group_of, totals.methods), .width = 8, .drop_rank = 6,
      .help = "how many of its methods have PGO data"}},
    {GROUPED | BASED,
     {"changed_methods", FIELD(CELL_COUNT, group_of, totals.by_change[CHANGE_CHANGED])}},
    {GROUPED | FITTED,
     {"rejected_method_share", "Rejected", get_rejected, .width = 9, .drop_rank = 2,
      .help = "the share of its profiled methods whose data the JIT ignores as stale"}},
    {GROUPED | FITTED,
     {"rejected_count_share", "By count", get_rejected_counts, .width = 9, .drop_rank = 5,
      .help = "the share of its counts that the JIT ignores as stale"}},
    {GROUPED | FITTED, {"rejected_is_lower_bound", .get = get_lower_bound}},
    {TIMED,
     {"self_share", "Time", get_time, .width = 6, .drop_rank = 4,
      .help = "its self time, as a share of the trace's samples in which a thread was working"}},
    {UNTIMED, {"self_share", .get = get_time}},
    {BASED, {"count", .get = get_count}},
    {UNBASED,
     {"count", "Count", get_count, .width = 14, .drop_rank = 7,
      .help = "the sum of its counters. Counting stops at tier-up, so this does not show how hot "
              "it is"}},
    {UNBASED | FLAT,
     {"sites", "Sites", get_sites, .width = 6, .drop_rank = 8,
      .help = "the places in it that record object types, call targets or lengths"}},
    {BASED | FLAT, {"sites", .get = get_sites}},
    {BASED | FLAT,
     {"what", "What changed", get_what, .width = 48, .drop_rank = 9, .left = true,
      .help = "its largest change, as baseline → new"}},
    {NESTED, {"il_offset", FIELD(CELL_NUMBER, point_of, offset)}},
    {NESTED, {"il_target", .get = get_target}},
    {NESTED, {"file", TEXT_FIELD(point_of, line.path)}},
    {NESTED, {"line", FIELD(CELL_NUMBER, point_of, line.line), .zero_is_unknown = true}},
    {NESTED | BASED, {"base_rate", .get = get_base_rate}},
    {NESTED, {"rate", .get = get_rate}},
};

void pgo_list_methods(Page *page, PgoState *state)
{
    static const RowSource rows = {children, identity, has_children, .detail = detail,
                                   .open = open_method};
    bool grouped = query_has(&page->query, &OPTION_PGO_GROUP);
    unsigned facts = (state->has_base ? BASED : UNBASED) | (state->has_fit ? FITTED : 0) |
                     (state->timed ? TIMED : UNTIMED) | (grouped ? GROUPED : FLAT) |
                     (query_has(&page->query, &OPTION_DEPTH) ? NESTED : 0) |
                     (state->has_base || state->has_fit ? HOT : 0) |
                     (state->reads_images ? IMAGED : 0);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (!(columns[i].needs & ~facts))
            page_add_columns(page, &columns[i].column, 1);
    if (grouped)
        pgo_group_types(page, state);
    page->rows = &rows;
    page->is_tree = grouped;
    page->names_methods = true;
    page->empty = query_has(&page->query, &OPTION_FILTER) ? "No method matches."
                                                          : "No method has profile data.";
}
