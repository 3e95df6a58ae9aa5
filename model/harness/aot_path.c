/* Mono lists few of its AOT methods, but every method that it interprets, and a browser has no
 * third way to run one. So the hot path is AOT code if the trace of an interpreter mode shows that
 * it runs, and the candidate's does not list it as interpreted. */
#include "model/harness/aot_path.h"

#include <math.h>

#include "model/core/number.h"

typedef struct {
    size_t count;
    const char *first;
} InterpretedMethods;

static InterpretedMethods interpreted_in(const Coverage *coverage, const char *pattern)
{
    const Trace *trace = coverage->trace;
    InterpretedMethods found = {0};
    for (MethodId id = 0; id < trace->methods.count; id++) {
        const Method *method = &trace->methods.items[id];
        if ((coverage->methods[id].kinds & KIND_BIT(CODE_INTERPRETED)) &&
            trace_method_matches(trace, method, pattern) && found.count++ == 0)
            found.first = trace_text(trace, method->name);
    }
    return found;
}

static const ModeFigures *find_interpreter(const HarnessPlan *plan, const ModeFigures *modes)
{
    for (size_t i = 0; i < plan->mode_count; i++)
        if (modes[i].mode->kind == MODE_INTERPRETER && modes[i].trace &&
            modes[i].effect.kind == EFFECT_CONFIRMED)
            return &modes[i];
    return NULL;
}

static Status judge_patterns(const HarnessPlan *plan, const Coverage *candidate,
                             const Coverage *interpreter, const char *interpreter_name,
                             Text *reason)
{
    for (size_t i = 0; i < plan->hot_path.count; i++) {
        const char *pattern = plan->hot_path.items[i];
        InterpretedMethods ran = interpreted_in(interpreter, pattern);
        InterpretedMethods left = interpreted_in(candidate, pattern);
        if (ran.count && !left.count) {
            text_separate(reason, ", ");
            text_printf(reason, "%s (%s)", pattern, show_counted((double)ran.count, "method").text);
            continue;
        }
        text_clear(reason);
        if (left.count)
            text_printf(reason,
                        "%s: mode %s lists %s as interpreted, as Mono also does for AOT code with "
                        "a try or using block; if it has one, name the methods that it calls",
                        pattern, plan->candidate->name, left.first);
        else
            text_printf(reason, "%s: no such method ran in mode %s; check the pattern", pattern,
                        interpreter_name);
        return STATUS_INCONCLUSIVE;
    }
    text_printf(reason, " ran as AOT code: mode %s interpreted them, and mode %s did not",
                interpreter_name, plan->candidate->name);
    return STATUS_PASS;
}

static const char *obstacle_in(const Coverage *coverage)
{
    if (coverage->platform.code != RUN_TIME_INTERPRETED)
        return "this runtime may have a JIT, and its trace cannot tell AOT code from jitted code";
    if (!coverage->evidence.rundown_complete || quality_has_gaps(coverage->quality))
        return "the trace of the AOT build lacks some events; run the plan again";
    return NULL;
}

Status harness_judge_aot_path(const HarnessPlan *plan, const ModeFigures *modes, Text *reason)
{
    const ModeFigures *sides[] = {&modes[plan->candidate - plan->modes],
                                  find_interpreter(plan, modes)};
    if (!isnan(plan->min_coverage) || !sides[1]) {
        text_printf(reason, "a trace lists too few AOT methods to %s",
                    isnan(plan->min_coverage)
                        ? "show a hot path; add the mode \"interpreter\", whose trace names it"
                        : "give their share; leave out \"min_coverage\"");
        return STATUS_INCONCLUSIVE;
    }
    Coverage coverages[COUNT_OF(sides)] = {0};
    Error error = {""};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(sides); i++)
        ok = mode_coverage(sides[i]->mode, sides[i]->trace, NULL, &coverages[i],
                           &(CoverageTotals){0}, &error);
    const char *obstacle = ok ? obstacle_in(&coverages[0]) : error.message;
    text_add(reason, obstacle ? obstacle : "");
    Status status =
        obstacle ? STATUS_INCONCLUSIVE
                 : judge_patterns(plan, &coverages[0], &coverages[1], sides[1]->mode->name, reason);
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        coverage_free(&coverages[i]);
    return status;
}
