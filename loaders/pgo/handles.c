#include "loaders/pgo/handles.h"

#include "loaders/clr/frame_names.h"
#include "loaders/clr/metadata/image.h"
#include "model/pgo/names.h"

enum { LAST_UNKNOWN_HANDLE = 33, DEEPEST_TYPE = 32, LONGEST_NAME = 1 << 14 };

static Cursor take_ids(Cursor *payload, uint32_t count)
{
    return cursor_part(payload, (uint64_t)count * sizeof(uint64_t));
}

void handles_add_types(Handles *handles, Cursor bulk_type)
{
    enum { FLAG_ARRAY = 8, RANK_SHIFT = 8, RANK_MASK = 0x3F };
    uint32_t count = cursor_u32(&bulk_type);
    cursor_u16(&bulk_type); /* instance */
    for (; count; count--) {
        uint64_t id = cursor_u64(&bulk_type);
        TypeHandle type = {.module = cursor_u64(&bulk_type)};
        type.token = cursor_u32(&bulk_type);
        uint32_t flags = cursor_u32(&bulk_type);
        type.is_array = flags & FLAG_ARRAY;
        type.rank = flags >> RANK_SHIFT & RANK_MASK;
        type.element = cursor_u8(&bulk_type);
        type.given_name = bulk_type;
        cursor_utf16(&bulk_type, NULL);
        type.arguments = take_ids(&bulk_type, cursor_u32(&bulk_type));
        if (bulk_type.failed)
            return;
        map_put(&handles->type_by_id, id, (uint32_t)handles->types.count);
        ARRAY_PUSH(handles->types, type);
    }
}

static MethodHandle *method_of(Handles *handles, uint64_t id)
{
    uint32_t *index = map_slot(&handles->method_by_id, id);
    if (*index == NO_ID) {
        *index = (uint32_t)handles->methods.count;
        ARRAY_PUSH(handles->methods, (MethodHandle){0});
    }
    return &handles->methods.items[*index];
}

static TypeHandle *type_of(const Handles *handles, uint64_t id)
{
    uint32_t index = map_get(&handles->type_by_id, id);
    return index == NO_ID ? NULL : &handles->types.items[index];
}

void handles_add_method(Handles *handles, Cursor method_details)
{
    MethodHandle *method = method_of(handles, cursor_u64(&method_details));
    method->type = cursor_u64(&method_details);
    method->token = cursor_u32(&method_details);
    uint32_t count = cursor_u32(&method_details);
    cursor_u64(&method_details); /* loader module */
    method->arguments = take_ids(&method_details, count);
    method->has_details = !method_details.failed;
}

uint64_t handles_definition_key(const TypeHandle *type)
{
    return map_hash_bytes(&type->module, sizeof type->module, type->token);
}

static uint64_t member_key(const TypeHandle *owner, const MethodHandle *method)
{
    return map_hash_bytes(&owner->module, sizeof owner->module, method->token);
}

/* A method's event spells its type in full, which a type's own event may not. */
MethodHandle *handles_name_method(Handles *handles, uint64_t id, Slice type, Slice member)
{
    MethodHandle *method = method_of(handles, id);
    method->type_name = names_intern(handles->names, type);
    method->member = names_intern(handles->names, member);
    const TypeHandle *owner = type_of(handles, method->type);
    if (!owner || !token_row(owner->token) || !token_row(method->token) || owner->is_array)
        return method;
    map_put(&handles->member_names, member_key(owner, method), method->member);
    map_put(&handles->definition_names, handles_definition_key(owner),
            names_intern(handles->names, profile_type_definition(type)));
    return method;
}

static void learn_method(Handles *handles, const MethodRecord *record, Text *signature)
{
    const RecordedName *name = &record->name;
    Slice text = names_slice(handles->names, name->text);
    MethodHandle *method =
        handles_name_method(handles, record->method_id,
                            slice_from(slice_until(text, name->member - strlen("::")), name->type),
                            slice_from(slice_until(text, name->parameters), name->member));
    text_clear(signature);
    text_add_slice(signature, slice_until(text, name->type));
    text_add_slice(signature, slice_from(text, name->parameters));
    method->signature = names_intern(handles->names, text_slice(signature));
    method->module = record->module_id ? record->module_id : method->module;
    method->token = record->token ? record->token : method->token;
    method->had_code |= record->kind != RECORD_JITTING && record->start;
    method->is_dynamic |= record->flags & (METHOD_FLAG_DYNAMIC | METHOD_FLAG_STUB);
}

void handles_learn_names(Handles *handles, const MethodEvents *runtime, uint32_t process)
{
    Names *names = handles->names;
    for (size_t i = 0; i < runtime->modules.count; i++) {
        const ModuleRecord *module = &runtime->modules.items[i];
        if (module->process != process || handles_module(handles, module->module_id))
            continue;
        map_put(&handles->module_by_id, module->module_id, (uint32_t)handles->modules.count);
        NameId name = names_intern(names, frame_module_of_path(names_slice(names, module->path)));
        ARRAY_PUSH(handles->modules,
                   (ModuleHandle){module->module_id, name, module->path, module->build});
    }
    Text signature = {0};
    for (size_t i = 0; i < runtime->methods.count; i++) {
        const MethodRecord *method = &runtime->methods.items[i];
        if (method->process == process && method->name.member > method->name.type)
            learn_method(handles, method, &signature);
    }
    text_free(&signature);
}

void handles_free(Handles *handles)
{
    ARRAY_FREE(handles->types);
    ARRAY_FREE(handles->methods);
    map_free(&handles->type_by_id);
    map_free(&handles->method_by_id);
    ARRAY_FREE(handles->modules);
    map_free(&handles->module_by_id);
    map_free(&handles->definition_names);
    map_free(&handles->member_names);
}

