#include "views/pgo/view.h"

#include <math.h>

#include "model/pgo/gates.h"
#include "views/page/inputs.h"
#include "views/page/page_inputs.h"
#include "views/pgo/state.h"

static const Option time_from = {"time-from", VALUE_TEXT, "INPUT",
                                 .help = "rank the methods by their self time in this trace"};
static const Option records_option = {
    "records", VALUE_NONE, .help = "list the profile's raw records, as dotnet-pgo dump does"};
static const Option compiled_option = {
    "compiled", VALUE_NONE,
    .help = "show which methods of the R2R images in --assemblies were compiled with PGO data"};
static const Option min_overlap = {"min-overlap",
                                   VALUE_PERCENT,
                                   "PCT",
                                   "gate: fail if the profile is less than PCT alike to --base",
                                   .smaller_is_easier = true,
                                   .gate = true};
static const Option max_stale = {
    "max-stale", VALUE_PERCENT, "PCT",
    "gate: fail if over PCT of the profiled methods changed or are gone in --assemblies",
    .gate = true};
static const Option max_age = {
    "max-age", VALUE_NUMBER, "DAYS",
    "gate: fail if the profile is over DAYS older than the build that uses it", .gate = true};

static void free_state(void *pointer)
{
    PgoState *state = pointer;
    audit_free(&state->audit);
    ARRAY_FREE(state->by_place);
    ARRAY_FREE(state->assemblies);
    ARRAY_FREE(state->types);
    history_free(&state->history);
}

static PgoState *new_state(Page *page)
{
    PgoState *state = page_new_state(page, sizeof *state, free_state);
    *state = (PgoState){.listed_method = NO_ID, .collected = UNDATED, .built = UNDATED};
    return state;
}

static bool check_options(const Page *page, Error *error)
{
    const Query *query = &page->query;
    if (query_number(query, &min_overlap, 0) > 1 || query_number(query, &max_stale, 0) > 1)
        return error_set(error, "--min-overlap and --max-stale take a percentage up to 100");
    if (query_number(query, &max_age, 0) < 0)
        return error_set(error, "--max-age takes a number of days that is not negative");
    if (query_has(query, &OPTION_OLD_ASSEMBLIES) && !query_has(query, &OPTION_ASSEMBLIES))
        return error_set(error, "--old-assemblies needs the new ones too; add --assemblies DIR");
    if (query_has(query, &compiled_option) && !query_has(query, &OPTION_ASSEMBLIES))
        return error_set(error, "--compiled reads R2R images; add --assemblies DIR");
    return pgo_check_dates(page, error);
}

static bool is_sampled(const Input *input)
{
    return input->trace && input->trace->ranked->samples.count;
}

/* Returns the share of the time that the profile's methods have. */
static double add_time(PgoState *state, const Input *input, Scope *scope, bool raw)
{
    CostProfile profile =
        cost_profile(input->trace, input->trace->ranked, scope, (ProfileRules){.raw = raw});
    for (size_t i = 0; i < state->audit.methods.count; i++)
        state->audit.methods.items[i].time_share = NAN;
    audit_add_time(&state->audit, input->trace, &profile);
    cost_profile_free(&profile);
    scope_free(scope);
    double share = 0;
    for (size_t i = 0; i < state->audit.methods.count; i++)
        share += fmax(state->audit.methods.items[i].time_share, 0);
    return share;
}

/* The subject's own samples, or else the trace that spent most time in its methods. Any program
 * shares a few framework methods with any other, so a small share does not count. */
static const Input *likeliest_timed(const Page *page, PgoState *state)
{
    const Input *best = NULL;
    double most = 0.05;
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        Scope scope;
        Error unused;
        if (!is_sampled(input) || input->is_base || input == state->sides.baseline)
            continue;
        if (input == state->sides.subject)
            return input;
        double share = scope_resolve(&scope, input->trace, &WHOLE_TRACE, &unused)
                           ? add_time(state, input, &scope, false)
                           : (scope_free(&scope), 0);
        best = share > most ? input : best;
        most = MAX(most, share);
    }
    return best;
}

