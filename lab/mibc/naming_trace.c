/* A trace gives a type as its module, its token and its arguments, but a signature only as text.
 * An assembly says the rest; without one, the types that the trace does name must do. */
#include "lab/mibc/known_types.h"
#include "lab/mibc/trace_files.h"
#include "model/pgo/flow.h"
#include "model/pgo/names.h"

typedef struct {
    ProfileNaming base;
    const Profile *profile;
    const Handles *handles;
    TraceFiles files;
    KnownTypes known;
    Map argument_names; /* of definitions, by module and token */
    bool *has_profile;  /* for each method of the handles */
    uint32_t next_other;
    MethodIls found;
    FlowGraph graph;
    Text text;
} TraceNaming;

/* The event leaves an outer type out, so a name without a namespace may be only the end of one. */
static Slice given_definition(TraceNaming *self, const TypeHandle *type)
{
    Cursor name = type->given_name;
    text_clear(&self->text);
    cursor_utf16(&name, &self->text);
    return profile_type_definition(text_slice(&self->text));
}

/* The name of a method spells the arguments of its type in full, in the order of this walk. */
static void learn_arguments(TraceNaming *self, const TypeHandle *type, Slice *names, int depth)
{
    Slice name = {"", 0};
    while (!type->is_array && !name.len && names->len)
        name = profile_take_type_name(names);
    if (slice_ends(name, "*") || depth > DEEPEST_SIGNATURE)
        *names = slice_of("");
    else if (name.len && token_row(type->token))
        map_put(&self->argument_names, handles_definition_key(type),
                names_intern(self->profile->names, name));
    for (Cursor ids = type->arguments; cursor_left(&ids) && names->len;) {
        uint32_t index = map_get(&self->handles->type_by_id, cursor_u64(&ids));
        if (index == NO_ID || self->handles->types.items + index == type)
            *names = slice_of("");
        else
            learn_arguments(self, &self->handles->types.items[index], names, depth + 1);
    }
}

static NameId definition_in_trace(TraceNaming *self, const TypeHandle *type)
{
    NameId name = map_get(&self->argument_names, handles_definition_key(type));
    if (name != NO_ID)
        return name;
    Slice given = given_definition(self, type);
    bool has_namespace = slice_find(given, ".") < slice_find(given, "<");
    return has_namespace ? names_intern(self->profile->names, given) : 0;
}

/* In another build the token means nothing, but the name may be only one type's. */
static Token type_in_file(TraceNaming *self, const TypeHandle *type, TracedFile file)
{
    const Image *image = &file.assembly->image;
    if (file.likeness >= SAME_TOKENS)
        return token_table(type->token) == TABLE_TYPE_DEF && image_has_row(image, type->token)
                   ? type->token
                   : 0;
    Slice name = given_definition(self, type);
    Token found = 0;
    for (Token row = token_of(TABLE_TYPE_DEF, 1); name.len && image_has_row(image, row); row++) {
        if (!slice_equal(image_string(image, row, TYPE_NAME), name) ||
            image_string(image, row, TYPE_NAMESPACE).len)
            continue;
        if (found)
            return 0;
        found = row;
    }
    return found;
}

static NameId definition_of(TraceNaming *self, const TypeHandle *type)
{
    NameId name = definition_in_trace(self, type);
    TracedFile file = name ? (TracedFile){0} : trace_files_find(&self->files, type->module);
    Token token = file.assembly ? type_in_file(self, type, file) : 0;
    if (!token)
        return name;
    file.assembly->types.failed = false;
    return type_full_name(&file.assembly->types, token);
}

static void add_type_by_id(TraceNaming *self, uint64_t id, Signature *out, NameId *wanted,
                           int depth);

