#include "model/native/il2cpp.h"

#include <ctype.h>
#include <string.h>

#include "model/core/array.h"
#include "model/method/name.h"

enum { HASH_DIGITS = 40, HASH_BYTES = HASH_DIGITS + 2 };

static bool is_upper_hex(char c)
{
    return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'F');
}

/* Whether the text starts with _m or _t and a hash. */
static bool starts_hash(Slice text, char letter)
{
    if (text.len < HASH_BYTES || text.data[0] != '_' || text.data[1] != letter)
        return false;
    for (size_t i = 2; i < HASH_BYTES; i++)
        if (!is_upper_hex(text.data[i]))
            return false;
    return true;
}

static BodyKind kind_of_suffix(Slice suffix)
{
    if (slice_starts(suffix, "_Multicast") || slice_starts(suffix, "_Open") ||
        slice_starts(suffix, "_Closed"))
        return BODY_DELEGATE_STUB;
    if (slice_ends(suffix, "_AdjustorThunk"))
        return BODY_THUNK;
    return slice_starts(suffix, "_gshared")   ? BODY_SHARED
           : slice_starts(suffix, "_fshared") ? BODY_FULLY_SHARED
                                              : BODY_PLAIN;
}

bool il2cpp_parse(Slice symbol, GeneratedName *name)
{
    /* A demangler adds parameters, and a compiler .cold or .isra.0. */
    size_t len = 0;
    while (len < symbol.len &&
           (isalnum((unsigned char)symbol.data[len]) || symbol.data[len] == '_'))
        len++;
    if (len < symbol.len && symbol.data[len] != '(' && symbol.data[len] != '.')
        return false;
    symbol.len = len;
    for (size_t at = len > HASH_BYTES ? len - HASH_BYTES : 0; at > 0; at--) {
        Slice suffix = slice_from(symbol, at + HASH_BYTES);
        if (starts_hash(slice_from(symbol, at), 'm') && (!suffix.len || suffix.data[0] == '_')) {
            *name = (GeneratedName){slice_until(symbol, at), slice_until(symbol, at + HASH_BYTES),
                                    suffix, kind_of_suffix(suffix)};
            return true;
        }
    }
    return false;
}

void il2cpp_without_hashes(Text *out, Slice symbol)
{
    while (symbol.len) {
        bool hash = starts_hash(symbol, 'm') || starts_hash(symbol, 't');
        text_append(out, symbol.data, !hash);
        symbol = slice_from(symbol, hash ? HASH_BYTES : 1);
    }
}

static void add_unescaped(Text *out, Slice text)
{
    static const struct {
        const char *code;
        char character;
    } escapes[] = {{"U3C", '<'}, {"U3E", '>'}, {"U24", '$'}, {"U2C", ','}, {"U5B", '['},
                   {"U5D", ']'}, {"U2A", '*'}, {"U26", '&'}, {"U7C", '|'}, {"U2D", '-'}};
    while (text.len) {
        size_t at = 0;
        while (at < COUNT_OF(escapes) && !slice_starts(text, escapes[at].code))
            at++;
        text_append(out, at < COUNT_OF(escapes) ? &escapes[at].character : text.data, 1);
        text = slice_from(text, at < COUNT_OF(escapes) ? 3 : 1);
    }
}

/* The length of "_2" when a generic type's arity starts the text; otherwise 0. */
static size_t arity_length(Slice text)
{
    if (!slice_starts(text, "_"))
        return 0;
    size_t len = 1;
    while (len < text.len && isdigit((unsigned char)text.data[len]))
        len++;
    bool ends =
        len == text.len || text.data[len] == '_' || text.data[len] == '[' || text.data[len] == '<';
    return len > 1 && len <= 3 && text.data[1] != '0' && ends ? len : 0;
}

/* Where the type ends, without its arity. The compiler's own types have underscores:
 * <Run>d__5, <>c__DisplayClass3_0. */
static size_t type_length(Slice name)
{
    size_t at = slice_starts(name, "<") ? slice_find(name, ">") : 0;
    while (at < name.len && name.data[at] == '_')
        at++;
    at += slice_find(slice_from(name, at), "_");
    Slice rest = slice_from(name, at);
    if (slice_starts(name, "<") && slice_starts(rest, "__") && !slice_starts(rest, "__c")) {
        at += 2 + slice_find(slice_from(rest, 2), "_");
        if (slice_starts(rest, "__DisplayClass") && at + 1 < name.len &&
            isdigit((unsigned char)name.data[at + 1]))
            at += 1 + slice_find(slice_from(name, at + 1), "_");
    }
    return at;
}

