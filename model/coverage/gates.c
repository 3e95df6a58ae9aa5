#include "model/coverage/gates.h"

#include "model/core/number.h"
#include "model/trace/trust.h"

/* What the evidence says of one method. */
typedef enum {
    HOLDS,
    UNTIMED,      /* it depends on when something happened, and no event says when */
    SEEMS_BROKEN, /* unless an event is missing */
    BROKEN,       /* whatever else is missing */
    OUTCOME_COUNT
} MethodOutcome;

typedef struct {
    const char *id;
    MethodOutcome (*judge)(const Coverage *coverage, MethodId method);
    const char *holds, *broken; /* what follows "N methods" */
    bool needs_platform;
    bool forbids_interpreted; /* so a method without run-time code holds on any platform */
    bool seeks_r2r;
    const ModuleImages *images; /* if set, a failure says why the method had no R2R code */
} Gate;

typedef struct {
    size_t matched, ran_r2r, made_at_run_time;
    size_t count[OUTCOME_COUNT];
    MethodId hottest[OUTCOME_COUNT];
} Survey;

static const char untimed_advice[] =
    "no event says when their code was loaded; " RECORD_FROM_STARTUP;

static const char *gap_doubt(const Coverage *coverage)
{
    const Quality *quality = coverage->quality;
    if (quality->truncated)
        return "the trace is cut short; record it again, and stop the recording before the process "
               "is killed";
    if (quality_has_gaps(quality))
        return "events were lost; record it again with a larger buffer (dotnet-trace --buffersize)";
    return NULL;
}

static const char *no_rundown(const Coverage *coverage)
{
    if (!has_method_events(&coverage->evidence))
        return "this input knows only the code that was sampled; " RECORD_FROM_STARTUP;
    return "the trace has no rundown; " RECORD_FROM_STARTUP ", and rundown on";
}

/* Why methods that break a gate could be missing from the trace, or NULL. */
static const char *unseen_methods_doubt(const Coverage *coverage)
{
    if (gap_doubt(coverage))
        return gap_doubt(coverage);
    return lists_all_methods(&coverage->evidence) ? NULL : no_rundown(coverage);
}

/* Why a method could have code that the trace does not show, or NULL. */
static const char *unseen_code_doubt(const Coverage *coverage)
{
    if (gap_doubt(coverage))
        return gap_doubt(coverage);
    if (coverage->platform.wasm && coverage->evidence.rundown_events &&
        !coverage_can_show_r2r(coverage))
        return "this wasm trace has R2R modules and no R2R events; " RECORD_FROM_STARTUP
               ", on a runtime that reports R2R code";
    return coverage->evidence.rundown_complete ? NULL : no_rundown(coverage);
}

static bool ran_r2r(const Coverage *coverage, MethodId method)
{
    const CodeVersion *versions = coverage->trace->versions.items;
    for (VersionId id = coverage->trace->methods.items[method].first_version; id != NO_ID;
         id = versions[id].next)
        if (versions[id].kind == CODE_R2R && coverage->versions[id].ran)
            return true;
    return false;
}

static Survey survey(const Coverage *coverage, const Gate *gate, const char *pattern)
{
    Survey result = {0};
    for (MethodId id = 0; id < coverage->trace->methods.count; id++) {
        if (!coverage->methods[id].present ||
            !trace_method_matches(coverage->trace, &coverage->trace->methods.items[id], pattern))
            continue;
        MethodOutcome outcome = gate->judge(coverage, id);
        result.matched++;
        result.made_at_run_time += (coverage->methods[id].kinds & JITTED_KINDS) != 0;
        result.ran_r2r += ran_r2r(coverage, id);
        if (result.count[outcome]++ == 0 ||
            coverage->methods[id].self > coverage->methods[result.hottest[outcome]].self)
            result.hottest[outcome] = id;
    }
    return result;
}

static void say_broken(const Coverage *coverage, const Gate *gate, const Survey *found,
                       Text *reason)
{
    MethodId example = found->hottest[found->count[BROKEN] ? BROKEN : SEEMS_BROKEN];
    const Method *method = &coverage->trace->methods.items[example];
    text_printf(reason, "%s of %s %s, such as ",
                show_count((double)(found->count[BROKEN] + found->count[SEEMS_BROKEN])).text,
                show_counted((double)found->matched, "matching method").text, gate->broken);
    text_add_slice(reason, slice_from(slice_until(names_slice(coverage->trace->names, method->name),
                                                  method->parts.parameters),
                                      method->parts.type));
    text_add(reason, " (");
    kind_set_status(coverage->methods[example].kinds, reason);
    text_add(reason, ")");
}

