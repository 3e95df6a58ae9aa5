#include "model/native/aot_names.h"

#include <ctype.h>

enum { LONGEST_SYMBOL = 4096 };

/* Where the text stands outside generic arguments, or the length. */
static size_t find_outside_arguments(Slice text, const char *wanted)
{
    int depth = 0;
    for (size_t at = 0; at < text.len; at++) {
        if (!depth && slice_starts(slice_from(text, at), wanted))
            return at;
        depth += (text.data[at] == '<') - (text.data[at] == '>');
    }
    return text.len;
}

/* Most namespaces start as their assembly's name does, which shows where that name ends. */
static Slice without_assembly(Slice type, Slice image)
{
    Slice head = slice_until(type, slice_find(type, "<"));
    if (slice_take_prefix(&type, "S_P_CoreLib_"))
        return type;
    size_t word = slice_find(head, "_") + 1;
    for (size_t at = word; at + word <= head.len; at++) {
        Slice rest = slice_from(head, at);
        bool starts_again = slice_starts(head, "S_P_")
                                ? slice_starts(rest, "System_") || slice_starts(rest, "Internal_")
                                : slice_equal(slice_until(rest, word), slice_until(head, word));
        if (head.data[at - 1] == '_' && starts_again)
            return slice_from(type, at);
    }
    size_t same = 0;
    while (same < MIN(image.len, head.len) &&
           head.data[same] == (isalnum((unsigned char)image.data[same]) ? image.data[same] : '_'))
        same++;
    bool is_of_image = same == image.len && slice_starts(slice_from(head, same), "_");
    return slice_from(type, is_of_image ? same + 1 : 0);
}

static bool is_digit_at(Slice text, size_t at)
{
    return at < text.len && isdigit((unsigned char)text.data[at]);
}

/* The last word of a type, without its arity and its own arguments. */
static Slice brief_type(Slice type)
{
    type = slice_until(type, slice_find(type, "<"));
    size_t last = slice_find_last(type, '_');
    if (is_digit_at(type, last + 1)) {
        type = slice_until(type, last);
        last = slice_find_last(type, '_');
    }
    return slice_from(type, last < type.len ? last + 1 : 0);
}

/* As the runtime's events spell them: [A,B]. Two underscores part them, except within a name that
 * the compiler made. */
static void add_arguments(Text *out, Slice arguments)
{
    size_t first = out->len;
    while (arguments.len) {
        size_t end = find_outside_arguments(arguments, "__");
        Slice type = slice_until(arguments, end);
        arguments = slice_from(arguments, end + 2);
        bool is_canon = slice_take_prefix(&arguments, "_Canon");
        if (is_canon)
            slice_take_prefix(&arguments, "__");
        if (slice_ends(type, "_d") || is_digit_at(type, 0) || slice_starts(type, "_"))
            continue;
        text_add_char(out, out->len == first ? '[' : ',');
        text_add_slice(out, is_canon ? slice_of("System.__Canon") : brief_type(type));
    }
    text_append(out, "]", out->len > first);
}

/* A number after a name is an arity, if the type has arguments. */
static void add_type(Text *out, Slice type)
{
    size_t open = slice_find(type, "<");
    bool is_nested = false;
    for (size_t at = 0; at < open; at++) {
        bool is_arity = type.data[at] == '_' && open < type.len && is_digit_at(type, at + 1);
        const char *joint = is_arity ? "`" : is_nested ? "+" : ".";
        text_append(out, type.data[at] == '_' ? joint : type.data + at, 1);
        is_nested |= is_arity;
    }
    if (slice_ends(type, ">"))
        add_arguments(out, slice_from(slice_until(type, type.len - 1), open + 1));
}

static void add_source_method(Text *out, Slice name)
{
    if (slice_starts(name, "_c__")) /* the class that holds lambdas */
        name = slice_from(name, 2 + find_outside_arguments(slice_from(name, 2), "___"));
    while (slice_starts(name, "_"))
        name = slice_from(name, 1);
    while (slice_ends(name, "_"))
        name.len--;
    text_add_char(out, '<');
    text_add_slice(out, name);
    text_add_char(out, '>');
}

