/* A timeline of late R2R module loads, and of the methods that left the interpreter. */
#include "views/coverage/state.h"
#include "views/method/options.h"
#include "views/page/code_text.h"

static const Coverage *coverage_of(const Page *page)
{
    return &((const CoverageState *)page->state)->coverage;
}

static const Module *module_of(const Page *page, RowId row)
{
    return coverage_row_kind(row) == ROW_MODULE
               ? &coverage_of(page)->trace->modules.items[(uint32_t)row]
               : NULL;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const Trace *trace = coverage_of(page)->trace;
    const Module *module = module_of(page, row);
    return module ? cell_text(trace_text(trace, module->name))
                  : code_method_cell(trace, &trace->methods.items[(uint32_t)row]);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const char *name = get_name(page, row, scratch).text;
    return name ? name : "";
}

static Cell get_time(const Page *page, RowId row, Text *scratch)
{
    int64_t time = TIME_UNKNOWN;
    if (module_of(page, row))
        time = module_of(page, row)->loaded;
    else
        coverage_upgrade(coverage_of(page), (uint32_t)row, &time);
    return cell_time(time);
}

static Cell get_event(const Page *page, RowId row, Text *scratch)
{
    if (module_of(page, row))
        return (Cell){.type = CELL_TEXT, .text = "module_load", .shown = "R2R module load"};
    return (Cell){.type = CELL_TEXT, .text = "upgrade", .shown = "Interp › R2R", .tone = TONE_GOOD};
}

static bool open_method(const Page *page, RowId row, Jump *jump)
{
    return !module_of(page, row) && method_open_row(page, row, jump);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Module *module = module_of(page, row);
    if (!module) {
        coverage_method_detail(page, row, out);
        return;
    }
    lines_add(out, TONE_STRONG, "%s", trace_text(coverage_of(page)->trace, module->name));
    lines_add_fact(out, "Path", "%s", trace_text(coverage_of(page)->trace, module->path));
}

void coverage_list_upgrades(Page *page, CoverageState *state)
{
    static const RowSource rows = {coverage_first_level, identity, .detail = detail,
                                   .open = open_method};
    static const Column columns[] = {
        {"name", "Module or method", get_name, .left = true, .is_name = true,
         .help = "the module that was loaded, or the method that got R2R code"},
        {"time_ms", "Time", get_time, .width = 9, .rising = true,
         .help = "when it happened, from the start of the trace"},
        {"event", "Event", get_event, .width = 15, .left = true,
         .help = "an R2R module was loaded late, or a method left the interpreter for R2R code"},
    };
    for (size_t i = 0; i < state->late_modules.count; i++)
        ARRAY_PUSH(state->rows, coverage_row(ROW_MODULE, state->late_modules.items[i]));
    for (size_t i = 0; i < state->kept.count; i++) {
        int64_t time = 0;
        if (coverage_upgrade(&state->coverage, state->kept.items[i], &time) == ANSWER_YES)
            ARRAY_PUSH(state->rows, coverage_row(ROW_METHOD, state->kept.items[i]));
    }
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "time_ms";
    page->names_methods = true;
    page->empty = state->coverage.platform.code == RUN_TIME_INTERPRETED
                      ? "No R2R module was loaded late, and no method was upgraded."
                      : "Nothing is known to have been interpreted, so nothing was upgraded. If "
                        "this ran in a browser, give --platform wasm.";
}