static void add_type(TraceNaming *self, const TypeHandle *type, Signature *out, NameId *wanted,
                     int depth)
{
    enum { ELEMENT_STRING = 0x0E, ELEMENT_OBJECT = 0x1C };
    Cursor arguments = type->arguments;
    uint32_t count = (uint32_t)(arguments.size / sizeof(uint64_t));
    if (!signature_may_descend(out, ++depth))
        return;
    if (type->is_array || type->element == ELEMENT_POINTER || type->element == ELEMENT_BYREF) {
        signature_add_number(out, type->element);
        add_type_by_id(self, cursor_u64(&arguments), out, wanted, depth);
        if (type->element == ELEMENT_ARRAY)
            signature_add_array_shape(out, MAX(type->rank, 1));
        out->failed |=
            type->is_array && type->element != ELEMENT_ARRAY && type->element != ELEMENT_VECTOR;
        return;
    }
    const Names *names = self->profile->names;
    NameId assembly = handles_module(self->handles, type->module);
    NameId name = definition_of(self, type);
    if (!assembly || !name) {
        *wanted = assembly;
        out->failed = true;
        return;
    }
    /* An enum is given as the number that it is. */
    bool is_class = type->element == ELEMENT_CLASS || type->element == ELEMENT_STRING ||
                    type->element == ELEMENT_OBJECT;
    if (count)
        signature_add_number(out, ELEMENT_INSTANCE);
    signature_add_named_type(out, is_class ? ELEMENT_CLASS : ELEMENT_VALUE_TYPE,
                             names_slice(names, assembly), names_slice(names, name));
    if (count)
        signature_add_number(out, count);
    while (cursor_left(&arguments))
        add_type_by_id(self, cursor_u64(&arguments), out, wanted, depth);
}

static void add_type_by_id(TraceNaming *self, uint64_t id, Signature *out, NameId *wanted,
                           int depth)
{
    uint32_t index = map_get(&self->handles->type_by_id, id);
    out->failed |= index == NO_ID;
    if (index != NO_ID)
        add_type(self, &self->handles->types.items[index], out, wanted, depth);
}

static NamingGap gap_of(const Signature *signature, NameId wanted)
{
    return !signature->failed ? GAP_NONE : wanted ? GAP_NO_ASSEMBLY : GAP_NO_ARGUMENTS;
}

static const TypeHandle *owner_of(const TraceNaming *self, const MethodHandle *method)
{
    uint32_t index =
        method->has_details ? map_get(&self->handles->type_by_id, method->type) : NO_ID;
    return index == NO_ID ? NULL : &self->handles->types.items[index];
}

static uint64_t module_of(const TraceNaming *self, const MethodHandle *method)
{
    const TypeHandle *owner = owner_of(self, method);
    return method->module || !owner ? method->module : owner->module;
}

static ProfileMethod names_of(TraceNaming *self, uint32_t handle)
{
    const MethodHandle *method = &self->handles->methods.items[handle];
    Names *names = self->profile->names;
    text_clear(&self->text);
    profile_plain_signature(&self->text, names_slice(names, method->signature));
    return (ProfileMethod){handles_module(self->handles, module_of(self, method)),
                           method->type_name, method->member,
                           names_intern(names, text_slice(&self->text)), .handle = handle};
}

/* 0 when the file lacks it. */
static Token definition_in_file(TraceNaming *self, uint32_t handle, TracedFile file)
{
    const MethodHandle *method = &self->handles->methods.items[handle];
    const Names *names = self->profile->names;
    if (file.likeness >= SAME_TOKENS)
        return token_table(method->token) == TABLE_METHOD_DEF &&
                       image_has_row(&file.assembly->image, method->token)
                   ? method->token
                   : 0;
    ProfileMethod sought = names_of(self, handle);
    Token type =
        assembly_type(file.assembly, profile_type_definition(names_slice(names, sought.type)));
    self->found.count = 0;
    if (token_table(type) == TABLE_TYPE_DEF)
        assembly_find_method(file.assembly, type, names_slice(names, sought.member), &sought,
                             &self->found);
    return self->found.count == 1 ? self->found.items[0].token : 0;
}

static void copy_definition(TraceNaming *self, TracedFile file, Token method, NamedMethod *out)
{
    Assembly *assembly = file.assembly;
    out->member = image_string(&assembly->image, method, METHOD_DEF_NAME);
    signature_copy_method(&out->signature, &assembly->types,
                          image_blob(&assembly->image, method, METHOD_DEF_SIGNATURE));
    MethodIl il;
    out->has_code_hash = file.likeness == SAME_BUILD &&
                         image_method_body(&assembly->image, method, &assembly->arena, &il) &&
                         flow_build(&self->graph, &il);
    out->code_hash = self->graph.code_hash;
}

static NamingGap add_owner_and_arguments(TraceNaming *self, const MethodHandle *method,
                                         NamedMethod *out)
{
    const Names *names = self->profile->names;
    Slice signature = names_slice(names, method->signature);
    const TypeHandle *owner = owner_of(self, method);
    if (owner) {
        add_type(self, owner, &out->owner, &out->wanted, 0);
    } else {
        Slice type = names_slice(names, method->type_name);
        if (slice_starts(signature, "generic ") || slice_starts(signature, "instance generic ") ||
            slice_ends(type, "]") || !type.len)
            return GAP_NO_ARGUMENTS;
        signature_add_named_type(&out->owner, ELEMENT_CLASS,
                                 names_slice(names, self->known.assembly), type);
    }
    for (Cursor ids = method->arguments; cursor_left(&ids); out->arity++)
        add_type_by_id(self, cursor_u64(&ids), &out->arguments, &out->wanted, 0);
    return gap_of(out->owner.failed ? &out->owner : &out->arguments, out->wanted);
}

