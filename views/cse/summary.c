/* The headline, the verdicts and the warnings of the CSE view. */
#include <math.h>

#include "model/cse/gates.h"
#include "model/cse/progress.h"
#include "views/cse/state.h"

static size_t count_standing(const CseViewState *state, CseStandingKind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < state->count; i++)
        count += state->searches[i].standing.kind == kind;
    return count;
}

static size_t count_experiments(const CseViewState *state, CseState wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < state->count; i++)
        count += cse_count(state->searches[i].benchmark, wanted);
    return count;
}

static const char *varied(const CseViewState *state)
{
    return state->count && state->searches->benchmark->way == WAY_KNOBS ? "knobs" : "CSEs";
}

static void add_facts(Page *page, const CseViewState *state)
{
    static const char *const keys[] = {"wins",       "no_wins", "unsure",
                                       "unfinished", "skipped", "errors"};
    const CseResults *results = state->results;
    page_add_fact(page, "benchmarks", cell_count(state->count));
    for (CseStandingKind kind = 0; kind < STANDING_COUNT; kind++)
        page_add_fact(page, keys[kind], cell_count(count_standing(state, kind)));
    page_add_fact(page, "timed", cell_count(count_experiments(state, CSE_DONE)));
    page_add_fact(page, "running", cell_flag(results->live));
    page_add_fact(page, "paused", cell_flag(results->paused));
    CseProgress progress = results->live ? cse_progress(results) : (CseProgress){.left_ns = NAN};
    Text step = {0};
    cse_progress_step(results, &step);
    page_add_fact(page, "time_left_ns", cell_of(CELL_NS, progress.left_ns));
    page_add_fact(page, "time_left_is_guess",
                  results->live ? cell_flag(progress.is_guess) : UNKNOWN_CELL);
    page_add_fact(page, "step", cell_text(arena_strdup(&page->arena, text_str(&step))));
    text_free(&step);
    const Searched *only = state->count == 1 ? state->searches : NULL;
    CseFigures figures = only ? only->standing.figures : (CseFigures){NAN, NAN, NAN, NAN, 0};
    page_add_fact(page, "method", cell_text(only ? only->benchmark->method : NULL));
    page_add_fact(page, "outcome", cell_text(only ? cse_standing_name(only->standing.kind) : NULL));
    page_add_fact(page, "mask",
                  cell_text(only && only->standing.best != NO_ID
                                ? cse_label(only->benchmark, only->standing.best).text
                                : ""));
    page_add_fact(page, "ratio", cell_of(CELL_NUMBER, figures.ratio));
    page_add_fact(page, "ratio_low", cell_of(CELL_NUMBER, figures.low));
    page_add_fact(page, "ratio_high", cell_of(CELL_NUMBER, figures.high));
}

static void describe_progress(Page *page, const CseResults *results)
{
    enum { BAR_WIDTH = 20 };
    CseProgress progress = cse_progress(results);
    BarPart part = {progress.share_done, "█", TONE_ACCENT};
    Text step = {0};
    cse_progress_step(results, &step);
    lines_add_fact(&page->headline, results->paused ? "Paused" : "Running", "%s", "");
    lines_extend_bar(&page->headline, &part, 1, BAR_WIDTH);
    lines_extend(&page->headline, TONE_PLAIN, "  %s", cse_progress_left(&progress).text);
    lines_add_fact(&page->headline, "Now", "%s",
                   step.len          ? step.data
                   : results->paused ? "waiting to be resumed"
                                     : "choosing the next step");
    if (page->query.on_screen)
        lines_add_fact(&page->headline, "Keys", "Z %s the search, K stops it, and Q queues a mask",
                       results->paused ? "resumes" : "pauses");
    text_free(&step);
}