static void add_type(Text *out, Slice type)
{
    size_t len = type_length(type);
    size_t arity = arity_length(slice_from(type, len));
    text_add_slice(out, slice_until(type, len));
    if (arity) {
        text_add_char(out, '<');
        text_repeat(out, ",", arity == 2 ? type.data[len + 1] - '1' : 0);
        text_add_char(out, '>');
    }
    text_add_slice(out, slice_from(type, len + arity));
}

/* An explicit implementation spells its interface in full: System_IDisposable_Dispose. */
static void add_member(Text *out, Slice member)
{
    if (slice_is(member, "_ctor") || slice_is(member, "_cctor")) {
        text_add_char(out, '.');
        member = slice_from(member, 1);
    }
    bool explicit = slice_starts(member, "System_") || slice_starts(member, "UnityEngine_");
    for (size_t end; explicit && (end = slice_find(member, "_")) < member.len;) {
        if (slice_starts(member, "get_") || slice_starts(member, "set_") ||
            slice_starts(member, "add_") || slice_starts(member, "remove_"))
            break;
        text_add_slice(out, slice_until(member, end));
        text_add_char(out, '.');
        member = slice_from(member, end + 1);
    }
    text_add_slice(out, member);
}

NameParts il2cpp_guess(Text *out, const GeneratedName *name)
{
    Text bare = {0};
    Text plain = {0};
    il2cpp_without_hashes(&bare, name->stem);
    add_unescaped(&plain, text_slice(&bare));
    Slice arguments = text_slice(&plain);
    Slice both = slice_until(arguments, slice_find(arguments, "_Tis"));
    size_t type_end = type_length(both);
    type_end += arity_length(slice_from(both, type_end));

    size_t start = out->len;
    add_type(out, slice_until(both, type_end));
    text_append(out, ".", type_end < both.len);
    size_t member = type_end < both.len ? out->len - start : 0;
    add_member(out, slice_from(both, type_end + 1));
    const char *before = "<";
    for (arguments = slice_from(arguments, both.len); arguments.len; before = ", ") {
        arguments = slice_from(arguments, strlen("_Tis"));
        size_t end = slice_find(arguments, "_Tis");
        text_add(out, before);
        add_type(out, slice_until(arguments, end));
        arguments = slice_from(arguments, end);
        text_append(out, ">", !arguments.len);
    }
    text_free(&bare);
    text_free(&plain);
    return (NameParts){.member = name_offset(member), .parameters = name_offset(out->len - start)};
}

/* From Cecil's spelling of types to the runtime's: List`1/Enumerator<T> to List`1+Enumerator[T].
 * A name that the compiler made starts with a bracket that is not a generic one. */
static void add_runtime_spelling(Text *out, Slice types)
{
    uint64_t generic = 0;
    for (size_t i = 0; i < types.len; i++) {
        char c = types.data[i];
        if (c == '<')
            generic = generic << 1 | (i > 0 && !strchr("/.,<", types.data[i - 1]));
        if (c == '/')
            text_add_char(out, '+');
        else if ((c == '<' || c == '>') && generic & 1)
            text_add_char(out, c == '<' ? '[' : ']');
        else
            text_add_char(out, c);
        generic >>= c == '>';
    }
}

bool il2cpp_spell_signature(Text *out, Slice signature, NameParts *parts)
{
    size_t joint = slice_find(signature, "::");
    Slice before = slice_until(signature, joint);
    Slice after = slice_from(signature, joint + 2);
    size_t blank = slice_find_last(before, ' ');
    size_t open = slice_find(after, "(");
    if (blank == before.len || open == after.len || !slice_ends(after, ")"))
        return false;
    Text type = {0};
    Text parameters = {0};
    add_runtime_spelling(&type, slice_from(before, blank + 1));
    add_runtime_spelling(&parameters, slice_from(slice_until(after, after.len - 1), open + 1));
    *parts = method_name_spell(out, &(RawMethodName){.type = text_slice(&type),
                                                     .member = slice_until(after, open),
                                                     .parameters = text_slice(&parameters)});
    text_free(&type);
    text_free(&parameters);
    return true;
}

const char *body_kind_brief(BodyKind kind)
{
    static const char *const words[] = {[BODY_PLAIN] = NULL,
                                        [BODY_SHARED] = "shared",
                                        [BODY_FULLY_SHARED] = "fully shared",
                                        [BODY_THUNK] = "thunk",
                                        [BODY_DELEGATE_STUB] = "delegate stub"};
    return words[kind];
}
