#include "views/native/options.h"

const Option OPTION_NATIVE_MODULE = {"module", VALUE_TEXT, "NAME",
                                     "only this module, such as GameAssembly", .drills = true};
const Option OPTION_NATIVE_FUNCTION = {
    "function", VALUE_TEXT, "PAT|HEX",
    "disassemble one function, with its source lines and samples", .drills = true};
#define TIERS "r2r|tier0|tier0_instrumented|tier1_instrumented|osr|tier1|optimized|minopt|jit"
const Option OPTION_NATIVE_TIER = {
    "tier", VALUE_CHOICE, "TIER",
    "with --function: show this tier, such as tier0, tier1 or r2r, in place of the most sampled",
    .choices = TIERS};
const Option OPTION_NATIVE_AGAINST = {
    "against", VALUE_CHOICE, "TIER|base",
    "with --function: compare with another tier, or with the baseline's code",
    .choices = "base|" TIERS};
const Option OPTION_NATIVE_MECHANISMS = {
    "mechanisms", VALUE_NONE,
    .help = "IL2CPP's runtime overhead by kind, such as allocation or virtual dispatch"};
const Option OPTION_NATIVE_INLINED = {"inlined", VALUE_NONE,
                                      .help = "the functions that were inlined into others"};
const Option OPTION_SYMBOLS_MISSING = {
    "missing", VALUE_NONE, .help = "list the missing PDBs, with their paths on a symbol server"};
const Option OPTION_SYMBOLS_ADDRESS = {
    "address",       VALUE_TEXT,    "HEX,...", "the function, line and inlining at each address",
    .repeats = true, .drills = true};

void native_jump_to_function(Jump *jump, const char *module, const char *function)
{
    static const Option *const modes[] = {&OPTION_NATIVE_INLINED,
                                          &OPTION_NATIVE_MECHANISMS,
                                          &OPTION_NATIVE_MODULE,
                                          &OPTION_FILTER,
                                          &OPTION_NATIVE_TIER,
                                          &OPTION_NATIVE_AGAINST,
                                          NULL};
    jump->query.command = NATIVE_COMMAND;
    options_toggle_mode(&jump->query, modes, NULL);
    if (*module)
        query_set(&jump->query, &OPTION_NATIVE_MODULE, module);
    query_set(&jump->query, &OPTION_NATIVE_FUNCTION, function);
}
