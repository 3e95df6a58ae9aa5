#include "loaders/clr/metadata/type_names.h"

enum { DEEPEST_TYPE = 64, LONGEST_NAME = 1 << 16, HIGHEST_RANK = 32 };

static const struct {
    const char *plain, *full;
} simple_types[] = {
    [0x01] = {"void", "System.Void"},
    [0x02] = {"bool", "System.Boolean"},
    [0x03] = {"wchar", "System.Char"},
    [0x04] = {"int8", "System.SByte"},
    [0x05] = {"unsigned int8", "System.Byte"},
    [0x06] = {"int16", "System.Int16"},
    [0x07] = {"unsigned int16", "System.UInt16"},
    [0x08] = {"int32", "System.Int32"},
    [0x09] = {"unsigned int32", "System.UInt32"},
    [0x0A] = {"int64", "System.Int64"},
    [0x0B] = {"unsigned int64", "System.UInt64"},
    [0x0C] = {"float32", "System.Single"},
    [0x0D] = {"float64", "System.Double"},
    [0x0E] = {"System.String", "System.String"},
    [0x16] = {"refany", "System.TypedReference"},
    [0x18] = {"int", "System.IntPtr"},
    [0x19] = {"unsigned int", "System.UIntPtr"},
    [0x1C] = {"System.Object", "System.Object"},
};

typedef struct {
    TypeNames *types;
    Text *out;
    bool plain;
    unsigned depth;
} Spelling;

const char *type_names_of_element(unsigned element)
{
    return element < COUNT_OF(simple_types) ? simple_types[element].full : NULL;
}

unsigned type_names_element_of(Slice name, bool plain)
{
    for (unsigned element = 0; element < COUNT_OF(simple_types); element++)
        if (simple_types[element].full &&
            slice_is(name, plain ? simple_types[element].plain : simple_types[element].full))
            return element;
    return 0;
}

void type_names_free(TypeNames *types)
{
    map_free(&types->full_names);
    map_free(&types->outer_types);
    text_free(&types->text);
}

Token type_names_outer(TypeNames *types, Token type)
{
    const Image *image = types->image;
    if (token_table(type) == TABLE_TYPE_REF) {
        Token scope = image_cell(image, type, TYPE_REF_SCOPE);
        return token_table(scope) == TABLE_TYPE_REF ? scope : NO_ID;
    }
    for (Token row = token_of(TABLE_NESTED_CLASS, 1);
         !types->knows_outer_types && image_has_row(image, row); row++)
        map_put(&types->outer_types, image_cell(image, row, NESTED_INNER),
                image_cell(image, row, NESTED_OUTER));
    types->knows_outer_types = true;
    return map_get(&types->outer_types, type);
}

Token type_names_read_token(Cursor *signature)
{
    static const TableId tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC, TABLE_COUNT};
    uint32_t coded = cursor_compressed(signature);
    return token_of(tables[coded & 3], coded >> 2);
}

/* Types can refer to each other in a circle, or double in length at each step. */
static bool descend(Spelling *spelling, bool is_sound)
{
    bool ok = is_sound && spelling->depth < DEEPEST_TYPE && spelling->out->len < LONGEST_NAME &&
              !spelling->types->failed;
    spelling->types->failed = !ok;
    spelling->depth += ok;
    return ok;
}

static void add_type(Spelling *spelling, Cursor *signature);

static void add_token(Spelling *spelling, Token type)
{
    const Image *image = spelling->types->image;
    TableId table = token_table(type);
    bool is_type = table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF || table == TABLE_TYPE_SPEC;
    if (!descend(spelling, is_type && image_has_row(image, type)))
        return;
    if (table == TABLE_TYPE_SPEC) {
        Cursor signature = image_blob(image, type, TYPE_SPEC_SIGNATURE);
        add_type(spelling, &signature);
    } else {
        Token outer = spelling->plain ? NO_ID : type_names_outer(spelling->types, type);
        if (outer != NO_ID) {
            add_token(spelling, outer);
            text_add_char(spelling->out, '+');
        }
        Slice space = image_string(image, type, TYPE_NAMESPACE);
        text_add_slice(spelling->out, space);
        text_add(spelling->out, space.len ? "." : "");
        text_add_slice(spelling->out, image_string(image, type, TYPE_NAME));
    }
    spelling->depth--;
}

static void add_list(Spelling *spelling, Cursor *signature, uint32_t count)
{
    for (uint32_t i = 0; i < count && !spelling->types->failed; i++) {
        text_add(spelling->out, i ? "," : "");
        add_type(spelling, signature);
    }
}

static void add_method_signature(Spelling *spelling, Cursor *signature)
{
    enum { GENERIC = 0x10, HAS_THIS = 0x20 };
    unsigned convention = cursor_u8(signature);
    uint32_t arity = convention & GENERIC ? cursor_compressed(signature) : 0;
    text_add(spelling->out, convention & HAS_THIS ? "instance " : "");
    text_add(spelling->out, arity ? "generic " : "");
    if (arity && !spelling->plain)
        text_printf(spelling->out, "%u ", arity);
    uint32_t count = cursor_compressed(signature);
    add_type(spelling, signature);
    text_add_char(spelling->out, '(');
    add_list(spelling, signature, count);
    text_add_char(spelling->out, ')');
}

