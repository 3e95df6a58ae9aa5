#include "views/runtime/shared.h"

#include <string.h>

#include "model/core/number.h"
#include "views/page/page_inputs.h"

bool runtime_has_counters(const Input *input)
{
    return input->trace &&
           (input->trace->counters.series.count || input->trace->counters.problems.count);
}

bool runtime_has_heap_dump(const Input *input)
{
    return input->trace && input->trace->heap_dumps.count;
}

static bool concerns_code(const Note *note)
{
    static const char *const ids[] = {"trace.no-rundown", "trace.unresolved", "trace.cut-stacks",
                                      "trace.all-external", "trace.unknown-place"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (strcmp(note->id, ids[i]) == 0)
            return true;
    return false;
}

bool runtime_choose_sides(Page *page, const char *lacking, Sides *sides, Error *error)
{
    if (!page_choose_sides(page, page->view->suits, lacking, sides, error))
        return false;
    page_drop_warnings(page, concerns_code);
    return true;
}

const bool *runtime_chosen_processes(Page *page, const Input *input, bool as_base)
{
    ScopeRequest request = WHOLE_TRACE;
    request.process = input_scope_request(&page->query, input).process;
    uint64_t pid = 0;
    if (as_base && request.process && parse_whole(request.process, &pid) &&
        map_get(&input->trace->process_by_pid, pid) == NO_ID)
        request.process = NULL; /* another recording has other ids */
    Scope scope;
    Error error;
    if (!scope_resolve(&scope, input->trace, &request, &error)) {
        page->lacks_input = true;
        page->empty = arena_printf(&page->arena, "%s: %s", input->name, error.message);
        return NULL;
    }
    size_t count = input->trace->processes.count;
    const bool *chosen = memcpy(arena_alloc(&page->arena, count), scope.processes, count);
    scope_free(&scope);
    return chosen;
}

bool runtime_switch(const Page *page, RowId row, Jump *jump, Text *message)
{
    jump->query.command =
        strcmp(page->view->command, HEAP_COMMAND) == 0 ? COUNTERS_COMMAND : HEAP_COMMAND;
    return true;
}