/* The brackets of <Run>b__0, <Run>g__Local|0 and <Run>d__4 have become underscores. */
static void add_member(Text *type, Text *member, Slice name)
{
    size_t made = MIN(find_outside_arguments(name, "_b__"), find_outside_arguments(name, "_g__"));
    size_t machine = find_outside_arguments(name, "_d__");
    if (made < name.len) {
        Slice rest = slice_from(name, made + 1);
        add_source_method(member, slice_until(name, made));
        text_add_slice(member, slice_until(rest, 3 + slice_find(slice_from(rest, 3), "_")));
    } else if (is_digit_at(name, machine + 4)) {
        Slice rest = slice_from(name, machine + 4);
        text_add_char(type, '+');
        add_source_method(type, slice_until(name, machine));
        text_add(type, "d__");
        text_add_slice(type, slice_until(rest, slice_find(rest, "_")));
        text_add_slice(member, slice_from(rest, find_outside_arguments(rest, "__") + 2));
    } else if (slice_is(name, "_Main__")) {
        text_add(member, "<Main>$");
    } else {
        bool is_constructor = slice_starts(name, "_ctor") || slice_starts(name, "_cctor");
        text_append(member, ".", is_constructor);
        text_add_slice(member,
                       slice_from(slice_until(name, slice_find(name, "<")), is_constructor));
    }
}

/* These alone have no assembly and no namespace in a symbol. */
static bool is_primitive(Slice type)
{
    static const char *const names[] = {"String", "Object", "Bool",    "Boolean", "Char",   "Int8",
                                        "UInt8",  "Int16",  "UInt16",  "Int32",   "UInt32", "Int64",
                                        "UInt64", "IntPtr", "UIntPtr", "Single",  "Double"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_is(type, names[i]))
            return true;
    return false;
}

bool aot_name_spell(Text *out, Slice symbol, Slice image, NameParts *parts)
{
    size_t joint = find_outside_arguments(symbol, "__");
    if (!symbol.len || !isalpha((unsigned char)symbol.data[0]) || joint + 2 >= symbol.len ||
        symbol.len > LONGEST_SYMBOL ||
        MIN(slice_find(symbol, "::"), slice_find(symbol, " ")) < symbol.len ||
        slice_starts(symbol, "unbox_") || slice_starts(slice_from(symbol, joint), "__Module___"))
        return false;
    Text type = {0};
    Text member = {0};
    text_add(&type, is_primitive(slice_until(symbol, joint)) ? "System." : "");
    add_type(&type, without_assembly(slice_until(symbol, joint), image));
    add_member(&type, &member, slice_from(symbol, joint + 2));
    *parts = method_name_spell(out, &(RawMethodName){text_slice(&type), text_slice(&member),
                                                     slice_of(""), .no_signature = true});
    text_free(&type);
    text_free(&member);
    return true;
}

bool aot_name_is_of_runtime(Slice symbol)
{
    return slice_starts(symbol, "S_P_CoreLib_") || slice_is(symbol, "__managed__Main");
}

void aot_name_methods(Trace *trace)
{
    Map images = {0};
    for (size_t i = 0; i < trace->methods.count; i++) {
        const Method *method = &trace->methods.items[i];
        Slice name = names_slice(trace->names, method->name);
        if (method->kind == METHOD_NATIVE && aot_name_is_of_runtime(name))
            map_put(&images, method->module, 0);
    }
    Text name = {0};
    for (size_t i = 0; images.count && i < trace->methods.count; i++) {
        Method *method = &trace->methods.items[i];
        text_clear(&name);
        if (method->kind == METHOD_NATIVE && map_get(&images, method->module) != NO_ID &&
            aot_name_spell(&name, names_slice(trace->names, method->name),
                           names_slice(trace->names, method->module), &method->parts)) {
            method->name = names_intern(trace->names, text_slice(&name));
            method->kind = METHOD_MANAGED;
            method->is_native_aot = true;
        }
    }
    for (VersionId id = 0; images.count && id < trace->versions.count; id++)
        if (trace_method_of(trace, id)->is_native_aot)
            trace->versions.items[id].kind = CODE_AOT;
    text_free(&name);
    map_free(&images);
}
