/* What each trace knows of a method: its code, its cost, its neighbours, its part in benchmarks. */
#include <math.h>
#include <string.h>

#include "model/bench/traces.h"
#include "model/core/number.h"
#include "model/core/sort.h"
#include "views/coverage/view.h"
#include "views/method/state.h"
#include "views/native/view.h"
#include "views/page/benchmark_choice.h"
#include "views/page/code_text.h"
#include "views/page/page_inputs.h"

enum { NEIGHBOURS_LISTED = 3, NEIGHBOURS_IN_DETAIL = 12, LANE_WIDTH = 48, BAR_WIDTH = 10 };
#define NOTABLE_IN_BENCHMARK 0.05

typedef struct {
    const Input *input;
    Scope scope;
    IdList methods;
    bool *is_target; /* by method */
    CostProfile profile;
    Neighbours around;
    bool is_base;
    const char *benchmark; /* NULL in the trace of a program */
} TracedTarget;

static void reading_free(TracedTarget *reading)
{
    scope_free(&reading->scope);
    ARRAY_FREE(reading->methods);
    cost_profile_free(&reading->profile);
    free(reading->is_target);
    neighbours_free(&reading->around);
}

static void find_methods(TracedTarget *reading, const MethodTarget *target)
{
    const Trace *trace = reading->input->trace;
    Map names = {0};
    for (size_t i = 0; i < target->family.count; i++) {
        const Sighting *sighting = &target->family.items[i];
        if (sighting->input == reading->input && target_identity(target, sighting->name))
            map_put(&names, (uintptr_t)sighting->frame, 0);
    }
    reading->is_target = xcalloc(trace->methods.count, sizeof(bool));
    for (MethodId id = 0; names.count && id < trace->methods.count; id++) {
        const Method *method = &trace->methods.items[id];
        reading->is_target[id] =
            reading->scope.processes[method->process] &&
            map_get(&names, (uintptr_t)trace_text(trace, method->name)) != NO_ID;
        if (reading->is_target[id])
            ARRAY_PUSH(reading->methods, id);
    }
    map_free(&names);
}

static void weigh(TracedTarget *reading)
{
    const Trace *trace = reading->input->trace;
    reading->profile = cost_profile(trace, trace->ranked, &reading->scope, (ProfileRules){0});
    reading->around = cost_profile_neighbours(&reading->profile, reading->is_target);
}

/* A lane for each kind of code: when its samples were taken, through the whole trace. */
static void add_lanes(const TracedTarget *reading, const Platform *platform, Lines *out)
{
    const Trace *trace = reading->input->trace;
    double lanes[CODE_KIND_COUNT][LANE_WIDTH] = {0};
    bool used[CODE_KIND_COUNT] = {0};
    FOR_EACH_SAMPLE (sample, &reading->profile.measure->samples) {
        VersionId frame = reading->around.innermost[sample.charged];
        if (!trace->has_times || frame == NO_ID || placement_is_apart(sample.placement) ||
            !scope_has_sample(&reading->scope, &sample))
            continue;
        CodeKind kind = platform_kind(platform, &trace->versions.items[frame]);
        double step = (double)sample.time * LANE_WIDTH / ((double)trace->duration + 1);
        lanes[kind][(size_t)fmin(fmax(step, 0), LANE_WIDTH - 1)] += sample.weight;
        used[kind] = true;
    }
    for (CodeKind kind = 0; kind < CODE_KIND_COUNT; kind++) {
        if (!used[kind])
            continue;
        Text lane = {0};
        lines_add_sparkline_to(&lane, lanes[kind], LANE_WIDTH);
        lines_add(out, TONE_PLAIN, "%-8s 0 ", code_kind_brief(kind));
        lines_extend(out, code_kind_tone(kind), "%s", text_str(&lane));
        lines_extend(out, TONE_PLAIN, " %s", show_duration((double)trace->duration).text);
        text_free(&lane);
    }
}

static void add_history(const Coverage *coverage, MethodId method, Text *out)
{
    IdList history = {0};
    coverage_history(coverage, method, &history);
    for (size_t i = 0; i < history.count; i++) {
        int64_t loaded = coverage->trace->versions.items[history.items[i]].loaded;
        CodeKind kind = coverage_kind(coverage, history.items[i]);
        text_separate(out, " › ");
        text_add(out, i + 1 < history.count ? code_kind_brief(kind) : code_kind_name(kind));
        if (i + 1 == history.count && loaded != TIME_UNKNOWN)
            text_printf(out, " from %s", show_duration((double)loaded).text);
    }
    ARRAY_FREE(history);
}

