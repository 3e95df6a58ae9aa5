/* What the page says above its rows, to scripts, and to the overview. */
#include <math.h>

#include "model/bench/traces.h"
#include "views/explain/state.h"

enum { CONTESTS_NAMED = 8, ROWS_IN_OVERVIEW = 5 };

static const struct {
    const char *key, *words;
} anchors[] = {
    [ANCHOR_BENCHMARK] = {"time_per_operation", "the time for one operation"},
    [ANCHOR_METHODS] = {"steady_methods", "the methods that kept their proportions"},
    [ANCHOR_DOUBTFUL] = {"doubtful", "few methods: the rest may have moved the other way"},
    [ANCHOR_NONE] = {"equal_work", "the count of samples, if both sides did the same work"},
};

static double ratio_of(const Contest *contest)
{
    return contest->is_timed              ? contest->timing.ratio
           : contest_has_changed(contest) ? contest->explanation.yardstick.ratio
                                          : NAN;
}

static double remainder_of(const Contest *contest)
{
    return contest->explanation.blames.count ? contest->explanation.remainder
                                             : ratio_of(contest) - 1;
}

static Tone tone_of(const Contest *contest)
{
    return !contest_has_changed(contest) ? TONE_PLAIN
           : ratio_of(contest) >= 1      ? TONE_BAD
                                         : TONE_GOOD;
}

static void add_change_line(Page *page, const Contest *contest, const char *label)
{
    Text text = {0};
    explain_add_change(contest, &text);
    lines_add_fact(&page->headline, label, "%s ",
                   *contest->name ? contest->short_name : "The subject");
    lines_extend(&page->headline, tone_of(contest), "%s", text_str(&text));
    text_free(&text);
    if (!contest_has_changed(contest))
        return;
    if (contest->is_traced)
        lines_extend(&page->headline, TONE_PLAIN, "; %s unexplained",
                     explain_show_points(remainder_of(contest)).text);
    else
        lines_extend(&page->headline, TONE_DOUBT, "; not traced");
}

/* Those that have rows come first, as the overview repeats only the first two. */
static void add_change_lines(Page *page, const ExplainState *state)
{
    size_t named = 0;
    for (int traced = 1; traced >= 0; traced--) {
        for (size_t i = 0; i < state->contests.count && named < CONTESTS_NAMED; i++) {
            const Contest *contest = state->contests.items[i];
            if (contest->is_traced == traced &&
                (state->contests.count == 1 || contest_has_changed(contest)))
                add_change_line(page, contest, named++ ? "" : "Change");
        }
    }
}

static void describe_basis(Page *page, const Contest *contest)
{
    const Ledger *ledger = &contest->explanation.ledger;
    const Yardstick *yardstick = &contest->explanation.yardstick;
    Lines *lines = &page->headline;
    if (contest->is_timed)
        lines_add_fact(lines, "Time", "%s for one operation, and %s before",
                       show_duration(contest->base_ns * contest->timing.ratio).text,
                       show_duration(contest->base_ns).text);
    else if (contest_has_changed(contest))
        lines_add_fact(lines, "Based on", "%s", anchors[yardstick->anchor].words);
    if (!contest->explanation.has_samples)
        return;
    lines_add_fact(lines, "Samples", "%s in %s, and %s in %s before",
                   show_count(round(ledger->count[SIDE_SUBJECT])).text,
                   show_counted((double)ledger->run_count[SIDE_SUBJECT], "trace").text,
                   show_count(round(ledger->count[SIDE_BASE])).text,
                   show_count((double)ledger->run_count[SIDE_BASE]).text);
    if (yardstick->freedom)
        lines_add_fact(lines, "Noise", "measured: %.1f times that of independent samples",
                       sqrt(yardstick->dispersion));
    else
        lines_add_fact(lines, "Noise", "%s", "not measured without replicates");
    lines_extend(lines, TONE_PLAIN, "; rows need %.0f points", 100 * yardstick->least);
}

static void add_facts(Page *page, const ExplainState *state, size_t changed)
{
    const Contest *only = state->contests.count == 1 ? state->contests.items[0] : NULL;
    const Explanation *explanation =
        only && only->explanation.has_samples ? &only->explanation : NULL;
    page_add_fact(page, "comparisons", cell_count(state->contests.count));
    page_add_fact(page, "changed", cell_count(changed));
    page_add_fact(page, "total_points", cell_of(CELL_SHARE, only ? ratio_of(only) - 1 : NAN));
    page_add_fact(page, "remainder", cell_of(CELL_SHARE, only ? remainder_of(only) : NAN));
    page_add_fact(page, "basis",
                  cell_text(explanation ? anchors[explanation->yardstick.anchor].key : NULL));
    page_add_fact(page, "replicates",
                  explanation ? cell_count(explanation->ledger.run_count[SIDE_SUBJECT])
                              : UNKNOWN_CELL);
    page_add_fact(page, "base_replicates",
                  explanation ? cell_count(explanation->ledger.run_count[SIDE_BASE])
                              : UNKNOWN_CELL);
    page_add_fact(page, "noise",
                  cell_of(CELL_NUMBER, explanation && explanation->yardstick.freedom
                                           ? sqrt(explanation->yardstick.dispersion)
                                           : NAN));
}

