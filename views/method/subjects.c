/* What explanations, profiles and CSE searches know of a method. */
#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "model/cse/search.h"
#include "model/pgo/noise.h"
#include "views/cse/view.h"
#include "views/explain/state.h"
#include "views/explain/view.h"
#include "views/method/state.h"
#include "views/pgo/state.h"

/* Choosing inputs writes to a page. This one takes the warnings, which are the other view's to
 * give, and owns the figures. `subject` may be NULL. */
static Page *new_source_page(Page *page, const View *view, const Input *subject)
{
    MethodState *state = page->state;
    Jump jump = {.query = query_copy(&page->query)};
    jump_to(&jump, view->command, NULL);
    if (subject)
        query_set(&jump.query, &OPTION_SUBJECT, subject->name);
    ARRAY_PUSH(state->source_pages, page_new(view, page->workspace, &jump.query));
    query_free(&jump.query);
    return ARRAY_LAST(state->source_pages);
}

/* Figures that cannot be had add nothing, as when only some of the traces have the scope that was
 * asked for; but a folder of assemblies has to be there. */
static bool do_without(Page *page)
{
    MethodState *state = page->state;
    page_free(state->source_pages.items[--state->source_pages.count]);
    return !query_has(&page->query, &OPTION_ASSEMBLIES) &&
           !query_has(&page->query, &OPTION_OLD_ASSEMBLIES);
}

bool method_compute_subjects(Page *page, MethodState *state, Error *error)
{
    Sides sides;
    bool ok =
        (explain_compute(new_source_page(page, &explain_view, NULL), error) || do_without(page)) &&
        inputs_choose_sides(page->workspace, &page->query, input_has_profile, &sides, error);
    for (size_t i = 0; ok && i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        /* The subject's audit has the methods that only the baseline lists. */
        bool has_one = input == sides.subject;
        for (size_t n = 0; n < state->targets.count && !input->is_base; n++)
            has_one |= target_is_in(&state->targets.items[n], input);
        if (input->profile && input != sides.baseline && has_one)
            ok = pgo_compute(new_source_page(page, &pgo_view, input), error) || do_without(page);
    }
    return ok;
}

static void lead_to(Page *page, Part *part, const Page *source_page, const char *select, Tone tone)
{
    part->command = source_page->view->command;
    part->select = arena_strdup(&page->arena, select);
    part->tone = tone == TONE_QUIET ? TONE_PLAIN : tone;
    for (size_t i = 0; i < source_page->inputs.count; i++)
        method_show_input(page, source_page->inputs.items[i].input);
}

static void add_changes(Page *page, const MethodTarget *target, const Page *source_page)
{
    const ExplainState *explained = source_page->state;
    for (size_t i = 0; i < explained->rows.count; i++) {
        const ExplainRow *row = &explained->rows.items[i];
        const Work *work = &row->comparison->explanation.table.work;
        if (!target_identity(target, row_method(row, row->change->method)->name))
            continue;
        Part *part = method_add_part(page, target, "change", NULL, "%s%s%s%s: it %s",
                                     explain_show_change(work, change_of(row->change)).text,
                                     explain_unit_words(work), *row->comparison->name ? " in " : "",
                                     row->comparison->short_name, row->evidence);
        lead_to(page, part, source_page, row->identity,
                row->change->sign > 0 ? TONE_BAD : TONE_GOOD);
        explain_describe_row(row, *row->comparison->name != '\0', &part->detail);
        for (size_t n = 0; n < source_page->warnings.count; n++)
            if (strcmp(source_page->warnings.items[n].id, "explain.samplers-differ") == 0)
                page_warn_once(page, source_page->warnings.items[n].id,
                               source_page->warnings.items[n].text);
    }
}

static void describe_change(PgoState *pgo, uint32_t id, Text *out)
{
    const AuditedMethod *method = &pgo->audit.methods.items[id];
    Change change = method->diff.change;
    Text what = {0};
    pgo_add_what_changed(pgo, id, &what);
    text_add(out, change_name(change));
    if (change == CHANGE_ADDED || change == CHANGE_REMOVED)
        text_printf(out, ": only the %s has data for it",
                    change == CHANGE_ADDED ? "new profile" : "baseline");
    else if (what.len)
        text_printf(out, ": %s", text_str(&what));
    else if (isfinite(method->diff.overlap))
        text_printf(out, ", with an overlap of %s", show_share(method->diff.overlap).text);
    text_free(&what);
}

static void describe_data(const Profile *profile, const AuditedMethod *method, Text *out)
{
    if (isfinite(audit_count_of(method)))
        text_printf(out, "its counters sum to %s", show_count(method->count).text);
    text_printf(
        out, "; call sites: %s",
        show_count((double)profile_count_sites(profile, method->methods[SIDE_SUBJECT])).text);
}

