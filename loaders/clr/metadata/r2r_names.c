#include "loaders/clr/metadata/r2r_names.h"

enum { DEEPEST_TYPE = 64, LONGEST_NAME = 1 << 16 };
enum { ELEMENT_CANON = 0x3E, ELEMENT_IN_MODULE = 0x3F };

typedef struct {
    R2rModules *modules;
    Cursor *signature;
    Text text;
    TypeNames *last_module; /* of the last type that was named by a token */
} Reading;

void r2r_names_of_token(TypeNames *module, Token token, NameId type, CompiledMethod *method)
{
    const Image *image = module->image;
    bool is_own = token_table(token) == TABLE_METHOD_DEF;
    Token parent =
        is_own ? image_type_of_method(image, token) : image_cell(image, token, MEMBER_REF_PARENT);
    Slice assembly = image_string(image, token_of(TABLE_ASSEMBLY, 1), ASSEMBLY_NAME);
    ProfileMethod *names = &method->names;
    module->failed = false;
    method->token = is_own ? token : 0;
    names->assembly =
        is_own ? names_intern(module->names, assembly) : type_assembly(module, parent);
    names->type = type ? type : type_full_name(module, parent);
    names->member = names_intern(
        module->names, image_string(image, token, is_own ? METHOD_DEF_NAME : MEMBER_REF_NAME));
    Cursor signature =
        image_blob(image, token, is_own ? METHOD_DEF_SIGNATURE : MEMBER_REF_SIGNATURE);
    names->signature = names_intern(module->names, type_names_plain_signature(module, signature));
}

static void add_type(Reading *reading, TypeNames *module, int depth);

/* Arguments go back to the signature's own module. */
static void add_arguments(Reading *reading, int depth)
{
    Cursor *signature = reading->signature;
    for (uint32_t left = cursor_compressed(signature); left && !signature->failed; left--) {
        add_type(reading, reading->modules->at(reading->modules, 0), depth);
        text_add(&reading->text, left > 1 ? "," : "");
    }
}

static void add_type(Reading *reading, TypeNames *module, int depth)
{
    Cursor *signature = reading->signature;
    Text *out = &reading->text;
    unsigned element = cursor_u8(signature);
    signature->failed |= ++depth > DEEPEST_TYPE || out->len > LONGEST_NAME;
    if (signature->failed)
        return;
    if (type_names_of_element(element) || element == ELEMENT_CANON) {
        text_add(out, element == ELEMENT_CANON ? "System.__Canon" : type_names_of_element(element));
    } else if (element == ELEMENT_IN_MODULE) {
        add_type(reading, reading->modules->at(reading->modules, cursor_compressed(signature)),
                 depth);
    } else if (element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE) {
        Token type = type_names_read_token(signature);
        reading->last_module = module;
        text_add(out, module ? names_text(module->names, type_full_name(module, type)) : "?");
    } else if (element == ELEMENT_INSTANCE) {
        add_type(reading, module, depth);
        TypeNames *home = reading->last_module;
        text_add_char(out, '[');
        add_arguments(reading, depth);
        text_add_char(out, ']');
        reading->last_module = home;
    } else if (element == ELEMENT_VECTOR || element == ELEMENT_POINTER ||
               element == ELEMENT_BYREF || element == ELEMENT_ARRAY) {
        add_type(reading, module, depth);
        if (element == ELEMENT_ARRAY)
            type_names_add_array_shape(out, signature);
        else
            text_add(out, element == ELEMENT_POINTER ? "*" : element == ELEMENT_BYREF ? "&" : "[]");
    } else {
        signature->failed = true;
    }
}

bool r2r_names_read(R2rModules *modules, Cursor *signature, CompiledMethod *method)
{
    enum {
        HAS_ARGUMENTS = 0x04,
        IS_SLOT = 0x08,
        IS_MEMBER_REF = 0x10,
        IS_CONSTRAINED = 0x20,
        HAS_OWNER = 0x40,
        NAMES_MODULE = 0x80,
    };
    uint32_t flags = cursor_compressed(signature);
    TypeNames *module =
        modules->at(modules, flags & NAMES_MODULE ? cursor_compressed(signature) : 0);
    Reading reading = {modules, signature, .last_module = module};
    if (flags & HAS_OWNER)
        add_type(&reading, module, 0);
    NameId owner = names_intern(modules->names, text_slice(&reading.text));
    /* Unless a module is named, the token is of the one that has the owner. */
    module = flags & NAMES_MODULE ? module : reading.last_module;
    Token token = token_of(flags & IS_MEMBER_REF ? TABLE_MEMBER_REF : TABLE_METHOD_DEF,
                           cursor_compressed(signature));
    text_clear(&reading.text);
    if (flags & HAS_ARGUMENTS)
        add_arguments(&reading, 0);
    method->names.arguments = names_intern(modules->names, text_slice(&reading.text));
    if (flags & IS_CONSTRAINED)
        add_type(&reading, module, 0);
    text_free(&reading.text);
    if (!module || flags & IS_SLOT || signature->failed)
        return false;
    signature->failed = !image_has_row(module->image, token);
    r2r_names_of_token(module, token, owner, method);
    return !signature->failed;
}
