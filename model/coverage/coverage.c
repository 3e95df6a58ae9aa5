#include "model/coverage/coverage.h"

#include <string.h>

CodeKind coverage_kind(const Coverage *coverage, VersionId version)
{
    return platform_kind(&coverage->platform, &coverage->trace->versions.items[version]);
}

void coverage_history(const Coverage *coverage, MethodId method, IdList *out)
{
    const CodeVersion *versions = coverage->trace->versions.items;
    out->count = 0;
    for (VersionId id = coverage->trace->methods.items[method].first_version; id != NO_ID;
         id = versions[id].next)
        ARRAY_PUSH(*out, id);
    /* Without times, precompiled code is listed first. Under an interpreter it comes last. */
    if (out->count < 2 || coverage_kind(coverage, out->items[1]) != CODE_INTERPRETED)
        return;
    VersionId first = out->items[0];
    if (code_kind_is_precompiled(versions[first].kind) &&
        (versions[first].loaded == TIME_UNKNOWN ||
         versions[out->items[1]].loaded == TIME_UNKNOWN)) {
        memmove(out->items, out->items + 1, (out->count - 1) * sizeof *out->items);
        ARRAY_LAST(*out) = first;
    }
}

void coverage_all_code(const Coverage *coverage, MethodId method, IdList *out)
{
    const Method *facts = &coverage->trace->methods.items[method];
    coverage_history(coverage, method, out);
    for (uint32_t i = 0; i < facts->thunk_count; i++)
        ARRAY_PUSH(*out, facts->first_thunk + i);
}

/* Was the version there by `time`? One with no event of its own predates the trace, provided
 * that such events were being recorded and none was lost. */
static Answer loaded_by(const Coverage *coverage, const CodeVersion *version, int64_t time)
{
    if (time == TIME_NEVER || time == TIME_UNKNOWN)
        return time == TIME_NEVER ? ANSWER_YES : ANSWER_NO;
    if (version->loaded != TIME_UNKNOWN)
        return version->loaded <= time ? ANSWER_YES : ANSWER_NO;
    const RuntimeEvidence *evidence = &coverage->evidence;
    bool announced = code_kind_is_precompiled(version->kind) ? evidence->entry_point_events
                                                             : evidence->load_events;
    return announced && !quality_has_gaps(coverage->quality) ? ANSWER_YES : ANSWER_MAYBE;
}

static void find_versions_in_effect(Coverage *coverage, MethodCoverage *method,
                                    const IdList *history)
{
    Answer replaced = ANSWER_NO;
    for (size_t step = history->count; step-- > 0;) {
        VersionId id = history->items[step];
        const CodeVersion *version = &coverage->trace->versions.items[id];
        Answer in_effect =
            MIN(loaded_by(coverage, version, coverage->window.to), ANSWER_YES - replaced);
        if (version->unloaded < coverage->window.from)
            in_effect = ANSWER_NO;
        if (coverage->versions[id].ran)
            in_effect = ANSWER_YES;
        coverage->versions[id].in_effect = (uint8_t)in_effect;
        /* OSR code is entered from the version before it, which stays in use. */
        if (version->kind != CODE_OSR)
            replaced = MAX(replaced, loaded_by(coverage, version, coverage->window.from));

        method->self += coverage->versions[id].self;
        if (in_effect != ANSWER_NO)
            method->kinds |= KIND_BIT(coverage_kind(coverage, id));
        if (in_effect == ANSWER_YES)
            method->sure_kinds |= KIND_BIT(coverage_kind(coverage, id));
    }
    method->present = method->kinds || history->count == 0;
}

/* A thunk's samples are the method's, but its kind of code says nothing of the body's. */
static void add_thunks(Coverage *coverage, const Method *facts, MethodCoverage *method)
{
    for (VersionId id = facts->first_thunk; id < facts->first_thunk + facts->thunk_count; id++) {
        VersionCoverage *thunk = &coverage->versions[id];
        Answer loaded =
            loaded_by(coverage, &coverage->trace->versions.items[id], coverage->window.to);
        thunk->in_effect = (uint8_t)(thunk->ran ? ANSWER_YES : loaded);
        method->self += thunk->self;
    }
}