static void lead_to_profile(Page *page, Part *part, const Page *source_page, uint32_t id, Tone tone)
{
    PgoState *pgo = source_page->state;
    Text name = {0};
    Lines detail = {0};
    pgo_add_method_name(pgo, &pgo->audit.methods.items[id], &name);
    lead_to(page, part, source_page, text_str(&name), tone);
    part->suits = input_has_profile;
    pgo_describe_method(pgo, id, &detail);
    lines_copy_range(&part->detail, &detail, 1, detail.lines.count);
    lines_free(&detail);
    text_free(&name);
}

static void add_profile(Page *page, const MethodTarget *target, const Page *source_page,
                        uint32_t id)
{
    PgoState *pgo = source_page->state;
    const Input *input = pgo->sides.subject;
    const AuditedMethod *method = &pgo->audit.methods.items[id];
    const char *arguments = pgo_text(pgo, audit_method_at(method)->arguments);
    Text text = {0};
    if (pgo->has_base)
        describe_change(pgo, id, &text);
    else
        describe_data(input->profile, method, &text);
    Part *part = method_add_part(page, target, "profile", input, "%s%s%s", text_str(&text),
                                 *arguments ? "; for " : "", arguments);
    lead_to_profile(page, part, source_page, id,
                    pgo->has_base ? pgo_change_tone(method->diff.change) : TONE_PLAIN);
    text_free(&text);
    if (!pgo->has_fit || !method->methods[SIDE_SUBJECT])
        return;
    Fit fit = fit_of(method->fit.cause);
    part = method_add_part(page, target, "staleness", input, "%s: %s", fit_name(fit),
                           fit_reason(method->fit.cause));
    lead_to_profile(page, part, source_page, id, pgo_fit_tone(fit));
}

static void add_profiles(Page *page, const MethodTarget *target, const Page *source_page)
{
    const PgoState *pgo = source_page->state;
    uint32_t *ids = pgo_rank_places(pgo, 0, pgo->by_place.count);
    for (size_t i = 0; i < pgo->by_place.count; i++)
        if (target_identity(target, pgo_text(pgo, pgo->audit.methods.items[ids[i]].name)))
            add_profile(page, target, source_page, ids[i]);
    free(ids);
}

void method_add_changes(Page *page, const MethodTarget *target)
{
    const MethodState *state = page->state;
    for (size_t i = 0; i < state->source_pages.count; i++)
        if (state->source_pages.items[i]->view == &explain_view)
            add_changes(page, target, state->source_pages.items[i]);
}

void method_add_profiles(Page *page, const MethodTarget *target)
{
    const MethodState *state = page->state;
    for (size_t i = 0; i < state->source_pages.count; i++)
        if (state->source_pages.items[i]->view == &pgo_view)
            add_profiles(page, target, state->source_pages.items[i]);
}

/* A results folder holds each search twice: in its journal, and in a table. */
static bool repeats_a_journal(const Workspace *workspace, const Input *table, const char *name)
{
    for (size_t i = 0; table->cse->from_table && i < workspace->inputs.count; i++) {
        const CseResults *results = workspace->inputs.items[i]->cse;
        for (size_t n = 0; results && !results->from_table && n < results->benchmarks.count; n++)
            if (strcmp(results->benchmarks.items[n]->name, name) == 0)
                return true;
    }
    return false;
}

static void add_search(Page *page, const MethodTarget *target, const Input *input,
                       const CseBenchmark *benchmark)
{
    CseStanding standing = cse_standing(input->cse, benchmark, &page->arena);
    Part *part =
        method_add_part(page, target, "cse", input, "%s in %s: %s",
                        cse_standing_name(standing.kind), benchmark->name, standing.reason);
    part->tone = standing.kind == STANDING_WIN ? TONE_GOOD : TONE_PLAIN;
    part->share = benchmark->share;
    part->other = part->value = benchmark->name;
    part->command = cse_view.command;
    part->option = &OPTION_CSE_BENCHMARK;
    part->suits = input_has_search;
    lines_add(&part->detail, TONE_PLAIN, "%s", part->text);
    lines_add_fact(&part->detail, "Search", "%s, of which %zu were timed",
                   show_counted((double)benchmark->experiments.count, "experiment").text,
                   cse_count(benchmark, CSE_DONE));
    if (benchmark->listed_as)
        lines_add_fact(&part->detail, "Listing", "%s", benchmark->listed_as);
}

void method_add_searches(Page *page, const MethodTarget *target)
{
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        for (size_t n = 0; input->cse && n < input->cse->benchmarks.count; n++) {
            const CseBenchmark *benchmark = input->cse->benchmarks.items[n];
            if (benchmark->method && target_identity_in(target, input, benchmark->method) &&
                !repeats_a_journal(page->workspace, input, benchmark->name))
                add_search(page, target, input, benchmark);
        }
    }
}
