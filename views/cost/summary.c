/* What the shares are of, and what was done to the samples. */
#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "model/trace/trust.h"
#include "views/cost/state.h"
#include "views/native/view.h"
#include "views/page/code_text.h"
#include "views/page/inputs.h"

enum { BAR_WIDTH = 18 };

static void add_facts(Page *page, const CostState *state)
{
    const CostSide *subject = &state->tree.sides[SIDE_SUBJECT];
    page_add_fact(page, "total", cost_total_cell(subject));
    page_add_fact(page, "unit", cell_text(unit_name(subject->measure->unit)));
    page_add_fact(page, "measure", cell_text(measure_json_name(subject->measure)));
    page_add_fact(page, "raw", cell_flag(query_has(&page->query, &OPTION_RAW)));
    page_add_fact(page, "waits", cell_of(CELL_COUNT, state->profile.total_waits));
    page_add_fact(page, "gc_polls", cell_of(CELL_COUNT, state->profile.polled));
    page_add_fact(page, "unknown_place_share", cell_share(subject->unplaced, subject->whole));
    page_add_fact(page, "outside_managed_code", cell_of(CELL_COUNT, state->profile.outside));
    page_add_fact(page, "hidden", cell_of(CELL_COUNT, subject->hidden));
    page_add_fact(page, "unresolved_share", cell_share(subject->unresolved, subject->whole));
    page_add_fact(page, "cut_share",
                  subject->trace->has_stacks ? cell_share(subject->cut, subject->whole)
                                             : UNKNOWN_CELL);
    if (cost_has_baseline(state))
        page_add_fact(page, "base_total", cost_total_cell(&state->tree.sides[SIDE_BASE]));
    if (measure_is_of_events(subject->measure))
        cost_add_event_facts(page, state);
}

static void add_waits_lines(Page *page, const CostProfile *profile)
{
    Lines *lines = &page->headline;
    double all = profile->total_work + profile->total_waits;
    lines_add_fact(lines, "Left out", "%s of all samples, as blocked or in native code",
                   show_share(profile->total_waits / all).text);
    lines_extend(lines, TONE_QUIET, page->query.on_screen ? "; w shows them" : "; see --waits");
    /* Less than this of the work could not change what leads. */
    if (profile->outside <= 0.05 * profile->total_work)
        return;
    const Method *site = &profile->trace->methods.items[profile->outside_site];
    Slice name =
        slice_until(names_slice(profile->trace->names, site->name), site->parts.parameters);
    name = slice_from(name, site->parts.type);
    lines_add_fact(lines, "", "%s of all samples may be native work, mostly in %.*s",
                   show_share(profile->outside / all).text, (int)name.len, name.data);
}

static void add_total(Page *page, const CostState *state)
{
    const CostSide *subject = &state->tree.sides[SIDE_SUBJECT];
    const CostSide *baseline = &state->tree.sides[SIDE_BASE];
    Lines *lines = &page->headline;
    const char *measure = state->shows_waits ? "waiting" : measure_title(subject->measure);
    if (trust_is_mostly_unplaced(subject->unplaced, subject->whole))
        code_add_unplaced(lines, subject->trace, subject->unplaced / subject->whole);
    lines_add_fact(lines, "100% is", "%s",
                   cost_describe_amount(subject->measure, subject->whole, &page->arena));
    if (measure)
        lines_extend(lines, TONE_PLAIN, " of %s", measure);
    if (baseline->trace)
        lines_extend(lines, TONE_PLAIN, " (baseline: %s)",
                     baseline->measure->kind == MEASURE_BLOCKED
                         ? show_duration(baseline->whole * NS_PER_MS).text
                         : show_count(baseline->whole).text);
}

void cost_qualify_blocked_time(Lines *lines, const Measure *measure)
{
    if (measure->kind != MEASURE_BLOCKED)
        return;
    lines_add_fact(lines, "", "%s", "");
    lines_extend(lines, TONE_QUIET,
                 "sampled; includes idle threads and GC pauses, which findings omit");
}

static void add_base_lines(Page *page, const CostState *state)
{
    const CostSide *subject = &state->tree.sides[SIDE_SUBJECT];
    Lines *lines = &page->headline;
    (measure_is_of_events(subject->measure) ? cost_add_event_total : add_total)(page, state);
    if (subject->hidden != 0)
        lines_extend(lines, TONE_PLAIN, "; %s hidden",
                     measure_show(subject->measure, subject->hidden).text);
    if (subject->unresolved > 0 && subject->whole > 0)
        lines_extend(lines, TONE_DOUBT, "; %s unresolved",
                     show_share(subject->unresolved / subject->whole).text);
    if (subject->unplaced > 0 && !trust_is_mostly_unplaced(subject->unplaced, subject->whole))
        lines_extend(lines, TONE_DOUBT, "; %s in an unknown method",
                     show_share(subject->unplaced / subject->whole).text);
    if (subject->cut > 0 && subject->whole > 0)
        lines_extend(lines, TONE_DOUBT, "; %s truncated stacks",
                     show_share(subject->cut / subject->whole).text);
    cost_qualify_blocked_time(lines, subject->measure);
    if (measure_is_of_events(subject->measure))
        cost_add_event_lines(page, state);
    else if (!subject->trace->has_stacks)
        lines_add_fact(lines, "No tree", "this export holds totals by name, and no stacks");
    else if (query_has(&page->query, &OPTION_RAW) && measure_counts_waits(subject->measure))
        lines_add_fact(lines, "Raw", "blocked threads and GC polls count as they were recorded");
    else if (!state->shows_waits && state->profile.total_waits > 0)
        add_waits_lines(page, &state->profile);
}