static Part *lead_to(Part *part, const TracedTarget *reading, const char *command,
                     const char *select)
{
    part->command = command;
    part->select = select;
    part->suits = reading->benchmark ? NULL : input_has_trace;
    part->option = reading->benchmark ? &OPTION_TRACED_CASE : NULL;
    part->value = reading->benchmark;
    return part;
}

static void add_code(Page *page, const MethodTarget *target, const TracedTarget *reading)
{
    const Trace *trace = reading->input->trace;
    Platform platform = platform_of(trace, query_text(&page->query, &OPTION_PLATFORM));
    Coverage coverage = coverage_compute(reading->input, &reading->scope, platform, false);
    MethodId main = reading->methods.items[0];
    for (size_t i = 1; i < reading->methods.count; i++)
        if (coverage.methods[reading->methods.items[i]].self > coverage.methods[main].self)
            main = reading->methods.items[i];
    const Method *method = &trace->methods.items[main];
    if (method->kind == METHOD_MANAGED && coverage.methods[main].kinds != KIND_BIT(CODE_UNKNOWN)) {
        Text text = {0};
        add_history(&coverage, main, &text);
        Part *part = method_add_part(page, target, "code", reading->input, "%s%s",
                                     text.len ? text_str(&text) : "none was loaded",
                                     method->r2r_rejected ? "; its R2R code was rejected" : "");
        lead_to(part, reading, coverage_view.command, trace_text(trace, method->name));
        text_free(&text);
        for (size_t i = 0; i < reading->methods.count; i++) {
            const Method *body = &trace->methods.items[reading->methods.items[i]];
            if (reading->methods.count > 1)
                lines_add(&part->detail, TONE_QUIET, "%s", trace_text(trace, body->raw_name));
            coverage_describe_history(&coverage, reading->methods.items[i], &part->detail);
        }
        coverage_describe_why(page, &coverage, main, &part->detail);
        add_lanes(reading, &platform, &part->detail);
        if (reading->methods.count == 1)
            lines_add_fact(&part->detail, "Raw name", "%s", trace_text(trace, method->raw_name));
    }
    coverage_free(&coverage);
}

static const char *cost_name(Page *page, const TracedTarget *reading)
{
    const Trace *trace = reading->input->trace;
    return method_source_name(
        trace_text(trace, trace->methods.items[reading->methods.items[0]].name), &page->arena);
}

static void add_cost(Page *page, const MethodTarget *target, const TracedTarget *reading)
{
    const Trace *trace = reading->input->trace;
    double whole = reading->profile.total_work;
    if (reading->around.cost.total <= 0) {
        if (whole > 0)
            method_add_part(page, target, "cost", reading->input, "%s",
                            "in no sample: it ran rarely, or was inlined")
                ->share = 0;
        return;
    }
    const char *base = unit_describe(trace->ranked->unit, whole, &page->arena);
    Part *part = method_add_part(page, target, "cost", reading->input, "self %s, total %s of %s",
                                 show_share(reading->around.cost.self / whole).text,
                                 show_share(reading->around.cost.total / whole).text, base);
    lead_to(part, reading, cost_view.command, cost_name(page, reading));
    part->share = reading->around.cost.total / whole;
    part->self_share = reading->around.cost.self / whole;
    lines_add(&part->detail, TONE_PLAIN, "self %s and total %s of %s",
              show_count(reading->around.cost.self).text,
              show_count(reading->around.cost.total).text, base);
    Platform platform = platform_of(trace, query_text(&page->query, &OPTION_PLATFORM));
    add_lanes(reading, &platform, &part->detail);
}

/* A symbol's frames have addresses, which the versions in its history lack. */
static VersionId sampled_frame(const TracedTarget *reading, MethodId method)
{
    const Trace *trace = reading->input->trace;
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++)
        if (trace->versions.items[trace->stacks.nodes.items[stack].version].method == method)
            return trace->stacks.nodes.items[stack].version;
    return NO_ID;
}

static void add_native(Page *page, const MethodTarget *target, const TracedTarget *reading)
{
    const Trace *trace = reading->input->trace;
    for (size_t i = 0; i < reading->methods.count; i++) {
        const Method *method = &trace->methods.items[reading->methods.items[i]];
        VersionId frame = method->kind == METHOD_NATIVE
                              ? sampled_frame(reading, reading->methods.items[i])
                              : NO_ID;
        Lines chain = {0};
        if (frame != NO_ID)
            native_describe_frame(trace, frame, &chain);
        if (!chain.lines.count)
            continue;
        Part *part =
            method_add_part(page, target, "native", reading->input, "%s!%s",
                            trace_text(trace, method->module), trace_text(trace, method->name));
        part->command = native_view.command;
        part->suits = input_has_trace;
        part->frame = frame;
        part->other = trace_text(trace, method->name);
        part->detail = chain;
    }
}

