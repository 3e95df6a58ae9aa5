/* A .mibc file is an assembly whose IL is never run: its constants and tokens are the data. */
#include <strings.h>

#include "loaders/clr/metadata/type_names.h"
#include "loaders/pgo/content.h"
#include "loaders/pgo/pgo.h"
#include "loaders/pgo/symbols.h"
#include "model/pgo/il.h"

typedef enum { ITEM_END, ITEM_NUMBER, ITEM_STRING, ITEM_TOKEN, ITEM_POP } ItemKind;

typedef struct {
    ItemKind kind;
    int64_t value;
} Item;

typedef struct {
    Profile *profile;
    Image image;
    TypeNames types;
    Map strings, method_handles, groups_read, first_with_signature;
    Cursor code;
    const char *problem;
    Text text;
} Mibc;

static Item next_item(Cursor *code)
{
    while (cursor_left(code)) {
        unsigned op = cursor_u8(code);
        if (op >= OP_LDC_MINUS_1 && op <= OP_LDC_8)
            return (Item){ITEM_NUMBER, (int)op - OP_LDC_0};
        switch (op) {
        case OP_LDC_BYTE:
            return (Item){ITEM_NUMBER, (int8_t)cursor_u8(code)};
        case OP_LDC_I4:
        case OP_LDC_R4:
            return (Item){ITEM_NUMBER, (int32_t)cursor_u32(code)};
        case OP_LDC_I8:
        case OP_LDC_R8:
            return (Item){ITEM_NUMBER, (int64_t)cursor_u64(code)};
        case OP_LDSTR:
            return (Item){ITEM_STRING, cursor_u32(code)};
        case OP_LDTOKEN:
            return (Item){ITEM_TOKEN, cursor_u32(code)};
        case OP_POP:
            return (Item){.kind = ITEM_POP};
        default:
            code->failed = op != OP_NOP && op != OP_RET;
        }
    }
    return (Item){.kind = ITEM_END};
}

static bool fail(Mibc *mibc, const char *problem)
{
    mibc->problem = mibc->problem ? mibc->problem : problem;
    return false;
}

static const char *string_of(Mibc *mibc, Item item)
{
    if (item.kind != ITEM_STRING)
        return "";
    uint32_t *name = map_slot(&mibc->strings, (uint64_t)item.value);
    if (*name == NO_ID) {
        text_clear(&mibc->text);
        image_add_user_string(&mibc->image, (Token)item.value, &mibc->text);
        *name = names_intern(mibc->profile->names, text_slice(&mibc->text));
    }
    return names_text(mibc->profile->names, *name);
}

/* The MemberRef behind a method's token, or 0. */
static Token member_of(Mibc *mibc, Token token)
{
    if (token_table(token) == TABLE_METHOD_SPEC)
        token = image_cell(&mibc->image, token, METHOD_SPEC_METHOD);
    if (token_table(token) == TABLE_MEMBER_REF && image_has_row(&mibc->image, token))
        return token;
    fail(mibc, "a token names no method");
    return 0;
}

static NameId method_handle(Mibc *mibc, Token token)
{
    Names *names = mibc->profile->names;
    uint32_t *name = map_slot(&mibc->method_handles, token);
    if (*name == NO_ID) {
        Token member = member_of(mibc, token);
        Token parent = image_cell(&mibc->image, member, MEMBER_REF_PARENT);
        text_clear(&mibc->text);
        text_printf(&mibc->text, "%s::", names_text(names, type_full_name(&mibc->types, parent)));
        text_add_slice(&mibc->text, image_string(&mibc->image, member, MEMBER_REF_NAME));
        *name = names_intern(names, text_slice(&mibc->text));
    }
    return *name;
}

static bool read_value(Mibc *mibc, RecordContent content)
{
    Item item = next_item(&mibc->code);
    bool of_handles = content == HOLDS_TYPES || content == HOLDS_METHODS;
    Token token = item.kind == ITEM_TOKEN ? (Token)item.value : 0;
    if (item.kind == ITEM_TOKEN && of_handles)
        item.value = content == HOLDS_TYPES ? type_full_name(&mibc->types, (Token)item.value)
                                            : method_handle(mibc, (Token)item.value);
    else if (item.kind != ITEM_NUMBER)
        return fail(mibc, "a record has fewer values than it declares");
    else if (of_handles && item.value != SLOT_EMPTY)
        item.value = SLOT_UNKNOWN;
    profile_add_handle(mibc->profile, item.value, token);
    return true;
}

static bool read_records(Mibc *mibc)
{
    enum { OFFSET, KIND, COUNT, OTHER, FIELD_COUNT };
    int32_t fields[FIELD_COUNT] = {0};
    Item mask = next_item(&mibc->code);
    for (; mask.kind == ITEM_NUMBER; mask = next_item(&mibc->code)) {
        for (unsigned i = 0; i < FIELD_COUNT; i++) {
            Item field =
                mask.value >> i & 1 ? next_item(&mibc->code) : (Item){ITEM_NUMBER, fields[i]};
            if (field.kind != ITEM_NUMBER)
                return fail(mibc, "a record ends inside its header");
            fields[i] = (int32_t)field.value;
        }
        uint32_t kind = (uint32_t)fields[KIND];
        if (kind)
            profile_add_record(mibc->profile, kind, fields[OFFSET], fields[OTHER]);
        for (int32_t i = 0; record_content(kind) != HOLDS_NOTHING && i < fields[COUNT]; i++)
            if (!read_value(mibc, record_content(kind)))
                return false;
    }
    return strcmp(string_of(mibc, mask), "InstrumentationDataEnd") == 0 ||
           fail(mibc, "a method's records have no end");
}

