#include "model/cost/profile.h"

#include <math.h>

static void add_weight(WorkAndWaits *sum, bool waiting, double weight)
{
    *(waiting ? &sum->waits : &sum->work) += weight;
}

static void find_outside_site(CostProfile *profile, const double *by_stack)
{
    const Trace *trace = profile->trace;
    double *by_method = xcalloc(trace->methods.count, sizeof *by_method);
    for (size_t stack = 1; stack < trace->stacks.nodes.count; stack++) {
        MethodId method = trace->versions.items[trace->stacks.nodes.items[stack].version].method;
        profile->outside += by_stack[stack];
        by_method[method] += by_stack[stack];
        if (by_method[method] > profile->at_outside_site) {
            profile->at_outside_site = by_method[method];
            profile->outside_site = method;
        }
    }
    free(by_method);
}

static AddressCost *address_cost(CostProfile *profile, Map *indexes, StackId stack, size_t sample)
{
    const NameId *column = profile->measure->samples.addresses;
    AddressCost cost = {stack, .addresses = column ? column[sample] : 0};
    uint32_t *index = map_slot(indexes, map_pair(cost.stack, cost.addresses));
    if (*index == NO_ID) {
        *index = (uint32_t)profile->by_address.count;
        ARRAY_PUSH(profile->by_address, cost);
    }
    return &profile->by_address.items[*index];
}

/* An allocation of size s is picked with the chance s / w, and then stands for w bytes. */
static double variance_of(const Measure *measure, const SampleCursor *sample)
{
    if (measure->kind != MEASURE_ALLOC)
        return 0;
    return sample->detail == UINT32_MAX ? 0
           : sample->detail > TICK_OF_LARGE_OBJECTS
               ? sample->weight * (sample->weight - sample->detail)
               : NAN;
}

static inline WorkAndWaits *step_at(WorkAndWaits *timeline, double step)
{
    return &timeline[step <= 0 ? 0 : step < TIMELINE_STEPS ? (int)step : TIMELINE_STEPS - 1];
}

static double steps_per_ns_of(const Trace *trace)
{
    return TIMELINE_STEPS / ((double)MAX(trace->duration, 0) + 1);
}

/* For an event that has no length. Returns its weight, or NAN outside the scope's times. */
static double add_instant(CostProfile *profile, const Scope *scope, int64_t time,
                          double steps_per_ns, bool apart, double weight)
{
    add_weight(step_at(profile->timeline, (double)time * steps_per_ns), apart, weight);
    uint32_t range = scope ? scope_range_at(scope, time) : 0;
    if (range == NO_ID)
        return NAN;
    add_weight(&profile->by_range[range], apart, weight);
    return weight;
}

static void spread_over_timeline(CostProfile *profile, TimeRange span, bool apart, double weight)
{
    double steps_per_ns = steps_per_ns_of(profile->trace);
    double from = fmin(fmax((double)span.from * steps_per_ns, 0), TIMELINE_STEPS - 0.5);
    double to = fmin((double)span.to * steps_per_ns, TIMELINE_STEPS);
    if (to <= floor(from) + 1) {
        add_weight(&profile->timeline[(int)from], apart, weight);
        return;
    }
    for (int step = (int)from; step < to; step++)
        add_weight(&profile->timeline[step], apart,
                   weight * (fmin(to, step + 1) - fmax(from, step)) / (to - from));
}

/* Returns the weight that lies within the scope's times, or NAN when none of the span does. */
static double spread_over_ranges(CostProfile *profile, const Scope *scope, TimeRange span,
                                 bool apart, double weight)
{
    const TimeRanges always = {&(TimeRange){TIME_UNKNOWN, TIME_NEVER}, 1, 1};
    const TimeRanges *ranges = scope ? &scope->ranges : &always;
    double within = NAN;
    for (size_t i = time_ranges_first_reaching(ranges, span.from);
         i < ranges->count && ranges->items[i].from <= span.to; i++) {
        int64_t overlap = MIN(span.to, ranges->items[i].to) - MAX(span.from, ranges->items[i].from);
        double part = overlap == span.to - span.from
                          ? weight
                          : weight * (double)overlap / (double)(span.to - span.from);
        add_weight(&profile->by_range[i], apart, part);
        within = isnan(within) ? part : within + part;
    }
    return within;
}

