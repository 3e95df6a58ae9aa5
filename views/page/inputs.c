#include "views/page/inputs.h"

#include <string.h>

#include "model/bench/traces.h"
#include "model/core/number.h"
#include "model/core/pattern.h"
#include "views/page/benchmark_choice.h"
#include "views/page/view.h"

bool input_has_trace(const Input *input)
{
    return input->trace != NULL;
}

bool input_has_search(const Input *input)
{
    return input->cse != NULL;
}

bool input_is_symbol_file(const Input *input)
{
    return input->symbols != NULL;
}

bool inputs_any(const Workspace *workspace, InputTest test)
{
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (test(workspace->inputs.items[i]))
            return true;
    return false;
}

static Slice long_name(const Input *input)
{
    return slice_of(input->shares_path ? input->name : input->path);
}

const char *input_short_name(const Input *input)
{
    return slice_file_name(long_name(input)).data;
}

/* From the start of the folder above `tail`, which is an end of the name. */
static Slice with_folder(Slice name, Slice tail)
{
    return slice_of(slice_file_name(slice_until(name, name.len - tail.len - 1)).data);
}

const char *input_distinct_name(const Workspace *workspace, const Input *input)
{
    Slice name = long_name(input);
    Slice shortest = slice_file_name(name);
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        Slice other = long_name(workspace->inputs.items[i]);
        if (!slice_equal(slice_file_name(other), slice_file_name(name)) || slice_equal(other, name))
            continue;
        while (shortest.len < name.len && slice_ends(other, shortest.data))
            shortest = with_folder(name, shortest);
    }
    return shortest.data;
}

const Input *input_named(const Workspace *workspace, const char *name, Error *error)
{
    uint64_t number = 0;
    const Input *partial = NULL;
    size_t partial_count = 0;
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (strcmp(input->name, name) == 0)
            return input;
        if (pattern_matches(name, slice_of(input->name))) {
            partial = input;
            partial_count++;
        }
    }
    if (parse_whole(name, &number) && number >= 1 && number <= workspace->inputs.count)
        return workspace->inputs.items[number - 1];
    if (partial_count == 1)
        return partial;
    error_set(error, "%s input is named '%.400s'; `clrlens info` lists them with their numbers",
              partial_count ? "more than one" : "no", name);
    return NULL;
}

/* The last one that suits, so that each pane can have a choice of its own kind. */
static bool last_named(const Workspace *workspace, const Query *query, const Option *option,
                       InputTest suits, const Input **chosen, Error *error)
{
    const char *name = NULL;
    for (size_t n = 0; (name = query_nth(query, option, n)); n++) {
        const Input *input = input_named(workspace, name, error);
        if (!input)
            return false;
        if (suits(input))
            *chosen = input;
    }
    return true;
}

static size_t count_side(const Workspace *workspace, InputTest suits, bool is_base,
                         const Input *except, const Input **first)
{
    size_t count = 0;
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (suits(input) && input->is_base == is_base && input != except && count++ == 0 && first &&
            !*first)
            *first = input;
    }
    return count;
}

bool inputs_choose_sides(const Workspace *workspace, const Query *query, InputTest suits,
                         Sides *sides, Error *error)
{
    *sides = (Sides){0};
    if (!last_named(workspace, query, &OPTION_SUBJECT, suits, &sides->subject, error) ||
        !last_named(workspace, query, &OPTION_BASELINE, suits, &sides->baseline, error))
        return false;
    count_side(workspace, suits, false, sides->baseline, &sides->subject);
    count_side(workspace, suits, false, NULL, &sides->subject);
    count_side(workspace, suits, true, sides->subject, &sides->baseline);
    if (sides->baseline == sides->subject)
        sides->baseline = NULL;
    return true;
}

bool input_list_has(const InputList *inputs, const Input *input)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i] == input)
            return true;
    return false;
}

bool inputs_choose_replicates(const Workspace *workspace, const Query *query, InputTest suits,
                              InputList *subjects, InputList *bases, Error *error)
{
    InputList *sides[] = {subjects, bases};
    for (int is_base = 0; is_base < 2; is_base++) {
        const char *name = NULL;
        const Option *option = is_base ? &OPTION_BASELINE : &OPTION_SUBJECT;
        for (size_t n = 0; (name = query_nth(query, option, n)); n++) {
            const Input *input = input_named(workspace, name, error);
            if (!input)
                return false;
            if (suits(input) && !input_list_has(subjects, input) && !input_list_has(bases, input))
                ARRAY_PUSH(*sides[is_base], input);
        }
    }
    for (int is_base = 0; is_base < 2; is_base++) {
        bool is_named = sides[is_base]->count > 0;
        for (size_t i = 0; !is_named && i < workspace->inputs.count; i++) {
            const Input *input = workspace->inputs.items[i];
            if (suits(input) && input->is_base == is_base &&
                !input_list_has(sides[!is_base], input))
                ARRAY_PUSH(*sides[is_base], input);
        }
    }
    return true;
}

