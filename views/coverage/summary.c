/* The aggregates of coverage, for scripts and for people. */
#include <math.h>

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/method/source_name.h"
#include "model/trace/frame_roles.h"
#include "model/trace/trust.h"
#include "model/trace/user_code.h"
#include "views/coverage/state.h"
#include "views/page/code_text.h"
#include "views/page/inputs.h"

enum { BAR_WIDTH = 18, MOST_FINDINGS = 5, FEWEST_HOT_SAMPLES = 3, FEWEST_DOMINANT_SAMPLES = 20 };
#define DOMINANT_SHARE 0.2
#define HOT_SHARE 0.02
#define WORTH_A_FINDING 0.05

/* With a filter, the kept methods' samples; otherwise all, named or not. */
static double sample_base(const CoverageState *state)
{
    return state->narrowed ? state->totals.self : state->coverage.work;
}

static void add_facts(Page *page, const CoverageState *state)
{
    const Coverage *coverage = &state->coverage;
    const CoverageTotals *totals = &state->totals;
    const RuntimeEvidence *evidence = &coverage->evidence;
    const Platform *platform = &coverage->platform;
    bool r2r_known = coverage_can_show_r2r(coverage);
    page_add_fact(page, "methods", cell_count(totals->methods));
    page_add_fact(page, "r2r_methods", cell_count(totals->r2r_methods));
    page_add_fact(page, "jit_methods", cell_count(totals->jit_methods));
    page_add_fact(page, "interpreted_methods",
                  platform->code == RUN_TIME_EITHER ? UNKNOWN_CELL
                                                    : cell_count(totals->interpreted_methods));
    page_add_fact(page, "r2r_method_share",
                  r2r_known ? cell_share((double)totals->r2r_methods, (double)totals->methods)
                            : UNKNOWN_CELL);
    page_add_fact(page, "r2r_sample_share",
                  r2r_known ? cell_share(totals->self_by_kind[CODE_R2R], sample_base(state))
                            : UNKNOWN_CELL);
    page_add_fact(page, "sample_base", cell_of(CELL_COUNT, sample_base(state)));
    page_add_fact(page, "working_samples", cell_of(CELL_COUNT, coverage->work));
    page_add_fact(page, "waits", cell_of(CELL_COUNT, coverage->waits));
    page_add_fact(page, "unknown_place_share", cell_share(coverage->unplaced, coverage->work));
    page_add_fact(page, "gc_polls", cell_of(CELL_COUNT, coverage->polled));
    page_add_fact(page, "r2r_then_jit_methods", cell_count(totals->r2r_then_jit_methods));
    page_add_fact(page, "aot_methods", cell_count(totals->aot_methods));
    page_add_fact(page, "ngen_methods", cell_count(totals->ngen_methods));
    page_add_fact(page, "upgraded_methods", cell_count(totals->upgraded_methods));
    page_add_fact(page, "late_r2r_modules", cell_count(state->late_modules.count));
    page_add_fact(page, "rejected_methods", cell_count(totals->rejected_methods));
    page_add_fact(page, "failed_lookup_methods",
                  evidence->entry_point_events ? cell_count(totals->failed_lookup_methods)
                                               : UNKNOWN_CELL);
    page_add_fact(page, "entry_point_events", cell_count(evidence->entry_point_events));
    page_add_fact(page, "rundown", cell_flag(evidence->rundown_complete));
    page_add_fact(page, "run_time_code",
                  platform->code == RUN_TIME_EITHER
                      ? UNKNOWN_CELL
                      : cell_text(platform->code == RUN_TIME_JITTED ? "jit" : "interpreted"));
    page_add_fact(page, "platform_inferred", cell_flag(!platform->stated));
    UnusedImages unused = {0};
    reason_list_unused_images(&state->images, &unused);
    page_add_fact(page, "unused_r2r_images", cell_count(unused.count));
    ARRAY_FREE(unused);
    if (state->baseline.trace) {
        page_add_fact(page, "changed_methods", cell_count(state->diff.changes.count));
        page_add_fact(page, "added_methods", cell_count(state->diff.added));
        page_add_fact(page, "removed_methods", cell_count(state->diff.removed));
    }
}

