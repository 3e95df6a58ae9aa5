/* The headline, the findings and the warnings. */
#include <math.h>

#include "model/core/sort.h"
#include "views/pgo/state.h"

enum { MOST_FINDINGS = 5 };
#define HOT_SHARE 0.01

enum { BAR_WIDTH = 18, HEAT_WIDTH = 44, ASSEMBLIES_NAMED = 8 };

static Shown show_size(size_t count)
{
    return show_count((double)count);
}

static void extend_with_chart(Lines *out, const char *from, const size_t *counts, size_t steps,
                              const char *to)
{
    double *heights = xmalloc(steps, sizeof *heights);
    for (size_t i = 0; i < steps; i++)
        heights[i] = (double)counts[i];
    Text chart = {0};
    lines_add_sparkline_to(&chart, heights, steps);
    lines_extend(out, TONE_PLAIN, "%s │%s│ %s", from, text_str(&chart), to);
    text_free(&chart);
    free(heights);
}

void pgo_summarise_profile(const Input *input, Text *out)
{
    const ProfileTotals *totals = &input->profile->totals;
    text_printf(out, "%s, %s with data", show_counted((double)totals->methods, "method").text,
                show_size(totals->with_data).text);
}

static void describe_totals(const ProfileTotals *totals, Lines *out)
{
    lines_add_fact(out, "Profile", "%s, %s with PGO data",
                   show_counted((double)totals->methods, "method").text,
                   show_size(totals->with_data).text);
}

static void describe_counters(const ProfileTotals *totals, Lines *out)
{
    lines_add_fact(out, "Counters", "%s with edge counts, %s with block counts; %s with only zeros",
                   show_counted((double)totals->with_edges, "method").text,
                   show_size(totals->with_blocks).text, show_size(totals->with_zero_counts).text);
}

static void describe_sites(const ProfileTotals *totals, Lines *out)
{
    lines_add_fact(
        out, "Sites", "histograms: %s of object types, %s of call targets, %s of lengths",
        show_size(totals->type_histograms).text, show_size(totals->method_histograms).text,
        show_size(totals->value_histograms).text);
    if (totals->type_histograms)
        lines_add_fact(out, "Devirt", "the JIT can guess the type at %s; %s never ran, %s unknown",
                       show_counted((double)totals->devirtualized_sites, "site").text,
                       show_size(totals->empty_sites).text, show_size(totals->unknown_sites).text);
    if (totals->type_histograms == totals->empty_sites + totals->unknown_sites)
        return;
    lines_add_fact(out, "Types", "sites by the share of their commonest type: ");
    extend_with_chart(out, "0%", totals->by_likelihood, LIKELIHOOD_STEPS, "100%");
    lines_add_fact(out, "", "sites by how many types they saw: ");
    extend_with_chart(out, "1", totals->by_type_count, MOST_TYPES_COUNTED, "8+");
}

void pgo_describe_profile(const Input *input, Lines *out)
{
    describe_totals(&input->profile->totals, out);
    describe_counters(&input->profile->totals, out);
    describe_sites(&input->profile->totals, out);
    Text how = {0};
    provenance_describe_collection(input->profile, &how);
    lines_add_fact(out, "Holds", "%s", text_str(&how));
    text_free(&how);
    if (input->profile->sha256.text)
        lines_add_fact(out, "SHA-256", "%s", input->profile->sha256.text);
}

static void add_others_line(const AuditTotals *totals, Lines *out)
{
    static const char *const others[] = {[CHANGE_SAME] = "the same or similar",
                                         [CHANGE_UNSURE] = "too noisy to tell",
                                         [CHANGE_ADDED] = "added",
                                         [CHANGE_REMOVED] = "removed"};
    size_t listed = 0;
    for (Change change = 0; change < CHANGE_COUNT; change++) {
        if (change == CHANGE_CHANGED || !totals->by_change[change])
            continue;
        if (listed++)
            lines_extend(out, TONE_PLAIN, ", ");
        else
            lines_add_fact(out, "Others", "%s", "");
        lines_extend(out, change ? pgo_change_tone(change) : TONE_PLAIN, "%s %s",
                     show_size(totals->by_change[change]).text, others[change]);
    }
}