static bool rank_by_time(Page *page, PgoState *state, Error *error)
{
    const char *name = query_text(&page->query, &time_from);
    const Input *input =
        name ? input_named(page->workspace, name, error) : likeliest_timed(page, state);
    if (!input)
        return !name;
    if (!is_sampled(input))
        return error_set(error, "%s: holds no samples; give --time-from a sampled trace",
                         input->name);
    Scope scope;
    if (!page_resolve_scope(page, input, false, &scope, error))
        return false;
    if (add_time(state, input, &scope, query_has(&page->query, &OPTION_RAW)) <= 0) {
        page_warn(page, "pgo.no-time",
                  "%s: none of its samples is in a profiled method, so the methods are not ranked "
                  "by time",
                  input_short_name(input));
        return true;
    }
    state->timed = input;
    if (input != state->sides.subject && input != state->sides.baseline)
        page_show_input(page, input, false);
    return true;
}

static bool audit_subject(Page *page, PgoState *state, Error *error)
{
    AssemblySet *current = NULL;
    AssemblySet *old = NULL;
    if (!page_choose_sides(page, input_has_profile, "", &state->sides, error) ||
        !page_open_assemblies(page, &OPTION_ASSEMBLIES, &current, error) ||
        !page_open_assemblies(page, &OPTION_OLD_ASSEMBLIES, &old, error))
        return false;
    const Input *baseline = state->sides.baseline;
    state->has_base = baseline != NULL;
    state->has_fit = current != NULL;
    state->audit = audit_profiles(state->sides.subject->profile,
                                  baseline ? baseline->profile : NULL, current, old);
    if (audit_refused_pdb(&state->audit))
        page_warn(page, "lines.pdb-refused", "%s", audit_refused_pdb(&state->audit));
    audit_name_methods(&state->audit);
    state->reads_images = current && query_has(&page->query, &compiled_option);
    if (state->reads_images)
        audit_find_embedded(&state->audit);
    if (!rank_by_time(page, state, error))
        return false;
    pgo_keep_methods(page, state);
    return true;
}

PgoState *pgo_compute(Page *page, Error *error)
{
    PgoState *state = new_state(page);
    return check_options(page, error) && audit_subject(page, state, error) ? state : NULL;
}

static const Input *trace_without_profile(const Workspace *workspace, bool is_base)
{
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (input->trace && !input->profile && input->is_base == is_base)
            return input;
    }
    return NULL;
}

static void run_gates(Page *page, const PgoState *state)
{
    const Query *query = &page->query;
    const Sides *sides = &state->sides;
    if (query_has(query, &min_overlap))
        ARRAY_PUSH(page->verdicts,
                   pgo_gate_min_overlap(state->has_base ? &state->totals : NULL, sides->subject,
                                        sides->baseline, state->seem_unrelated,
                                        query_number(query, &min_overlap, 0), &page->arena));
    if (query_has(query, &max_stale))
        ARRAY_PUSH(page->verdicts,
                   pgo_gate_max_stale(state->has_fit ? &state->totals.fit : NULL, sides->subject,
                                      state->audit.fitter.old != NULL,
                                      query_number(query, &max_stale, 0), &page->arena));
    if (query_has(query, &max_age))
        ARRAY_PUSH(page->verdicts,
                   pgo_gate_max_age(state->collected, state->built,
                                    sides->subject && sides->subject->quality.truncated,
                                    query_number(query, &max_age, 0), &page->arena));
}

/* A trace that could have held a profile is missing evidence, which leaves a gate open. */
static void explain_lack(Page *page, const PgoState *state)
{
    const Input *trace = trace_without_profile(page->workspace, false);
    page->lacks_input = !trace || !query_has_gate(&page->query);
    page->empty = trace ? "No PGO profile is in the trace. " PGO_HOW_TO_RECORD "."
                        : "No PGO profile is loaded. Open a .mibc file, a text dump written under "
                          "DOTNET_WritePGOData=1, or a trace. " PGO_HOW_TO_RECORD
                          ". For benchmarks with PGO on and off, see `clrlens bench --pgo-effect`.";
    if (page->lacks_input)
        return;
    page_show_input(page, trace, false);
    run_gates(page, state);
    for (size_t i = 0; i < page->verdicts.count; i++)
        page->verdicts.items[i].reason = "the trace holds no profile. " PGO_HOW_TO_RECORD;
}

