#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/native/cost.h"
#include "model/trace/trust.h"
#include "views/cost/state.h"
#include "views/native/view.h"
#include "views/page/code_text.h"

enum { VERSIONS_LISTED = 40 };

VersionId cost_center_hottest_frame(const CostState *state, CenterId center)
{
    const VersionCost *costs = state->tree.sides[SIDE_SUBJECT].versions;
    VersionId best = state->first_version ? state->first_version[center] : NO_ID;
    for (VersionId id = best; id != NO_ID; id = state->next_version[id])
        best = costs[id].self > costs[best].self ? id : best;
    return best;
}

const char *cost_center_cause(const CostState *state, const Center *center)
{
    const Trace *trace = state->tree.sides[SIDE_SUBJECT].trace;
    VersionId frame =
        cost_center_hottest_frame(state, (CenterId)(center - state->tree.centers.list.items));
    const NativeSite *site =
        frame == NO_ID || center->is_group ? NULL : native_site_of(trace, frame);
    if (site && site->naming != NAMING_RESOLVED)
        return native_explain_naming(trace, site->image, site->naming);
    if (center->kind == METHOD_UNRESOLVED && frame != NO_ID &&
        native_frame_naming(trace, frame) == NAMING_NO_IMAGE)
        return native_explain_naming(trace, NO_ID, NAMING_NO_IMAGE);
    if (center->kind == METHOD_UNRESOLVED)
        return trust_unresolved_cause(trace);
    if (frame != NO_ID && !center->is_group && trace_method_of(trace, frame)->is_stripped)
        return "this library is stripped; for its functions, put its debug file beside it or in "
               "/usr/lib/debug, and record again";
    if (strcmp(center->name, UNSEEN_KERNEL_FRAME) == 0)
        return "without root the kernel's time is counted but not sampled; for its callers, "
               "record as root or with --sampler ptrace";
    if (strcmp(center->name, trace_marker_name(MARKER_LOST)) == 0)
        return "the sampler could count this CPU time, but could not take its stacks";
    if (center->kind != METHOD_MARKER)
        return NULL;
    if (strcmp(center->name, trace_marker_name(MARKER_CUT_STACK)) == 0)
        return trace->ranked->kind == MEASURE_THREAD_TIME
                   ? "the runtime keeps only the innermost 100 frames, so the outer callers are "
                     "missing"
                   : "the recorder could not walk these stacks to their end";
    if (strcmp(center->name, trace_marker_name(MARKER_UNKNOWN_PLACE)) == 0)
        return ".NET's sampler stops a thread only at a safe point, such as a GC poll or the end "
               "of a native call, so only the outer callers of these samples are known";
    if (strcmp(center->name, trace_marker_name(MARKER_BACKGROUND_JIT)) == 0)
        return "tiered compilation optimises hot methods on a thread of its own, which delays no "
               "caller";
    if (strcmp(center->name, NOT_MINE_CENTER) == 0)
        return "these stacks hold only the runtime, frameworks and libraries; without --mine they "
               "have rows of their own";
    if (strcmp(center->name, trace_marker_name(MARKER_NO_STACK)) == 0)
        return "these samples were recorded without a stack";
    if (strcmp(center->name, trace_marker_name(MARKER_LEFT_OUT)) == 0)
        return "the export counts these in its totals but has no rows for them";
    return "every frame of these samples was folded away";
}

static void add_weight(Lines *out, const CostState *state, const char *label,
                       const double weights[SIDE_COUNT], int side)
{
    double share = cost_share(state, weights, side);
    if (isfinite(share))
        lines_extend(out, TONE_PLAIN, "%s %s (%s)  ", label,
                     cost_show_amount(state->tree.sides[side].measure, weights[side]).text,
                     show_share(share).text);
}

static int by_self_then_total(const void *context, uint32_t a, uint32_t b)
{
    const VersionCost *versions = context;
    return versions[a].self != versions[b].self ? COMPARE(versions[b].self, versions[a].self)
                                                : COMPARE(versions[b].total, versions[a].total);
}

