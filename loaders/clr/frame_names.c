#include "loaders/clr/frame_names.h"

#include <string.h>
#include <strings.h>

static Slice without_suffix(Slice name, const char *suffix)
{
    size_t len = strlen(suffix);
    bool has = name.len > len && strncasecmp(name.data + name.len - len, suffix, len) == 0;
    return has ? slice_until(name, name.len - len) : name;
}

Slice module_name_of_path(Slice path)
{
    Slice name = slice_file_name(path);
    Slice bare = without_suffix(name, ".dll");
    return without_suffix(bare.len < name.len ? bare : without_suffix(name, ".exe"), ".ni");
}

CodeKind code_kind_of_tier_name(Slice name)
{
    static const struct {
        const char *name;
        CodeKind kind;
    } tiers[] = {
        {"PreJIT", CODE_R2R},
        {"ReadyToRun", CODE_R2R},
        {"MinOptJitted", CODE_MINOPT},
        {"Optimized", CODE_OPTIMIZED},
        {"QuickJitted", CODE_TIER0},
        {"OptimizedTier1", CODE_TIER1},
        {"OptimizedTier1OSR", CODE_OSR},
        {"InstrumentedTier", CODE_TIER0_INSTRUMENTED},
        {"QuickJittedInstrumented", CODE_TIER0_INSTRUMENTED},
        {"InstrumentedTierOptimized", CODE_TIER1_INSTRUMENTED},
        {"OptimizedTier1Instrumented", CODE_TIER1_INSTRUMENTED},
        {"JIT", CODE_JIT},
    };
    for (size_t i = 0; i < COUNT_OF(tiers); i++)
        if (slice_is(name, tiers[i].name))
            return tiers[i].kind;
    return CODE_UNKNOWN;
}

/* The result type can hold "[Assembly]Type" and "[]" too, but only the method's assembly stands
 * between blanks. */
static bool split_assembly(Slice symbol, Slice *assembly, Slice *rest)
{
    Slice before_member = slice_until(symbol, slice_find(symbol, "::"));
    for (size_t at = 0; (at += slice_find(slice_from(before_member, at), " [")) < before_member.len;
         at++) {
        Slice inside = slice_from(before_member, at + 2);
        size_t close = slice_find(inside, "]");
        if (slice_starts(slice_from(inside, close), "] ") && before_member.len < symbol.len) {
            *assembly = slice_until(inside, close);
            *rest = slice_from(symbol, at + 2 + close + 2);
            return true;
        }
    }
    return false;
}

VersionId frame_of_symbol(Trace *trace, uint32_t process, Slice symbol, NameId image)
{
    Slice untiered = symbol;
    CodeKind kind = CODE_UNKNOWN;
    size_t tier_at = slice_find_last(symbol, '[');
    if (slice_ends(symbol, "]") && slice_ends(slice_until(symbol, tier_at), ")")) {
        kind = code_kind_of_tier_name(slice_from(slice_until(symbol, symbol.len - 1), tier_at + 1));
        untiered = slice_until(symbol, tier_at);
    }
    Method method;
    Slice assembly;
    Slice rest;
    if (slice_starts(symbol, "stub ") || slice_starts(symbol, "stub<")) {
        method = trace_spell_plain(trace, symbol, METHOD_STUB);
        kind = CODE_STUB;
    } else if (slice_ends(untiered, ")") && split_assembly(untiered, &assembly, &rest)) {
        RawMethodName raw = method_name_split(rest);
        method = trace_spell_managed(trace, &raw);
        method.raw_name = names_intern(trace->names, untiered);
        method.module = names_intern(trace->names, assembly);
    } else {
        method = trace_spell_plain(trace, symbol, METHOD_NATIVE);
        method.module = image;
        kind = CODE_NATIVE;
    }
    method.process = process;
    return trace_named_frame(trace, method, kind);
}