static void describe_counts(Page *page, const CseViewState *state)
{
    static const CseState order[] = {CSE_RUNNING, CSE_QUEUED, CSE_DUPLICATE, CSE_SCREENED,
                                     CSE_ERROR};
    const CseResults *results = state->results;
    lines_add_fact(&page->headline, "Masks", "%zu timed", count_experiments(state, CSE_DONE));
    if (state->count == 1 && results->budget)
        lines_extend(&page->headline, TONE_PLAIN, " of a budget of %zu", results->budget);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (count_experiments(state, order[i]))
            lines_extend(&page->headline, order[i] == CSE_ERROR ? TONE_BAD : TONE_PLAIN, ", %zu %s",
                         count_experiments(state, order[i]),
                         order[i] == CSE_QUEUED && results->from_reference
                             ? "that Performance Explorer would try next"
                         : order[i] == CSE_DUPLICATE ? "with the code of another"
                         : order[i] == CSE_ERROR     ? "failed"
                                                     : cse_state_names[order[i]]);
    double noise = state->count == 1 ? cse_noise(state->searches->benchmark) : NAN;
    if (!isnan(noise))
        lines_extend(&page->headline, TONE_PLAIN, "; launches vary by %s", show_share(noise).text);
    if (state->count > 1)
        lines_extend(&page->headline, TONE_QUIET, "  (a mask names one choice of %s)",
                     varied(state));
    else if (page->query.on_screen && !query_is(&page->query, &OPTION_CSE_SHOW, "effects"))
        lines_extend(&page->headline, TONE_QUIET, "; S lists the %s", varied(state));
}

static void describe_standing(const Searched *search, Lines *out)
{
    lines_extend(out, cse_standing_tone(search->standing.kind), "%s",
                 cse_standing_name(search->standing.kind));
    lines_extend(out, TONE_PLAIN, ": %s", search->standing.reason);
}

static void describe_one(Page *page, const Searched *search)
{
    const CseBenchmark *benchmark = search->benchmark;
    if (benchmark->method)
        lines_add_fact(&page->headline, "Method", "%s", benchmark->method);
    if (!isnan(benchmark->share))
        lines_extend(&page->headline, TONE_QUIET, "  %s of the CPU time",
                     show_share(benchmark->share).text);
    lines_add_fact(&page->headline, "Outcome", "%s", "");
    describe_standing(search, &page->headline);
    if (search->standing.kind == STANDING_WIN && !query_has(&page->query, &OPTION_CSE_DIFF))
        cse_describe_changes(page, search, search->standing.best, CSE_CHANGES_IN_HEADLINE,
                             &page->headline);
}

static void name_largest_win(Page *page, const CseViewState *state)
{
    const CseStanding *largest = NULL;
    for (size_t i = 0; i < state->count; i++) {
        const CseStanding *standing = &state->searches[i].standing;
        if (standing->kind == STANDING_WIN &&
            (!largest || standing->figures.ratio < largest->figures.ratio))
            largest = standing;
    }
    if (largest)
        lines_add_fact(&page->headline, "Best win", "%s: %s", largest->benchmark->name,
                       largest->reason);
}

static void describe_several(Page *page, const CseViewState *state)
{
    const char *separator = ": ";
    size_t wins = count_standing(state, STANDING_WIN);
    size_t searched = state->count - count_standing(state, STANDING_SKIPPED);
    const char *choice = varied(state);
    if (wins)
        lines_add(&page->headline, TONE_GOOD,
                  "Another choice of %s beats the JIT's default in %zu of %s.", choice, wins,
                  show_counted((double)state->count, "benchmark").text);
    else if (searched && searched == count_standing(state, STANDING_NO_WIN))
        lines_add(&page->headline, TONE_STRONG,
                  "No choice of %s that was tried beats the JIT's default.", choice);
    name_largest_win(page, state);
    lines_add_fact(&page->headline, "Outcomes", "%s",
                   show_counted((double)state->count, "benchmark").text);
    for (CseStandingKind kind = 0; kind < STANDING_COUNT; kind++) {
        if (!count_standing(state, kind))
            continue;
        lines_extend(&page->headline, TONE_PLAIN, "%s", separator);
        lines_extend(&page->headline, cse_standing_tone(kind), "%zu %s",
                     count_standing(state, kind), cse_standing_name(kind));
        separator = ", ";
    }
    bool has_own_rows = query_is(&page->query, &OPTION_CSE_SHOW, "benchmarks");
    for (size_t i = 0; i < state->count && !has_own_rows && !page->query.on_screen; i++) {
        lines_add_fact(&page->headline, "", "%s: ", state->searches[i].benchmark->name);
        describe_standing(&state->searches[i], &page->headline);
    }
}

