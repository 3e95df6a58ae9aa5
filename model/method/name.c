#include "model/method/name.h"

#include <string.h>

#include "model/core/array.h"
#include "model/core/pattern.h"
#include "model/method/brackets.h"

enum { DEEPEST_TYPE = 24, LONGEST_NAME = 16000 };

typedef struct {
    Text *out;
    Slice type_arguments; /* of the declaring type, for !0 and !1 */
    bool mono;
    int depth;
    size_t limit;
} Speller;

static const struct {
    const char *raw, *spelled;
} keywords[] = {
    {"int32", "int"},
    {"int64", "long"},
    {"int16", "short"},
    {"int8", "sbyte"},
    {"uint32", "uint"},
    {"uint64", "ulong"},
    {"uint16", "ushort"},
    {"uint8", "byte"},
    {"unsigned int32", "uint"},
    {"unsigned int64", "ulong"},
    {"unsigned int16", "ushort"},
    {"unsigned int8", "byte"},
    {"float32", "float"},
    {"float64", "double"},
    {"wchar", "char"},
    {"single", "float"},
    {"native int", "nint"},
    {"native uint", "nuint"},
    {"native unsigned int", "nuint"},
    {"unsigned int", "nuint"},
    {"intptr", "nint"},
    {"uintptr", "nuint"},
    {"System.Int32", "int"},
    {"System.Int64", "long"},
    {"System.Int16", "short"},
    {"System.SByte", "sbyte"},
    {"System.UInt32", "uint"},
    {"System.UInt64", "ulong"},
    {"System.UInt16", "ushort"},
    {"System.Byte", "byte"},
    {"System.Single", "float"},
    {"System.Double", "double"},
    {"System.Char", "char"},
    {"System.Boolean", "bool"},
    {"System.IntPtr", "nint"},
    {"System.UIntPtr", "nuint"},
    {"System.String", "string"},
    {"System.Object", "object"},
    {"System.Decimal", "decimal"},
    {"System.Void", "void"},
};

static size_t last_dot_outside(Slice text)
{
    size_t last = text.len;
    for (size_t at = find_outside(text, "."); at < text.len;
         at += 1 + find_outside(slice_from(text, at + 1), "."))
        last = at;
    return last;
}

static size_t leading_number(Slice text)
{
    size_t value = 0;
    for (size_t i = 0; i < MIN(text.len, 4U) && text.data[i] >= '0' && text.data[i] <= '9'; i++)
        value = value * 10 + (size_t)(text.data[i] - '0');
    return value;
}

static bool starts_segment(Slice text, size_t at)
{
    return at == 0 || text.data[at - 1] == '+' || text.data[at - 1] == '.' ||
           text.data[at - 1] == '/';
}

/* Cuts the generic arguments off a type. Brackets that start a name, as in <Module>, are kept. */
static Slice take_arguments(Slice *type)
{
    size_t start = last_group_start(*type);
    if (start == type->len || starts_segment(*type, start))
        return (Slice){"", 0};
    Slice arguments = inside_group(*type, start);
    *type = slice_until(*type, start);
    return arguments;
}

static void spell_type(Speller *speller, Slice type);

static void spell_list(Speller *speller, Slice *list, size_t most)
{
    for (size_t i = 0; i < most && list->len && speller->out->len < speller->limit; i++) {
        if (i)
            text_add(speller->out, ", ");
        spell_type(speller, next_item(list));
    }
}

/* Outer`1+Inner with its arguments dealt out by arity. */
static void spell_nested(Speller *speller, Slice type, Slice arguments)
{
    while (type.len) {
        size_t end = find_outside(type, "+/");
        Slice segment = slice_until(type, end);
        type = slice_from(type, end + 1);
        size_t tick = find_outside(segment, "`");
        size_t arity = type.len ? leading_number(slice_from(segment, tick + 1)) : SIZE_MAX;
        text_add_slice(speller->out, slice_until(segment, tick));
        if (arity && arguments.len) {
            text_add_char(speller->out, '<');
            spell_list(speller, &arguments, arity);
            text_add_char(speller->out, '>');
        }
        if (type.len)
            text_add_char(speller->out, '.');
    }
}

static size_t namespace_length(Slice type)
{
    Slice outermost = slice_until(type, find_outside(type, "+/"));
    size_t dot = last_dot_outside(outermost);
    return dot == outermost.len ? 0 : dot + 1;
}

/* CoreCLR's signatures give a nested type without its outer ones. Mono's are cut to match, so
 * that a method has one name on both. */
static size_t qualifier_length(const Speller *speller, Slice type)
{
    size_t slash = speller->mono ? slice_find_last(type, '/') : type.len;
    return slash < type.len ? slash + 1 : namespace_length(type);
}

