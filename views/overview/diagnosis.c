/* The lines and findings of a trace that has no baseline. */
#include <math.h>
#include <string.h>

#include "model/bench/traces.h"
#include "model/runtime/topics.h"
#include "model/trace/trust.h"
#include "views/overview/state.h"
#include "views/page/code_text.h"
#include "views/page/page_inputs.h"
#include "views/requests/time_bar.h"

static void describe_cpu(Lines *lines, const Diagnosis *diagnosis)
{
    lines_add_fact(lines, "CPU", "%s of CPU time, or %.2f cores on average",
                   show_duration(diagnosis->cpu).text, diagnosis->cpu / diagnosis->elapsed);
    if (diagnosis->background_jit_share >= 0.2 && !diagnosis->is_idle)
        lines_extend(lines, TONE_PLAIN, "; %.0f%% is JIT warm-up",
                     100 * diagnosis->background_jit_share);
}

static void describe_time(Page *page, const Diagnosis *diagnosis)
{
    Lines *lines = &page->headline;
    const Latency *latency = &diagnosis->latency;
    if (latency->count && !isnan(latency->p50.ns))
        lines_add_fact(lines, "Requests", "%s served; median %s, %s %s",
                       show_count((double)latency->count).text, show_duration(latency->p50.ns).text,
                       latency->p99.at_least ? "1% took over" : "99% took under",
                       show_duration(latency->p99.ns).text);
    if (diagnosis->connections)
        lines_add_fact(lines, "Left out", "%s to %s, which stay open as streams do",
                       show_counted((double)diagnosis->connections, "request").text,
                       diagnosis->connections_route);
    if (diagnosis->main_wait)
        lines_add_fact(lines, "Waiting", "%s, for %.0f%% of the time", diagnosis->main_wait,
                       100 * diagnosis->main_wait_share);
    /* The parts of next to no time say nothing. */
    bool has_time = diagnosis->time.total > 0 && (!diagnosis->is_idle || diagnosis->findings.count);
    if (has_time && time_bar_add(lines, &diagnosis->time) != PART_OTHER)
        lines_add_fact(lines, "", "100%% is %s, %s", show_duration(diagnosis->time.total).text,
                       diagnosis->of_requests ? "summed over all requests"
                       : isnan(diagnosis->time.ns[PART_CPU])
                           ? "summed over all threads, without their CPU time"
                           : "summed over all threads, without their idle time");
    time_bar_explain_rest(lines, &diagnosis->time, diagnosis->may_queue);
    if (diagnosis->cpu >= 0 && diagnosis->elapsed > 0 && !diagnosis->cpu_is_rough)
        describe_cpu(lines, diagnosis);
    if (diagnosis->hottest && diagnosis->hottest_share >= 0.05)
        lines_add_fact(lines, "Hottest", "%s: %s of the %s%s", diagnosis->hottest,
                       show_share(diagnosis->hottest_share).text,
                       diagnosis->cpu >= 0 && !diagnosis->cpu_is_rough ? "CPU time" : "samples",
                       diagnosis->hottest_has_libraries ? ", including library calls" : "");
}

static void add_facts(Page *page, const Diagnosis *diagnosis)
{
    page_add_fact(page, "time_of", cell_text(diagnosis->of_requests ? "requests" : "threads"));
    page_add_fact(page, "time_ms",
                  diagnosis->time.total > 0 ? cell_of(CELL_MS, diagnosis->time.total / NS_PER_MS)
                                            : UNKNOWN_CELL);
    page_add_fact(page, "requests_left_out", cell_count(diagnosis->connections));
    page_add_fact(page, "main_wait", cell_text(diagnosis->main_wait));
    for (TimePart part = 0; part < PART_COUNT; part++)
        page_add_fact(page, time_bar_part_key(part),
                      cell_of(CELL_MS, diagnosis->time.ns[part] / NS_PER_MS));
}

