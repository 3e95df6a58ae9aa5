#include "views/coverage/view.h"

#include "model/coverage/gates.h"
#include "model/trace/trust.h"
#include "views/cost/options.h"
#include "views/coverage/state.h"
#include "views/page/code_text.h"
#include "views/page/inputs.h"
#include "views/page/page_inputs.h"

static const Option all_option = {
    "all", VALUE_NONE, .help = "with a baseline, list every method, not only the changes"};
static const Option upgrades_option = {
    "upgrades", VALUE_NONE,
    .help = "list when R2R modules loaded late, and when methods left the interpreter"};
static const Option compiled_option = {
    "compiled", VALUE_NONE, .help = "list what the R2R images of --assemblies hold, used or not"};
static const Option require_r2r = {"require-r2r",   VALUE_TEXT,
                                   "PAT",           "gate: every matching method got R2R code",
                                   .repeats = true, .gate = true};
static const Option require_upgrade = {
    "require-upgrade",
    VALUE_TEXT,
    "PAT",
    "gate: every matching method went from the interpreter to R2R code",
    .repeats = true,
    .gate = true};
static const Option forbid_interpreted = {
    "forbid-interpreted", VALUE_TEXT,  "PAT", "gate: no matching method was interpreted",
    .repeats = true,      .gate = true};
static const Option min_coverage = {
    "min-coverage",
    VALUE_PERCENT,
    "PCT",
    "gate: at least this share of the methods (see --filter) got R2R code",
    .smaller_is_easier = true,
    .gate = true};

static void free_state(void *pointer)
{
    CoverageState *state = pointer;
    module_images_free(&state->images);
    coverage_free(&state->coverage);
    coverage_free(&state->baseline);
    ARRAY_FREE(state->kept);
    ARRAY_FREE(state->groups);
    ARRAY_FREE(state->compiled);
    ARRAY_FREE(state->diff.changes);
    ARRAY_FREE(state->late_modules);
    ARRAY_FREE(state->rows);
}

static bool compute(Page *page, const Input *input, bool as_base, Coverage *coverage, Error *error)
{
    Scope scope;
    if (!page_resolve_scope(page, input, as_base, &scope, error))
        return false;
    Platform platform = platform_of(input->trace, query_text(&page->query, &OPTION_PLATFORM));
    *coverage = coverage_compute(input, &scope, platform, query_has(&page->query, &OPTION_RAW));
    scope_free(&scope);
    return true;
}

static bool read_images(Page *page, CoverageState *state, Error *error)
{
    AssemblySet *set = NULL;
    bool lists_images = query_has(&page->query, &compiled_option);
    state->images = module_images_of(&state->coverage);
    if (!page_open_assemblies(page, &OPTION_ASSEMBLIES, &set, error))
        return false;
    if (!set)
        return !lists_images ||
               error_set(error, "--compiled reads R2R images; add --assemblies DIR");
    module_images_find(&state->images, page->workspace->assemblies, set, lists_images);
    coverage_warn_of_files(page, &state->images);
    return true;
}

/* NULL when the group is a reason, which narrows only the list. */
static const char *place_within(const Query *query)
{
    return query_is(query, &OPTION_COVERAGE_GROUP, "reason")
               ? NULL
               : query_text(query, &OPTION_COVERAGE_WITHIN);
}

static bool is_within(const Query *query, const Trace *trace, MethodId id)
{
    const char *within = place_within(query);
    return !within || slice_is(coverage_group_of(trace, &trace->methods.items[id],
                                                 query_text(query, &OPTION_COVERAGE_GROUP)),
                               within);
}

static bool is_kept(const Query *query, const Coverage *side, MethodId id)
{
    const char *filter = query_text(query, &OPTION_FILTER);
    const Trace *trace = side->trace;
    return side->methods[id].present &&
           (!filter || trace_method_matches(trace, &trace->methods.items[id], filter)) &&
           is_within(query, trace, id);
}

static void compare(const Query *query, CoverageState *state)
{
    IdList kept = {0};
    for (MethodId id = 0; id < state->baseline.trace->methods.count; id++)
        if (is_kept(query, &state->baseline, id))
            ARRAY_PUSH(kept, id);
    state->diff = coverage_diff(&state->coverage, &state->kept, &state->baseline, &kept);
    ARRAY_FREE(kept);
}

static void keep_methods(const Query *query, Trace *trace, CoverageState *state)
{
    state->narrowed = query_has(query, &OPTION_FILTER) || place_within(query);
    bool *kept = xcalloc(trace->methods.count, sizeof *kept);
    for (MethodId id = 0; id < trace->methods.count; id++) {
        kept[id] = is_kept(query, &state->coverage, id);
        if (kept[id])
            coverage_add_to_totals(&state->coverage, id, &state->totals);
    }
    const uint32_t *by_name = trace_methods_by_name(trace);
    for (size_t i = 0; i < trace->methods.count; i++)
        if (kept[by_name[i]])
            ARRAY_PUSH(state->kept, by_name[i]);
    free(kept);
}

static void run_gates(Page *page, const CoverageState *state)
{
    const Query *query = &page->query;
    const Coverage *coverage = &state->coverage;
    for (size_t i = 0; i < query->settings.count; i++) {
        const Setting *setting = &query->settings.items[i];
        if (setting->option == &require_r2r)
            ARRAY_PUSH(page->verdicts,
                       coverage_gate_require_r2r(&state->images, setting->value, &page->arena));
        else if (setting->option == &require_upgrade)
            ARRAY_PUSH(page->verdicts,
                       coverage_gate_require_upgrade(coverage, setting->value, &page->arena));
        else if (setting->option == &forbid_interpreted)
            ARRAY_PUSH(page->verdicts,
                       coverage_gate_forbid_interpreted(coverage, setting->value, &page->arena));
        else if (setting->option == &min_coverage)
            ARRAY_PUSH(page->verdicts, coverage_gate_min_coverage(
                                           coverage, &state->totals,
                                           query_number(query, &min_coverage, 0), &page->arena));
    }
}

