#include "lab/experiment/hot_method.h"

#include <math.h>
#include <string.h>

#include "loaders/load.h"
#include "model/core/sort.h"
#include "model/cost/profile.h"

enum { LISTED = 20 };
/* For printing the results and leaving, which come after the iterations. */
#define EPILOGUE_NS 250e6

static int64_t start_of_iterations(const Trace *trace, Slice output)
{
    static const char mark[] = "\nclrlens iteration";
    double measured = 0;
    int64_t last = 0;
    for (size_t at = 0; (at = slice_find(output, mark)) < output.len;) {
        output = slice_from(output, at + strlen(mark));
        measured += strtod(output.data, NULL);
    }
    FOR_EACH_SAMPLE (sample, &trace->ranked->samples)
        last = MAX(last, sample.time);
    measured += EPILOGUE_NS;
    return measured < (double)last ? last - (int64_t)measured : TIME_UNKNOWN;
}

static int by_falling_self(const void *context, uint32_t a, uint32_t b)
{
    const FrameCost *costs = context;
    return COMPARE(costs[b].self, costs[a].self);
}

static void rank(const Trace *trace, const CostProfile *profile, HotMethod *hot, Arena *arena)
{
    FrameCost *costs = cost_profile_by_frame(profile, NULL, trace->versions.count);
    uint32_t *order = sort_new_ids(trace->versions.count, by_falling_self, costs);
    Text table = {0};
    *hot = (HotMethod){.samples = profile->total_work};
    text_printf(&table, "%s CPU samples within the measured iterations\n",
                show_count(profile->total_work).text);
    for (size_t i = 0; i < trace->versions.count && costs[order[i]].self > 0; i++) {
        const CodeVersion *code = &trace->versions.items[order[i]];
        const Method *method = trace_method_of(trace, order[i]);
        const char *name = trace_text(trace, method->name);
        double share = costs[order[i]].self / profile->total_work;
        if (i < LISTED)
            text_printf(&table, "%6s  %-19s %s\n", show_share(share).text,
                        code_kind_name(code->kind), name);
        if (!i && trace_is_marker(trace, method, MARKER_UNKNOWN_PLACE))
            hot->leader = arena_printf(
                arena,
                "the method is unknown for %s of the samples, so give the \"method\" in the plan",
                show_share(share).text);
        else if (!i)
            hot->leader = arena_printf(arena, "the hottest is %s (%s), with %s", name,
                                       code_kind_name(code->kind), show_share(share).text);
        if (!hot->name && method->kind == METHOD_MANAGED && !method->dynamic &&
            (code->kind == CODE_TIER1 || code->kind == CODE_OPTIMIZED)) {
            hot->name = arena_strdup(arena, name);
            hot->raw_name = arena_strdup(arena, trace_text(trace, method->raw_name));
            hot->share = share;
            hot->code_size = code->size;
        }
    }
    hot->table = arena_strdup(arena, text_str(&table));
    text_free(&table);
    free(order);
    free(costs);
}

bool hot_method_find(const char *path, const char *interval, Slice output, HotMethod *hot,
                     Arena *arena, Error *error)
{
    Workspace *workspace = workspace_new();
    bool ok = load_path(workspace, path, &(LoadOptions){0}, error);
    const Trace *trace = ok ? workspace->inputs.items[0]->trace : NULL;
    if (ok && !trace)
        ok = error_set(error, "%.800s: is not a trace", path);
    if (trace) {
        Scope scope = {0};
        ScopeRequest request = WHOLE_TRACE;
        request.interval = interval;
        request.from = interval ? TIME_UNKNOWN : start_of_iterations(trace, output);
        ok = scope_resolve(&scope, trace, &request, error);
        if (ok) {
            CostProfile profile = cost_profile(trace, trace->ranked, &scope, (ProfileRules){0});
            rank(trace, &profile, hot, arena);
            cost_profile_free(&profile);
        }
        scope_free(&scope);
    }
    workspace_free(workspace);
    return ok;
}