NameId handles_module(const Handles *handles, uint64_t id)
{
    uint32_t index = map_get(&handles->module_by_id, id);
    return index == NO_ID ? 0 : handles->modules.items[index].name;
}

static NameId type_name(Handles *handles, uint64_t id, int depth);

static void add_arguments(Handles *handles, Cursor ids, int depth, Text *out)
{
    while (cursor_left(&ids) && out->len < LONGEST_NAME) {
        text_add(out, ids.pos ? "," : "");
        NameId name = type_name(handles, cursor_u64(&ids), depth + 1);
        text_add(out, name ? names_text(handles->names, name) : "#");
    }
}

static void compose_name(Handles *handles, const TypeHandle *type, int depth, Text *out)
{
    NameId definition = map_get(&handles->definition_names, handles_definition_key(type));
    if (type->is_array) {
        add_arguments(handles, type->arguments, depth, out);
        text_add(out, "[]");
        return;
    }
    if (definition != NO_ID)
        text_add(out, names_text(handles->names, definition));
    else
        text_printf(out, "%s#%08x",
                    names_text(handles->names, handles_module(handles, type->module)), type->token);
    if (type->arguments.size) {
        text_add_char(out, '[');
        add_arguments(handles, type->arguments, depth, out);
        text_add_char(out, ']');
    }
}

static bool all_have_names(Handles *handles, Cursor ids, int depth)
{
    bool named = ids.size > 0;
    while (named && cursor_left(&ids)) {
        NameId name = type_name(handles, cursor_u64(&ids), depth + 1);
        named = name && !strchr(names_text(handles->names, name), '#');
    }
    return named;
}

/* A type's event leaves out the outer type, of its arguments too. */
static void restore_outer_types(Handles *handles, TypeHandle *type, Slice given, int depth,
                                Text *out)
{
    Slice own = profile_type_definition(given);
    bool has_arguments = slice_ends(given, "]") && all_have_names(handles, type->arguments, depth);
    if (type->is_array && has_arguments) {
        Cursor ids = type->arguments;
        const TypeHandle *element = type_of(handles, cursor_u64(&ids));
        type->may_be_nested = element->may_be_nested;
        type->token = element->token;
        text_add(out, names_text(handles->names, element->name));
        text_add_slice(out, slice_from(given, slice_find_last(given, '[')));
        return;
    }
    NameId definition =
        type->is_array ? NO_ID : map_get(&handles->definition_names, handles_definition_key(type));
    type->may_be_nested = definition == NO_ID && slice_find(own, ".") == own.len;
    text_add_slice(out, definition == NO_ID ? own : names_slice(handles->names, definition));
    if (has_arguments) {
        text_add_char(out, '[');
        add_arguments(handles, type->arguments, depth, out);
        text_add_char(out, ']');
    } else {
        text_add_slice(out, slice_from(given, own.len));
    }
}

static NameId type_name(Handles *handles, uint64_t id, int depth)
{
    TypeHandle *type = type_of(handles, id);
    if (!type || type->name || depth > DEEPEST_TYPE)
        return type ? type->name : 0;
    Text given = {0};
    Text name = {0};
    Cursor payload = type->given_name;
    cursor_utf16(&payload, &given);
    if (given.len)
        restore_outer_types(handles, type, text_slice(&given), depth, &name);
    else
        compose_name(handles, type, depth, &name);
    type->name = type->slot = names_intern(handles->names, text_slice(&name));
    if (type->may_be_nested) {
        int own = (int)profile_type_definition(text_slice(&name)).len;
        text_clear(&given);
        text_printf(&given, "%.*s#%08x%s", own, text_str(&name), type->token,
                    text_str(&name) + own);
        type->slot = names_intern(handles->names, text_slice(&given));
    }
    text_free(&given);
    text_free(&name);
    return type->name;
}

int64_t handles_type_slot(Handles *handles, uint64_t id)
{
    bool is_named = id > LAST_UNKNOWN_HANDLE && type_name(handles, id, 0);
    return is_named ? (int64_t)type_of(handles, id)->slot : id ? SLOT_UNKNOWN : SLOT_EMPTY;
}

int64_t handles_method_slot(Handles *handles, uint64_t id)
{
    uint32_t index = map_get(&handles->method_by_id, id);
    if (id <= LAST_UNKNOWN_HANDLE || index == NO_ID)
        return id ? SLOT_UNKNOWN : SLOT_EMPTY;
    const MethodHandle *method = &handles->methods.items[index];
    Names *names = handles->names;
    NameId type = method->type_name ? method->type_name : type_name(handles, method->type, 0);
    /* An instantiation that shares its code has no event with names, but that code has. */
    const TypeHandle *owner = type_of(handles, method->type);
    NameId member = method->member || !owner
                        ? method->member
                        : map_get(&handles->member_names, member_key(owner, method));
    member = member == NO_ID ? 0 : member;
    Text name = {0};
    text_printf(&name, "%s::%s", names_text(names, type), names_text(names, member));
    if (!member)
        text_printf(&name, "#%08x", method->token);
    NameId slot = names_intern(names, text_slice(&name));
    text_free(&name);
    return slot;
}

NameId handles_method_arguments(Handles *handles, uint64_t id)
{
    Text list = {0};
    add_arguments(handles, method_of(handles, id)->arguments, 0, &list);
    NameId arguments =
        strchr(text_str(&list), '#') ? 0 : names_intern(handles->names, text_slice(&list));
    text_free(&list);
    return arguments;
}