void pgo_add_changes_lines(const AuditTotals *totals, Lines *out)
{
    size_t changed = totals->by_change[CHANGE_CHANGED];
    lines_add_fact(out, "Changed", "%s", "");
    lines_extend(out, changed ? TONE_BAD : TONE_PLAIN, "%s of %s", show_size(changed).text,
                 show_counted((double)totals->methods, "method").text);
    lines_extend(out, TONE_PLAIN, " in the PGO profile, beyond sampling noise");
    add_others_line(totals, out);
}

static void extend_with_rejected(const FitTotals *fit, Lines *out)
{
    size_t rejected = fit_rejected(fit);
    lines_extend(out, rejected ? TONE_BAD : TONE_PLAIN, "%s%s",
                 fit_is_lower_bound(fit) ? "at least " : "",
                 show_share((double)rejected / (double)fit_judged(fit)).text);
    lines_extend(out, TONE_PLAIN, " of %s", show_counted((double)fit_judged(fit), "method").text);
    if (fit->counts > 0)
        lines_extend(out, TONE_PLAIN, ", %s of counts",
                     show_share(fit->rejected_counts / fit->counts).text);
}

void pgo_add_stale_lines(const FitTotals *fit, Lines *out)
{
    size_t stale = fit->stale + fit->missing;
    lines_add_fact(out, "Stale", "%s", "");
    if (!fit_judged(fit)) {
        lines_extend(out, TONE_DOUBT, "unknown: %s",
                     fit->in_several_builds ? "--assemblies holds several builds of an assembly"
                     : fit->methods         ? "no profiled method was found in --assemblies"
                                            : "no method has PGO data");
        return;
    }
    Shown judged = show_counted((double)fit_judged(fit), "profiled method");
    if (stale)
        lines_extend(out, TONE_BAD, "%s%s of %s changed", fit->unchecked ? "at least " : "",
                     show_size(stale).text, judged.text);
    else
        lines_extend(out, TONE_PLAIN, "none found in %s", judged.text);
    if (fit->missing)
        lines_extend(out, TONE_PLAIN, " (%s of them removed)", show_size(fit->missing).text);
    if (stale) {
        lines_add_fact(out, "Rejected", "by the JIT: ");
        extend_with_rejected(fit, out);
    }
    if (fit->unknown) {
        lines_add_fact(out, "Unknown", "%s", "");
        lines_extend(out, TONE_DOUBT, "%s not checked: --assemblies has no usable IL",
                     show_counted((double)fit->unknown, "more method").text);
    }
}

static int by_rejected(const void *groups, uint32_t a, uint32_t b)
{
    return COMPARE(fit_rejected(&((const PgoGroup *)groups)[b].totals.fit),
                   fit_rejected(&((const PgoGroup *)groups)[a].totals.fit));
}

static void add_fit_lines(const PgoState *state, Lines *out)
{
    const FitTotals *fit = &state->totals.fit;
    if (fit->silent)
        lines_add_fact(out, "Misused", "the JIT applies old counts to %s whose code changed",
                       show_counted((double)fit->silent, "method").text);
    if (fit->unchecked)
        lines_add_fact(out, "Unsure", "%s may be stale without it showing; %s",
                       show_count((double)fit->unchecked).text,
                       state->audit.fitter.old ? "--old-assemblies does not fit them"
                                               : "add --old-assemblies to check");
}

static void add_images_line(const EmbeddedTotals *embedded, Lines *out)
{
    if (embedded->with || embedded->without)
        lines_add_fact(
            out, "R2R", "%s of %s were compiled with profile data", show_size(embedded->with).text,
            show_counted((double)(embedded->with + embedded->without), "profiled method").text);
    else
        lines_add_fact(
            out, "R2R",
            "no image holds profile data; publish with the profile and " EMBEDDED_OPTION);
}

static void add_assembly_lines(const PgoState *state, Lines *out)
{
    const PgoGroups *groups = &state->assemblies;
    uint32_t *ids = sort_new_ids(groups->count, by_rejected, groups->items);
    for (size_t i = 0; groups->count > 1 && i < groups->count; i++) {
        const PgoGroup *group = &groups->items[ids[i]];
        if (!fit_rejected(&group->totals.fit))
            break;
        if (i == ASSEMBLIES_NAMED) {
            lines_add_fact(out, "", "--group assembly lists the rest");
            break;
        }
        lines_add_fact(out, "Rejected", "in %s: ", group->name);
        extend_with_rejected(&group->totals.fit, out);
    }
    free(ids);
}

