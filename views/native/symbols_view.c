#include "views/native/state.h"
#include "views/page/inputs.h"

static const Option sizes_option = {"sizes", VALUE_NONE,
                                    .help = "the code size of each function of a module"};

static const Option *const modes[] = {&OPTION_SYMBOLS_MISSING, &sizes_option,
                                      &OPTION_SYMBOLS_ADDRESS, NULL};

static bool build(Page *page, Error *error)
{
    const Query *query = &page->query;
    bool looks_up = query_has(query, &OPTION_SYMBOLS_ADDRESS);
    if ((!looks_up && !native_check_modes(query, modes, error)) || !native_begin(page, error))
        return false;
    const NativeState *state = page->state;
    if (!state)
        return true;
    if (looks_up)
        return native_list_addresses(page, error);
    if (!state->trace && query_has(query, &OPTION_SYMBOLS_MISSING))
        return error_set(error, "--missing lists the PDBs that a trace needs; give a trace");
    if (!state->trace || query_has(query, &sizes_option))
        return native_list_sizes(page, error);
    native_list_account(page);
    return true;
}

static bool is_offered(const Workspace *workspace)
{
    return inputs_any(workspace, input_is_symbol_file) || native_has_images(workspace);
}

static bool next_list(const Page *page, RowId row, Jump *jump, Text *message)
{
    bool is_second =
        query_has(&page->query, &OPTION_SYMBOLS_MISSING) || query_has(&page->query, &sizes_option);
    options_toggle_mode(&jump->query, modes, is_second ? &sizes_option : &OPTION_SYMBOLS_MISSING);
    return true;
}

static const ViewKey keys[] = {
    {MEANS_NEXT_LIST, KEY_ACTS, .hinted = true,
     .help = "the missing PDBs, where y copies a store path; then the size of each function of "
             "the most sampled module",
     .act = next_list},
    {MEANS_ADDRESS, KEY_PROMPTS, &OPTION_SYMBOLS_ADDRESS, .hinted = true,
     .help = "look up an address"},
    {MEANS_CODE, KEY_ACTS, .hinted = true, .help = "the native functions",
     .act = native_go_to_functions},
    {MEANS_COST_PANE, KEY_ACTS, .hinted = true, .help = "back to Cost", .act = native_go_to_cost,
     .needs_no_input = true},
    {0},
};

static const Option *const options[] = {
    &OPTION_SYMBOLS_MISSING, &sizes_option, &OPTION_SYMBOLS_ADDRESS, &OPTION_NATIVE_MODULE,
    &OPTION_FILTER,          SCOPE_OPTIONS, &OPTION_SUBJECT,         NULL,
};

const View symbols_view = {
    .command = SYMBOLS_COMMAND,
    .title = "Symbols",
    .digit = '3',
    .arguments = "TRACE|PDB|BINARY|MAP",
    .purpose = "which samples have names, missing PDBs, code sizes, addresses",
    .options = options,
    .keys = keys,
    .suits = input_is_symbol_file,
    .feeds_overview = true,
    .is_offered = is_offered,
    .build = build,
};
