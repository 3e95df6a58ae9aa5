/* All that is known of a method, a row for each part, from every input. */
#include "views/method/view.h"

#include <math.h>
#include <string.h>

#include "model/bench/traces.h"
#include "model/core/number.h"
#include "views/coverage/view.h"
#include "views/method/state.h"
#include "views/native/view.h"

static const Part *part_of(const Page *page, RowId row)
{
    return &((const MethodState *)page->state)->parts.items[row];
}

static void free_state(void *pointer)
{
    MethodState *state = pointer;
    for (size_t i = 0; i < state->parts.count; i++)
        lines_free(&state->parts.items[i].detail);
    for (size_t i = 0; i < state->targets.count; i++)
        ARRAY_FREE(state->targets.items[i].family);
    for (size_t i = 0; i < state->source_pages.count; i++)
        page_free(state->source_pages.items[i]);
    ARRAY_FREE(state->parts);
    ARRAY_FREE(state->targets);
    ARRAY_FREE(state->source_pages);
}

/* So that the method is what is copied, and what follows the user to the next pane. */
static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return part_of(page, row)->target->name;
}

static const char *title_of(const Part *part, Text *scratch)
{
    size_t start = scratch->len;
    text_add(scratch, strcmp(part->key, "cse") == 0 ? "CSE" : part->key);
    scratch->data[start] = (char)(scratch->data[start] & ~0x20);
    return text_str(scratch);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Part *part = part_of(page, row);
    Text title = {0};
    lines_add(out, TONE_STRONG, "%s", title_of(part, &title));
    text_free(&title);
    if (part->input)
        lines_extend(out, TONE_STRONG, " in %s", input_short_name(part->input));
    if (!part->detail.lines.count)
        lines_add(out, TONE_PLAIN, "%s", part->text);
    lines_copy(out, &part->detail, part->detail.lines.count);
}

/* The Native pane shows one side only. */
static void choose_input(const Page *page, const Part *part, Query *query)
{
    Sides sides;
    Error unused;
    bool as_base = part->input->is_base && part->command != native_view.command;
    if (inputs_choose_sides(page->workspace, &page->query, part->suits, &sides, &unused) &&
        part->input != sides.subject &&
        (part->input != sides.baseline || part->command == native_view.command))
        query_set(query, as_base ? &OPTION_BASELINE : &OPTION_SUBJECT, part->input->name);
}

static bool open_part(const Page *page, RowId row, Jump *jump)
{
    const Part *part = part_of(page, row);
    if (!part->command)
        return false;
    if (part->command == method_view.command)
        return method_jump(jump, part->target->name);
    if (part->command == cost_view.command)
        cost_jump(jump, part->mode, part->select);
    else
        jump_to(jump, part->command, part->select);
    if (part->suits)
        choose_input(page, part, &jump->query);
    if (part->command == coverage_view.command)
        coverage_show_all(page, jump);
    if (part->command == native_view.command)
        native_open_frame(part->input->trace, part->frame, jump);
    if (part->option)
        query_set(&jump->query, part->option, part->value);
    return true;
}

static bool open_neighbour(const Page *page, RowId row, Jump *jump, Text *message)
{
    const Part *part = row == ROOT_ROW ? NULL : part_of(page, row);
    if (part && part->mode >= COST_AS_CALLERS)
        return method_jump(jump, part->other);
    text_add(message, "Move to a caller or a callee first.");
    return false;
}

static const MethodTarget *target_of(const Page *page, RowId row)
{
    return part_of(page, row)->target;
}

static Cell get_part(const Page *page, RowId row, Text *scratch)
{
    const Part *part = part_of(page, row);
    return (Cell){.type = CELL_TEXT, .text = part->key, .shown = title_of(part, scratch)};
}

static Cell get_side(const Page *page, RowId row, Text *scratch)
{
    const Input *input = part_of(page, row)->input;
    Cell cell = cell_text(!input ? NULL : method_is_baseline(page, input) ? "base" : "subject");
    cell.shown = !input ? "" : method_is_baseline(page, input) ? "before" : "now";
    return cell;
}

static Cell get_input(const Page *page, RowId row, Text *scratch)
{
    const Input *input = part_of(page, row)->input;
    Cell cell = cell_text(input ? input->name : NULL);
    cell.shown = input ? input_short_name(input) : "";
    return cell;
}

static Cell get_text(const Page *page, RowId row, Text *scratch)
{
    return (Cell){CELL_TEXT, part_of(page, row)->tone, .text = part_of(page, row)->text};
}

FIELDS_OF(target_of)
FIELDS_OF(part_of)

