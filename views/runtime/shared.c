#include "views/runtime/shared.h"

#include <ctype.h>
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

bool runtime_has_collections(const Input *input)
{
    return input->trace && input->trace->gc.pauses.count;
}

bool runtime_has_requests(const Input *input)
{
    const Trace *trace = input->trace;
    for (size_t i = 0; trace && i < trace->marks.count; i++)
        if (slice_is(names_slice(trace->names, trace->marks.items[i].name), SERVED_REQUEST))
            return true;
    return false;
}

/* In the order of views/subjects.h. */
static const struct {
    const char *command, *title;
    InputTest has_rows;
} lists[] = {
    {"counters", "Counters", runtime_has_counters},
    {"heap", "Heap dump", runtime_has_heap_dump},
    {"requests", "Requests", runtime_has_requests},
    {"gc", "GC", runtime_has_collections},
};

static void name_lists(Page *page)
{
    lines_add_fact(&page->headline, "View (m)", "%s", "");
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (strcmp(lists[i].command, page->view->command) == 0)
            lines_extend(&page->headline, TONE_STRONG, "[%s] ", lists[i].title);
        else
            lines_extend(&page->headline,
                         inputs_any(page->workspace, lists[i].has_rows) ? TONE_PLAIN : TONE_QUIET,
                         " %s  ", lists[i].title);
    }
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

bool runtime_choose_among(Page *page, InputTest suits, const char *lacking, Sides *sides,
                          Error *error)
{
    if (page->query.on_screen)
        name_lists(page);
    if (!page_choose_sides(page, suits, lacking, sides, error))
        return false;
    page_drop_warnings(page, concerns_code);
    return true;
}

bool runtime_choose_sides(Page *page, const char *lacking, Sides *sides, Error *error)
{
    return runtime_choose_among(page, page->view->suits, lacking, sides, error);
}

const char *runtime_explain_absence(Page *page, const Trace *trace, Topic topic)
{
    const char *why = topic_explain_absence(trace, topic, &page->arena);
    return arena_printf(&page->arena, "%c%s.", toupper((unsigned char)*why), why + 1);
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

bool runtime_next_list(const Page *page, RowId row, Jump *jump, Text *message)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (strcmp(lists[i].command, page->view->command) == 0)
            jump->query.command = lists[(i + 1) % COUNT_OF(lists)].command;
    return true;
}