static void add_process_line(Page *page, const CostSide *subject, const Scope *scope)
{
    const Trace *trace = subject->trace;
    if (!trace->of_whole_machine || page->spans_processes)
        return;
    Text name = {0};
    trace_describe_processes(trace, scope, true, &name);
    double own = 0;
    CostProfile machine = cost_profile(trace, subject->measure, NULL, (ProfileRules){.raw = true});
    for (size_t i = 0; i < trace->processes.count; i++)
        own += scope->processes[i] ? machine.by_process[i].work : 0;
    lines_add_fact(&page->headline, "Process", "%s: %s of the machine's %s", text_str(&name),
                   show_share(own / machine.total_work).text,
                   measure_is_of_events(subject->measure) ? measure_title(subject->measure)
                                                          : "samples");
    cost_profile_free(&machine);
    lines_extend(&page->headline, TONE_QUIET,
                 page->query.on_screen ? "; P lists all" : "; --processes lists all");
    text_free(&name);
}

static void add_measures_line(Page *page, const CostSide *subject)
{
    const Trace *trace = subject->trace;
    Text others = {0};
    for (const Measure *at = trace->ranked; at; at = trace_next_measure(trace, at)) {
        if (!at->samples.count ||
            at == (subject->measure->is_ranked_too ? trace->ranked : subject->measure))
            continue;
        text_separate(&others, ", ");
        text_add(&others, measure_key(at));
    }
    if (others.len) {
        lines_add_fact(&page->headline, "Also has", "%s", text_str(&others));
        lines_extend(&page->headline, TONE_QUIET,
                     page->query.on_screen ? "; M shows the next" : "; choose with --measure");
    }
    text_free(&others);
}

static void add_tiers_line(Page *page, const CostSide *subject)
{
    double by_kind[CODE_KIND_COUNT] = {0};
    double sum = 0;
    for (size_t id = 0; id < subject->trace->versions.count; id++) {
        by_kind[platform_kind(&subject->platform, &subject->trace->versions.items[id])] +=
            subject->versions[id].self;
        sum += subject->versions[id].self;
    }
    /* With a filter, a tree holds only a part of the whole. */
    if (sum > 0 && by_kind[CODE_UNKNOWN] + by_kind[CODE_NATIVE] + by_kind[CODE_STUB] < sum &&
        !(page->is_tree && query_has(&page->query, &OPTION_FILTER))) {
        lines_add_fact(&page->headline, "Tiers", "%s", "");
        code_add_tiers(&page->headline, by_kind, subject->whole, BAR_WIDTH);
    }
}

static void add_timeline(Page *page, const CostState *state, const Scope *scope)
{
    const Trace *trace = state->tree.sides[SIDE_SUBJECT].trace;
    if (!trace->has_times || trace->duration <= 0)
        return;
    Timeline *timeline = page->timeline = arena_alloc(&page->arena, sizeof *timeline);
    *timeline = (Timeline){.duration = trace->duration,
                           .step_count = TIMELINE_STEPS,
                           .weights = arena_alloc(&page->arena, TIMELINE_STEPS * sizeof(double)),
                           .chosen = arena_alloc(&page->arena, TIMELINE_STEPS)};
    for (size_t step = 0; step < TIMELINE_STEPS; step++) {
        timeline->weights[step] =
            state->shows_waits && state->profile.measure->kind != MEASURE_BLOCKED
                ? state->profile.timeline[step].waits
                : state->profile.timeline[step].work;
        timeline->chosen[step] = scope_has_time(
            scope, (int64_t)(((double)step + 0.5) / TIMELINE_STEPS * (double)trace->duration));
    }
}

void cost_summarise(Page *page, const CostState *state, const Scope *scope)
{
    add_facts(page, state);
    if (!state->profile.measure->samples.count) {
        add_measures_line(page, &state->tree.sides[SIDE_SUBJECT]);
        return;
    }
    add_base_lines(page, state);
    if (!measure_is_of_events(state->profile.measure))
        add_tiers_line(page, &state->tree.sides[SIDE_SUBJECT]);
    add_process_line(page, &state->tree.sides[SIDE_SUBJECT], scope);
    add_measures_line(page, &state->tree.sides[SIDE_SUBJECT]);
    add_timeline(page, state, scope);
}
