#include "views/cost/lines.h"

#include "model/core/number.h"
#include "model/source/line_cost.h"
#include "model/trace/trust.h"
#include "views/cost/listing.h"
#include "views/cost/state.h"
#include "views/native/options.h"
#include "views/page/page_inputs.h"

#define DOUBTFUL_SHARE 0.2

enum {
    MOST_LISTED = 8, /* methods, each with its source; more give one list by cost */
    HEAT_WIDTH = 5,
    TAB_WIDTH = 4,
};

static void free_state(void *pointer)
{
    LinesState *state = pointer;
    cost_profile_free(&state->profile);
    line_costs_free(&state->costs);
    ARRAY_FREE(state->rows);
}

static const LineCost *line_of(const Page *page, RowId row)
{
    return &((const LinesState *)page->state)->rows.items[row].line;
}

static const SourceMethod *method_of(const Page *page, RowId row)
{
    return &((const LinesState *)page->state)
                ->costs.methods.items[line_of(page, row)->source_method];
}

static const char *file_name(const SourcePlace *place)
{
    return slice_file_name(slice_of(place->file.path)).data;
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const SourcePlace *place = &line_of(page, row)->place;
    if (place->kind == PLACE_LINE)
        text_printf(scratch, "%s:%u", place->file.path, place->line);
    else
        text_printf(scratch, "%s: %s", method_of(page, row)->name, place_kind_words(place->kind));
    return text_str(scratch);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const LinesState *state = page->state;
    Text scratch = {0};
    for (RowId row = 0; row < state->rows.count; row++) {
        Slice text = state->rows.items[row].text;
        text_clear(&scratch);
        text_add_slice(&scratch, text.data ? text : slice_of(""));
        if (page_keeps_row(page, row) || page_keeps(page, text_str(&scratch)))
            ARRAY_PUSH(*out, row);
    }
    text_free(&scratch);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const SourceMethod *method = method_of(page, row);
    Cell cell = cell_text(method->name);
    method_name_without_arguments(
        scratch, slice_from(slice_until(slice_of(method->name), method->parts.parameters),
                            method->parts.type));
    cell.shown = text_str(scratch);
    return cell;
}

static Cell get_line(const Page *page, RowId row, Text *scratch)
{
    const SourcePlace *place = &line_of(page, row)->place;
    if (place->kind != PLACE_LINE)
        return BLANK_CELL;
    Cell cell = cell_shown_as(cell_of(CELL_NUMBER, place->line), scratch, "%s:%u", file_name(place),
                              place->line);
    cell.brief = strrchr(cell.shown, ':') + 1;
    cell.tone = TONE_QUIET;
    return cell;
}

static void add_untabbed(Text *out, Slice text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '\t')
            text_repeat(out, " ", TAB_WIDTH);
        else
            text_add_char(out, text.data[i]);
    }
}

static Cell get_source(const Page *page, RowId id, Text *scratch)
{
    const LinesState *state = page->state;
    const SourceRow *row = &state->rows.items[id];
    const char *words = place_kind_words(row->line.place.kind);
    if (words)
        text_printf(scratch, "[%s]", words);
    if (!row->text.data)
        return (Cell){.type = CELL_UNKNOWN, .tone = TONE_DOUBT, .shown = text_str(scratch)};
    add_untabbed(scratch, slice_from(row->text, row->indent));
    double cost = row->line.cost.total;
    return (Cell){CELL_TEXT,
                  cost == state->hottest ? TONE_STRONG
                  : cost != 0            ? TONE_PLAIN
                                         : TONE_QUIET,
                  .text = row->text.data, .shown = text_str(scratch)};
}

static Cell get_heat(const Page *page, RowId row, Text *scratch)
{
    double heat = line_of(page, row)->cost.total / ((const LinesState *)page->state)->hottest;
    if (!(heat > 0))
        return BLANK_CELL;
    lines_add_bar_to(scratch, heat, HEAT_WIDTH);
    return (Cell){CELL_SHARE, TONE_BAD, heat, .shown = text_str(scratch)};
}

static Cell get_share(const Page *page, RowId row, double weight, Text *scratch)
{
    Cell cell = cell_share(weight, ((const LinesState *)page->state)->whole);
    cell.shown = weight == 0 ? "" : NULL;
    return cell;
}

static Cell get_share_of_unplaced(const Page *page, RowId row, double weight, Text *scratch)
{
    return cell_weight(weight, ((const LinesState *)page->state)->whole, scratch);
}