static void say_why(const ModuleImages *images, const Survey *found, Text *reason)
{
    const Trace *trace = images->coverage->trace;
    MethodId example = found->hottest[found->count[BROKEN] ? BROKEN : SEEMS_BROKEN];
    Reason why = reason_of_method(images, example);
    if (why.kind) {
        text_add(reason, ": ");
        reason_add_both(&why, reason);
    } else if (traced_method_had_r2r(trace, &trace->methods.items[example])) {
        text_add(reason, ": it had R2R code, but not during this range");
    }
}

static void say_confirmation(const Coverage *coverage, const Survey *found, Text *reason)
{
    if (found->ran_r2r)
        text_printf(reason, "; samples confirm that %s ran it",
                    show_count((double)found->ran_r2r).text);
    else if (coverage->platform.wasm)
        text_add(reason,
                 "; no sample shows that code running, as the wasm sampler may not see R2R code");
    else
        text_add(reason, "; no sample shows that code running");
}

static Status doubt(Text *reason, const char *why)
{
    text_printf(reason, ", but %s", why);
    return STATUS_INCONCLUSIVE;
}

static Status decide(const Coverage *coverage, const Gate *gate, const Survey *found, Text *reason)
{
    if (!found->matched) {
        text_add(reason, "no method matches, so it was inlined, never ran or was not recorded; "
                         "check the pattern, or name its caller");
        return STATUS_INCONCLUSIVE;
    }
    if (gate->needs_platform && coverage->platform.code == RUN_TIME_EITHER &&
        (found->made_at_run_time || !gate->forbids_interpreted)) {
        text_printf(reason, "%s; say which it was with --platform interpreter or --platform jit",
                    coverage->platform.basis);
        return STATUS_INCONCLUSIVE;
    }
    if (found->count[BROKEN] || found->count[SEEMS_BROKEN]) {
        say_broken(coverage, gate, found, reason);
        if (gate->forbids_interpreted && coverage->trace->evidence.wasm_aot)
            return doubt(reason, "Mono also lists AOT methods with a try block that way; look for "
                                 "it in the browser's own profiler");
        return found->count[BROKEN] || !unseen_code_doubt(coverage)
                   ? STATUS_FAIL
                   : doubt(reason, unseen_code_doubt(coverage));
    }
    if (found->count[UNTIMED]) {
        text_printf(reason, "%s of %s may be inside or outside the time range, since %s",
                    show_count((double)found->count[UNTIMED]).text,
                    show_counted((double)found->matched, "matching method").text, untimed_advice);
        return STATUS_INCONCLUSIVE;
    }
    text_printf(reason, "%s%s %s", found->matched > 1 ? "all " : "",
                show_counted((double)found->matched, "matching method").text, gate->holds);
    if (unseen_methods_doubt(coverage)) {
        text_printf(reason, ", but others may be missing: %s", unseen_methods_doubt(coverage));
        return STATUS_INCONCLUSIVE;
    }
    if (gate->seeks_r2r)
        say_confirmation(coverage, found, reason);
    return STATUS_PASS;
}

static Verdict run_gate(const Coverage *coverage, const Gate *gate, const char *pattern,
                        Arena *arena)
{
    Survey found = survey(coverage, gate, pattern);
    Text reason = {0};
    text_printf(&reason, "%s: ", pattern);
    Status status = decide(coverage, gate, &found, &reason);
    if (status == STATUS_FAIL && gate->images)
        say_why(gate->images, &found, &reason);
    const Platform *platform = &coverage->platform;
    bool is_marked =
        gate->forbids_interpreted && status == STATUS_FAIL && platform->code == RUN_TIME_JITTED;
    if (status != STATUS_INCONCLUSIVE && !platform->stated && !is_marked &&
        platform->code != RUN_TIME_EITHER &&
        (gate->needs_platform || platform->code == RUN_TIME_INTERPRETED))
        text_printf(&reason, " (inferred: %s)", platform->basis);
    return verdict_conclude(gate->id, status, &reason, arena);
}