void type_names_add_array_shape(Text *out, Cursor *signature)
{
    uint32_t rank = cursor_compressed(signature);
    for (int sizes_then_bounds = 0; sizes_then_bounds < 2; sizes_then_bounds++)
        for (uint32_t left = cursor_compressed(signature); left && !signature->failed; left--)
            cursor_compressed(signature);
    text_add_char(out, '[');
    text_repeat(out, ",", (int)MIN(rank, (uint32_t)HIGHEST_RANK) - 1);
    text_add_char(out, ']');
}

static void add_compound(Spelling *spelling, Cursor *signature, unsigned element)
{
    Text *out = spelling->out;
    size_t start = out->len;
    switch (element) {
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
    case ELEMENT_VECTOR:
        add_type(spelling, signature);
        text_add(out, element == ELEMENT_POINTER ? "*" : element == ELEMENT_BYREF ? "&" : "[]");
        break;
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_CLASS:
        add_token(spelling, type_names_read_token(signature));
        break;
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        text_printf(out, "%s%u", element == ELEMENT_TYPE_VARIABLE ? "!" : "!!",
                    cursor_compressed(signature));
        break;
    case ELEMENT_ARRAY:
        add_type(spelling, signature);
        type_names_add_array_shape(out, signature);
        break;
    case ELEMENT_INSTANCE:
        add_type(spelling, signature);
        text_add_char(out, spelling->plain ? '<' : '[');
        add_list(spelling, signature, cursor_compressed(signature));
        text_add_char(out, spelling->plain ? '>' : ']');
        break;
    case ELEMENT_FUNCTION:
        add_method_signature(spelling, signature);
        if (spelling->plain) {
            text_truncate(out, start);
            text_add(out, "fnptr ()");
        }
        break;
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        type_names_read_token(signature);
        add_type(spelling, signature);
        break;
    case ELEMENT_SENTINEL:
    case ELEMENT_PINNED:
        add_type(spelling, signature);
        break;
    default:
        signature->failed = true;
    }
}

static void add_type(Spelling *spelling, Cursor *signature)
{
    unsigned element = cursor_u8(signature);
    if (!descend(spelling, !signature->failed))
        return;
    if (type_names_of_element(element))
        text_add(spelling->out,
                 spelling->plain ? simple_types[element].plain : simple_types[element].full);
    else
        add_compound(spelling, signature, element);
    spelling->types->failed |= signature->failed;
    spelling->depth--;
}

static Spelling start_spelling(TypeNames *types, bool plain)
{
    text_clear(&types->text);
    return (Spelling){types, &types->text, .plain = plain};
}

NameId type_full_name(TypeNames *types, Token type)
{
    uint32_t *name = map_slot(&types->full_names, type);
    if (*name == NO_ID) {
        Spelling spelling = start_spelling(types, false);
        add_token(&spelling, type);
        *name = names_intern(types->names, text_slice(&types->text));
    }
    return *name;
}

NameId type_assembly(TypeNames *types, Token type)
{
    const Image *image = types->image;
    if (token_table(type) == TABLE_TYPE_SPEC) {
        Cursor signature = image_blob(image, type, TYPE_SPEC_SIGNATURE);
        unsigned element = cursor_u8(&signature);
        if (type_names_of_element(element))
            return names_intern(types->names, slice_of("System.Private.CoreLib"));
        if (element == ELEMENT_INSTANCE)
            element = cursor_u8(&signature);
        type = element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE
                   ? type_names_read_token(&signature)
                   : 0;
    }
    for (int depth = 0; depth < DEEPEST_TYPE && token_table(type) == TABLE_TYPE_REF; depth++)
        type = image_cell(image, type, TYPE_REF_SCOPE);
    return token_table(type) == TABLE_ASSEMBLY_REF
               ? names_intern(types->names, image_string(image, type, ASSEMBLY_REF_NAME))
               : 0;
}

NameId type_names_of_method_spec(TypeNames *types, Token method)
{
    Spelling spelling = start_spelling(types, false);
    Cursor signature = image_blob(types->image, method, METHOD_SPEC_ARGUMENTS);
    cursor_u8(&signature);
    add_list(&spelling, &signature, cursor_compressed(&signature));
    return names_intern(types->names, text_slice(&types->text));
}

Slice type_names_plain_signature(TypeNames *types, Cursor signature)
{
    Spelling spelling = start_spelling(types, true);
    add_method_signature(&spelling, &signature);
    return text_slice(&types->text);
}

uint64_t type_names_exact_signature(TypeNames *types, Cursor signature)
{
    Spelling spelling = start_spelling(types, false);
    add_method_signature(&spelling, &signature);
    return map_hash_bytes(text_str(&types->text), types->text.len, 0) | 1;
}