static void set_signature(Mibc *mibc, Token member, ProfileMethod *method)
{
    const Profile *profile = mibc->profile;
    uint32_t *first = map_slot(&mibc->first_with_signature,
                               image_cell(&mibc->image, member, MEMBER_REF_SIGNATURE));
    if (*first != NO_ID) {
        method->signature = profile->methods.items[*first].signature;
        method->exact_signature = profile->methods.items[*first].exact_signature;
        return;
    }
    *first = (uint32_t)profile->methods.count;
    Cursor signature = image_blob(&mibc->image, member, MEMBER_REF_SIGNATURE);
    method->signature =
        names_intern(profile->names, type_names_plain_signature(&mibc->types, signature));
    method->exact_signature = type_names_exact_signature(&mibc->types, signature);
}

static void add_method(Mibc *mibc, Token token)
{
    Names *names = mibc->profile->names;
    Token member = member_of(mibc, token);
    Token parent = image_cell(&mibc->image, member, MEMBER_REF_PARENT);

    ProfileMethod method = {.assembly = type_assembly(&mibc->types, parent), .handle = token};
    method.type = type_full_name(&mibc->types, parent);
    method.member = names_intern(names, image_string(&mibc->image, member, MEMBER_REF_NAME));
    set_signature(mibc, member, &method);
    if (token_table(token) == TABLE_METHOD_SPEC)
        method.arguments = type_names_of_method_spec(&mibc->types, token);
    profile_add_method(mibc->profile, method);
}

/* Weights and call graphs are passed over. */
static bool read_sections(Mibc *mibc)
{
    for (Item item; (item = next_item(&mibc->code)).kind != ITEM_POP;) {
        if (item.kind == ITEM_END)
            return fail(mibc, "a method's entry has no end");
        const char *section = string_of(mibc, item);
        if (strcmp(section, "InstrumentationDataStart") == 0 && !read_records(mibc))
            return false;
        mibc->profile->has_weights |=
            strcmp(section, "ExclusiveWeight") == 0 || strcmp(section, "WeightedCallData") == 0;
        if (strcmp(section, MIBC_CODE_HASH) == 0) {
            ProfileMethod *method = &ARRAY_LAST(mibc->profile->methods);
            Item hash = next_item(&mibc->code);
            if (hash.kind != ITEM_NUMBER)
                return fail(mibc, "a method's code hash is not a number");
            method->code_hash = (uint32_t)hash.value;
            method->has_code_hash = true;
        }
    }
    return true;
}

static bool enter(Mibc *mibc, Token method)
{
    MethodIl il;
    if (token_table(method) != TABLE_METHOD_DEF ||
        !image_method_body(&mibc->image, method, &mibc->profile->arena, &il))
        return fail(mibc, "a group of methods has no body");
    mibc->code = cursor_on(il.code, il.size);
    return true;
}

static bool read_group(Mibc *mibc, Token group)
{
    uint32_t *seen = map_slot(&mibc->groups_read, image_cell(&mibc->image, group, METHOD_DEF_RVA));
    if (*seen != NO_ID)
        return true;
    *seen = group;
    if (!enter(mibc, group))
        return false;
    Item item = next_item(&mibc->code);
    for (; item.kind == ITEM_TOKEN; item = next_item(&mibc->code)) {
        add_method(mibc, (Token)item.value);
        if (!read_sections(mibc) || mibc->problem || mibc->types.failed)
            return fail(mibc, "a type or a signature is invalid");
    }
    return (item.kind == ITEM_END && !mibc->code.failed) ||
           fail(mibc, "a method's entry does not start with its token");
}

static bool enter_named(Mibc *mibc, const char *name)
{
    for (Token row = token_of(TABLE_METHOD_DEF, 1); image_has_row(&mibc->image, row); row++)
        if (slice_is(image_string(&mibc->image, row, METHOD_DEF_NAME), name))
            return enter(mibc, row);
    return false;
}

static bool read_groups(Mibc *mibc)
{
    if (!enter_named(mibc, "AssemblyDictionary"))
        return fail(mibc, "the list of groups, AssemblyDictionary, is missing");
    Cursor dictionary = mibc->code;
    for (Item item; (item = next_item(&dictionary)).kind != ITEM_END;)
        if (item.kind == ITEM_TOKEN && !read_group(mibc, (Token)item.value))
            return false;
    mibc->code = dictionary;
    return !dictionary.failed || fail(mibc, "the list of groups is damaged");
}

