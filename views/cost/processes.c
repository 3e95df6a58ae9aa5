/* A row for each process, to choose one from. */
#include "model/core/number.h"
#include "views/cost/state.h"
#include "views/page/inputs.h"

static const CostState *state_of(const Page *page)
{
    return page->state;
}

static const Trace *trace_of(const Page *page)
{
    return state_of(page)->tree.sides[SIDE_SUBJECT].trace;
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    trace_describe_process(trace_of(page), (uint32_t)row, scratch);
    return text_str(scratch);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (RowId row = 0; row < trace_of(page)->processes.count; row++) {
        const ProcessCost *cost = &state_of(page)->processes[row];
        bool active = cost->work != 0 || cost->switches ||
                      has_method_events(&trace_of(page)->processes.items[row].evidence);
        if (active && page_keeps_row(page, row))
            ARRAY_PUSH(*out, row);
    }
}

static const Process *process_of(const Page *page, RowId row)
{
    return &trace_of(page)->processes.items[row];
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_text(identity(page, row, scratch));
    cell.tone = row == trace_of(page)->focus ? TONE_STRONG : TONE_PLAIN;
    return cell;
}

static Cell get_default(const Page *page, RowId row, Text *scratch)
{
    return cell_flag(row == trace_of(page)->focus);
}

static Cell get_command_line(const Page *page, RowId row, Text *scratch)
{
    return cell_text(trace_text(trace_of(page), process_of(page, row)->command_line));
}

static Cell get_runtime(const Page *page, RowId row, Text *scratch)
{
    trace_describe_process_runtime(trace_of(page), (uint32_t)row, scratch);
    return cell_text(text_str(scratch));
}

static Cell get_work(const Page *page, RowId row, Text *scratch)
{
    return cost_amount_cell(page, state_of(page)->processes[row].work, scratch);
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share(state_of(page)->processes[row].work, state_of(page)->profile.total_work);
}

static Cell get_switches(const Page *page, RowId row, Text *scratch)
{
    return trace_of(page)->has_switches ? cell_count(state_of(page)->processes[row].switches)
                                        : UNKNOWN_CELL;
}

static Cell get_running(const Page *page, RowId row, Text *scratch)
{
    return trace_of(page)->has_switches ? cell_time(state_of(page)->processes[row].running)
                                        : UNKNOWN_CELL;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    Text scratch = {0};
    lines_add(out, TONE_STRONG, "%s", identity(page, row, &scratch));
    const char *command_line = get_command_line(page, row, &scratch).text;
    lines_add_fact(out, "Command", "%s", command_line ? command_line : "not recorded");
    text_clear(&scratch);
    if (get_runtime(page, row, &scratch).text)
        lines_add_fact(out, "Runtime", "%s", text_str(&scratch));
    if (row == trace_of(page)->focus)
        lines_add_fact(out, "Default", "shown unless --process names another");
    text_free(&scratch);
}

static bool open_process(const Page *page, RowId row, Jump *jump)
{
    const Process *process = &trace_of(page)->processes.items[row];
    query_unset(&jump->query, &OPTION_FILTER);
    cost_leave_modes(&jump->query);
    query_set(&jump->query, &OPTION_PROCESS,
              process->pid    ? show_exact((double)process->pid).text
              : process->name ? trace_text(trace_of(page), process->name)
                              : "*");
    return true;
}

FIELDS_OF(process_of)

void cost_list_processes(Page *page, CostState *state)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_process};
    const Trace *trace = trace_of(page);
    Audience switches = trace->has_switches ? FOR_ALL : FOR_SCRIPTS;
    const Column columns[] = {
        {"name", "Process", get_name, .left = true,
         .help = "its name and id; Enter shows its methods"},
        {"pid", FIELD(CELL_COUNT, process_of, pid)},
        {"default", .get = get_default},
        {"self_share", "Share", get_share, .width = 6,
         .help = "its share of the cost of all processes"},
        {"self", cost_amount_title(state->profile.measure), get_work, .width = 10,
         .help = "its cost, without waits"},
        {"switches", "Switches", get_switches, .width = 10, .drop_rank = 2, .audience = switches,
         .help = "context switches to its threads, in the whole trace"},
        {"running_ms", "Running", get_running, .width = 10, .drop_rank = 1, .audience = switches,
         .help = "its CPU time according to the context switches, in the whole trace"},
        {"runtime", "Runtime", get_runtime, .width = 24, .drop_rank = 3, .left = true,
         .help = "the .NET runtime in it, if any"},
        {"command_line", .get = get_command_line, .left = true},
    };
    state->processes = arena_alloc(&page->arena, trace->processes.count * sizeof(ProcessCost));
    for (size_t i = 0; i < trace->threads.count; i++) {
        const Thread *thread = &trace->threads.items[i];
        ProcessCost *cost = &state->processes[thread->process];
        cost->work = state->profile.by_process[thread->process].work;
        cost->switches += thread->switches;
        cost->running += thread->running;
    }
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "self";
}