/* The side and the input are worth their room only where they tell rows apart. */
static void add_columns(Page *page)
{
    size_t traces[2] = {0};
    size_t profiles = 0;
    bool has_base = false;
    for (size_t i = 0; i < page->inputs.count; i++) {
        const PageInput *shown = &page->inputs.items[i];
        traces[shown->as_base] += shown->input->trace && !bench_is_profiled_in(shown->input);
        profiles += shown->input->profile && !shown->as_base;
        has_base |= shown->as_base;
    }
    bool several = MAX(MAX(traces[0], traces[1]), profiles) > 1;
    const Column columns[] = {
        {"name", TEXT_FIELD(target_of, name)},
        {"module", TEXT_FIELD(target_of, module)},
        {"part", "Topic", get_part, .width = 9, .left = true,
         .help = "what the row is about; Enter opens the pane that has more"},
        {"side", "When", get_side, .width = 6,
         .help = "before is the baseline, and now what is compared with it",
         .audience = has_base ? FOR_ALL : FOR_SCRIPTS, .left = true},
        {"input", "Input", get_input, .width = 16, .left = true, .help = "the file that says so",
         .audience = several ? FOR_ALL : FOR_SCRIPTS},
        {"text", "Summary", get_text, .left = true,
         .help = "what the inputs say about the method; Enter opens that pane"},
        {"share", FIELD(CELL_SHARE, part_of, share)},
        {"self_share", FIELD(CELL_SHARE, part_of, self_share)},
        {"related", TEXT_FIELD(part_of, other)},
        {"command", TEXT_FIELD(part_of, command)},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
}

static bool add_target(Page *page, const MethodTarget *target, bool is_alone, Error *error)
{
    if (!is_alone) {
        Part *heading = method_add_part(page, target, "method", NULL, "%s", target->name);
        heading->tone = TONE_STRONG;
        heading->command = method_view.command;
    }
    method_add_changes(page, target);
    if (!method_add_trace_parts(page, target, error))
        return false;
    method_add_profiles(page, target);
    method_add_searches(page, target);
    method_add_doubts(page, target);
    return true;
}

static void summarise(Page *page, const MethodState *state, const char *pattern)
{
    const MethodTarget *only = state->targets.count == 1 ? state->targets.items : NULL;
    page_add_fact(page, "methods", cell_count(state->targets.count));
    page->subtitle = arena_printf(
        &page->arena, "%s%s",
        page->inputs.count == 1 ? input_short_name(page->inputs.items[0].input) : "",
        page->inputs.count > 1 ? show_counted((double)page->inputs.count, "input").text : "");
    page->empty = state->targets.count
                      ? "It has no code and no samples in the chosen time range and threads."
                      : "No method matches. One that was always inlined is in no trace; try its "
                        "caller.";
    if (only) {
        lines_add_fact(&page->headline, "Method", "%s", "");
        lines_extend(&page->headline, TONE_STRONG, "%s", only->name);
        if (*only->module)
            lines_add_fact(&page->headline, "In", "%s", only->module);
    } else if (state->targets.count) {
        lines_add_fact(&page->headline, "Matches", "%zu methods, the hottest first",
                       state->targets.count);
    } else {
        page_warn(page, "method.no-match", "no method of any input matches '%s'", pattern);
    }
}

static bool build(Page *page, Error *error)
{
    static const RowSource rows = {.identity = identity, .detail = detail, .open = open_part};
    const char *pattern = query_text(&page->query, &OPTION_METHOD);
    if (!pattern)
        return error_set(error, "no method is named; press Enter on one in any pane");
    MethodState *state = page_new_state(page, sizeof *state, free_state);
    method_find_targets(page, state, pattern);
    if (state->targets.count && !method_compute_subjects(page, state, error))
        return false;
    for (size_t i = 0; i < state->targets.count; i++)
        if (!add_target(page, &state->targets.items[i], state->targets.count == 1, error))
            return false;
    add_columns(page);
    summarise(page, state, pattern);
    page->rows = &rows;
    page->row_count = state->parts.count;
    page->names_methods = true;
    return true;
}

static const Option *const options[] = {
    &OPTION_METHOD,   &OPTION_ASSEMBLIES, &OPTION_OLD_ASSEMBLIES, SCOPE_OPTIONS,
    &OPTION_PLATFORM, &OPTION_SUBJECT,    &OPTION_BASELINE,       NULL,
};

static const ViewKey keys[] = {
    {MEANS_METHOD, KEY_ACTS, .hinted = true, .help = "the page of this caller or callee",
     .act = open_neighbour, .drills = true},
    COST_LINES_KEY,
    {MEANS_ASSEMBLIES, KEY_PROMPTS, &OPTION_ASSEMBLIES,
     .help = "judge its profile against a folder of assemblies"},
    {0},
};

const View method_view = {
    .command = METHOD_COMMAND,
    .title = "Method",
    .arguments = "PAT PATH...",
    .purpose = "everything about one method: cost, callers, code versions, PGO data and changes",
    .options = options,
    .first_word = &OPTION_METHOD,
    .keys = keys,
    .build = build,
};