static void count_samples(Coverage *coverage, const Scope *scope, bool raw)
{
    CostProfile profile = cost_profile(coverage->trace, coverage->trace->ranked, scope,
                                       (ProfileRules){.raw = raw, .is_brief = true});
    const Trace *trace = coverage->trace;
    bool *seen = cost_profile_seen_frames(&profile);
    for (size_t i = 0; i < trace->versions.count; i++)
        coverage->versions[i].ran = seen[i];
    for (size_t stack = trace->stacks.nodes.count; stack-- > 1;)
        coverage->versions[trace->stacks.nodes.items[stack].version].self += profile.work[stack];
    coverage->work = profile.total_work;
    coverage->waits = profile.total_waits;
    coverage->polled = profile.polled;
    coverage->unplaced = profile.unplaced;
    free(seen);
    cost_profile_free(&profile);
}

Coverage coverage_compute(const Input *input, const Scope *scope, Platform platform, bool raw)
{
    const Trace *trace = input->trace;
    Coverage coverage = {.trace = trace,
                         .quality = &input->quality,
                         .evidence = scope_evidence(scope, trace),
                         .platform = platform,
                         .window = scope_window(scope),
                         .versions = xcalloc(trace->versions.count, sizeof(VersionCoverage)),
                         .methods = xcalloc(trace->methods.count, sizeof(MethodCoverage))};
    count_samples(&coverage, scope, raw);
    IdList history = {0};
    for (MethodId id = 0; id < trace->methods.count; id++) {
        const Method *method = &trace->methods.items[id];
        if (method->kind != METHOD_MANAGED || !scope->processes[method->process])
            continue;
        coverage_history(&coverage, id, &history);
        find_versions_in_effect(&coverage, &coverage.methods[id], &history);
        add_thunks(&coverage, method, &coverage.methods[id]);
    }
    ARRAY_FREE(history);
    for (size_t i = 0; i < trace->versions.count; i++)
        coverage.has_r2r_code |= trace->versions.items[i].kind == CODE_R2R &&
                                 scope->processes[trace_method_of(trace, (VersionId)i)->process];
    return coverage;
}

bool coverage_can_show_r2r(const Coverage *coverage)
{
    const Trace *trace = coverage->trace;
    if (coverage->has_r2r_code || coverage->evidence.entry_point_events)
        return true;
    /* Early wasm runtimes leave R2R methods out of rundown. */
    for (size_t i = 0; coverage->platform.wasm && i < trace->modules.count; i++)
        if (trace->modules.items[i].r2r)
            return false;
    return coverage->evidence.rundown_events > 0;
}

bool coverage_shows_all_r2r(const Coverage *coverage)
{
    return coverage->evidence.rundown_complete && !quality_has_gaps(coverage->quality) &&
           coverage_can_show_r2r(coverage);
}

void coverage_free(Coverage *coverage)
{
    free(coverage->versions);
    free(coverage->methods);
    *coverage = (Coverage){0};
}

static const CodeVersion *first_of_kind(const Coverage *coverage, MethodId method, CodeKind kind)
{
    const CodeVersion *versions = coverage->trace->versions.items;
    for (VersionId id = coverage->trace->methods.items[method].first_version; id != NO_ID;
         id = versions[id].next)
        if (coverage_kind(coverage, id) == kind)
            return &versions[id];
    return NULL;
}

Answer coverage_upgrade(const Coverage *coverage, MethodId method, int64_t *time)
{
    *time = TIME_UNKNOWN;
    if (coverage->platform.code != RUN_TIME_INTERPRETED)
        return ANSWER_NO;
    const CodeVersion *interpreted = first_of_kind(coverage, method, CODE_INTERPRETED);
    const CodeVersion *r2r = first_of_kind(coverage, method, CODE_R2R);
    if (!interpreted || !r2r)
        return ANSWER_NO;
    TimeRange window = coverage->window;
    if (r2r->loaded == TIME_UNKNOWN) {
        bool whole_trace = window.from == TIME_UNKNOWN && window.to == TIME_NEVER;
        return whole_trace && interpreted->loaded != TIME_UNKNOWN ? ANSWER_YES : ANSWER_MAYBE;
    }
    *time = r2r->loaded;
    return interpreted->loaded < r2r->loaded && r2r->loaded >= window.from &&
                   r2r->loaded <= window.to
               ? ANSWER_YES
               : ANSWER_NO;
}