static void add_methods_line(Lines *lines, const CoverageState *state)
{
    const CoverageTotals *totals = &state->totals;
    double methods = (double)totals->methods;
    size_t most = MAX(totals->r2r_methods, MAX(totals->aot_methods, totals->ngen_methods));
    const char *kind = most == totals->r2r_methods   ? "got R2R code"
                       : most == totals->aot_methods ? "are AOT code"
                                                     : "got NGen code";
    lines_add_fact(lines, "Methods", "%s", "");
    if (!totals->methods || !coverage_can_show_r2r(&state->coverage)) {
        lines_extend(lines, TONE_PLAIN, "%s%s", show_count(methods).text,
                     totals->methods ? "; the trace does not show R2R use" : "");
    } else {
        lines_extend_bar(lines, &(BarPart){(double)most / methods, "█", TONE_GOOD}, 1, BAR_WIDTH);
        lines_extend(lines, TONE_STRONG, "  %s%s",
                     state->coverage.trace->evidence.wasm_aot ? "at least " : "",
                     show_share((double)most / methods).text);
        lines_extend(lines, TONE_PLAIN, " of %s %s", show_count(methods).text, kind);
    }
    if (totals->jit_methods)
        lines_extend(lines, TONE_PLAIN, "; %s %s", show_count((double)totals->jit_methods).text,
                     state->coverage.platform.code == RUN_TIME_EITHER ? "jitted or interpreted"
                                                                      : "jitted");
    if (totals->interpreted_methods)
        lines_extend(lines, TONE_PLAIN, "; %s interpreted",
                     show_count((double)totals->interpreted_methods).text);
}

static void add_samples_lines(Page *page, const CoverageState *state)
{
    const Coverage *coverage = &state->coverage;
    Lines *lines = &page->headline;
    if (sample_base(state) <= 0) {
        if (coverage->trace->ranked->samples.count)
            lines_add_fact(lines, "Samples", "none here");
        else
            lines_add_fact(lines, "Samples", "none, so costs are unknown; %s",
                           trust_sampler_advice(coverage->trace));
        return;
    }
    lines_add_fact(lines, "Samples", "%s", "");
    code_add_tiers(lines, state->totals.self_by_kind, sample_base(state), BAR_WIDTH);
    lines_add_fact(lines, "", "of %s",
                   unit_describe(coverage->trace->ranked->unit, sample_base(state), &page->arena));
    if (state->narrowed)
        lines_extend(lines, TONE_PLAIN, " in these methods; Self is a share of all %s",
                     show_count(coverage->work).text);
    if (!state->narrowed && coverage->waits > 0)
        lines_extend(lines, TONE_PLAIN, " (%s waiting left out)", show_count(coverage->waits).text);
    if (!state->narrowed && coverage->unplaced > 0)
        lines_extend(lines, TONE_DOUBT, "; %s in an unknown method",
                     show_share(coverage->unplaced / coverage->work).text);
}

static void add_evidence_lines(Lines *lines, const CoverageState *state)
{
    const RuntimeEvidence *evidence = &state->coverage.evidence;
    const Platform *platform = &state->coverage.platform;
    if (!has_method_events(evidence) && state->totals.methods) {
        lines_add_fact(lines, "Events", "none on methods, so only sampled methods are counted");
        return;
    }
    if (evidence->entry_point_events)
        lines_add_fact(
            lines, "Events", "%s (%s failed%s)",
            show_counted((double)evidence->entry_point_events, "R2R lookup").text,
            show_count((double)evidence->failed_entry_point_events).text,
            state->narrowed || !state->totals.failed_lookup_methods
                ? ""
                : arena_printf(
                      &lines->arena, ", for %s",
                      show_counted((double)state->totals.failed_lookup_methods, "method").text));
    else
        lines_add_fact(lines, "Events", "no R2R lookups");
    lines_extend(lines, TONE_PLAIN, ", %s%s",
                 evidence->load_events
                     ? show_counted((double)evidence->load_events, "method load").text
                     : "no method loads",
                 evidence->rundown_complete ? ""
                 : evidence->rundown_events ? "; the closing list of methods (rundown) is partial"
                                            : "; no closing list of methods (rundown)");
    if (platform->code == RUN_TIME_INTERPRETED)
        lines_add_fact(lines, "Platform", "%s: %s",
                       platform->stated ? "has no JIT" : "assumed interpreted", platform->basis);
    if (platform->code == RUN_TIME_EITHER)
        lines_add_fact(lines, "Platform", "JIT or interpreter: %s", platform->basis);
    if (state->totals.upgraded_methods || state->late_modules.count)
        lines_add_fact(lines, "Upgrades", "%s moved to R2R code, %s loaded late; see --upgrades",
                       show_counted((double)state->totals.upgraded_methods, "method").text,
                       show_counted((double)state->late_modules.count, "module").text);
}

