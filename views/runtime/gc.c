/* Chooses the traces and their scopes, and runs the gates. */
#include "views/runtime/gc.h"

#include "model/core/number.h"
#include "model/runtime/gc_gates.h"
#include "model/trace/describe.h"

static const Option max_pause_option = {"max-pause", VALUE_TIME, "TIME",
                                        "gate: no GC pause is longer than this, such as 50ms",
                                        .gate = true};
static const Option max_share_option = {
    "max-pause-share", VALUE_PERCENT, "PCT",
    "gate: GC pauses take at most this share of the elapsed time", .gate = true};

static void free_state(void *pointer)
{
    GcState *state = pointer;
    gc_groups_free(&state->groups);
    GcSide *sides[] = {&state->subject, &state->base};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        scope_free(&sides[i]->scope);
        gc_figures_free(&sides[i]->figures);
    }
}

/* A whole machine's busiest process need not be a .NET one. */
static bool focus_has_no_runtime(const Trace *trace)
{
    for (size_t i = 0; i < trace->gc.pauses.count; i++)
        if (trace->gc.pauses.items[i].process == trace->focus)
            return false;
    return trace->focus != NO_ID && !trace->processes.items[trace->focus].runtime;
}

static void mention_other_processes(Page *page, const GcSide *side)
{
    const GcLog *log = &side->trace->gc;
    Text others = {0};
    for (size_t i = 0; i < log->collections.count; i++) {
        uint32_t process = log->collections.items[i].process;
        if (side->scope.processes[process] ||
            (i && log->collections.items[i - 1].process == process))
            continue;
        text_separate(&others, ", ");
        trace_describe_process(side->trace, process, &others);
    }
    if (others.len && !input_scope_request(&page->query, side->input).process)
        page_warn(page, "gc.other-processes",
                  "%s also has collections of %.400s; choose with --process",
                  input_distinct_name(page->workspace, side->input), text_str(&others));
    text_free(&others);
}

static bool measure_side(Page *page, const Input *input, bool as_base, GcSide *side, Error *error)
{
    *side = (GcSide){input, .trace = input->trace};
    page->spans_processes = focus_has_no_runtime(input->trace);
    if (!page_resolve_scope(page, input, as_base, &side->scope, error))
        return false;
    side->figures = gc_figures(side->trace, &side->scope);
    const char *name = input_distinct_name(page->workspace, input);
    if (side->figures.recorded != RECORDED_YES)
        page_warn(page, "gc.not-recorded", "%s: %s", name,
                  topic_explain_absence(side->trace, TOPIC_GC, &page->arena));
    if (side->figures.missing)
        page_warn(page, "gc.missing",
                  "%s lacks %s, so counts and times are too low; record again with a larger buffer",
                  name, show_counted((double)side->figures.missing, "collection").text);
    mention_other_processes(page, side);
    return true;
}

static const char *why_empty(Page *page, const GcSide *side)
{
    if (side->trace->gc.pauses.count)
        return "No GC matches in the chosen process and time range.";
    if (side->figures.recorded == RECORDED_YES && quality_has_gaps(&side->input->quality))
        return "The trace is incomplete, and the part that was read has no GC.";
    return runtime_explain_absence(page, side->trace, TOPIC_GC);
}

static bool build(Page *page, Error *error)
{
    Sides sides;
    if (!runtime_choose_among(page, input_has_trace,
                              "No input is a trace. Record one with `clrlens collect --profile gc "
                              "--pid PID -o gc.nettrace`.",
                              &sides, error))
        return false;
    if (!sides.subject)
        return true;
    if (query_has(&page->query, &OPTION_GC_WITHIN) && !query_has(&page->query, &OPTION_GC_GROUP))
        return error_set(error,
                         "--within needs --group, as in --group generation --within 'gen 2'");
    if (query_has(&page->query, &OPTION_GC_PAUSES) && query_has(&page->query, &OPTION_GC_GROUP))
        return error_set(error, "--group adds up collections, not pauses; leave out --pauses");
    GcState *state = page_new_state(page, sizeof *state, free_state);
    if (!measure_side(page, sides.subject, false, &state->subject, error) ||
        (sides.baseline && !measure_side(page, sides.baseline, true, &state->base, error)))
        return false;
    gc_summarise(page);
    bool lists_groups =
        query_has(&page->query, &OPTION_GC_GROUP) && !query_has(&page->query, &OPTION_GC_WITHIN);
    (lists_groups ? gc_show_groups : gc_show_rows)(page);
    page->empty = why_empty(page, &state->subject);

    GcEvidence evidence = {sides.subject, &state->subject.scope, &state->subject.figures};
    if (query_has(&page->query, &max_pause_option))
        ARRAY_PUSH(page->verdicts,
                   gc_gate_max_pause(evidence, query_number(&page->query, &max_pause_option, 0),
                                     &page->arena));
    if (query_has(&page->query, &max_share_option))
        ARRAY_PUSH(page->verdicts,
                   gc_gate_pause_share(evidence, query_number(&page->query, &max_share_option, 0),
                                       &page->arena));
    return true;
}

static bool next_grouping(const Page *page, RowId row, Jump *jump, Text *message)
{
    Query *query = &jump->query;
    const char *next = !query_has(query, &OPTION_GC_GROUP)            ? "trigger"
                       : query_is(query, &OPTION_GC_GROUP, "trigger") ? "reason"
                       : query_is(query, &OPTION_GC_GROUP, "reason")  ? "generation"
                                                                      : NULL;
    options_forget_order(query);
    query_unset(query, &OPTION_GC_WITHIN);
    query_unset(query, &OPTION_GC_PAUSES);
    query_unset(query, &OPTION_GC_GROUP);
    if (next)
        query_set(query, &OPTION_GC_GROUP, next);
    return true;
}

static bool toggle_pauses(const Page *page, RowId row, Jump *jump, Text *message)
{
    static const Option *const modes[] = {&OPTION_GC_PAUSES, &OPTION_GC_GROUP, &OPTION_GC_WITHIN,
                                          NULL};
    options_toggle_mode(&jump->query, modes, &OPTION_GC_PAUSES);
    return true;
}

static const Option *const options[] = {&max_pause_option,
                                        &max_share_option,
                                        &OPTION_GC_GROUP,
                                        &OPTION_GC_WITHIN,
                                        &OPTION_GC_PAUSES,
                                        &OPTION_FILTER,
                                        &OPTION_PROCESS,
                                        &OPTION_FROM,
                                        &OPTION_TO,
                                        &OPTION_INTERVAL,
                                        &OPTION_SUBJECT,
                                        &OPTION_BASELINE,
                                        NULL};

static const ViewKey keys[] = {
    RUNTIME_LIST_KEY,
    {MEANS_GROUP, KEY_ACTS, .hinted = true,
     .help = "group by trigger, reason or generation, or not at all", .act = next_grouping},
    {MEANS_RAW, KEY_ACTS, .hinted = true, .help = "list the single pauses, or the collections",
     .act = toggle_pauses},
    {0},
};

const View gc_view = {
    .command = "gc",
    .title = "Runtime",
    .digit = '8',
    .arguments = "TRACE",
    .purpose = "garbage collections: pauses, heap sizes, and the code that triggered each",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .suits = runtime_has_collections,
    .build = build,
};
