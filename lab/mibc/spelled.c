#include "lab/mibc/spelled.h"

#include "loaders/io/scan.h"

/* Where the first of `stops` is that lies in no brackets. */
static size_t find_outside(Slice text, const char *stops, const char *opening, const char *closing)
{
    size_t depth = 0;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.data[at];
        if (!depth && c && strchr(stops, c))
            return at;
        depth += c && strchr(opening, c);
        depth -= depth && c && strchr(closing, c);
    }
    return text.len;
}

static Slice take_item(Slice *list, const char *opening, const char *closing)
{
    size_t end = find_outside(*list, ",", opening, closing);
    Slice item = slice_until(*list, end);
    *list = slice_from(*list, end + 1);
    return slice_trim(item);
}

static uint32_t count_items(Slice list, const char *opening, const char *closing)
{
    uint32_t count = 0;
    for (; list.len; count++)
        take_item(&list, opening, closing);
    return count;
}

/* Where the bracket opens that the text's last character closes; its length when none does. */
static size_t last_group(Slice text, char opening, char closing)
{
    size_t depth = 0;
    for (size_t at = text.len; at-- > 0 && text.data[text.len - 1] == closing;) {
        depth += text.data[at] == closing;
        if (text.data[at] == opening && !--depth)
            return at;
    }
    return text.len;
}

static Slice inside_group(Slice text, size_t start)
{
    return slice_from(slice_until(text, text.len - 1), start + 1);
}

typedef struct {
    Signature *out;
    TypeFinder *finder;
    int depth;
} Spelled;

typedef void (*TypeReader)(Spelled spelled, Slice text, Slice assembly);

/* Both spellings put these after the type, and metadata puts them before it. */
static bool add_suffixed(Spelled spelled, Slice text, Slice assembly, TypeReader add_rest)
{
    if (slice_ends(text, "&") || slice_ends(text, "*")) {
        signature_add_number(spelled.out, slice_ends(text, "&") ? ELEMENT_BYREF : ELEMENT_POINTER);
        add_rest(spelled, slice_until(text, text.len - 1), assembly);
        return true;
    }
    size_t start = last_group(text, '[', ']');
    Slice shape = inside_group(text, start);
    uint32_t rank = 1;
    for (size_t i = 0; i < shape.len; i++) {
        if (!strchr(",.*0123456789", shape.data[i]))
            return false;
        rank += shape.data[i] == ',';
    }
    if (start == text.len)
        return false;
    signature_add_number(spelled.out, shape.len ? ELEMENT_ARRAY : ELEMENT_VECTOR);
    add_rest(spelled, slice_until(text, start), assembly);
    if (shape.len)
        signature_add_array_shape(spelled.out, rank);
    return true;
}

static void add_definition(Spelled spelled, TypeDefinition type, unsigned element)
{
    bool is_known =
        type_names_element_of(type.name, false) || slice_is(type.name, "System.__Canon");
    if (!is_known && !spelled.finder->find(spelled.finder, &type, element != 0))
        spelled.out->failed = true;
    else
        signature_add_named_type(spelled.out,
                                 element              ? element
                                 : type.is_value_type ? ELEMENT_VALUE_TYPE
                                                      : ELEMENT_CLASS,
                                 type.assembly, type.name);
}

static void add_il_type(Spelled spelled, Slice text, Slice assembly);

/* The name of a generated type may start with <, or end in >, but arguments follow an arity, or the
 * name of a type that is nested in a generic one. */
static void add_il_class(Spelled spelled, Slice text, unsigned element)
{
    size_t start = last_group(text, '<', '>');
    start = start && text.data[start - 1] != '.' ? start : text.len;
    if (start < text.len)
        signature_add_number(spelled.out, ELEMENT_INSTANCE);
    add_definition(spelled, (TypeDefinition){slice_of(""), .name = slice_until(text, start)},
                   element);
    if (start == text.len)
        return;
    Slice arguments = inside_group(text, start);
    signature_add_number(spelled.out, count_items(arguments, "<[(", ">])"));
    while (arguments.len)
        add_il_type(spelled, take_item(&arguments, "<[(", ">])"), slice_of(""));
}

