#include "model/pgo/names.h"

#include <string.h>

#include "model/method/name.h"

/* The result of a function pointer may be one too, and each has a list of parameters. */
static void skip_function_pointer(Slice *text)
{
    int lists = 1;
    for (int depth = 0; text->len && lists; *text = slice_from(*text, 1)) {
        lists += !depth && slice_starts(*text, "fnptr ");
        depth += (text->data[0] == '(') - (text->data[0] == ')');
        lists -= !depth && text->data[0] == ')';
    }
}

void profile_plain_signature(Text *out, Slice signature)
{
    Slice rest = slice_trim(signature);
    bool generic = slice_take_prefix(&rest, "generic ");
    text_add(out, slice_take_prefix(&rest, "instance ") ? "instance " : "");
    text_add(out, slice_take_prefix(&rest, "generic ") || generic ? "generic " : "");
    bool in_bounds = false;
    for (char before = ' '; rest.len;) {
        bool starts_word = before == ' ' || before == '(' || before == ',' || before == '<';
        if (starts_word &&
            (slice_take_prefix(&rest, "class ") || slice_take_prefix(&rest, "value class ")))
            continue;
        if (starts_word && (slice_take_prefix(&rest, "required_modifier ") ||
                            slice_take_prefix(&rest, "optional_modifier "))) {
            rest = slice_from(rest, slice_find(rest, " ") + 1);
        } else if (starts_word && slice_take_prefix(&rest, "fnptr ")) {
            skip_function_pointer(&rest);
            text_add(out, "fnptr ()");
        } else {
            before = rest.data[0];
            rest = slice_from(rest, 1);
            in_bounds &= before != ']';
            bool pads = before == ' ' && (slice_starts(rest, " ") || slice_starts(rest, "("));
            if (!pads && (!in_bounds || before == ','))
                text_add_char(out, before);
            in_bounds |= before == '[';
        }
    }
}

Slice profile_take_type_name(Slice *text)
{
    size_t end = 0;
    while (end < text->len && !strchr("[],", text->data[end]))
        end++;
    Slice name = slice_until(*text, end);
    *text = slice_from(*text, end + 1);
    return name;
}

static bool has_token(Slice name)
{
    return slice_find(name, "#") < name.len;
}

static bool is_inner_name_of(Slice inner, Slice full)
{
    size_t plus = slice_find_last(full, '+');
    return !has_token(full) && slice_equal(slice_until(inner, slice_find(inner, "#")),
                                           plus < full.len ? slice_from(full, plus + 1) : full);
}

static bool names_may_agree(Slice a, Slice b, bool first_needs_token)
{
    for (bool needs_token = first_needs_token; a.len && b.len; needs_token = false) {
        Slice left = profile_take_type_name(&a);
        Slice right = profile_take_type_name(&b);
        if (!slice_equal(left, right) &&
            !((!needs_token || has_token(left)) && is_inner_name_of(left, right)) &&
            !((!needs_token || has_token(right)) && is_inner_name_of(right, left)))
            return false;
    }
    return !a.len && !b.len;
}

bool profile_arguments_may_agree(Slice a, Slice b)
{
    return names_may_agree(a, b, false);
}

bool profile_slots_may_agree(Slice a, Slice b)
{
    return names_may_agree(a, b, true);
}

void profile_type_without_outer(Text *out, Slice type)
{
    size_t name_start = out->len;
    for (size_t i = 0; i < type.len; i++) {
        if (type.data[i] == '#')
            i += profile_take_type_name(&(Slice){type.data + i, type.len - i}).len - 1;
        else if (type.data[i] == '+')
            text_truncate(out, name_start);
        else
            text_add_char(out, type.data[i]);
        if (type.data[i] == '[' || type.data[i] == ',')
            name_start = out->len;
    }
}

Slice profile_type_definition(Slice type)
{
    return slice_until(type, slice_find(type, "["));
}

void profile_spell_handle(Text *out, Slice handle)
{
    size_t end = slice_find(handle, "::");
    Text spelled = {0};
    RawMethodName as_parameters = {slice_of(""), slice_of(""),
                                   .parameters = slice_until(handle, end)};
    method_name_spell(&spelled, &as_parameters);
    text_append(out, spelled.data + 1, spelled.len - 2);
    text_free(&spelled);
    if (end < handle.len) {
        text_add_char(out, '.');
        text_add_slice(out, slice_from(handle, end + 2));
    }
}
