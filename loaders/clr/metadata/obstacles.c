#include "loaders/clr/metadata/obstacles.h"

#include "model/pgo/il.h"

enum { IMPLEMENTATION_SYNCHRONIZED = 0x20, IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION = 0x200 };
enum { METHOD_STATIC = 0x10 };

static Token type_of_member(const Image *image, Token member)
{
    return token_table(member) == TABLE_METHOD_DEF ? image_type_of_method(image, member)
                                                   : image_cell(image, member, MEMBER_REF_PARENT);
}

/* The table is sorted by the row of the parent, and then by its kind. */
static Obstacle of_attributes(const Image *image, Token method)
{
    Token row = token_of(TABLE_CUSTOM_ATTRIBUTE, 1);
    for (Token end = row + image->tables[TABLE_CUSTOM_ATTRIBUTE].row_count; row < end;) {
        Token middle = row + (end - row) / 2;
        if (token_row(image_cell(image, middle, ATTRIBUTE_PARENT)) < token_row(method))
            row = middle + 1;
        else
            end = middle;
    }
    for (; image_cell(image, row, ATTRIBUTE_PARENT) == method; row++) {
        Token type = type_of_member(image, image_cell(image, row, ATTRIBUTE_CONSTRUCTOR));
        Slice name = image_string(image, type, TYPE_NAME);
        if (slice_is(name, "BypassReadyToRunAttribute"))
            return OBSTACLE_BYPASS_ATTRIBUTE;
        if (slice_is(name, "CompExactlyDependsOnAttribute"))
            return OBSTACLE_INSTRUCTION_SET_ATTRIBUTE;
    }
    return OBSTACLE_NONE;
}

static Obstacle of_call(Assembly *assembly, Token callee)
{
    const Image *image = &assembly->image;
    TypeNames *types = &assembly->types;
    if (token_table(callee) == TABLE_METHOD_SPEC)
        callee = image_cell(image, callee, METHOD_SPEC_METHOD);
    types->failed = false;
    Slice type = names_slice(types->names, type_full_name(types, type_of_member(image, callee)));
    Cursor signature = image_blob(image, callee,
                                  token_table(callee) == TABLE_METHOD_DEF ? METHOD_DEF_SIGNATURE
                                                                          : MEMBER_REF_SIGNATURE);
    if (slice_starts(type, "System.Runtime.Intrinsics.") ||
        slice_starts(type, "System.Numerics.Vector`1") || slice_is(type, "System.Numerics.Vector"))
        return OBSTACLE_USES_VECTORS;
    return assembly_code_passes_vector(type_names_plain_signature(types, signature))
               ? OBSTACLE_PASSES_VECTOR
               : OBSTACLE_NONE;
}

static Obstacle of_instructions(Assembly *assembly, const MethodIl *il)
{
    Obstacle found = OBSTACLE_NONE;
    bool may_branch = il->clause_count > 0;
    for (uint32_t at = 0; at < il->size;) {
        IlInstruction code = il_decode(il, at);
        if (code.next > il->size)
            break;
        if (code.op == OP_THROW && !may_branch)
            return OBSTACLE_ALWAYS_THROWS;
        if (code.op == OP_TAIL)
            return OBSTACLE_TAIL_CALL;
        if ((code.op == OP_CALL || code.op == OP_CALLVIRT || code.op == OP_NEWOBJ) && !found)
            found = of_call(assembly, il_number(code.data, 4));
        may_branch |= code.target_count > 0;
        at = (uint32_t)code.next;
    }
    return found;
}

MethodDefinition obstacles_of_method(Assembly *assembly, Token method)
{
    const Image *image = &assembly->image;
    if (token_table(method) != TABLE_METHOD_DEF || !image_has_row(image, method))
        return (MethodDefinition){.member = slice_of("")};
    MethodDefinition definition = {.member = image_string(image, method, METHOD_DEF_NAME)};
    uint32_t implementation = image_cell(image, method, METHOD_DEF_IMPLEMENTATION);
    Arena arena = {0};
    MethodIl il;
    if (!image_method_body(image, method, &arena, &il)) {
        definition.obstacle = OBSTACLE_NO_IL;
    } else {
        definition.il_size = il.size;
        definition.obstacle = implementation & IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION
                                  ? OBSTACLE_AGGRESSIVE_OPTIMIZATION
                                  : of_attributes(image, method);
    }
    if (!definition.obstacle && implementation & IMPLEMENTATION_SYNCHRONIZED &&
        image_cell(image, method, METHOD_DEF_FLAGS) & METHOD_STATIC)
        definition.obstacle = OBSTACLE_SYNCHRONIZED;
    if (!definition.obstacle)
        definition.obstacle = of_instructions(assembly, &il);
    arena_free(&arena);
    return definition;
}