static void add_verdicts(Page *page, const CseViewState *state)
{
    CseStanding *standings = arena_alloc(&page->arena, state->count * sizeof *standings);
    for (size_t i = 0; i < state->count; i++)
        standings[i] = state->searches[i].standing;
    CseJudged judged = {state->results, standings, state->count};
    if (query_has(&page->query, &OPTION_REQUIRE_WIN))
        ARRAY_PUSH(page->verdicts, cse_gate_win(&judged, &page->arena));
    if (query_has(&page->query, &OPTION_REQUIRE_FINISHED))
        ARRAY_PUSH(page->verdicts, cse_gate_finished(&judged, &page->arena));
}

static bool ran_other_code(const CseExperiment *experiment)
{
    for (size_t i = 0; i < experiment->launches.count; i++)
        if (experiment->launches.items[i].code != experiment->code.hash)
            return true;
    return false;
}

static void warn_of(Page *page, const CseBenchmark *benchmark)
{
    const CseExperiment *failed = NULL;
    bool varies = benchmark->code_varies;
    for (size_t i = 0; i < benchmark->experiments.count; i++) {
        const CseExperiment *experiment = &benchmark->experiments.items[i];
        failed = !failed && experiment->problem ? experiment : failed;
        varies |= ran_other_code(experiment);
    }
    if (failed)
        page_warn(page, "cse.experiment-error", "%s: %s failed; mask %s: %s", benchmark->name,
                  show_counted((double)cse_count(benchmark, CSE_ERROR), "mask").text,
                  cse_mask_text(failed->mask).text, failed->problem);
    if (varies)
        page_warn(page, "cse.code-varies",
                  "%s: one mask gave different code in different launches, as dynamic PGO can; for "
                  "steady code, set DOTNET_TieredPGO to 0 in the plan's \"env\"",
                  benchmark->name);
    if (cse_noise(benchmark) > CSE_HIGH_NOISE)
        page_warn(page, "cse.noisy",
                  "%s: launches of one mask vary by %s, so the ranking is doubtful; use a quieter "
                  "machine",
                  benchmark->name, show_share(cse_noise(benchmark)).text);
    if (benchmark->result && !*benchmark->result)
        page_warn(page, "cse.no-result",
                  "%s: prints no result, so a mask that miscompiles it could win; print \"clrlens "
                  "result TEXT\" "
                  "from [GlobalCleanup]",
                  benchmark->name);
}

static void add_findings(Page *page, const CseViewState *state)
{
    enum { MOST = 3 };
    for (CseStandingKind kind = 0; kind < STANDING_SKIPPED; kind++) {
        for (size_t i = 0; i < state->count && page->findings.count < MOST; i++) {
            const Searched *search = &state->searches[i];
            if (search->standing.kind != kind)
                continue;
            Finding *finding = page_add_finding(page, cse_standing_tone(kind), "%s: %s: %s",
                                                search->benchmark->name, cse_standing_name(kind),
                                                search->standing.reason);
            finding->option = state->count > 1 ? &OPTION_CSE_BENCHMARK : NULL;
            finding->share = kind == STANDING_WIN ? 1 - search->standing.figures.ratio : 0;
            finding->value = search->benchmark->name;
        }
    }
}

void cse_summarise_page(Page *page)
{
    const CseViewState *state = cse_state(page);
    const CseResults *results = state->results;
    page->subtitle = state->count == 1 ? arena_printf(&page->arena, "%s  %s", results->name,
                                                      state->searches->benchmark->name)
                                       : results->name;
    add_facts(page, state);
    if (results->live)
        describe_progress(page, results);
    if (state->count == 1)
        describe_one(page, state->searches);
    else if (state->count || !results->live)
        describe_several(page, state);
    if (page->workspace->inputs.count == 1)
        page->lead_lines = page->headline.lines.count;
    if (!query_has(&page->query, &OPTION_CSE_DIFF) && (state->count || !results->live))
        describe_counts(page, state);
    add_verdicts(page, state);
    add_findings(page, state);
    if (results->failure)
        page_warn(page, "cse.run-failed", "the last run ended early: %s", results->failure);
    if (!results->live && count_standing(state, STANDING_UNFINISHED))
        page_warn(page, "cse.stopped", "the search is not running; %s resumes it",
                  page->query.on_screen ? "the key &" : "`clrlens experiment DIR`");
    for (size_t i = 0; i < state->count; i++)
        warn_of(page, state->searches[i].benchmark);
}