/* Bodies that share a name are one neighbour. */
static IdList rank_neighbours(const Trace *trace, double *weights)
{
    IdList ids = {0};
    Map by_name = {0};
    for (MethodId id = 0; id < trace->methods.count; id++) {
        if (weights[id] <= 0)
            continue;
        uint32_t *first = map_slot(&by_name, trace->methods.items[id].name);
        if (*first == NO_ID)
            ARRAY_PUSH(ids, *first = id);
        else
            weights[*first] += weights[id];
    }
    map_free(&by_name);
    sort_ids(ids.items, ids.count, sort_by_falling_double, weights);
    return ids;
}

static const char *brief_name(const Trace *trace, MethodId id, Text *scratch)
{
    const Method *method = &trace->methods.items[id];
    text_clear(scratch);
    Cell name =
        method->kind == METHOD_NATIVE
            ? native_symbol_cell(trace->native.store, trace_text(trace, method->name), scratch)
            : code_method_cell(trace, method);
    return name.brief ? name.brief : name.text;
}

static void add_neighbours(Page *page, const MethodTarget *target, TracedTarget *reading,
                           CostMode mode, size_t most)
{
    const Trace *trace = reading->input->trace;
    double *weights = mode == COST_AS_CALLERS ? reading->around.callers : reading->around.callees;
    IdList ids = rank_neighbours(trace, weights);
    Text scratch = {0};
    for (size_t i = 0; i < MIN(ids.count, most); i++) {
        double share = weights[ids.items[i]] / reading->around.cost.total;
        Part *part = method_add_part(page, target, mode == COST_AS_CALLERS ? "caller" : "callee",
                                     reading->input, "%s %s", show_share(share).text,
                                     brief_name(trace, ids.items[i], &scratch));
        lead_to(part, reading, cost_view.command, cost_name(page, reading))->mode = mode;
        part->share = share;
        part->other = trace_text(trace, trace->methods.items[ids.items[i]].name);
        for (size_t n = 0; n < MIN(ids.count, (size_t)NEIGHBOURS_IN_DETAIL); n++) {
            share = weights[ids.items[n]] / reading->around.cost.total;
            lines_add(&part->detail, TONE_PLAIN, "%s", "");
            lines_extend_bar(&part->detail, &(BarPart){share, "█", TONE_ACCENT}, 1, BAR_WIDTH);
            lines_extend(&part->detail, TONE_PLAIN, " %6s  %s", show_share(share).text,
                         brief_name(trace, ids.items[n], &scratch));
        }
        lines_add(&part->detail, TONE_QUIET, "of the method's total");
    }
    text_free(&scratch);
    ARRAY_FREE(ids);
}

static double share_of(const TracedTarget *reading)
{
    return reading->around.cost.total > 0 ? reading->around.cost.total / reading->profile.total_work
                                          : 0;
}

static void add_benchmark(Page *page, const MethodTarget *target, const TracedTarget *reading)
{
    BenchRun run = benchmark_of_trace(page->workspace, reading->input);
    Text time = {0};
    if (run.input && run.result->launch_count)
        text_printf(&time, ", %s of %s", show_duration(share_of(reading) * run.result->median).text,
                    show_duration(run.result->median).text);
    const char *name = reading->benchmark +
                       (run.input ? strlen(run.result->name) - MIN(strlen(run.result->name),
                                                                   strlen(run.result->short_name))
                                  : 0);
    Part *part = method_add_part(page, target, "benchmark", reading->input, "%s of %s%s",
                                 show_share(share_of(reading)).text, name, text_str(&time));
    lead_to(part, reading, cost_view.command, cost_name(page, reading))->mode = COST_AS_TREE;
    part->share = share_of(reading);
    part->self_share = reading->around.cost.self / reading->profile.total_work;
    part->other = reading->benchmark;
    part->tone = part->share >= 0.5 ? TONE_STRONG : TONE_PLAIN;
    lines_add(&part->detail, TONE_PLAIN, "self %s and total %s of %s in the measured iterations",
              show_count(reading->around.cost.self).text,
              show_count(reading->around.cost.total).text,
              unit_describe(reading->input->trace->ranked->unit, reading->profile.total_work,
                            &page->arena));
    if (run.input)
        method_show_input(page, run.input);
    text_free(&time);
}