static Finding *add_method_finding(Page *page, const Coverage *coverage, MethodId id, double weight,
                                   const char *what, const char *remedy)
{
    const Method *method = &coverage->trace->methods.items[id];
    const char *name = code_method_cell(coverage->trace, method).text;
    Text short_name = {0};
    source_name_add_short(&short_name, slice_of(name), method->parts);
    Finding *finding = page_add_finding(page, TONE_DOUBT, "%s %s", text_str(&short_name), what);
    text_free(&short_name);
    finding->select = name;
    finding->cause = "tier";
    finding->remedy = remedy;
    finding->share = coverage->work > 0 ? weight / coverage->work : 0;
    return finding;
}

static int by_self(const void *context, uint32_t a, uint32_t b)
{
    const MethodCoverage *methods = context;
    return COMPARE(methods[b].self, methods[a].self);
}

static void find_unoptimised(Page *page, const Coverage *coverage, const IdList *hot)
{
    static const char *const stuck[] = {
        [CODE_INTERPRETED] = "never left the interpreter",
        [CODE_MINOPT] = "was compiled without optimisation",
        [CODE_TIER0] = "never left Tier-0, which is unoptimised",
        [CODE_TIER0_INSTRUMENTED] = "never left Tier-0, which is unoptimised",
    };
    for (size_t i = 0, found = 0; i < hot->count && found < MOST_FINDINGS; i++) {
        const MethodCoverage *method = &coverage->methods[hot->items[i]];
        VersionId main = coverage_main_version(coverage, hot->items[i]);
        CodeKind kind = main == NO_ID ? CODE_UNKNOWN : coverage_kind(coverage, main);
        bool never_left = method->kinds < KIND_BIT(CODE_TIER0_INSTRUMENTED + 1) &&
                          !(method->kinds & (KIND_BIT(CODE_INTERPRETED) - 1));
        if (kind < CODE_INTERPRETED || kind > CODE_TIER0_INSTRUMENTED ||
            (!never_left && coverage->versions[main].self < WORTH_A_FINDING * coverage->work))
            continue;
        add_method_finding(
            page, coverage, hot->items[i],
            never_left ? method->self : coverage->versions[main].self,
            never_left                 ? stuck[kind]
            : kind == CODE_INTERPRETED ? "ran mostly in the interpreter"
                                       : "ran mostly as Tier-0, which is unoptimised",
            kind == CODE_INTERPRETED
                ? "Precompile it with ReadyToRun or AOT, and load that code early."
            : kind == CODE_MINOPT
                ? "Build in Release; a huge method or NoOptimization has the same effect."
                : "Record after warm-up to see whether it lasts; R2R code would start faster.");
        found++;
    }
}

/* The method that `clrlens experiment` would choose. */
static void find_cse_candidate(Page *page, const Coverage *coverage, MethodId id)
{
    VersionId main = coverage_main_version(coverage, id);
    double weight = main == NO_ID ? 0 : coverage->versions[main].self;
    if (weight >= fmax(DOMINANT_SHARE * coverage->work, FEWEST_DOMINANT_SAMPLES) &&
        coverage_kind(coverage, main) == CODE_TIER1 &&
        frame_role(coverage->trace, &coverage->trace->methods.items[id]) == FRAME_WORK) {
        Finding *finding = add_method_finding(
            page, coverage, id, weight, "is hot Tier-1 code, and a candidate for a CSE search",
            "`clrlens experiment` tries the JIT's choices of common subexpressions in it.");
        finding->tone = TONE_PLAIN;
        finding->cause = "work";
    }
}

static void find_rejected(Page *page, const CoverageState *state)
{
    const Coverage *coverage = &state->coverage;
    MethodId hottest = NO_ID;
    double weight = 0;
    bool *own = user_code_methods(coverage->trace);
    bool is_own = false;
    for (size_t i = 0; i < state->kept.count; i++) {
        MethodId id = state->kept.items[i];
        if (!coverage->trace->methods.items[id].r2r_rejected)
            continue;
        weight += coverage->methods[id].self;
        is_own |= own[id];
        if (hottest == NO_ID || by_self(coverage->methods, id, hottest) < 0)
            hottest = id;
    }
    free(own);
    /* Every run rejects some of the framework's vector code. */
    if (hottest != NO_ID &&
        (weight >= fmax(HOT_SHARE * coverage->work, FEWEST_HOT_SAMPLES) || is_own))
        add_method_finding(
            page, coverage, hottest, weight,
            state->totals.rejected_methods > 1
                ? arena_printf(
                      &page->arena, "and %s had their R2R code rejected",
                      show_counted((double)state->totals.rejected_methods - 1, "other method").text)
                : "had its R2R code rejected",
            "`clrlens coverage --assemblies DIR` says why, from the files that ran.");
}

