#include <math.h>

#include "model/core/sort.h"
#include "views/pgo/state.h"

enum { BAR_WIDTH = 10, HEAT_WIDTH = 64, HEAT_LINES = 8, MOST_LISTED = 200 };

static const char *side_name(const PgoState *state, int side)
{
    return !state->has_base ? "Profile" : side == SIDE_BASE ? "Baseline" : "New";
}

static int by_weight(const void *context, uint32_t a, uint32_t b)
{
    const Shift *left = &((const Point *)context)[a].shift;
    const Shift *right = &((const Point *)context)[b].shift;
    return left->change != right->change ? COMPARE(right->change, left->change)
                                         : COMPARE(right->size, left->size);
}

static void describe_points(PgoState *state, uint32_t method, Lines *out)
{
    const Points *points = pgo_points(state, method);
    uint32_t *ids = sort_new_ids(points->count, by_weight, points->items);
    Text text = {0};
    for (size_t i = 0; i < MIN(points->count, (size_t)MOST_LISTED); i++) {
        const Point *point = &points->items[ids[i]];
        text_clear(&text);
        pgo_add_point(&state->audit, point, true, &text);
        const char *label = !state->has_base           ? ""
                            : !point->on[SIDE_BASE]    ? "added"
                            : !point->on[SIDE_SUBJECT] ? "removed"
                                                       : change_name(point->shift.change);
        lines_add(out, pgo_change_tone(point->shift.change), "%-*s", *label ? 9 : 0, label);
        lines_extend(out, TONE_PLAIN, "%s", text_str(&text));
    }
    if (points->count > MOST_LISTED)
        lines_add(out, TONE_QUIET, "and %zu more; unfold the row for all",
                  points->count - MOST_LISTED);
    text_free(&text);
    free(ids);
}

static void describe_shape(const AuditedMethod *method, Lines *out)
{
    static const char *const shapes[] = {
        [SHAPE_OTHER_CODE] = "its code changed: the two profiles count different branches",
        [SHAPE_OTHER_METHOD] = "the two profiles use different kinds of counter for it",
        [SHAPE_UNFINISHED] = "in one profile it never returned: OSR or process exit came first",
        [SHAPE_NO_COUNTS] = "its counts are all 0 in one profile, which the JIT takes as no data",
    };
    if (method->diff.shape != SHAPE_SAME)
        lines_add_fact(out, "Note", "%s", shapes[method->diff.shape]);
    if (method->guessed_pair)
        lines_add_fact(out, "Paired",
                       "by similar counts, since the names alone do not tell which is which");
}

static void describe_fit(const AuditedMethod *method, Lines *out)
{
    FitCause cause = method->fit.cause;
    lines_add(out, pgo_fit_tone(fit_of(cause)), "%-9s", fit_name(fit_of(cause)));
    lines_extend(out, TONE_PLAIN, "%s", fit_reason(cause));
    if (cause == CAUSE_COUNTERS_MOVED || cause == CAUSE_SITES_MOVED || cause == CAUSE_SITES_LOST)
        lines_extend(out, TONE_PLAIN, " (IL_%04x)", (uint32_t)method->fit.offset);
}

void pgo_describe_method(PgoState *state, uint32_t method, Lines *out)
{
    const AuditedMethod *audited = &state->audit.methods.items[method];
    Text name = {0};
    pgo_add_method_name(state, audited, &name);
    lines_add(out, TONE_STRONG, "%s", text_str(&name));
    text_free(&name);
    bool has_fit = state->has_fit && audited->methods[SIDE_SUBJECT];
    bool fit_comes_first = has_fit && fit_of(audited->fit.cause) != FIT_FRESH;
    if (fit_comes_first)
        describe_fit(audited, out);
    describe_shape(audited, out);
    describe_points(state, method, out);
    if (has_fit && !fit_comes_first)
        describe_fit(audited, out);
    if (state->has_base && !isnan(audited->diff.counter_overlap))
        lines_add_fact(out, "Overlap", "%s of the recorded counters, as in dotnet-pgo compare-mibc",
                       show_share(audited->diff.counter_overlap).text);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const ProfileMethod *each = audited->methods[side];
        if (!each)
            continue;
        double count = profile_method_count(state->audit.comparer.profiles[side], each);
        lines_add_fact(out, side_name(state, side), "%s",
                       each->record_count ? show_counted(each->record_count, "record").text
                                          : "listed, with no data");
        if (count > 0)
            lines_extend(out, TONE_PLAIN, "; the counters sum to %s", show_count(count).text);
        if (each->has_hashes)
            lines_extend(out, TONE_PLAIN, "; code hash 0x%08X", each->code_hash);
    }
    if (audit_is_renumbered(audited)) {
        Text old = {0};
        profile_spell_method(&old, state->sides.baseline->profile->names,
                             audited->methods[SIDE_BASE]);
        lines_add_fact(out, "Old name", "%s", text_str(&old));
        text_free(&old);
    }
    if (audited->assembly)
        lines_add_fact(out, "Assembly", "%s", pgo_text(state, audited->assembly));
}