typedef ARRAY(TracedTarget) Readings;

static bool read_traces(Page *page, const MethodTarget *target, Readings *out, Error *error)
{
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        TracedTarget reading = {.input = page->workspace->inputs.items[i]};
        const Input *input = reading.input;
        Error fault;
        if (!input->trace || !target_is_in(target, input))
            continue;
        reading.is_base = method_is_baseline(page, input);
        /* Of several traces, some may lack the thread or the interval that was asked for. */
        bool of_benchmark = bench_is_profiled_in(input);
        if (of_benchmark
                ? !page_measured_scope(page, input, &reading.scope, &fault)
                : !page_resolve_scope(page, input, reading.is_base, &reading.scope, &fault)) {
            if (page->workspace->inputs.count == 1)
                return error_set(error, "%s", fault.message);
            page_warn(page, "method.out-of-scope", "%s", fault.message);
            continue;
        }
        find_methods(&reading, target);
        if (reading.methods.count)
            weigh(&reading);
        if (!reading.methods.count || (of_benchmark && reading.around.cost.total <= 0)) {
            reading_free(&reading);
            continue;
        }
        Text label = {0};
        if (of_benchmark)
            benchmark_label_of_trace(page->workspace, input, &label);
        reading.benchmark = of_benchmark ? arena_strdup(&page->arena, text_str(&label)) : NULL;
        text_free(&label);
        ARRAY_PUSH(*out, reading);
    }
    return true;
}

static int by_side_and_share(const void *context, uint32_t a, uint32_t b)
{
    const TracedTarget *left = &((const TracedTarget *)context)[a];
    const TracedTarget *right = &((const TracedTarget *)context)[b];
    int order = COMPARE(left->is_base, right->is_base);
    order = order ? order : COMPARE(left->benchmark != NULL, right->benchmark != NULL);
    return order || !left->benchmark ? order : COMPARE(share_of(right), share_of(left));
}

/* Neighbours come from one trace a side: the chosen one, or else the first that has samples. */
static void find_leads(const Readings *readings, const uint32_t *order, const Sides *sides,
                       TracedTarget *leads[2])
{
    for (size_t i = 0; i < readings->count; i++) {
        TracedTarget *reading = &readings->items[order[i]];
        const Input *input = reading->input;
        bool is_chosen =
            !reading->benchmark && (input == sides->subject || input == sides->baseline);
        TracedTarget **lead = &leads[reading->is_base];
        bool is_partner = lead != leads && reading->benchmark && leads[0] && leads[0]->benchmark &&
                          strcmp(reading->benchmark, leads[0]->benchmark) == 0;
        if (reading->around.cost.total > 0 && (!*lead || is_chosen || is_partner))
            *lead = reading;
    }
}

bool method_add_trace_parts(Page *page, const MethodTarget *target, Error *error)
{
    Readings readings = {0};
    Sides sides;
    bool ok = inputs_choose_sides(page->workspace, &page->query, input_has_trace, &sides, error) &&
              read_traces(page, target, &readings, error);
    size_t count = ok ? readings.count : 0;
    uint32_t *order = sort_new_ids(readings.count, by_side_and_share, readings.items);
    TracedTarget *leads[2] = {NULL};
    if (ok)
        find_leads(&readings, order, &sides, leads);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++) {
            const TracedTarget *reading = &readings.items[order[i]];
            if (!reading->benchmark || (round == 0 && (reading == leads[0] || reading == leads[1])))
                (round ? add_cost : add_code)(page, target, reading);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const TracedTarget *reading = &readings.items[order[i]];
        if (reading->benchmark && (share_of(reading) >= NOTABLE_IN_BENCHMARK ||
                                   reading == leads[0] || reading == leads[1]))
            add_benchmark(page, target, reading);
    }
    for (CostMode mode = COST_AS_CALLERS; mode <= COST_AS_CALLEES; mode++)
        for (int side = 0; side < 2; side++)
            if (leads[side])
                add_neighbours(page, target, leads[side], mode,
                               side && leads[0] ? 1 : NEIGHBOURS_LISTED);
    for (size_t i = 0; i < count; i++)
        add_native(page, target, &readings.items[order[i]]);
    for (size_t i = 0; i < readings.count; i++)
        reading_free(&readings.items[i]);
    ARRAY_FREE(readings);
    free(order);
    return ok;
}