static Cell get_amount(const Page *page, RowId row, double weight, Text *scratch)
{
    const Measure *measure = ((const LinesState *)page->state)->profile.measure;
    Unit unit = measure->unit;
    Cell cell = cell_of(CELL_COUNT, weight);
    Arena arena = {0};
    if (weight == 0)
        cell.shown = "";
    else if (measure_is_of_events(measure))
        cell = cell_shown_as(cell, scratch, "%s", measure_show(measure, weight).text);
    else if (unit != UNIT_SAMPLE)
        cell = cell_shown_as(cell, scratch, "%s", cost_describe_amount(measure, weight, &arena));
    arena_free(&arena);
    return cell;
}

static Cell get_why(const Page *page, RowId row, Text *scratch)
{
    return cell_text(place_kind_key(line_of(page, row)->place.kind));
}

static const char *why_no_line(const SourcePlace *place)
{
    switch (place->kind) {
    case PLACE_PRECOMPILED:
        return "R2R code has no lines; record for longer, so that the method is jitted, or run it "
               "with DOTNET_ReadyToRun=0";
    case PLACE_NO_IL_MAP:
        return "the trace has no IL map for some of this code; record it with rundown, or with the "
               "runtime's keyword 0x20000";
    case PLACE_NO_ADDRESS:
        return "lines need the address of each frame, and the input gives names; open the "
               ".nettrace or .etl file itself";
    default:
        return place->problem;
    }
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const LinesState *state = page->state;
    const LineCost *line = line_of(page, row);
    const SourceMethod *method = method_of(page, row);
    Text title = {0};
    lines_add(out, TONE_STRONG, "%s", identity(page, row, &title));
    if (why_no_line(&line->place))
        lines_add_fact(out, "No line", "%s", why_no_line(&line->place));
    lines_add_fact(out, "Cost", "%s of %s", show_share(line->cost.total / method->cost.total).text,
                   method->name + method->parts.type);
    if (line->cost.total != 0)
        lines_add_fact(out, "Code", "%s",
                       trace_text(state->profile.trace,
                                  state->profile.trace->methods.items[line->method].name));
    text_free(&title);
}

bool cost_lines_open_code(const Page *page, RowId row, Jump *jump)
{
    const Trace *trace = ((const LinesState *)page->state)->profile.trace;
    const Method *method = &trace->methods.items[line_of(page, row)->method];
    native_jump_to_function(jump, trace_text(trace, method->module),
                            trace_text(trace, method->name));
    return true;
}

/* A refused file is always named. Of many methods, the framework's have no PDB at hand. */
static void warn_of_gaps(Page *page, const LinesState *state)
{
    for (size_t i = 0; i < state->costs.lines.count; i++) {
        const LineCost *line = &state->costs.lines.items[i];
        const SourceText *source = cost_listing_source(state, &line->place);
        if (line->place.is_refused)
            page_warn_once(page, "lines.pdb-refused", line->place.problem);
        if (state->costly_methods > MOST_LISTED)
            continue;
        if (line->place.problem)
            page_warn_once(page, "lines.no-symbols", line->place.problem);
        if (source && source->problem)
            page_warn_once(page, "lines.no-source", source->problem);
        if (source && !source->problem && !source->verified)
            page_warn_once(page, "lines.unchecked-source",
                           "the symbols have no checksum of the source, so it may have changed "
                           "since the build");
        if (line->place.kind == PLACE_PRECOMPILED)
            page_warn_once(page, "lines.precompiled", why_no_line(&line->place));
        if (line->place.kind == PLACE_NO_IL_MAP)
            page_warn_once(page, "lines.no-il-map", why_no_line(&line->place));
        if (line->place.kind == PLACE_NO_ADDRESS)
            page_warn_once(page, "lines.no-address", why_no_line(&line->place));
    }
}