/* Exceptions come in long runs of one stack and label. Returns how many from this one on are alike
 * in all that a profile tells apart, and lie within one step of the timeline and one range. */
static size_t run_length(const Samples *samples, size_t first, const Scope *scope,
                         double steps_per_ns)
{
    const int64_t *time = samples->time;
    uint32_t range = scope ? scope_range_at(scope, time[first]) : 0;
    TimeRange within =
        scope && range != NO_ID ? scope->ranges.items[range] : (TimeRange){INT64_MIN, INT64_MAX};
    double step_end = floor((double)time[first] * steps_per_ns) + 1;
    size_t last = MIN(samples->count, first - first % WORK_STRIDE + WORK_STRIDE);
    size_t at = first + 1;
    while (range != NO_ID && at < last && samples->stack[at] == samples->stack[first] &&
           samples->thread[at] == samples->thread[first] &&
           samples->state[at] == samples->state[first] &&
           samples->label[at] == samples->label[first] && time[at] >= time[first] &&
           time[at] <= within.to && (double)time[at] * steps_per_ns < step_end)
        at++;
    return at - first;
}

/* A wait counts for as much of it as lies in the scope. */
static void add_events(CostProfile *profile, const Scope *scope, ProfileRules rules)
{
    const Measure *measure = profile->measure;
    bool has_length = measure_is_of_spans(measure) && !rules.unweighted;
    double steps_per_ns = steps_per_ns_of(profile->trace);
    ARRAY_RESERVE(profile->by_label, 1);
    Map index_by_key[2] = {0};
    Map index_by_address = {0};
    bool has_runs = measure->kind == MEASURE_THROW && measure->samples.label &&
                    !measure->samples.weight && !rules.keeps && !rules.by_address;
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        if ((scope && !scope->threads[sample.thread]) || (rules.keeps && !rules.keeps(&sample)))
            continue;
        TimeRange span = {sample.time, has_length ? sample_end(&sample) : sample.time};
        bool apart = !rules.raw && placement_is_apart(sample.placement);
        size_t count =
            has_runs ? run_length(&measure->samples, sample.index, scope, steps_per_ns) : 1;
        sample.index += count - 1;
        double weight = rules.unweighted || has_runs ? (double)count : sample.weight;
        if (has_length)
            spread_over_timeline(profile, span, apart, weight);
        weight = has_length ? spread_over_ranges(profile, scope, span, apart, weight)
                            : add_instant(profile, scope, sample.time, steps_per_ns, apart, weight);
        if (isnan(weight))
            continue;
        StackId stack = rules.raw ? sample.stack : sample.charged;
        (apart ? profile->waits : profile->work)[stack] += weight;
        add_weight(&profile->by_thread[sample.thread], apart, weight);
        if (rules.by_address) {
            AddressCost *at = address_cost(profile, &index_by_address, stack, sample.index);
            at->label = sample.label;
            add_weight(&at->cost, apart, weight);
        }
        uint32_t *index = map_slot(&index_by_key[apart], map_pair(stack, sample.label));
        if (*index == NO_ID) {
            *index = (uint32_t)profile->by_label.count;
            ARRAY_PUSH(profile->by_label, (LabelCost){stack, sample.label, .is_apart = apart});
        }
        LabelCost *cost = &profile->by_label.items[*index];
        cost->weight += weight;
        cost->tally.count += (double)count;
        cost->tally.variance += variance_of(measure, &sample);
    }
    map_free(&index_by_key[false]);
    map_free(&index_by_key[true]);
    map_free(&index_by_address);
}

