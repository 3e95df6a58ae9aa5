#include "loaders/clr/frame_names.h"

#include <string.h>
#include <strings.h>

#include "loaders/io/scan.h"
#include "model/method/brackets.h"

static Slice without_suffix(Slice name, const char *suffix)
{
    size_t len = strlen(suffix);
    bool has = name.len > len && strncasecmp(name.data + name.len - len, suffix, len) == 0;
    return has ? slice_until(name, name.len - len) : name;
}

Slice frame_module_of_path(Slice path)
{
    Slice name = slice_file_name(path);
    Slice bare = without_suffix(name, ".dll");
    return without_suffix(bare.len < name.len ? bare : without_suffix(name, ".exe"), ".ni");
}

CodeKind frame_kind_of_tier(Slice name)
{
    static const struct {
        const char *name;
        CodeKind kind;
    } tiers[] = {
        {"PreJIT", CODE_R2R},
        {"PreJit-cold", CODE_R2R},
        {"ReadyToRun", CODE_R2R},
        {"Interpreter", CODE_INTERPRETED},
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
 * between blanks. So does a native array type, but within brackets: <&mut [u8] as Write>::write. */
static bool split_assembly(Slice symbol, Slice *assembly, Slice *rest)
{
    Slice before_member = slice_until(symbol, slice_find(symbol, "::"));
    size_t open = 0;
    size_t scanned = 0;
    for (size_t at = 0; (at += slice_find(slice_from(before_member, at), " [")) < before_member.len;
         scanned = at++) {
        open = scan_open_brackets(slice_from(slice_until(symbol, at), scanned), open);
        if (open)
            continue;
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

/* Cuts "[Tier]" off "Member(parameters)[Tier]". */
static CodeKind take_tier_suffix(Slice *symbol)
{
    size_t tier_at = slice_find_last(*symbol, '[');
    if (!slice_ends(*symbol, "]") || !slice_ends(slice_until(*symbol, tier_at), ")"))
        return CODE_UNKNOWN;
    Slice tier = slice_from(slice_until(*symbol, symbol->len - 1), tier_at + 1);
    *symbol = slice_until(*symbol, tier_at);
    return frame_kind_of_tier(tier);
}

/* Cuts "[Tier]" off the front, where PerfView puts any tier and a perf map puts [Interpreter]. */
static CodeKind take_tier_prefix(Slice *symbol)
{
    size_t close = slice_find(*symbol, "]");
    CodeKind tier = slice_starts(*symbol, "[")
                        ? frame_kind_of_tier(slice_from(slice_until(*symbol, close), 1))
                        : CODE_UNKNOWN;
    if (tier != CODE_UNKNOWN)
        *symbol = slice_trim(slice_from(*symbol, close + 1));
    return tier;
}

static bool is_stub(Slice symbol)
{
    return slice_starts(symbol, "stub ") || slice_starts(symbol, "stub<");
}

static Method spell_managed(Trace *trace, Slice name, Slice raw_name, NameId assembly)
{
    RawMethodName raw = method_name_split(name);
    Method method = trace_spell_managed(trace, &raw);
    method.raw_name = names_intern(trace->names, raw_name);
    method.module = assembly;
    return method;
}

Method method_of_symbol(Trace *trace, Slice symbol, NameId image, CodeKind *kind)
{
    Slice untiered = symbol;
    CodeKind prefix = take_tier_prefix(&untiered);
    CodeKind suffix = take_tier_suffix(&untiered);
    Slice assembly;
    Slice rest;
    if (is_stub(symbol)) {
        *kind = CODE_STUB;
        return trace_spell_plain(trace, symbol, METHOD_STUB);
    }
    if (split_assembly(untiered, &assembly, &rest)) {
        *kind = prefix != CODE_UNKNOWN ? prefix : suffix;
        return spell_managed(trace, rest, untiered, names_intern(trace->names, assembly));
    }
    Method method = trace_spell_plain(trace, symbol, METHOD_NATIVE);
    method.module = image;
    *kind = CODE_NATIVE;
    return method;
}

bool method_of_r2rmap_symbol(Trace *trace, Slice symbol, NameId image, Method *method)
{
    size_t member = slice_find(symbol, "::");
    if (member == symbol.len || !slice_ends(symbol, ")"))
        return false;
    size_t result_end = find_outside(slice_until(symbol, member), " ");
    *method = spell_managed(trace, slice_from(symbol, result_end < member ? result_end + 1 : 0),
                            symbol, image);
    return true;
}

VersionId frame_of_symbol(Trace *trace, uint32_t process, Slice symbol, NameId image)
{
    CodeKind kind = CODE_UNKNOWN;
    Method method = method_of_symbol(trace, symbol, image, &kind);
    method.process = process;
    return trace_named_frame(trace, method, kind);
}

bool frame_has_module(Slice text)
{
    Slice module = slice_until(text, slice_find(text, "!"));
    return module.len && module.len < text.len && !slice_ends(module, " ") &&
           !slice_ends(module, "operator") && !slice_has(module, "::") &&
           scan_open_brackets(module, 0) == 0;
}

static bool is_address(Slice text)
{
    uint64_t address = 0;
    return slice_starts(text, "0x") && scan_hex(text, &address);
}

static bool says_unknown(Slice text)
{
    static const char *const spellings[] = {"",          "?",         "??",        "???",
                                            "[unknown]", "<unknown>", "(unknown)", "[unresolved]"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text.len == strlen(spellings[i]) && strncasecmp(text.data, spellings[i], text.len) == 0)
            return true;
    return false;
}

bool frame_is_unresolved(Slice symbol)
{
    return says_unknown(symbol) || is_address(symbol);
}

/* WPA says in words why it has no name; a compiler's <Main>$ and <lambda_1> have no blank. */
static bool is_reason(Slice function)
{
    return slice_starts(function, "<") && slice_find(function, ">") == function.len - 1 &&
           slice_has(function, " ");
}

VersionId frame_of_managed_name(Trace *trace, uint32_t process, Slice name, NameId assembly,
                                CodeKind kind)
{
    Method method = spell_managed(trace, name, name, assembly);
    method.process = process;
    return trace_named_frame(trace, method, kind);
}

/* WPA adds " 0x0" to a jitted method, and an NGen PDB adds "$##" and the method's token. */
static Slice without_managed_suffix(Slice function)
{
    Slice before = function;
    if (is_address(scan_last_word(&before)))
        return slice_trim(before);
    return slice_until(function, slice_find(function, "$##"));
}

/* C++ has no dot in a scope, and "::" in every one. So Ns.Type::Member and Type.Member(parameters)
 * are managed, and Program::Main cannot be told from C++. */
static bool looks_managed(Slice name)
{
    RawMethodName raw = method_name_split(name);
    if (!raw.type.len || !raw.member.len || slice_has(raw.member, "::"))
        return false;
    Slice outer = slice_until(raw.type, MIN(slice_find(raw.type, "<"), slice_find(raw.type, "[")));
    if (slice_has(outer, " ") || slice_has(outer, "("))
        return false;
    Slice joint = {raw.type.data + raw.type.len,
                   (size_t)(raw.member.data - raw.type.data) - raw.type.len};
    if (slice_is(joint, "::"))
        return slice_has(outer, ".") || slice_has(raw.member, ".ctor");
    return slice_is(joint, ".") && !raw.no_signature && !slice_has(name, " (");
}

static bool has_il_syntax(Slice name)
{
    static const char *const anywhere[] = {"`", "+", "::", "!", "&", "[System."};
    static const char *const in_parameters[] = {"class ",  "valuetype ", "System.",   "int8",
                                                "int16",   "int32",      "int64",     "float32",
                                                "float64", "wchar",      "unsigned ", "native "};
    for (size_t i = 0; i < COUNT_OF(anywhere); i++)
        if (slice_has(name, anywhere[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(in_parameters); i++)
        if (slice_has(method_name_parameters(name), in_parameters[i]))
            return true;
    return false;
}

/* Spelling it again would read C#'s int as IL's, which is nint. */
static Method spelled_already(Trace *trace, Slice name)
{
    RawMethodName raw = method_name_split(name);
    Method method = trace_spell_managed(trace, &raw);
    size_t member = (size_t)(raw.member.data - name.data);
    method.name = method.raw_name = names_intern(trace->names, name);
    method.parts.member = name_offset(member);
    method.parts.parameters = name_offset(member + raw.member.len);
    return method;
}

static VersionId frame_of_function(Trace *trace, uint32_t process, NameId module, Slice function,
                                   FrameHints hints)
{
    Slice symbol = function;
    CodeKind tier = take_tier_prefix(&function);
    if (frame_is_unresolved(function) || is_reason(function))
        return trace_unresolved_frame(trace, process, module);
    Slice assembly;
    Slice rest;
    if (is_stub(function) || split_assembly(function, &assembly, &rest))
        return frame_of_symbol(trace, process, is_stub(function) ? function : symbol, module);

    Slice name = without_managed_suffix(function);
    CodeKind suffix = take_tier_suffix(&name);
    tier = tier != CODE_UNKNOWN ? tier : suffix != CODE_UNKNOWN ? suffix : hints.tier;
    bool managed = looks_managed(name) || (tier != CODE_UNKNOWN && name.len);
    if (managed && (!hints.may_be_csharp || has_il_syntax(name)))
        return frame_of_managed_name(trace, process, name, module, tier);
    Method method =
        managed ? spelled_already(trace, name) : trace_spell_plain(trace, function, METHOD_NATIVE);
    method.process = process;
    method.module = module;
    return trace_named_frame(trace, method, managed || !module ? tier : CODE_NATIVE);
}

/* The image in "[libc.so.6]", "[unresolved in libc]", "libc.so.6+0x1f" or "libc`0x1f", which stand
 * for a frame with no name. Empty for any other frame. */
static Slice image_of_nameless(Slice text)
{
    if (slice_starts(text, "[") && slice_ends(text, "]")) {
        Slice inside = slice_from(slice_until(text, text.len - 1), 1);
        bool is_file = !slice_has(inside, " ") && slice_has(inside, ".") &&
                       (!slice_has(inside, "]") || slice_starts(inside, "["));
        if (slice_take_prefix(&inside, "unresolved in ") || is_file || slice_is(inside, "[vdso]"))
            return inside;
    }
    size_t tick = slice_find_last(text, '`');
    if (is_address(slice_from(text, tick + 1)))
        return slice_until(text, tick);
    Slice file = slice_until(text, slice_find_last(text, '+'));
    bool is_image = frame_module_of_path(file).len < slice_file_name(file).len ||
                    slice_ends(file, ".so") || slice_has(file, ".so.");
    return slice_until(file, is_image && is_address(slice_from(text, file.len + 1)) ? file.len : 0);
}

VersionId frame_of_text(Trace *trace, uint32_t process, Slice text, FrameHints hints)
{
    Slice image = {"", 0};
    Slice function = text = slice_trim(text);
    if (frame_has_module(text)) {
        image = slice_until(text, slice_find(text, "!"));
        function = slice_trim(slice_from(text, image.len + 1));
    } else if ((image = image_of_nameless(text)).len) {
        function.len = 0;
    }
    if (image.len >= 2 && slice_starts(image, "\"") && slice_ends(image, "\""))
        image = slice_from(slice_until(image, image.len - 1), 1);
    if (says_unknown(image) || slice_is(image, "Unknown"))
        image.len = 0;
    Slice file = slice_file_name(image);
    Slice module = frame_module_of_path(file);
    if (hints.tier == CODE_UNKNOWN && slice_starts(slice_from(file, module.len), ".ni") &&
        looks_managed(without_managed_suffix(function)))
        hints.tier = CODE_NGEN;
    return frame_of_function(trace, process, names_intern(trace->names, module), function, hints);
}
