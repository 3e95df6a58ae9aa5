#include "lab/ipc/providers.h"

#include <string.h>
#include <strings.h>

enum { LEVEL_VERBOSE = 5, JIT_KEYWORD = 0x10, MOST_HEX_DIGITS = 16 };

void providers_add(Providers *providers, Provider provider)
{
    Arena *arena = &providers->arena;
    const char *arguments = provider.arguments ? provider.arguments : "";
    for (size_t i = 0; i < providers->list.count; i++) {
        Provider *known = &providers->list.items[i];
        if (strcasecmp(known->name, provider.name) != 0)
            continue;
        known->keywords |= provider.keywords;
        known->left_out = NULL;
        /* Level 0 lets every event through. */
        known->level = known->level && provider.level ? MAX(known->level, provider.level) : 0;
        if (*arguments && strcmp(arguments, known->arguments) != 0)
            known->arguments = arena_printf(arena, "%s%s%s", known->arguments,
                                            *known->arguments ? ";" : "", arguments);
        return;
    }
    provider.name = arena_strdup(arena, provider.name);
    provider.arguments = arena_strdup(arena, arguments);
    ARRAY_PUSH(providers->list, provider);
}

static bool parse_keywords(Slice text, uint64_t *keywords)
{
    *keywords = UINT64_MAX;
    if (!text.len || slice_is(text, "*"))
        return true;
    text = slice_from(text, slice_starts(text, "0x") || slice_starts(text, "0X") ? 2 : 0);
    char *digits = xstrndup(text.data, text.len);
    bool ok = text.len && text.len <= MOST_HEX_DIGITS &&
              strspn(digits, "0123456789abcdefABCDEF") == text.len;
    *keywords = strtoull(digits, NULL, 16);
    free(digits);
    return ok;
}

static bool parse_level(Slice text, uint32_t *level)
{
    static const char *const names[] = {"LogAlways", "Critical",      "Error",
                                        "Warning",   "Informational", "Verbose"};
    for (*level = 0; *level < COUNT_OF(names); ++*level)
        if ((text.len == 1 && text.data[0] == (char)('0' + *level)) ||
            slice_equal_in_any_case(text, slice_of(names[*level])))
            return true;
    *level = LEVEL_VERBOSE;
    return !text.len;
}

static bool parse_provider(Providers *providers, Slice whole, Error *error)
{
    Slice rest = whole;
    Slice name = slice_trim(slice_take_until(&rest, ":"));
    Provider provider = {0};
    const char *problem = NULL;
    if (!name.len)
        problem = "it has no name";
    else if (!parse_keywords(slice_trim(slice_take_until(&rest, ":")), &provider.keywords))
        problem = "its keywords are not a hexadecimal number of 64 bits";
    else if (!parse_level(slice_trim(slice_take_until(&rest, ":")), &provider.level))
        problem = "its level is not 0 to 5, or a name such as Verbose";
    if (problem)
        return error_set(error, "provider '%.*s': %s; write NAME:KEYWORDS:LEVEL:KEY=VALUE",
                         (int)MIN(whole.len, 200U), whole.data, problem);
    provider.name = arena_copy(&providers->arena, name.data, name.len);
    provider.arguments = arena_copy(&providers->arena, rest.data, rest.len);
    providers_add(providers, provider);
    return true;
}

bool providers_parse(Providers *providers, const char *text, Error *error)
{
    bool quoted = false;
    for (const char *start = text, *at = text;; at++) {
        quoted ^= *at == '"';
        if (!*at && quoted)
            return error_set(error, "provider '%.200s': a quote is not closed", start);
        if (*at && (*at != ',' || quoted))
            continue;
        if (!parse_provider(providers, slice_trim((Slice){start, (size_t)(at - start)}), error))
            return false;
        if (!*at)
            return true;
        start = at + 1;
    }
}

bool provider_reports_jitting(const Provider *provider)
{
    return strcasecmp(provider->name, "Microsoft-Windows-DotNETRuntime") == 0 &&
           provider->keywords & JIT_KEYWORD &&
           (!provider->level || provider->level >= LEVEL_VERBOSE);
}

void providers_free(Providers *providers)
{
    arena_free(&providers->arena);
    ARRAY_FREE(providers->list);
}