static void add_samples(CostProfile *profile, const Scope *scope, ProfileRules rules)
{
    const Samples samples = profile->measure->samples;
    double steps_per_ns = steps_per_ns_of(profile->trace);
    double *outside = xcalloc(profile->trace->stacks.nodes.count, sizeof *outside);
    double *const by_stack[] = {profile->work, profile->waits};
    double by_placement[PLACED_AT_RETURN + 1] = {0};
    bool *is_sampled = profile->is_sampled;
    Map index_by_address = {0};
    FOR_EACH_SAMPLE (sample, &samples) {
        if (scope && !scope->threads[sample.thread])
            continue;
        double weight = rules.unweighted ? 1 : sample.weight;
        Placement placement = rules.raw ? PLACED_RIGHT : sample.placement;
        bool waiting = placement_is_apart(placement);
        if (!rules.is_brief)
            add_weight(step_at(profile->timeline, (double)sample.time * steps_per_ns), waiting,
                       weight);
        uint32_t range = scope ? scope_range_at(scope, sample.time) : 0;
        if (range == NO_ID)
            continue;
        by_stack[waiting][rules.raw ? sample.stack : sample.charged] += weight;
        by_placement[placement] += weight;
        add_weight(&profile->by_thread[sample.thread], waiting, weight);
        if (rules.is_brief) {
            is_sampled[sample.stack] |= weight != 0;
            continue;
        }
        if (placement == PLACED_OUTSIDE)
            outside[sample.stack] += weight;
        add_weight(&profile->by_range[range], waiting, weight);
        if (rules.by_address) {
            AddressCost *at = address_cost(profile, &index_by_address, sample.stack, sample.index);
            add_weight(&at->cost, waiting, weight);
            at->unplaced += placement_is_unknown(placement) ? weight : 0;
        }
    }
    profile->polled = by_placement[PLACED_AT_POLL];
    profile->unplaced = profile->polled + by_placement[PLACED_AT_RETURN];
    find_outside_site(profile, outside);
    free(outside);
    map_free(&index_by_address);
}

CostProfile cost_profile(const Trace *trace, const Measure *measure, const Scope *scope,
                         ProfileRules rules)
{
    size_t stack_count = trace->stacks.nodes.count;
    CostProfile profile = {.trace = trace,
                           .measure = measure,
                           .work = xcalloc(stack_count, sizeof(double)),
                           .waits = xcalloc(stack_count, sizeof(double)),
                           .is_sampled = xcalloc(stack_count, sizeof(bool)),
                           .by_thread = xcalloc(trace->threads.count, sizeof(WorkAndWaits)),
                           .by_process = xcalloc(trace->processes.count, sizeof(WorkAndWaits)),
                           .by_range =
                               xcalloc(scope ? scope->ranges.count : 1, sizeof(WorkAndWaits)),
                           .timeline = xcalloc(TIMELINE_STEPS, sizeof(WorkAndWaits))};
    (measure_is_of_events(measure) ? add_events : add_samples)(&profile, scope, rules);
    for (size_t i = 0; i < trace->threads.count; i++) {
        WorkAndWaits *process = &profile.by_process[trace->threads.items[i].process];
        process->work += profile.by_thread[i].work;
        process->waits += profile.by_thread[i].waits;
    }
    for (StackId stack = 1; stack < stack_count; stack++) {
        profile.total_work += profile.work[stack];
        profile.total_waits += profile.waits[stack];
    }
    return profile;
}

void cost_profile_free(CostProfile *profile)
{
    free(profile->work);
    free(profile->waits);
    free(profile->is_sampled);
    free(profile->by_thread);
    free(profile->by_process);
    free(profile->by_range);
    free(profile->timeline);
    ARRAY_FREE(profile->by_label);
    ARRAY_FREE(profile->by_address);
    *profile = (CostProfile){0};
}

const Measure *cost_profile_blocked_measure(const Trace *trace, const char *key)
{
    const Measure *asked = trace_find_measure(trace, key, &(Error){""});
    return asked && (asked->kind == MEASURE_CPU || asked->kind == MEASURE_BLOCKED)
               ? trace_find_measure(trace, "blocked", &(Error){""})
               : NULL;
}

