#include "views/page/page_inputs.h"

#include <string.h>

#include "model/bench/traces.h"
#include "model/core/number.h"
#include "views/page/benchmark_choice.h"
#include "views/page/view.h"

static bool check_side(Page *page, InputTest suits, const Sides *sides, bool is_base, Error *error)
{
    const Option *option = is_base ? &OPTION_BASELINE : &OPTION_SUBJECT;
    const Input *named = NULL;
    inputs_last_named(page->workspace, &page->query, option, suits, &named, error);
    if (!named && !is_base && !page->query.on_screen && query_has(&page->query, option))
        page_warn(page, INPUT_UNUSED,
                  "--subject %s names no input that `clrlens %s` can use, so this shows %s",
                  query_text(&page->query, option), page->view->command, sides->subject->name);
    size_t count = inputs_count_side(page->workspace, suits, is_base,
                                     is_base ? sides->subject : sides->baseline, NULL);
    if (named || count < 2)
        return true;
    if (!is_base && query_has_gate(&page->query))
        return error_set(
            error, "a gate checks one input, but %zu were given; choose one with --subject", count);
    page_warn(page, "input.several",
              "showing %s, the first of %zu inputs; choose another with --%s",
              (is_base ? sides->baseline : sides->subject)->name, count, option->name);
    return true;
}

static const char *subtitle_of(Page *page, const Sides *sides)
{
    Text text = {0};
    text_add(&text, input_distinct_name(page->workspace, sides->subject));
    const Trace *trace = sides->subject->trace;
    if (sides->baseline) {
        text_printf(&text, "  against  %s", input_distinct_name(page->workspace, sides->baseline));
    } else if (trace) {
        text_add(&text, "  ");
        if (!trace->of_whole_machine)
            trace_describe_runtime(trace, &text);
        text_truncate(&text, slice_trim(text_slice(&text)).len);
        if (trace->has_times)
            text_printf(&text, "  %s", show_duration((double)trace->duration).text);
    }
    const char *subtitle = arena_strdup(&page->arena, text_str(&text));
    text_free(&text);
    return subtitle;
}

void page_show_input(Page *page, const Input *input, bool as_base)
{
    for (size_t i = 0; i < page->inputs.count; i++)
        if (page->inputs.items[i].input == input && page->inputs.items[i].as_base == as_base)
            return;
    ARRAY_PUSH(page->inputs, (PageInput){input, as_base});
    for (size_t i = 0; i < input->notes.count; i++)
        page_warn(page, input->notes.items[i].id, "%s: %s",
                  input_distinct_name(page->workspace, input), input->notes.items[i].text);
}

void page_warn_of_unused_base(Page *page)
{
    const char *base = query_text(&page->query, &OPTION_BASELINE);
    for (size_t i = 0; !base && i < page->workspace->inputs.count; i++)
        base = page->workspace->inputs.items[i]->is_base ? page->workspace->inputs.items[i]->name
                                                         : NULL;
    bool compares = false;
    for (size_t i = 0; i < page->inputs.count; i++)
        compares |= page->inputs.items[i].as_base;
    if (base && !compares && !page->query.on_screen)
        page_warn(page, INPUT_UNUSED,
                  "`clrlens %s` cannot use %s as a baseline, so nothing is compared",
                  page->view->command, base);
}

bool page_choose_sides(Page *page, InputTest suits, const char *lacking, Sides *sides, Error *error)
{
    const char *benchmark = query_text(&page->query, &OPTION_TRACED_CASE);
    if (benchmark ? !benchmark_choose_traces(page->workspace, &page->query, benchmark, sides, error)
                  : !inputs_choose_sides(page->workspace, &page->query, suits, sides, error))
        return false;
    bool takes_base = view_option(page->view, OPTION_BASELINE.name) != NULL;
    if (!takes_base)
        sides->baseline = NULL;
    if (!sides->subject) {
        page->lacks_input = true;
        page->empty = lacking;
        return true;
    }
    if (!benchmark && (!check_side(page, suits, sides, false, error) ||
                       (sides->baseline && !check_side(page, suits, sides, true, error))))
        return false;
    page_show_input(page, sides->subject, false);
    if (sides->baseline)
        page_show_input(page, sides->baseline, true);
    if (!takes_base)
        page_warn_of_unused_base(page);
    page->subtitle = subtitle_of(page, sides);
    return true;
}