static void add_il_type(Spelled spelled, Slice text, Slice assembly)
{
    Signature *out = spelled.out;
    uint64_t number = 0;
    if (!signature_may_descend(out, ++spelled.depth))
        return;
    bool is_required = slice_take_prefix(&text, "required_modifier ");
    if (is_required || slice_take_prefix(&text, "optional_modifier ")) {
        add_definition(spelled, (TypeDefinition){assembly, .name = slice_take_until(&text, " ")},
                       is_required ? ELEMENT_REQUIRED_MODIFIER : ELEMENT_OPTIONAL_MODIFIER);
        add_il_type(spelled, text, assembly);
    } else if (add_suffixed(spelled, text, assembly, add_il_type)) {
        return;
    } else if (slice_take_prefix(&text, "value class ")) {
        add_il_class(spelled, text, ELEMENT_VALUE_TYPE);
    } else if (slice_take_prefix(&text, "class ")) {
        add_il_class(spelled, text, ELEMENT_CLASS);
    } else if (slice_take_prefix(&text, "!")) {
        signature_add_number(out, slice_take_prefix(&text, "!") ? ELEMENT_METHOD_VARIABLE
                                                                : ELEMENT_TYPE_VARIABLE);
        out->failed |= !scan_whole(text, &number) || number > UINT16_MAX;
        signature_add_number(out, (uint16_t)number);
    } else {
        out->failed |= !type_names_element_of(text, true);
        signature_add_number(out, type_names_element_of(text, true));
    }
}

void spelled_add_method(Signature *out, Slice text, uint32_t arity, TypeFinder *finder)
{
    enum { GENERIC = 0x10, HAS_THIS = 0x20 };
    Spelled spelled = {out, finder, 0};
    text = slice_trim(text);
    bool is_generic = slice_take_prefix(&text, "generic ");
    bool has_this = slice_take_prefix(&text, "instance ");
    is_generic |= slice_take_prefix(&text, "generic ");
    size_t start = last_group(text, '(', ')');
    Slice parameters = inside_group(text, start);
    out->failed |= start == text.len || is_generic != (arity > 0);
    signature_add_number(out, (is_generic ? GENERIC : 0U) | (has_this ? HAS_THIS : 0U));
    if (is_generic)
        signature_add_number(out, arity);
    signature_add_number(out, count_items(parameters, "<[(", ">])"));
    add_il_type(spelled, slice_trim(slice_until(text, start)), slice_of(""));
    while (parameters.len)
        add_il_type(spelled, take_item(&parameters, "<[(", ">])"), slice_of(""));
}

static void add_qualified_type(Spelled spelled, Slice text, Slice assembly);

static void add_reflected_type(Spelled spelled, Slice text, Slice assembly)
{
    if (!signature_may_descend(spelled.out, ++spelled.depth) ||
        add_suffixed(spelled, text, assembly, add_reflected_type))
        return;
    size_t start = last_group(text, '[', ']');
    if (start < text.len)
        signature_add_number(spelled.out, ELEMENT_INSTANCE);
    add_definition(spelled, (TypeDefinition){assembly, .name = slice_until(text, start)}, 0);
    if (start == text.len)
        return;
    Slice arguments = inside_group(text, start);
    signature_add_number(spelled.out, count_items(arguments, "[", "]"));
    while (arguments.len) {
        Slice argument = take_item(&arguments, "[", "]");
        add_qualified_type(spelled,
                           slice_starts(argument, "[") ? inside_group(argument, 0) : argument,
                           slice_of(""));
    }
}

static void add_qualified_type(Spelled spelled, Slice text, Slice assembly)
{
    Slice type = take_item(&text, "[", "]");
    add_reflected_type(spelled, type, text.len ? take_item(&text, "[", "]") : assembly);
}

void spelled_add_type(Signature *out, Slice text, Slice assembly, TypeFinder *finder)
{
    add_qualified_type((Spelled){out, finder, 0}, text, assembly);
}