static NamingGap name_target(ProfileNaming *base, uint32_t handle, NamedMethod *out)
{
    TraceNaming *self = (TraceNaming *)base;
    const Names *names = self->profile->names;
    const MethodHandle *method = &self->handles->methods.items[handle];
    uint64_t module = module_of(self, method);
    self->known.assembly = handles_module(self->handles, module);
    if (method->is_dynamic || (method->has_details && !token_row(method->token)))
        return GAP_DYNAMIC;
    if (!self->known.assembly)
        return GAP_DAMAGED;
    NamingGap gap = add_owner_and_arguments(self, method, out);
    if (gap)
        return gap;
    TracedFile file = trace_files_find(&self->files, module);
    Token definition = file.assembly ? definition_in_file(self, handle, file) : 0;
    if (definition) {
        copy_definition(self, file, definition, out);
        return out->signature.failed ? GAP_DAMAGED : GAP_NONE;
    }
    out->member = names_slice(names, method->member);
    self->known.has_guessed = false;
    spelled_add_method(&out->signature, names_slice(names, method->signature), out->arity,
                       &self->known.base);
    out->wanted = self->known.assembly;
    out->is_guess = self->known.has_guessed;
    return !out->signature.failed ? GAP_NONE
           : file.assembly        ? GAP_NOT_IN_ASSEMBLY
                                  : GAP_NO_ASSEMBLY;
}

static NamingGap name_method(ProfileNaming *base, const ProfileMethod *method, NamedMethod *out)
{
    return name_target(base, method->handle, out);
}

static NamingGap name_type(ProfileNaming *base, uint32_t handle, Signature *out, NameId *wanted)
{
    TraceNaming *self = (TraceNaming *)base;
    add_type(self, &self->handles->types.items[handle], out, wanted, 0);
    return gap_of(out, *wanted);
}

static bool next_other(ProfileNaming *base, ProfileMethod *out)
{
    TraceNaming *self = (TraceNaming *)base;
    while (self->next_other < self->handles->methods.count) {
        uint32_t handle = self->next_other++;
        const MethodHandle *method = &self->handles->methods.items[handle];
        if (method->had_code && !self->has_profile[handle]) {
            *out = names_of(self, handle);
            return true;
        }
    }
    return false;
}

static void free_naming(ProfileNaming *base)
{
    TraceNaming *self = (TraceNaming *)base;
    trace_files_free(&self->files);
    known_types_free(&self->known);
    map_free(&self->argument_names);
    free(self->has_profile);
    ARRAY_FREE(self->found);
    flow_free(&self->graph);
    text_free(&self->text);
    free(self);
}

ProfileNaming *naming_of_trace(const Profile *profile, NamingFiles files)
{
    const Handles *handles = &profile->symbols->handles;
    TraceNaming *self = xcalloc(1, sizeof *self);
    *self = (TraceNaming){{name_method, name_target, name_type, next_other, free_naming},
                          profile,
                          handles,
                          trace_files_of(profile, files),
                          known_types_start(profile->names),
                          .has_profile = xcalloc(handles->methods.count, sizeof(bool))};
    for (size_t i = 0; i < profile->methods.count; i++)
        self->has_profile[profile->methods.items[i].handle] = true;
    for (size_t i = 0; i < handles->methods.count; i++) {
        const MethodHandle *method = &handles->methods.items[i];
        const TypeHandle *owner = token_row(method->token) ? owner_of(self, method) : NULL;
        Slice name = names_slice(profile->names, method->type_name);
        if (owner && !owner->is_array)
            learn_arguments(self, owner, &name, 0);
    }
    for (size_t i = 0; i < handles->types.count; i++) {
        const TypeHandle *type = &handles->types.items[i];
        if (!type->is_array && token_row(type->token))
            known_types_add(&self->known, handles_module(handles, type->module),
                            definition_in_trace(self, type));
    }
    for (size_t i = 0; i < handles->methods.count; i++) {
        const MethodHandle *method = &handles->methods.items[i];
        Slice type = profile_type_definition(names_slice(profile->names, method->type_name));
        known_types_add(&self->known, handles_module(handles, method->module),
                        names_intern(profile->names, type));
    }
    return &self->base;
}