void coverage_late_modules(const Coverage *coverage, IdList *out)
{
    const Trace *trace = coverage->trace;
    int64_t first_interpreted = TIME_NEVER;
    for (VersionId id = 0; id < trace->versions.count; id++)
        if (coverage_kind(coverage, id) == CODE_INTERPRETED)
            first_interpreted = MIN(first_interpreted, trace->versions.items[id].loaded);
    for (uint32_t id = 0; id < trace->modules.count; id++) {
        const Module *module = &trace->modules.items[id];
        if (module->r2r && module->loaded > first_interpreted &&
            module->loaded >= coverage->window.from && module->loaded <= coverage->window.to)
            ARRAY_PUSH(*out, id);
    }
}

VersionId coverage_main_version(const Coverage *coverage, MethodId method)
{
    const CodeVersion *versions = coverage->trace->versions.items;
    VersionId best = NO_ID;
    for (VersionId id = coverage->trace->methods.items[method].first_version; id != NO_ID;
         id = versions[id].next)
        if (coverage->versions[id].ran &&
            (best == NO_ID || coverage->versions[id].self >= coverage->versions[best].self))
            best = id;
    return best;
}

void coverage_add_to_totals(const Coverage *coverage, MethodId method, CoverageTotals *totals)
{
    const Method *facts = &coverage->trace->methods.items[method];
    const MethodCoverage *covered = &coverage->methods[method];
    bool r2r = covered->kinds & KIND_BIT(CODE_R2R);
    bool jitted = covered->kinds & JITTED_KINDS;
    int64_t time = 0;
    totals->methods++;
    totals->r2r_methods += r2r;
    totals->sure_r2r_methods += (covered->sure_kinds & KIND_BIT(CODE_R2R)) != 0;
    totals->unsure_other_methods += !r2r && covered->kinds && !covered->sure_kinds;
    totals->jit_methods += jitted;
    totals->r2r_then_jit_methods += r2r && jitted;
    totals->interpreted_methods += (covered->kinds & KIND_BIT(CODE_INTERPRETED)) != 0;
    totals->aot_methods += (covered->kinds & KIND_BIT(CODE_AOT)) != 0;
    totals->ngen_methods += (covered->kinds & KIND_BIT(CODE_NGEN)) != 0;
    totals->upgraded_methods += coverage_upgrade(coverage, method, &time) == ANSWER_YES;
    totals->rejected_methods += facts->r2r_rejected;
    totals->failed_lookup_methods += facts->failed_lookups > 0;
    totals->self += covered->self;
    for (VersionId id = facts->first_version; id != NO_ID;
         id = coverage->trace->versions.items[id].next)
        totals->self_by_kind[coverage_kind(coverage, id)] += coverage->versions[id].self;
    for (VersionId id = facts->first_thunk; id < facts->first_thunk + facts->thunk_count; id++)
        totals->self_by_kind[coverage_kind(coverage, id)] += coverage->versions[id].self;
}

KindSet kind_set_families(KindSet kinds)
{
    KindSet before_jit = kinds & (KIND_BIT(CODE_MINOPT) - 1);
    return kinds & JITTED_KINDS ? before_jit | KIND_BIT(CODE_JIT) : before_jit;
}

void kind_set_status(KindSet kinds, Text *out)
{
    static const CodeKind order[] = {CODE_INTERPRETED, CODE_R2R, CODE_NGEN, CODE_AOT, CODE_JIT};
    KindSet families = kind_set_families(kinds);
    size_t start = out->len;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (families & KIND_BIT(order[i])) {
            text_add(out, out->len > start ? "+" : "");
            text_add(out, code_kind_key(order[i]));
        }
    }
    if (!families)
        text_add(out, "unknown");
}