/* Some writers put a placeholder, 0.0, in every reference. */
static void add_framework_version(Mibc *mibc)
{
    const Image *image = &mibc->image;
    Profile *profile = mibc->profile;
    for (Token row = token_of(TABLE_ASSEMBLY_REF, 1); image_has_row(image, row); row++) {
        uint32_t major = image_cell(image, row, ASSEMBLY_REF_MAJOR);
        if (!major || major == UINT16_MAX ||
            !slice_is(image_string(image, row, ASSEMBLY_REF_NAME), "System.Private.CoreLib"))
            continue;
        const char *family = profile->runtime.text;
        profile->runtime = (ProfileFact){
            arena_printf(&profile->arena, "%s %u.%u",
                         family && strcasecmp(family, "CoreCLR") != 0 ? family : ".NET", major,
                         image_cell(image, row, ASSEMBLY_REF_MINOR)),
            "its CoreLib reference"};
        return;
    }
}

static void read_builds(Profile *profile, Slice list)
{
    while (list.len) {
        Slice id = slice_take_until(&list, ";");
        NameId assembly = names_intern(profile->names, slice_take_until(&id, "="));
        ARRAY_PUSH(profile->builds, (ProfileBuild){assembly, names_intern(profile->names, id)});
    }
}

static void read_configuration(Mibc *mibc)
{
    Profile *profile = mibc->profile;
    ProfileFact version = {0};
    const struct {
        const char *key;
        ProfileFact *fact;
    } facts[] = {{"Os", &profile->os},
                 {"Arch", &profile->architecture},
                 {"Runtime", &profile->runtime},
                 {MIBC_RUNTIME_VERSION, &version},
                 {MIBC_COLLECTED, &profile->collected},
                 {MIBC_COMMAND, &profile->command},
                 {MIBC_BUILD_NAME, &profile->build}};
    bool present = enter_named(mibc, "MibcConfig");
    for (Item item; present && (item = next_item(&mibc->code)).kind != ITEM_END;) {
        if (item.kind != ITEM_STRING)
            continue;
        const char *key = string_of(mibc, item);
        const char *value = string_of(mibc, next_item(&mibc->code));
        for (size_t i = 0; i < COUNT_OF(facts); i++)
            if (strcmp(key, facts[i].key) == 0 && strcasecmp(value, "unknown") != 0 &&
                !facts[i].fact->text)
                profile_set_fact(profile, facts[i].fact, value, "its MibcConfig");
        if (strcmp(key, MIBC_BUILDS) == 0 && !profile->builds.count)
            read_builds(profile, slice_of(value));
    }
    add_framework_version(mibc);
    profile->runtime = version.text ? version : profile->runtime;
}

static bool read_image(void *context, Slice file, Error *error)
{
    Mibc *mibc = context;
    Error cause;
    if (!image_open(&mibc->image, file, &cause))
        return error_set(error, "%.900s; copy the profile again", cause.message);
    if (!read_groups(mibc))
        return error_set(
            error, "byte %zu: %s; copy the profile again, or make it again with dotnet-pgo",
            mibc->code.data ? (size_t)((const char *)mibc->code.data - file.data) + mibc->code.pos
                            : 0,
            mibc->problem);
    read_configuration(mibc);
    profile_finish(mibc->profile);
    return true;
}

static bool load(const Loading *loading, Error *error)
{
    Mibc mibc = {.profile = loading->input->profile = profile_new(loading->names, FORM_MIBC)};
    mibc.types = (TypeNames){&mibc.image, .names = loading->names};
    loading->input->format_detail = "MIBC profile";
    bool ok = content_parse(loading, read_image, &mibc, error);
    if (ok)
        content_adopt_container(loading);
    text_free(&mibc.text);
    type_names_free(&mibc.types);
    map_free(&mibc.strings);
    map_free(&mibc.method_handles);
    map_free(&mibc.groups_read);
    map_free(&mibc.first_with_signature);
    return ok;
}

/* The metadata lies beyond the head of a large file. The first body follows the CLI header, and
 * starts as no compiled code does: with constants that are popped unused. */
static bool recognise(Slice head)
{
    enum { CLI_HEADER_BYTES = 72, FAT_BODY = 3, FAT_HEADER_BYTES = 12 };
    Image image;
    Cursor code = image_cli_header(&image, head);
    cursor_take(&code, CLI_HEADER_BYTES);
    cursor_take(&code, (cursor_u8(&code) & 3) == FAT_BODY ? FAT_HEADER_BYTES - 1 : 0);
    Item items[4];
    for (size_t i = 0; i < COUNT_OF(items); i++)
        items[i] = next_item(&code);
    if (items[0].kind == ITEM_TOKEN) {
        TableId table = token_table((Token)items[0].value);
        return (table == TABLE_MEMBER_REF || table == TABLE_METHOD_SPEC) &&
               (items[1].kind == ITEM_POP ||
                (items[1].kind == ITEM_STRING && items[2].kind == ITEM_NUMBER));
    }
    return items[0].kind == ITEM_STRING && items[2].kind == ITEM_POP &&
           (items[1].kind == ITEM_TOKEN ||
            (items[1].kind == ITEM_STRING && items[3].kind == ITEM_POP));
}

const Format mibc_format = {"mibc", recognise, load};