static void describe_versions(const CostState *state, CenterId center, Lines *out)
{
    const CostSide *subject = &state->tree.sides[SIDE_SUBJECT];
    const Trace *trace = subject->trace;
    IdList versions = {0};
    for (VersionId id = state->first_version[center]; id != NO_ID; id = state->next_version[id])
        if (trace->versions.items[id].kind < CODE_STUB ||
            (state->tree.centers.list.items[center].is_group && !native_site_of(trace, id)))
            ARRAY_PUSH(versions, id);
    sort_ids(versions.items, versions.count, by_self_then_total, subject->versions);
    for (size_t i = 0; i < MIN(versions.count, (size_t)VERSIONS_LISTED); i++) {
        const CodeVersion *version = &trace->versions.items[versions.items[i]];
        const VersionCost *cost = &subject->versions[versions.items[i]];
        Cell name = code_method_cell(trace, &trace->methods.items[version->method]);
        lines_add(out, TONE_PLAIN, "%-12s self %s",
                  code_kind_name(platform_kind(&subject->platform, version)),
                  show_count(cost->self).text);
        if (isfinite(cost->total))
            lines_extend(out, TONE_PLAIN, ", total %s", show_count(cost->total).text);
        if (strcmp(name.text, state->tree.centers.list.items[center].name) != 0)
            lines_extend(out, TONE_PLAIN, "  %s", name.brief);
    }
    if (versions.count > VERSIONS_LISTED)
        lines_add(out, TONE_PLAIN, "and %zu more", versions.count - VERSIONS_LISTED);
    ARRAY_FREE(versions);
}

void cost_detail(const Page *page, RowId row, Lines *out)
{
    const CostState *state = page->state;
    CenterId id = cost_row_center(state, row);
    const Center *center = &state->tree.centers.list.items[id];
    Cost cost =
        cost_row_kind(row) == ROW_BRANCH ? cost_row_cost(state, row) : state->tree.by_center[id];
    lines_add(out, TONE_STRONG, "%s", center->name);
    for (int side = SIDE_SUBJECT; side >= (cost_has_baseline(state) ? SIDE_BASE : SIDE_SUBJECT);
         side--) {
        lines_add(out, TONE_PLAIN, "%s",
                  side == SIDE_BASE                    ? "Baseline: "
                  : page->is_tree && !center->is_label ? "On this path: "
                                                       : "");
        if (!center->is_label)
            add_weight(out, state, "self", cost.self, side);
        add_weight(out, state, "total", cost.total, side);
        if (side == SIDE_SUBJECT && !center->is_group)
            lines_extend(out, TONE_PLAIN, "%s", center->module);
    }
    const char *cause = cost_center_cause(state, center);
    if (cause)
        lines_add(out, TONE_DOUBT, "Cause: %s", cause);
    if (page->is_tree && !center->is_label) {
        lines_add(out, TONE_PLAIN, "On all paths: ");
        add_weight(out, state, "self", state->tree.by_center[id].self, SIDE_SUBJECT);
        add_weight(out, state, "total", state->tree.by_center[id].total, SIDE_SUBJECT);
        lines_start_extras(out);
    }
    VersionId frame = cost_center_hottest_frame(state, id);
    if (center->kind == METHOD_NATIVE && frame != NO_ID)
        native_describe_frame(state->tree.sides[SIDE_SUBJECT].trace, frame, out);
    if (center->kind == METHOD_NATIVE && frame != NO_ID &&
        native_site_of(state->tree.sides[SIDE_SUBJECT].trace, frame))
        lines_add(out, TONE_QUIET,
                  "The key o, or `clrlens native --function`, gives its instructions.");
    if (measure_is_of_events(state->profile.measure))
        cost_describe_events(state, id, out);
    else
        describe_versions(state, id, out);
}