FrameCost *cost_profile_by_frame(const CostProfile *profile, const uint32_t *group_by_version,
                                 size_t group_count)
{
    const StackNode *nodes = profile->trace->stacks.nodes.items;
    size_t count = profile->trace->stacks.nodes.count;
    FrameCost *groups = xcalloc(group_count, sizeof *groups);
    double *below = xcalloc(count, sizeof *below);
    bool *repeats = stacks_find_repeats(nodes, count, group_by_version, group_count);
    for (size_t stack = count; stack-- > 1;) {
        VersionId version = nodes[stack].version;
        FrameCost *group = &groups[group_by_version ? group_by_version[version] : version];
        double total = below[stack] + profile->work[stack];
        below[nodes[stack].caller] += total;
        group->self += profile->work[stack];
        group->total += repeats[stack] ? 0 : total;
    }
    free(below);
    free(repeats);
    return groups;
}

bool *cost_profile_seen_frames(const CostProfile *profile)
{
    const Trace *trace = profile->trace;
    size_t count = trace->stacks.nodes.count;
    bool *stacks = memcpy(xmalloc(count, sizeof *stacks), profile->is_sampled, count);
    bool *frames = xcalloc(trace->versions.count, sizeof *frames);
    for (size_t stack = trace->stacks.nodes.count; stack-- > 1;) {
        StackNode node = trace->stacks.nodes.items[stack];
        stacks[node.caller] |= stacks[stack];
        frames[node.version] |= stacks[stack];
    }
    free(stacks);
    return frames;
}

FrameCost *cost_profile_by_method(const CostProfile *profile)
{
    const Trace *trace = profile->trace;
    MethodId *by_version = xmalloc(trace->versions.count, sizeof *by_version);
    for (size_t i = 0; i < trace->versions.count; i++)
        by_version[i] = trace->versions.items[i].method;
    FrameCost *costs = cost_profile_by_frame(profile, by_version, trace->methods.count);
    free(by_version);
    return costs;
}

Neighbours cost_profile_neighbours(const CostProfile *profile, const bool *methods)
{
    const Trace *trace = profile->trace;
    const StackNode *nodes = trace->stacks.nodes.items;
    size_t count = trace->stacks.nodes.count;
    Neighbours found = {.callers = xcalloc(trace->methods.count, sizeof(double)),
                        .callees = xcalloc(trace->methods.count, sizeof(double)),
                        .innermost = xmalloc(count, sizeof(VersionId))};
    MethodId *caller = xmalloc(count, sizeof *caller);
    MethodId *callee = xmalloc(count, sizeof *callee);
    found.innermost[EMPTY_STACK] = caller[EMPTY_STACK] = callee[EMPTY_STACK] = NO_ID;
    for (StackId stack = 1; stack < count; stack++) {
        StackId above = nodes[stack].caller;
        MethodId method = trace->versions.items[nodes[stack].version].method;
        bool is_below = found.innermost[above] != NO_ID;
        bool is_target = methods[method];
        found.innermost[stack] = is_target ? nodes[stack].version : found.innermost[above];
        caller[stack] = is_below || is_target ? caller[above] : method;
        callee[stack] = is_target || !is_below   ? NO_ID
                        : callee[above] == NO_ID ? method
                                                 : callee[above];
        double weight = found.innermost[stack] == NO_ID ? 0 : profile->work[stack];
        found.cost.total += weight;
        found.cost.self += is_target ? weight : 0;
        if (caller[stack] != NO_ID)
            found.callers[caller[stack]] += weight;
        if (callee[stack] != NO_ID)
            found.callees[callee[stack]] += weight;
    }
    free(caller);
    free(callee);
    for (size_t i = 0; !trace->has_stacks && i < trace->stated_totals.count; i++)
        if (methods[trace->stated_totals.items[i].method])
            found.cost.total = fmax(found.cost.total, trace->stated_totals.items[i].weight);
    return found;
}

void neighbours_free(Neighbours *neighbours)
{
    free(neighbours->callers);
    free(neighbours->callees);
    free(neighbours->innermost);
}
