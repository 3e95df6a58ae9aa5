/* A .mibc has it all, and only its tokens change. */
#include "lab/mibc/naming.h"
#include "loaders/pgo/symbols.h"

typedef struct {
    ProfileNaming base;
    Image image;
    TypeNames types;
} MibcNaming;

static NamingGap name_target(ProfileNaming *base, uint32_t handle, NamedMethod *out)
{
    MibcNaming *self = (MibcNaming *)base;
    const Image *image = &self->image;
    Token member = handle;
    if (token_table(handle) == TABLE_METHOD_SPEC) {
        Cursor arguments = image_blob(image, handle, METHOD_SPEC_ARGUMENTS);
        cursor_u8(&arguments);
        out->arity = cursor_compressed(&arguments);
        for (uint32_t i = 0; i < out->arity && !out->arguments.failed; i++)
            signature_copy_type(&out->arguments, &self->types, &arguments);
        member = image_cell(image, handle, METHOD_SPEC_METHOD);
    }
    out->member = image_string(image, member, MEMBER_REF_NAME);
    signature_copy_token(&out->owner, &self->types, image_cell(image, member, MEMBER_REF_PARENT));
    signature_copy_method(&out->signature, &self->types,
                          image_blob(image, member, MEMBER_REF_SIGNATURE));
    return out->owner.failed || out->signature.failed || out->arguments.failed ? GAP_DAMAGED
                                                                               : GAP_NONE;
}

static NamingGap name_method(ProfileNaming *base, const ProfileMethod *method, NamedMethod *out)
{
    out->has_code_hash = method->has_code_hash;
    out->code_hash = method->code_hash;
    return name_target(base, method->handle, out);
}

static NamingGap name_type(ProfileNaming *base, uint32_t handle, Signature *out, NameId *wanted)
{
    *wanted = 0;
    signature_copy_token(out, &((MibcNaming *)base)->types, handle);
    return out->failed ? GAP_DAMAGED : GAP_NONE;
}

static void free_naming(ProfileNaming *base)
{
    type_names_free(&((MibcNaming *)base)->types);
    free(base);
}

ProfileNaming *naming_of_mibc(const Profile *profile)
{
    MibcNaming *self = xcalloc(1, sizeof *self);
    Error unused; /* loading has opened it before */
    self->base = (ProfileNaming){name_method, name_target, name_type, .free = free_naming};
    self->types = (TypeNames){&self->image, .names = profile->names};
    image_open(&self->image, text_slice(&profile->symbols->bytes), &unused);
    return &self->base;
}
