#include "lab/mibc/signature.h"

enum { LONGEST_SIGNATURE = 1 << 16 };

/* The compiler resolves this name to its own stand-in for any class. */
#define CANON_ASSEMBLY "System.Private.Canon"

void signature_free(Signature *signature)
{
    text_free(&signature->bytes);
    ARRAY_FREE(signature->assemblies);
}

static void mix(Signature *signature, uint64_t value)
{
    signature->key = map_hash_bytes(&value, sizeof value, signature->key);
}

void signature_add_number(Signature *signature, uint32_t number)
{
    metadata_add_compressed(&signature->bytes, number);
    mix(signature, number);
}

void signature_add_type(Signature *signature, unsigned element, Token type)
{
    enum { TYPE_REF_TAG = 1 };
    MetadataWriter *writer = signature->writer;
    signature_add_number(signature, element);
    metadata_add_compressed(&signature->bytes, token_row(type) << 2 | TYPE_REF_TAG);
    mix(signature, metadata_writer_name_key(writer, type));
    signature->first_type = signature->first_type ? signature->first_type : type;
    Token assembly = metadata_writer_assembly_of(writer, type);
    if (!slice_is(metadata_writer_assembly_name(writer, assembly), CANON_ASSEMBLY))
        ARRAY_PUSH(signature->assemblies, assembly);
}

/* As compilers write it: no sizes, and a lower bound of 0 for each dimension. */
void signature_add_array_shape(Signature *signature, uint32_t rank)
{
    signature_add_number(signature, rank);
    signature_add_number(signature, 0);
    signature_add_number(signature, rank);
    for (uint32_t i = 0; i < rank; i++)
        signature_add_number(signature, 0);
}

bool signature_may_descend(Signature *signature, int depth)
{
    signature->failed |= depth > DEEPEST_SIGNATURE || signature->bytes.len > LONGEST_SIGNATURE;
    return !signature->failed;
}

Token signature_type_named(MetadataWriter *writer, Slice assembly, Slice name)
{
    Token type = metadata_writer_assembly(
        writer, slice_is(name, "System.__Canon") ? slice_of(CANON_ASSEMBLY) : assembly);
    do {
        Slice part = slice_take_until(&name, "+");
        /* The name of a nested type may hold dots, as that of a state machine does. */
        size_t dot = token_table(type) == TABLE_TYPE_REF ? part.len : slice_find_last(part, '.');
        type = metadata_writer_type(writer, type, slice_until(part, dot < part.len ? dot : 0),
                                    slice_from(part, dot < part.len ? dot + 1 : 0));
    } while (name.len);
    return type;
}

void signature_add_named_type(Signature *signature, unsigned element, Slice assembly, Slice name)
{
    unsigned built_in = type_names_element_of(name, false);
    if (built_in)
        signature_add_number(signature, built_in);
    else
        signature_add_type(signature, element,
                           signature_type_named(signature->writer, assembly, name));
}

Token signature_type_token(Signature *type)
{
    if (type->failed || !type->bytes.len)
        return 0;
    unsigned element = (uint8_t)type->bytes.data[0];
    if (element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE)
        return type->first_type;
    if (!type_names_of_element(element))
        return metadata_writer_type_spec(type->writer, text_slice(&type->bytes));
    Token built_in = signature_type_named(type->writer, slice_of(CORE_LIBRARY),
                                          slice_of(type_names_of_element(element)));
    ARRAY_PUSH(type->assemblies, metadata_writer_assembly_of(type->writer, built_in));
    return built_in;
}