static bool build(Page *page, Error *error)
{
    const Query *query = &page->query;
    PgoState *state = new_state(page);
    Sides *sides = &state->sides;
    if (!check_options(page, error) ||
        !inputs_choose_sides(page->workspace, query, input_has_profile, sides, error))
        return false;
    if (!sides->subject && !query_has(query, &OPTION_PIN)) {
        explain_lack(page, state);
        return true;
    }
    bool lists_history = query_has(query, &OPTION_PGO_HISTORY) || !sides->subject;
    bool audits = sides->subject && (!lists_history || query_has_gate(query));
    if (audits && !audit_subject(page, state, error))
        return false;
    const Input *lacking = trace_without_profile(page->workspace, true);
    if (lacking && !sides->baseline)
        page_warn(page, "pgo.base-lacks-profile", "%s: holds no profile to compare with. %s",
                  input_short_name(lacking), PGO_HOW_TO_RECORD);

    state->built = pgo_built(page, sides->subject);
    if (audits || !sides->subject)
        state->collected = pgo_collected(page, sides->subject, true);
    if (audits) {
        pgo_summarise(page, state);
        pgo_add_facts(page, state);
        pgo_add_provenance(page, state);
    }
    run_gates(page, state);
    if (lists_history || query_has(query, &records_option))
        page_warn_unused(page, &OPTION_PGO_GROUP, "on a list of updates or records");
    if (lists_history) {
        page_warn_unused(page, &records_option, "on the list of updates");
        return pgo_list_history(page, state, error);
    }
    if (query_has(query, &records_option))
        pgo_list_records(page);
    else
        pgo_list_methods(page, state);
    return true;
}

static const Option *const lists[] = {&OPTION_PGO_HISTORY, &records_option, NULL};

static bool toggle_list(const Page *page, RowId row, Jump *jump, const Option *mode, Text *message)
{
    options_toggle_mode(&jump->query, lists, mode);
    return true;
}

static const Option *const options[] = {
    &min_overlap,
    &max_stale,
    &max_age,
    &OPTION_ASSEMBLIES,
    &OPTION_OLD_ASSEMBLIES,
    &OPTION_FILTER,
    &OPTION_PGO_GROUP,
    &records_option,
    &compiled_option,
    &OPTION_COLLECTED,
    &OPTION_COLLECTED_BUILD,
    &OPTION_BUILD_DATE,
    &OPTION_GIT,
    &OPTION_PIN,
    &OPTION_PGO_HISTORY,
    &time_from,
    &OPTION_RAW,
    SCOPE_OPTIONS,
    &OPTION_SUBJECT,
    &OPTION_BASELINE,
    NULL,
};

static const ViewKey keys[] = {
    {MEANS_GROUP, KEY_CYCLES, &OPTION_PGO_GROUP, .hinted = true,
     .help = "the heat map by assembly, by type, or the methods"},
    {MEANS_ASSEMBLIES, KEY_PROMPTS, &OPTION_ASSEMBLIES,
     .help = "find stale methods, given a folder of assemblies"},
    {MEANS_HISTORY, KEY_ACTS, &OPTION_PGO_HISTORY, .help = "the updates of the profile",
     .act_with = toggle_list},
    {MEANS_RAW, KEY_ACTS, &records_option, .help = "the profile's raw records",
     .act_with = toggle_list},
    {MEANS_GATE, KEY_PROMPTS, &min_overlap,
     .help = "check for a minimum similarity to the baseline"},
    {0},
};

const View pgo_view = {
    .command = "pgo",
    .title = "PGO",
    .digit = '4',
    .arguments = "PROFILE",
    .purpose = "how a PGO profile changed, how much of it is stale, and how old it is",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .suits = input_has_profile,
    .build = build,
};