static int by_slots(const void *context, uint32_t a, uint32_t b)
{
    const uint32_t *left = ((const SiteValue *)context)[a].slots;
    const uint32_t *right = ((const SiteValue *)context)[b].slots;
    return COMPARE((uint64_t)right[SIDE_BASE] + right[SIDE_SUBJECT],
                   (uint64_t)left[SIDE_BASE] + left[SIDE_SUBJECT]);
}

static void extend_with_bar(Lines *out, int side, double share)
{
    Tone tone = side == SIDE_BASE ? TONE_PLAIN : TONE_ACCENT;
    lines_extend_bar(out, &(BarPart){fmax(share, 0), "█", tone}, 1, BAR_WIDTH);
}

static void describe_site(PgoState *state, const Point *point, Lines *out)
{
    Comparer *comparer = &state->audit.comparer;
    double filled[SIDE_COUNT] = {0};
    lines_add(out, TONE_QUIET, "%s", "");
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (!point->on[side])
            continue;
        filled[side] = profile_likely(comparer->profiles[side], point->sites[side]).filled;
        Text title = {0};
        text_printf(&title, "%s, %s", side_name(state, side),
                    show_counted(filled[side], "sample").text);
        lines_extend(out, TONE_QUIET, "%-20s ", text_str(&title));
        text_free(&title);
    }
    sites_list_values(comparer, point->sites);
    const SiteValues *values = &comparer->values;
    uint32_t *ids = sort_new_ids(values->count, by_slots, values->items);
    for (size_t i = 0; i < MIN(values->count, (size_t)MOST_LISTED); i++) {
        const SiteValue *value = &values->items[ids[i]];
        lines_add(out, TONE_PLAIN, "%s", "");
        for (int side = 0; side < SIDE_COUNT; side++) {
            double share = value->slots[side] / MAX(filled[side], 1.0);
            if (point->on[side]) {
                extend_with_bar(out, side, share);
                lines_extend(out, TONE_PLAIN, " %6s    ", show_share(share).text);
            }
        }
        Text name = {0};
        pgo_add_value(&state->audit, point->sites[point->on[SIDE_SUBJECT]], value->value, &name);
        lines_extend(out, TONE_PLAIN, "%s", text_str(&name));
        text_free(&name);
    }
    free(ids);
}

void pgo_describe_point(PgoState *state, const Point *point, Lines *out)
{
    Text title = {0};
    pgo_add_point(&state->audit, point, true, &title);
    lines_add(out, TONE_STRONG, "%s", text_str(&title));
    text_free(&title);
    if (point->kind == POINT_SITE)
        describe_site(state, point, out);
    for (int side = 0; side < SIDE_COUNT && point->kind != POINT_SITE; side++) {
        const Rate *rate = &point->rates[side];
        if (!point->on[side])
            continue;
        double largest = fmax(
            1, fmax(rate_value(&point->rates[SIDE_BASE]), rate_value(&point->rates[SIDE_SUBJECT])));
        lines_add_fact(out, side_name(state, side), "%s", "");
        extend_with_bar(out, side, rate_value(rate) / largest);
        lines_extend(out, TONE_PLAIN, "  %s %s %s %s", show_count(rate->part.value).text,
                     point->kind == POINT_BRANCH ? "of" : "in", show_count(rate->whole.value).text,
                     point->kind == POINT_BRANCH ? "runs of the branch"
                     : point->of_busiest         ? "runs of the hottest branch"
                                                 : "calls");
    }
    if (point->on[SIDE_BASE] && point->on[SIDE_SUBJECT])
        lines_add_fact(
            out, "Noise", "%s",
            point->shift.beyond_noise
                ? point->shift.change == CHANGE_CHANGED
                      ? "the change is larger than sampling noise"
                      : "the change is larger than sampling noise, but too small to count"
            : point->shift.change ? "too few samples to tell a change from noise"
                                  : "any difference is within sampling noise");
    if (point->kind == POINT_EDGE && !state->has_fit)
        lines_add(out, TONE_QUIET,
                  "The profile counts only some branches; --assemblies DIR shows them all.");
}

void pgo_describe_group(const PgoState *state, const PgoGroup *group, Lines *out)
{
    lines_add(out, TONE_STRONG, "%s", group->name);
    if (state->has_base)
        pgo_add_changes_lines(&group->totals, out);
    else
        lines_add_fact(out, "Methods", "%zu listed, %zu with data", group->count,
                       group->totals.methods);
    if (state->has_fit)
        pgo_add_stale_lines(&group->totals.fit, out);
    size_t rows = MIN((group->count + HEAT_WIDTH - 1) / HEAT_WIDTH, (size_t)HEAT_LINES);
    for (size_t row = 0; row < rows && (state->has_base || state->has_fit); row++) {
        Text heat = {0};
        size_t start = group->count * row / rows;
        pgo_add_heat(state, group->first + start, group->count * (row + 1) / rows - start,
                     HEAT_WIDTH, &heat);
        lines_add_fact(out, row ? "" : "Heat map", "%s", text_str(&heat));
        text_free(&heat);
    }
}
