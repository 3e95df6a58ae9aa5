#include "model/trace/code.h"

static const struct {
    const char *name, *brief, *key;
} kinds[CODE_KIND_COUNT] = {
    [CODE_R2R] = {"R2R", "R2R", "r2r"},
    [CODE_NGEN] = {"NGen", "NGen", "ngen"},
    [CODE_AOT] = {"AOT", "AOT", "aot"},
    [CODE_INTERPRETED] = {"Interpreted", "Interp", "interpreted"},
    [CODE_MINOPT] = {"MinOpt", "MinOpt", "minopt"},
    [CODE_TIER0] = {"Tier-0", "T0", "tier0"},
    [CODE_TIER0_INSTRUMENTED] = {"Tier-0 instr", "T0i", "tier0_instrumented"},
    [CODE_TIER1_INSTRUMENTED] = {"Tier-1 instr", "T1i", "tier1_instrumented"},
    [CODE_OSR] = {"OSR", "OSR", "osr"},
    [CODE_TIER1] = {"Tier-1", "T1", "tier1"},
    [CODE_OPTIMIZED] = {"Optimized", "Opt", "optimized"},
    [CODE_JIT] = {"JIT", "JIT", "jit"},
    [CODE_STUB] = {"Stub", "Stub", "stub"},
    [CODE_NATIVE] = {"Native", "Native", "native"},
    [CODE_UNKNOWN] = {"Unknown", "?", "unknown"},
};

const char *code_kind_name(CodeKind kind)
{
    return kinds[kind].name;
}

const char *code_kind_brief(CodeKind kind)
{
    return kinds[kind].brief;
}

const char *code_kind_key(CodeKind kind)
{
    return kinds[kind].key;
}

bool code_kind_is_jitted(CodeKind kind)
{
    return kind >= CODE_MINOPT && kind <= CODE_JIT;
}

bool code_kind_is_precompiled(CodeKind kind)
{
    return kind <= CODE_AOT;
}