static Slice without_decoration(Slice type)
{
    for (int layers = 0; layers < DEEPEST_TYPE; layers++) {
        type = slice_trim(type);
        bool has_blank = type.len && memchr(type.data, ' ', type.len);
        if (!has_blank && !slice_starts(type, "["))
            return type;
        Slice rest = slice_from(type, find_outside(type, " ") + 1);
        size_t group = last_group_start(type);
        if (slice_starts(type, "class ") || slice_starts(type, "value ") ||
            slice_starts(type, "valuetype "))
            type = rest;
        else if (slice_starts(type, "required_modifier ") ||
                 slice_starts(type, "optional_modifier "))
            type = slice_from(rest, find_outside(rest, " "));
        else if (slice_ends(slice_until(type, group), " modreq") ||
                 slice_ends(slice_until(type, group), " modopt"))
            type = slice_until(type, group - strlen(" modreq"));
        else if (slice_starts(type, "[") && group == 0) /* [Type, Assembly] */
            type = slice_until(inside_group(type, 0), find_outside(inside_group(type, 0), ","));
        else if (slice_starts(type, "[")) /* [Assembly]Type */
            type = slice_from(type, slice_find(type, "]") + 1);
        else
            return type;
    }
    return type;
}

static bool spell_suffixed(Speller *speller, Slice type)
{
    Slice element = slice_until(type, type.len - 1);
    if (slice_ends(type, "&")) {
        text_add(speller->out, "ref ");
        spell_type(speller, element);
        return true;
    }
    if (slice_ends(type, "*")) {
        spell_type(speller, element);
        text_add_char(speller->out, '*');
        return true;
    }
    size_t start = slice_ends(type, "]") ? last_group_start(type) : type.len;
    if (start == type.len || type.data[start] != '[' ||
        !strchr("],.*0123456789", type.data[start + 1]))
        return false;
    spell_type(speller, slice_until(type, start));
    for (size_t at = start; at < type.len; at++)
        if (strchr("[,]", type.data[at]))
            text_add_char(speller->out, type.data[at]);
    return true;
}

/* !0 is the declaring type's first argument. !!0 is the method's, which traces do not give. */
static void spell_variable(Speller *speller, Slice type)
{
    bool of_method = slice_starts(type, "!!");
    Slice index = slice_from(type, of_method ? 2 : 1);
    Slice arguments = speller->type_arguments;
    for (size_t i = leading_number(index); i > 0 && arguments.len; i--)
        next_item(&arguments);
    if (index.len && (index.data[0] < '0' || index.data[0] > '9')) {
        text_add_slice(speller->out, index);
    } else if (of_method || !arguments.len) {
        text_printf(speller->out, "%s%zu", of_method ? "M" : "T", leading_number(index));
    } else {
        Speller argument = *speller;
        argument.type_arguments.len = 0;
        spell_type(&argument, next_item(&arguments));
    }
}

static const char *keyword_for(const Speller *speller, Slice type)
{
    if (slice_is(type, "int"))
        return speller->mono ? "int" : "nint";
    /* A type that the runtime gives by its address, which differs from run to run. */
    if (slice_starts(type, "pMT: "))
        return "?";
    if (slice_starts(type, "fnptr ") || slice_starts(type, "method ") || slice_is(type, "*()"))
        return "delegate*";
    for (size_t i = 0; type.len <= 19 && i < COUNT_OF(keywords); i++)
        if (type.data[0] == keywords[i].raw[0] && slice_is(type, keywords[i].raw))
            return keywords[i].spelled;
    return NULL;
}

static void spell_type(Speller *speller, Slice type)
{
    type = without_decoration(type);
    if (!type.len)
        return;
    const char *keyword = speller->depth >= DEEPEST_TYPE ? "..." : keyword_for(speller, type);
    speller->depth++;
    if (keyword) {
        text_add(speller->out, keyword);
    } else if (!spell_suffixed(speller, type)) {
        if (type.data[0] == '!') {
            spell_variable(speller, type);
        } else {
            Slice arguments = take_arguments(&type);
            spell_nested(speller, slice_from(type, qualifier_length(speller, type)), arguments);
        }
    }
    speller->depth--;
}