/* A trace of counters or of a heap has no time to account for. */
static bool tells_of_time(const Trace *trace)
{
    return trace->own_sampler || trace->gc.pauses.count > trace->heap_dumps.count * 4 ||
           trace->ranked->samples.count || trace_next_measure(trace, trace->ranked) ||
           topic_recorded(trace, TOPIC_REQUESTS) == RECORDED_YES;
}

bool overview_diagnose(Page *page, OverviewState *state, Error *error)
{
    Sides sides;
    Error unused;
    if (!inputs_choose_sides(page->workspace, &page->query, input_has_trace, &sides, &unused) ||
        !sides.subject || sides.baseline || bench_is_profiled_in(sides.subject) ||
        !tells_of_time(sides.subject->trace))
        return true;
    Scope scope;
    ScopeRequest request = input_scope_request(&page->query, sides.subject);
    if (!scope_resolve(&scope, sides.subject->trace, &request, error))
        return error_at(error, sides.subject->name);
    state->diagnosed = sides.subject;
    state->diagnosis = diagnosis_of(sides.subject, &scope);
    scope_free(&scope);
    add_facts(page, &state->diagnosis);
    return true;
}

static const char *how_to_record_all(Page *page, const Trace *trace)
{
    uint32_t process = trace->focus == NO_ID ? 0 : trace->focus;
    RuntimeKind runtime =
        trace->processes.count ? trace->processes.items[process].runtime : RUNTIME_UNKNOWN;
    /* These leave events out, whatever is asked of them. */
    if (runtime == RUNTIME_MONO || runtime == RUNTIME_NATIVE_AOT || runtime == RUNTIME_FRAMEWORK)
        return "";
    if (trace->asked_providers.count)
        return "; record with `--profile default`";
    return arena_printf(&page->arena, "; record with %s", trust_recorder(trace));
}

static void describe_unrecorded(Page *page, const Trace *trace)
{
    static const struct {
        Topic topic;
        const char *name;
    } topics[] = {{TOPIC_GC, "GC"},
                  {TOPIC_LOCKS, "locks"},
                  {TOPIC_WAITS, "waits"},
                  {TOPIC_EXCEPTIONS, "exceptions"}};
    Text names = {0};
    if (!trace->ranked->samples.count && !trace->own_sampler)
        text_add(&names, "CPU");
    for (size_t i = 0; has_method_events(&trace->evidence) && i < COUNT_OF(topics); i++) {
        if (topic_recorded(trace, topics[i].topic) != RECORDED_YES &&
            topic_can_be_recorded(trace, topics[i].topic)) {
            text_separate(&names, ", ");
            text_add(&names, topics[i].name);
        }
    }
    if (names.len)
        lines_add_fact(&page->headline, "No data", "on %s%s", text_str(&names),
                       how_to_record_all(page, trace));
    text_free(&names);
}

void overview_conclude(Page *page, OverviewState *state)
{
    const Diagnosis *diagnosis = &state->diagnosis;
    Lines others = page->headline;
    page->headline = (Lines){0};
    bool stands_out = false;
    for (size_t i = 0; i < state->rows.count; i++) {
        const TraceFinding *finding = &state->rows.items[i].finding;
        stands_out |= finding->cause || finding->share > 0 || finding->evidence.command ||
                      state->rows.items[i].tone == TONE_BAD;
    }
    if (trust_is_mostly_unplaced(diagnosis->unplaced_share, 1) &&
        (!stands_out || 2 * diagnosis->time.ns[PART_CPU] > diagnosis->time.total))
        code_add_unplaced(&page->headline, state->diagnosed->trace, diagnosis->unplaced_share);
    else if (!stands_out)
        lines_add(&page->headline, TONE_GOOD, "Nothing stands out%s.",
                  diagnosis->is_idle       ? ": the program was nearly idle"
                  : diagnosis->has_samples ? ""
                                           : " in the events, but the trace has no CPU samples");
    describe_time(page, diagnosis);
    describe_unrecorded(page, state->diagnosed->trace);
    lines_copy(&page->headline, &others, others.lines.count);
    lines_free(&others);
}