/* 0 for a type of another module of the same assembly, which .NET does not load. */
static Token copy_reference(MetadataWriter *writer, TypeNames *from, Token type, int depth)
{
    const Image *image = from->image;
    TableId table = token_table(type);
    if ((table != TABLE_TYPE_DEF && table != TABLE_TYPE_REF) || !image_has_row(image, type) ||
        depth > DEEPEST_SIGNATURE)
        return 0;
    Token outer = type_names_outer(from, type);
    Token scope = table == TABLE_TYPE_REF ? image_cell(image, type, TYPE_REF_SCOPE) : 0;
    if (outer != NO_ID)
        scope = copy_reference(writer, from, outer, depth + 1);
    else if (token_table(scope) == TABLE_ASSEMBLY_REF)
        scope = metadata_writer_assembly(writer, image_string(image, scope, ASSEMBLY_REF_NAME));
    else if (token_table(scope) == TABLE_MODULE)
        scope = metadata_writer_assembly(
            writer, image_string(image, token_of(TABLE_ASSEMBLY, 1), ASSEMBLY_NAME));
    else
        scope = 0;
    return scope ? metadata_writer_type(writer, scope, image_string(image, type, TYPE_NAMESPACE),
                                        image_string(image, type, TYPE_NAME))
                 : 0;
}

static void copy_named(Signature *signature, TypeNames *from, unsigned element, Token type)
{
    Token copy = copy_reference(signature->writer, from, type, 0);
    signature->failed |= !copy;
    if (copy)
        signature_add_type(signature, element, copy);
}

static uint32_t copy_number(Signature *signature, Cursor *from)
{
    uint32_t number = cursor_compressed(from);
    signature->failed |= from->failed;
    signature_add_number(signature, number);
    return number;
}

static void copy_type(Signature *signature, TypeNames *from, Cursor *type, int depth);

static void copy_method(Signature *signature, TypeNames *from, Cursor *method, int depth)
{
    enum { GENERIC = 0x10 };
    if (copy_number(signature, method) & GENERIC)
        copy_number(signature, method);
    uint64_t types = (uint64_t)copy_number(signature, method) + 1;
    for (; types && !signature->failed; types--)
        copy_type(signature, from, method, depth);
}

static void copy_type(Signature *signature, TypeNames *from, Cursor *type, int depth)
{
    unsigned element = cursor_u8(type);
    signature->failed |= type->failed;
    if (!signature_may_descend(signature, ++depth))
        return;
    bool is_modifier = element == ELEMENT_REQUIRED_MODIFIER || element == ELEMENT_OPTIONAL_MODIFIER;
    if (element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE || is_modifier) {
        copy_named(signature, from, element, type_names_read_token(type));
        if (is_modifier)
            copy_type(signature, from, type, depth);
        return;
    }
    signature_add_number(signature, element);
    switch (element) {
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
    case ELEMENT_VECTOR:
        copy_type(signature, from, type, depth);
        break;
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        copy_number(signature, type);
        break;
    case ELEMENT_ARRAY:
        copy_type(signature, from, type, depth);
        copy_number(signature, type);
        for (int sizes_then_bounds = 0; sizes_then_bounds < 2; sizes_then_bounds++)
            for (uint32_t left = copy_number(signature, type); left && !signature->failed; left--)
                copy_number(signature, type);
        break;
    case ELEMENT_INSTANCE:
        copy_type(signature, from, type, depth);
        for (uint32_t left = copy_number(signature, type); left && !signature->failed; left--)
            copy_type(signature, from, type, depth);
        break;
    case ELEMENT_FUNCTION:
        copy_method(signature, from, type, depth);
        break;
    default:
        signature->failed |= !type_names_of_element(element);
    }
}

void signature_copy_token(Signature *signature, TypeNames *from, Token type)
{
    if (token_table(type) != TABLE_TYPE_SPEC) {
        copy_named(signature, from, ELEMENT_CLASS, type);
        return;
    }
    Cursor blob = image_blob(from->image, type, TYPE_SPEC_SIGNATURE);
    copy_type(signature, from, &blob, 0);
}

void signature_copy_type(Signature *signature, TypeNames *from, Cursor *type)
{
    copy_type(signature, from, type, 0);
}

void signature_copy_method(Signature *signature, TypeNames *from, Cursor method)
{
    copy_method(signature, from, &method, 0);
}
