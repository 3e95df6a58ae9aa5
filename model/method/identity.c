#include "model/method/identity.h"

#include <string.h>

#include "model/core/array.h"
#include "model/method/brackets.h"
#include "model/method/name.h"

typedef struct {
    Slice owner;     /* Ns.Type<int>.Method */
    Slice arguments; /* the method's own, where a form gives them */
    Slice parameters;
    bool has_parameters;
} NamePieces;

static NamePieces pieces_of(Slice name)
{
    NamePieces pieces = {name, {"", 0}, method_name_parameters(name), false};
    if (slice_ends(name, ")") && name.len >= pieces.parameters.len + 2) {
        pieces.has_parameters = true;
        pieces.owner.len -= pieces.parameters.len + 2;
    }
    Slice owner = pieces.owner;
    size_t at = slice_ends(owner, ">") ? last_group_start(owner) : 0;
    if (at && at < owner.len && owner.data[at - 1] != '.') { /* a compiler's <Main> has none */
        pieces.arguments = inside_group(owner, at);
        pieces.owner.len = at;
    }
    return pieces;
}

/* Outer<int>.Inner gives Inner, since events name a nested type alone. */
static void add_without_outer_types(Text *out, Slice types)
{
    enum { DEEPEST = 32 };
    size_t starts[DEEPEST] = {out->len};
    size_t depth = 0;
    for (size_t at = 0; at < types.len; at++) {
        char c = types.data[at];
        if (c == '.') {
            text_truncate(out, starts[depth]);
            continue;
        }
        text_add_char(out, c);
        if (c == '<' && depth + 1 < DEEPEST)
            depth++;
        else if (c == '>' && depth)
            depth--;
        if (c == '<' || c == ' ')
            starts[depth] = out->len;
    }
}

void method_identity_path(Text *out, Slice name)
{
    method_name_without_arguments(out, pieces_of(name).owner);
}

void method_identity_key(Text *out, Slice name)
{
    NamePieces pieces = pieces_of(name);
    text_add_slice(out, pieces.owner);
    if (!pieces.has_parameters)
        return;
    text_add_char(out, '(');
    add_without_outer_types(out, pieces.parameters);
    text_add_char(out, ')');
}

/* T0 and M0 are generic parameters whose arguments the form does not give. */
static bool is_open(Slice type)
{
    bool is_variable = type.len >= 2 && (type.data[0] == 'T' || type.data[0] == 'M');
    for (size_t at = 1; at < type.len; at++)
        is_variable &= type.data[at] >= '0' && type.data[at] <= '9';
    return is_variable || slice_is(type, "?") || slice_is(type, "__Canon");
}

static bool is_integer(Slice type)
{
    static const char *const integers[] = {"sbyte", "byte", "short", "ushort",
                                           "int",   "uint", "long",  "ulong"};
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        if (slice_is(type, integers[i]))
            return true;
    return false;
}

static bool is_keyword(Slice type)
{
    return type.len && type.data[0] >= 'a' && type.data[0] <= 'z';
}

/* The JIT names only how a value is passed: an enum as its integer, any reference as byref. */
static bool is_how_the_jit_sees(Slice vague, Slice type)
{
    if (slice_is(vague, "byref"))
        return slice_starts(type, "ref ");
    if (slice_is(vague, "ptr") || slice_is(vague, "nint") || slice_is(vague, "nuint"))
        return slice_ends(type, "*");
    if (!is_integer(vague))
        return false;
    return (slice_is(vague, "ushort") && slice_is(type, "char")) ||
           (slice_is(vague, "byte") && slice_is(type, "bool")) ||
           (!is_keyword(type) && !slice_ends(type, "]") && !slice_ends(type, ">") &&
            !slice_ends(type, "*"));
}

static Identity compare_lists(Slice a, Slice b, int depth);

static Identity compare_types(Slice a, Slice b, int depth)
{
    enum { DEEPEST = 24 };
    if (slice_equal(a, b))
        return IDENTITY_SAME;
    /* An old listing's byte is signed. */
    bool are_bytes = (slice_is(a, "byte") && slice_is(b, "sbyte")) ||
                     (slice_is(a, "sbyte") && slice_is(b, "byte"));
    if (are_bytes || is_open(a) || is_open(b) || depth >= DEEPEST ||
        (depth == 0 && (is_how_the_jit_sees(a, b) || is_how_the_jit_sees(b, a))))
        return IDENTITY_POSSIBLE;
    if (slice_starts(a, "ref ") && slice_starts(b, "ref "))
        return compare_types(slice_from(a, 4), slice_from(b, 4), depth + 1);
    if (slice_ends(a, "[]") && slice_ends(b, "[]"))
        return compare_types(slice_until(a, a.len - 2), slice_until(b, b.len - 2), depth + 1);
    size_t open = slice_find(a, "<");
    if (!slice_ends(a, ">") || !slice_ends(b, ">") ||
        !slice_equal(slice_until(a, open + 1), slice_until(b, open + 1)))
        return IDENTITY_OTHER;
    return compare_lists(slice_from(slice_until(a, a.len - 1), open + 1),
                         slice_from(slice_until(b, b.len - 1), open + 1), depth + 1);
}

static Identity compare_lists(Slice a, Slice b, int depth)
{
    Identity identity = IDENTITY_SAME;
    while (a.len && b.len) {
        Identity of_types = compare_types(next_item(&a), next_item(&b), depth);
        identity = MIN(identity, of_types);
    }
    return a.len || b.len ? IDENTITY_OTHER : identity;
}

static Identity compare_parameters(Slice a, Slice b)
{
    Text left = {0};
    Text right = {0};
    add_without_outer_types(&left, a);
    add_without_outer_types(&right, b);
    Identity identity = compare_lists(text_slice(&left), text_slice(&right), 0);
    text_free(&left);
    text_free(&right);
    return identity;
}

/* Some forms name List<int>.Add as List.Add. */
static Identity compare_owners(Slice a, Slice b)
{
    if (slice_equal(a, b))
        return IDENTITY_SAME;
    Text plain = {0};
    method_name_without_arguments(&plain, a.len > b.len ? a : b);
    bool agree = slice_equal(text_slice(&plain), a.len > b.len ? b : a);
    text_free(&plain);
    return agree ? IDENTITY_POSSIBLE : IDENTITY_OTHER;
}

Identity method_identity(Slice a, Slice b)
{
    NamePieces left = pieces_of(a);
    NamePieces right = pieces_of(b);
    Identity identity = compare_owners(left.owner, right.owner);
    if (!identity || (left.arguments.len && right.arguments.len &&
                      !slice_equal(left.arguments, right.arguments)))
        return IDENTITY_OTHER;
    if (left.has_parameters != right.has_parameters)
        return IDENTITY_POSSIBLE;
    Identity of_parameters = compare_parameters(left.parameters, right.parameters);
    return MIN(identity, of_parameters);
}