static void summarise(Page *page, const LinesState *state)
{
    const Measure *measure = state->profile.measure;
    const LineCost *hottest = NULL;
    bool by_self = state->costly_methods > MOST_LISTED;
    double placed = 0;
    for (size_t i = 0; i < state->costs.lines.count; i++) {
        const LineCost *line = &state->costs.lines.items[i];
        if (line->place.kind != PLACE_LINE)
            continue;
        placed += line->cost.self;
        if (!hottest || (by_self ? line->cost.self > hottest->cost.self
                                 : line->cost.total > hottest->cost.total))
            hottest = line;
    }
    page_add_fact(
        page, "total",
        cost_total_cell(&(CostSide){state->profile.trace, measure, .whole = state->whole}));
    page_add_fact(page, "unit", cell_text(unit_name(measure->unit)));
    page_add_fact(page, "measure", cell_text(measure_json_name(measure)));
    page_add_fact(page, "methods", cell_count(state->costly_methods));
    page_add_fact(page, "methods_self", cell_of(CELL_COUNT, state->costs.cost.self));
    page_add_fact(page, "methods_total", cell_of(CELL_COUNT, state->costs.cost.total));
    if (!state->costly_methods)
        return;
    Lines *lines = &page->headline;
    const SourceMethod *first = method_of(page, 0);
    const char *title =
        query_has(&page->query, &OPTION_COST_WAITS) ? "waiting" : measure_title(measure);
    double unplaced = state->costs.cost.unplaced;
    if (unplaced > 0 && unplaced >= DOUBTFUL_SHARE * state->costs.cost.total)
        lines_add(lines, TONE_DOUBT, "The line may be wrong in %s of these samples, since %s.",
                  show_share(unplaced / state->costs.cost.total).text,
                  trust_unplaced_cause(state->profile.trace, &page->arena));
    else if (hottest && by_self)
        lines_add_fact(lines, "Hottest",
                       "%s:%u; the line is known for %s of these methods' self cost",
                       file_name(&hottest->place), hottest->place.line,
                       show_share(placed / MAX(state->costs.cost.self, 1e-9)).text);
    else if (hottest)
        lines_add_fact(
            lines, "Hottest", "%s:%u, with %s of the cost of %s", file_name(&hottest->place),
            hottest->place.line, show_share(hottest->cost.total / state->costs.cost.total).text,
            state->costly_methods == 1 ? first->name + first->parts.type : "these methods");
    if (state->costly_methods == 1)
        lines_add_fact(lines, "Method", "%s", first->name);
    else
        lines_add_fact(lines, "Methods", "%s", show_count((double)state->costly_methods).text);
    lines_extend(lines, TONE_PLAIN, ": self %s, total %s",
                 show_share(state->costs.cost.self / state->whole).text,
                 show_share(state->costs.cost.total / state->whole).text);
    if (measure_is_of_events(measure))
        cost_add_event_amount(lines, measure, state->whole,
                              query_has(&page->query, &OPTION_COST_WAITS));
    else
        lines_add_fact(lines, "100% is", "%s%s%s",
                       cost_describe_amount(measure, state->whole, &page->arena),
                       title ? " of " : "", title ? title : "");
    cost_qualify_blocked_time(lines, measure);
    if (hottest)
        lines_add_fact(lines, "Inlining",
                       "an inlined callee counts as part of the line that calls it");
}

FIELDS_OF(line_of)