static bool check_side(Page *page, InputTest suits, const Sides *sides, bool is_base, Error *error)
{
    const Option *option = is_base ? &OPTION_BASELINE : &OPTION_SUBJECT;
    const Input *named = NULL;
    last_named(page->workspace, &page->query, option, suits, &named, error);
    if (!named && !is_base && !page->query.on_screen && query_has(&page->query, option))
        page_warn(page, INPUT_UNUSED, "--subject %s is no input for `clrlens %s`, so this is %s",
                  query_text(&page->query, option), page->view->command, sides->subject->name);
    size_t count = count_side(page->workspace, suits, is_base,
                              is_base ? sides->subject : sides->baseline, NULL);
    if (named || count < 2)
        return true;
    if (!is_base && query_has_gate(&page->query))
        return error_set(
            error, "a gate judges one input, and %zu were given; choose one with --subject", count);
    page_warn(page, "input.several", "showing %s, the first of %zu; choose another with --%s",
              (is_base ? sides->baseline : sides->subject)->name, count, option->name);
    return true;
}

void input_describe_process(const Trace *trace, uint32_t process, Text *out)
{
    const Process *own = &trace->processes.items[process];
    text_printf(out, "%s (%llu)", own->name ? trace_text(trace, own->name) : "process",
                (unsigned long long)own->pid);
}

void input_describe_thread(const Trace *trace, uint32_t thread, Text *out)
{
    const Thread *own = &trace->threads.items[thread];
    input_describe_process(trace, own->process, out);
    text_printf(out, ", thread %llu%s%s", (unsigned long long)own->tid, own->name ? " " : "",
                trace_text(trace, own->name));
}

void input_describe_processes(const Trace *trace, const Scope *scope, Text *out)
{
    uint32_t sole = scope_sole_process(scope, trace);
    size_t count = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        count += scope->processes[i];
    if (sole != NO_ID)
        input_describe_process(trace, sole, out);
    else if (count == trace->processes.count)
        text_add(out, "all processes");
    else
        text_printf(out, "%zu processes", count);
}

void input_describe_process_runtime(const Trace *trace, uint32_t process, Text *out)
{
    const Process *own = &trace->processes.items[process];
    const char *family = own->runtime == RUNTIME_MONO        ? "Mono"
                         : own->runtime == RUNTIME_FRAMEWORK ? ".NET Framework"
                                                             : ".NET";
    if (own->runtime == RUNTIME_NATIVE_AOT)
        text_add(out, "NativeAOT");
    else if (own->runtime_version)
        text_printf(out, "%s %s", family, trace_text(trace, own->runtime_version));
}

void input_describe_runtime(const Trace *trace, Text *out)
{
    size_t start = out->len;
    for (uint32_t i = 0; i < trace->processes.count && out->len == start; i++)
        if (trace->focus == NO_ID || trace->focus == i)
            input_describe_process_runtime(trace, i, out);
    const NameId parts[] = {trace->os, trace->architecture};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i] && strcmp(trace_text(trace, parts[i]), "Unknown") != 0)
            text_printf(out, "%s%s", out->len > start ? " " : "", trace_text(trace, parts[i]));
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
            input_describe_runtime(trace, &text);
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
    input_describe_processes(trace, scope, &text);
    uint32_t sole = scope_sole_process(scope, trace);
    page_add_fact(page, key, cell_text(text_str(&text)));
    page_add_fact(page, as_base ? "base_pid" : "pid",
                  sole == NO_ID ? UNKNOWN_CELL : cell_count(trace->processes.items[sole].pid));
    page->subtitle = arena_printf(&page->arena, "%s%s%s", page->subtitle,
                                  as_base ? " against " : "  ", text_str(&text));
    text_free(&text);
}

ScopeRequest input_scope_request(const Query *query, const Input *input)
{
    ScopeRequest request = {
        .process = query_text(query, &OPTION_PROCESS),
        .thread = query_text(query, &OPTION_THREAD),
        .interval = query_text(query, &OPTION_INTERVAL),
        .from = query_has(query, &OPTION_FROM) ? (int64_t)query_number(query, &OPTION_FROM, 0)
                                               : TIME_UNKNOWN,
        .to =
            query_has(query, &OPTION_TO) ? (int64_t)query_number(query, &OPTION_TO, 0) : TIME_NEVER,
    };
    return input && input->scope ? scope_request_merge(request, input->scope) : request;
}

bool page_resolve_scope(Page *page, const Input *input, bool as_base, Scope *scope, Error *error)
{
    ScopeRequest request = input_scope_request(&page->query, input);
    if (as_base)
        drop_foreign_ids(page, input, &request);
    bool measured = query_has(&page->query, &OPTION_TRACED_CASE);
    if (measured && !query_is(&page->query, &OPTION_INTERVAL, MEASURED_INTERVAL))
        page_warn_unused(page, &OPTION_INTERVAL, "with --benchmark, which has its own");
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
                         "on a benchmark's trace, where the measured iterations count");
    return bench_trace_scope(input->trace, scope, error);
}

bool page_open_assemblies(const Page *page, const Option *option, AssemblySet **set, Error *error)
{
    AssemblyStore *store = page->workspace->assemblies;
    ARRAY(const char *) paths = {0};
    for (const char *path; store && (path = query_nth(&page->query, option, paths.count));)
        ARRAY_PUSH(paths, path);
    bool ok = !paths.count || (*set = store->open(store, paths.items, paths.count, error));
    ARRAY_FREE(paths);
    return ok;
}
