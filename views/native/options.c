#include "views/native/options.h"

const Option OPTION_NATIVE_MODULE = {"module", VALUE_TEXT, "NAME",
                                     "only this image, such as GameAssembly", .drills = true};
const Option OPTION_NATIVE_FUNCTION = {"function", VALUE_TEXT, "PAT|HEX",
                                       "one function, from managed method to instructions",
                                       .drills = true};
#define TIERS "r2r|tier0|tier0_instrumented|tier1_instrumented|osr|tier1|optimized|minopt|jit"
const Option OPTION_NATIVE_TIER = {"tier", VALUE_CHOICE, "TIER",
                                   "that version of the method, in place of the most sampled",
                                   .choices = TIERS};
const Option OPTION_NATIVE_AGAINST = {"against", VALUE_CHOICE, "TIER|base",
                                      "compare with another tier, or with the baseline's code",
                                      .choices = "base|" TIERS};
const Option OPTION_NATIVE_MECHANISMS = {"mechanisms", VALUE_NONE,
                                         .help = "cost by IL2CPP mechanism, such as dispatch"};
const Option OPTION_NATIVE_INLINED = {"inlined", VALUE_NONE,
                                      .help = "the functions that were inlined into others"};
const Option OPTION_SYMBOLS_MISSING = {"missing", VALUE_NONE,
                                       .help = "the PDBs to get, by share, with their store paths"};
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