static void add_heat_line(const PgoState *state, Lines *out)
{
    Text heat = {0};
    pgo_add_heat(state, 0, state->by_place.count, HEAT_WIDTH, &heat);
    if (heat.len) {
        lines_add_fact(out, "Heat map", "%s", "");
        lines_extend(out, TONE_ACCENT, "%s", text_str(&heat));
        lines_extend(out, TONE_QUIET, "  by name; █ %s",
                     state->has_base ? "changed most" : "is stale");
    }
    text_free(&heat);
}

static void add_similarity_line(const AuditTotals *totals, Lines *out)
{
    double similarity = audit_similarity(totals);
    lines_add_fact(out, "Similar", "%s",
                   isnan(similarity) ? "unknown: no method can be compared" : "");
    if (isnan(similarity))
        return;
    lines_extend_bar(out, &(BarPart){similarity, "█", TONE_GOOD}, 1, BAR_WIDTH);
    lines_extend(out, TONE_STRONG, "  %s", show_share(similarity).text);
    lines_extend(out, TONE_PLAIN, " on average over %s; 100%% is equal",
                 show_counted((double)(totals->methods - totals->uncompared), "method").text);
}

/* The first of the page's order that passes the test; NO_ID when none does. */
static uint32_t foremost(const PgoState *state, bool (*test)(const AuditedMethod *))
{
    uint32_t best = NO_ID;
    for (size_t i = 0; i < state->by_place.count; i++) {
        uint32_t id = state->by_place.items[i];
        if (test(&state->audit.methods.items[id]) &&
            (best == NO_ID || pgo_method_order(state, id, best) < 0))
            best = id;
    }
    return best;
}

static bool changes_guess(const AuditedMethod *method)
{
    return method->sure_guesses[GUESS_CHANGED] || method->sure_guesses[GUESS_LOST];
}

static bool changes_or_gains_guess(const AuditedMethod *method)
{
    return changes_guess(method) || method->sure_guesses[GUESS_GAINED];
}

static void add_guess_line(const PgoState *state, Lines *out)
{
    size_t all = 0;
    size_t sure = 0;
    for (int guess = GUESS_GAINED; guess < GUESS_COUNT; guess++) {
        all += state->totals.guesses[guess];
        sure += state->totals.sure_guesses[guess];
    }
    if (all && !sure)
        lines_add_fact(out, "Devirt", "the JIT's type guess differs at %s, which may be noise",
                       show_counted((double)all, "call site").text);
    if (!sure)
        return;
    lines_add_fact(out, "Devirt", "the JIT's type guess changes at %s",
                   show_counted((double)sure, "call site").text);
    uint32_t id = foremost(state, changes_or_gains_guess);
    if (id != NO_ID) {
        const AuditedMethod *method = &state->audit.methods.items[id];
        Slice name = slice_of(pgo_text(state, method->name) + method->parts.type);
        lines_extend(out, TONE_PLAIN, ", %sin %.*s", sure > 1 ? "as " : "",
                     (int)slice_find(name, "("), name.data);
    }
    if (all > sure)
        lines_add_fact(out, "", "%s more may be noise", show_size(all - sure).text);
}

static void add_overlap_lines(const AuditTotals *totals, Lines *out)
{
    size_t below_half = 0;
    for (size_t i = 0; i < OVERLAP_STEPS / 2; i++)
        below_half += totals->by_overlap[i];
    lines_add_fact(out, "Spread", "%s", "");
    extend_with_chart(out, "0%", totals->by_overlap, OVERLAP_STEPS, "100%");
    lines_extend(out, TONE_PLAIN, "  %s under 50%% similar, %s at 95%%+",
                 show_counted((double)below_half, "method").text,
                 show_size(totals->by_overlap[OVERLAP_STEPS - 1]).text);
    for (int blocks = 0; blocks < 2; blocks++) {
        double methods = (double)totals->matched[blocks].methods;
        if (methods > 0)
            lines_add_fact(out, blocks ? "Blocks" : "Edges",
                           "%s overlap over %s, as in dotnet-pgo; %s under 50%%",
                           show_share(totals->matched[blocks].overlaps / methods).text,
                           show_counted(methods, "method").text,
                           show_size(totals->matched[blocks].below_half).text);
    }
    if (totals->reshaped)
        lines_add_fact(out, "Code", "%s changed because the code did; each counts as 0%% similar",
                       show_counted((double)totals->reshaped, "method").text);
}

