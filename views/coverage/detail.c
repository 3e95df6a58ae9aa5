/* A method's code versions, with the evidence for each. */
#include "model/core/number.h"
#include "views/coverage/state.h"
#include "views/coverage/view.h"
#include "views/page/code_text.h"
#include "views/page/inputs.h"

MethodId coverage_row_method(const CoverageState *state, RowId row)
{
    uint32_t index = (uint32_t)row;
    if (coverage_row_kind(row) == ROW_VERSION)
        return state->coverage.trace->versions.items[index].method;
    return coverage_row_kind(row) == ROW_CHANGE ? state->diff.changes.items[index].method : index;
}

static void describe_version(const Coverage *coverage, VersionId id, Lines *out)
{
    const CodeVersion *version = &coverage->trace->versions.items[id];
    const VersionCoverage *covered = &coverage->versions[id];
    CodeKind kind = coverage_kind(coverage, id);
    Text evidence = {0};
    text_add(&evidence, version->is_thunk ? "async thunk; " : "");
    code_describe_evidence(version->evidence, &evidence);
    if (kind != version->kind && !coverage->platform.stated)
        text_add(&evidence, "; inferred");
    if (covered->in_effect == ANSWER_NO)
        text_add(&evidence, "; outside the time range");
    const char *samples = covered->self != 0 ? unit_describe(coverage->trace->ranked->unit,
                                                             covered->self, &out->arena)
                          : covered->ran     ? "on a stack"
                                             : "";
    lines_add(out, TONE_PLAIN, "%-12s %11s %8s %14s  %s", code_kind_name(kind),
              version->loaded == TIME_UNKNOWN
                  ? ""
                  : arena_printf(&out->arena, "at %s", show_duration((double)version->loaded).text),
              version->size ? show_bytes(version->size).text : "", samples, text_str(&evidence));
    text_free(&evidence);
}

void coverage_describe_history(const Coverage *coverage, MethodId id, Lines *out)
{
    const Method *method = &coverage->trace->methods.items[id];
    IdList history = {0};
    coverage_all_code(coverage, id, &history);
    for (size_t i = 0; i < history.count; i++)
        describe_version(coverage, history.items[i], out);
    ARRAY_FREE(history);
    if (method->r2r_rejected)
        lines_add(out, TONE_DOUBT, "It has R2R code, which the runtime rejected.");
    if (method->failed_lookups)
        lines_add(out, TONE_PLAIN, "%s found no code.",
                  show_counted(method->failed_lookups, "R2R lookup").text);
}

void coverage_method_detail(const Page *page, RowId row, Lines *out)
{
    const CoverageState *state = page->state;
    const Trace *trace = state->coverage.trace;
    MethodId id = coverage_row_method(state, row);
    const Method *method = &trace->methods.items[id];
    lines_add(out, TONE_STRONG, "%s", trace_text(trace, method->name));
    Reason reason = reason_of_method(&state->images, id);
    coverage_describe_reason(&reason, out);
    coverage_describe_history(&state->coverage, id, out);
    if (coverage_row_kind(row) == ROW_CHANGE) {
        lines_add(out, TONE_STRONG, "In the baseline:");
        coverage_describe_history(&state->baseline,
                                  state->diff.changes.items[(uint32_t)row].base_method, out);
    }
    lines_start_extras(out);
    lines_add_fact(out, "Assembly", "%s%s",
                   method->module ? trace_text(trace, method->module) : "not recorded",
                   method->dynamic ? ", made at run time" : "");
    lines_add_fact(out, "Raw name", "%s", trace_text(trace, method->raw_name));
}