static void add_findings(Page *page, const ExplainState *state)
{
    Text text = {0};
    for (size_t i = 0; i < MIN(state->rows.count, (size_t)ROWS_IN_OVERVIEW); i++) {
        const ExplainRow *row = &state->rows.items[i];
        text_clear(&text);
        if (state->contests.count > 1)
            text_printf(&text, "%s: ", row->contest->short_name);
        explain_add_sentence(row, &text);
        page_add_finding(page, row->blame->sign > 0 ? TONE_BAD : TONE_GOOD, "%s", text_str(&text))
            ->select = row->identity;
    }
    text_free(&text);
}

static void add_side_name(const Page *page, bool as_base, Text *out)
{
    const Workspace *workspace = page->workspace;
    const Input *first = NULL;
    const char *folder = NULL;
    size_t count = 0;
    size_t arguments = 0;
    for (size_t i = 0; i < page->inputs.count; i++)
        if (page->inputs.items[i].as_base == as_base && count++ == 0)
            first = page->inputs.items[i].input;
    for (size_t i = 0; i < workspace->arguments.count; i++)
        if (workspace->arguments.items[i].is_base == as_base && arguments++ == 0)
            folder = workspace->arguments.items[i].path;
    text_add(out, count == 1       ? input_distinct_name(workspace, first)
                  : arguments == 1 ? folder
                                   : show_counted((double)count, "file").text);
}

static void name_sides(Page *page)
{
    Text text = {0};
    add_side_name(page, false, &text);
    text_add(&text, "  against  ");
    add_side_name(page, true, &text);
    page->subtitle = arena_strdup(&page->arena, text_str(&text));
    text_free(&text);
}

static void tell_withheld(Page *page, const Contest *contest)
{
    const Explanation *explanation = &contest->explanation;
    for (size_t i = 0; i < explanation->withheld.count; i++) {
        const Blame *blame = &explanation->withheld.items[i];
        page_warn(
            page, "explain.same-build",
            "%s went from %s to %s of the samples. Both sides ran one build with one command, and "
            "a shared machine can do as much; record two or more traces a side",
            explanation->ledger.suspects.items[blame->method].name,
            show_share(blame->difference.shares[SIDE_BASE]).text,
            show_share(blame->difference.shares[SIDE_SUBJECT]).text);
    }
}

static void doubt_contests(Page *page, const ExplainState *state)
{
    enum { FEW_SAMPLES = 200 };
    const Contest *untraced = NULL;
    const Contest *thin = NULL;
    for (size_t i = state->contests.count; i-- > 0;) {
        const Contest *contest = state->contests.items[i];
        const double *counts = contest->explanation.ledger.count;
        if (!contest->is_traced && (contest_has_changed(contest) || !untraced))
            untraced = contest;
        else if (contest->is_traced && fmin(counts[SIDE_BASE], counts[SIDE_SUBJECT]) < FEW_SAMPLES)
            thin = contest;
    }
    if (untraced)
        page_warn(page, "explain.untraced",
                  "%s has no trace on one side or both, so no method can be named; %s",
                  untraced->short_name, HOW_TO_TRACE_BENCHMARKS);
    if (thin)
        page_warn(page, "explain.few-samples",
                  "%s has under %d working samples on a side, so only a large change can show; "
                  "record for longer",
                  *thin->name ? thin->short_name : "the comparison", FEW_SAMPLES);
}

void explain_summarise(Page *page, const ExplainState *state)
{
    size_t count = state->contests.count;
    size_t changed = 0;
    size_t traced = 0;
    for (size_t i = 0; i < count; i++) {
        const Contest *contest = state->contests.items[i];
        traced += contest->is_traced;
        changed += contest_has_changed(contest);
        tell_withheld(page, contest);
    }
    add_change_lines(page, state);
    if (count > 1)
        lines_add_fact(&page->headline, "Compared", "%s, of which %zu changed beyond noise",
                       show_counted((double)count,
                                    state->contests.items[0]->benchmark ? "benchmark" : "program")
                           .text,
                       changed);
    /* Without traces, the Bench pane's line says it all. */
    page->lead_lines = traced ? MIN(page->headline.lines.count, 2U) : 0;
    if (count == 1)
        describe_basis(page, state->contests.items[0]);
    page->empty = state->rows.count ? "No method matches."
                  : changed         ? "No method accounts for the change beyond noise."
                                    : "No method changed beyond noise. A change of the whole that "
                                      "keeps every share shows only in a benchmark.";
    name_sides(page);
    doubt_contests(page, state);
    add_facts(page, state, changed);
    add_findings(page, state);
}