NameParts method_name_spell(Text *out, const RawMethodName *raw)
{
    size_t start = out->len;
    Speller speller = {.out = out, .mono = raw->mono, .limit = start + LONGEST_NAME};
    NameParts parts = {0};
    Slice type = raw->type;
    Slice arguments = take_arguments(&type);
    size_t namespace_end = namespace_length(type);

    text_add_slice(out, slice_until(type, namespace_end));
    parts.type = name_offset(out->len - start);
    spell_nested(&speller, slice_from(type, namespace_end), arguments);
    if (type.len)
        text_add_char(out, '.');
    parts.member = name_offset(out->len - start);
    text_add_slice(out, raw->member);
    parts.parameters = name_offset(out->len - start);
    if (!raw->no_signature) {
        Slice parameters = slice_trim(raw->parameters);
        speller.type_arguments = arguments;
        text_add_char(out, '(');
        spell_list(&speller, &parameters, SIZE_MAX);
        text_add_char(out, ')');
    }
    text_replace(out, start, '\0', '?'); /* it would end the name before its parts */
    return parts;
}

void method_name_spell_type(Text *out, Slice type)
{
    Speller speller = {.out = out, .type_arguments = {"", 0}, .limit = out->len + LONGEST_NAME};
    spell_type(&speller, type);
}

Slice method_name_parameters(Slice signature)
{
    signature = slice_trim(signature);
    size_t start = slice_ends(signature, ")") ? last_group_start(signature) : signature.len;
    return start < signature.len ? inside_group(signature, start) : (Slice){"", 0};
}

/* Empty for a type that is no Task or ValueTask. */
static Slice awaited_type(Slice result)
{
    Slice type = without_decoration(result);
    bool is_task = slice_take_prefix(&type, "System.Threading.Tasks.Task") ||
                   slice_take_prefix(&type, "System.Threading.Tasks.ValueTask");
    if (is_task && !type.len)
        return slice_of("void");
    return is_task && slice_take_prefix(&type, "`1") && slice_ends(type, ">") &&
                   last_group_start(type) == 0
               ? inside_group(type, 0)
               : (Slice){"", 0};
}

bool method_signature_is_awaited(Slice awaited, Slice declared)
{
    static const char *const prefixes[] = {"generic ", "instance ", "generic "};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_take_prefix(&awaited, prefixes[i]) != slice_take_prefix(&declared, prefixes[i]))
            return false;
    size_t list = slice_ends(declared, ")") ? last_group_start(declared) : declared.len;
    Slice result = awaited_type(slice_until(declared, list));
    return result.len && slice_equal(slice_until(awaited, result.len), result) &&
           slice_equal(slice_trim(slice_from(awaited, result.len)), slice_from(declared, list));
}

RawMethodName method_name_split(Slice text)
{
    text = slice_trim(text);
    size_t start = slice_ends(text, ")") ? last_group_start(text) : text.len;
    RawMethodName raw = {.parameters = method_name_parameters(text),
                         .no_signature = start == text.len};
    Slice path = slice_trim(slice_until(text, start));
    size_t colon = find_outside(path, ":");
    size_t dot = last_dot_outside(path);
    if (colon < path.len) {
        raw.type = slice_until(path, colon);
        raw.member =
            slice_from(path, colon + (slice_starts(slice_from(path, colon), "::") ? 2 : 1));
    } else if (dot < path.len) {
        if (dot > 0 && path.data[dot - 1] == '.') /* Type..ctor */
            dot--;
        raw.type = slice_until(path, dot);
        raw.member = slice_from(path, dot + 1);
    } else {
        raw.member = path;
    }
    return raw;
}

void method_name_without_arguments(Text *out, Slice name)
{
    char *end = text_room(out, name.len);
    int skipped_depth = 0;
    for (size_t at = 0; at < name.len; at++) {
        char c = name.data[at];
        if (skipped_depth || (c == '<' && !starts_segment(name, at) && name.data[at - 1] != '<'))
            skipped_depth += (c == '<') - (c == '>');
        else
            *end++ = c;
    }
    text_truncate(out, (size_t)(end - out->data));
}

bool method_name_is_of_framework(Slice name)
{
    static const char *const prefixes[] = {"System.",          "Microsoft.",  "Internal.",
                                           "Interop.",         "Mono.",       "dynamicClass.",
                                           "BenchmarkDotNet.", "Perfolizer.", "UnityEngine."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_starts(name, prefixes[i]))
            return true;
    return false;
}

bool method_name_matches(const char *pattern, Slice name, NameParts parts)
{
    if (!strchr(pattern, '(') && parts.parameters < UINT16_MAX)
        name = slice_until(name, parts.parameters);
    if (pattern_matches(pattern, name))
        return true;
    if (!strpbrk(pattern, ".(") || !memchr(name.data, '<', name.len))
        return false;
    Text plain = {0};
    method_name_without_arguments(&plain, name);
    bool matches = pattern_matches(pattern, text_slice(&plain));
    text_free(&plain);
    return matches;
}
