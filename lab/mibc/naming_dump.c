/* A text dump names no assembly for a method, and no signature for the target of a call, so all
 * comes from the assemblies. */
#include "lab/mibc/naming.h"
#include "lab/mibc/spelled.h"
#include "loaders/clr/metadata/assemblies.h"

typedef struct {
    TypeFinder base;
    Names *names;
    AssemblySet *set; /* may be NULL */
    Assembly *first;  /* of the first type that was found since this was cleared */
    Token first_type;
    NameId wanted;
} AssemblyFinder;

typedef struct {
    ProfileNaming base;
    AssemblyFinder finder;
    MethodIls found;
} DumpNaming;

static bool find_type(TypeFinder *base, TypeDefinition *type, bool is_of_signature)
{
    AssemblyFinder *self = (AssemblyFinder *)base;
    self->wanted = names_intern(self->names, type->assembly);
    Assembly *assembly = !self->set     ? NULL
                         : self->wanted ? assemblies_named(self->set, self->wanted)
                                        : assemblies_with_type(self->set, type->name);
    Token token = assembly ? assembly_type(assembly, type->name) : 0;
    if (token_table(token) != TABLE_TYPE_DEF)
        return false;
    if (!self->first) {
        self->first = assembly;
        self->first_type = token;
    }
    type->assembly = names_slice(self->names, assembly->name);
    type->is_value_type = assembly_is_value_type(assembly, token);
    return true;
}

static NamingGap add_type(DumpNaming *self, Slice text, Slice assembly, Signature *out,
                          NameId *wanted)
{
    self->finder.first = NULL;
    self->finder.wanted = 0;
    spelled_add_type(out, text, assembly, &self->finder.base);
    *wanted = self->finder.wanted;
    return out->failed ? GAP_NO_ASSEMBLY : GAP_NONE;
}

static NamingGap add_definition(Assembly *assembly, Token method, NamedMethod *out)
{
    enum { GENERIC = 0x10 };
    Cursor signature = image_blob(&assembly->image, method, METHOD_DEF_SIGNATURE);
    out->member = image_string(&assembly->image, method, METHOD_DEF_NAME);
    signature_copy_method(&out->signature, &assembly->types, signature);
    return out->signature.failed             ? GAP_DAMAGED
           : cursor_u8(&signature) & GENERIC ? GAP_NO_ARGUMENTS
                                             : GAP_NONE;
}

static NamingGap name_method(ProfileNaming *base, const ProfileMethod *method, NamedMethod *out)
{
    DumpNaming *self = (DumpNaming *)base;
    AssemblySet *set = self->finder.set;
    Names *names = self->finder.names;
    NameId home = 0;
    if (slice_is(names_slice(names, method->type), "dynamicClass"))
        return GAP_DYNAMIC;
    self->found.count = 0;
    Lookup lookup = set ? set->find(set, method, &self->found, &home) : LOOKUP_NO_ASSEMBLY;
    if (self->found.count != 1)
        return lookup == LOOKUP_NO_ASSEMBLY ? GAP_NO_ASSEMBLY : GAP_NOT_IN_ASSEMBLY;
    const MethodIl *il = &self->found.items[0];
    Assembly *assembly = il->assembly;
    out->has_code_hash = true;
    out->code_hash = method->code_hash;
    /* The dump's own split of type and member may be wrong, unless the type has arguments. */
    Slice type = names_slice(names, method->type);
    if (!slice_ends(type, "]"))
        type =
            names_slice(names, type_full_name(&assembly->types,
                                              image_type_of_method(&assembly->image, il->token)));
    NamingGap gap = add_definition(assembly, il->token, out);
    return gap ? gap
               : add_type(self, type, names_slice(names, assembly->name), &out->owner,
                          &out->wanted);
}

/* "Name|@|Type" */
static NamingGap name_target(ProfileNaming *base, uint32_t handle, NamedMethod *out)
{
    DumpNaming *self = (DumpNaming *)base;
    Slice type = names_slice(self->finder.names, handle);
    Slice member = slice_take_until(&type, "|@|");
    NamingGap gap = add_type(self, type, slice_of(""), &out->owner, &out->wanted);
    Assembly *assembly = self->finder.first;
    Token method = assembly ? assembly_only_method(assembly, self->finder.first_type, member) : 0;
    return gap ? gap : method ? add_definition(assembly, method, out) : GAP_NOT_IN_ASSEMBLY;
}

static NamingGap name_type(ProfileNaming *base, uint32_t handle, Signature *out, NameId *wanted)
{
    DumpNaming *self = (DumpNaming *)base;
    return add_type(self, names_slice(self->finder.names, handle), slice_of(""), out, wanted);
}

static void free_naming(ProfileNaming *base)
{
    ARRAY_FREE(((DumpNaming *)base)->found);
    free(base);
}

ProfileNaming *naming_of_dump(const Profile *profile, NamingFiles files)
{
    DumpNaming *self = xcalloc(1, sizeof *self);
    self->base = (ProfileNaming){name_method, name_target, name_type, .free = free_naming};
    self->finder = (AssemblyFinder){{find_type}, profile->names, .set = files.given};
    return &self->base;
}