static void add_columns(Page *page, const LinesState *state)
{
    int widest = 4;
    bool has_text = false;
    bool has_lines = false;
    for (size_t i = 0; i < state->rows.count; i++) {
        const SourceRow *row = &state->rows.items[i];
        has_text |= row->text.data || row->line.place.kind != PLACE_LINE;
        has_lines |= row->line.place.kind == PLACE_LINE;
        if (row->line.place.kind == PLACE_LINE)
            widest = MAX(widest, (int)MIN(strlen(file_name(&row->line.place)), 26U) + 1 +
                                     (int)strlen(show_exact(row->line.place.line).text));
    }
    bool is_counted = state->profile.measure->unit == UNIT_SAMPLE;
    const Column columns[] = {
        {"name", "Method", get_name, .width = has_text ? 20 : 0, .left = true, .is_name = true,
         .help = "the method that holds the line",
         .audience = state->costly_methods > 1 || !has_text ? FOR_ALL : FOR_SCRIPTS},
        {"file", TEXT_FIELD(line_of, place.file.path)},
        {"line", "Line", get_line, .width = widest, .rising = true,
         .audience = has_lines ? FOR_ALL : FOR_SCRIPTS, .help = "the source file and line number"},
        {"self", FIELD(CELL_COUNT, line_of, cost.self)},
        {"self_share", "Self", FIELD_AS(get_share, line_of, cost.self), .width = 6, .drop_rank = 1,
         .help = "share of all cost that is at this line, or in code inlined there"},
        {"total_share", "Total", FIELD_AS(get_share, line_of, cost.total), .width = 6,
         .help = "the same with all that the line calls"},
        {"total", cost_amount_title(state->profile.measure),
         FIELD_AS(get_amount, line_of, cost.total), .width = is_counted ? 8 : 12, .drop_rank = 3,
         .help = "Total as an amount instead of a share"},
        {"unplaced", "Unsure", FIELD_AS(get_share_of_unplaced, line_of, cost.unplaced), .width = 6,
         .audience = state->costs.cost.unplaced > 0 ? FOR_ALL : FOR_SCRIPTS,
         .help = "the part of Total that was sampled at a safe point here, and may belong to "
                 "another line"},
        {"heat", "Heat", get_heat, .width = HEAT_WIDTH, .drop_rank = 2, .audience = FOR_PEOPLE,
         .help = "Total as a bar, relative to the hottest line"},
        {"source", "Source", get_source, .left = true, .needs = 32,
         .help = "the line's text, if the source file was found",
         .audience = has_text ? FOR_ALL : FOR_SCRIPTS},
        {"why_no_line", .get = get_why, .left = true},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
}

static bool add_up(Page *page, LinesState *state, const Input *input, Error *error)
{
    const Query *query = &page->query;
    const char *key = query_text(query, &OPTION_COST_MEASURE);
    bool asks_for_waits = query_has(query, &OPTION_COST_WAITS);
    const Measure *blocked =
        asks_for_waits ? cost_profile_blocked_measure(input->trace, key) : NULL;
    const Measure *measure = blocked ? blocked : trace_find_measure(input->trace, key, error);
    Scope scope = {0};
    bool ok = (measure || error_at(error, input->name)) &&
              page_resolve_scope(page, input, false, &scope, error);
    bool of_waits = asks_for_waits && !blocked;
    if (ok && measure) {
        state->profile =
            cost_profile(input->trace, measure, &scope,
                         (ProfileRules){.raw = query_has(query, &OPTION_RAW), .by_address = true});
        state->whole = of_waits ? state->profile.total_waits : state->profile.total_work;
        state->costs = line_costs_of(&state->profile,
                                     (LineRules){of_waits, query_has(query, &OPTION_COST_MINE)},
                                     query_text(query, &OPTION_COST_LINES));
        if (measure != input->trace->ranked && measure->doubt)
            page_warn(page, "cost.doubtful-measure", "%s: %s", input_short_name(input),
                      measure->doubt);
    }
    for (size_t i = 0; i < state->costs.methods.count; i++)
        state->costly_methods += state->costs.methods.items[i].cost.total != 0;
    scope_free(&scope);
    return ok && measure;
}

static const char *why_empty(Page *page, const LinesState *state)
{
    if (state->rows.count)
        return "No line matches the filter.";
    if (!state->profile.measure->samples.count)
        return cost_explain_no_samples(page, state->profile.trace, state->profile.measure);
    if (!state->costs.methods.count)
        return "No method matches. One that was always inlined is in no trace; try its caller.";
    const Trace *trace = state->profile.trace;
    return arena_printf(
        &page->arena,
        "The matching methods have no cost here. Where one was inlined, try its caller.%s",
        !trace_next_measure(trace, trace->ranked) ? ""
        : page->query.on_screen                   ? " M shows the next measure, and w the waits."
                                                  : " Or try another --measure, or --waits.");
}

bool cost_build_lines(Page *page, Error *error)
{
    static const RowSource rows = {children, identity, .detail = detail};
    static const Option *const of_frames[] = {&OPTION_COST_FOLD, &OPTION_COST_HIDE,
                                              &OPTION_COST_GROUP, &OPTION_COST_INCLUSIVE};
    for (const Option *const *mode = cost_modes; *mode; mode++)
        if (*mode != &OPTION_COST_LINES && query_has(&page->query, *mode))
            return error_set(error, "--lines is a list of its own; leave out --%s", (*mode)->name);
    Sides sides;
    if (!page_choose_sides(page, input_has_trace, COST_LACKS_TRACE, &sides, error))
        return false;
    if (!sides.subject)
        return true;
    if (sides.baseline)
        page_warn(page, INPUT_UNUSED, "line numbers differ between builds, so only %s is shown",
                  input_short_name(sides.subject));
    for (size_t i = 0; i < COUNT_OF(of_frames); i++)
        page_warn_unused(page, of_frames[i], "with --lines");
    LinesState *state = page_new_state(page, sizeof *state, free_state);
    if (!add_up(page, state, sides.subject, error))
        return false;
    page->lists_all =
        state->costly_methods <= MOST_LISTED && !query_has(&page->query, &OPTION_SORT);
    page->sort_key = page->lists_all ? NULL : "self_share";
    cost_listing_fill(state, page->lists_all);
    add_columns(page, state);
    page->rows = &rows;
    page->empty = why_empty(page, state);
    summarise(page, state);
    warn_of_gaps(page, state);
    return true;
}
