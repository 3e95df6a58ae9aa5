#include "model/method/source_name.h"

#include <string.h>

#include "model/core/array.h"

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

void source_name_add_short(Text *out, Slice name, NameParts parts)
{
    Text source = {0};
    if (source_name_spell(&source, name, parts, &parts))
        name = text_slice(&source);
    text_add_slice(out, slice_from(slice_until(name, parts.parameters), parts.type));
    text_free(&source);
}

/* The length of the number that starts at `at`, if a generator gave it out; otherwise 0. */
static size_t generated_number(Slice name, size_t at)
{
    static const struct {
        const char *before, *characters, *after;
        size_t least;
    } numbers[] = {
        {">b__", "0123456789_", "", 1},
        {">d__", "0123456789", "", 1},
        {">o__", "0123456789", "", 1},
        {"|", "0123456789_", "", 1},
        {"c__DisplayClass", "0123456789_", "", 1},
        {"f__AnonymousType", "0123456789", "", 1},
        {"_Lambda$__", "0123456789-", "", 1},
        {"VB$StateMachine_", "0123456789", "_", 1},
        {"@", "0123456789-", "", 1},
        {"lambda_method", "0123456789", "", 1},
        {"Regex", "0123456789", "_Scan", 1},
        {"Regex", "0123456789", "_Try", 1},
        {"Deserialize", "0123456789abcdef-", "", 36}, /* Dapper's, with a GUID */
        {"ParamInfo", "0123456789abcdef-", "", 36},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!slice_ends(slice_until(name, at), numbers[i].before))
            continue;
        size_t end = at;
        while (end < name.len && name.data[end] && strchr(numbers[i].characters, name.data[end]))
            end++;
        if (end - at >= numbers[i].least && slice_starts(slice_from(name, end), numbers[i].after))
            return end - at;
    }
    return 0;
}

bool source_name_without_numbers(Text *out, Slice name)
{
    size_t kept = 0;
    for (size_t at = 1; at < name.len; at++) {
        /* Only a GUID can start with a letter, and it has its first dash 8 characters on. */
        bool may_start = (name.data[at] >= '0' && name.data[at] <= '9') ||
                         (at + 8 < name.len && name.data[at + 8] == '-');
        size_t len = may_start ? generated_number(name, at) : 0;
        if (!len)
            continue;
        text_add_slice(out, slice_from(slice_until(name, at), kept));
        text_add_char(out, '*');
        kept = at += len;
    }
    text_add_slice(out, slice_from(name, kept));
    return kept != 0;
}