static MethodOutcome judge_r2r(const Coverage *coverage, MethodId method)
{
    const MethodCoverage *covered = &coverage->methods[method];
    if (covered->kinds & KIND_BIT(CODE_R2R))
        return covered->sure_kinds & KIND_BIT(CODE_R2R) ? HOLDS : UNTIMED;
    if (!covered->sure_kinds && covered->kinds)
        return UNTIMED;
    return coverage->trace->methods.items[method].r2r_rejected ? BROKEN : SEEMS_BROKEN;
}

static MethodOutcome judge_upgrade(const Coverage *coverage, MethodId method)
{
    int64_t time = 0;
    Answer upgraded = coverage_upgrade(coverage, method, &time);
    return upgraded == ANSWER_YES ? HOLDS : upgraded == ANSWER_MAYBE ? UNTIMED : SEEMS_BROKEN;
}

/* Interpreted code from before the scope could have been replaced by an upgrade that we missed. */
static MethodOutcome judge_not_interpreted(const Coverage *coverage, MethodId method)
{
    const CodeVersion *versions = coverage->trace->versions.items;
    MethodOutcome worst = HOLDS;
    IdList code = {0};
    coverage_all_code(coverage, method, &code);
    for (size_t i = 0; i < code.count; i++) {
        VersionId id = code.items[i];
        const VersionCoverage *covered = &coverage->versions[id];
        if (coverage_kind(coverage, id) != CODE_INTERPRETED || covered->in_effect == ANSWER_NO)
            continue;
        bool seen_within = covered->ran || versions[id].loaded >= coverage->window.from;
        MethodOutcome outcome = covered->in_effect == ANSWER_MAYBE ? UNTIMED
                                : seen_within                      ? BROKEN
                                                                   : SEEMS_BROKEN;
        worst = MAX(worst, outcome);
    }
    ARRAY_FREE(code);
    return worst;
}

Verdict coverage_gate_require_r2r(const ModuleImages *images, const char *pattern, Arena *arena)
{
    Gate gate = {"coverage.require-r2r", judge_r2r,         "got R2R code",
                 "got no R2R code",      .seeks_r2r = true, .images = images};
    return run_gate(images->coverage, &gate, pattern, arena);
}

Verdict coverage_gate_require_upgrade(const Coverage *coverage, const char *pattern, Arena *arena)
{
    static const Gate gate = {"coverage.require-upgrade",
                              judge_upgrade,
                              "went from the interpreter to R2R code",
                              "did not go from the interpreter to R2R code",
                              .needs_platform = true,
                              .seeks_r2r = true};
    return run_gate(coverage, &gate, pattern, arena);
}

Verdict coverage_gate_forbid_interpreted(const Coverage *coverage, const char *pattern,
                                         Arena *arena)
{
    static const Gate gate = {"coverage.forbid-interpreted", judge_not_interpreted,
                              "ran without the interpreter", "ran in the interpreter",
                              .needs_platform = true,        .forbids_interpreted = true};
    return run_gate(coverage, &gate, pattern, arena);
}

static bool reaches(size_t part, size_t whole, double minimum)
{
    return (double)part >= minimum * (double)whole - 1e-9;
}

static Status decide_share(const Coverage *coverage, const CoverageTotals *totals, double minimum,
                           Text *reason)
{
    if (!totals->methods) {
        text_add(reason, "there is no method to count; check --filter, or " RECORD_FROM_STARTUP);
        return STATUS_INCONCLUSIVE;
    }
    bool enough = reaches(totals->r2r_methods, totals->methods, minimum);
    text_printf(reason, "%s of %s (%s) got R2R code, %s the minimum of %g%%",
                show_count((double)totals->r2r_methods).text,
                show_counted((double)totals->methods, "method").text,
                show_share((double)totals->r2r_methods / (double)totals->methods).text,
                enough ? "which meets" : "below", minimum * 100);
    const char *why = enough ? unseen_methods_doubt(coverage) : unseen_code_doubt(coverage);
    bool even_at_worst = reaches(totals->sure_r2r_methods, totals->methods, minimum);
    bool at_best =
        reaches(totals->r2r_methods, totals->methods - totals->unsure_other_methods, minimum);
    if (!why && even_at_worst != at_best)
        why = untimed_advice;
    return why ? doubt(reason, why) : enough ? STATUS_PASS : STATUS_FAIL;
}

Verdict coverage_gate_min_coverage(const Coverage *coverage, const CoverageTotals *totals,
                                   double minimum, Arena *arena)
{
    Text reason = {0};
    Status status = decide_share(coverage, totals, minimum, &reason);
    return verdict_conclude("coverage.min-coverage", status, &reason, arena);
}
