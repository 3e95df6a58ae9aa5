#include "views/native/state.h"
#include "views/page/inputs.h"

static const Option sizes_option = {"sizes", VALUE_NONE,
                                    .help = "every code byte of a module, by function"};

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
        return error_set(error, "--missing lists what a trace lacks; give a trace");
    if (!state->trace || query_has(query, &sizes_option))
        return native_list_sizes(page, error);
    native_list_account(page);
    return true;
}

static bool is_offered(const Workspace *workspace)
{
    return inputs_any(workspace, input_is_symbol_file) || native_has_images(workspace);
}

static bool toggle_mode(const Page *page, RowId row, Jump *jump, const Option *mode, Text *message)
{
    options_toggle_mode(&jump->query, modes, mode);
    return true;
}

static const ViewKey keys[] = {
    {'m', KEY_ACTS, &OPTION_SYMBOLS_MISSING, .hint = "missing",
     .help = "the PDBs to get; y copies a row's store path", .act_with = toggle_mode},
    {'b', KEY_ACTS, &sizes_option, .hint = "bytes",
     .help = "the size table of the most sampled module", .act_with = toggle_mode},
    {'a', KEY_PROMPTS, &OPTION_SYMBOLS_ADDRESS, .hint = "address", .help = "look up an address"},
    {'o', KEY_ACTS, .hint = "native", .help = "the native functions",
     .act = native_go_to_functions},
    {'c', KEY_ACTS, .hint = "cost", .help = "back to Cost", .act = native_go_to_cost,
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
