#include "loaders/clr/metadata/assembly.h"

#include <stdio.h>
#include <sys/stat.h>

#include "loaders/clr/fields.h"
#include "loaders/source/managed_pdbs.h"
#include "model/method/name.h"

enum { LARGEST_ASSEMBLY = 1 << 30 };

/* Read and not mapped, since a build may rewrite the file while the explorer is open. A name from
 * another file may lead to a pipe, which must not be waited for. */
Slice assembly_read_bytes(Assembly *assembly)
{
    struct stat status;
    if (stat(assembly->path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > LARGEST_ASSEMBLY)
        return slice_of("");
    FILE *file = fopen(assembly->path, "rbe");
    if (!file)
        return slice_of("");
    assembly->bytes = xmalloc((size_t)status.st_size + 1, 1);
    Slice bytes = {assembly->bytes, fread(assembly->bytes, 1, (size_t)status.st_size, file)};
    fclose(file);
    return bytes;
}

static uint64_t name_key(Slice name)
{
    return map_hash_bytes(name.data, name.len, 0);
}

static void index_types(Assembly *assembly)
{
    const Image *image = &assembly->image;
    Text name = {0};
    for (Token row = token_of(TABLE_EXPORTED_TYPE, 1); image_has_row(image, row); row++) {
        Token home = image_cell(image, row, EXPORTED_IMPLEMENTATION);
        text_clear(&name);
        text_add_slice(&name, image_string(image, row, EXPORTED_NAMESPACE));
        text_separate(&name, ".");
        text_add_slice(&name, image_string(image, row, EXPORTED_NAME));
        if (token_table(home) == TABLE_ASSEMBLY_REF)
            map_put(&assembly->type_by_name, name_key(text_slice(&name)), home);
    }
    text_free(&name);
    for (Token row = token_of(TABLE_TYPE_DEF, 1); image_has_row(image, row); row++) {
        NameId full_name = type_full_name(&assembly->types, row);
        map_put(&assembly->type_by_name, name_key(names_slice(assembly->types.names, full_name)),
                row);
    }
}

static bool type_has_method(const Image *image, Token type, Token method)
{
    return method >= image_cell(image, type, TYPE_DEF_METHODS) && image_has_row(image, method) &&
           (!image_has_row(image, type + 1) ||
            method < image_cell(image, type + 1, TYPE_DEF_METHODS));
}

static bool is_reference_assembly(const Assembly *assembly)
{
    const Image *image = &assembly->image;
    Token own = assembly_type(
        assembly, slice_of("System.Runtime.CompilerServices.ReferenceAssemblyAttribute"));
    for (Token row = token_of(TABLE_CUSTOM_ATTRIBUTE, 1); image_has_row(image, row); row++) {
        Token parent = image_cell(image, row, ATTRIBUTE_PARENT);
        if (token_row(parent) > 1) /* sorted by the parent's row */
            break;
        if (token_table(parent) != TABLE_ASSEMBLY)
            continue;
        Token constructor = image_cell(image, row, ATTRIBUTE_CONSTRUCTOR);
        if (token_table(constructor) == TABLE_METHOD_DEF
                ? token_table(own) == TABLE_TYPE_DEF && type_has_method(image, own, constructor)
                : slice_is(image_string(image, image_cell(image, constructor, MEMBER_REF_PARENT),
                                        TYPE_NAME),
                           "ReferenceAssemblyAttribute"))
            return true;
    }
    return false;
}

static NameId read_build(const Assembly *assembly)
{
    Cursor entry = image_debug_entry(&assembly->image, DEBUG_PDB_ID);
    Text guid = {0};
    cursor_u32(&entry); /* RSDS */
    fields_add_guid(&entry, &guid);
    NameId build = entry.failed ? 0 : names_intern(assembly->types.names, text_slice(&guid));
    text_free(&guid);
    return build;
}

bool assembly_read(Assembly *assembly, Names *names)
{
    if (assembly->state != ASSEMBLY_UNREAD)
        return assembly->state == ASSEMBLY_READY;
    Error unused;
    assembly->types = (TypeNames){&assembly->image, .names = names};
    bool ok = image_open(&assembly->image, assembly_read_bytes(assembly), &unused);
    if (ok) {
        assembly->name = names_intern(
            names, image_string(&assembly->image, token_of(TABLE_ASSEMBLY, 1), ASSEMBLY_NAME));
        assembly->build = read_build(assembly);
        index_types(assembly);
    }
    ok = ok && !assembly->types.failed && !is_reference_assembly(assembly);
    if (!ok)
        assembly_free(assembly);
    assembly->state = ok ? ASSEMBLY_READY : ASSEMBLY_UNUSABLE;
    return ok;
}

void assembly_free(Assembly *assembly)
{
    free(assembly->bytes);
    assembly->bytes = NULL;
    portable_pdb_free(assembly->pdb);
    arena_free(&assembly->arena);
    type_names_free(&assembly->types);
    map_free(&assembly->type_by_name);
}

ManagedSymbols *assembly_symbols(const MethodIl *il)
{
    Assembly *assembly = il->assembly;
    if (!assembly->pdb)
        assembly->pdb = managed_pdb_beside(assembly->path, &assembly->image, &assembly->arena);
    return &assembly->pdb->base;
}

Token assembly_type(const Assembly *assembly, Slice name)
{
    Token type = map_get(&assembly->type_by_name, name_key(name));
    if (type != NO_ID)
        return type;
    /* A nested type goes where its outer type is forwarded. */
    type = map_get(&assembly->type_by_name, name_key(slice_until(name, slice_find(name, "+"))));
    return token_table(type) == TABLE_ASSEMBLY_REF ? type : NO_ID;
}

bool assembly_is_value_type(Assembly *assembly, Token type)
{
    Token base = image_cell(&assembly->image, type, TYPE_DEF_BASE);
    const Names *names = assembly->types.names;
    Slice parent = image_has_row(&assembly->image, base)
                       ? names_slice(names, type_full_name(&assembly->types, base))
                       : slice_of("");
    return slice_is(parent, "System.Enum") ||
           (slice_is(parent, "System.ValueType") &&
            !slice_is(names_slice(names, type_full_name(&assembly->types, type)), "System.Enum"));
}

Token assembly_only_method(const Assembly *assembly, Token type, Slice member)
{
    const Image *image = &assembly->image;
    Token found = 0;
    for (Token row = image_cell(image, type, TYPE_DEF_METHODS); type_has_method(image, type, row);
         row++) {
        if (!slice_equal(image_string(image, row, METHOD_DEF_NAME), member))
            continue;
        if (found)
            return 0;
        found = row;
    }
    return found;
}

/* A .mibc has the declared signature for both forms of an async method. */
static bool has_signature(Assembly *assembly, Token row, const ProfileMethod *method,
                          bool *is_awaited)
{
    TypeNames *types = &assembly->types;
    Cursor signature = image_blob(&assembly->image, row, METHOD_DEF_SIGNATURE);
    if (method->exact_signature)
        return type_names_exact_signature(types, signature) == method->exact_signature;
    Slice declared = type_names_plain_signature(types, signature);
    Slice profiled = names_slice(types->names, method->signature);
    *is_awaited = method_signature_is_awaited(profiled, declared);
    return *is_awaited || slice_equal(profiled, declared);
}

Lookup assembly_find_method(Assembly *assembly, Token type, Slice member,
                            const ProfileMethod *method, MethodIls *out)
{
    const Image *image = &assembly->image;
    Lookup lookup = LOOKUP_NO_METHOD;
    assembly->types.failed = false;
    for (Token row = image_cell(image, type, TYPE_DEF_METHODS); type_has_method(image, type, row);
         row++) {
        Slice name = slice_from(image->strings, image_cell(image, row, METHOD_DEF_NAME));
        bool is_awaited = false;
        if (name.len <= member.len || name.data[member.len] ||
            memcmp(name.data, member.data, member.len) != 0 ||
            !has_signature(assembly, row, method, &is_awaited))
            continue;
        MethodIl il;
        if (image_method_body(image, row, &assembly->arena, &il)) {
            il.is_awaited = is_awaited;
            il.token = row;
            il.build = assembly->build;
            il.assembly = assembly;
            ARRAY_PUSH(*out, il);
            lookup = LOOKUP_FOUND;
        } else if (lookup != LOOKUP_FOUND) {
            lookup = image_cell(image, row, METHOD_DEF_RVA) ? LOOKUP_UNREADABLE : LOOKUP_NO_BODY;
        }
    }
    return lookup != LOOKUP_FOUND && assembly->types.failed ? LOOKUP_UNREADABLE : lookup;
}