static bool lacks_counts(const Input *input)
{
    const ProfileTotals *totals = &input->profile->totals;
    size_t histograms = totals->type_histograms + totals->method_histograms;
    return totals->methods && totals->counts <= 0 && (!histograms || totals->with_zero_counts);
}

/* Says whether the baseline still fits, and returns what to do about it. */
static const char *add_result_line(const PgoState *state, Lines *out)
{
    const size_t *counts = state->totals.by_change;
    const Input *subject = state->sides.subject;
    const Input *baseline = state->sides.baseline;
    Shown methods = show_counted((double)state->totals.methods, "method");
    lines_add_fact(out, "Result", "%s", "");
    if (state->seem_unrelated) {
        lines_extend(out, TONE_DOUBT, "the two PGO profiles seem to be of different programs");
        return "give --base a profile of the same program";
    }
    if (lacks_counts(subject) || lacks_counts(baseline)) {
        lines_extend(out, TONE_DOUBT, "unknown: %s has no counts",
                     input_short_name(lacks_counts(subject) ? subject : baseline));
        return "record it again with DOTNET_TieredPGO=1, and let the program exit";
    }
    if (counts[CHANGE_CHANGED]) {
        lines_extend(out, TONE_BAD, "the baseline PGO profile no longer fits %s of %s",
                     show_size(counts[CHANGE_CHANGED]).text, methods.text);
        return "if the new run is typical, build with its profile and benchmark that";
    }
    if (quality_has_gaps(&subject->quality) || quality_has_gaps(&baseline->quality)) {
        lines_extend(out, TONE_DOUBT, "no change was found, but a PGO profile is incomplete");
        return "record it again; the warning says what is missing";
    }
    if (counts[CHANGE_SAME] <= state->totals.never_ran) {
        lines_extend(out, TONE_DOUBT, "unknown: no method has enough data in both PGO profiles");
        return "record both in the same way, with more work";
    }
    if (counts[CHANGE_UNSURE] || counts[CHANGE_ADDED]) {
        lines_extend(out, TONE_PLAIN,
                     "the baseline PGO profile fits %s of %s; none clearly changed",
                     show_size(counts[CHANGE_SAME]).text, methods.text);
        return "keep the baseline, unless an added or unsure method below is hot";
    }
    lines_extend(out, TONE_GOOD, "the baseline PGO profile still fits: none of %s changed",
                 methods.text);
    return "keep the baseline; these methods need no new profile";
}

static void add_headline(Page *page, const PgoState *state)
{
    Lines *lines = &page->headline;
    const AuditTotals *totals = &state->totals;
    const ProfileTotals *whole = &state->sides.subject->profile->totals;
    const char *next = state->has_base ? add_result_line(state, lines) : NULL;
    if (next && totals->fit.stale + totals->fit.missing)
        next = "record a profile of the build in --assemblies: this one is stale";
    if (state->has_fit)
        pgo_add_stale_lines(&totals->fit, lines);
    if (!state->has_base && !state->has_fit)
        describe_totals(whole, lines);
    if (state->reads_images)
        add_images_line(&totals->embedded, lines);
    page->lead_lines = lines->lines.count;
    if (next)
        lines_add_fact(lines, "Next", "%s", next);
    if (state->has_fit)
        add_fit_lines(state, lines);
    if (state->timed)
        lines_add_fact(
            lines, "Time", "%s methods take %s of the time in %s",
            state->has_base ? "changed" : "profiled",
            show_share(MIN(state->has_base ? totals->changed_time : totals->time, 1.0)).text,
            input_short_name(state->timed));
    if (state->has_base) {
        add_others_line(totals, lines);
        add_guess_line(state, lines);
        add_similarity_line(totals, lines);
    }
    if (state->has_base || fit_judged(&totals->fit))
        add_heat_line(state, lines);
    if (state->has_base) {
        add_overlap_lines(totals, lines);
    } else {
        if (state->has_fit)
            describe_totals(whole, lines);
        describe_counters(whole, lines);
        describe_sites(whole, lines);
    }
    if (state->has_fit)
        add_assembly_lines(state, lines);
}

