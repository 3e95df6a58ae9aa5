#include "views/native/state.h"

static const Option *const modes[] = {&OPTION_NATIVE_FUNCTION, &OPTION_NATIVE_MECHANISMS,
                                      &OPTION_NATIVE_INLINED, NULL};

static bool build(Page *page, Error *error)
{
    const Query *query = &page->query;
    if (!native_check_modes(query, modes, error) || !native_begin(page, error))
        return false;
    const NativeState *state = page->state;
    bool by_mechanism = query_has(query, &OPTION_NATIVE_MECHANISMS);
    if (!state)
        return true;
    if (query_has(query, &OPTION_NATIVE_FUNCTION))
        return native_list_code(page, error);
    page_warn_unused(page, &OPTION_NATIVE_TIER, "without --function");
    page_warn_unused(page, &OPTION_NATIVE_AGAINST, "without --function");
    if (!state->trace && (by_mechanism || query_has(query, &OPTION_NATIVE_INLINED)))
        return error_set(error, "--mechanisms and --inlined group samples; give a trace");
    (by_mechanism ? native_list_mechanisms : native_list_functions)(page);
    return true;
}

static bool toggle(Jump *jump, const Option *mode)
{
    query_unset(&jump->query, &OPTION_NATIVE_MODULE);
    query_unset(&jump->query, &OPTION_NATIVE_TIER);
    query_unset(&jump->query, &OPTION_NATIVE_AGAINST);
    options_toggle_mode(&jump->query, modes, mode);
    return true;
}

static bool next_list(const Page *page, RowId row, Jump *jump, Text *message)
{
    bool is_second = query_has(&page->query, &OPTION_NATIVE_MECHANISMS) ||
                     query_has(&page->query, &OPTION_NATIVE_INLINED);
    return toggle(jump, is_second ? &OPTION_NATIVE_INLINED : &OPTION_NATIVE_MECHANISMS);
}

static bool show_code_or_functions(const Page *page, RowId row, Jump *jump, Text *message)
{
    if (query_has_any(&page->query, modes))
        return toggle(jump, NULL);
    if (row != ROOT_ROW && native_disassemble_row(page, row, jump))
        return true;
    text_add(message, "No code is known for this row. Press $ to see which symbols are missing.");
    return false;
}

static const ViewKey keys[] = {
    {MEANS_CODE, KEY_ACTS, .hinted = true,
     .help = "the function's disassembly, or the list of functions", .act = show_code_or_functions,
     .drills = true},
    {MEANS_NEXT_LIST, KEY_ACTS, .hinted = true,
     .help = "the cost of each IL2CPP mechanism, then inlined functions, then all functions",
     .act = next_list},
    {MEANS_HOTTEST, KEY_ACTS,
     .help = "in a disassembly, the instruction with the next most samples",
     .act = listing_go_to_hottest},
    {MEANS_TIER, KEY_ACTS, &OPTION_NATIVE_TIER, .help = "in a disassembly, the method's next tier",
     .act_with = listing_next_tier},
    {MEANS_BASELINE, KEY_ACTS, &OPTION_NATIVE_AGAINST,
     .help = "in a disassembly, compare with the baseline or another tier",
     .act_with = listing_next_tier},
    {MEANS_SYMBOLS, KEY_ACTS, .help = "the symbols: what has a name, and which PDBs are missing",
     .act = native_go_to_symbols},
    {MEANS_COST_PANE, KEY_ACTS, .hinted = true, .help = "back to Cost", .act = native_go_to_cost,
     .needs_no_input = true},
    {0},
};

static const Option *const options[] = {
    &OPTION_NATIVE_FUNCTION,
    &OPTION_NATIVE_TIER,
    &OPTION_NATIVE_AGAINST,
    &OPTION_NATIVE_MECHANISMS,
    &OPTION_NATIVE_INLINED,
    &OPTION_NATIVE_MODULE,
    &OPTION_FILTER,
    SCOPE_OPTIONS,
    &OPTION_SUBJECT,
    &OPTION_BASELINE,
    NULL,
};

const View native_view = {
    .command = NATIVE_COMMAND,
    .title = "Native",
    .digit = '3',
    .arguments = "TRACE|PDB|BINARY|MAP",
    .purpose = "disassembly, native functions and IL2CPP mechanisms",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .is_offered = native_has_images,
    .build = build,
};