static void find_unused_images(Page *page, const CoverageState *state)
{
    enum { FEWEST_OF_FRAMEWORK = 20 };
    UnusedImages unused = {0};
    reason_list_unused_images(&state->images, &unused);
    /* A few methods of the framework cost nothing, and nobody can mend them. */
    if (unused.count && (!slice_starts(slice_of(unused.items[0].reason.assembly), "System.") ||
                         unused.items[0].methods >= FEWEST_OF_FRAMEWORK)) {
        const UnusedImage *image = &unused.items[0];
        Text cause = {0};
        Text remedy = {0};
        reason_add_cause(&image->reason, &cause);
        reason_add_remedy(&image->reason, &remedy);
        Finding *finding = page_add_finding(
            page, TONE_DOUBT, "The R2R code of %s%s was not used, so %s jitted: %s",
            image->reason.assembly,
            unused.count > 1 ? arena_printf(&page->arena, " and %zu more", unused.count - 1) : "",
            image->methods == 1 ? "1 method was"
                                : arena_printf(&page->arena, "%s methods were",
                                               show_count((double)image->methods).text),
            text_str(&cause));
        finding->cause = "tier";
        finding->remedy =
            remedy.len ? arena_printf(&page->arena, "To use it, %s.", text_str(&remedy)) : NULL;
        text_free(&cause);
        text_free(&remedy);
    }
    ARRAY_FREE(unused);
}

/* Which methods tier up differs between any two runs, so that is no finding. */
static void find_changes(Page *page, const CoverageState *state)
{
    static const struct {
        CodeKind kind;
        bool is_gained;
        Tone tone;
        const char *words;
    } changes[] = {
        {CODE_R2R, false, TONE_DOUBT, "had R2R code in the baseline, and none now"},
        {CODE_R2R, true, TONE_PLAIN, "had no R2R code in the baseline, and got it now"},
        {CODE_INTERPRETED, true, TONE_DOUBT, "ran in the interpreter now, and not in the baseline"},
        {CODE_INTERPRETED, false, TONE_PLAIN,
         "ran in the interpreter in the baseline, and not now"},
    };
    for (size_t n = 0; n < COUNT_OF(changes); n++) {
        size_t count = 0;
        for (size_t i = 0; i < state->diff.changes.count; i++) {
            const StatusChange *change = &state->diff.changes.items[i];
            KindSet moved = changes[n].is_gained ? change->after & ~change->before
                                                 : change->before & ~change->after;
            count += moved & KIND_BIT(changes[n].kind) &&
                     !(changes[n].kind == CODE_R2R && change->r2r_in_doubt);
        }
        if (count)
            page_add_finding(page, changes[n].tone, "%s %s",
                             show_counted((double)count, "method").text, changes[n].words);
    }
}

static void add_findings(Page *page, const CoverageState *state)
{
    const Coverage *coverage = &state->coverage;
    IdList hot = {0};
    for (size_t i = 0; i < state->kept.count; i++)
        if (coverage->methods[state->kept.items[i]].self >=
            fmax(HOT_SHARE * coverage->work, FEWEST_HOT_SAMPLES))
            ARRAY_PUSH(hot, state->kept.items[i]);
    sort_ids(hot.items, hot.count, by_self, coverage->methods);
    find_changes(page, state);
    find_unoptimised(page, coverage, &hot);
    for (size_t i = 0, found = page->findings.count;
         i < hot.count && page->findings.count == found && !state->baseline.trace; i++)
        find_cse_candidate(page, coverage, hot.items[i]);
    ARRAY_FREE(hot);
    find_rejected(page, state);
    size_t found = page->findings.count;
    find_unused_images(page, state);
    if (page->findings.count == found && !state->totals.r2r_methods &&
        !state->totals.ngen_methods && state->totals.jit_methods &&
        state->coverage.evidence.rundown_complete)
        page_add_finding(page, TONE_DOUBT, "No method got R2R code");
}

void coverage_summarise(Page *page, const CoverageState *state)
{
    add_facts(page, state);
    add_methods_line(&page->headline, state);
    add_samples_lines(page, state);
    page->lead_lines = state->totals.methods ? page->headline.lines.count : 0;
    if (state->baseline.trace)
        lines_add_fact(&page->headline, "Changed", "%s of the %s in both traces; %s new, %s gone",
                       show_count((double)state->diff.changes.count).text,
                       show_counted((double)state->diff.shared, "method").text,
                       show_count((double)state->diff.added).text,
                       show_count((double)state->diff.removed).text);
    add_evidence_lines(&page->headline, state);
    add_findings(page, state);
}