static void list_rows(Page *page, CoverageState *state)
{
    const Query *query = &page->query;
    bool is_within = query_has(query, &OPTION_COVERAGE_WITHIN);
    page->empty = state->narrowed || state->kept.count
                      ? "No method matches."
                      : arena_printf(&page->arena, "The trace names no managed method; %s.",
                                     trust_methods_advice(state->coverage.trace));
    const char *other_list = query_has(query, &compiled_option)   ? "with --compiled"
                             : query_has(query, &upgrades_option) ? "with --upgrades"
                                                                  : NULL;
    if (other_list && !is_within)
        page_warn_unused(page, &OPTION_COVERAGE_GROUP, other_list);
    if (other_list)
        page_warn_unused(page, &OPTION_COVERAGE_STATUS, other_list);
    if (query_has(query, &compiled_option)) {
        page_warn_unused(page, &upgrades_option, other_list);
        coverage_list_compiled(page, state);
    } else if (other_list) {
        coverage_list_upgrades(page, state);
    } else if (query_has(query, &OPTION_COVERAGE_GROUP) && !is_within) {
        coverage_list_groups(page, state);
    } else if (state->baseline.trace && !query_has(query, &all_option)) {
        coverage_list_changes(page, state);
    } else {
        coverage_list_methods(page, state);
    }
}

static bool build(Page *page, Error *error)
{
    const Query *query = &page->query;
    Sides sides;
    if (!page_choose_sides(
            page, input_has_trace,
            "No trace is loaded. Open a .nettrace file; to make one, " RECORD_FROM_STARTUP ".",
            &sides, error))
        return false;
    if (!sides.subject)
        return true;
    if (query_number(query, &min_coverage, 0) > 1)
        return error_set(error, "--min-coverage takes a percentage up to 100");
    CoverageState *state = page_new_state(page, sizeof *state, free_state);
    if (!compute(page, sides.subject, false, &state->coverage, error) ||
        !read_images(page, state, error) ||
        (sides.baseline && !compute(page, sides.baseline, true, &state->baseline, error)))
        return false;

    keep_methods(query, sides.subject->trace, state);
    coverage_late_modules(&state->coverage, &state->late_modules);
    if (sides.baseline)
        compare(query, state);
    else
        page_warn_unused(page, &all_option, "without a baseline");
    page_warn_of_unused_base(page);
    list_rows(page, state);
    coverage_summarise(page, state);
    if (state->totals.upgraded_methods) {
        Finding *finding = page_add_finding(
            page, TONE_PLAIN, "R2R code replaced interpreted code in %zu of the methods",
            state->totals.upgraded_methods);
        finding->option = &upgrades_option;
        finding->value = "";
    }
    run_gates(page, state);
    return true;
}

void coverage_show_all(const Page *from, Jump *jump)
{
    Sides sides;
    Error unused;
    if (inputs_choose_sides(from->workspace, &jump->query, input_has_trace, &sides, &unused) &&
        sides.baseline)
        query_set(&jump->query, &all_option, "");
}

static const Option *const options[] = {
    &require_r2r,
    &require_upgrade,
    &forbid_interpreted,
    &min_coverage,
    &OPTION_ASSEMBLIES,
    &OPTION_FILTER,
    &OPTION_COVERAGE_STATUS,
    &OPTION_COVERAGE_GROUP,
    &OPTION_COVERAGE_WITHIN,
    &upgrades_option,
    &compiled_option,
    &all_option,
    &OPTION_PLATFORM,
    &OPTION_RAW,
    SCOPE_OPTIONS,
    &OPTION_TRACED_CASE,
    &OPTION_SUBJECT,
    &OPTION_BASELINE,
    NULL,
};

static const ViewKey keys[] = {
    {MEANS_GROUP, KEY_CYCLES, &OPTION_COVERAGE_GROUP, .hinted = true,
     .help = "group by assembly, namespace, type, reason for no R2R, or nothing"},
    {MEANS_STATUS, KEY_CYCLES, &OPTION_COVERAGE_STATUS,
     .help = "only the methods without R2R, or of one status"},
    {MEANS_ASSEMBLIES, KEY_PROMPTS, &OPTION_ASSEMBLIES,
     .help = "read the reasons from a folder of assemblies"},
    COST_LINES_KEY,
    {MEANS_ALL, KEY_CYCLES, &all_option, .help = "with a baseline: every method, or the changes"},
    {MEANS_NEXT_LIST, KEY_CYCLES, &upgrades_option, .help = "late R2R module loads and upgrades"},
    {MEANS_RAW, KEY_CYCLES, &OPTION_RAW, .help = "raw samples: with waits and GC polls"},
    {MEANS_GATE, KEY_PROMPTS, &require_r2r, .help = "ask whether matching methods got R2R code"},
    {0},
};

static bool tells_of_code(const Input *input)
{
    return input->trace &&
           (has_method_events(&input->trace->evidence) || code_knows_tiers(input->trace));
}

const View coverage_view = {
    .command = "coverage",
    .title = "Coverage",
    .digit = '2',
    .arguments = "TRACE",
    .purpose = "which methods ran as R2R, jitted or interpreted code",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .suits = tells_of_code,
    .build = build,
};