static bool is_changed(const AuditedMethod *method)
{
    return method->diff.change == CHANGE_CHANGED;
}

static bool is_out_of_date(const AuditedMethod *method)
{
    return method->methods[SIDE_SUBJECT] && method->methods[SIDE_SUBJECT]->record_count &&
           fit_of(method->fit.cause) >= FIT_STALE;
}

static void add_finding(Page *page, const PgoState *state, bool (*test)(const AuditedMethod *),
                        size_t count, const char *noun, const char *what)
{
    uint32_t id = count ? foremost(state, test) : NO_ID;
    if (id == NO_ID)
        return;
    const AuditedMethod *method = &state->audit.methods.items[id];
    Text name = {0};
    pgo_add_method_name(state, method, &name);
    Finding *finding = page_add_finding(page, TONE_DOUBT, "%s %s, such as %s", what,
                                        show_counted((double)count, noun).text,
                                        text_str(&name) + method->parts.type);
    finding->select = arena_strdup(&page->arena, text_str(&name));
    text_free(&name);
}

static int by_time(const void *context, uint32_t a, uint32_t b)
{
    const AuditedMethod *methods = context;
    return COMPARE(methods[b].time_share, methods[a].time_share);
}

static void find_hot_and_stale(Page *page, const PgoState *state)
{
    const AuditedMethod *methods = state->audit.methods.items;
    IdList hot = {0};
    for (size_t i = 0; i < state->by_place.count; i++)
        if (is_out_of_date(&methods[state->by_place.items[i]]) &&
            methods[state->by_place.items[i]].time_share >= HOT_SHARE)
            ARRAY_PUSH(hot, state->by_place.items[i]);
    sort_ids(hot.items, hot.count, by_time, methods);
    for (size_t i = 0; i < MIN(hot.count, (size_t)MOST_FINDINGS); i++) {
        const AuditedMethod *method = &methods[hot.items[i]];
        Text name = {0};
        pgo_add_method_name(state, method, &name);
        Finding *finding = page_add_finding(page, TONE_DOUBT, "Hot method with a stale profile: %s",
                                            text_str(&name) + method->parts.type);
        finding->cause = "profile";
        finding->select = arena_strdup(&page->arena, text_str(&name));
        finding->share = method->time_share;
        text_free(&name);
    }
    ARRAY_FREE(hot);
}

static void doubt_empty(Page *page, const Input *input)
{
    if (!lacks_counts(input))
        return;
    Shown methods = show_counted((double)input->profile->totals.methods, "method");
    page_add_finding(page, TONE_BAD, "%s lists %s and has no counts", input_short_name(input),
                     methods.text);
    page_warn(page, "pgo.no-counts",
              "%s: lists %s and has no counts, so it guides no optimization; collect again with "
              "DOTNET_TieredPGO=1, and let the program exit normally",
              input_short_name(input), methods.text);
}

void pgo_summarise(Page *page, PgoState *state)
{
    const AuditTotals *totals = &state->totals;
    add_headline(page, state);
    doubt_empty(page, state->sides.subject);
    if (state->has_base) {
        doubt_empty(page, state->sides.baseline);
        if (state->seem_unrelated)
            page_warn(page, "pgo.unrelated",
                      "%s and %s share almost none of their own methods, so they seem to come from "
                      "different programs; check --base",
                      input_distinct_name(page->workspace, state->sides.subject),
                      input_distinct_name(page->workspace, state->sides.baseline));
        Text difference = {0};
        provenance_difference(state->sides.baseline->profile, state->sides.subject->profile,
                              &difference, NULL);
        if (difference.len)
            page_warn(page, "pgo.collected-differently",
                      "the profiles were collected differently: %s", text_str(&difference));
        text_free(&difference);
    }
    add_finding(page, state, is_changed, totals->by_change[CHANGE_CHANGED], "method",
                "The PGO profile changed in");
    add_finding(page, state, changes_guess,
                totals->sure_guesses[GUESS_CHANGED] + totals->sure_guesses[GUESS_LOST], "call site",
                "The JIT's devirtualization guess changes at");
    add_finding(page, state, is_out_of_date, totals->fit.stale + totals->fit.missing, "method",
                "The PGO profile is stale for");
    find_hot_and_stale(page, state);
}
