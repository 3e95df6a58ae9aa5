#include "model/method/source_name.h"

/* Where the bracket at `open` closes, or the length. */
static size_t closing_bracket(Slice text, size_t open)
{
    int depth = 0;
    for (size_t at = open; at < text.len; at++)
        if ((depth += (text.data[at] == '<') - (text.data[at] == '>')) == 0)
            return at;
    return text.len;
}

/* The first segment of the type or member that starts with "<", or the length. */
static size_t next_generated(Slice path, size_t from)
{
    for (size_t at = from; at < path.len; at++) {
        if (path.data[at] != '<')
            continue;
        if (at > 0 && path.data[at - 1] == '.')
            return at;
        at = closing_bracket(path, at);
    }
    return path.len;
}

typedef struct {
    Slice method, local_function;
    bool lambda, state_machine, generated;
} SourceOrigin;

/* Peels <<Main>$>d__0 and the like. The letter after each bracket says what was generated. */
static SourceOrigin origin_of(Slice segment)
{
    SourceOrigin origin = {.method = segment};
    while (slice_starts(origin.method, "<")) {
        size_t close = closing_bracket(origin.method, 0);
        Slice suffix = slice_from(origin.method, close + 1);
        bool local = slice_starts(suffix, "g__");
        origin.generated = local || slice_starts(suffix, "b__") || slice_starts(suffix, "d") ||
                           slice_starts(suffix, "$");
        if (!origin.generated)
            break;
        origin.lambda |= slice_starts(suffix, "b__");
        origin.state_machine |= slice_starts(suffix, "d");
        if (local && !origin.local_function.len)
            origin.local_function = slice_from(slice_until(suffix, slice_find(suffix, "|")), 3);
        origin.method = slice_from(slice_until(origin.method, close), 1);
    }
    origin.generated &= origin.method.len > 0;
    return origin;
}

bool source_name_spell(Text *out, Slice name, NameParts parts, NameParts *source_parts)
{
    Slice path = slice_until(name, parts.parameters);
    size_t first = next_generated(path, parts.type);
    SourceOrigin origin = {0};
    /* Closure classes, such as <>c__DisplayClass1_0, name no method; what they hold does. */
    for (size_t at = first; at < path.len && !origin.generated;
         at = next_generated(path, closing_bracket(path, at)))
        origin = origin_of(slice_from(path, at));
    if (!origin.generated)
        return false;

    size_t start = out->len;
    text_add_slice(out, slice_until(path, first));
    text_add_slice(out, origin.method);
    /* A P/Invoke stub's local function is the method itself, as far as its author knows. */
    if (origin.local_function.len && !slice_is(origin.local_function, "__PInvoke")) {
        text_add_char(out, '.');
        text_add_slice(out, origin.local_function);
    }
    text_add(out, origin.lambda ? " [lambda]" : origin.state_machine ? " [state machine]" : "");
    *source_parts = (NameParts){parts.type, (uint16_t)first, name_offset(out->len - start)};
    if (!origin.lambda && !origin.state_machine)
        text_add_slice(out, slice_from(name, parts.parameters));
    return true;
}