static void drop_foreign_ids(Page *page, const Input *input, ScopeRequest *request)
{
    const char **names[] = {&request->process, &request->thread};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint64_t id = 0;
        Scope scope;
        Error unused;
        ScopeRequest alone = WHOLE_TRACE;
        *(i ? &alone.thread : &alone.process) = *names[i];
        if (!*names[i] || !parse_whole(*names[i], &id))
            continue;
        if (!scope_resolve(&scope, input->trace, &alone, &unused)) {
            page_warn(page, "scope.base-id", "%s has no %s %s, so %s counted",
                      input_distinct_name(page->workspace, input), i ? "thread" : "process",
                      *names[i],
                      i                              ? "all of its threads are"
                      : input->trace->focus == NO_ID ? "all of its processes are"
                                                     : "its busiest one is");
            *names[i] = NULL;
        }
        scope_free(&scope);
    }
}

/* Of a whole machine, a page says which part it shows. */
static void name_processes(Page *page, const Trace *trace, const Scope *scope, bool as_base)
{
    const char *key = as_base ? "base_process" : "process";
    for (size_t i = 0; i < page->summary.count; i++)
        if (strcmp(page->summary.items[i].key, key) == 0)
            return;
    Text text = {0};
    trace_describe_processes(trace, scope, false, &text);
    uint32_t sole = scope_sole_process(scope, trace);
    page_add_fact(page, key, cell_text(text_str(&text)));
    page_add_fact(page, as_base ? "base_pid" : "pid",
                  sole == NO_ID ? UNKNOWN_CELL : cell_count(trace->processes.items[sole].pid));
    text_clear(&text);
    trace_describe_processes(trace, scope, true, &text);
    page->subtitle = arena_printf(&page->arena, "%s%s%s", page->subtitle,
                                  as_base ? " against " : "  ", text_str(&text));
    text_free(&text);
}

bool page_resolve_scope(Page *page, const Input *input, bool as_base, Scope *scope, Error *error)
{
    ScopeRequest request = input_scope_request(&page->query, input);
    if (as_base)
        drop_foreign_ids(page, input, &request);
    bool measured = query_has(&page->query, &OPTION_TRACED_CASE);
    if (measured && !query_is(&page->query, &OPTION_INTERVAL, MEASURED_INTERVAL))
        page_warn_unused(page, &OPTION_INTERVAL,
                         "with --benchmark, which uses its measured iterations");
    request.interval = measured ? MEASURED_INTERVAL : request.interval;
    if (!request.process && (page->spans_processes || measured))
        request.process = "*";
    if (!scope_resolve(scope, input->trace, &request, error))
        return error_at(error, input->name);
    if (measured)
        bench_trace_narrow(input->trace, scope);
    if (input->trace->of_whole_machine)
        name_processes(page, input->trace, scope, as_base);
    if (scope->doubt.len)
        page_warn(page, "scope.interval", "%s: interval %s: %s",
                  input_distinct_name(page->workspace, input), request.interval,
                  text_str(&scope->doubt));
    return true;
}

bool page_measured_scope(Page *page, const Input *input, Scope *scope, Error *error)
{
    for (const Option *const *option = scope_options; *option; option++)
        page_warn_unused(page, *option,
                         "on a benchmark's trace, where only the measured iterations count");
    return bench_trace_scope(input->trace, scope, error);
}

bool page_open_assemblies(const Page *page, const Option *option, AssemblySet **set, Error *error)
{
    return page_inputs_open_assemblies(page->workspace, &page->query, option, set, error);
}

bool page_inputs_open_assemblies(const Workspace *workspace, const Query *query,
                                 const Option *option, AssemblySet **set, Error *error)
{
    AssemblyStore *store = workspace->assemblies;
    ARRAY(const char *) paths = {0};
    for (const char *path; store && (path = query_nth(query, option, paths.count));)
        ARRAY_PUSH(paths, path);
    bool ok = !paths.count || (*set = store->open(store, paths.items, paths.count, error));
    ARRAY_FREE(paths);
    return ok;
}
